/* The reports: each runs an analysis and prints its result. They die on failure. */
#pragma once

#include "decode/analysis/advice.h"
#include "decode/analysis/timeline.h"
#include "decode/analysis/totals.h"
#include "tools/report/report_list.h"
#include "tools/report/table.h"

struct gt_reporter {
    struct gt_job job;
    struct gt_printer printer;
    const struct gt_label **process_names;
    struct gt_filter skipped_frames;
    bool limit_given, is_filtered;
};

static inline struct gt_cell gt_process_cell(const struct gt_reporter *reporter, size_t process)
{
    return gt_label_cell(reporter->process_names[process]);
}

/* Ends the table, and says `if_empty` if it had no rows. */
void gt_end_rows(struct gt_reporter *reporter, const char *if_empty);

typedef void gt_report(struct gt_reporter *reporter);

#define GT_DECLARE_REPORT(function, ...) gt_report function;
GT_REPORTS(GT_DECLARE_REPORT)

/* html.c: runs the report, and leaves a page of it for the printer to write. */
void gt_report_as_page(struct gt_reporter *reporter, gt_report *report, const char *title);

/* Tables that the summary shares with single reports. They leave the table open. */
struct gt_section {
    const char *key, *title;
};
#define GT_ONLY_TABLE ((struct gt_section){"rows"})

void gt_print_named_totals(struct gt_reporter *reporter, struct gt_section section,
                           const struct gt_totals *totals, unsigned classes);
void gt_print_copies(struct gt_reporter *reporter, struct gt_section section,
                     const struct gt_totals *totals);
void gt_print_timeline(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_timeline *timeline);
void gt_print_findings(struct gt_reporter *reporter, struct gt_section section,
                       struct gt_advice *advice);

/* A row's share of `whole`, total, count, mean, median, minimum, maximum and deviation. */
#define GT_STATISTICS(time, whole)                                                         \
    gt_share_cell((time)->total, whole), GT_WHOLE((time)->total), GT_WHOLE((time)->count), \
        GT_SPREAD(time)
#define GT_SPREAD(time)                                             \
    GT_REAL(gt_distribution_mean(time)), GT_REAL((time)->median),   \
        GT_WHOLE(gt_distribution_min(time)), GT_WHOLE((time)->max), \
        GT_REAL(gt_distribution_deviation(time))

static inline struct gt_cell gt_mean_cell(const struct gt_total *row, unsigned sum)
{
    return GT_REAL((double)row->sums[sum] / (double)row->time.count);
}

#define GT_PROCESS_HEADING {"process", "Process", GT_UNIT_NAME}
/* clang-format off */
#define GT_STATISTICS_HEADINGS                    \
    {"percent", "Share", GT_UNIT_PERCENT},        \
    {"total_ns", "Total", GT_UNIT_TIME},          \
    {"count", "Count", GT_UNIT_COUNT},            \
    {"mean_ns", "Mean", GT_UNIT_TIME, 2},         \
    {"median_ns", "Median", GT_UNIT_TIME, 1},     \
    {"min_ns", "Min", GT_UNIT_TIME, 4},           \
    {"max_ns", "Max", GT_UNIT_TIME, 3},           \
    {"stddev_ns", "Deviation", GT_UNIT_TIME, 5}
#define GT_EVENT_HEADINGS                      \
    GT_PROCESS_HEADING,                        \
    {"start", "Start", GT_UNIT_MOMENT},        \
    {"duration_ns", "Duration", GT_UNIT_TIME}
/* clang-format on */
#define GT_NO_WORK "No GPU work is in the trace, or none passes the filters."
#define GT_MERGED_RANGES \
    "There are over 100,000 range names, so some are merged; --all-range-names keeps them apart."
#define GT_NO_CALLS "No API calls are in the trace, or none passes the filters."
#define GT_UNTIMED_WORK "GPU operations without usable times, in no figure: %s"
#define GT_NO_RANGES "No ranges are in the trace, or none passes the filters."

/* Such as "128x1x1"; empty if the source gave none. */
struct gt_dimensions {
    char text[3 * 11];
};
struct gt_dimensions gt_show_dimensions(const uint32_t sizes[3]);
