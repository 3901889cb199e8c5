#include "inject/stacks/records.h"

enum kind {
    MODULE = 1,
    MODULE_UNLOAD,
    LAUNCH_STACK,
    KIND_COUNT
};

struct module {
    uint32_t kind, module_id;
    uint64_t time, path, build_id;
    uint64_t bias, start_address, end_address;
    uint64_t file_size, file_time;
};

struct module_unload {
    uint32_t kind, module_id;
    uint64_t timestamp;
};

struct launch_stack {
    uint32_t kind, thread_id;
    uint64_t correlation_id, stack;
};

static const struct gt_field module_fields[] = {
    {GT_MEMBER(struct module, module_id)},
    {GT_MEMBER(struct module, time), .role = GT_ROLE_TIME},
    {GT_MEMBER(struct module, path), .type = GT_TYPE_STRING},
    {GT_MEMBER(struct module, build_id), .type = GT_TYPE_BLOB},
    {GT_MEMBER(struct module, bias), .type = GT_TYPE_ADDRESS},
    {GT_MEMBER(struct module, start_address), .type = GT_TYPE_ADDRESS},
    {GT_MEMBER(struct module, end_address), .type = GT_TYPE_ADDRESS},
    {GT_MEMBER(struct module, file_size)},
    {GT_MEMBER(struct module, file_time)},
};

static const struct gt_field module_unload_fields[] = {
    {GT_MEMBER(struct module_unload, module_id)},
    {GT_MEMBER(struct module_unload, timestamp), .role = GT_ROLE_TIME},
};

static const struct gt_field launch_stack_fields[] = {
    {GT_MEMBER(struct launch_stack, correlation_id), .role = GT_ROLE_CORRELATION},
    {GT_MEMBER(struct launch_stack, thread_id), .role = GT_ROLE_LANE},
    {GT_MEMBER(struct launch_stack, stack), .type = GT_TYPE_BLOB},
};

#define LAYOUT(name, record, category)                                             \
    &(const struct gt_layout){name, sizeof(struct record), GT_CATEGORY_##category, \
                              GT_FIELDS(record##_fields)}

/* CUPTI has a kind named `module`, for code on the GPU. */
static const struct gt_layout *const layouts[KIND_COUNT] = {
    [MODULE] = LAYOUT("host_module", module, DESCRIPTION),
    [MODULE_UNLOAD] = LAYOUT("host_module_unload", module_unload, DESCRIPTION),
    [LAUNCH_STACK] = LAYOUT("launch_stack", launch_stack, OTHER),
};
static const struct gt_source source = {layouts, KIND_COUNT};

void gt_stack_records_submit(struct gt_stack_records *records)
{
    struct gt_buffer *buffer = records->buffer;
    if (!buffer)
        return;
    buffer->source = &source;
    gt_writer_submit_captured(records->writer, gt_writer_take_back(records->writer, buffer->data),
                              records->count);
    records->buffer = NULL;
    records->count = 0;
}

static void count_loss(struct gt_stack_records *records)
{
    gt_notebook_loss(gt_writer_notebook(records->writer), GT_LOSS_MEMORY, 1);
}

/* False, and a record counted as lost, if memory has run out. */
static bool make_room(struct gt_stack_records *records, size_t size)
{
    const struct gt_buffer *buffer = records->buffer;
    if (!buffer || buffer->used + size > buffer->capacity ||
        buffer->strings.text.size >= buffer->capacity) {
        gt_stack_records_submit(records);
        records->buffer = gt_writer_lend(records->writer);
        records->buffers_begun++;
    }
    if (!records->buffer)
        count_loss(records);
    return records->buffer;
}

/* The id + 1, or 0 if memory has run out. */
static uint32_t add_string(struct gt_stack_records *records, struct gt_view string)
{
    return gt_string_list_add(&records->buffer->strings, string.data, string.size) + 1;
}

static void append(struct gt_stack_records *records, const void *record, size_t size)
{
    memcpy(records->buffer->data + records->buffer->used, record, size);
    records->buffer->used += size;
    records->count++;
}

void gt_put_module(struct gt_stack_records *records, const struct gt_module *module, uint64_t time)
{
    struct module record = {.kind = MODULE,
                            .module_id = module->id,
                            .time = time,
                            .bias = module->bias,
                            .start_address = module->start,
                            .end_address = module->end,
                            .file_size = module->file_size,
                            .file_time = module->file_time};
    if (!make_room(records, sizeof(record)))
        return;
    record.path = add_string(records, gt_view_of_text(module->path));
    if (module->build_id_size)
        record.build_id =
            add_string(records, (struct gt_view){module->build_id, module->build_id_size});
    if (record.path && (record.build_id || !module->build_id_size))
        append(records, &record, sizeof(record));
    else
        count_loss(records);
}

void gt_put_module_unload(struct gt_stack_records *records, const struct gt_module *module,
                          uint64_t time)
{
    struct module_unload record = {MODULE_UNLOAD, module->id, time};
    if (make_room(records, sizeof(record)))
        append(records, &record, sizeof(record));
}

void gt_put_launch_stack(struct gt_stack_records *records, uint32_t thread_id,
                         uint64_t correlation_id, struct gt_stack_blob *stack)
{
    struct launch_stack record = {LAUNCH_STACK, thread_id, correlation_id};
    if (!make_room(records, sizeof(record)))
        return;
    if (stack->buffer_number != records->buffers_begun || !stack->string) {
        stack->buffer_number = records->buffers_begun;
        stack->string = add_string(records, (struct gt_view){stack->data, stack->size});
    }
    record.stack = stack->string;
    if (record.stack)
        append(records, &record, sizeof(record));
    else
        count_loss(records);
}
