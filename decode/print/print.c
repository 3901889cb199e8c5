#include "decode/print/print.h"

#include <errno.h>
#include <stdlib.h>

#include "decode/print/line.h"

/* Small enough to stay in the processor's cache between being filled and being written. */
#define WRITE_SIZE GT_KIB(128)

struct entry {
    uint64_t start;
    uint16_t group, row;
};

struct printer {
    struct gt_line line;
    struct gt_selection selection;
    struct gt_bytes pending;
    FILE *out;
    struct gt_print_result result;

    uint8_t passed[GT_MAX_CHUNK_RECORDS + GT_MAX_LAYOUTS]; /* from each group's `first_row` */
    struct entry entries[GT_MAX_CHUNK_RECORDS];
};

static void write_pending(struct printer *printer)
{
    struct gt_bytes *pending = &printer->pending;
    if (printer->result.error)
        return;
    if (pending->failed)
        printer->result.error = ENOMEM;
    else if (pending->size && fwrite(pending->data, pending->size, 1, printer->out) != 1)
        printer->result.error = errno;
    gt_bytes_clear(pending);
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
        printer->result.error = ENOMEM;
    return gt_group_unpack(block, group);
}

static size_t list_entries(struct printer *printer, const struct gt_block *block)
{
    uint32_t next_rows[GT_MAX_LAYOUTS] = {0};
    struct entry *entry = printer->entries;
    for (size_t position = 0; position < block->count; position++) {
        const struct gt_group *group = gt_block_group_at(block, position);
        uint32_t row = next_rows[group->layout_number]++;
        if (!printer->passed[group->first_row + row])
            continue;
        bool timed = group->column_count && group->columns[0].column.coding == GT_CODING_START;
        uint64_t untimed_place =
            group->layout->category == GT_CATEGORY_DESCRIPTION ? 0 : UINT64_MAX;
        uint64_t start = timed ? group->columns[0].values[row] : 0;
        *entry++ = (struct entry){start ? start : untimed_place, (uint16_t)(group - block->groups),
                                  (uint16_t)row};
    }
    return (size_t)(entry - printer->entries);
}

static int by_start(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return left->group != right->group ? left->group - right->group : left->row - right->row;
}

static void print_block(struct printer *printer, struct gt_block *block)
{
    for (unsigned i = 0; i < block->group_count; i++) {
        if (!select_group(printer, block, &block->groups[i])) {
            gt_reader_reject_block(printer->line.reader);
            return;
        }
    }
    size_t count = list_entries(printer, block);
    struct entry *entries = printer->entries;
    if (printer->line.format->in_time_order)
        qsort(entries, count, sizeof(*entries), by_start);
    for (size_t i = 0; i < count && !printer->result.error; i++) {
        gt_line_print(&printer->line, &block->groups[entries[i].group], entries[i].row,
                      &printer->pending);
        if (printer->pending.size >= WRITE_SIZE)
            write_pending(printer);
    }
    printer->result.printed += count;
}

static void print_all(struct printer *printer)
{
    struct gt_line *line = &printer->line;
    if (line->format->begin && !line->format->begin(line, &printer->pending))
        printer->result.error = ENOMEM;
    for (struct gt_block *block; !printer->result.error && (block = gt_reader_next(line->reader));)
        print_block(printer, block);
    write_pending(printer);
    if (!printer->result.error && fflush(printer->out))
        printer->result.error = errno;
    printer->result.damaged_places = gt_reader_damaged_places(line->reader);
}

struct gt_print_result gt_print_trace(const struct gt_trace *trace,
                                      const struct gt_print_options *options, FILE *out)
{
    static const struct gt_line_format *const formats[] = {
        [GT_PRINT_TEXT] = &gt_text_format,
        [GT_PRINT_JSONL] = &gt_jsonl_format,
        [GT_PRINT_CSV] = &gt_csv_format,
    };
    struct gt_print_result result = {.error = ENOMEM};
    struct printer *printer = calloc(1, sizeof(*printer));
    struct gt_reader *reader = gt_reader_create(trace);
    if (printer && reader) {
        printer->out = out;
        printer->line.format = formats[options->format];
        printer->line.options = options;
        printer->line.reader = reader;
        gt_selection_start(&printer->selection, options->filter, reader);
        print_all(printer);
        result = printer->result;
        gt_selection_free(&printer->selection);
        gt_line_free(&printer->line);
        gt_bytes_free(&printer->pending);
    }
    gt_reader_destroy(reader);
    free(printer);
    return result;
}
