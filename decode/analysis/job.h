/* The traces of one job's processes, under one query. */
#pragma once

#include "decode/analysis/catalog.h"

/* Where a records chunk lies, and what loading it found. */
struct gt_place {
    uint64_t offset;
    struct gt_time_range time;
    uint32_t segment, records;
    uint32_t untimed_work;
    bool damaged;
};

struct gt_process {
    struct gt_trace trace;
    struct gt_bytes places; /* struct gt_place, in file order */
    uint64_t damaged_elsewhere;
};

struct gt_job {
    const struct gt_query *query; /* must not change once an analysis has run */
    struct gt_catalog catalog;
    struct gt_bytes processes; /* struct gt_process */
    struct gt_time_range time;
    unsigned limited_classes; /* those that gt_limit_variety has dealt with */
    /* If set, called often during each pass, on the thread that started the analysis. */
    void (*progress)(double share_done);
};

void gt_job_start(struct gt_job *job, const struct gt_query *query);
/* Takes over an open trace. Here and in every analysis, false means that memory ran out. */
bool gt_job_add(struct gt_job *job, struct gt_trace *trace);
void gt_job_free(struct gt_job *job);

static inline size_t gt_job_size(const struct gt_job *job)
{
    return GT_ITEM_COUNT(&job->processes, struct gt_process);
}

static inline struct gt_process *gt_job_process(const struct gt_job *job, size_t index)
{
    return &GT_ITEMS(&job->processes, struct gt_process)[index];
}

/* Both count only in the chunks that analyses have read. */
uint64_t gt_process_damaged_places(const struct gt_process *process);
uint64_t gt_process_untimed_work(const struct gt_process *process);
