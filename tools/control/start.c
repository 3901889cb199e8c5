#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_start(int argc, char **argv)
{
    gt_die("start is not built yet");
}
