#include "tools/report/page_tables.h"

#include <stdlib.h>

#include "decode/analysis/sums.h"
#include "tools/cli.h"
#include "tools/report/lanes.h"
#include "writer/base/units.h"

enum {
    MAX_ROWS = 2000,
    BRIEF_LIMIT = 200,
    FULL_LIMIT = 4000,
};

#define TABLE_BUDGET GT_KIB(640)

static const struct gt_trait *subject_of(const struct gt_trait *trait)
{
    return gt_is(trait, GT_COPIES) ? trait->by_shape : trait->by_name;
}

static struct gt_histogram *histogram_of(const struct gt_histograms *histograms,
                                         const struct gt_trait *subject)
{
    return subject->id < GT_ITEM_COUNT(&histograms->by_trait, void *)
               ? GT_ITEMS(&histograms->by_trait, struct gt_histogram *)[subject->id]
               : NULL;
}

static void add_event(void *self, const struct gt_event *event)
{
    struct gt_histogram *histogram = histogram_of(self, subject_of(event->trait));
    if (histogram && event->end != GT_STILL_OPEN)
        gt_histogram_add(histogram, event->end - event->start, 1);
}

static void add_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    add_event(self, work);
}

static void add_call(void *self, const struct gt_call *call)
{
    add_event(self, call->event);
}

void gt_histograms_start(struct gt_histograms *histograms, const struct gt_totals *totals)
{
    *histograms = (struct gt_histograms){{GT_WORK | GT_CALLS | GT_RANGES, .work = add_work,
                                          .call = add_call, .range_begins = add_event},
                                         totals};
    size_t rows[GT_CLASS_COUNT] = {0};
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        const struct gt_total *row = gt_totals_at(totals, i);
        const struct gt_trait *subject = row->key.subject;
        if (rows[subject->class]++ >= MAX_ROWS)
            continue;
        struct gt_histogram **all =
            gt_bytes_cover(&histograms->by_trait, (subject->id + 1) * sizeof(void *));
        gt_check_memory(all);
        all[subject->id] = malloc(sizeof(struct gt_histogram));
        gt_check_memory(all[subject->id]);
        gt_histogram_start(all[subject->id], gt_distribution_min(&row->time), row->time.max);
    }
}

void gt_histograms_free(struct gt_histograms *histograms)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&histograms->by_trait, void *); i++)
        free(GT_ITEMS(&histograms->by_trait, void *)[i]);
    gt_bytes_free(&histograms->by_trait);
}

static void put_total(struct gt_page *page, const struct gt_total *row, uint64_t whole,
                      const struct gt_histogram *histogram)
{
    const struct gt_trait *subject = row->key.subject;
    const struct gt_distribution *time = &row->time;
    struct gt_bytes brief = {0}, full = {0};
    gt_page_name(page, gt_page_label(&brief, subject, true, BRIEF_LIMIT),
                 gt_page_label(&full, subject, false, FULL_LIMIT));
    gt_page_text(page, subject->memory ? subject->memory->text : NULL);
    double total = (double)time->total;
    double bytes = gt_is(subject, GT_COPIES) ? (double)row->sums[GT_SUM_AMOUNT] : NAN;
    double numbers[] = {
        100 * total / (double)whole, total,        (double)time->count,
        gt_distribution_mean(time),  time->median, (double)gt_distribution_min(time),
        (double)time->max,           bytes,        bytes * 1e9 / total};
    for (size_t i = 0; i < GT_COUNT(numbers); i++)
        gt_page_number(page, numbers[i]);
    gt_page_histogram(page, histogram, NULL);
    gt_bytes_free(&brief);
    gt_bytes_free(&full);
}

static void say_if_cut(struct gt_page *page, uint64_t shown, uint64_t rows)
{
    if (shown < rows)
        gt_page_note(page, GT_PAGE_WARNING,
                     "The page holds the first %s of %s rows. Other formats have them all.",
                     gt_show_count(shown).text, gt_show_count(rows).text);
}

static uint64_t row_limit(uint64_t wanted)
{
    return wanted && wanted < MAX_ROWS ? wanted : MAX_ROWS;
}

void gt_page_totals(struct gt_page *page, const struct gt_histograms *histograms, unsigned classes,
                    uint64_t limit)
{
    static const struct gt_page_column columns[] = {
        {"Name", GT_PAGE_NAME},
        {"Memory", GT_PAGE_WORD},
        {"Share", GT_PAGE_PERCENT},
        {"Total", GT_PAGE_TIME},
        {"Count", GT_PAGE_COUNT},
        {"Mean", GT_PAGE_TIME},
        {"Median", GT_PAGE_TIME},
        {"Min", GT_PAGE_TIME},
        {"Max", GT_PAGE_TIME},
        {"Bytes", GT_PAGE_BYTES},
        {"Bandwidth", GT_PAGE_RATE},
        {"Durations", GT_PAGE_HISTOGRAM},
        {0},
    };
    const struct gt_totals *totals = histograms->totals;
    uint64_t whole = gt_totals_time(totals, classes), rows = 0, shown = 0;
    size_t full = page->json.size + TABLE_BUDGET;
    gt_page_table(page, columns);
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        const struct gt_total *row = gt_totals_at(totals, i);
        if (gt_is(row->key.subject, classes) && rows++ < row_limit(limit) &&
            page->json.size < full) {
            put_total(page, row, whole, histogram_of(histograms, row->key.subject));
            shown++;
        }
    }
    gt_page_table_end(page);
    say_if_cut(page, shown, rows);
}

static bool is_process(const struct gt_heading *heading)
{
    return !strcmp(heading->key, "process");
}

static bool is_shown(const struct gt_printer *printer, const struct gt_heading *heading)
{
    return heading->spare != GT_DATA_ONLY && !(printer->one_process && is_process(heading));
}

static void put_columns(struct gt_page *page, const struct gt_printer *printer)
{
    static const enum gt_page_unit units[] = {
        [GT_UNIT_ID] = GT_PAGE_ID,           [GT_UNIT_COUNT] = GT_PAGE_COUNT,
        [GT_UNIT_TIME] = GT_PAGE_TIME,       [GT_UNIT_MOMENT] = GT_PAGE_MOMENT,
        [GT_UNIT_BYTES] = GT_PAGE_BYTES,     [GT_UNIT_RATE] = GT_PAGE_RATE,
        [GT_UNIT_PERCENT] = GT_PAGE_PERCENT, [GT_UNIT_WORD] = GT_PAGE_WORD,
        [GT_UNIT_NAME] = GT_PAGE_NAME,       [GT_UNIT_PROSE] = GT_PAGE_PROSE,
    };
    struct gt_page_column columns[GT_MAX_TABLE_COLUMNS + 1] = {}, *column = columns;
    for (const struct gt_heading *heading = printer->headings; heading->key; heading++)
        if (is_shown(printer, heading))
            *column++ =
                (struct gt_page_column){heading->title ? heading->title : heading->key,
                                        is_process(heading) ? GT_PAGE_WORD : units[heading->unit]};
    gt_page_table(page, columns);
}

static void put_label(struct gt_page *page, struct gt_cell cell)
{
    struct gt_trait subject = {cell.label, .class = GT_KERNEL};
    struct gt_bytes brief = {}, full = {};
    gt_page_name(page, gt_page_label(&brief, &subject, cell.type == GT_CELL_SYMBOL, BRIEF_LIMIT),
                 gt_page_label(&full, &subject, false, FULL_LIMIT));
    gt_bytes_free(&brief);
    gt_bytes_free(&full);
}

static void put_cell(struct gt_page *page, struct gt_cell cell)
{
    if (cell.type == GT_CELL_WHOLE || cell.type == GT_CELL_REAL)
        gt_page_number(page, cell.type == GT_CELL_WHOLE ? (double)cell.whole : cell.real);
    else if (cell.type == GT_CELL_LABEL || cell.type == GT_CELL_SYMBOL)
        put_label(page, cell);
    else
        gt_page_text(page, cell.type == GT_CELL_TEXT ? cell.text : NULL);
}

static void take_row(void *context, const struct gt_cell *cells)
{
    struct gt_borrowed_table *borrowed = context;
    const struct gt_printer *printer = borrowed->printer;
    if (borrowed->page->json.size >= borrowed->full)
        return;
    if (!borrowed->shown++)
        put_columns(borrowed->page, printer);
    for (size_t i = 0; i < printer->column_count; i++)
        if (is_shown(printer, &printer->headings[i]))
            put_cell(borrowed->page, cells[i]);
}

void gt_borrow_table(struct gt_borrowed_table *borrowed, struct gt_page *page,
                     struct gt_printer *printer)
{
    *borrowed = (struct gt_borrowed_table){page, printer, printer->limit,
                                           .full = page->json.size + TABLE_BUDGET};
    printer->limit = row_limit(printer->limit);
    printer->row_sink = take_row;
    printer->sink_context = borrowed;
}

uint64_t gt_return_table(struct gt_borrowed_table *borrowed)
{
    struct gt_printer *printer = borrowed->printer;
    printer->limit = borrowed->usual_limit;
    printer->row_sink = NULL;
    if (borrowed->shown)
        gt_page_table_end(borrowed->page);
    say_if_cut(borrowed->page, borrowed->shown, printer->rows);
    return printer->rows;
}
