#include "decode/library/join.h"

#include "writer/format/limits.h"

enum {
    SMALL_ROWS = 2048
};

struct run {
    const struct ArrowArray *first, *end;
    size_t rows;
};

static bool is_valid(const struct ArrowArray *array, size_t row)
{
    const uint8_t *bits = array->buffers[0];
    return !array->null_count || bits[row / 8] >> row % 8 & 1;
}

static bool join_validity(struct run run, size_t column, struct ArrowArray *joined)
{
    for (const struct ArrowArray *batch = run.first; batch < run.end; batch++)
        joined->null_count += batch->children[column]->null_count;
    if (!joined->null_count)
        return true;
    struct gt_arrow_array *owned = joined->private_data;
    uint8_t *bits = gt_bytes_zeroed(&owned->validity, (run.rows + 63) / 64 * 8);
    size_t at = 0;
    for (const struct ArrowArray *batch = run.first; bits && batch < run.end; batch++)
        for (size_t row = 0; row < (size_t)batch->length; row++, at++)
            bits[at / 8] |= is_valid(batch->children[column], row) << at % 8;
    joined->buffers[0] = bits;
    return bits;
}

/* Turns the array's `indices` into those of `words`. */
static bool renumber(const struct ArrowArray *array, uint32_t *indices, struct gt_string_set *words,
                     struct gt_bytes *scratch)
{
    const int32_t *offsets = array->dictionary->buffers[1];
    const uint8_t *text = array->dictionary->buffers[2];
    size_t count = (size_t)array->dictionary->length;
    uint32_t *ids = gt_bytes_cover(scratch, count * sizeof(*ids));
    for (size_t i = 0; ids && i < count; i++) {
        size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        if ((ids[i] = gt_string_set_add(words, text + offsets[i], size, NULL)) == GT_NO_ID)
            return false;
    }
    for (size_t row = 0; ids && row < (size_t)array->length; row++)
        indices[row] = is_valid(array, row) ? ids[indices[row]] : 0;
    return ids;
}

static bool join_column(struct run run, size_t column, size_t size, struct gt_arena *arena,
                        struct ArrowArray *joined)
{
    struct gt_arrow_array *owned = gt_arrow_array_start(joined, run.rows, 2, 0);
    if (!owned)
        return false;
    owned->values = gt_arena_take(arena, run.rows * size);
    owned->buffers[1] = owned->values.data;
    struct gt_string_set words = {};
    struct gt_bytes scratch = {};
    uint8_t *at = owned->values.data;
    bool fine = at && join_validity(run, column, joined);
    bool is_text = run.first->children[column]->dictionary;
    for (const struct ArrowArray *batch = run.first; fine && batch < run.end; batch++) {
        const struct ArrowArray *array = batch->children[column];
        memcpy(at, array->buffers[1], (size_t)array->length * size);
        fine = !is_text || renumber(array, (uint32_t *)at, &words, &scratch);
        at += (size_t)array->length * size;
    }
    fine = fine && (!is_text || gt_arrow_array_set_dictionary(joined, &words.list));
    gt_string_set_free(&words);
    gt_bytes_free(&scratch);
    return fine;
}

static bool join(struct run run, const struct gt_table_column *columns, struct gt_arena *arena,
                 struct ArrowArray *joined)
{
    size_t count = (size_t)run.first->n_children;
    bool fine = gt_arrow_array_start(joined, run.rows, 1, count);
    for (size_t i = 0; fine && i < count; i++)
        fine = join_column(run, i, columns[i].size, arena, joined->children[i]);
    if (!fine)
        gt_arrow_array_release(joined);
    return fine;
}

bool gt_join_small_batches(struct gt_bytes *batches, const struct gt_table_column *columns,
                           struct gt_arena *arena)
{
    struct ArrowArray *all = GT_ITEMS(batches, struct ArrowArray);
    size_t count = GT_ITEM_COUNT(batches, struct ArrowArray), kept = 0;
    bool fine = true;
    for (size_t next = 0; next < count;) {
        size_t end = next, rows = 0;
        while (end < count && all[end].length <= SMALL_ROWS &&
               rows + SMALL_ROWS <= GT_MAX_CHUNK_RECORDS)
            rows += (size_t)all[end++].length;
        struct ArrowArray joined = {};
        if (fine && end > next + 1)
            fine = join((struct run){all + next, all + end, rows}, columns, arena, &joined);
        while (joined.release && next < end)
            gt_arrow_array_release(&all[next++]);
        all[kept++] = joined.release ? joined : all[next++];
    }
    batches->size = kept * sizeof(*all);
    return fine;
}
