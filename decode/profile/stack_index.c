#include "decode/profile/stack_index.h"

#include <stdlib.h>

#include "writer/base/units.h"

constexpr uint64_t MAX_LOADED_ROWS = 1 << 21;
/* How far from its time a record without one is usually written. */
constexpr uint64_t WINDOW_MARGIN = 10 * GT_SECOND;
/* CUPTI's ids have 32 bits. No program makes that many calls in twice this time. */
constexpr uint64_t WRAP_MARGIN = 300 * GT_SECOND;
constexpr uint64_t HALF_THE_IDS = 1u << 31;

static const char *const kinds[] = {"launch_stack", "cpu_sample"};

struct gt_stack_piece {
    uint64_t first, last;
    uint64_t reach;            /* the largest `last` up to here */
    struct gt_time_range time; /* of its chunk, or of a neighbour if that has none */
    struct gt_place *place;
    struct gt_stack_row *rows; /* by key; NULL unless loaded */
    size_t count, cursor;
    uint64_t used_at;
};

#define PIECES(index) GT_ITEMS(&(index)->pieces, struct gt_stack_piece)
#define PIECE_COUNT(index) GT_ITEM_COUNT(&(index)->pieces, struct gt_stack_piece)

/* NULL if the chunk has none of the index's records. */
static struct gt_group *open_group(struct gt_stack_index *index, struct gt_place *place)
{
    index->loader.job = index->tree->job; /* with no classes to load, it only opens the block */
    index->tree->failed |= !gt_load_chunk(&index->loader, index->process, place);
    if (index->tree->failed || place->damaged)
        return NULL;
    struct gt_block *block = &index->loader.reader->block;
    for (unsigned i = 0; i < block->group_count; i++)
        if (!strcmp(block->groups[i].layout->name, kinds[index->kind]))
            return &block->groups[i];
    return NULL;
}

/* A field of the open group, which reads as 0 if the layout lacks it. */
struct column {
    const struct gt_block *block;
    const struct gt_group *group;
    const struct gt_field *field;
    const uint64_t *values;
    bool varies;
};

static struct column open_column(struct gt_stack_index *index, struct gt_place *place,
                                 struct gt_group *group, const char *name)
{
    struct gt_block *block = &index->loader.reader->block;
    struct column column = {block, group, gt_layout_find(group->layout, name)};
    if (column.field && !gt_group_unpack_field(block, group, column.field)) {
        place->damaged = true;
        column.field = NULL;
    }
    column.values = column.field ? gt_group_values(group, column.field) : NULL;
    column.varies = column.field && gt_group_field_varies(group, column.field);
    return column;
}

static GT_NOINLINE uint64_t rebuilt_value(const struct column *column, size_t row)
{
    uint8_t record[GT_MAX_RECORD_BYTES];
    gt_group_rebuild(column->block, column->group, row, record);
    return gt_field_value(column->field, record);
}

static inline uint64_t value_at(const struct column *column, size_t row)
{
    if (column->values || !column->field)
        return column->values ? column->values[row] : 0;
    if (column->varies)
        return rebuilt_value(column, row);
    return gt_field_value(column->field,
                          gt_definitions_template(column->block->definitions,
                                                  column->group->rows.items[row].template));
}

static struct column open_keys(struct gt_stack_index *index, struct gt_place *place,
                               struct gt_group *group)
{
    const struct gt_field *start = gt_layout_find_role(group->layout, GT_ROLE_START);
    const char *time = start ? start->name : "time";
    return open_column(index, place, group,
                       index->kind == GT_CPU_SAMPLES ? time : "correlation_id");
}

static void add_piece(struct gt_stack_index *index, struct gt_place *place,
                      struct gt_time_range time)
{
    struct gt_group *group = open_group(index, place);
    if (!group)
        return;
    struct column keys = open_keys(index, place, group);
    struct gt_stack_piece piece = {UINT64_MAX, .time = time, .place = place};
    for (size_t row = 0; row < group->rows.count; row++) {
        uint64_t key = value_at(&keys, row);
        piece.first = GT_MIN(piece.first, key);
        piece.last = GT_MAX(piece.last, key);
    }
    gt_bytes_put(&index->pieces, &piece, sizeof(piece));
}

static void unload(struct gt_stack_index *index, struct gt_stack_piece *piece)
{
    index->loaded_rows -= piece->count;
    free(piece->rows);
    piece->rows = NULL;
    piece->count = piece->cursor = 0;
}

static void drop_pieces(struct gt_stack_index *index)
{
    for (size_t i = 0; i < PIECE_COUNT(index); i++)
        unload(index, &PIECES(index)[i]);
    gt_bytes_free(&index->pieces);
    index->current = NULL;
}

/* Both pieces and rows start with their key. */
static int by_key(const void *a, const void *b)
{
    return gt_order(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool is_near_window(const struct gt_stack_index *index, struct gt_time_range time)
{
    return index->is_whole || !time.first ||
           gt_query_overlaps(index->tree->job->query, gt_after(time.first, WINDOW_MARGIN),
                             GT_MAX(time.last, time.last + WINDOW_MARGIN));
}

/* The pieces are still in the file's order. */
static bool ids_wrap(const struct gt_stack_index *index)
{
    uint64_t highest = 0;
    for (size_t i = 0; index->kind == GT_LAUNCH_STACKS && i < PIECE_COUNT(index); i++) {
        const struct gt_stack_piece *piece = &PIECES(index)[i];
        highest = GT_MAX(highest, piece->last);
        if (highest <= UINT32_MAX && highest > piece->first &&
            highest - piece->first > HALF_THE_IDS)
            return true;
    }
    return false;
}

static void list_pieces(struct gt_stack_index *index)
{
    struct gt_process *process = index->process;
    struct gt_place *places = GT_ITEMS(&process->places, struct gt_place);
    struct gt_reader *reader = gt_reader_create(&process->trace);
    uint64_t segment = UINT64_MAX;
    bool has_kind = false;
    struct gt_time_range time = {};
    for (size_t i = 0; !time.first && i < GT_ITEM_COUNT(&process->places, struct gt_place); i++)
        time = places[i].time;
    drop_pieces(index);
    for (size_t i = 0; reader && i < GT_ITEM_COUNT(&process->places, struct gt_place); i++) {
        time = places[i].time.first ? places[i].time : time;
        if (!is_near_window(index, places[i].time))
            continue;
        if (segment != places[i].segment)
            has_kind = gt_reader_segment_has(reader, places[i].segment, kinds[index->kind]);
        segment = places[i].segment;
        if (has_kind)
            add_piece(index, &places[i], time);
    }
    index->tree->failed |= !reader || index->pieces.failed;
    gt_reader_destroy(reader);
    if (!index->pieces.size)
        return;
    struct gt_stack_piece *pieces = PIECES(index);
    index->tree->has_stacks = true;
    index->ids_wrap = ids_wrap(index);
    qsort(pieces, PIECE_COUNT(index), sizeof(*pieces), by_key);
    for (size_t i = 0; i < PIECE_COUNT(index); i++)
        pieces[i].reach = GT_MAX(pieces[i].last, i ? pieces[i - 1].reach : 0);
}

void gt_stack_index_open(struct gt_stack_index *index, struct gt_process *process)
{
    if (index->process == process)
        return;
    index->process = process;
    index->segment = 0;
    index->is_whole = !index->tree->job->query->filter.has_window;
    list_pieces(index);
}

void gt_stack_index_free(struct gt_stack_index *index)
{
    drop_pieces(index);
    gt_loader_free(&index->loader);
    gt_bytes_free(&index->by_string);
}

static void make_room(struct gt_stack_index *index)
{
    while (index->loaded_rows > MAX_LOADED_ROWS) {
        struct gt_stack_piece *oldest = NULL;
        for (struct gt_stack_piece *piece = PIECES(index);
             piece < PIECES(index) + PIECE_COUNT(index); piece++)
            if (piece->rows && (!oldest || piece->used_at < oldest->used_at))
                oldest = piece;
        if (!oldest)
            return;
        unload(index, oldest);
    }
}

/* NULL when memory runs out. */
static uint32_t *nodes_by_string(struct gt_stack_index *index, const struct gt_place *place,
                                 uint32_t strings)
{
    if (index->segment != place->segment + (uint64_t)1)
        gt_bytes_clear(&index->by_string);
    index->segment = place->segment + (uint64_t)1;
    return gt_bytes_cover(&index->by_string, (strings + (size_t)1) * sizeof(uint32_t));
}

static GT_NOINLINE void load(struct gt_stack_index *index, struct gt_stack_piece *piece)
{
    struct gt_place *place = piece->place;
    struct gt_group *group = open_group(index, place);
    if (!group || !group->rows.count)
        return;
    const struct gt_definitions *definitions = &index->loader.reader->definitions;
    struct column keys = open_keys(index, place, group);
    struct column stacks = open_column(index, place, group, "stack");
    struct column threads = open_column(index, place, group, "thread_id");
    struct column periods = open_column(index, place, group, "period");
    uint32_t strings = gt_string_list_count(&definitions->strings);
    uint32_t *nodes = nodes_by_string(index, place, strings);
    make_room(index);
    struct gt_stack_row *rows = piece->rows =
        nodes ? malloc(group->rows.count * sizeof(*rows)) : NULL;
    index->tree->failed |= !rows;
    if (!rows)
        return;
    bool is_sorted = true;
    for (size_t row = 0; row < group->rows.count; row++) {
        uint64_t stack = value_at(&stacks, row);
        uint32_t *node = &nodes[stack <= strings ? stack : 0];
        if (GT_UNLIKELY(!*node))
            *node = gt_tree_stack(index->tree, &index->process->trace,
                                  gt_definitions_string(definitions, stack));
        rows[row] = (struct gt_stack_row){value_at(&keys, row), value_at(&periods, row), *node,
                                          (uint32_t)value_at(&threads, row)};
        is_sorted &= !row || rows[row - 1].key <= rows[row].key;
    }
    piece->count = group->rows.count;
    index->loaded_rows += piece->count;
    if (!is_sorted)
        qsort(rows, piece->count, sizeof(*rows), by_key);
}

/* The first row with at least this key. It is mostly just after the last one asked for. */
static inline size_t seek(struct gt_stack_index *index, struct gt_stack_piece *piece, uint64_t key)
{
    if (GT_UNLIKELY(!piece->rows))
        load(index, piece);
    if (GT_UNLIKELY(!piece->rows))
        return 0;
    const struct gt_stack_row *rows = piece->rows;
    size_t low = piece->cursor, high = low;
    piece->used_at = ++index->clock;
    if (low && rows[low - 1].key >= key)
        low = 0;
    else
        for (size_t step = 1; high < piece->count && rows[high].key < key; step *= 2) {
            low = high + 1;
            high = GT_MIN(high + step, piece->count);
        }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rows[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return piece->cursor = low;
}

static bool is_near_work(const struct gt_stack_piece *piece, const struct gt_event *work)
{
    struct gt_time_range time = piece->time;
    return time.first <= work->start + WRAP_MARGIN && work->start <= time.last + WRAP_MARGIN;
}

static const struct gt_stack_row *find_in(struct gt_stack_index *index,
                                          struct gt_stack_piece *piece, const struct gt_event *work)
{
    uint64_t key = work->id;
    if (key < piece->first || key > piece->last ||
        (GT_UNLIKELY(index->ids_wrap) && !is_near_work(piece, work)))
        return NULL;
    size_t at = seek(index, piece, key);
    if (at >= piece->count || piece->rows[at].key != key)
        return NULL;
    index->current = piece;
    return &piece->rows[at];
}

/* No piece before this one reaches the key. */
static size_t first_piece(const struct gt_stack_index *index, uint64_t key)
{
    size_t low = 0;
    for (size_t high = PIECE_COUNT(index); low < high;) {
        size_t middle = (low + high) / 2;
        if (PIECES(index)[middle].reach < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct gt_stack_row *search(struct gt_stack_index *index, const struct gt_event *work)
{
    const struct gt_stack_row *row = NULL;
    for (size_t i = first_piece(index, work->id);
         !row && i < PIECE_COUNT(index) && PIECES(index)[i].first <= work->id; i++)
        row = find_in(index, &PIECES(index)[i], work);
    return row;
}

const struct gt_stack_row *gt_stack_index_find(struct gt_stack_index *index,
                                               const struct gt_event *work)
{
    const struct gt_stack_row *row = index->current ? find_in(index, index->current, work) : NULL;
    row = row ? row : search(index, work);
    if (row || index->is_whole)
        return row;
    index->is_whole = true;
    list_pieces(index);
    return search(index, work);
}

void gt_stack_index_visit(struct gt_stack_index *index, uint64_t first, uint64_t last,
                          void (*visit)(void *context, const struct gt_stack_row *row),
                          void *context)
{
    for (size_t i = first_piece(index, first);
         i < PIECE_COUNT(index) && PIECES(index)[i].first <= last; i++) {
        struct gt_stack_piece *piece = &PIECES(index)[i];
        if (piece->last < first)
            continue;
        for (size_t at = seek(index, piece, first);
             piece->rows && at < piece->count && piece->rows[at].key <= last; at++)
            visit(context, &piece->rows[at]);
    }
}
