/* The page's tables: totals by name with their histograms, and any table that a report prints. */
#pragma once

#include "tools/page/page.h"
#include "tools/report/reports.h"

/* Histograms for the rows of `totals` that the page has room for. */
struct gt_histograms {
    struct gt_observer observer;
    const struct gt_totals *totals; /* by name, and copies by shape */
    struct gt_bytes by_trait;       /* struct gt_histogram *, or NULL */
};

/* Then replay with its observer. */
void gt_histograms_start(struct gt_histograms *histograms, const struct gt_totals *totals);
void gt_histograms_free(struct gt_histograms *histograms);
/* `classes` is GT_KERNELS, GT_COPIES, GT_CALLS or GT_RANGES. `limit` is 0 for as many as fit. */
void gt_page_totals(struct gt_page *page, const struct gt_histograms *histograms, unsigned classes,
                    uint64_t limit);

/* Takes the table that the reporter prints between these two calls onto the page. */
struct gt_borrowed_table {
    struct gt_page *page;
    struct gt_printer *printer;
    uint64_t usual_limit, shown;
    size_t full; /* the size of the page at which it takes no more rows */
};

void gt_borrow_table(struct gt_borrowed_table *borrowed, struct gt_page *page,
                     struct gt_printer *printer);
/* Returns its number of rows. */
uint64_t gt_return_table(struct gt_borrowed_table *borrowed);
