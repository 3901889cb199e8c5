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
const struct gt_source gt_stack_source = {layouts, KIND_COUNT};

void gt_put_module(struct gt_filler *filler, const struct gt_module *module, uint64_t time)
{
    struct module record = {.kind = MODULE,
                            .module_id = module->id,
                            .time = time,
                            .bias = module->bias,
                            .start_address = module->start,
                            .end_address = module->end,
                            .file_size = module->file_size,
                            .file_time = module->file_time};
    gt_filler_begin(filler, MODULE);
    record.path = gt_filler_string(filler, gt_view_of_text(module->path));
    if (module->build_id_size)
        record.build_id =
            gt_filler_string(filler, (struct gt_view){module->build_id, module->build_id_size});
    gt_filler_end(filler, &record);
}

void gt_put_module_unload(struct gt_filler *filler, const struct gt_module *module, uint64_t time)
{
    gt_filler_begin(filler, MODULE_UNLOAD);
    gt_filler_end(filler, &(struct module_unload){MODULE_UNLOAD, module->id, time});
}

void gt_put_launch_stack(struct gt_filler *filler, uint32_t thread_id, uint64_t correlation_id,
                         struct gt_stack_blob *stack)
{
    gt_filler_begin(filler, LAUNCH_STACK);
    if (!stack->string || stack->buffer_number != filler->buffers_begun) {
        stack->buffer_number = filler->buffers_begun;
        stack->string =
            (uint32_t)gt_filler_string(filler, (struct gt_view){stack->data, stack->size});
    }
    gt_filler_end(filler,
                  &(struct launch_stack){LAUNCH_STACK, thread_id, correlation_id, stack->string});
}
