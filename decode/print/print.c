#include "decode/print/print.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/open_ranges.h"
#include "decode/print/line.h"
#include "decode/print/outlet.h"
#include "decode/print/unended.h"
#include "decode/stacks/symbols.h"

struct entry {
    uint64_t start;
    uint16_t layout, row;
};

struct printer {
    struct gt_line line;
    struct gt_selection selection;
    struct gt_outlet outlet;
    struct gt_print_result result;

    bool pairs_ranges;
    struct gt_open_ranges open_ranges;
    struct gt_unended_layouts unended;

    uint64_t last_generation, kinds_generation;
    unsigned kinds_checked;

    uint8_t passed[GT_MAX_CHUNK_RECORDS]; /* from each group's `first_row` */
    struct entry entries[GT_MAX_CHUNK_RECORDS];
};

static void fail(struct printer *printer, int error)
{
    if (!printer->outlet.error)
        printer->outlet.error = error;
}

static bool is_held_back(const struct printer *printer, const struct gt_group *group)
{
    return printer->pairs_ranges && gt_layout_is_range_open(group->layout);
}

static bool select_group(struct printer *printer, struct gt_block *block, struct gt_group *group)
{
    uint8_t *passed = printer->passed + group->first_row;
    if (!gt_filter_admits_layout(printer->selection.filter, group->layout)) {
        memset(passed, 0, group->rows.count);
        return true;
    }
    const uint8_t *selected = gt_selection_rows(&printer->selection, group);
    if (!selected)
        return false;
    memcpy(passed, selected, group->rows.count);
    if (!memchr(passed, 1, group->rows.count))
        return true;
    if (!gt_line_prepare(&printer->line, group))
        fail(printer, ENOMEM);
    return gt_group_unpack(block, group);
}

static void save_open_range(void *context, const struct gt_group *group, size_t row,
                            struct gt_bytes *out)
{
    struct printer *printer = context;
    if (printer->outlet.error || !printer->passed[group->first_row + row])
        return;
    struct gt_group as_range = *group;
    as_range.layout = gt_unended_layout(&printer->unended, printer->line.reader, group);
    if (as_range.layout)
        gt_line_print(&printer->line, &as_range, row, out);
    if (!as_range.layout || out->failed)
        fail(printer, printer->line.too_long ? EMSGSIZE : ENOMEM);
}

static void print_open_range(void *context, struct gt_view line)
{
    struct printer *printer = context;
    gt_bytes_put(&printer->outlet.pending, line.data, line.size);
    gt_outlet_write_if_full(&printer->outlet);
}

static bool hold_back_open_ranges(struct printer *printer, struct gt_block *block)
{
    if (printer->pairs_ranges && !gt_open_ranges_read(&printer->open_ranges, block))
        return false;
    for (const struct gt_group *group = block->groups; group < block->groups + block->group_count;
         group++)
        if (is_held_back(printer, group))
            memset(printer->passed + group->first_row, 0, group->rows.count);
    return true;
}

static size_t list_entries(struct printer *printer, const struct gt_block *block)
{
    uint32_t next_rows[GT_MAX_LAYOUTS] = {0};
    struct entry *entry = printer->entries;
    for (size_t position = 0; position < block->count; position++) {
        const struct gt_group *group = gt_block_group_at(block, position);
        uint32_t row = next_rows[group->layout_number]++;
        entry->layout = (uint16_t)group->layout_number;
        entry->row = (uint16_t)row;
        entry += printer->passed[group->first_row + row] != 0;
    }
    return (size_t)(entry - printer->entries);
}

static uint64_t place_in_time(const struct gt_group *group, size_t row)
{
    bool timed = group->column_count && group->columns[0].column.coding == GT_CODING_START;
    if (timed && group->columns[0].values[row])
        return group->columns[0].values[row];
    return group->layout->category == GT_CATEGORY_DESCRIPTION ? 0 : UINT64_MAX;
}

static int by_start(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return left->layout != right->layout ? left->layout - right->layout : left->row - right->row;
}

static void sort_entries(const struct gt_block *block, struct entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entries[i].start = place_in_time(block->by_layout[entries[i].layout], entries[i].row);
    qsort(entries, count, sizeof(*entries), by_start);
}

static bool print_block(struct printer *printer, struct gt_block *block)
{
    for (unsigned i = 0; i < block->group_count; i++)
        if (!select_group(printer, block, &block->groups[i]))
            return false;
    if (!gt_clock_steps_read(&printer->result.clock_steps, block) ||
        !hold_back_open_ranges(printer, block))
        return false;
    size_t count = list_entries(printer, block);
    struct entry *entries = printer->entries;
    if (printer->line.format->in_time_order)
        sort_entries(block, entries, count);
    for (size_t i = 0; i < count && !printer->outlet.error; i++) {
        gt_line_print(&printer->line, block->by_layout[entries[i].layout], entries[i].row,
                      &printer->outlet.pending);
        if (GT_UNLIKELY(printer->line.too_long))
            fail(printer, EMSGSIZE);
        gt_outlet_write_if_full(&printer->outlet);
    }
    return true;
}

static void find_kinds(struct printer *printer)
{
    const struct gt_print_options *options = printer->line.options;
    const struct gt_reader *reader = printer->line.reader;
    if (printer->kinds_generation != reader->generation)
        printer->kinds_checked = 0;
    printer->kinds_generation = reader->generation;
    for (; printer->kinds_checked < reader->definitions.layout_count; printer->kinds_checked++)
        gt_filter_find_kinds(options->filter, reader->definitions.layouts[printer->kinds_checked],
                             options->kinds_found);
}

/* False at the trace's end. */
static bool await_more(struct printer *printer)
{
    struct gt_follower *follower = printer->line.options->follower;
    struct gt_reader *reader = printer->line.reader;
    gt_outlet_write(&printer->outlet);
    if (!follower || printer->outlet.error || !gt_follower_wait(follower, reader->scanner.offset))
        return false;
    gt_reader_catch_up(reader);
    return true;
}

static void print_all(struct printer *printer)
{
    struct gt_line *line = &printer->line;
    do {
        for (struct gt_block *block;
             !printer->outlet.error && (block = gt_reader_next(line->reader));) {
            if (line->options->kinds_found)
                find_kinds(printer);
            if (line->options->follower)
                gt_symbols_learn(line->reader);
            if (!print_block(printer, block))
                gt_reader_reject_block(line->reader);
        }
    } while (await_more(printer));
    gt_open_ranges_finish(&printer->open_ranges);
}

/* Returns the damaged places. */
static uint64_t print_trace(struct printer *printer, const struct gt_trace *trace)
{
    struct gt_reader *reader = printer->line.reader = gt_reader_create(trace);
    if (!reader) {
        fail(printer, ENOMEM);
        return 0;
    }
    /* So that nothing cached for the trace before is taken for this one's. */
    reader->generation = printer->last_generation + 1;
    printer->result.clock_steps.has_previous = false;
    gt_selection_start(&printer->selection, printer->line.options->filter, reader);
    print_all(printer);
    uint64_t damaged_places = gt_reader_damaged_places(reader);
    printer->last_generation = reader->generation;
    gt_selection_free(&printer->selection);
    gt_reader_destroy(reader);
    return damaged_places;
}

struct gt_print_result gt_print_traces(const struct gt_trace *traces, size_t count,
                                       const struct gt_print_options *options, int out,
                                       uint64_t *damaged_places)
{
    static const struct gt_line_format *const formats[] = {
        [GT_PRINT_TEXT] = &gt_text_format,
        [GT_PRINT_JSONL] = &gt_jsonl_format,
        [GT_PRINT_CSV] = &gt_csv_format,
    };
    struct printer *printer = calloc(1, sizeof(*printer));
    if (!printer)
        return (struct gt_print_result){.error = ENOMEM};
    struct gt_line *line = &printer->line;
    line->format = formats[options->format];
    line->options = options;
    line->traces = traces;
    line->trace_count = count;
    printer->pairs_ranges = !gt_filter_names_kind(options->filter, "range_open");
    printer->open_ranges = (struct gt_open_ranges){save_open_range, print_open_range, printer};
    gt_outlet_start(&printer->outlet, out);
    if (line->format->begin && !line->format->begin(line, &printer->outlet.pending))
        fail(printer, ENOMEM);
    for (size_t i = 0; i < count && !printer->outlet.error; i++) {
        damaged_places[i] = print_trace(printer, &traces[i]);
        printer->result.damaged_places += damaged_places[i];
    }
    gt_outlet_write(&printer->outlet);
    struct gt_print_result result = printer->result;
    result.error = printer->outlet.error;
    gt_unended_layouts_free(&printer->unended);
    gt_line_free(line);
    gt_outlet_free(&printer->outlet);
    free(printer);
    return result;
}
