/* rocprofv3's JSON. Its records name things by number, and the tables of those may come after
 * them, so a process's records wait in a temporary file until its object ends. */
#include <inttypes.h>

#include "tools/import/lookup.h"
#include "tools/import/readers.h"
#include "tools/import/scratch.h"

enum list {
    DISPATCHES,
    COPIES,
    ALLOCATIONS,
    HIP_CALLS,
    HSA_CALLS,
    RCCL_CALLS,
    MARKERS,
    LIST_COUNT,
};

static const char *const list_names[] = {
    [DISPATCHES] = "kernel_dispatch", [COPIES] = "memory_copy", [ALLOCATIONS] = "memory_allocation",
    [HIP_CALLS] = "hip_api",          [HSA_CALLS] = "hsa_api",  [RCCL_CALLS] = "rccl_api",
    [MARKERS] = "marker_api",
};

/* Groups in the lookup. Those from 0 up are record kinds, and hold the names of operations. */
enum {
    GPU_NUMBERS = -1,
    KERNEL_SYMBOLS = -2,
    MARKER_MESSAGES = -3,
};

enum {
    GPU_AGENT = 2
};

/* A record as the file has it. */
struct raw {
    int64_t start, end, correlation, stream, queue, agent, source_agent, kernel, bytes, address;
    uint32_t list, kind, operation, thread, shared_memory;
    uint32_t grid[3], workgroup[3];
};

struct reader {
    struct gt_collection *collection;
    struct gt_json *json;
    uint32_t process, gpu_count;
    struct gt_lookup names;
    FILE *waiting;
    struct gt_bytes text;
};

/* A number, or one wrapped as in {"handle": 7}. */
static int64_t read_handle(struct gt_json *json)
{
    int64_t handle = 0;
    const struct gt_json_number wrappers[] = {{"handle", GT_INTO(handle)},
                                              {"internal", GT_INTO(handle)},
                                              {"value", GT_INTO(handle)},
                                              {0}};
    if (gt_json_peek(json) != '{')
        return gt_json_integer(json, 0);
    for (GT_EACH_KEY(json))
        gt_json_take_number(json, wrappers);
    return handle;
}

static void read_dimensions(struct gt_json *json, uint32_t *dimensions)
{
    const struct gt_json_number axes[] = {{"x", &dimensions[0], sizeof(*dimensions)},
                                          {"y", &dimensions[1], sizeof(*dimensions)},
                                          {"z", &dimensions[2], sizeof(*dimensions)},
                                          {0}};
    for (GT_EACH_KEY(json))
        gt_json_take_number(json, axes);
}

static void read_record_member(struct gt_json *json, struct raw *raw)
{
    if (gt_json_key_is(json, "start_timestamp"))
        raw->start = gt_json_integer(json, -1);
    else if (gt_json_key_is(json, "end_timestamp"))
        raw->end = gt_json_integer(json, -1);
    else if (gt_json_key_is(json, "kind"))
        raw->kind = (uint32_t)read_handle(json);
    else if (gt_json_key_is(json, "operation"))
        raw->operation = (uint32_t)read_handle(json);
    else if (gt_json_key_is(json, "thread_id"))
        raw->thread = (uint32_t)read_handle(json);
    else if (gt_json_key_is(json, "correlation_id"))
        raw->correlation = read_handle(json);
    else if (gt_json_key_is(json, "stream_id"))
        raw->stream = read_handle(json);
    else if (gt_json_key_is(json, "queue_id"))
        raw->queue = read_handle(json);
    else if (gt_json_key_is(json, "agent_id") || gt_json_key_is(json, "dst_agent_id"))
        raw->agent = read_handle(json);
    else if (gt_json_key_is(json, "src_agent_id"))
        raw->source_agent = read_handle(json);
    else if (gt_json_key_is(json, "kernel_id"))
        raw->kernel = read_handle(json);
    else if (gt_json_key_is(json, "bytes") || gt_json_key_is(json, "allocation_size"))
        raw->bytes = read_handle(json);
    else if (gt_json_key_is(json, "address"))
        raw->address = read_handle(json);
    else if (gt_json_key_is(json, "group_segment_size"))
        raw->shared_memory = (uint32_t)read_handle(json);
    else if (gt_json_key_is(json, "grid_size"))
        read_dimensions(json, raw->grid);
    else if (gt_json_key_is(json, "workgroup_size"))
        read_dimensions(json, raw->workgroup);
    else
        gt_json_skip(json);
}

static void read_dispatch_info(struct gt_json *json, struct raw *raw)
{
    for (GT_EACH_KEY(json))
        read_record_member(json, raw);
}

static void read_record(struct reader *reader, enum list list)
{
    struct gt_json *json = reader->json;
    struct raw raw = {.start = -1, .end = -1, .stream = -1, .list = list};
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "dispatch_info"))
            read_dispatch_info(json, &raw);
        else
            read_record_member(json, &raw);
    }
    if (raw.start < 0 || raw.end < 0)
        gt_input_fail(json->input,
                      "the %s record that ends at byte %" PRIu64 " has no usable times",
                      list_names[list], gt_json_offset(json));
    gt_scratch_write(reader->waiting, &raw, sizeof(raw));
}

static void read_list(struct reader *reader, bool is_buffered)
{
    struct gt_json *json = reader->json;
    char name[sizeof(json->key)];
    uint64_t skipped = 0;
    enum list list = is_buffered ? 0 : LIST_COUNT;
    while (list < LIST_COUNT && !gt_json_key_is(json, list_names[list]))
        list++;
    memcpy(name, json->key, sizeof(name));
    for (GT_EACH_ITEM(json)) {
        if (list < LIST_COUNT) {
            read_record(reader, list);
        } else {
            gt_json_skip(json);
            skipped++;
        }
    }
    gt_collection_leave_out(reader->collection, name, skipped);
}

/* Reads an object, and gives the text under `text_key`. */
static struct gt_view read_object(struct reader *reader, const char *text_key,
                                  const struct gt_json_number *numbers)
{
    struct gt_view text = {0};
    for (GT_EACH_KEY(reader->json)) {
        if (gt_json_key_is(reader->json, text_key))
            text = gt_json_copy_text(reader->json, &reader->text);
        else
            gt_json_take_number(reader->json, numbers);
    }
    return text;
}

static void read_kernel_symbol(struct reader *reader)
{
    int64_t id = 0, registers = 0;
    const struct gt_json_number numbers[] = {
        {"kernel_id", GT_INTO(id)}, {"arch_vgpr_count", GT_INTO(registers)}, {0}};
    struct gt_view name = read_object(reader, "kernel_name", numbers);
    /* The symbol is that of the kernel's descriptor. */
    if (name.size > 3 && !memcmp(name.data + name.size - 3, ".kd", 3))
        name.size -= 3;
    gt_lookup_put(&reader->names, KERNEL_SYMBOLS, id, (struct gt_lookup_value){registers, name});
}

static void read_marker_message(struct reader *reader)
{
    int64_t id = 0;
    const struct gt_json_number numbers[] = {{"key", GT_INTO(id)}, {0}};
    struct gt_view message = read_object(reader, "value", numbers);
    gt_lookup_put(&reader->names, MARKER_MESSAGES, id, (struct gt_lookup_value){0, message});
}

static void read_operations(struct reader *reader, int64_t kind)
{
    struct gt_json *json = reader->json;
    int64_t operation = 0;
    for (GT_EACH_KEY(json)) {
        if (!gt_json_key_is(json, "operations"))
            gt_json_skip(json);
        else
            for (GT_EACH_ITEM(json))
                gt_lookup_put(&reader->names, kind, operation++,
                              (struct gt_lookup_value){0, gt_json_text(json)});
    }
}

static void read_strings(struct reader *reader)
{
    struct gt_json *json = reader->json;
    int64_t kind = 0;
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "buffer_records")) {
            for (GT_EACH_ITEM(json))
                read_operations(reader, kind++);
        } else if (gt_json_key_is(json, "marker_api")) {
            for (GT_EACH_ITEM(json))
                read_marker_message(reader);
        } else {
            gt_json_skip(json);
        }
    }
}

static uint64_t read_memory_banks(struct reader *reader)
{
    uint64_t total = 0;
    for (GT_EACH_ITEM(reader->json)) {
        uint64_t size = 0;
        const struct gt_json_number numbers[] = {{"size_in_bytes", GT_INTO(size)}, {0}};
        for (GT_EACH_KEY(reader->json))
            gt_json_take_number(reader->json, numbers);
        total += size;
    }
    return total;
}

static void read_agent(struct reader *reader)
{
    struct gt_json *json = reader->json;
    struct gt_imported device;
    struct gt_imported_text text = {0};
    int64_t handle = 0;
    uint32_t type = 0, target = 0, shared_kib = 0;
    gt_imported_start(&device, GT_IMPORTED_DEVICE, reader->process);
    device.device_id = reader->gpu_count;
    const struct gt_json_number numbers[] = {
        {"type", GT_INTO(type)},
        {"logical_node_type_id", GT_INTO(device.device_id)},
        {"cu_count", GT_INTO(device.num_multiprocessors)},
        {"wave_front_size", GT_INTO(device.num_threads_per_warp)},
        {"max_waves_per_cu", GT_INTO(device.max_warps_per_multiprocessor)},
        {"workgroup_max_size", GT_INTO(device.max_threads_per_block)},
        {"lds_size_in_kb", GT_INTO(shared_kib)},
        {"gfx_target_version", GT_INTO(target)},
        {0},
    };
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "id"))
            handle = read_handle(json);
        else if (gt_json_key_is(json, "product_name"))
            text.name = gt_json_copy_text(json, &reader->text);
        else if (gt_json_key_is(json, "mem_banks"))
            device.global_memory_size = read_memory_banks(reader);
        else
            gt_json_take_number(json, numbers);
    }
    if (type != GPU_AGENT)
        return;
    reader->gpu_count++;
    device.compute_capability_major = target / 10000;
    device.compute_capability_minor = target / 100 % 100;
    device.max_shared_memory_per_multiprocessor = shared_kib * 1024;
    gt_lookup_put(&reader->names, GPU_NUMBERS, handle, (struct gt_lookup_value){device.device_id});
    gt_collection_add(reader->collection, &device, text);
}

/* Only the program's name: its arguments may hold secrets. */
static void read_command(struct reader *reader, struct gt_source_process *process)
{
    for (GT_EACH_ITEM(reader->json)) {
        struct gt_view word = gt_json_copy_text(reader->json, &reader->text);
        if (word.data && !process->program[0])
            gt_set_label(process->program, gt_view_of_text(basename((const char *)word.data)));
    }
}

static void read_metadata(struct reader *reader)
{
    struct gt_json *json = reader->json;
    struct gt_source_process *process = gt_process_at(reader->collection, reader->process);
    const struct gt_json_number pid[] = {{"pid", GT_INTO(process->pid)}, {0}}, none[] = {{0}};
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "node"))
            gt_set_label(process->host, read_object(reader, "hostname", none));
        else if (gt_json_key_is(json, "command"))
            read_command(reader, process);
        else
            gt_json_take_number(json, pid);
    }
}

/* -1 for a CPU. */
static int64_t gpu_number(struct reader *reader, int64_t agent)
{
    return gt_lookup_get(&reader->names, GPU_NUMBERS, agent).number;
}

static struct gt_view operation_of(struct reader *reader, const struct raw *raw)
{
    return gt_lookup_get(&reader->names, raw->kind, raw->operation).text;
}

static bool mentions(struct gt_view text, const char *word)
{
    return text.data && strstr((const char *)text.data, word);
}

static struct gt_view describe_dispatch(struct reader *reader, const struct raw *raw,
                                        struct gt_imported *record)
{
    record->kind = GT_IMPORTED_KERNEL_WITH_RESOURCES;
    int64_t gpu = gpu_number(reader, raw->agent);
    record->device_id = (uint32_t)GT_MAX(gpu, 0);
    for (int axis = 0; axis < 3; axis++) {
        record->block[axis] = raw->workgroup[axis];
        record->grid[axis] = gt_blocks_in(raw->grid[axis], raw->workgroup[axis]);
    }
    record->static_shared_memory = raw->shared_memory;
    struct gt_lookup_value symbol = gt_lookup_get(&reader->names, KERNEL_SYMBOLS, raw->kernel);
    record->registers_per_thread = (uint32_t)GT_MAX(symbol.number, 0);
    return symbol.text;
}

static void describe_copy(struct reader *reader, const struct raw *raw, struct gt_imported *record)
{
    static const uint8_t directions[2][2] = {{GT_COPY_HTOH, GT_COPY_HTOD},
                                             {GT_COPY_DTOH, GT_COPY_DTOD}};
    int64_t from = gpu_number(reader, raw->source_agent), to = gpu_number(reader, raw->agent);
    record->kind = GT_IMPORTED_MEMCPY;
    record->device_id = (uint32_t)(from >= 0 ? from : GT_MAX(to, 0));
    record->bytes = (uint64_t)raw->bytes;
    record->copy_kind = directions[from >= 0][to >= 0];
    record->src_kind = from >= 0 ? GT_MEMORY_DEVICE : 0;
    record->dst_kind = to >= 0 ? GT_MEMORY_DEVICE : 0;
    if (from < 0 || to < 0 || from == to)
        return;
    record->kind = GT_IMPORTED_PEER_MEMCPY;
    record->copy_kind = GT_COPY_PTOP;
    record->src_id = (uint32_t)from;
    record->dst_id = (uint32_t)to;
}

static void describe_allocation(struct reader *reader, const struct raw *raw,
                                struct gt_imported *record)
{
    int64_t gpu = gpu_number(reader, raw->agent);
    record->kind = GT_IMPORTED_MEMORY;
    record->end = GT_NO_TIME;
    record->device_id = (uint32_t)GT_MAX(gpu, 0);
    record->bytes = (uint64_t)raw->bytes;
    record->address = (uint64_t)raw->address;
    record->memory_operation_type =
        mentions(operation_of(reader, raw), "FREE") ? GT_MEMORY_RELEASE : GT_MEMORY_ALLOCATION;
    if (raw->agent)
        record->memory_kind = gpu >= 0 ? GT_MEMORY_DEVICE : GT_MEMORY_PINNED;
}

/* Leaves the kind 0 for a ROCTx call that is neither a mark nor a range. */
static struct gt_view describe_marker(struct reader *reader, const struct raw *raw,
                                      struct gt_imported *record)
{
    struct gt_view operation = operation_of(reader, raw);
    if (mentions(operation, "Mark")) {
        record->kind = GT_IMPORTED_MARK;
        record->end = GT_NO_TIME;
    } else if (mentions(operation, "Range")) {
        record->kind = GT_IMPORTED_RANGE;
        record->style = mentions(operation, "Push") || mentions(operation, "Pop") ||
                                mentions(operation, "Thread")
                            ? GT_STYLE_PUSH_POP
                            : GT_STYLE_START_END;
    }
    return gt_lookup_get(&reader->names, MARKER_MESSAGES, raw->correlation).text;
}

static void add_record(struct reader *reader, const struct raw *raw)
{
    struct gt_imported record;
    struct gt_imported_text text = {0};
    gt_imported_start(&record, 0, reader->process);
    record.start = raw->start ? raw->start : GT_NO_TIME;
    record.end = raw->end;
    record.correlation_id = (uint32_t)raw->correlation;
    record.thread_id = raw->thread;
    record.stream_id = (uint32_t)(raw->stream >= 0 ? raw->stream : raw->queue);
    if (raw->list == DISPATCHES) {
        text.name = describe_dispatch(reader, raw, &record);
    } else if (raw->list == COPIES) {
        describe_copy(reader, raw, &record);
    } else if (raw->list == ALLOCATIONS) {
        describe_allocation(reader, raw, &record);
    } else if (raw->list == MARKERS) {
        text.name = describe_marker(reader, raw, &record);
    } else if (raw->list == RCCL_CALLS) {
        record.kind = GT_IMPORTED_RANGE;
        text = (struct gt_imported_text){operation_of(reader, raw), gt_view_of_text("RCCL")};
    } else {
        record.kind = raw->list == HIP_CALLS ? GT_IMPORTED_RUNTIME : GT_IMPORTED_DRIVER;
        text.name = operation_of(reader, raw);
    }
    if (raw->list == MARKERS || raw->list == RCCL_CALLS)
        record.correlation_id = 0;
    if (record.kind)
        gt_collection_add(reader->collection, &record, text);
    else
        gt_collection_leave_out(reader->collection, "other marker_api", 1);
}

static void read_process_member(struct reader *reader)
{
    struct gt_json *json = reader->json;
    bool is_buffered = gt_json_key_is(json, "buffer_records");
    if (is_buffered || gt_json_key_is(json, "callback_records")) {
        for (GT_EACH_KEY(json))
            read_list(reader, is_buffered);
    } else if (gt_json_key_is(json, "agents")) {
        for (GT_EACH_ITEM(json))
            read_agent(reader);
    } else if (gt_json_key_is(json, "kernel_symbols")) {
        for (GT_EACH_ITEM(json))
            read_kernel_symbol(reader);
    } else if (gt_json_key_is(json, "strings")) {
        read_strings(reader);
    } else if (gt_json_key_is(json, "metadata")) {
        read_metadata(reader);
    } else {
        gt_json_skip(json);
    }
}

static void read_process(struct gt_collection *collection, struct gt_json *json)
{
    uint32_t ordinal = gt_process_count(collection);
    struct gt_view key = {(const uint8_t *)&ordinal, sizeof(ordinal)};
    struct reader reader = {collection, json, gt_collection_process(collection, key, -1),
                            .waiting = gt_scratch_create()};
    struct raw raw;
    gt_lookup_open(&reader.names);
    for (GT_EACH_KEY(json))
        read_process_member(&reader);
    gt_scratch_rewind(reader.waiting);
    while (!gt_input_failed(json->input) && gt_scratch_read(reader.waiting, &raw, sizeof(raw)))
        add_record(&reader, &raw);
    fclose(reader.waiting);
    gt_lookup_close(&reader.names);
    gt_bytes_free(&reader.text);
}

void gt_read_rocprof(struct gt_collection *collection, struct gt_json *json)
{
    collection->format = "rocprofv3";
    collection->sorter.by_process = true;
    if (gt_json_peek(json) == '{')
        read_process(collection, json);
    else
        for (GT_EACH_ITEM(json))
            read_process(collection, json);
}
