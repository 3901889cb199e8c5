#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_baseline(int argc, char **argv)
{
    gt_die("baseline is not built yet");
}
