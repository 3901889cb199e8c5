#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_stop(int argc, char **argv)
{
    gt_die("stop is not built yet");
}
