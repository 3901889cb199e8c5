/* PyTorch's profiler: Chrome trace events, as Kineto writes them. */
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/cli.h"
#include "tools/import/readers.h"
#include "writer/base/hash.h"

enum {
    MAX_DEVICES = 1024
};

#define ABSENT INT64_MIN

/* One event's members, which may come in any order. */
struct event {
    struct gt_view phase, category, name, pid, tid, label, domain;
    int64_t start, duration;
    int64_t device, context, stream, correlation, graph, graph_node;
    int64_t registers, shared_memory, bytes, cuda_event;
    int64_t from_device, from_context, to_device, to_context;
    uint32_t grid[3], block[3];
    int64_t symbol, lane_of, result, start_end, unended; /* only gtrace export writes these */
};

struct gt_kineto {
    struct gt_collection *collection;
    struct gt_json *json;
    struct gt_bytes phase, category, name, pid, tid, label, domain; /* the current event's text */
    struct gt_string_list symbols;
    struct gt_bundle devices;
    int64_t rank;
    char host[GT_LABEL_BYTES];
    bool has_events; /* that were kept */
};

static const struct category {
    const char *name;
    enum gt_imported_kind kind;
    const char *domain;
} categories[] = {
    {"cpu_op", GT_IMPORTED_RANGE, "operator"},
    {"cuda_runtime", GT_IMPORTED_RUNTIME},
    {"kernel", GT_IMPORTED_KERNEL},
    {"user_annotation", GT_IMPORTED_RANGE},
    {"gpu_memcpy", GT_IMPORTED_MEMCPY},
    {"gpu_memset", GT_IMPORTED_MEMSET},
    {"cuda_driver", GT_IMPORTED_DRIVER},
    {"cuda_sync", GT_IMPORTED_SYNCHRONIZATION},
    {"gpu_graph", GT_IMPORTED_GRAPH}, /* ours: Kineto has none for a whole graph */
    /* The names of 2021. */
    {"Operator", GT_IMPORTED_RANGE, "operator"},
    {"Runtime", GT_IMPORTED_RUNTIME},
    {"Kernel", GT_IMPORTED_KERNEL},
    {"Memcpy", GT_IMPORTED_MEMCPY},
    {"Memset", GT_IMPORTED_MEMSET},
};

static void read_dimensions(struct gt_json *json, uint32_t dimensions[3])
{
    size_t count = 0;
    for (GT_EACH_ITEM(json)) {
        uint32_t value = (uint32_t)gt_json_integer(json, 0);
        if (!count)
            dimensions[1] = dimensions[2] = 1;
        if (count < 3)
            dimensions[count++] = value;
    }
}

static int64_t *numeric_argument(const struct gt_json *json, struct event *event)
{
#define ARGUMENT(key, member)      \
    if (gt_json_key_is(json, key)) \
    return &event->member
    ARGUMENT("correlation", correlation);
    ARGUMENT("device", device);
    ARGUMENT("context", context);
    ARGUMENT("stream", stream);
    ARGUMENT("registers per thread", registers);
    ARGUMENT("shared memory", shared_memory);
    ARGUMENT("bytes", bytes);
    ARGUMENT("graph id", graph);
    ARGUMENT("graph node id", graph_node);
    ARGUMENT("wait_on_cuda_event_id", cuda_event);
    ARGUMENT("inDevice", device);
    ARGUMENT("inContext", context);
    ARGUMENT("fromDevice", from_device);
    ARGUMENT("fromContext", from_context);
    ARGUMENT("toDevice", to_device);
    ARGUMENT("toContext", to_context);
    ARGUMENT("symbol", symbol);
    ARGUMENT("lane of", lane_of);
    ARGUMENT("return value", result);
    ARGUMENT("start_end", start_end);
    ARGUMENT("unended", unended);
#undef ARGUMENT
    return NULL;
}

static void read_arguments(struct gt_kineto *kineto, struct event *event)
{
    struct gt_json *json = kineto->json;
    for (GT_EACH_KEY(json)) {
        int64_t *number = numeric_argument(json, event);
        if (number)
            *number = gt_json_integer(json, *number);
        else if (gt_json_key_is(json, "grid"))
            read_dimensions(json, event->grid);
        else if (gt_json_key_is(json, "block"))
            read_dimensions(json, event->block);
        else if (gt_json_key_is(json, "name"))
            event->label = gt_json_copy_text(json, &kineto->label);
        else if (gt_json_key_is(json, "domain"))
            event->domain = gt_json_copy_text(json, &kineto->domain);
        else
            gt_json_skip(json);
    }
}

static int64_t read_microseconds(struct gt_json *json)
{
    int64_t nanoseconds;
    return gt_json_decimal(json, 3, &nanoseconds) ? nanoseconds : ABSENT;
}

static void read_event(struct gt_kineto *kineto, struct event *event)
{
    struct gt_json *json = kineto->json;
    *event = (struct event){.start = ABSENT,
                            .duration = ABSENT,
                            .device = ABSENT,
                            .stream = ABSENT,
                            .registers = ABSENT,
                            .to_device = ABSENT,
                            .symbol = ABSENT,
                            .lane_of = ABSENT,
                            .result = ABSENT};
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "ph"))
            event->phase = gt_json_copy_text(json, &kineto->phase);
        else if (gt_json_key_is(json, "cat"))
            event->category = gt_json_copy_text(json, &kineto->category);
        else if (gt_json_key_is(json, "name"))
            event->name = gt_json_copy_text(json, &kineto->name);
        else if (gt_json_key_is(json, "pid"))
            event->pid = gt_json_copy_text(json, &kineto->pid);
        else if (gt_json_key_is(json, "tid"))
            event->tid = gt_json_copy_text(json, &kineto->tid);
        else if (gt_json_key_is(json, "ts"))
            event->start = read_microseconds(json);
        else if (gt_json_key_is(json, "dur"))
            event->duration = read_microseconds(json);
        else if (gt_json_key_is(json, "args"))
            read_arguments(kineto, event);
        else
            gt_json_skip(json);
    }
}

static bool begins(struct gt_view text, const char *prefix)
{
    return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}

/* A pid or tid: 7, "7" and "stream 7" are all 7. Other text gets a number of its own. */
static uint32_t id_of(struct gt_view text)
{
    int64_t number;
    if (begins(text, "stream "))
        text = (struct gt_view){text.data + strlen("stream "), text.size - strlen("stream ")};
    if (gt_parse_decimal(text, 0, &number))
        return (uint32_t)number;
    return text.size ? (uint32_t)gt_hash(text.data, text.size, 0) : 0;
}

static uint32_t process_of(struct gt_kineto *kineto, const struct event *event)
{
    int64_t pid = -1;
    struct gt_view key = event->pid.data ? event->pid : gt_view_of_text("");
    if (gt_parse_decimal(key, 0, &pid))
        key = (struct gt_view){(const uint8_t *)&pid, sizeof(pid)};
    return gt_collection_process(kineto->collection, key, pid);
}

/* Which of `words` comes right after `marker` in a name like "Memcpy HtoD (Pinned -> Device)". */
static uint8_t word_after(struct gt_view name, const char *marker, const struct gt_words *words)
{
    const char *at = name.data ? strstr((const char *)name.data, marker) : NULL;
    char spelled[GT_LABEL_BYTES];
    if (!at)
        return 0;
    gt_set_label(spelled, gt_view_of_text(at + strlen(marker)));
    for (char *space = spelled; (space = strchr(space, ' '));)
        *space = '_';
    for (size_t i = words->count; i--;) /* backwards, so device_static comes before device */
        if (!strncasecmp(spelled, words->items[i].name, strlen(words->items[i].name)))
            return (uint8_t)words->items[i].value;
    return 0;
}

static void describe_kernel(const struct event *event, struct gt_imported *record)
{
    if (!event->grid[0])
        return;
    record->kind = GT_IMPORTED_KERNEL_WITH_GRID;
    memcpy(record->grid, event->grid, sizeof(record->grid));
    memcpy(record->block, event->block, sizeof(record->block));
    if (event->registers == ABSENT)
        return;
    record->kind = GT_IMPORTED_KERNEL_WITH_RESOURCES;
    record->registers_per_thread = (uint32_t)event->registers;
    record->static_shared_memory = (uint32_t)event->shared_memory;
}

static void describe_copy(const struct event *event, struct gt_imported *record)
{
    record->bytes = (uint64_t)event->bytes;
    record->copy_kind = word_after(event->name, " ", &gt_copy_kind_words);
    record->src_kind = word_after(event->name, "(", &gt_memory_kind_words);
    record->dst_kind = word_after(event->name, "-> ", &gt_memory_kind_words);
    if (event->to_device == ABSENT)
        return;
    record->kind = GT_IMPORTED_PEER_MEMCPY;
    record->src_id = (uint32_t)event->from_device;
    record->src_context_id = (uint32_t)event->from_context;
    record->dst_id = (uint32_t)event->to_device;
    record->dst_context_id = (uint32_t)event->to_context;
}

static void describe_synchronization(const struct event *event, struct gt_imported *record)
{
    static const char *const types[] = {"", "Event Sync", "Stream Wait Event", "Stream Sync",
                                        "Context Sync"};
    for (uint32_t i = 0; i < GT_COUNT(types); i++)
        if (gt_view_is(event->name, types[i]))
            record->type = i;
    record->cuda_event_id = (uint32_t)event->cuda_event;
}

static void add_gpu_record(struct gt_kineto *kineto, const struct event *event,
                           struct gt_imported *record)
{
    struct gt_imported_text text = {0};
    /* Where CUPTI had no start time, Kineto writes 0, and a duration of 0 or of decades. */
    if (!event->start && (event->duration <= 0 || event->duration > GT_DAY))
        record->start = record->end = GT_NO_TIME;
    record->device_id = event->device == ABSENT ? id_of(event->pid) : (uint32_t)event->device;
    record->stream_id = event->stream == ABSENT ? id_of(event->tid) : (uint32_t)event->stream;
    record->context_id = (uint32_t)event->context;
    record->graph_id = (uint32_t)event->graph;
    record->graph_node_id = (uint64_t)event->graph_node;
    if (record->kind == GT_IMPORTED_KERNEL) {
        bool is_mangled = (uint64_t)event->symbol < gt_string_list_count(&kineto->symbols);
        text.name = is_mangled ? gt_string_list_get(&kineto->symbols, (uint32_t)event->symbol)
                               : event->name;
        describe_kernel(event, record);
    } else if (record->kind == GT_IMPORTED_MEMCPY) {
        describe_copy(event, record);
    } else if (record->kind == GT_IMPORTED_MEMSET) {
        record->bytes = (uint64_t)event->bytes;
        record->memory_kind = word_after(event->name, "(", &gt_memory_kind_words);
    } else if (record->kind == GT_IMPORTED_SYNCHRONIZATION) {
        describe_synchronization(event, record);
    }
    gt_collection_add(kineto->collection, record, text);
}

/* On AMD the launch call has the grid, and two of those calls count it in threads. */
static void add_launch_shape(struct gt_kineto *kineto, const struct event *event,
                             struct gt_imported *record)
{
    bool in_threads = gt_view_is(event->name, "hipExtModuleLaunchKernel") ||
                      gt_view_is(event->name, "hipHccModuleLaunchKernel");
    record->kind = GT_IMPORTED_LAUNCH_SHAPE;
    for (int axis = 0; axis < 3; axis++) {
        record->block[axis] = event->block[axis];
        record->grid[axis] =
            in_threads ? gt_blocks_in(event->grid[axis], event->block[axis]) : event->grid[axis];
    }
    gt_collection_add(kineto->collection, record, (struct gt_imported_text){0});
}

static void add_host_record(struct gt_kineto *kineto, const struct event *event,
                            struct gt_imported *record, const char *domain)
{
    struct gt_imported_text text = {event->name, event->domain};
    bool is_call = gt_imported_layout(record)->category == GT_CATEGORY_CALL;
    if (domain)
        text.domain = gt_view_of_text(domain);
    if (!is_call)
        record->correlation_id = 0;
    record->process_id = process_of(kineto, event);
    record->thread_id = event->lane_of == ABSENT ? id_of(event->tid) : (uint32_t)event->lane_of;
    if (is_call && event->result != ABSENT) {
        record->kind = record->kind == GT_IMPORTED_DRIVER ? GT_IMPORTED_DRIVER_WITH_RESULT
                                                          : GT_IMPORTED_RUNTIME_WITH_RESULT;
        record->return_value = (uint32_t)event->result;
    } else if (record->kind == GT_IMPORTED_RANGE) {
        record->style = event->start_end ? GT_STYLE_START_END : GT_STYLE_PUSH_POP;
        record->end = event->unended ? GT_NO_TIME : record->end;
    }
    gt_collection_add(kineto->collection, record, text);
    if (is_call && event->grid[0])
        add_launch_shape(kineto, event, record);
}

static void add_metadata(struct gt_kineto *kineto, const struct event *event)
{
    struct gt_imported record;
    if (gt_view_is(event->name, "process_name")) {
        uint32_t process = process_of(kineto, event);
        gt_set_label(gt_process_at(kineto->collection, process)->program, event->label);
    } else if (gt_view_is(event->name, "kernel_symbol") &&
               event->symbol == gt_string_list_count(&kineto->symbols)) {
        gt_check_memory(
            gt_string_list_add(&kineto->symbols, event->label.data, event->label.size) != GT_NO_ID);
    } else if (gt_view_is(event->name, "thread_name") && !begins(event->label, "stream ") &&
               event->lane_of == ABSENT) {
        gt_imported_start(&record, GT_IMPORTED_THREAD_NAME, process_of(kineto, event));
        record.thread_id = id_of(event->tid);
        gt_collection_add(kineto->collection, &record, (struct gt_imported_text){event->label});
    }
}

static void leave_out(struct gt_kineto *kineto, const struct event *event)
{
    const char *what = event->category.size ? (const char *)event->category.data : "uncategorized";
    gt_collection_leave_out(kineto->collection,
                            gt_view_is(event->name, "[memory]") ? "[memory]" : what, 1);
}

static void add_event(struct gt_kineto *kineto, struct event *event)
{
    const struct category *category = categories, *end = categories + GT_COUNT(categories);
    struct gt_imported record;
    int phase = event->phase.size == 1 ? event->phase.data[0] : 0;
    if (phase == 's' || phase == 't' || phase == 'f')
        return; /* arrows only repeat what correlation ids say */
    if (phase == 'M') {
        add_metadata(kineto, event);
        return;
    }
    while (category < end && !gt_view_is(event->category, category->name))
        category++;
    bool is_mark = category < end && category->kind == GT_IMPORTED_RANGE && (phase | 0x20) == 'i';
    if (category == end || (phase != 'X' && !is_mark)) {
        leave_out(kineto, event);
        return;
    }
    gt_imported_start(&record, is_mark ? GT_IMPORTED_MARK : category->kind, GT_UNKNOWN_PROCESS);
    kineto->has_events = true;
    record.start = event->start;
    record.end = GT_NO_TIME;
    record.correlation_id = (uint32_t)event->correlation;
    if (event->start == ABSENT ||
        (!is_mark &&
         (event->duration == ABSENT || ckd_add(&record.end, event->start, event->duration))))
        gt_input_fail(
            kineto->json->input, "the %s event that ends at byte %" PRIu64 " has no usable \"%s\"",
            category->name, gt_json_offset(kineto->json), event->start == ABSENT ? "ts" : "dur");
    else if (category->kind == GT_IMPORTED_SYNCHRONIZATION ||
             gt_imported_layout(&record)->category == GT_CATEGORY_WORK)
        add_gpu_record(kineto, event, &record);
    else
        add_host_record(kineto, event, &record, category->domain);
}

void gt_kineto_read_events(struct gt_kineto *kineto)
{
    struct event event;
    for (GT_EACH_ITEM(kineto->json)) {
        read_event(kineto, &event);
        add_event(kineto, &event);
        if (event.phase.data)
            kineto->collection->format = "kineto";
    }
}

static void read_device(struct gt_kineto *kineto)
{
    struct gt_json *json = kineto->json;
    struct gt_imported device;
    struct gt_imported_text text = {0};
    uint32_t threads = 0;
    gt_imported_start(&device, GT_IMPORTED_DEVICE, 0);
    const struct gt_json_number numbers[] = {
        {"id", GT_INTO(device.device_id)},
        {"totalGlobalMem", GT_INTO(device.global_memory_size)},
        {"numSms", GT_INTO(device.num_multiprocessors)},
        {"warpSize", GT_INTO(device.num_threads_per_warp)},
        {"computeMajor", GT_INTO(device.compute_capability_major)},
        {"computeMinor", GT_INTO(device.compute_capability_minor)},
        {"maxThreadsPerBlock", GT_INTO(device.max_threads_per_block)},
        {"maxThreadsPerMultiprocessor", GT_INTO(threads)},
        {"regsPerBlock", GT_INTO(device.max_registers_per_block)},
        {"regsPerMultiprocessor", GT_INTO(device.max_registers_per_multiprocessor)},
        {"sharedMemPerBlock", GT_INTO(device.max_shared_memory_per_block)},
        {"sharedMemPerMultiprocessor", GT_INTO(device.max_shared_memory_per_multiprocessor)},
        {"maxSharedMemoryPerMultiProcessor", GT_INTO(device.max_shared_memory_per_multiprocessor)},
        {0},
    };
    for (GT_EACH_KEY(json)) {
        if (gt_json_key_is(json, "name"))
            text.name = gt_json_copy_text(json, &kineto->name);
        else
            gt_json_take_number(json, numbers);
    }
    if (device.num_threads_per_warp)
        device.max_warps_per_multiprocessor = threads / device.num_threads_per_warp;
    text.name.size = GT_MIN(text.name.size, GT_LABEL_BYTES);
    gt_bundle_add(&kineto->devices, &device, text);
    if (kineto->devices.records.size > (size_t)MAX_DEVICES * gt_imported_layout(&device)->size)
        gt_input_fail(json->input, "it has more than %d devices", MAX_DEVICES);
}

void gt_kineto_read_member(struct gt_kineto *kineto)
{
    struct gt_json *json = kineto->json;
    struct gt_collection *collection = kineto->collection;
    const struct gt_json_number job[] = {
        {"rank", GT_INTO(kineto->rank)}, {"world_size", GT_INTO(collection->world_size)}, {0}};
    if (gt_json_key_is(json, "traceEvents") && !collection->sorter.by_process) {
        collection->format = "kineto";
        gt_kineto_read_events(kineto);
    } else if (gt_json_key_is(json, "baseTimeNanoseconds")) {
        collection->epoch = gt_json_integer(json, 0);
    } else if (gt_json_key_is(json, "host_name")) {
        gt_set_label(kineto->host, gt_json_text(json));
    } else if (gt_json_key_is(json, "deviceProperties")) {
        for (GT_EACH_ITEM(json))
            read_device(kineto);
    } else if (gt_json_key_is(json, "distributedInfo")) {
        for (GT_EACH_KEY(json))
            gt_json_take_number(json, job);
    } else {
        gt_json_skip(json);
    }
}

struct gt_kineto *gt_kineto_create(struct gt_collection *collection, struct gt_json *json)
{
    struct gt_kineto *kineto = malloc(sizeof(*kineto));
    gt_check_memory(kineto);
    *kineto = (struct gt_kineto){collection, json, .rank = -1};
    return kineto;
}

static void describe_process(struct gt_kineto *kineto, uint32_t index)
{
    struct gt_source_process *process = gt_process_at(kineto->collection, index);
    struct gt_imported device;
    if (!process->active)
        return;
    if (kineto->collection->active_count == 1)
        process->rank = kineto->rank;
    if (kineto->host[0])
        memcpy(process->host, kineto->host, sizeof(process->host));
    for (size_t at = 0; at < kineto->devices.records.size;
         at += gt_imported_layout(&device)->size) {
        struct gt_imported_text text = gt_bundle_get(&kineto->devices, at, &device);
        device.process_id = index;
        gt_collection_add(kineto->collection, &device, text);
    }
}

void gt_kineto_finish(struct gt_kineto *kineto)
{
    struct gt_collection *collection = kineto->collection;
    struct gt_bytes *texts[] = {&kineto->phase, &kineto->category, &kineto->name,  &kineto->pid,
                                &kineto->tid,   &kineto->label,    &kineto->domain};
    if (kineto->has_events && !gt_input_failed(collection->input))
        gt_find_owners(collection);
    for (uint32_t i = 0; i < gt_process_count(collection); i++)
        describe_process(kineto, i);
    for (size_t i = 0; i < GT_COUNT(texts); i++)
        gt_bytes_free(texts[i]);
    gt_string_list_free(&kineto->symbols);
    gt_bundle_free(&kineto->devices);
    free(kineto);
}
