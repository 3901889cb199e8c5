#include "tools/report/job_options.h"

#include <unistd.h>

#include "tools/cli.h"
#include "tools/progress.h"
#include "tools/report/job_files.h"
#include "tools/symbol_options.h"

enum {
    OPTION_RANGE = 0x1c0
};

static const struct argp_option option_list[] = {
    {"range", OPTION_RANGE, "PATTERN", 0,
     "Only what was called or launched inside a range that matches. May be repeated"},
    {"device", 'd', "ID,...", 0, "Only work on these GPUs"},
    {},
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct gt_job_options *chosen = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &chosen->filter;
        return 0;
    case ARGP_KEY_NO_ARGS:
        gt_die("no trace file given; see --help");
    case ARGP_KEY_ARGS:
        chosen->paths = state->argv + state->next;
        chosen->path_count = state->argc - state->next;
        return 0;
    case 'd':
        gt_add_numbers(&chosen->devices, "--device", "GPU", argument);
        return 0;
    case OPTION_RANGE:
        gt_check_memory(gt_filter_add_name(&chosen->ranges, argument));
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp gt_job_argp = {
    option_list, parse,
    .children = (const struct argp_child[]){{&gt_filter_argp}, {&gt_symbols_argp}, {}}};

void gt_open_job(struct gt_job *job, struct gt_query *query, const struct gt_job_options *options)
{
    query->ranges = options->ranges;
    gt_job_start(job, query);
    for (int i = 0; i < options->path_count; i++)
        gt_add_traces(job, options->paths[i]);
    gt_mention_separate_runs(job);
    job->progress = isatty(STDERR_FILENO) ? gt_progress_show : NULL;
}
