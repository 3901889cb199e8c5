/* The encoder's view of one layout within a segment: which bytes go into templates and which
 * into columns. */
#pragma once

#include "writer/base/strings.h"
#include "writer/format/columns.h"

struct gt_shape {
    /* What the encoder needs for every record comes first. */
    uint16_t number; /* in the segment */
    uint16_t word_count;
    uint16_t column_count, pointer_count;
    uint8_t category;
    uint64_t history;       /* of its recent templates */
    struct gt_bytes rows;   /* struct gt_row, for the open chunk */
    struct gt_bytes values; /* uint64_t, `column_count` per row */
    uint64_t template_mask[GT_MAX_RECORD_BYTES / 8];
    struct gt_column columns[GT_MAX_COLUMNS];
    const struct gt_field *pointers[GT_MAX_FIELDS];

    const struct gt_layout *layout;
    struct gt_string_set lanes;
    struct gt_bytes recent_templates; /* uint16_t ids, since the last review */
    uint32_t last_template;           /* id + 1 */
    uint64_t rows_written, rows_at_review;
};

/* Makes `shape`, which is zeroed or was used before, describe `layout`. */
void gt_shape_start(struct gt_shape *shape, const struct gt_layout *layout, unsigned number);
void gt_shape_free(struct gt_shape *shape);
/* Writes the record with its columns and reserved pointers blanked. */
void gt_shape_blank(const struct gt_shape *shape, const uint8_t *record, uint64_t *template);
/* The lane number of a blanked record, or GT_NO_ID when memory runs out. */
uint32_t gt_shape_lane(struct gt_shape *shape, const uint8_t *template);

/* Tells the shape of a new template. True if they now arrive so fast that some field should
 * become a column. */
bool gt_shape_count_template(struct gt_shape *shape, uint16_t id);
/* Turns the fields behind the recent templates into columns. The shape must hold no rows.
 * Each of `templates` is GT_TEMPLATE_PREFIX bytes followed by a blanked record. */
void gt_shape_promote(struct gt_shape *shape, const struct gt_string_list *templates);

enum {
    GT_TEMPLATE_PREFIX = 8
};
