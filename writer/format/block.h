/* A records chunk, opened. Groups and their columns are unpacked only when asked for. */
#pragma once

#include "writer/format/columns.h"

struct gt_block_column {
    struct gt_column column;
    struct gt_view stored;
    uint64_t *values; /* a value per row, once `unpacked` */
    bool unpacked;
};

/* The block's records of one layout. */
struct gt_group {
    const struct gt_layout *layout;
    unsigned layout_number;
    struct gt_rows rows; /* `items` is NULL until something of the group is unpacked */
    struct gt_block_column *columns;
    unsigned column_count;
    size_t first_row; /* among the rows of all groups */
};

struct gt_block {
    const struct gt_definitions *definitions;
    size_t count;       /* records, notes included */
    uint16_t *sequence; /* each record's template, in the order captured */
    struct gt_group groups[GT_MAX_LAYOUTS];
    unsigned group_count;
    struct gt_group *by_layout[GT_MAX_LAYOUTS];
    /* Varints: how many records lie between one buffer's end and the next. The first counts
     * from the block's start; records after the last continue in the next block. */
    struct gt_bytes buffer_lengths;

    struct gt_column_decoder decoder;
    struct gt_bytes sequence_memory, row_memory, column_memory, value_memory;
};

/* `block` is zeroed or was used before. `definitions` and `payload` must stay as they are while
 * it is read. These functions return false if the chunk is malformed or memory runs out. */
bool gt_block_open(struct gt_block *block, const struct gt_definitions *definitions,
                   ZSTD_DCtx *zstd, struct gt_view payload);
/* The same, but faster: only the groups whose layout number is `wanted` may then be unpacked.
 * NULL wants all. */
bool gt_block_open_some(struct gt_block *block, const struct gt_definitions *definitions,
                        ZSTD_DCtx *zstd, struct gt_view payload, const bool *wanted);
void gt_block_free(struct gt_block *block);

/* Fills in `group->rows`, which gives each row's template. */
void gt_group_unpack_rows(struct gt_block *block, struct gt_group *group);
/* The same, and every column that holds part of `field` or of its selector. */
bool gt_group_unpack_field(struct gt_block *block, struct gt_group *group,
                           const struct gt_field *field);
bool gt_group_unpack(struct gt_block *block, struct gt_group *group);

/* A start and an end per row. Both are the starts if the layout has no end, and NULL if it has
 * no start. */
struct gt_group_times {
    const uint64_t *starts, *ends;
};

bool gt_group_unpack_times(struct gt_block *block, struct gt_group *group,
                           struct gt_group_times *times);

/* False if `field` is the same for all rows of a template, so that it can be read from there. */
bool gt_group_field_varies(const struct gt_group *group, const struct gt_field *field);
/* The unpacked column that is exactly `field`, or NULL. Values are not sign-extended. */
const uint64_t *gt_group_values(const struct gt_group *group, const struct gt_field *field);
/* The column that is exactly that field, or NULL. Until it is unpacked, its `values` may be pointed
 * at other room for the group's rows. */
struct gt_block_column *gt_group_column(const struct gt_group *group, const struct gt_field *field);

/* Writes a row's unpacked columns over `record`, which has the layout's size. */
static inline void gt_group_patch(const struct gt_group *group, size_t row, uint8_t *record)
{
    for (unsigned i = 0; i < group->column_count; i++) {
        const struct gt_block_column *column = &group->columns[i];
        if (column->unpacked)
            gt_store(record + column->column.offset, column->column.size, column->values[row]);
    }
}

/* The record as captured, as far as its columns are unpacked. */
static inline void gt_group_rebuild(const struct gt_block *block, const struct gt_group *group,
                                    size_t row, uint8_t *record)
{
    memcpy(record, gt_definitions_template(block->definitions, group->rows.items[row].template),
           group->layout->size);
    gt_group_patch(group, row, record);
}

/* The group of the block's record at `position`. Its row is the count of earlier ones there. */
static inline struct gt_group *gt_block_group_at(const struct gt_block *block, size_t position)
{
    const struct gt_template_info *infos =
        GT_ITEMS(&block->definitions->template_infos, struct gt_template_info);
    return block->by_layout[infos[block->sequence[position]].layout];
}
