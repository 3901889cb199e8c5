#include "inject/rocm/records.h"

#include "inject/boot_clock.h"
#include "inject/rocm/symbols.h"
#include "writer/base/units.h"

enum kind {
    KERNEL = 1,
    COPY,
    PEER_COPY,
    ALLOCATION,
    CALL,
    DEVICE,
    KIND_COUNT
};

/* The numbers of these are CUPTI's, so that one word has one number in every trace. */
enum copy_kind {
    HTOD = 1,
    DTOH = 2,
    DTOD = 8,
    HTOH = 9,
    PTOP = 10
};

enum memory_kind {
    UNKNOWN_MEMORY = 0,
    PINNED_MEMORY = 2,
    DEVICE_MEMORY = 3
};

enum memory_operation {
    ALLOCATE = 1,
    RELEASE = 2
};

/* None has padding, which would take the stack's bytes into the trace. */
struct kernel {
    uint32_t kind, device_id;
    uint64_t start, end, correlation_id, stream_id, queue_id, dispatch_id;
    uint64_t name;
    uint32_t grid_x, grid_y, grid_z, block_x, block_y, block_z;
    uint32_t thread_id, static_shared_memory, local_memory_per_thread;
    uint16_t registers_per_thread, accumulator_registers, scalar_registers;
    /* How many work-items the last block lacks on each axis. */
    uint16_t shortfall_x, shortfall_y, shortfall_z;
};

struct copy {
    uint32_t kind, device_id;
    uint64_t start, end, correlation_id, stream_id, bytes;
    uint32_t thread_id, src_device_id, dst_device_id;
    uint8_t copy_kind, src_kind, dst_kind, unused;
};

struct allocation {
    uint32_t kind, device_id;
    uint64_t timestamp, correlation_id, stream_id, address, bytes;
    uint32_t thread_id;
    uint16_t memory_operation_type, memory_kind;
};

struct call {
    uint32_t kind, thread_id;
    uint64_t start, end, correlation_id;
    uint64_t name;
};

struct device {
    uint32_t kind, id;
    uint64_t name, architecture;
    uint64_t global_memory_size;
    uint32_t num_multiprocessors, num_threads_per_warp, max_warps_per_multiprocessor;
    uint32_t max_threads_per_block, max_shared_memory_per_multiprocessor;
    uint32_t compute_capability_major, compute_capability_minor, gpu_id;
};

static const struct gt_word copy_names[] = {
    {HTOD, "htod"}, {DTOH, "dtoh"}, {DTOD, "dtod"}, {HTOH, "htoh"}, {PTOP, "ptop"}};
static const struct gt_word memory_names[] = {
    {UNKNOWN_MEMORY, "unknown"}, {PINNED_MEMORY, "pinned"}, {DEVICE_MEMORY, "device"}};
static const struct gt_word operation_names[] = {{ALLOCATE, "allocation"}, {RELEASE, "release"}};

#define NUMBER(member) {GT_MEMBER(RECORD, member)}
#define TEXT(member) {GT_MEMBER(RECORD, member), .type = GT_TYPE_STRING}
#define ROLE(member, of) {GT_MEMBER(RECORD, member), .role = GT_ROLE_##of}
#define WORD(member, names)                                                                \
    {                                                                                      \
        GT_MEMBER(RECORD, member), .type = GT_TYPE_ENUM, .words = &(const struct gt_words) \
        {                                                                                  \
            names, GT_COUNT(names)                                                         \
        }                                                                                  \
    }
#define ON_STREAM                                                                     \
    ROLE(start, START), ROLE(end, END), ROLE(device_id, LANE), ROLE(stream_id, LANE), \
        ROLE(correlation_id, CORRELATION), NUMBER(thread_id)

#define RECORD struct kernel
static const struct gt_field kernel_fields[] = {
    TEXT(name),
    ON_STREAM,
    NUMBER(queue_id),
    ROLE(dispatch_id, COUNTER),
    NUMBER(grid_x),
    NUMBER(grid_y),
    NUMBER(grid_z),
    NUMBER(block_x),
    NUMBER(block_y),
    NUMBER(block_z),
    NUMBER(shortfall_x),
    NUMBER(shortfall_y),
    NUMBER(shortfall_z),
    NUMBER(registers_per_thread),
    NUMBER(accumulator_registers),
    NUMBER(scalar_registers),
    NUMBER(static_shared_memory),
    NUMBER(local_memory_per_thread),
};
#undef RECORD

#define RECORD struct copy
#define COPY_FIELDS                                                                      \
    ON_STREAM, NUMBER(bytes), WORD(copy_kind, copy_names), WORD(src_kind, memory_names), \
        WORD(dst_kind, memory_names)
static const struct gt_field copy_fields[] = {COPY_FIELDS};
static const struct gt_field peer_copy_fields[] = {COPY_FIELDS, NUMBER(src_device_id),
                                                   NUMBER(dst_device_id)};
#undef RECORD

#define RECORD struct allocation
static const struct gt_field allocation_fields[] = {
    WORD(memory_operation_type, operation_names),
    WORD(memory_kind, memory_names),
    ROLE(correlation_id, CORRELATION),
    {GT_MEMBER(RECORD, address), .type = GT_TYPE_ADDRESS, .role = GT_ROLE_COUNTER},
    NUMBER(bytes),
    ROLE(timestamp, START),
    NUMBER(device_id),
    NUMBER(stream_id),
    NUMBER(thread_id),
};
#undef RECORD

#define RECORD struct call
static const struct gt_field call_fields[] = {
    TEXT(name),
    ROLE(start, START),
    ROLE(end, END),
    ROLE(thread_id, LANE),
    ROLE(correlation_id, CORRELATION),
};
#undef RECORD

#define RECORD struct device
static const struct gt_field device_fields[] = {
    NUMBER(id),
    TEXT(name),
    TEXT(architecture),
    NUMBER(gpu_id),
    NUMBER(global_memory_size),
    NUMBER(num_multiprocessors),
    NUMBER(num_threads_per_warp),
    NUMBER(max_warps_per_multiprocessor),
    NUMBER(max_threads_per_block),
    NUMBER(max_shared_memory_per_multiprocessor),
    NUMBER(compute_capability_major),
    NUMBER(compute_capability_minor),
};
#undef RECORD

#define LAYOUT(name, record, category, fields)                                     \
    &(const struct gt_layout){name, sizeof(struct record), GT_CATEGORY_##category, \
                              GT_FIELDS(fields)}

static const struct gt_layout *const layouts[KIND_COUNT] = {
    [KERNEL] = LAYOUT("concurrent_kernel", kernel, WORK, kernel_fields),
    [COPY] = LAYOUT("memcpy", copy, WORK, copy_fields),
    [PEER_COPY] = LAYOUT("memcpy2", copy, WORK, peer_copy_fields),
    [ALLOCATION] = LAYOUT("memory2", allocation, OTHER, allocation_fields),
    [CALL] = LAYOUT("runtime", call, CALL, call_fields),
    [DEVICE] = LAYOUT("device", device, DESCRIPTION, device_fields),
};
const struct gt_source gt_rocm_source = {layouts, KIND_COUNT};

uint32_t gt_rocm_allocation_kind(uint32_t version)
{
    return version >= GT_ROCP_1 ? GT_ROCP_BUFFER_ALLOCATION_V1 : GT_ROCP_BUFFER_ALLOCATION_V0;
}

static uint64_t time_of(const struct gt_rocm_converter *converter, uint64_t boot_time)
{
    return gt_from_boot_time(boot_time, converter->clock_offset);
}

/* Names repeat, so each goes into a buffer once. */
static uint64_t name_id(struct gt_rocm_converter *converter, const char *name)
{
    if (!name)
        return 0;
    struct gt_seen_name *seen =
        &converter->seen[(uintptr_t)name * GT_HASH_MULTIPLIER >> (64 - GT_ROCM_SEEN_BITS)];
    if (GT_UNLIKELY(seen->name != name || !seen->id))
        *seen = (struct gt_seen_name){name,
                                      gt_filler_string(&converter->filler, gt_view_of_text(name))};
    return seen->id;
}

static void begin_record(struct gt_rocm_converter *converter, enum kind kind)
{
    gt_filler_begin(&converter->filler, kind);
    if (GT_UNLIKELY(!converter->filler.count))
        memset(converter->seen, 0, sizeof(converter->seen));
}

static uint32_t device_or_first(int64_t device)
{
    return device >= 0 ? (uint32_t)device : 0;
}

static void put_axis(const struct gt_rocp_dispatch *from, int axis, uint32_t *blocks,
                     uint32_t *block, uint16_t *shortfall)
{
    *block = from->workgroup[axis];
    *blocks = gt_blocks_in(from->grid[axis], *block);
    *shortfall = *block ? (uint16_t)(*blocks * *block - from->grid[axis]) : 0;
}

static void put_kernel(struct gt_rocm_converter *converter, const struct gt_rocp_record *head,
                       const struct gt_rocp_dispatch *from)
{
    const struct gt_kernel_symbol *symbol = gt_kernel_symbol_find(from->kernel_id);
    begin_record(converter, KERNEL);
    struct kernel to = {
        .kind = KERNEL,
        .device_id = device_or_first(gt_rocm_device_of(converter->gpus, from->agent)),
        .start = time_of(converter, from->start),
        .end = time_of(converter, from->end),
        .correlation_id = head->correlation_id,
        .stream_id =
            converter->version >= GT_ROCP_1 ? head->tag & GT_ROCM_STREAM_MASK : from->queue,
        .queue_id = from->queue,
        .dispatch_id = from->dispatch_id,
        .thread_id = (uint32_t)from->thread_id,
        .static_shared_memory = from->group_bytes,
        .local_memory_per_thread = from->private_bytes,
    };
    put_axis(from, 0, &to.grid_x, &to.block_x, &to.shortfall_x);
    put_axis(from, 1, &to.grid_y, &to.block_y, &to.shortfall_y);
    put_axis(from, 2, &to.grid_z, &to.block_z, &to.shortfall_z);
    if (symbol) {
        to.name = name_id(converter, symbol->name);
        to.registers_per_thread = (uint16_t)symbol->vgpr_count;
        to.accumulator_registers = (uint16_t)symbol->accum_vgpr_count;
        to.scalar_registers = (uint16_t)symbol->sgpr_count;
    }
    gt_filler_end(&converter->filler, &to);
}

static void put_copy(struct gt_rocm_converter *converter, const struct gt_rocp_record *head,
                     const struct gt_rocp_copy *from)
{
    static const uint8_t directions[2][2] = {{HTOH, HTOD}, {DTOH, DTOD}};
    int64_t source = gt_rocm_device_of(converter->gpus, from->src_agent);
    int64_t destination = gt_rocm_device_of(converter->gpus, from->dst_agent);
    bool is_peer = source >= 0 && destination >= 0 && source != destination;
    if (!(is_peer ? converter->wants_peer_copies : converter->wants_local_copies))
        return;
    struct copy to = {
        .kind = is_peer ? PEER_COPY : COPY,
        .device_id = device_or_first(source >= 0 ? source : destination),
        .start = time_of(converter, from->start),
        .end = time_of(converter, from->end),
        .correlation_id = head->correlation_id,
        .stream_id = head->tag & GT_ROCM_STREAM_MASK,
        .bytes = from->bytes,
        .thread_id = (uint32_t)from->thread_id,
        .src_device_id = is_peer ? (uint32_t)source : 0,
        .dst_device_id = is_peer ? (uint32_t)destination : 0,
        .copy_kind = is_peer ? PTOP : directions[source >= 0][destination >= 0],
        .src_kind = source >= 0 ? DEVICE_MEMORY : UNKNOWN_MEMORY,
        .dst_kind = destination >= 0 ? DEVICE_MEMORY : UNKNOWN_MEMORY,
    };
    begin_record(converter, to.kind);
    gt_filler_end(&converter->filler, &to);
}

static void put_allocation(struct gt_rocm_converter *converter, const struct gt_rocp_record *head,
                           const struct gt_rocp_allocation *from)
{
    int64_t device = gt_rocm_device_of(converter->gpus, from->agent);
    bool frees = head->operation == GT_ROCP_FREE || head->operation == GT_ROCP_VMEM_FREE;
    struct allocation to = {
        .kind = ALLOCATION,
        .device_id = device_or_first(device),
        .timestamp = time_of(converter, from->start),
        .correlation_id = head->correlation_id,
        .stream_id = head->tag & GT_ROCM_STREAM_MASK,
        .address = from->address,
        .bytes = from->bytes,
        .thread_id = (uint32_t)from->thread_id,
        .memory_operation_type = frees ? RELEASE : ALLOCATE,
    };
    if (from->agent && from->agent != UINT64_MAX)
        to.memory_kind = device >= 0 ? DEVICE_MEMORY : PINNED_MEMORY;
    begin_record(converter, ALLOCATION);
    gt_filler_end(&converter->filler, &to);
}

static void put_call(struct gt_rocm_converter *converter, const struct gt_rocp_record *head,
                     const struct gt_rocp_call *from)
{
    begin_record(converter, CALL);
    struct call to = {
        .kind = CALL,
        .thread_id = (uint32_t)from->thread_id,
        .start = time_of(converter, from->start),
        .end = time_of(converter, from->end),
        .correlation_id = head->correlation_id,
        .name = name_id(converter, gt_hip_call_name(converter->calls, head->operation)),
    };
    gt_filler_end(&converter->filler, &to);
}

/* The `size` bytes that lie `gap` after the record's head, or NULL if it ends before they do. */
static const void *body_of(const struct gt_rocp_record *record, size_t gap, size_t size)
{
    return record->size >= sizeof(*record) + gap + size ? (const char *)(record + 1) + gap : NULL;
}

bool gt_rocm_convert(struct gt_rocm_converter *converter, const struct gt_rocp_record *record)
{
    size_t ancestor = converter->version >= GT_ROCP_1 ? sizeof(uint64_t) : 0;
    const void *body = NULL;
    if (record->kind == GT_ROCP_BUFFER_DISPATCH) {
        if ((body = body_of(record, 0, sizeof(struct gt_rocp_dispatch))))
            put_kernel(converter, record, body);
    } else if (record->kind == GT_ROCP_BUFFER_HIP) {
        if ((body = body_of(record, ancestor, sizeof(struct gt_rocp_call))))
            put_call(converter, record, body);
    } else if (record->kind == GT_ROCP_BUFFER_COPY) {
        if ((body = body_of(record, 0, sizeof(struct gt_rocp_copy))))
            put_copy(converter, record, body);
    } else if (record->kind == gt_rocm_allocation_kind(converter->version)) {
        if ((body = body_of(record, ancestor, sizeof(struct gt_rocp_allocation))))
            put_allocation(converter, record, body);
    }
    return body;
}

static uint64_t text_id(struct gt_filler *filler, const char *text)
{
    return text ? gt_filler_string(filler, gt_view_of_text(text)) : 0;
}

static void put_device(struct gt_filler *filler, const struct gt_rocp_agent *from)
{
    bool has_product = from->product_name && *from->product_name;
    gt_filler_begin(filler, DEVICE);
    struct device to = {
        .kind = DEVICE,
        .id = (uint32_t)from->ordinal,
        .num_multiprocessors = from->cu_count,
        .num_threads_per_warp = from->wave_size,
        .max_warps_per_multiprocessor = from->max_waves_per_cu,
        .max_threads_per_block = from->max_workgroup_size,
        .max_shared_memory_per_multiprocessor = from->lds_kib * 1024,
        .compute_capability_major = from->gfx_target_version / 10000,
        .compute_capability_minor = from->gfx_target_version / 100 % 100,
        .gpu_id = (uint32_t)from->gpu_id,
    };
    to.name = text_id(filler, has_product ? from->product_name : from->name);
    to.architecture = text_id(filler, from->name);
    for (uint32_t bank = 0; from->memory_banks && bank < from->memory_bank_count; bank++)
        to.global_memory_size += from->memory_banks[bank].bytes;
    gt_filler_end(filler, &to);
}

void gt_rocm_describe_gpus(struct gt_writer *writer, const struct gt_rocm_gpus *gpus)
{
    struct gt_filler filler = {writer, &gt_rocm_source};
    for (unsigned i = 0; i < gpus->count; i++)
        put_device(&filler, gpus->agents[i]);
    gt_filler_submit(&filler);
}
