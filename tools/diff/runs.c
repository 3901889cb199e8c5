#include "tools/diff/runs.h"

#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "decode/folder.h"
#include "decode/parallel.h"
#include "tools/cli.h"
#include "tools/diff/baseline_file.h"
#include "tools/diff/callers.h"
#include "tools/diff/digest.h"
#include "tools/diff/fitness.h"
#include "tools/report/job_files.h"
#include "tools/symbol_options.h"
#include "writer/base/units.h"
#include "writer/format/file_name.h"

enum {
    FIRST_CHOICE = 0x300,
};

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    struct gt_query query;
    struct gt_warm_up warm_up;
    struct gt_bytes paths; /* const char *, of both sides' runs */
    struct gt_string_set files;
    struct gt_job *jobs;
    struct gt_measures *measures;
    atomic_size_t next;
    struct gt_heap heap;
} batch;

static error_t parse_choice(int key, char *argument, struct argp_state *state)
{
    const char **choices = state->input;
    if (key < FIRST_CHOICE || key >= FIRST_CHOICE + GT_CHOICE_COUNT)
        return ARGP_ERR_UNKNOWN;
    if (choices[key - FIRST_CHOICE])
        gt_die("give --%s once", gt_choice_names[key - FIRST_CHOICE]);
    choices[key - FIRST_CHOICE] = argument;
    return 0;
}

static const struct argp_option choice_options[] = {
    {NULL, 0, NULL, 0, "What to leave out. A baseline remembers these:"},
    {"range", FIRST_CHOICE + GT_CHOOSE_RANGE, "PATTERN", 0,
     "All but what was called or launched inside a range that matches"},
    {"skip-range", FIRST_CHOICE + GT_SKIP_RANGE, "PATTERN", 0,
     "Warm-up: all up to the end of the last range that matches"},
    {"skip-steps", FIRST_CHOICE + GT_SKIP_STEPS, "N", 0, "Warm-up: each process's first N steps"},
    {"skip-launches", FIRST_CHOICE + GT_SKIP_LAUNCHES, "N", 0,
     "Warm-up: each process's first N kernels"},
    {"skip-time", FIRST_CHOICE + GT_SKIP_TIME, "TIME", 0, "Warm-up: the start of each run"},
    {"step", FIRST_CHOICE + GT_CHOOSE_STEP, "PATTERN", 0, "The range that marks a step"},
    {"comm", FIRST_CHOICE + GT_CHOOSE_COMM, "PATTERN", 0,
     "Kernels that count as communication, in place of the usual ones"},
    {0},
};

const struct argp gt_choices_argp = {
    choice_options, parse_choice, .children = (const struct argp_child[]){{&gt_symbols_argp}, {}}};

static void apply_choices(const char *const *choices)
{
    struct gt_filter *filters[GT_CHOICE_COUNT] = {&batch.query.ranges, &batch.query.steps,
                                                  &batch.query.communication, &batch.warm_up.range};
    uint64_t *numbers[] = {[GT_SKIP_STEPS] = &batch.warm_up.steps,
                           [GT_SKIP_LAUNCHES] = &batch.warm_up.launches,
                           [GT_SKIP_TIME] = &batch.warm_up.time};
    batch.warm_up.names_steps = choices[GT_CHOOSE_STEP];
    for (enum gt_run_choice i = 0; i < GT_CHOICE_COUNT; i++) {
        if (choices[i] && filters[i])
            gt_check_memory(gt_filter_add_name(filters[i], choices[i]));
        else if (choices[i] &&
                 !(i == GT_SKIP_TIME ? gt_parse_duration : gt_parse_count)(choices[i], numbers[i]))
            gt_die("--%s is '%s' but must be %s", gt_choice_names[i], choices[i],
                   i == GT_SKIP_TIME ? "a time such as 500ms" : "a whole number");
    }
}

static void adopt_choices(const char **choices, const struct gt_side *baseline, const char *path,
                          bool is_first)
{
    for (enum gt_run_choice i = 0; i < GT_CHOICE_COUNT; i++) {
        const char *stored = baseline->choices[i];
        if (!choices[i] && is_first)
            choices[i] = stored;
        if (!choices[i] != !stored || (stored && strcmp(stored, choices[i]) != 0))
            gt_die("%s was made %s --%s%s%s; both sides must leave out the same, so make it again",
                   path, stored ? "with" : "without", gt_choice_names[i], stored ? " " : "",
                   stored ? stored : "");
    }
}

static bool has_trace_name(const char *name)
{
    return name[gt_stem_size(name)];
}

/* A pipe, as from `git show`, can be read only once, so it is taken for one. */
static bool is_baseline(const char *path)
{
    struct stat status;
    struct gt_trace trace;
    struct gt_error error;
    if (!gt_stat_trace(path, &status))
        gt_die("%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode) || has_trace_name(path))
        return false;
    if (!S_ISREG(status.st_mode) || !gt_trace_open(&trace, path, &error))
        return true;
    gt_trace_close(&trace);
    return false;
}

static int is_run_folder(const struct dirent *entry)
{
    uint64_t number;
    return !strncmp(entry->d_name, "run-", 4) && gt_parse_count(entry->d_name + 4, &number);
}

static int is_failed_run(const struct dirent *entry)
{
    uint64_t number;
    return !strncmp(entry->d_name, "failed-", 7) && gt_parse_count(entry->d_name + 7, &number);
}

static bool holds_traces(const char *folder)
{
    struct gt_string_list traces = {};
    bool any = gt_is_folder(folder) && gt_list_traces(folder, &traces, &(struct gt_error){});
    gt_string_list_free(&traces);
    return any;
}

/* The paths in a folder that pass `filter`, then NULL. NULL if `path` is no readable folder. */
static const char **list_folder(const char *path, int (*filter)(const struct dirent *))
{
    struct dirent **entries;
    int count = scandir(path, &entries, filter, versionsort);
    if (count < 0)
        return NULL;
    const char **paths = gt_heap_zeroed(&batch.heap, (size_t)count + 1, sizeof(*paths));
    for (int i = 0; i < count; i++) {
        paths[i] = gt_heap_printf(&batch.heap, "%s%s%s", path,
                                  path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static void add_run(struct gt_side *side, const char *path)
{
    struct stat status;
    bool added;
    if (!gt_stat_trace(path, &status))
        gt_die("%s: %s", path, strerror(errno));
    uint64_t file[] = {status.st_dev, status.st_ino};
    gt_check_memory(gt_string_set_add(&batch.files, file, sizeof(file), &added) != GT_NO_ID);
    if (!added)
        gt_die("%s is given twice for one side, which would hide the noise between runs", path);
    if (++side->runs > GT_MAX_RUNS)
        gt_die("a side may have at most %d runs", GT_MAX_RUNS);
    gt_bytes_put(&batch.paths, &path, sizeof(path));
    gt_check_memory(!batch.paths.failed);
}

static void add_runs(struct gt_side *side, const char *path)
{
    const char **runs = list_folder(path, is_run_folder);
    const char **failed = list_folder(path, is_failed_run);
    if (failed && *failed)
        gt_die(
            "%s is a run in which the program failed; record again, or remove it to use the rest",
            *failed);
    if (runs && *runs && holds_traces(path))
        gt_die("%s holds both runs and traces of its own; give the runs, as in %s", path, *runs);
    if (runs && !*runs && !holds_traces(path))
        gt_die("%s: the folder holds no .gtrace files and no run-N folders", path);
    if (!runs || !*runs)
        add_run(side, path);
    for (; runs && *runs; runs++)
        add_run(side, *runs);
}

static void measure_runs(void *, unsigned)
{
    for (size_t run;
         (run = atomic_fetch_add(&batch.next, 1)) < GT_ITEM_COUNT(&batch.paths, char *);)
        gt_measure(&batch.jobs[run], &batch.warm_up, &batch.measures[run]);
}

static void measure_all(void)
{
    size_t count = GT_ITEM_COUNT(&batch.paths, char *);
    batch.jobs = gt_heap_zeroed(&batch.heap, count, sizeof(*batch.jobs));
    batch.measures = gt_heap_zeroed(&batch.heap, count, sizeof(*batch.measures));
    for (size_t run = 0; run < count; run++) {
        const char *path = GT_ITEMS(&batch.paths, const char *)[run];
        gt_job_start(&batch.jobs[run], &batch.query);
        if (!gt_is_folder(path) || holds_traces(path))
            gt_add_traces(&batch.jobs[run], path);
    }
    gt_run_workers(gt_workers_for(count), measure_runs, NULL);
}

/* Reads a baseline, or else only lists the runs. True for a baseline. */
static bool open_side(struct gt_side_request *request)
{
    const char **paths = GT_ITEMS(&request->paths, const char *);
    size_t count = GT_ITEM_COUNT(&request->paths, const char *);
    gt_string_set_clear(&batch.files);
    for (size_t i = 0; i < count; i++) {
        if (!is_baseline(paths[i])) {
            add_runs(&request->side, paths[i]);
        } else if (count > 1) {
            gt_die("%s is not a trace; a baseline must be alone on its side", paths[i]);
        } else {
            gt_baseline_read(&request->side, paths[i]);
            return true;
        }
    }
    return false;
}

void gt_load_sides(struct gt_side_request *requests, size_t count, const char **choices)
{
    bool *from_baseline = gt_heap_zeroed(&batch.heap, count, sizeof(bool)), is_first = true;
    for (size_t i = 0; i < count; i++) {
        from_baseline[i] = open_side(&requests[i]);
        if (from_baseline[i])
            adopt_choices(choices, &requests[i].side, *GT_ITEMS(&requests[i].paths, char *),
                          is_first);
        is_first &= !from_baseline[i];
    }
    apply_choices(choices);
    measure_all();
    for (size_t i = 0, at = 0; i < count; i++) {
        struct gt_side *side = &requests[i].side;
        if (from_baseline[i])
            continue;
        memcpy(side->choices, choices, sizeof(side->choices));
        gt_digest(side, &batch.measures[at]);
        gt_name_callers(side, &batch.jobs[at]);
        for (size_t end = at + side->runs; at < end; at++) {
            gt_check_fitness(side, GT_ITEMS(&batch.paths, const char *)[at], &batch.jobs[at],
                             &batch.measures[at]);
            gt_measures_free(&batch.measures[at]);
            gt_job_free(&batch.jobs[at]);
        }
    }
    gt_query_free(&batch.query);
    gt_filter_free(&batch.warm_up.range);
    gt_bytes_free(&batch.paths);
    gt_string_set_free(&batch.files);
    gt_heap_free(&batch.heap);
}

void gt_side_request_free(struct gt_side_request *request)
{
    gt_bytes_free(&request->paths);
    gt_heap_free(&request->side.heap);
}
