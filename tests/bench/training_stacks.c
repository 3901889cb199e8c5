#include "tests/bench/training_stacks.h"

#include "writer/format/stacks.h"

constexpr unsigned DEPTH = 40;
constexpr unsigned SITES_PER_FUNCTION = 10;
constexpr unsigned LEAVES = 50;
constexpr uint64_t PERIOD = 1'000'000;

enum kind {
    LAUNCH_STACK,
    CPU_SAMPLE
};

struct record {
    uint32_t kind, thread_id;
    union {
        uint64_t correlation_id, time;
    };
    uint64_t stack, period;
};

static const struct gt_field launch_fields[] = {
    {GT_MEMBER(struct record, correlation_id), .role = GT_ROLE_CORRELATION},
    {GT_MEMBER(struct record, thread_id), .role = GT_ROLE_LANE},
    {GT_MEMBER(struct record, stack), .type = GT_TYPE_BLOB},
};
static const struct gt_field sample_fields[] = {
    {GT_MEMBER(struct record, time), .role = GT_ROLE_START},
    {GT_MEMBER(struct record, thread_id), .role = GT_ROLE_LANE},
    {GT_MEMBER(struct record, period)},
    {GT_MEMBER(struct record, stack), .type = GT_TYPE_BLOB},
};
static const struct gt_layout *const layouts[] = {
    &(struct gt_layout){"launch_stack", sizeof(struct record), GT_FIELDS(launch_fields)},
    &(struct gt_layout){"cpu_sample", sizeof(struct record), GT_FIELDS(sample_fields)},
};

static struct gt_bytes records, blob;
static struct gt_string_set keys;
static struct gt_string_list stacks;

static void put_python(struct gt_stack_writer *writer, const char *function, uint32_t line)
{
    gt_stack_put(writer,
                 &(struct gt_frame){GT_FRAME_PYTHON, .function = gt_view_of_text(function),
                                    .file = gt_view_of_text("/src/model.py"), .line = line});
}

/* The stack's id + 1. */
static uint32_t stack_of(unsigned site, unsigned leaf)
{
    bool is_new;
    uint32_t id = gt_string_set_add(&keys, (unsigned[]){site, leaf}, 2 * sizeof(site), &is_new);
    if (!is_new)
        return id + 1;
    gt_bytes_clear(&blob);
    struct gt_stack_writer writer = gt_stack_begin(&blob);
    put_python(&writer, leaf ? "prepare" : "forward", leaf ? leaf : site + 1);
    put_python(&writer, "layer", site / SITES_PER_FUNCTION + 1);
    for (unsigned i = 2; i < DEPTH; i++)
        put_python(&writer, "call", i);
    return gt_string_list_add(&stacks, blob.data, blob.size) + 1;
}

void note_launch(uint32_t thread, uint64_t correlation, uint64_t time, unsigned site)
{
    static uint64_t due;
    for (due = due ? due : time; due <= time; due += PERIOD) {
        struct record sample = {CPU_SAMPLE,
                                thread,
                                {due},
                                stack_of(site, 1 + (due * GT_HASH_MULTIPLIER >> 40) % LEAVES),
                                PERIOD};
        gt_bytes_put(&records, &sample, sizeof(sample));
    }
    gt_bytes_put(&records, &(struct record){LAUNCH_STACK, thread, {correlation}, stack_of(site, 0)},
                 sizeof(struct record));
}

uint64_t add_stacks(struct gt_encoder *encoder)
{
    static const struct gt_source source = {layouts, GT_COUNT(layouts)};
    uint64_t count = GT_ITEM_COUNT(&records, struct record);
    gt_encoder_add(encoder, &(struct gt_batch){&source, records.data, records.size, &stacks});
    records.size = 0;
    return count;
}
