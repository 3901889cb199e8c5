/* gtrace export: runs the export that its options choose, and says what came of it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "decode/profile/weights.h"
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/export/destination.h"
#include "tools/progress.h"
#include "tools/report/job_files.h"
#include "tools/report/job_options.h"
#include "writer/base/units.h"
#include "writer/format/file_name.h"

#define SMALLEST_PART GT_KIB(256)

enum {
    OPTION_SPLIT = 0x200,
    OPTION_FORCE,
    OPTION_NO_ALIGN,
    OPTION_WEIGHT,
    OPTION_LINES,
};

#define FORMAT_ROW(function, name, quirks, ...) {function, name, quirks, {__VA_ARGS__}},
#define FORMAT_NAME(function, name, ...) name,
#define FORMAT_IN_HELP(function, name, ...) name ", "

static const struct format {
    void (*run)(struct gt_export *export);
    const char *name;
    unsigned quirks;
    const char *extensions[3];
} formats[] = {GT_EXPORT_FORMATS(FORMAT_ROW)};
static const char *const format_names[] = {GT_EXPORT_FORMATS(FORMAT_NAME) NULL};

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    const struct format *format;
    struct gt_destination destination;
    struct gt_job_options input;
    struct gt_query query;
    struct gt_job job;
    struct gt_export export;
    struct gt_clock_fit *clocks;
    bool keeps_clocks;
    char default_name[NAME_MAX + 32];
} chosen = {.export.weight = GT_WEIGHT_ANY};

static const struct argp_option options[] = {
    {"format", 'f', "FORMAT", 0,
     GT_EXPORT_FORMATS(FORMAT_IN_HELP) "or by default what OUT's extension says, or else perfetto"},
    {"output", 'o', "OUT", 0,
     "The file to write, or the folder for several; - is the standard output (default: FILE's name "
     "with the format's extension, in this folder)"},
    {"force", OPTION_FORCE, 0, 0, "Replace the file OUT if it exists"},
    {"split", OPTION_SPLIT, "SIZE", 0, "Write a folder of parts of at most SIZE, such as 500M"},
    {"weight", OPTION_WEIGHT, "WHAT", 0,
     "For folded and pprof: gpu for GPU time by launch stack, or cpu for CPU samples. The default "
     "is gpu if the trace has launch stacks"},
    {"lines", OPTION_LINES, 0, 0, "For folded: add each frame's file and line"},
    {"no-align", OPTION_NO_ALIGN, 0, 0, "Leave each host's times on its own clock"},
    {0},
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &chosen.input;
        return 0;
    case 'f':
        chosen.format = &formats[gt_choose("--format", argument, format_names)];
        return 0;
    case 'o':
        if (!*argument)
            gt_die("-o needs a name");
        chosen.destination.path = argument;
        return 0;
    case OPTION_SPLIT:
        if (!gt_parse_size(argument, &chosen.export.part_size) ||
            chosen.export.part_size < SMALLEST_PART)
            gt_die("--split is '%s' but must be a size of 256K or more, such as 500M", argument);
        return 0;
    case OPTION_WEIGHT:
        chosen.export.weight =
            gt_choose("--weight", argument, (const char *[]){"gpu", "cpu", NULL});
        return 0;
    case OPTION_LINES:
        chosen.export.with_lines = true;
        return 0;
    case OPTION_FORCE:
        chosen.destination.may_replace = true;
        return 0;
    case OPTION_NO_ALIGN:
        chosen.keeps_clocks = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool ends_with(const char *path, const char *ending)
{
    return strlen(path) >= strlen(ending) && !strcasecmp(strchr(path, 0) - strlen(ending), ending);
}

static const struct format *format_by_extension(const char *path)
{
    for (const struct format *format = formats; path && format < formats + GT_COUNT(formats);
         format++)
        for (size_t i = 0; i < GT_COUNT(format->extensions) && format->extensions[i]; i++)
            if (ends_with(path, format->extensions[i]))
                return format;
    /* Else these would quietly get Perfetto's format. */
    static const char *const elsewhere[][2] = {
        {".gz", "exports are not compressed; use -o - and pipe that to gzip"},
        {".csv", "for CSV, use gtdecode or gtrace report with --format csv"},
        {".jsonl", "for JSON lines, use gtdecode --format jsonl"},
        {".html", "for a page, use gtrace report --format html"},
        {".parquet", "for Parquet, use to_parquet in the Python package gtdecode"},
        {".gtrace", "an export is not a trace; give OUT another extension"},
    };
    for (size_t i = 0; path && i < GT_COUNT(elsewhere); i++)
        if (ends_with(path, elsewhere[i][0]))
            gt_die("%s", elsewhere[i][1]);
    return formats;
}

static bool is_of_stacks(void)
{
    return chosen.format->quirks & GT_OF_STACKS;
}

static void refuse_needless_options(void)
{
    const char *option = NULL;
    if (chosen.export.weight != GT_WEIGHT_ANY && !is_of_stacks())
        option = "--weight";
    if (chosen.export.with_lines && chosen.format->run != gt_export_folded)
        option = "--lines";
    if (chosen.export.part_size && is_of_stacks())
        option = "--split";
    if (option)
        gt_die("%s does not apply to the %s format", option, chosen.format->name);
}

/* Stacks are weighed as for a report, and timelines choose their records themselves. */
static void hand_over_filters(void)
{
    bool to_query = is_of_stacks();
    *(to_query ? &chosen.query.filter : &chosen.export.filter) = chosen.input.filter.filter;
    *(to_query ? &chosen.query.devices : &chosen.export.devices) = chosen.input.devices;
    chosen.query.named_classes = to_query ? GT_WORK : 0;
}

static const char *name_after(const char *source, const char *extension, bool is_folder)
{
    char whole[PATH_MAX];
    const char *name = realpath(source, whole) ? basename(whole) : "";
    size_t length = gt_stem_size(name);
    snprintf(chosen.default_name, sizeof(chosen.default_name), "%.*s%s%s", length ? (int)length : 5,
             length ? name : "trace", is_folder ? "-" : ".",
             is_folder ? chosen.format->name : extension + 1);
    return chosen.default_name;
}

static void open_destination(void)
{
    struct gt_destination *destination = &chosen.destination;
    destination->extension = chosen.format->extensions[0];
    destination->is_split = chosen.export.part_size;
    destination->is_folder =
        destination->is_split ||
        (chosen.format->quirks & GT_FILE_PER_PROCESS && gt_job_size(&chosen.job) > 1);
    destination->must_seek = chosen.format->quirks & GT_DATABASE;
    destination->is_text = chosen.format->quirks & GT_PLAIN_TEXT;
    if (!destination->path)
        destination->path =
            name_after(chosen.input.paths[0], destination->extension, destination->is_folder);
    gt_destination_open(*destination, &chosen.job);
}

/* Returns the job's start on the common clock. */
static uint64_t align_clocks(void)
{
    size_t count = gt_job_size(&chosen.job);
    struct gt_time_range starts = {0};
    chosen.clocks =
        chosen.keeps_clocks ? calloc(count, sizeof(*chosen.clocks)) : gt_align_job(&chosen.job);
    gt_check_memory(chosen.clocks);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = gt_aligned_time(&chosen.clocks[i],
                                         gt_job_process(&chosen.job, i)->trace.index.time.first);
        gt_time_range_widen(&starts, (struct gt_time_range){start, start});
    }
    return starts.first;
}

static void say_how_aligned(void)
{
    struct gt_bytes sentence = {0};
    if (gt_job_size(&chosen.job) == 1 || chosen.keeps_clocks || chosen.format->quirks & GT_DATABASE)
        return;
    gt_explain_alignment(chosen.clocks, gt_job_size(&chosen.job), &sentence);
    gt_check_memory(!sentence.failed);
    gt_say("%.*s", (int)sentence.size, sentence.data);
    gt_bytes_free(&sentence);
}

static enum gt_exit finish(const struct gt_export *export)
{
    enum gt_exit status = GT_EXIT_OK;
    gt_progress_yield();
    if (export->failed)
        gt_die("cannot write %s: %s", chosen.destination.path, export->error.text);
    uint32_t files = gt_destination_commit();
    char in_files[sizeof(struct gt_shown) + 16] = "";
    if (files > 1)
        snprintf(in_files, sizeof(in_files), " in %s files", gt_show_count(files).text);
    gt_say("%s: %s records%s", chosen.destination.path, gt_show_count(export->records).text,
           in_files);
    if (!export->records && !export->untimed && !is_of_stacks())
        gt_say("note: nothing is in the trace, or nothing passes the filters; `gtrace info` gives "
               "its kinds and length");
    if (export->untimed)
        gt_say("left out for having no usable times: %s", gt_show_count(export->untimed).text);
    if (export->shortened_stacks)
        gt_say("note: " GT_SHORTENED_STACKS);
    say_how_aligned();
    for (size_t i = 0; i < gt_job_size(export->job); i++) {
        const struct gt_process *process = gt_job_process(export->job, i);
        if (gt_judge(&process->trace, gt_process_damaged_places(process)) != GT_EXIT_OK)
            status = GT_EXIT_INCOMPLETE;
    }
    return status;
}

int gt_command_export(int argc, char **argv)
{
    static const struct argp_child children[] = {{&gt_job_argp}, {0}};
    static const struct argp argp = {
        options, parse, "FILE...",
        "Writes traces for Perfetto, for readers of PyTorch's JSON, as an SQLite database, or as "
        "stacks for flame graphs and pprof. "
        "Several traces, or a folder of them, are one job.\v"
        "Examples:\n  gtrace export trace.gtrace -o trace.pftrace\n"
        "  gtrace export traces/ --format chrome --from 10s --to 12s -o json/\n"
        "  gtrace export trace.gtrace --format pprof --weight cpu -o cpu.pb.gz\n\n"
        "Exit status: 0 fine, 2 bad usage, input or output, 3 the export is whole but a trace is "
        "not.",
        children};
    struct gt_export *export = &chosen.export;
    gt_parse_arguments(&argp, argc, argv, 0, NULL);
    if (!chosen.format)
        chosen.format = format_by_extension(chosen.destination.path);
    refuse_needless_options();
    chosen.keeps_clocks |= is_of_stacks();
    gt_open_job(&chosen.job, &chosen.query, &chosen.input);
    open_destination();
    gt_filter_options_resolve(&chosen.input.filter, align_clocks());

    export->job = &chosen.job;
    export->process_names = gt_name_processes(&chosen.job);
    export->clocks = chosen.clocks;
    hand_over_filters();
    export->create = gt_destination_create;
    chosen.format->run(export);
    enum gt_exit status = finish(export);

    free(export->process_names);
    free(chosen.clocks);
    gt_filter_free(&export->filter);
    gt_bytes_free(&export->devices);
    gt_job_free(&chosen.job);
    gt_query_free(&chosen.query);
    return status;
}
