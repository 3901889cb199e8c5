/* gtrace report: runs the report that its options choose. */
#include <malloc.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/report/job_files.h"
#include "tools/report/job_options.h"
#include "tools/report/reports.h"
#include "tools/saving.h"
#include "writer/base/units.h"

enum {
    TERMINAL_ROWS = 40,
    OPTION_NAMES = 0x200,
    OPTION_ALL_RANGE_NAMES,
    OPTION_COMM,
    OPTION_STEP,
    OPTION_SKIP_FRAMES,
};

/* What sets a report apart. */
enum {
    NO_DEVICE = 1,
    NO_STREAM = 2,
    NO_RANGE = 4,
    ON_HOST = NO_DEVICE | NO_STREAM,
    KEEPS_COUNTERS = 8,
    NEVER_CUT = 16,        /* to a terminal's worth of rows */
    NO_NAME = 32,          /* nor --kind */
    EVERY_RANGE_NAME = 64, /* however many there are */
    EVERY_SHAPE = 128,
    FEW_SHAPES = 256, /* to infer steps by */
    SMALL_GRIDS = 512,
};

#define REPORT_ROW(function, ...) {function, __VA_ARGS__},

static const struct report {
    gt_report *run;
    const char *name, *about;
    unsigned named_classes, quirks;
} reports[] = {GT_REPORTS(REPORT_ROW)};

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    const struct report *report;
    const char *output;
    bool format_given;
    struct gt_job_options input;
    struct gt_query query;
    struct gt_reporter reporter;
} chosen;

static const struct argp_option options[] = {
    {"report", 'r', "NAME", 0, "One of the reports below"},
    {"format", 'f', "FORMAT", 0, "table (the default), csv, json, markdown or html"},
    {"output", 'o', "FILE", 0,
     "Write this file, in the format given or that of its extension: .txt, .csv, .json, .md or "
     ".html"},
    {"limit", 'l', "N", 0,
     "At most N rows, or 0 for all. The default is 40 on a terminal, else all"},
    {"names", OPTION_NAMES, "FORM", 0, "Group and show kernels by short, full or mangled name"},
    {"all-range-names", OPTION_ALL_RANGE_NAMES, NULL, 0,
     "Keep range names apart even past 100,000 of them, in whatever memory that takes"},
    {"comm", OPTION_COMM, "PATTERN", 0,
     "Kernels that count as communication, in place of the usual ones. May be repeated"},
    {"step", OPTION_STEP, "PATTERN", 0, "The range that marks a step"},
    {"skip-frames", OPTION_SKIP_FRAMES, "PATTERN", 0,
     "Functions, files or modules to look past for the caller, like a framework's. May be "
     "repeated"},
    {0},
};

static const struct report *find_report(const char *name)
{
    const char *names[GT_COUNT(reports) + 1] = {0};
    for (size_t i = 0; i < GT_COUNT(reports); i++)
        names[i] = reports[i].name;
    return &reports[gt_choose("--report", name, names)];
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    static const char *const formats[] = {"table", "csv", "json", "markdown", "html", NULL};
    static const char *const extensions[] = {".txt", ".csv", ".json", ".md", ".html", NULL};
    static const char *const namings[] = {"full", "short", "mangled", NULL};
    struct gt_printer *printer = &chosen.reporter.printer;
    struct gt_query *query = &chosen.query;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &chosen.input;
        return 0;
    case 'r':
        if (chosen.report)
            gt_die("give one --report at a time");
        chosen.report = find_report(argument);
        return 0;
    case 'f':
        printer->format = gt_choose("--format", argument, formats);
        chosen.format_given = true;
        return 0;
    case 'o':
        if (chosen.output)
            gt_die("give one --output at a time");
        chosen.output = argument;
        return 0;
    case 'l':
        if (!gt_parse_count(argument, &printer->limit))
            gt_die("--limit is '%s' but must be a number of rows", argument);
        chosen.reporter.limit_given = true;
        return 0;
    case OPTION_NAMES:
        query->naming = gt_choose("--names", argument, namings);
        printer->whole_names = true;
        return 0;
    case OPTION_ALL_RANGE_NAMES:
        query->never_merges_ranges = true;
        return 0;
    case OPTION_COMM:
        gt_check_memory(gt_filter_add_name(&query->communication, argument));
        return 0;
    case OPTION_SKIP_FRAMES:
        gt_check_memory(gt_filter_add_name(&chosen.reporter.skipped_frames, argument));
        return 0;
    case OPTION_STEP:
        gt_check_memory(gt_filter_add_name(&query->steps, argument));
        return 0;
    case ARGP_KEY_SUCCESS:
        if (chosen.output && !chosen.format_given && strcmp(chosen.output, "-") != 0)
            printer->format = gt_choose_by_extension(chosen.output, extensions);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static char *list_reports(int key, const char *text, void *input)
{
    if (key != ARGP_KEY_HELP_EXTRA)
        return (char *)text;
    struct gt_bytes list = {0};
    gt_bytes_put_text(&list, "Reports:\n");
    for (size_t i = 0; i < GT_COUNT(reports); i++)
        gt_bytes_printf(&list, "  %-22s %s\n", reports[i].name, reports[i].about);
    gt_bytes_put_byte(&list, 0);
    gt_check_memory(!list.failed);
    return (char *)list.data;
}

static void refuse_needless_filters(const struct report *report, const struct gt_query *query)
{
    const char *option = NULL;
    if (report->quirks & NO_DEVICE && query->devices.size)
        option = "--device";
    if (report->quirks & NO_STREAM && query->filter.streams.size)
        option = "--stream";
    if (report->quirks & NO_RANGE && gt_has_patterns(&query->ranges))
        option = "--range";
    if (report->quirks & NO_NAME && gt_has_patterns(&query->filter))
        option = "--name";
    if (report->quirks & NO_NAME && gt_string_list_count(&query->filter.kinds))
        option = "--kind";
    if (option)
        gt_die("%s does not apply to the %s report", option, report->name);
}

static enum gt_shapes shapes_for(const struct report *report, enum gt_report_format format)
{
    if (report->quirks & EVERY_SHAPE)
        return GT_SHAPES_ALWAYS;
    if (report->quirks & FEW_SHAPES || (report == reports && format == GT_REPORT_HTML))
        return GT_SHAPES_WHILE_FEW;
    return report->quirks & SMALL_GRIDS ? GT_SHAPES_ONLY_FEW_BLOCKS : GT_SHAPES_NEVER;
}

static bool has_filters(const struct gt_query *query)
{
    const struct gt_filter *filter = &query->filter;
    return filter->has_window || filter->streams.size || query->devices.size ||
           gt_string_list_count(&filter->kinds) || gt_has_patterns(filter) ||
           gt_has_patterns(&query->ranges);
}

static void prepare_printer(struct gt_reporter *reporter)
{
    struct gt_printer *printer = &reporter->printer;
    printer->origin = reporter->job.time.first;
    printer->one_process = gt_job_size(&reporter->job) == 1;
    if (printer->format == GT_REPORT_HTML && isatty(STDOUT_FILENO))
        gt_die("a page is not for the terminal; add -o report.html");
    if (printer->format != GT_REPORT_TABLE)
        return;
    printer->width = gt_terminal_width();
    if (!reporter->limit_given && isatty(STDOUT_FILENO) && !(chosen.report->quirks & NEVER_CUT))
        printer->limit = TERMINAL_ROWS;
}

void gt_end_rows(struct gt_reporter *reporter, const char *if_empty)
{
    if (!gt_table_end(&reporter->printer))
        gt_print_note(&reporter->printer, "%s", if_empty);
}

static enum gt_exit finish(struct gt_reporter *reporter)
{
    const struct gt_job *job = &reporter->job;
    uint64_t lost = 0, untimed = 0;
    bool complete = true;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_process *process = gt_job_process(job, i);
        lost += process->trace.index.lost;
        untimed += gt_process_untimed_work(process);
        complete &= gt_trace_is_complete(&process->trace, gt_process_damaged_places(process));
    }
    gt_print_flag(&reporter->printer, "complete", complete);
    gt_print_fact(&reporter->printer, "lost", GT_WHOLE(lost));
    gt_print_fact(&reporter->printer, "untimed", GT_WHOLE(untimed));
    if (untimed)
        gt_print_note(&reporter->printer, GT_UNTIMED_WORK, gt_show_count(untimed).text);
    if (job->catalog.range_names != GT_RANGES_WITH_NAMES)
        gt_print_note(&reporter->printer, GT_MERGED_RANGES);
    gt_printer_finish(&reporter->printer);
    for (size_t i = 0; i < gt_job_size(job); i++)
        gt_judge(&gt_job_process(job, i)->trace, gt_process_damaged_places(gt_job_process(job, i)));
    return complete ? GT_EXIT_OK : GT_EXIT_INCOMPLETE;
}

/* Each process of a job needs the same buffers. Handing them back to the kernel in between costs a
 * quarter of the time. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, GT_MIB(32));
    mallopt(M_TRIM_THRESHOLD, GT_MIB(64));
    mallopt(M_TOP_PAD, GT_MIB(16));
}

/* Hosts' clocks can be far apart, and then totals would quietly be of only some ranks. */
static void mention_missed_processes(const struct gt_job *job)
{
    size_t missed = 0;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        struct gt_time_range time = gt_job_process(job, i)->trace.index.time;
        missed += !gt_query_overlaps(job->query, time.first, time.last);
    }
    if (missed && missed < gt_job_size(job))
        gt_say("note: the window misses %zu of %zu traces, going by each one's own clock", missed,
               gt_job_size(job));
}

int gt_command_report(int argc, char **argv)
{
    static const struct argp_child children[] = {{&gt_job_argp}, {0}};
    static const struct argp argp = {
        options,
        parse,
        "FILE...",
        "Says where the time went. Several traces, or a folder of them, are one job.\v"
        "Examples:\n"
        "  gtrace report trace.gtrace\n"
        "  gtrace report --report kernels --range forward --format csv trace.gtrace\n"
        "  gtrace report --report ranks traces/\n"
        "  gtrace report trace.gtrace -o trace.html\n\n"
        "Exit status: 0 fine, 2 bad usage or input, 3 a trace is not complete.",
        children,
        list_reports};
    gt_parse_arguments(&argp, argc, argv, 0, NULL);
    const struct report *report = chosen.report = chosen.report ? chosen.report : reports;
    struct gt_reporter *reporter = &chosen.reporter;
    struct gt_query *query = &chosen.query;

    gt_open_job(&reporter->job, query, &chosen.input);
    if (gt_job_size(&reporter->job) > 1)
        keep_freed_memory();
    gt_filter_options_resolve(&chosen.input.filter, reporter->job.time.first);
    query->filter = chosen.input.filter.filter;
    query->devices = chosen.input.devices;
    query->named_classes = report->named_classes;
    query->keep_counters = report->quirks & KEEPS_COUNTERS;
    query->never_merges_ranges |= report->quirks & EVERY_RANGE_NAME;
    query->shapes = shapes_for(report, reporter->printer.format);
    refuse_needless_filters(report, query);
    reporter->is_filtered = has_filters(query);
    reporter->process_names = gt_name_processes(&reporter->job);
    gt_begin_saving(chosen.output);
    prepare_printer(reporter);
    if (report->run != gt_report_ranks && report->run != gt_report_collectives)
        mention_missed_processes(&reporter->job);

    gt_print_fact(&reporter->printer, "report", GT_TEXT(report->name));
    if (reporter->printer.format == GT_REPORT_HTML)
        gt_report_as_page(reporter, report->run, report->about);
    else
        report->run(reporter);
    enum gt_exit status = finish(reporter);
    gt_end_saving();
    gt_filter_free(&reporter->skipped_frames);
    free(reporter->process_names);
    gt_job_free(&reporter->job);
    gt_query_free(query);
    return status;
}
