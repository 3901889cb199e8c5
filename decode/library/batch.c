#include "decode/library/batch.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/library/cells.h"
#include "decode/open_ranges.h"

/* A column's last array of equal cells. */
struct constant {
    struct gt_piece piece;
    uint64_t value;
    size_t count;
};

struct gt_batcher {
    const struct gt_table_column *columns;
    size_t column_count;
    const struct gtdecode_file *file;
    struct gt_reader *reader;
    struct gt_arena *arena;
    struct constant *constants;
    struct gt_piece
        *landings; /* by column: where the batch's values are unpacked to, if anywhere */
    struct gt_dictionary dictionary;

    /* The batch being built. */
    struct gt_group *group;
    const uint32_t *chosen;
    size_t count, used_count;
    uint16_t used[GT_MAX_TEMPLATES], templates[GT_MAX_CHUNK_RECORDS];
    /* One column's cells, by template or by row. */
    uint64_t values[GT_MAX_CHUNK_RECORDS];
    uint8_t valid[GT_MAX_CHUNK_RECORDS];
};

/* What is known of a column before it is written out. */
struct cells {
    const uint64_t *values;
    const uint16_t *places; /* each row's place in `values` and `valid`; NULL for its own number */
    bool all_equal;         /* to `first` */
    uint64_t first;
    bool any_valid, any_null;
};

struct gt_batcher *gt_batcher_create(const struct gt_table_column *columns, size_t count,
                                     const struct gtdecode_file *file, struct gt_reader *reader,
                                     struct gt_arena *arena)
{
    struct gt_batcher *batcher = malloc(sizeof(*batcher));
    struct constant *constants = calloc(count + 1, sizeof(*constants));
    struct gt_piece *landings = calloc(count + 1, sizeof(*landings));
    if (!batcher || !constants || !landings) {
        free(batcher);
        free(constants);
        free(landings);
        return NULL;
    }
    /* The arrays stay untouched, as a small trace needs little of them. */
    memset(batcher, 0, offsetof(struct gt_batcher, used));
    batcher->columns = columns;
    batcher->column_count = count;
    batcher->file = file;
    batcher->reader = reader;
    batcher->arena = arena;
    batcher->constants = constants;
    batcher->landings = landings;
    return batcher;
}

void gt_batcher_destroy(struct gt_batcher *batcher)
{
    if (!batcher)
        return;
    for (size_t i = 0; i < batcher->column_count; i++)
        gt_piece_release(batcher->constants[i].piece);
    gt_dictionary_free(&batcher->dictionary);
    free(batcher->constants);
    free(batcher->landings);
    free(batcher);
}

static size_t row_at(const struct gt_batcher *batcher, size_t position)
{
    return batcher->chosen ? batcher->chosen[position] : position;
}

/* In order of their ids, so that one batch's dictionary tends to be the same as the next one's. */
static void find_used_templates(struct gt_batcher *batcher)
{
    const struct gt_rows rows = batcher->group->rows;
    const uint32_t *chosen = batcher->chosen;
    memset(batcher->valid, 0, rows.template_count);
    for (size_t i = 0, count = batcher->count; i < count; i++) {
        uint16_t id = rows.items[chosen ? chosen[i] : i].template;
        batcher->templates[i] = id;
        batcher->valid[id] = true;
    }
    batcher->used_count = 0;
    for (unsigned id = 0; id < rows.template_count; id++)
        if (batcher->valid[id])
            batcher->used[batcher->used_count++] = (uint16_t)id;
}

static struct cells the_same_in_every_row(uint64_t value)
{
    return (struct cells){.all_equal = true, .first = value, .any_valid = true};
}

static void read_cell(struct gt_batcher *batcher, const struct gt_cell_source *source,
                      const uint8_t *record, size_t place, struct cells *cells)
{
    bool valid = gt_cell_read(source, record, &batcher->values[place]);
    batcher->valid[place] = valid;
    if (!cells->any_valid && !cells->any_null)
        cells->first = batcher->values[place];
    cells->all_equal &= cells->first == batcher->values[place];
    cells->any_valid |= valid;
    cells->any_null |= !valid;
}

static struct cells from_templates(struct gt_batcher *batcher, const struct gt_cell_source *source)
{
    struct cells cells = {batcher->values, batcher->templates, .all_equal = true};
    for (size_t i = 0; i < batcher->used_count; i++)
        read_cell(batcher, source,
                  gt_definitions_template(&batcher->reader->definitions, batcher->used[i]),
                  batcher->used[i], &cells);
    return cells;
}

static struct cells from_records(struct gt_batcher *batcher, const struct gt_cell_source *source)
{
    struct cells cells = {batcher->values, .all_equal = true};
    alignas(8) uint8_t record[GT_MAX_RECORD_BYTES];
    for (size_t i = 0; i < batcher->count; i++) {
        gt_group_rebuild(&batcher->reader->block, batcher->group, row_at(batcher, i), record);
        read_cell(batcher, source, record, i, &cells);
    }
    return cells;
}

static struct cells from_spans(struct gt_batcher *batcher, const uint64_t *restrict starts,
                               const uint64_t *restrict ends)
{
    size_t believable = 0, count = batcher->count;
    for (size_t row = 0; row < count; row++) {
        bool valid = gt_times_are_believable(starts[row], ends[row]);
        batcher->values[row] = valid ? ends[row] - starts[row] : 0;
        batcher->valid[row] = valid;
        believable += valid;
    }
    return (struct cells){batcher->values, .any_valid = believable, .any_null = believable < count};
}

static struct cells from_columns(struct gt_batcher *batcher, const struct gt_cell_source *source)
{
    const struct gt_table_column *column = source->column;
    const struct gt_field *field = source->field;
    const uint64_t *values = batcher->chosen ? NULL : gt_group_values(batcher->group, field);
    const uint64_t *ends = source->end ? gt_group_values(batcher->group, source->end) : NULL;
    if (values && ends)
        return from_spans(batcher, values, ends);
    bool is_integer = column->type == GT_CELL_UINT || column->type == GT_CELL_INT;
    bool needs_sign = field->type == GT_TYPE_INT && field->size != column->size;
    if (values && !source->end && is_integer && !needs_sign)
        return (struct cells){values, .any_valid = true};
    return from_records(batcher, source);
}

static bool find_cells(struct gt_batcher *batcher, const struct gt_table_column *column,
                       struct cells *cells)
{
    struct gt_group *group = batcher->group;
    struct gt_block *block = &batcher->reader->block;
    struct gt_cell_source source = {column, group->layout, .names = &batcher->reader->names,
                                    .dictionary = &batcher->dictionary};
    if (column->origin == GT_ORIGIN_RANK) {
        *cells = the_same_in_every_row(batcher->file->rank);
    } else if (column->origin == GT_ORIGIN_TRACE) {
        *cells = the_same_in_every_row(
            gt_dictionary_add(&batcher->dictionary, gt_view_of_text(batcher->file->path)));
    } else if (!gt_cell_source_bind(&source)) {
        /* A range that never ended has end 0, however the trace says so. */
        bool is_zero = gt_layout_is_range_open(group->layout) && column->type != GT_CELL_TEXT &&
                       !strcmp(column->name, "end");
        *cells = (struct cells){.all_equal = true, .any_valid = is_zero, .any_null = !is_zero};
    } else if (!gt_group_field_varies(group, source.field) &&
               !(source.end && gt_group_field_varies(group, source.end))) {
        *cells = from_templates(batcher, &source);
    } else {
        if (!gt_group_unpack_field(block, group, source.field) ||
            (source.end && !gt_group_unpack_field(block, group, source.end)))
            return false;
        *cells = from_columns(batcher, &source);
    }
    return true;
}

/* Inlined for each size, so that each loop is compiled for one. */
[[gnu::always_inline]] static inline void write_sized(uint8_t *restrict out, unsigned size,
                                                      struct cells cells, size_t count)
{
    if (cells.all_equal)
        for (size_t row = 0; row < count; row++)
            gt_store(out + row * size, size, cells.first);
    else if (cells.places)
        for (size_t row = 0; row < count; row++)
            gt_store(out + row * size, size, cells.values[cells.places[row]]);
    else
        for (size_t row = 0; row < count; row++)
            gt_store(out + row * size, size, cells.values[row]);
}

static struct gt_piece write_values(struct gt_arena *arena, unsigned size, struct cells cells,
                                    size_t count)
{
    struct gt_piece piece = gt_arena_take(arena, size * count);
    if (!piece.data)
        return piece;
    if (size == 8)
        write_sized(piece.data, 8, cells, count);
    else if (size == 4)
        write_sized(piece.data, 4, cells, count);
    else if (size == 2)
        write_sized(piece.data, 2, cells, count);
    else
        write_sized(piece.data, 1, cells, count);
    return piece;
}

static struct gt_piece values_of(struct gt_batcher *batcher, size_t column, struct cells cells)
{
    unsigned size = batcher->columns[column].size;
    struct constant *last = &batcher->constants[column];
    if (cells.values && cells.values == batcher->landings[column].data)
        return gt_piece_share(batcher->landings[column]);
    if (!cells.all_equal)
        return write_values(batcher->arena, size, cells, batcher->count);
    if (!cells.first)
        return gt_piece_of_zeros();
    if (last->value != cells.first || last->count < batcher->count) {
        /* The next batch may be a little longer. */
        size_t count = GT_MIN(batcher->count + batcher->count / 8, (size_t)GT_MAX_CHUNK_RECORDS);
        gt_piece_release(last->piece);
        *last =
            (struct constant){write_values(batcher->arena, size, cells, count), cells.first, count};
    }
    return gt_piece_share(last->piece);
}

static bool write_validity(const struct gt_batcher *batcher, struct cells cells,
                           struct ArrowArray *array)
{
    if (!cells.any_valid) {
        array->null_count = array->length;
        array->buffers[0] = gt_piece_of_zeros().data;
        return true;
    }
    struct gt_arrow_array *owned = array->private_data;
    uint8_t *bits = gt_bytes_zeroed(&owned->validity, (batcher->count + 63) / 64 * 8);
    for (size_t row = 0; bits && row < batcher->count; row++) {
        uint8_t valid = batcher->valid[cells.places ? cells.places[row] : row];
        bits[row / 8] |= valid << row % 8;
        array->null_count += !valid;
    }
    array->buffers[0] = bits;
    return bits;
}

static int build_column(struct gt_batcher *batcher, size_t index, struct ArrowArray *array)
{
    const struct gt_table_column *column = &batcher->columns[index];
    struct cells cells;
    if (column->type == GT_CELL_TEXT)
        gt_dictionary_clear(&batcher->dictionary);
    if (!find_cells(batcher, column, &cells))
        return EIO;
    struct gt_arrow_array *owned = gt_arrow_array_start(array, batcher->count, 2, 0);
    if (!owned || batcher->dictionary.failed)
        return ENOMEM;
    owned->values = values_of(batcher, index, cells);
    owned->buffers[1] = owned->values.data;
    bool fine = owned->values.data && (!cells.any_null || write_validity(batcher, cells, array)) &&
                (column->type != GT_CELL_TEXT ||
                 gt_arrow_array_set_dictionary(array, &batcher->dictionary.words.list));
    return fine ? 0 : ENOMEM;
}

/* Times are most of a table's bytes, so they are unpacked straight into it. */
static struct gt_piece prepare_landing(struct gt_batcher *batcher,
                                       const struct gt_table_column *column)
{
    struct gt_cell_source source = {column, batcher->group->layout};
    if (batcher->chosen || column->size != sizeof(uint64_t) || column->origin != GT_ORIGIN_FIELD ||
        !gt_cell_source_bind(&source))
        return (struct gt_piece){};
    struct gt_block_column *stored = gt_group_column(batcher->group, source.field);
    if (!stored || stored->unpacked)
        return (struct gt_piece){};
    struct gt_piece piece = gt_arena_take(batcher->arena, column->size * batcher->count);
    if (piece.data)
        stored->values = piece.data;
    return piece;
}

int gt_batcher_build(struct gt_batcher *batcher, struct gt_group *group, const uint32_t *chosen,
                     size_t count, struct ArrowArray *batch)
{
    batcher->group = group;
    batcher->chosen = chosen;
    batcher->count = chosen ? count : group->rows.count;
    gt_group_unpack_rows(&batcher->reader->block, group);
    find_used_templates(batcher);
    if (!gt_arrow_array_start(batch, batcher->count, 1, batcher->column_count))
        return ENOMEM;
    int error = 0;
    for (size_t i = 0; i < batcher->column_count; i++)
        batcher->landings[i] = prepare_landing(batcher, &batcher->columns[i]);
    for (size_t i = 0; !error && i < batcher->column_count; i++)
        error = build_column(batcher, i, batch->children[i]);
    for (size_t i = 0; i < batcher->column_count; i++)
        gt_piece_release(batcher->landings[i]);
    if (error)
        gt_arrow_array_release(batch);
    return error;
}
