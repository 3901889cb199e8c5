/* Arrow's schemas and arrays: who owns what. Each node can be moved and released on its own. */
#pragma once

#include "decode/library/arena.h"
#include "decode/library/gtdecode_arrow.h"
#include "decode/library/tables.h"

/* An array's `private_data`. All of it is released with the array. */
struct gt_arrow_array {
    const void *buffers[3];
    struct gt_piece values;
    struct gt_bytes validity, offsets, text;
    struct ArrowArray dictionary;
    struct ArrowArray children[];
};

/* Makes an array whose buffers and children are blank. NULL when memory runs out. */
struct gt_arrow_array *gt_arrow_array_start(struct ArrowArray *array, size_t length,
                                            unsigned buffer_count, size_t child_count);
/* Gives `array` a copy of `words` as its dictionary. False if they do not fit in memory. */
bool gt_arrow_array_set_dictionary(struct ArrowArray *array, const struct gt_string_list *words);
/* Accepts one that is blank or was released. */
void gt_arrow_array_release(struct ArrowArray *array);

/* False when memory runs out. */
bool gt_arrow_schema_make(struct ArrowSchema *schema, const struct gt_table_column *columns,
                          size_t count);
