/* The part of rocprofiler-sdk's interface that we use, so that the build needs no ROCm. The numbers
 * and offsets are those of AMD's headers for ROCm 6.2 to 7.2. A handle, there a struct of one
 * uint64_t, is passed like the number itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 10000 * major + 100 * minor + patch */
enum {
    GT_ROCP_OLDEST = 400,           /* ROCm 6.2 */
    GT_ROCP_WITH_ALLOCATIONS = 600, /* ROCm 6.4 */
    GT_ROCP_1 = 10000,              /* ROCm 7.0: has streams, and `ancestor` in correlation ids */
    GT_ROCP_TOO_NEW = 20000,
};

/* Each service numbers the same things in its own way. */
enum gt_rocp_buffer_kind {
    GT_ROCP_BUFFER_HIP = 5,
    GT_ROCP_BUFFER_COPY = 10,
    GT_ROCP_BUFFER_DISPATCH = 11,
    GT_ROCP_BUFFER_ALLOCATION_V1 = 16,
    GT_ROCP_BUFFER_ALLOCATION_V0 = 17,
};

enum gt_rocp_request_kind {
    GT_ROCP_REQUEST_HIP = 5,
    GT_ROCP_REQUEST_COPY = 10,
    GT_ROCP_REQUEST_DISPATCH = 11,
    GT_ROCP_REQUEST_ALLOCATION = 15,
};

enum gt_rocp_callback_kind {
    GT_ROCP_CALLBACK_MARKER = 7,
    GT_ROCP_CALLBACK_MARKER_CONTROL = 8,
    GT_ROCP_CALLBACK_MARKER_NAME = 9,
    GT_ROCP_CALLBACK_CODE_OBJECT = 10,
    GT_ROCP_CALLBACK_STREAM = 20,
};

/* Operations, by kind. */
enum {
    GT_ROCP_MARK = 0,
    GT_ROCP_PUSH = 1,
    GT_ROCP_POP = 2,
    GT_ROCP_RANGE_START = 3,
    GT_ROCP_RANGE_STOP = 4,

    GT_ROCP_PAUSE = 0,
    GT_ROCP_RESUME = 1,

    GT_ROCP_NAME_THREAD = 0,

    GT_ROCP_KERNEL_SYMBOL = 2,

    GT_ROCP_STREAM_SET = 3,

    GT_ROCP_FREE = 3,
    GT_ROCP_VMEM_FREE = 4,
};

enum {
    GT_ROCP_ENTER = 1, /* or a code object's load */
    GT_ROCP_EXIT = 2,
    GT_ROCP_CATEGORY_TRACING = 1,
    GT_ROCP_LOSSLESS = 2,
    GT_ROCP_AGENT_VERSION = 1,
    GT_ROCP_AGENT_GPU = 2,
    GT_ROCP_OWN_THREADS = 1, /* as opposed to HIP's or HSA's */
};

struct gt_rocp_tool {
    size_t size;
    int (*initialize)(void *finalize_early, void *data);
    void (*finalize)(void *data);
    void *data;
};

/* Buffer records. */

struct gt_rocp_header {
    uint32_t category, kind;
    const void *payload;
};

/* In 1.x, a call's or an allocation's has `ancestor` between this and its own members. */
struct gt_rocp_record {
    uint64_t size;
    uint32_t kind;
    int32_t operation;
    uint64_t correlation_id;
    uint64_t tag; /* the external correlation id, which is ours to choose */
};

struct gt_rocp_dispatch {
    uint64_t thread_id, start, end;
    uint64_t info_size, agent, queue, kernel_id, dispatch_id;
    uint32_t private_bytes, group_bytes;
    uint32_t workgroup[3];
    uint32_t grid[3]; /* in work-items */
};

struct gt_rocp_copy {
    uint64_t thread_id, start, end;
    uint64_t dst_agent, src_agent, bytes;
};

struct gt_rocp_allocation {
    uint64_t thread_id, start, end;
    uint64_t agent; /* if there is none, as for a free: all ones up to ROCm 7.0, later 0 */
    uint64_t address, bytes;
};

struct gt_rocp_call {
    uint64_t start, end, thread_id;
};

/* Callbacks. Their record is passed by value, so each version needs a function of its own. */

struct gt_rocp_event {
    uint32_t kind;
    int32_t operation;
    uint32_t phase;
    const void *payload;
};

struct gt_rocp_callback_v0 {
    uint64_t context, thread_id, correlation_id, tag;
    struct gt_rocp_event event;
};

struct gt_rocp_callback_v1 {
    uint64_t context, thread_id, correlation_id, tag, ancestor;
    struct gt_rocp_event event;
};

struct gt_rocp_marker {
    uint64_t size;
    union {
        const char *text;
        uint64_t range_id;
    };
    uint64_t second_argument;
    uint64_t result; /* on exit */
};

struct gt_rocp_symbol {
    uint64_t size, kernel_id, code_object_id;
    const char *name;
    uint64_t kernel_object;
    uint32_t kernarg_bytes, kernarg_alignment, group_bytes, private_bytes;
    uint32_t sgpr_count, arch_vgpr_count, accum_vgpr_count;
};

struct gt_rocp_stream {
    uint64_t size, stream_id;
};

/* Agents: CPUs and GPUs. */

struct gt_rocp_memory_bank {
    uint32_t heap_type, flags, width, clock;
    uint64_t bytes;
};

struct gt_rocp_agent {
    uint64_t size, handle;
    uint32_t type, cpu_cores, simd_count, memory_bank_count;
    uint32_t unused_32[5], lds_kib;
    uint32_t unused_56[2], wave_size, xcc_count, cu_count;
    uint32_t unused_76[6], gfx_target_version;
    uint32_t unused_104[14], max_waves_per_cu, family, max_workgroup_size;
    uint32_t unused_172[5];
    uint64_t gpu_id; /* as KFD knows it */
    uint32_t max_workgroup[3], max_grid[3];
    const struct gt_rocp_memory_bank *memory_banks;
    const void *caches, *links;
    const char *name, *vendor_name, *product_name, *model_name;
    uint32_t node_id;
    int32_t logical_node_id;
    int32_t ordinal; /* among the agents of its type */
};

typedef void gt_rocp_on_records(uint64_t context, uint64_t buffer,
                                const struct gt_rocp_header *const *headers, size_t count,
                                void *data, uint64_t dropped_so_far);
typedef int gt_rocp_on_request(uint64_t thread_id, uint64_t context, uint32_t kind,
                               int32_t operation, uint64_t correlation_id, uint64_t *tag,
                               void *data);
typedef int gt_rocp_on_agents(int version, const struct gt_rocp_agent *const *agents, size_t count,
                              void *data);
typedef void gt_rocp_on_thread(int whose, void *data);
/* Really (struct gt_rocp_callback_vN, uint64_t *kept_until_exit, void *data). */
typedef void gt_rocp_on_event(void);

/* Each is `rocprofiler_` and this name, and returns 0 for success. No operations means all. */
#define GT_ROCP_FUNCTIONS(X)                                                                      \
    X(create_context, uint64_t *context)                                                          \
    X(start_context, uint64_t context)                                                            \
    X(stop_context, uint64_t context)                                                             \
    X(create_buffer, uint64_t context, size_t bytes, size_t watermark, int policy,                \
      gt_rocp_on_records *callback, void *data, uint64_t *buffer)                                 \
    X(flush_buffer, uint64_t buffer)                                                              \
    X(at_internal_thread_create, gt_rocp_on_thread *before, gt_rocp_on_thread *after, int whose,  \
      void *data)                                                                                 \
    X(create_callback_thread, uint64_t *thread)                                                   \
    X(assign_callback_thread, uint64_t buffer, uint64_t thread)                                   \
    X(configure_buffer_tracing_service, uint64_t context, uint32_t kind,                          \
      const int32_t *operations, size_t count, uint64_t buffer)                                   \
    X(configure_callback_tracing_service, uint64_t context, uint32_t kind,                        \
      const int32_t *operations, size_t count, gt_rocp_on_event *callback, void *data)            \
    X(configure_external_correlation_id_request_service, uint64_t context, const uint32_t *kinds, \
      size_t count, gt_rocp_on_request *callback, void *data)                                     \
    X(query_buffer_tracing_kind_operation_name, uint32_t kind, int32_t operation,                 \
      const char **name, uint64_t *length)                                                        \
    X(query_available_agents, int version, gt_rocp_on_agents *callback, size_t agent_size,        \
      void *data)

#define GT_ROCP_AT(type, member, offset) \
    static_assert(offsetof(struct gt_rocp_##type, member) == (offset))
/* For a record's own members, from the start of the record; in 0.x, where that matters. */
#define GT_ROCP_AFTER_HEAD(type, member, offset) \
    GT_ROCP_AT(type, member, (offset) - sizeof(struct gt_rocp_record))

static_assert(sizeof(struct gt_rocp_tool) == 32 && sizeof(struct gt_rocp_header) == 16);
GT_ROCP_AT(record, operation, 12);
GT_ROCP_AT(record, correlation_id, 16);
GT_ROCP_AT(record, tag, 24);
GT_ROCP_AFTER_HEAD(dispatch, start, 40);
GT_ROCP_AFTER_HEAD(dispatch, agent, 64);
GT_ROCP_AFTER_HEAD(dispatch, kernel_id, 80);
GT_ROCP_AFTER_HEAD(dispatch, group_bytes, 100);
GT_ROCP_AFTER_HEAD(dispatch, workgroup, 104);
GT_ROCP_AFTER_HEAD(dispatch, grid, 116);
GT_ROCP_AFTER_HEAD(copy, dst_agent, 56);
GT_ROCP_AFTER_HEAD(copy, bytes, 72);
GT_ROCP_AFTER_HEAD(allocation, agent, 56);
GT_ROCP_AFTER_HEAD(allocation, bytes, 72);
GT_ROCP_AFTER_HEAD(call, start, 32);
GT_ROCP_AFTER_HEAD(call, thread_id, 48);
static_assert(sizeof(struct gt_rocp_callback_v0) == 56 && sizeof(struct gt_rocp_callback_v1) == 64);
GT_ROCP_AT(callback_v0, event.phase, 40);
GT_ROCP_AT(callback_v1, event.phase, 48);
GT_ROCP_AT(marker, result, 24);
GT_ROCP_AT(symbol, name, 24);
GT_ROCP_AT(symbol, arch_vgpr_count, 60);
GT_ROCP_AT(memory_bank, bytes, 16);
GT_ROCP_AT(agent, lds_kib, 52);
GT_ROCP_AT(agent, cu_count, 72);
GT_ROCP_AT(agent, gfx_target_version, 100);
GT_ROCP_AT(agent, max_waves_per_cu, 160);
GT_ROCP_AT(agent, gpu_id, 192);
GT_ROCP_AT(agent, memory_banks, 224);
GT_ROCP_AT(agent, product_name, 264);
GT_ROCP_AT(agent, ordinal, 288);
/* The SDK refuses a size above its own, and this is ROCm 6.2's. */
static_assert(sizeof(struct gt_rocp_agent) == 296);
