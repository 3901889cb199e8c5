#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode/folder.h"
#include "decode/print/print.h"
#include "tools/cli.h"
#include "tools/filter_options.h"
#include "tools/symbol_options.h"
#include "writer/base/units.h"

struct arguments {
    const char *path;
    bool follow;
    struct gt_print_options print;
    struct gt_filter_options filter;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    static const char *const formats[] = {
        [GT_PRINT_TEXT] = "text", [GT_PRINT_JSONL] = "jsonl", [GT_PRINT_CSV] = "csv", NULL};
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->filter;
    else if (key == 'f')
        arguments->print.format = gt_choose("--format", argument, formats);
    else if (key == 'a')
        arguments->print.all_fields = true;
    else if (key == 'F')
        arguments->follow = true;
    else
        return gt_parse_trace_argument(key, argument, &arguments->path);
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"format", 'f', "FORMAT", 0, "text (the default), jsonl or csv"},
            {"all-fields", 'a', NULL, 0, "In text, show every field of each record"},
            {"follow", 'F', NULL, 0, "Go on printing as the trace grows, until it is closed"},
            {0},
        },
    .parser = parse,
    .args_doc = "TRACE",
    .doc = "Print the records of a .gtrace file. TRACE may also be a rotated set, a folder of "
           "traces, a "
           "pipe, or - for the standard input.\v"
           "Examples:\n"
           "  gtdecode trace.gtrace | less -S\n"
           "  gtdecode --kind kernel --name gemm --from 2s --to 3s trace.gtrace\n"
           "  gtdecode --follow --kind range trace.gtrace\n"
           "  gtdecode --format csv --kind memcpy trace.gtrace > copies.csv\n\n"
           "Exit status: 0 fine, 2 bad usage or input, 3 the trace is not complete.",
    .children = (const struct argp_child[]){{&gt_filter_argp, 0, "Choosing records:", 0},
                                            {&gt_symbols_argp, 0, "Stacks:", 0},
                                            {0}},
};

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    interrupted = 1;
}

/* The first Ctrl-C ends the waiting, so that open ranges and the verdict are still printed. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND}, before;
    for (size_t i = 0; i < GT_COUNT(numbers); i++)
        if (!sigaction(numbers[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

/* False while there is no file or set of that name, or no trace in the folder. */
static bool find_followed(const char *given, char path[PATH_MAX])
{
    struct gt_string_list paths = {0};
    struct gt_error error;
    struct stat status;
    bool listed = gt_list_traces(given, &paths, &error);
    uint32_t count = gt_string_list_count(&paths);
    snprintf(path, PATH_MAX, "%s", listed ? gt_listed_path(&paths, 0) : given);
    gt_string_list_free(&paths);
    if (!listed && access(given, R_OK))
        gt_die("%s: %s", given, error.text);
    if (count > 1)
        gt_die("%s: the folder holds %u traces, and --follow takes one", given, count);
    return listed && (!strcmp(path, "-") || gt_stat_trace(path, &status) || errno != ENOENT);
}

/* Capture creates its file only at the program's first GPU activity. */
static const char *await_trace(const char *given)
{
    static char path[PATH_MAX];
    for (bool said = false; !find_followed(given, path); said = true) {
        if (!said)
            gt_say("waiting for %s%s to appear", gt_is_folder(given) ? "a trace in " : "", given);
        usleep(50 * 1000);
    }
    return path;
}

static bool has_relative_time(const struct gt_filter_options *filter)
{
    return (filter->from.given && !filter->from.absolute) ||
           (filter->to.given && !filter->to.absolute);
}

/* Times count from the trace's start, and CSV has a column for each field in the trace. */
static bool depends_on_whole(const struct arguments *arguments)
{
    return arguments->print.format != GT_PRINT_JSONL || has_relative_time(&arguments->filter);
}

static void check_follower(const struct gt_follower *follower, const char *path)
{
    if (follower->unheard)
        raise(SIGPIPE);
    if (follower->error.text[0])
        gt_die("%s: %s", path, follower->error.text);
}

static void start_following(struct gt_follower *follower, struct arguments *arguments, bool is_pipe)
{
    struct gt_trace *trace = follower->trace;
    arguments->print.follower = follower;
    check_follower(follower, arguments->path);
    if (arguments->follow)
        catch_signals();
    while (depends_on_whole(arguments) && !trace->index.time.first && gt_follower_wait(follower, 0))
        continue;
    if (is_pipe)
        return;
    if (!trace->finished && !follower->saw_writer)
        gt_say("note: the program that writes %s is not running here; Ctrl-C ends the wait",
               trace->path);
    gt_inspect(trace);
}

static void open_file_or_pipe(struct arguments *arguments, struct gt_follower *follower)
{
    struct gt_intake intake;
    struct gt_error error;
    if (!gt_intake_open(&intake, arguments->path, &error))
        gt_die("%s: %s", arguments->path, error.text);
    if (arguments->follow || (intake.pipe >= 0 && !depends_on_whole(arguments))) {
        gt_follower_start(follower, arguments->path, intake);
        start_following(follower, arguments, intake.pipe >= 0);
        return;
    }
    if (!gt_trace_open_intake(follower->trace, arguments->path, &intake, &error))
        gt_die("%s: %s", arguments->path, error.text);
    gt_intake_close(&intake);
    gt_inspect(follower->trace);
}

/* Returns how many there are, from `follower->trace` on. */
static size_t open_traces(struct arguments *arguments, struct gt_follower *follower)
{
    size_t count = 1;
    if (arguments->follow)
        arguments->path = await_trace(arguments->path);
    bool is_set = gt_is_set(arguments->path);
    if (!arguments->follow && (is_set || gt_is_folder(arguments->path))) {
        follower->trace = gt_open_all_or_die(arguments->path, &count);
        return count;
    }
    follower->trace = calloc(1, sizeof(*follower->trace));
    gt_check_memory(follower->trace);
    if (is_set) {
        gt_follower_start_set(follower, arguments->path);
        start_following(follower, arguments, false);
    } else {
        open_file_or_pipe(arguments, follower);
    }
    return count;
}

/* A job's times all count from its earliest record. */
static uint64_t align_starts(struct gt_trace *traces, size_t count)
{
    struct gt_time_range all = {0};
    for (size_t i = 0; i < count; i++)
        gt_time_range_widen(&all, traces[i].index.time);
    for (size_t i = 0; i < count; i++)
        traces[i].index.time.first = all.first;
    return all.first;
}

/* A mistyped kind would otherwise look like a program that did no such work. */
static void mention_absent_kinds(const struct gt_filter *filter, const bool *found)
{
    for (uint32_t kind = 0; kind < gt_string_list_count(&filter->kinds); kind++)
        if (!found[kind])
            gt_say("note: the trace has no '%s' records%s; `gtrace info` lists its kinds",
                   (const char *)gt_string_list_get(&filter->kinds, kind).data,
                   filter->has_window ? " in that window" : "");
}

static void report(const struct arguments *arguments, const struct gt_trace *trace,
                   struct gt_print_result result)
{
    if (result.error == EMSGSIZE)
        gt_die("%s: a record's line is longer than the limit of %s", arguments->path,
               gt_show_size(GT_MAX_LINE_BYTES).text);
    gt_check_memory(result.error != ENOMEM);
    if (result.error)
        gt_die("cannot write the output: %s", strerror(result.error));
    mention_absent_kinds(arguments->print.filter, arguments->print.kinds_found);
    if (arguments->print.follower && !trace->wrong_clock && gt_trace_mixes_clocks(trace))
        gt_say("note: %s has records on a wrong clock, over a year from the rest", trace->path);
    if (result.clock_steps.count)
        gt_say("note: the host's clock was stepped during capture, by up to %s; times are as "
               "recorded",
               gt_show_duration(result.clock_steps.largest_ns).text);
}

int main(int argc, char **argv)
{
    struct arguments arguments = {.print.filter = &arguments.filter.filter};
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    struct gt_follower follower = {NULL, &interrupted, STDOUT_FILENO, arguments.follow};
    size_t count = open_traces(&arguments, &follower);
    struct gt_trace *traces = follower.trace;
    gt_filter_options_resolve(&arguments.filter, align_starts(traces, count));
    arguments.print.kinds_found =
        calloc(gt_string_list_count(&arguments.filter.filter.kinds) + 1, sizeof(bool));
    static uint64_t *damaged_places; /* static, so that it is no leak when we die */
    damaged_places = calloc(count, sizeof(*damaged_places));
    gt_check_memory(arguments.print.kinds_found && damaged_places);

    struct gt_print_result result =
        gt_print_traces(traces, count, &arguments.print, STDOUT_FILENO, damaged_places);
    check_follower(&follower, arguments.path);
    report(&arguments, traces, result);
    enum gt_exit status = GT_EXIT_OK;
    for (size_t i = 0; i < count; i++) {
        if (gt_judge(&traces[i], damaged_places[i]))
            status = GT_EXIT_INCOMPLETE;
        gt_trace_close(&traces[i]);
    }
    if (arguments.print.follower)
        gt_follower_close(&follower);
    free(damaged_places);
    free(traces);
    free(arguments.print.kinds_found);
    gt_filter_free(&arguments.filter.filter);
    return status;
}
