#include "tools/commands.h"
#include "tools/control/remote.h"
#include "writer/base/units.h"

#define MAX_DURATION (GT_SECOND * 3600 * 24 * 365)

struct arguments {
    struct gt_targets targets;
    uint64_t duration;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key != 'd')
        return gt_parse_targets(key, state, &arguments->targets);
    if (!gt_parse_duration(argument, &arguments->duration) || arguments->duration > MAX_DURATION)
        gt_die("--duration is '%s' but must be a time, with its unit, up to 365d", argument);
    return 0;
}

static enum gt_exit on_reply(pid_t pid, const struct gt_channel_reply *reply)
{
    gt_say("process %d: %s", pid,
           reply->status == GT_STATUS_DONE ? "recording" : "recording already, and left as it is");
    return GT_EXIT_OK;
}

int gt_command_start(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"duration", 'd', "TIME", 0, "Stop after this long, as in 10s"}, {0}};
    static const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = GT_TARGETS_USAGE,
        .doc =
            "Start recording in programs that run under `gtrace record --armed`.\v" GT_TARGETS_HELP
            "\n\n"
            "Examples:\n"
            "  gtrace start --duration 10s traces/\n"
            "  gtrace start 4242",
    };
    struct arguments arguments = {0};
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    struct gt_channel_request request = {.command = GT_COMMAND_START,
                                         .duration = arguments.duration};
    return gt_command_targets(arguments.targets, request, on_reply);
}
