/* The records that importers make, under the kind and field names that capture uses. */
#pragma once

#include "writer/base/units.h"
#include "writer/format/layout.h"

/* Where sources differ in what they tell, a kind has several layouts, so that no field is a lie. */
enum gt_imported_kind {
    GT_IMPORTED_DEVICE = 1,
    GT_IMPORTED_CONTEXT,
    GT_IMPORTED_STREAM,
    GT_IMPORTED_THREAD_NAME,
    GT_IMPORTED_RANGE,
    GT_IMPORTED_MARK,
    GT_IMPORTED_RUNTIME,
    GT_IMPORTED_DRIVER,
    GT_IMPORTED_RUNTIME_WITH_RESULT,
    GT_IMPORTED_DRIVER_WITH_RESULT,
    GT_IMPORTED_LAUNCH_SHAPE, /* never written: it completes the kernel that a call launched */
    GT_IMPORTED_SYNCHRONIZATION,
    GT_IMPORTED_MEMORY,
    GT_IMPORTED_UNIFIED_MEMORY,
    GT_IMPORTED_KERNEL,
    GT_IMPORTED_KERNEL_WITH_GRID,
    GT_IMPORTED_KERNEL_WITH_RESOURCES,
    GT_IMPORTED_KERNEL_IN_FULL,
    GT_IMPORTED_MEMCPY,
    GT_IMPORTED_PEER_MEMCPY,
    GT_IMPORTED_MEMSET,
    GT_IMPORTED_MEMSET_WITH_VALUE,
    GT_IMPORTED_GRAPH,
    GT_IMPORTED_KIND_COUNT,
};

/* CUPTI's numbers, for the values that importers name. */
enum {
    GT_COPY_HTOD = 1,
    GT_COPY_DTOH = 2,
    GT_COPY_DTOD = 8,
    GT_COPY_HTOH = 9,
    GT_COPY_PTOP = 10,
    GT_MEMORY_PINNED = 2,
    GT_MEMORY_DEVICE = 3,
    GT_MEMORY_ALLOCATION = 1,
    GT_MEMORY_RELEASE = 2,
    GT_STYLE_PUSH_POP = 0,
    GT_STYLE_START_END = 1,
};

/* A time that the source does not know. It is written as 0. */
#define GT_NO_TIME INT64_MIN

/* In place of a process that only the rest of the source can tell. */
#define GT_UNKNOWN_PROCESS UINT32_MAX

/* A record takes only as many of these bytes as its layout's size. */
struct gt_imported {
    uint32_t kind;
    uint32_t process_id; /* an index into the collection's processes, until it is written */
    int64_t start, end;  /* on the source's clock, until it is written */
    uint64_t name, domain;
    uint32_t correlation_id, thread_id;
    uint32_t device_id, context_id, stream_id, graph_id;
    union {
        uint32_t style;
        uint32_t return_value;
        struct {
            uint64_t graph_node_id;
            union {
                struct {
                    uint32_t grid[3], block[3];
                    uint32_t registers_per_thread, static_shared_memory;
                    uint32_t dynamic_shared_memory, local_memory_per_thread;
                    uint64_t local_memory_total, grid_id;
                    uint32_t shared_memory_executed, launch_type, cache_config_requested;
                    uint32_t cluster_x, cluster_y, cluster_z;
                };
                struct {
                    uint64_t bytes;
                    uint8_t copy_kind, src_kind, dst_kind, memory_kind;
                    uint8_t memory_operation_type, counter_kind;
                    uint64_t value, address;
                    uint32_t src_id, dst_id, src_context_id, dst_context_id, flags;
                };
            };
        };
        struct {
            uint32_t type, cuda_event_id;
        };
        struct {
            int32_t priority;
            uint32_t flag, null_stream_id;
        };
        struct {
            uint64_t global_memory_size;
            uint32_t num_multiprocessors, num_threads_per_warp, max_warps_per_multiprocessor;
            uint32_t max_threads_per_block, max_registers_per_block, max_shared_memory_per_block;
            uint32_t max_registers_per_multiprocessor, max_shared_memory_per_multiprocessor;
            uint32_t compute_capability_major, compute_capability_minor;
        };
    };
};

/* A record's text. `data` is NULL where it has none. */
struct gt_imported_text {
    struct gt_view name, domain;
};

extern const struct gt_source gt_imported_source;
extern const struct gt_words gt_copy_kind_words, gt_memory_kind_words;

static inline const struct gt_layout *gt_imported_layout(const struct gt_imported *record)
{
    return gt_imported_source.layouts[record->kind];
}

/* An initializer would leave the rest of the union, and the padding, undefined. */
static inline void gt_imported_start(struct gt_imported *record, enum gt_imported_kind kind,
                                     uint32_t process)
{
    memset(record, 0, sizeof(*record));
    record->kind = kind;
    record->process_id = process;
}
