#include "tools/import/records.h"

/* clang-format off */
#define WORDS(...) \
    {(const struct gt_word[]){__VA_ARGS__}, GT_COUNT(((const struct gt_word[]){__VA_ARGS__}))}

const struct gt_words gt_copy_kind_words = WORDS(
    {0, "unknown"}, {1, "htod"}, {2, "dtoh"}, {3, "htoa"}, {4, "atoh"}, {5, "atoa"}, {6, "atod"},
    {7, "dtoa"}, {8, "dtod"}, {9, "htoh"}, {10, "ptop"});
const struct gt_words gt_memory_kind_words = WORDS(
    {0, "unknown"}, {1, "pageable"}, {2, "pinned"}, {3, "device"}, {4, "array"}, {5, "managed"},
    {6, "device_static"}, {7, "managed_static"});
static const struct gt_words styles = WORDS({0, "push_pop"}, {1, "start_end"});
static const struct gt_words launch_types = WORDS(
    {0, "regular"}, {1, "cooperative_single_device"}, {2, "cooperative_multi_device"});
static const struct gt_words cache_configs = WORDS(
    {0, "none"}, {1, "shared"}, {2, "l1"}, {3, "equal"});
static const struct gt_words stream_flags = WORDS(
    {0, "unknown"}, {1, "default"}, {2, "non_blocking"}, {3, "null"});
static const struct gt_words synchronization_types = WORDS(
    {0, "unknown"}, {1, "event_synchronize"}, {2, "stream_wait_event"}, {3, "stream_synchronize"},
    {4, "context_synchronize"});
static const struct gt_words memory_operations = WORDS(
    {0, "invalid"}, {1, "allocation"}, {2, "release"});
static const struct gt_words counter_kinds = WORDS(
    {1, "bytes_transfer_htod"}, {2, "bytes_transfer_dtoh"}, {3, "cpu_page_fault_count"},
    {4, "gpu_page_fault"}, {8, "bytes_transfer_dtod"});
static const struct gt_words migration_causes = WORDS(
    {0, "unknown"}, {1, "user"}, {2, "coherence"}, {3, "prefetch"}, {4, "eviction"},
    {5, "access_counters"});
static const struct gt_words access_types = WORDS(
    {0, "unknown"}, {1, "read"}, {2, "write"}, {3, "atomic"}, {4, "prefetch"});

#define AS(text, member, ...) \
    {.name = text, .offset = offsetof(struct gt_imported, member), \
     .size = sizeof(((struct gt_imported *)0)->member), __VA_ARGS__}
#define NUMBER(member) AS(#member, member)
#define TYPED(member, of) AS(#member, member, .type = GT_TYPE_##of)
#define ROLE(member, of) AS(#member, member, .role = GT_ROLE_##of)
#define ENUM(member, list) AS(#member, member, .type = GT_TYPE_ENUM, .words = &(list))

/* A meaning of `flags`, for these values of a record's first field. */
#define DETAIL(text, list, values) \
    AS(text, flags, .type = GT_TYPE_ENUM, .words = &(list), .selector = 1, .selected_by = (values))

#define ADDRESS AS("address", address, .type = GT_TYPE_ADDRESS, .role = GT_ROLE_COUNTER)
#define SPAN ROLE(start, START), ROLE(end, END)
#define CORRELATION ROLE(correlation_id, CORRELATION)
#define ON_STREAM \
    SPAN, ROLE(device_id, LANE), ROLE(context_id, LANE), ROLE(stream_id, LANE), CORRELATION
#define GRAPH_NODE ON_STREAM, NUMBER(graph_id), NUMBER(graph_node_id)
#define ANNOTATION ROLE(thread_id, LANE), TYPED(name, STRING), TYPED(domain, STRING)
#define CALL TYPED(name, STRING), SPAN, NUMBER(process_id), ROLE(thread_id, LANE), CORRELATION
#define KERNEL TYPED(name, STRING), GRAPH_NODE
#define GRID \
    AS("grid_x", grid[0]), AS("grid_y", grid[1]), AS("grid_z", grid[2]), \
    AS("block_x", block[0]), AS("block_y", block[1]), AS("block_z", block[2])
#define RESOURCES NUMBER(registers_per_thread), NUMBER(static_shared_memory)
#define COPY \
    GRAPH_NODE, NUMBER(bytes), ENUM(copy_kind, gt_copy_kind_words), \
    ENUM(src_kind, gt_memory_kind_words), ENUM(dst_kind, gt_memory_kind_words)
#define MEMSET GRAPH_NODE, NUMBER(bytes), ENUM(memory_kind, gt_memory_kind_words)

/* `last` is the member with which the record ends. */
#define LAYOUT(kind, text, category, last, ...) \
    [GT_IMPORTED_##kind] = &(const struct gt_layout){ \
        text, \
        (offsetof(struct gt_imported, last) + sizeof(((struct gt_imported *)0)->last) + 7) & ~7u, \
        GT_CATEGORY_##category, \
        GT_COUNT(((const struct gt_field[]){__VA_ARGS__})), \
        (const struct gt_field[]){__VA_ARGS__}}

static const struct gt_layout *const layouts[GT_IMPORTED_KIND_COUNT] = {
    LAYOUT(DEVICE, "device", DESCRIPTION, compute_capability_minor,
           AS("id", device_id), TYPED(name, STRING), NUMBER(global_memory_size),
           NUMBER(num_multiprocessors), NUMBER(num_threads_per_warp),
           NUMBER(max_warps_per_multiprocessor), NUMBER(max_threads_per_block),
           NUMBER(max_registers_per_block), NUMBER(max_shared_memory_per_block),
           NUMBER(max_registers_per_multiprocessor), NUMBER(max_shared_memory_per_multiprocessor),
           NUMBER(compute_capability_major), NUMBER(compute_capability_minor)),
    LAYOUT(CONTEXT, "context", DESCRIPTION, null_stream_id,
           NUMBER(context_id), NUMBER(device_id), NUMBER(null_stream_id)),
    LAYOUT(STREAM, "stream", DESCRIPTION, flag,
           NUMBER(context_id), NUMBER(stream_id), TYPED(priority, INT), ENUM(flag, stream_flags)),
    LAYOUT(THREAD_NAME, "thread_name", DESCRIPTION, thread_id,
           NUMBER(thread_id), TYPED(name, STRING)),
    LAYOUT(RANGE, "range", OTHER, style, SPAN, ANNOTATION, ENUM(style, styles)),
    LAYOUT(MARK, "mark", OTHER, thread_id, ROLE(start, START), ANNOTATION),
    LAYOUT(RUNTIME, "runtime", CALL, thread_id, CALL),
    LAYOUT(DRIVER, "driver", CALL, thread_id, CALL),
    LAYOUT(RUNTIME_WITH_RESULT, "runtime", CALL, return_value, CALL, NUMBER(return_value)),
    LAYOUT(DRIVER_WITH_RESULT, "driver", CALL, return_value, CALL, NUMBER(return_value)),
    LAYOUT(LAUNCH_SHAPE, "launch_shape", OTHER, block, GRID),
    LAYOUT(SYNCHRONIZATION, "synchronization", OTHER, cuda_event_id,
           ENUM(type, synchronization_types), SPAN, CORRELATION, ROLE(context_id, LANE),
           ROLE(stream_id, LANE), ROLE(cuda_event_id, COUNTER)),
    LAYOUT(MEMORY, "memory2", OTHER, address,
           ENUM(memory_operation_type, memory_operations), ENUM(memory_kind, gt_memory_kind_words),
           CORRELATION, ADDRESS, NUMBER(bytes),
           AS("timestamp", start, .role = GT_ROLE_START), NUMBER(process_id), NUMBER(device_id),
           NUMBER(context_id), NUMBER(stream_id), TYPED(name, STRING)),
    LAYOUT(UNIFIED_MEMORY, "unified_memory_counter", OTHER, flags,
           ENUM(counter_kind, counter_kinds), NUMBER(value), SPAN, ADDRESS,
           NUMBER(src_id), NUMBER(dst_id), NUMBER(stream_id), NUMBER(process_id),
           DETAIL("migration_cause", migration_causes, 1 << 1 | 1 << 2 | 1 << 8),
           DETAIL("access_type", access_types, 1 << 4)),
    LAYOUT(KERNEL, "concurrent_kernel", WORK, graph_node_id, KERNEL),
    LAYOUT(KERNEL_WITH_GRID, "concurrent_kernel", WORK, block, KERNEL, GRID),
    LAYOUT(KERNEL_WITH_RESOURCES, "concurrent_kernel", WORK, static_shared_memory,
           KERNEL, GRID, RESOURCES),
    LAYOUT(KERNEL_IN_FULL, "concurrent_kernel", WORK, cluster_z,
           KERNEL, GRID, RESOURCES, NUMBER(dynamic_shared_memory), NUMBER(local_memory_per_thread),
           NUMBER(local_memory_total), ROLE(grid_id, COUNTER), NUMBER(shared_memory_executed),
           ENUM(launch_type, launch_types), ENUM(cache_config_requested, cache_configs),
           NUMBER(cluster_x), NUMBER(cluster_y), NUMBER(cluster_z)),
    LAYOUT(MEMCPY, "memcpy", WORK, dst_kind, COPY),
    LAYOUT(PEER_MEMCPY, "memcpy2", WORK, dst_context_id,
           COPY, AS("src_device_id", src_id), NUMBER(src_context_id), AS("dst_device_id", dst_id),
           NUMBER(dst_context_id)),
    LAYOUT(MEMSET, "memset", WORK, memory_kind, MEMSET),
    LAYOUT(MEMSET_WITH_VALUE, "memset", WORK, value, MEMSET, NUMBER(value)),
    LAYOUT(GRAPH, "graph_trace", WORK, graph_id, ON_STREAM, NUMBER(graph_id)),
};
/* clang-format on */

const struct gt_source gt_imported_source = {layouts, GT_IMPORTED_KIND_COUNT};
