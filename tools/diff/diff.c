#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_diff(int argc, char **argv)
{
    gt_die("diff is not built yet");
}
