#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_export(int argc, char **argv)
{
    gt_die("export is not built yet");
}
