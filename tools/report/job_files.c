#include "tools/report/job_files.h"

#include <stdlib.h>

#include "tools/cli.h"

static bool is_in_job(const struct gt_job *job, const struct gt_trace *trace)
{
    struct stat new, old;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_trace *other = &gt_job_process(job, i)->trace;
        if (other->size == trace->size && other->index.time.first == trace->index.time.first &&
            gt_trace_stat(trace, &new) && gt_trace_stat(other, &old) && new.st_dev == old.st_dev &&
            new.st_ino == old.st_ino)
            return true;
    }
    return false;
}

static void add(struct gt_job *job, struct gt_trace *trace)
{
    if (is_in_job(job, trace))
        gt_trace_close(trace);
    else
        gt_check_memory(gt_job_add(job, trace));
}

void gt_add_traces(struct gt_job *job, const char *path)
{
    size_t count;
    struct gt_trace *traces = gt_open_all_or_die(path, &count);
    for (size_t i = 0; i < count; i++)
        add(job, &traces[i]);
    free(traces);
}

void gt_mention_separate_runs(const struct gt_job *job)
{
    struct gt_string_set ranks = {};
    const struct gt_trace **firsts = calloc(gt_job_size(job), sizeof(void *));
    gt_check_memory(firsts);
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_trace *trace = &gt_job_process(job, i)->trace;
        const char *rank = gt_metadata_find(&trace->metadata, "rank");
        if (!rank || !trace->index.time.last)
            continue;
        uint32_t id = gt_string_set_add(&ranks, rank, strlen(rank), NULL);
        gt_check_memory(id != GT_NO_ID);
        const struct gt_trace *first = firsts[id] = firsts[id] ? firsts[id] : trace;
        if (first->index.time.last < trace->index.time.first ||
            trace->index.time.last < first->index.time.first) {
            gt_say("note: %s and %s are both rank %s, at different times; if they are of "
                   "separate runs, name the files of one",
                   first->path, trace->path, rank);
            break;
        }
    }
    free(firsts);
    gt_string_set_free(&ranks);
}

enum naming {
    BY_RANK,
    BY_FILE_NAME,
    BY_PATH
};

/* False if it does not tell all processes apart. */
static bool try_naming(struct gt_job *job, enum naming naming, const struct gt_label **names)
{
    struct gt_string_set seen = {0};
    bool distinct = true;
    for (size_t i = 0; distinct && i < gt_job_size(job); i++) {
        const struct gt_trace *trace = &gt_job_process(job, i)->trace;
        const char *rank = gt_metadata_find(&trace->metadata, "rank");
        char by_rank[64];
        snprintf(by_rank, sizeof(by_rank), "rank %s", rank ? rank : "");
        const char *choices[] = {by_rank, basename(trace->path), trace->path};
        struct gt_view name = gt_view_of_text(choices[naming]);
        names[i] = gt_catalog_label(&job->catalog, name);
        gt_check_memory(names[i] &&
                        gt_string_set_add(&seen, name.data, name.size, &distinct) != GT_NO_ID);
        distinct &= rank || naming != BY_RANK;
    }
    gt_string_set_free(&seen);
    return distinct;
}

const struct gt_label **gt_name_processes(struct gt_job *job)
{
    const struct gt_label **names = calloc(gt_job_size(job), sizeof(void *));
    gt_check_memory(names);
    if (!try_naming(job, BY_RANK, names) && !try_naming(job, BY_FILE_NAME, names))
        try_naming(job, BY_PATH, names);
    return names;
}
