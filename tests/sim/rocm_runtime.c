/* The stand-in's side of the program: HIP and ROCTx calls become callbacks and records. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/sim/rocm_state.h"
#include "writer/base/bytes.h"

enum {
    COPY_KIND = 10,
    DISPATCH_KIND = 11,
    CODE_OBJECT_KIND = 10,
    STREAM_KIND = 20,
    ENTER = 1,
    EXIT = 2
};

struct record {
    struct sim_buffer *buffer;
    uint32_t kind, size;
    alignas(8) uint8_t data[184];
};

/* Only one thread may play while these are in use. */
static struct gt_bytes running; /* struct record */
static bool is_held;
static uint64_t cut_size;

static bool is_new(void)
{
    return sim_rocm_version >= 10000;
}

static void tell(uint32_t kind, uint32_t operation, uint32_t phase, void *payload, uint64_t *kept)
{
    struct tail {
        uint32_t kind, operation, phase;
        void *payload;
    } tail = {kind, operation, phase, payload};
    struct old {
        uint64_t before[4];
        struct tail tail;
    };
    struct new {
        uint64_t before[5];
        struct tail tail;
    };
    for (unsigned i = 0; i < sim_context_count; i++) {
        const struct sim_context *context = &sim_contexts[i];
        if (!context->active || !(context->followed[kind] >> operation & 1))
            continue;
        if (is_new())
            ((void (*)(struct new, uint64_t *, void *))context->on_event[kind])(
                (struct new){.tail = tail}, &kept[i], NULL);
        else
            ((void (*)(struct old, uint64_t *, void *))context->on_event[kind])(
                (struct old){.tail = tail}, &kept[i], NULL);
    }
}

static void put(struct record *record, size_t offset, uint64_t value)
{
    gt_store(record->data + offset, 8, value);
}

static void finish(const struct record *record)
{
    sim_buffer_add(record->buffer, record->kind, record->data, record->size);
}

/* The contexts that are active at the launch get the record, whenever it is finished. */
static void issue(struct record *record, uint32_t request, uint32_t code,
                  const struct sim_operation *operation)
{
    uint64_t stream[] = {24, operation->stream, 0}, kept[SIM_CONTEXTS] = {};
    bool has_stream = is_new();
    if (cut_size) {
        record->size = (uint32_t)cut_size;
        cut_size = 0;
    }
    put(record, 0, record->size);
    put(record, 8, record->kind | (uint64_t)code << 32);
    put(record, 16, operation->correlation);
    if (has_stream)
        tell(STREAM_KIND, 3, ENTER, stream, kept);
    for (unsigned i = 0; i < sim_context_count; i++) {
        const struct sim_context *context = &sim_contexts[i];
        uint64_t external = 0;
        if (!context->active || !(context->buffered[record->kind] >> code & 1))
            continue;
        if (context->requested[request])
            context->on_request(operation->thread, i + 1, request, code, operation->correlation,
                                &external, NULL);
        put(record, 24, external);
        record->buffer = context->buffer;
        if (is_held && (record->kind == COPY_KIND || record->kind == DISPATCH_KIND))
            gt_bytes_put(&running, record, sizeof(*record));
        else
            finish(record);
    }
    if (has_stream)
        tell(STREAM_KIND, 3, EXIT, stream, kept);
}

void sim_rocm_call(const struct sim_operation *operation, const char *name)
{
    uint32_t code = 0, start = is_new() ? 40 : 32;
    while (sim_hip_names[code] && strcmp(sim_hip_names[code], name) != 0)
        code++;
    if (!sim_hip_names[code])
        errx(1, "the stand-in has no %s", name);
    struct record record = {NULL, SIM_HIP_KIND, start + 24};
    put(&record, start, operation->start);
    put(&record, start + 8, operation->end);
    put(&record, start + 16, operation->thread);
    issue(&record, SIM_HIP_KIND, code, operation);
}

static void put_thread_and_times(struct record *record, size_t offset,
                                 const struct sim_operation *operation)
{
    put(record, offset, operation->thread);
    put(record, offset + 8, operation->start);
    put(record, offset + 16, operation->end);
}

void sim_rocm_dispatch(const struct sim_operation *operation)
{
    struct record record = {NULL, DISPATCH_KIND, 184};
    put_thread_and_times(&record, 32, operation);
    put(&record, 56, 72);
    put(&record, 64, operation->dispatch.agent);
    put(&record, 72, operation->dispatch.queue);
    put(&record, 80, operation->dispatch.kernel);
    put(&record, 88, operation->dispatch.dispatch);
    put(&record, 96, operation->dispatch.private_bytes | operation->dispatch.group_bytes << 32);
    for (size_t axis = 0; axis < 3; axis++) {
        gt_store(record.data + 104 + 4 * axis, 4, operation->dispatch.workgroup[axis]);
        gt_store(record.data + 116 + 4 * axis, 4, operation->dispatch.grid[axis]);
    }
    issue(&record, DISPATCH_KIND, 2, operation);
}

void sim_rocm_copy(const struct sim_operation *operation)
{
    struct record record = {NULL, COPY_KIND, is_new() ? 96 : 80};
    put_thread_and_times(&record, 32, operation);
    put(&record, 56, operation->copy.to);
    put(&record, 64, operation->copy.from);
    put(&record, 72, operation->copy.bytes);
    issue(&record, COPY_KIND, 2, operation);
}

void sim_rocm_allocate(const struct sim_operation *operation)
{
    uint32_t thread = is_new() ? 40 : 32;
    struct record record = {NULL, is_new() ? 16 : 17, thread + 48};
    put_thread_and_times(&record, thread, operation);
    put(&record, thread + 24, operation->allocation.agent);
    put(&record, thread + 32, operation->allocation.address);
    put(&record, thread + 40, operation->allocation.bytes);
    issue(&record, 15, (uint32_t)operation->allocation.operation, operation);
}

void sim_rocm_hold(bool holds)
{
    is_held = holds;
    if (holds)
        return;
    for (size_t i = GT_ITEM_COUNT(&running, struct record); i--;)
        finish(&GT_ITEMS(&running, struct record)[i]);
    gt_bytes_free(&running);
}

void sim_rocm_cut(uint64_t size)
{
    cut_size = size;
}

void sim_rocm_load_kernel(uint64_t id, uint32_t registers, const char *name, bool loads)
{
    char *text = strdup(name);
    uint64_t payload[11] = {sim_rocm_version >= 600 ? 88 : 72, id, 1, (uintptr_t)text};
    uint64_t kept[SIM_CONTEXTS] = {};
    payload[7] = 32 | (uint64_t)registers << 32;
    payload[8] = 4;
    tell(CODE_OBJECT_KIND, 2, loads ? ENTER : EXIT, payload, kept);
    explicit_bzero(text, strlen(text));
    free(text);
}

void sim_rocm_marker(enum sim_marker_kind kind, uint32_t operation, uint64_t argument,
                     uint64_t result)
{
    uint64_t payload[] = {32, argument, 0, 0}, kept[SIM_CONTEXTS] = {};
    tell(kind, operation, ENTER, payload, kept);
    payload[3] = result;
    tell(kind, operation, EXIT, payload, kept);
}
