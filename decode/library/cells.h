/* One record's value for one column, as the 64 bits that go into an Arrow array. */
#pragma once

#include "decode/library/tables.h"
#include "decode/names.h"

/* The distinct texts of one column of one batch. Zero is the empty state. */
struct gt_dictionary {
    struct gt_string_set words;
    struct gt_string_set values; /* the fields' own values, to render each only once */
    struct gt_bytes by_value;    /* uint32_t: an id in `words`, or GT_NO_ID for null */
    struct gt_bytes rendered, escaped;
    bool failed; /* memory ran out */
};

void gt_dictionary_clear(struct gt_dictionary *dictionary);
void gt_dictionary_free(struct gt_dictionary *dictionary);
/* The text of Arrow, SQLite and protobuf must be UTF-8, so in these two any other byte becomes the
 * six characters \udcXX. */
void gt_put_as_utf8(struct gt_bytes *out, struct gt_view text);
uint32_t gt_dictionary_add(struct gt_dictionary *dictionary, struct gt_view text);

/* A column, bound to a layout that has it. */
struct gt_cell_source {
    const struct gt_table_column *column;
    const struct gt_layout *layout;
    const struct gt_field *field;
    const struct gt_field *end; /* for a duration, of which `field` is the start */
    struct gt_names *names;
    struct gt_dictionary *dictionary;
};

/* Sets `field` and `end` from the others. False if the layout lacks the column. */
bool gt_cell_source_bind(struct gt_cell_source *source);
/* False if the cell is null; `cell` is then 0. */
bool gt_cell_read(const struct gt_cell_source *source, const uint8_t *record, uint64_t *cell);
