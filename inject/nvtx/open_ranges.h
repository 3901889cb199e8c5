/* The ranges that have begun and not ended, by id and by age. Single-threaded. */
#pragma once

#include <sys/queue.h>

#include "inject/nvtx/event.h"

enum {
    GT_NVTX_BUCKET_BITS = 14
};

struct gt_nvtx_range {
    struct gt_nvtx_annotation begin; /* its text lasts as long as the range */
    uint32_t thread_id;
    bool announced; /* as open */
    struct gt_bytes text;
    struct gt_nvtx_range *same_bucket;
    TAILQ_ENTRY(gt_nvtx_range) by_age;
};

struct gt_nvtx_open_ranges {
    TAILQ_HEAD(gt_nvtx_range_list, gt_nvtx_range) by_age;
    size_t bytes;
    struct gt_nvtx_range *spare;
    struct gt_nvtx_range *buckets[1 << GT_NVTX_BUCKET_BITS];
};

/* `ranges` is zeroed. */
void gt_nvtx_ranges_init(struct gt_nvtx_open_ranges *ranges);
/* False when memory runs out. */
bool gt_nvtx_ranges_add(struct gt_nvtx_open_ranges *ranges, const struct gt_nvtx_annotation *begin,
                        uint32_t thread_id);
/* The newest range with this id, or NULL. */
struct gt_nvtx_range *gt_nvtx_ranges_find(struct gt_nvtx_open_ranges *ranges, uint64_t id);
void gt_nvtx_ranges_remove(struct gt_nvtx_open_ranges *ranges, struct gt_nvtx_range *range);
