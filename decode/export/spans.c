#include "decode/export/spans.h"

#include <stdlib.h>

#include "decode/open_ranges.h"

/* The spans of one group, and their looks. */
struct gt_span_store {
    size_t queues; /* that still read from it */
    struct gt_look *looks;
    struct gt_span spans[];
};

/* The spans of one thread or stream of a group, which mostly come sorted. */
struct queue {
    const struct gt_span *next, *end;
    struct gt_span_store *store;
};

/* A group being loaded. */
struct load {
    struct gt_spans *spans;
    struct gt_block *block;
    struct gt_group *group;
    struct gt_span_store *store;
    struct gt_sketch sketch;
    const uint64_t *ids, *amounts; /* NULL where the look has the value */
    const uint64_t *varying[GT_MAX_COLUMNS];
    unsigned varying_count;
};

static inline int compare_spans(const void *left, const void *right)
{
    const struct gt_span *a = left, *b = right;
    if (!GT_UNLIKELY(a->start == b->start))
        return a->start < b->start ? -1 : 1;
    int order = gt_order(b->end, a->end);
    return order ? order : gt_order(a->look->figure, b->look->figure);
}

static void free_store(struct gt_span_store *store)
{
    if (store)
        gt_looks_free(store->looks);
    free(store);
}

static const uint64_t *column_of(const struct load *load, unsigned detail)
{
    const struct gt_field *field = load->sketch.fields[detail];
    return field && !field->selector ? gt_group_values(load->group, field) : NULL;
}

static void find_columns(struct load *load)
{
    load->ids = column_of(load, GT_DETAIL_ID);
    load->amounts = column_of(load, GT_DETAIL_AMOUNT);
    for (unsigned i = 0; i < load->group->column_count; i++) {
        const struct gt_block_column *column = &load->group->columns[i];
        bool shapes_look = false;
        for (unsigned detail = 0; detail < GT_DETAIL_COUNT; detail++) {
            const struct gt_field *field = load->sketch.fields[detail];
            shapes_look |=
                field && gt_field_overlaps(field, column->column.offset, column->column.size);
        }
        if (shapes_look && column->values != load->ids && column->values != load->amounts)
            load->varying[load->varying_count++] = column->values;
    }
}

static struct gt_look **variant_slot(struct load *load, size_t row)
{
    struct gt_spans *spans = load->spans;
    uint64_t key[GT_MAX_COLUMNS + 1];
    key[load->varying_count] = load->group->rows.items[row].template;
    for (unsigned i = 0; i < load->varying_count; i++)
        key[i] = load->varying[i][row];
    uint32_t id =
        gt_string_set_add(&spans->variants, key, (load->varying_count + 1) * sizeof(*key), NULL);
    bool fine = id != GT_NO_ID && gt_bytes_cover(&spans->by_variant, (id + 1) * sizeof(void *));
    return fine ? &GT_ITEMS(&spans->by_variant, struct gt_look *)[id] : NULL;
}

static GT_NOINLINE struct gt_look *new_look(struct load *load, size_t row)
{
    uint8_t record[GT_MAX_RECORD_BYTES];
    gt_group_rebuild(load->block, load->group, row, record);
    struct gt_look *look = gt_look_create(
        &load->sketch, record, &load->spans->choice.loader.reader->names, &load->spans->scratch);
    if (look) {
        look->next = load->store->looks;
        load->store->looks = look;
    }
    return look;
}

static inline struct gt_look *look_of(struct load *load, size_t row)
{
    struct gt_look **by_template = GT_ITEMS(&load->spans->by_template, struct gt_look *);
    struct gt_look **slot = load->varying_count
                                ? variant_slot(load, row)
                                : &by_template[load->group->rows.items[row].template];
    if (GT_UNLIKELY(slot && !*slot))
        *slot = new_look(load, row);
    return slot ? *slot : NULL;
}

static void push_queue(struct gt_spans *spans, struct gt_span_store *store, struct gt_span *first,
                       struct gt_span *end)
{
    const struct gt_span *sorted = first + 1;
    while (sorted < end && compare_spans(sorted - 1, sorted) <= 0)
        sorted++;
    if (sorted < end)
        qsort(first, (size_t)(end - first), sizeof(*first), compare_spans);
    size_t at = GT_ITEM_COUNT(&spans->queues, struct queue);
    if (!gt_export_has_memory(spans->choice.export,
                              gt_bytes_extend(&spans->queues, sizeof(struct queue))))
        return;
    struct queue *heap = GT_ITEMS(&spans->queues, struct queue);
    for (; at && compare_spans(first, heap[(at - 1) / 2].next) < 0; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = (struct queue){first, end, store};
    store->queues++;
}

/* False if its times cannot be believed. */
static inline bool settle_times(const struct gt_survey *survey, enum gt_figure figure,
                                struct gt_span *span)
{
    if (GT_UNLIKELY(!span->end)) {
        span->unended = figure == GT_FIGURE_RANGE;
        if (span->unended)
            span->end = GT_MAX(span->start, survey->time.last);
        else if (figure == GT_FIGURE_OTHER)
            span->end = span->start;
    }
    bool astray = survey->process->trace.wrong_clock &&
                  (span->start < survey->time.first || span->start > survey->time.last);
    return gt_times_are_believable(span->start, span->end) && !astray && span->end <= INT64_MAX;
}

struct lane_place {
    uint32_t first, end;
};

/* Fills the store lane by lane. False when memory runs out. */
static bool fill(struct load *load, const uint8_t *chosen)
{
    struct gt_spans *spans = load->spans;
    const struct gt_definitions *definitions = load->block->definitions;
    const struct gt_template_info *infos =
        GT_ITEMS(&definitions->template_infos, struct gt_template_info);
    const struct gt_row *rows = load->group->rows.items;
    size_t count = load->group->rows.count;
    size_t lane_count = definitions->lane_counts[load->group->layout_number];
    struct lane_place *lanes = gt_bytes_zeroed(&spans->lane_ends, lane_count * sizeof(*lanes));
    struct gt_group_times times;
    if (!lanes || !gt_group_unpack_times(load->block, load->group, &times))
        return false;
    for (size_t row = 0; row < count; row++)
        lanes[infos[rows[row].template].lane].end++;
    for (uint32_t lane = 0, at = 0; lane < lane_count; lane++) {
        uint32_t size = lanes[lane].end;
        lanes[lane] = (struct lane_place){at, at};
        at += size;
    }
    bool is_open = gt_layout_is_range_open(load->group->layout);
    for (size_t row = 0; row < count; row++) {
        struct gt_span span = {times.starts[row], is_open ? 0 : times.ends[row]};
        if (!chosen[row])
            continue;
        if (GT_UNLIKELY(!settle_times(spans->choice.survey, load->sketch.figure, &span))) {
            spans->choice.export->untimed++;
            continue;
        }
        span.look = look_of(load, row);
        if (!span.look)
            return false;
        span.id = load->ids ? load->ids[row] : span.look->details[GT_DETAIL_ID];
        span.amount = load->amounts ? load->amounts[row] : span.look->details[GT_DETAIL_AMOUNT];
        load->store->spans[lanes[infos[rows[row].template].lane].end++] = span;
    }
    for (size_t lane = 0; lane < lane_count; lane++)
        if (lanes[lane].first < lanes[lane].end)
            push_queue(spans, load->store, load->store->spans + lanes[lane].first,
                       load->store->spans + lanes[lane].end);
    return true;
}

static void load_group(struct gt_spans *spans, struct gt_block *block, struct gt_group *group)
{
    struct load load = {spans, block, group};
    gt_sketch_layout(&load.sketch, group->layout);
    const uint8_t *chosen =
        load.sketch.figure <= spans->last_figure ? gt_choice_rows(&spans->choice, group) : NULL;
    if (!chosen)
        return;
    find_columns(&load);
    gt_string_set_clear(&spans->variants);
    gt_bytes_clear(&spans->by_variant);
    load.store = malloc(sizeof(*load.store) + group->rows.count * sizeof(struct gt_span));
    if (!gt_export_has_memory(spans->choice.export, load.store))
        return;
    *load.store = (struct gt_span_store){0};
    gt_export_has_memory(spans->choice.export, fill(&load, chosen));
    if (!load.store->queues)
        free_store(load.store);
}

static void load_stop(struct gt_spans *spans, const struct gt_stop *stop)
{
    struct gt_export *export = spans->choice.export;
    struct gt_time_range window = spans->choice.survey->window;
    if (export->filter.has_window &&
        (stop->time.first > window.last || (stop->time.last < window.first && !stop->allocates)))
        return;
    struct gt_block *block = gt_choice_open(&spans->choice, stop->place);
    if (!block)
        return;
    size_t templates = gt_definitions_template_count(block->definitions);
    gt_export_has_memory(export, gt_bytes_zeroed(&spans->by_template, templates * sizeof(void *)));
    for (unsigned i = 0; i < block->group_count && !export->failed; i++)
        if (stop->portions &
            (gt_layout_is_range(block->groups[i].layout) ? GT_PORTION_RANGES : GT_PORTION_REST))
            load_group(spans, block, &block->groups[i]);
}

static bool is_ready(const struct gt_spans *spans)
{
    return spans->queues.size &&
           GT_ITEMS(&spans->queues, struct queue)->next->start < spans->horizon;
}

static GT_NOINLINE bool refill(struct gt_spans *spans)
{
    struct gt_export *export = spans->choice.export;
    const struct gt_survey *survey = spans->choice.survey;
    const struct gt_stop *stops = GT_ITEMS(&survey->stops, struct gt_stop);
    size_t count = GT_ITEM_COUNT(&survey->stops, struct gt_stop);
    while (!is_ready(spans) && spans->next_stop < count && !export->failed) {
        gt_export_progress(export, (size_t)(survey->process - gt_job_process(export->job, 0)),
                           spans->next_stop, count);
        load_stop(spans, &stops[spans->next_stop++]);
        spans->horizon = spans->next_stop < count ? stops[spans->next_stop].time.first : UINT64_MAX;
    }
    return is_ready(spans) && !export->failed;
}

const struct gt_span *gt_spans_next(struct gt_spans *spans)
{
    if (GT_UNLIKELY(spans->spent)) {
        free_store(spans->spent);
        spans->spent = NULL;
    }
    if (GT_UNLIKELY(!is_ready(spans)) && !refill(spans))
        return NULL;
    struct queue *heap = GT_ITEMS(&spans->queues, struct queue), moved = heap[0];
    size_t count = GT_ITEM_COUNT(&spans->queues, struct queue), at = 0;
    const struct gt_span *span = moved.next++;
    if (GT_UNLIKELY(moved.next == moved.end)) {
        spans->spent = --moved.store->queues ? NULL : moved.store;
        spans->queues.size -= sizeof(moved);
        moved = heap[--count];
    }
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && compare_spans(heap[child + 1].next, heap[child].next) < 0;
        if (compare_spans(heap[child].next, moved.next) >= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return span;
}

void gt_spans_free(struct gt_spans *spans)
{
    struct gt_bytes *owned[] = {&spans->queues, &spans->by_template, &spans->by_variant,
                                &spans->lane_ends, &spans->scratch};
    struct queue *queues = GT_ITEMS(&spans->queues, struct queue);
    for (size_t i = 0; i < GT_ITEM_COUNT(&spans->queues, struct queue); i++)
        if (!--queues[i].store->queues)
            free_store(queues[i].store);
    free_store(spans->spent);
    for (size_t i = 0; i < GT_COUNT(owned); i++)
        gt_bytes_free(owned[i]);
    gt_string_set_free(&spans->variants);
    gt_choice_free(&spans->choice);
}
