/* The tables that a set of layouts makes: a table per kind, with every field that any version of
 * the kind has, in a type that holds all of them. */
#pragma once

#include "writer/base/strings.h"
#include "writer/format/layout.h"

enum gt_cell_type {
    GT_CELL_UINT,
    GT_CELL_INT,
    GT_CELL_DOUBLE,
    GT_CELL_TEXT, /* an index into the batch's dictionary */
};

enum gt_origin {
    GT_ORIGIN_FIELD,
    GT_ORIGIN_DURATION,
    GT_ORIGIN_DEMANGLED,
    GT_ORIGIN_RANK,
    GT_ORIGIN_TRACE,
    GT_ORIGIN_COUNT,
};

struct gt_table_column {
    char name[GT_MAX_NAME_BYTES + 2], field[GT_MAX_NAME_BYTES + 1];
    uint8_t origin; /* enum gt_origin */
    uint8_t type;   /* enum gt_cell_type */
    uint8_t size;   /* of a cell */
};

struct gt_table {
    struct gt_string_set names;
    struct gt_bytes columns; /* struct gt_table_column, by id in `names` */
};

/* Zero is the empty state. */
struct gt_table_set {
    struct gt_string_set kinds;
    struct gt_bytes items; /* struct gt_table, by id in `kinds` */
};

/* The table that a layout's records belong in. */
const char *gt_table_name(const struct gt_layout *layout);

/* False when memory runs out. */
bool gt_table_set_add(struct gt_table_set *set, const struct gt_layout *layout);
bool gt_table_set_merge(struct gt_table_set *set, const struct gt_table_set *other);
void gt_table_set_free(struct gt_table_set *set);

/* These return NULL when there is none. */
const struct gt_table *gt_table_set_find(const struct gt_table_set *set, const char *kind);
const struct gt_table_column *gt_table_find(const struct gt_table *table, const char *name);
