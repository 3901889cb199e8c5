#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_import(int argc, char **argv)
{
    gt_die("import is not built yet");
}
