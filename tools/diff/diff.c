/* gtrace diff: its options, and where its output goes. */
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/diff/formats.h"
#include "tools/diff/runs.h"
#include "tools/saving.h"

enum {
    OPTION_BASE = 0x200,
    OPTION_HEAD,
    OPTION_BUDGET,
    OPTION_GATE,

    DEFAULT_KERNEL_ROWS = 15,
    MAX_OUTPUTS = 8,
};

enum format {
    TABLE,
    MARKDOWN,
    JSON,
    JUNIT,
    HTML,
    FORMAT_COUNT
};

static const char *const format_names[] = {"table", "markdown", "json", "junit", "html", NULL};
static const char *const extensions[] = {".txt", ".md", ".json", ".xml", ".html", NULL};

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    struct gt_side_request requests[GT_SIDES];
    struct gt_bytes loose, *taker; /* paths go to the side that was last named */
    const char *choices[GT_CHOICE_COUNT];
    const char *budget_path, *outputs[MAX_OUTPUTS];
    size_t output_count;
    bool gates[GT_METRIC_COUNT];
    enum format format; /* FORMAT_COUNT if not given */
    uint64_t limit;
    struct gt_budget budget;
    struct gt_comparison comparison;
} chosen = {.taker = &chosen.loose,
            .format = FORMAT_COUNT,
            .limit = DEFAULT_KERNEL_ROWS,
            .budget = GT_DEFAULT_BUDGET};

static const struct argp_option options[] = {
    {"base", OPTION_BASE, "RUN...", 0, "The runs to compare with, or a baseline"},
    {"head", OPTION_HEAD, "RUN...", 0, "The runs to judge"},
    {"budget", OPTION_BUDGET, "FILE", 0, "Thresholds, limits and ignores, in an INI file"},
    {"gate", OPTION_GATE, "METRIC,...", 0, "Also gate on these, such as step_time or idle_time"},
    {"format", 'f', "FORMAT", 0, "table (the default), markdown, json, junit or html"},
    {"output", 'o', "FILE", 0,
     "Print the table, and write this file in the format given or that of its extension: .md, "
     ".json, .xml, .html or .txt. May be repeated"},
    {"limit", 'l', "N", 0, "At most N kernels in a table, or 0 for all. The default is 15"},
    {0},
};

static void add_gates(char *list)
{
    const char *keys[GT_METRIC_COUNT + 1] = {0};
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        keys[metric] = gt_metrics[metric].key;
    for (char *rest, *key = strtok_r(list, ", ", &rest); key; key = strtok_r(NULL, ", ", &rest))
        chosen.gates[gt_choose("--gate", key, keys)] = true;
}

static void add_path(struct gt_bytes *paths, const char *path)
{
    gt_bytes_put(paths, &path, sizeof(path));
    gt_check_memory(!paths->failed);
}

static void assign_loose_paths(void)
{
    size_t count = GT_ITEM_COUNT(&chosen.loose, char *), used = 0;
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        if (!chosen.requests[side].paths.size && used < count)
            add_path(&chosen.requests[side].paths, GT_ITEMS(&chosen.loose, char *)[used++]);
    if (used < count || !chosen.requests[GT_BASE].paths.size ||
        !chosen.requests[GT_HEAD].paths.size)
        gt_die("give two sides: OLD NEW, or --base RUN... --head RUN...");
    gt_bytes_free(&chosen.loose);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = chosen.choices;
        return 0;
    case OPTION_BASE:
    case OPTION_HEAD:
        chosen.taker = &chosen.requests[key == OPTION_HEAD].paths;
        add_path(chosen.taker, argument);
        return 0;
    case ARGP_KEY_ARG:
        add_path(chosen.taker, argument);
        return 0;
    case OPTION_BUDGET:
        if (chosen.budget_path)
            gt_die("give one --budget");
        chosen.budget_path = argument;
        return 0;
    case OPTION_GATE:
        add_gates(argument);
        return 0;
    case 'f':
        chosen.format = gt_choose("--format", argument, format_names);
        return 0;
    case 'o':
        if (chosen.output_count == MAX_OUTPUTS)
            gt_die("give at most %d outputs", MAX_OUTPUTS);
        chosen.outputs[chosen.output_count++] = argument;
        return 0;
    case 'l':
        if (!gt_parse_count(argument, &chosen.limit))
            gt_die("--limit is '%s' but must be a number of rows", argument);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static enum format format_of(const char *path)
{
    if (chosen.format != FORMAT_COUNT)
        return chosen.format;
    return gt_choose_by_extension(path, extensions);
}

static void check_output(const char *path)
{
    format_of(path);
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        if (gt_is_same_file(path, *GT_ITEMS(&chosen.requests[side].paths, char *)))
            gt_die("%s is an input, so it is not replaced", path);
}

static void print(enum format format, size_t width)
{
    struct gt_printer printer = {format == TABLE ? GT_REPORT_TABLE : GT_REPORT_MARKDOWN,
                                 format == TABLE ? width : 0, .limit = chosen.limit};
    if (format == JSON)
        gt_print_comparison_json(&chosen.comparison);
    else if (format == JUNIT)
        gt_print_comparison_junit(&chosen.comparison);
    else if (format == HTML)
        gt_print_comparison_html(&chosen.comparison);
    else
        gt_print_comparison_tables(&chosen.comparison, &printer);
}

static void print_all(void)
{
    bool printed = false;
    for (size_t i = 0; i < chosen.output_count; i++) {
        gt_begin_saving(chosen.outputs[i]);
        print(format_of(chosen.outputs[i]), 0);
        gt_end_saving();
        printed |= !strcmp(chosen.outputs[i], "-");
    }
    if (!printed)
        print(chosen.output_count || chosen.format == FORMAT_COUNT ? TABLE : chosen.format,
              gt_terminal_width());
}

int gt_command_diff(int argc, char **argv)
{
    static const struct argp_child children[] = {{&gt_choices_argp}, {0}};
    static const struct argp argp = {
        options, parse, "OLD NEW\n--base RUN... --head RUN...",
        "Says whether a program got slower, and why. A run is a trace, or a folder with the traces "
        "of one job. A folder from gtrace record --repeat is several runs.\v"
        "Examples:\n"
        "  gtrace diff old.gtrace new.gtrace\n"
        "  gtrace diff --base baseline.json --head runs/ --gate step_time -o diff.md\n\n"
        "Exit status: 0 unchanged or faster, 1 a regression, 2 bad usage or input, 4 cannot judge.",
        children};
    gt_parse_arguments(&argp, argc, argv, ARGP_IN_ORDER, NULL);
    assign_loose_paths();
    for (size_t i = 0; i < chosen.output_count; i++)
        check_output(chosen.outputs[i]);
    if (chosen.budget_path)
        gt_budget_read(&chosen.budget, chosen.budget_path);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        if (chosen.gates[metric])
            chosen.budget.metrics[metric].gate = GT_GATE_YES;
    gt_load_sides(chosen.requests, GT_SIDES, chosen.choices);

    chosen.comparison = (struct gt_comparison){
        {&chosen.requests[GT_BASE].side, &chosen.requests[GT_HEAD].side}, &chosen.budget};
    gt_compare(&chosen.comparison);
    print_all();
    gt_heap_free(&chosen.comparison.heap);
    gt_budget_free(&chosen.budget);
    for (enum gt_which side = 0; side < GT_SIDES; side++)
        gt_side_request_free(&chosen.requests[side]);
    if (chosen.comparison.verdict == GT_VERDICT_CANNOT_JUDGE)
        return GT_EXIT_CANNOT_JUDGE;
    return chosen.comparison.verdict == GT_VERDICT_REGRESSION ? GT_EXIT_REGRESSION : GT_EXIT_OK;
}
