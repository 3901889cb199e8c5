#include "writer/format/shape.h"

#include <stdlib.h>

enum {
    /* Programs need up to a few hundred templates, mostly at the start. A review follows each
     * REVIEW_PERIOD new ones, and calls it a flood if they came in under FLOOD_ROWS rows. */
    REVIEW_PERIOD = 1024,
    FLOOD_ROWS = 16 * REVIEW_PERIOD,
    /* Promotion goes on until the reviewed templates would have been this few. */
    CALM_COUNT = REVIEW_PERIOD / 4,
};

static uint8_t *mask_bytes(struct gt_shape *shape)
{
    return (uint8_t *)shape->template_mask;
}

static bool is_in_template(struct gt_shape *shape, unsigned offset, unsigned size)
{
    return !memchr(mask_bytes(shape) + offset, 0, size);
}

static void add_column(struct gt_shape *shape, struct gt_column column)
{
    if (shape->column_count == GT_MAX_COLUMNS || !is_in_template(shape, column.offset, column.size))
        return;
    memset(mask_bytes(shape) + column.offset, 0, column.size);
    shape->columns[shape->column_count++] = column;
}

static struct gt_column column_of(const struct gt_field *field, enum gt_coding coding)
{
    return (struct gt_column){field->offset, field->size, coding};
}

static bool has_start(const struct gt_shape *shape)
{
    return shape->column_count && shape->columns[0].coding == GT_CODING_START;
}

void gt_shape_start(struct gt_shape *shape, const struct gt_layout *layout, unsigned number)
{
    shape->layout = layout;
    shape->number = number;
    shape->category = layout->category;
    shape->word_count = layout->size / 8;
    shape->column_count = shape->pointer_count = 0;
    shape->last_template = 0;
    shape->rows_written = shape->rows_at_review = 0;
    gt_bytes_clear(&shape->rows);
    gt_bytes_clear(&shape->values);
    gt_bytes_clear(&shape->recent_templates);
    gt_string_set_clear(&shape->lanes);
    memset(shape->template_mask, 0xff, layout->size);

    const struct gt_field *start = gt_layout_find_role(layout, GT_ROLE_START);
    const struct gt_field *end = gt_layout_find_role(layout, GT_ROLE_END);
    if (start)
        add_column(shape, column_of(start, GT_CODING_START));
    if (start && end)
        add_column(shape, column_of(end, GT_CODING_END));
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        if (gt_field_is_pointer(field))
            shape->pointers[shape->pointer_count++] = field;
        else if (field->role == GT_ROLE_RESERVED)
            memset(mask_bytes(shape) + field->offset, 0, gt_field_extent(field));
        else if (field->role == GT_ROLE_CORRELATION || field->role == GT_ROLE_COUNTER ||
                 (field->role == GT_ROLE_TIME && !start))
            add_column(shape, column_of(field, GT_CODING_DELTA));
    }
}

void gt_shape_free(struct gt_shape *shape)
{
    gt_bytes_free(&shape->rows);
    gt_bytes_free(&shape->values);
    gt_bytes_free(&shape->recent_templates);
    gt_string_set_free(&shape->lanes);
}

void gt_shape_blank(const struct gt_shape *shape, const uint8_t *record, uint64_t *template)
{
    for (size_t i = 0, count = shape->word_count; i < count; i++)
        template[i] = gt_load(record + 8 * i, 8) & shape->template_mask[i];
}

uint32_t gt_shape_lane(struct gt_shape *shape, const uint8_t *template)
{
    uint64_t key[GT_MAX_FIELDS + 1] = {0};
    size_t count = 1;
    for (unsigned i = 0; i < shape->layout->field_count; i++)
        if (shape->layout->fields[i].role == GT_ROLE_LANE)
            key[count++] = gt_field_value(&shape->layout->fields[i], template);
    return gt_string_set_add(&shape->lanes, key, count * sizeof(*key), NULL);
}

bool gt_shape_count_template(struct gt_shape *shape, uint16_t id)
{
    gt_bytes_put(&shape->recent_templates, &id, sizeof(id));
    if (GT_ITEM_COUNT(&shape->recent_templates, uint16_t) < REVIEW_PERIOD)
        return false;
    uint64_t rows = shape->rows_written + GT_ITEM_COUNT(&shape->rows, struct gt_row);
    bool flood = rows - shape->rows_at_review < FLOOD_ROWS;
    shape->rows_at_review = rows;
    if (!flood)
        gt_bytes_clear(&shape->recent_templates);
    return flood;
}

/* The part of a record that starts at `offset` and could become one column: a field, or else
 * the largest aligned piece before the next field. */
static struct gt_column piece_at(struct gt_shape *shape, unsigned offset)
{
    const struct gt_layout *layout = shape->layout;
    unsigned room = layout->size - offset;
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        if (field->offset == offset && field->count <= 1 && !field->selector)
            return column_of(field, field->role == GT_ROLE_TIME && has_start(shape)
                                        ? GT_CODING_FROM_START
                                        : GT_CODING_DELTA);
        if (field->offset > offset && !field->selector)
            room = GT_MIN(room, field->offset - offset);
    }
    unsigned size = 8;
    while (size > room || offset % size)
        size /= 2;
    return (struct gt_column){offset, size, GT_CODING_DELTA};
}

struct candidate {
    struct gt_column column;
    unsigned distinct;
};

static int by_variety(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->distinct != right->distinct)
        return left->distinct > right->distinct ? -1 : 1;
    return left->column.offset - right->column.offset;
}

/* An estimate from a bitmap of hashes, close enough to rank by. */
static unsigned count_distinct(const uint64_t *values)
{
    enum {
        BITS = 14
    };
    uint64_t seen[(1 << BITS) / 64] = {0};
    unsigned distinct = 0;
    for (size_t i = 0; i < REVIEW_PERIOD; i++) {
        size_t bit = (values[i] ^ values[i] >> 29) * GT_HASH_MULTIPLIER >> (64 - BITS);
        distinct += !(seen[bit / 64] >> bit % 64 & 1);
        seen[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return distinct;
}

void gt_shape_promote(struct gt_shape *shape, const struct gt_string_list *templates)
{
    const uint8_t *recent[REVIEW_PERIOD];
    for (size_t i = 0; i < REVIEW_PERIOD; i++)
        recent[i] =
            gt_string_list_get(templates, GT_ITEMS(&shape->recent_templates, uint16_t)[i]).data +
            GT_TEMPLATE_PREFIX;
    gt_bytes_clear(&shape->recent_templates);

    struct candidate candidates[GT_MAX_RECORD_BYTES];
    uint64_t values[REVIEW_PERIOD];
    size_t count = 0;
    for (unsigned offset = sizeof(uint32_t); offset < shape->layout->size;) {
        struct gt_column column = piece_at(shape, offset);
        offset += column.size;
        for (size_t i = 0; i < REVIEW_PERIOD; i++)
            values[i] = gt_load(recent[i] + column.offset, column.size);
        if (is_in_template(shape, column.offset, column.size))
            candidates[count++] = (struct candidate){column, count_distinct(values)};
    }
    qsort(candidates, count, sizeof(*candidates), by_variety);

    /* Keep fields in the template, steadiest first, for as long as their combinations stay few. */
    uint64_t kept[REVIEW_PERIOD] = {0};
    while (count--) {
        struct gt_column column = candidates[count].column;
        for (size_t i = 0; i < REVIEW_PERIOD; i++)
            values[i] = (kept[i] ^ kept[i] >> 31) * GT_HASH_MULTIPLIER +
                        gt_load(recent[i] + column.offset, column.size) + 1;
        if (count_distinct(values) <= CALM_COUNT)
            memcpy(kept, values, sizeof(kept));
        else
            add_column(shape, column);
    }
}
