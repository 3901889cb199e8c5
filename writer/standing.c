#include "writer/standing.h"

#include <search.h>
#include <stdlib.h>

#include "writer/format/limits.h"

/* Past this, a kind's oldest records give way. */
#define MAX_SHELF_BYTES GT_MIB(4)

enum {
    KIND_SLOTS = 64
};

struct range_key {
    uint64_t start, thread_id;
};

struct gt_standing_record {
    struct range_key key; /* first, so that the tree can hold the record; 0 for a description */
    TAILQ_ENTRY(gt_standing_record) by_age;
    struct gt_shelf *shelf;
    struct gt_string_list strings;
    alignas(8) uint8_t data[];
};

struct kind {
    const struct gt_layout *layout;
    enum {
        PASSES,
        DESCRIBES,
        OPENS,
        ENDS
    } effect;
    const struct gt_field *start, *thread_id;
};

static struct kind classify(const struct gt_layout *layout)
{
    struct kind kind = {layout};
    if (layout->category == GT_CATEGORY_DESCRIPTION) {
        /* One with a time is a reading, such as a temperature, and belongs to its moment. */
        kind.effect = gt_layout_find(layout, "timestamp") ? PASSES : DESCRIBES;
    } else if (!strcmp(layout->name, "range_open") || !strcmp(layout->name, "range")) {
        kind.effect = strcmp(layout->name, "range") ? OPENS : ENDS;
        kind.start = gt_layout_find(layout, "start");
        kind.thread_id = gt_layout_find(layout, "thread_id");
    }
    return kind;
}

static struct range_key key_of(const struct kind *kind, const uint8_t *record)
{
    return (struct range_key){gt_field_value(kind->start, record),
                              gt_field_value(kind->thread_id, record)};
}

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct range_key));
}

static size_t footprint(const struct gt_standing_record *record)
{
    return sizeof(*record) + record->shelf->layout->size + record->strings.text.capacity;
}

static void destroy(struct gt_standing_record *record)
{
    gt_string_list_free(&record->strings);
    free(record);
}

static void forget(struct gt_standing *standing, struct gt_standing_record *record)
{
    if (record->key.start)
        tdelete(record, &standing->open_ranges, compare);
    TAILQ_REMOVE(&record->shelf->records, record, by_age);
    record->shelf->bytes -= footprint(record);
    destroy(record);
}

static struct gt_shelf *shelf_for(struct gt_standing *standing, const struct gt_source *source,
                                  const struct gt_layout *layout)
{
    for (size_t i = 0; i < GT_STANDING_KINDS; i++) {
        struct gt_shelf *shelf = &standing->shelves[i];
        if (!shelf->layout) {
            *shelf = (struct gt_shelf){source, layout};
            TAILQ_INIT(&shelf->records);
        }
        if (shelf->layout == layout)
            return shelf;
    }
    return NULL;
}

static struct gt_standing_record *copy(const struct gt_batch *batch, const struct gt_layout *layout,
                                       const uint8_t *data)
{
    struct gt_standing_record *record = calloc(1, sizeof(*record) + layout->size);
    if (!record)
        return NULL;
    memcpy(record->data, data, layout->size);
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        if (!gt_field_is_pointer(field) || !gt_field_present(layout, field, data))
            continue;
        uint64_t id = gt_load(data + field->offset, 8);
        if (!id || id > gt_string_list_count(batch->strings))
            continue;
        struct gt_view text = gt_string_list_get(batch->strings, (uint32_t)id - 1);
        gt_store(record->data + field->offset, 8,
                 gt_string_list_add(&record->strings, text.data, text.size) + 1);
    }
    return record;
}

static void keep(struct gt_standing *standing, const struct gt_batch *batch,
                 const struct kind *kind, const uint8_t *data)
{
    struct gt_shelf *shelf = shelf_for(standing, batch->source, kind->layout);
    struct gt_standing_record *record = shelf ? copy(batch, kind->layout, data) : NULL;
    if (!record)
        return;
    if (kind->effect == OPENS)
        record->key = key_of(kind, data);
    if (record->key.start) {
        void **place = (void **)tsearch(record, &standing->open_ranges, compare);
        if (!place || *place != record) {
            destroy(record);
            return;
        }
        standing->latest_open_start = GT_MAX(standing->latest_open_start, record->key.start);
    }
    record->shelf = shelf;
    while (shelf->bytes > MAX_SHELF_BYTES)
        forget(standing, TAILQ_FIRST(&shelf->records)); // NOLINT(clang-analyzer-unix.Malloc)
    TAILQ_INSERT_TAIL(&shelf->records, record, by_age);
    shelf->bytes += footprint(record);
}

static void end_range(struct gt_standing *standing, struct range_key key)
{
    if (key.start > standing->latest_open_start)
        return;
    void **place = (void **)tfind(&key, &standing->open_ranges, compare);
    if (place)
        forget(standing, *place);
}

void gt_standing_update(struct gt_standing *standing, const struct gt_batch *batch)
{
    struct kind kinds[KIND_SLOTS] = {0};
    const uint8_t *at = batch->data, *end = at + batch->size;
    for (const struct gt_layout *layout; (layout = gt_source_layout_at(batch->source, at, end));
         at += layout->size) {
        struct kind *kind = &kinds[gt_record_kind(at) % KIND_SLOTS];
        if (GT_UNLIKELY(kind->layout != layout))
            *kind = classify(layout);
        if (kind->effect == ENDS)
            end_range(standing, key_of(kind, at));
        else if (GT_UNLIKELY(kind->effect != PASSES))
            keep(standing, batch, kind, at);
    }
}

void gt_standing_repeat(const struct gt_standing *standing, struct gt_encoder *encoder)
{
    alignas(8) uint8_t data[GT_MAX_RECORD_BYTES];
    for (size_t i = 0; i < GT_STANDING_KINDS && standing->shelves[i].layout; i++) {
        const struct gt_shelf *shelf = &standing->shelves[i];
        for (const struct gt_standing_record *record = TAILQ_FIRST(&shelf->records); record;
             record = TAILQ_NEXT(record, by_age)) {
            memcpy(data, record->data, shelf->layout->size);
            gt_encoder_add(encoder, &(struct gt_batch){shelf->source, data, shelf->layout->size,
                                                       &record->strings});
        }
    }
}

void gt_standing_clear(struct gt_standing *standing)
{
    for (size_t i = 0; i < GT_STANDING_KINDS; i++)
        while (!TAILQ_EMPTY(&standing->shelves[i].records))
            // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is off the list by then
            forget(standing, TAILQ_FIRST(&standing->shelves[i].records));
}
