#include "decode/open_ranges.h"

#include <search.h>
#include <stdlib.h>

#include "decode/numbers.h"

enum {
    MAX_KEPT_BYTES = 32 << 20
};

struct key {
    uint64_t start, thread;
};

struct gt_open_range {
    struct key key;
    uint64_t serial;
    TAILQ_ENTRY(gt_open_range) link;
    size_t size;
    uint8_t saved[];
};

/* How a group of ranges is read. `start` is NULL for any other group. */
struct binding {
    const struct gt_field *start, *thread;
    bool opens;
    uint32_t next_row;
};

struct probe {
    struct key key;
    uint64_t before; /* a serial */
    struct gt_open_range *found;
};

static int compare_keys(struct key a, struct key b)
{
    if (a.start != b.start)
        return a.start < b.start ? -1 : 1;
    return gt_order(a.thread, b.thread);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct gt_open_range *left = a, *right = b;
    int order = compare_keys(left->key, right->key);
    return order ? order : gt_order(left->serial, right->serial);
}

/* Searches on past a match: of nested ranges that start together, the last opened ends first. */
static int seek_newest(const void *a, const void *b)
{
    struct probe *probe = (struct probe *)a;
    struct gt_open_range *range = (struct gt_open_range *)b;
    int order = compare_keys(probe->key, range->key);
    if (order || range->serial >= probe->before)
        return order ? order : -1;
    probe->found = range;
    return 1;
}

static void forget(struct gt_open_ranges *ranges, struct gt_open_range *range)
{
    tdelete(range, &ranges->tree, compare_ranges);
    TAILQ_REMOVE(&ranges->by_age, range, link);
    ranges->kept_bytes -= sizeof(*range) + range->size;
    free(range);
}

static void report_down_to(struct gt_open_ranges *ranges, size_t kept_bytes)
{
    for (struct gt_open_range *range = TAILQ_FIRST(&ranges->by_age), *next;
         range && ranges->kept_bytes > kept_bytes; range = next) {
        next = TAILQ_NEXT(range, link);
        ranges->report(ranges->context, (struct gt_view){range->saved, range->size});
        forget(ranges, range);
    }
}

static bool keep(struct gt_open_ranges *ranges, struct key key, const struct gt_group *group,
                 size_t row)
{
    struct gt_bytes *saved = &ranges->scratch;
    gt_bytes_clear(saved);
    ranges->save(ranges->context, group, row, saved);
    if (saved->failed || !saved->size)
        return !saved->failed;
    struct gt_open_range *range = malloc(sizeof(*range) + saved->size);
    if (!range)
        return false;
    *range = (struct gt_open_range){.key = key, .serial = ranges->serial++, .size = saved->size};
    memcpy(range->saved, saved->data, saved->size);
    if (!ranges->tree)
        TAILQ_INIT(&ranges->by_age);
    if (!tsearch(range, &ranges->tree, compare_ranges)) {
        free(range);
        return false;
    }
    TAILQ_INSERT_TAIL(&ranges->by_age, range, link);
    ranges->kept_bytes += sizeof(*range) + range->size;
    report_down_to(ranges, MAX_KEPT_BYTES);
    return true;
}

static void supersede(struct gt_open_ranges *ranges, struct key key, uint64_t before)
{
    struct probe probe = {key, before, NULL};
    tfind(&probe, &ranges->tree, seek_newest);
    if (probe.found)
        forget(ranges, probe.found);
}

static bool has_key(const struct gt_layout *layout)
{
    return gt_layout_find_role(layout, GT_ROLE_START) && gt_layout_find(layout, "thread_id");
}

bool gt_layout_is_range_open(const struct gt_layout *layout)
{
    return !strcmp(layout->name, "range_open") && has_key(layout);
}

bool gt_layout_is_range(const struct gt_layout *layout)
{
    return gt_layout_is_range_open(layout) || (!strcmp(layout->name, "range") && has_key(layout));
}

static struct binding bind(const struct gt_layout *layout)
{
    if (!gt_layout_is_range(layout))
        return (struct binding){0};
    return (struct binding){gt_layout_find_role(layout, GT_ROLE_START),
                            gt_layout_find(layout, "thread_id"), gt_layout_is_range_open(layout),
                            0};
}

bool gt_open_ranges_read(struct gt_open_ranges *ranges, struct gt_block *block)
{
    struct binding bindings[GT_MAX_LAYOUTS];
    uint64_t first_serial = ranges->serial;
    bool matters = false;
    for (unsigned i = 0; i < block->group_count; i++) {
        bindings[i] = bind(block->groups[i].layout);
        matters |= bindings[i].opens || (bindings[i].start && ranges->tree);
    }
    for (unsigned i = 0; matters && i < block->group_count; i++)
        if (bindings[i].start && !gt_group_unpack(block, &block->groups[i]))
            return false;
    for (size_t position = 0; matters && position < block->count; position++) {
        const struct gt_group *group = gt_block_group_at(block, position);
        struct binding *binding = &bindings[group - block->groups];
        if (!binding->start)
            continue;
        uint8_t record[GT_MAX_RECORD_BYTES];
        size_t row = binding->next_row++;
        gt_group_rebuild(block, group, row, record);
        struct key key = {gt_field_value(binding->start, record),
                          gt_field_value(binding->thread, record)};
        supersede(ranges, key, binding->opens ? first_serial : UINT64_MAX);
        if (binding->opens && !keep(ranges, key, group, row))
            return false;
    }
    return true;
}

void gt_open_ranges_finish(struct gt_open_ranges *ranges)
{
    report_down_to(ranges, 0);
    gt_bytes_free(&ranges->scratch);
}
