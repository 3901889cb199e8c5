/* Turns annotations into records in the writer's buffers. Single-threaded. */
#pragma once

#include "inject/nvtx/event.h"
#include "writer/filler.h"

enum {
    GT_NVTX_SEEN_BITS = 10
};

struct gt_nvtx_records {
    struct gt_filler filler;
    uint32_t seen[1 << GT_NVTX_SEEN_BITS]; /* by hash, a likely id among the buffer's strings */
};

void gt_nvtx_records_init(struct gt_nvtx_records *records, struct gt_writer *writer);
/* An `end` of 0 says that the range never ended. */
void gt_nvtx_put_range(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *begin,
                       uint32_t thread_id, uint64_t end, uint32_t end_thread_id);
void gt_nvtx_put_open_range(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *begin,
                            uint32_t thread_id);
void gt_nvtx_put_mark(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *mark,
                      uint32_t thread_id);
void gt_nvtx_put_thread_name(struct gt_nvtx_records *records, uint32_t thread_id,
                             struct gt_view name);
