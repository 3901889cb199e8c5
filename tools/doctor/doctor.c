#include "tools/cli.h"
#include "tools/commands.h"

int gt_command_doctor(int argc, char **argv)
{
    gt_die("doctor is not built yet");
}
