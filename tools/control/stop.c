#include "tools/commands.h"
#include "tools/control/remote.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

enum {
    OPTION_FORCE = 0x100
};

struct arguments {
    struct gt_targets targets;
    bool force;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key != OPTION_FORCE)
        return gt_parse_targets(key, state, &arguments->targets);
    arguments->force = true;
    return 0;
}

static enum gt_exit on_reply(pid_t pid, const struct gt_channel_reply *reply)
{
    const struct gt_outcome *outcome = &reply->outcome;
    const char *state = reply->status == GT_STATUS_DONE ? "stopped" : "was not recording";
    if (!*outcome->path) {
        gt_say("process %d: %s%s", pid, state,
               reply->status == GT_STATUS_DONE ? ", with no activity, so no trace" : "");
        return GT_EXIT_OK;
    }
    gt_say("process %d: %s; its last trace has %s records%s", pid, state,
           gt_show_count(outcome->records).text, outcome->whole ? "" : " and is not complete");
    struct gt_bytes line = {0};
    gt_put_plain_text(&line, gt_view_of_text(outcome->path));
    gt_bytes_put_byte(&line, '\n');
    gt_print_and_free(&line);
    return outcome->whole ? GT_EXIT_OK : GT_EXIT_INCOMPLETE;
}

int gt_command_stop(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"force", OPTION_FORCE, NULL, 0,
         "For a stuck job, armed or not: wait only a second for the GPU, and keep work that is "
         "still running, without times"},
        {0},
    };
    static const struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = GT_TARGETS_USAGE,
        .doc = "Stop recording in programs that run under `gtrace record --armed`, wait for their "
               "traces, and print each one's path. The programs run on.\v" GT_TARGETS_HELP "\n\n"
               "Examples:\n"
               "  gtrace stop traces/\n"
               "  gtrace stop --force 4242",
    };
    struct arguments arguments = {0};
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    struct gt_channel_request request = {.command = arguments.force ? GT_COMMAND_FORCE_STOP
                                                                    : GT_COMMAND_STOP};
    return gt_command_targets(arguments.targets, request, on_reply);
}
