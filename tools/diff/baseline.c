/* gtrace baseline: boils runs down to a file that is small enough to commit. */
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/diff/baseline_file.h"
#include "tools/diff/runs.h"
#include "tools/saving.h"

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    struct gt_side_request request;
    const char *choices[GT_CHOICE_COUNT];
    const char *output;
    struct gt_bytes text;
} chosen;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = chosen.choices;
    else if (key == ARGP_KEY_NO_ARGS)
        gt_die("no runs given; see --help");
    else if (key == ARGP_KEY_ARG)
        gt_bytes_put(&chosen.request.paths, &argument, sizeof(argument));
    else if (key == 'o')
        chosen.output = argument;
    else
        return ARGP_ERR_UNKNOWN;
    gt_check_memory(!chosen.request.paths.failed);
    return 0;
}

int gt_command_baseline(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "FILE", 0, "Write or replace this file, in place of the standard output"},
        {0}};
    static const struct argp_child children[] = {{&gt_choices_argp}, {0}};
    static const struct argp argp = {
        options, parse, "RUN...",
        "Summarises runs in a small file, for gtrace diff to compare with. A run is a trace, or a "
        "folder with the traces of one job.\v"
        "Example:\n"
        "  gtrace record --repeat 5 -o base/ -- ./app\n"
        "  gtrace baseline base/ -o baseline.json",
        children};
    gt_parse_arguments(&argp, argc, argv, 0, NULL);
    gt_load_sides(&chosen.request, 1, chosen.choices);
    const struct gt_side *side = &chosen.request.side;
    for (size_t i = 0; i < side->flaws.count; i++)
        gt_say("%s", side->flaws.items[i]);
    if (side->flaws.count)
        gt_die("no baseline was written, as nothing could be judged against these runs");
    gt_baseline_write(&chosen.text, side);
    gt_begin_saving(chosen.output);
    gt_print_and_free(&chosen.text);
    gt_end_saving();
    gt_side_request_free(&chosen.request);
    return GT_EXIT_OK;
}
