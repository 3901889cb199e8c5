/* A self-contained HTML page, built as a list of blocks. They travel as JSON, which the page's
 * script draws, so users' text never becomes markup. These functions die on failure. */
#pragma once

#include <math.h>

#include "writer/base/bytes.h"

/* Numbers are given plain, in nanoseconds and bytes, and shown with units. */
enum gt_page_unit {
    GT_PAGE_ID,
    GT_PAGE_COUNT,
    GT_PAGE_TIME,
    GT_PAGE_MOMENT, /* a timestamp, shown from the page's `origin` */
    GT_PAGE_BYTES,
    GT_PAGE_RATE,
    GT_PAGE_PERCENT,
    GT_PAGE_WORD,
    GT_PAGE_NAME, /* cut to fit; a click on its row shows all of it */
    GT_PAGE_PROSE,
    GT_PAGE_CHANGE, /* a percentage with its sign */
    GT_PAGE_HISTOGRAM,
};

enum gt_page_tone {
    GT_PAGE_PLAIN,
    GT_PAGE_GOOD,
    GT_PAGE_WARNING,
    GT_PAGE_BAD,
};

struct gt_page_column {
    const char *title; /* NULL ends a list */
    enum gt_page_unit unit;
};

/* Set the first three members, and zero the rest. */
struct gt_page {
    const char *title;
    uint64_t origin;
    const char *sides[2]; /* the legend of histograms that have two */

    struct gt_bytes json;
    bool needs_comma;
};

/* Starts a section, which gets a link at the top. One that stays empty is left out. */
void gt_page_section(struct gt_page *page, const char *title);
void gt_page_note(struct gt_page *page, enum gt_page_tone tone, const char *format, ...)
    GT_PRINTF(3);
/* A headline number. Neighbours share a row. */
void gt_page_figure(struct gt_page *page, const char *label, enum gt_page_unit unit, double value);

/* A table that can be sorted and searched. Give its cells row by row, then end it. A table without
 * rows is left out, and so is a column without values. */
void gt_page_table(struct gt_page *page, const struct gt_page_column *columns);
void gt_page_number(struct gt_page *page, double value);   /* NAN for an empty cell */
void gt_page_text(struct gt_page *page, const char *text); /* NULL likewise */
/* Shows `brief`, and `full` on request. A search looks at both. */
void gt_page_name(struct gt_page *page, const char *brief, const char *full);
void gt_page_verdict(struct gt_page *page, enum gt_page_tone tone, const char *text);
void gt_page_table_end(struct gt_page *page);

enum {
    GT_HISTOGRAM_BINS = 40
};

/* Durations, in bins of equal ratio. Values outside the bounds count in the outermost bins. */
struct gt_histogram {
    double low, high, bins_per_log;
    uint64_t counts[GT_HISTOGRAM_BINS];
};

void gt_histogram_start(struct gt_histogram *histogram, uint64_t low, uint64_t high);

static inline void gt_histogram_add(struct gt_histogram *histogram, uint64_t value, uint64_t count)
{
    double ratio = (double)value / histogram->low;
    double bin = ratio > 1 ? log(ratio) * histogram->bins_per_log : 0;
    histogram->counts[(size_t)GT_MIN(bin, GT_HISTOGRAM_BINS - 1)] += count;
}

/* A cell. `second` is NULL, or has the same bounds and is drawn over the first. */
void gt_page_histogram(struct gt_page *page, const struct gt_histogram *first,
                       const struct gt_histogram *second);

/* For other blocks, which page.js draws by their type: open one, give its members' keys and values
 * (the cell functions above write values), and close it with '}'. */
void gt_page_block(struct gt_page *page, const char *type);
void gt_page_key(struct gt_page *page, const char *key);
void gt_page_open(struct gt_page *page, char bracket);
void gt_page_close(struct gt_page *page, char bracket);

/* Appends the whole document to `out`, and frees the page. */
void gt_page_finish(struct gt_page *page, struct gt_bytes *out);
