#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_report(int argc, char **argv)
{
    gt_die("report is not built yet");
}
