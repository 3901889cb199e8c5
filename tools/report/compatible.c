/* Five reports under the names and columns that scripts written for Nsight Systems parse. */
#include "decode/analysis/sums.h"
#include "tools/cli.h"
#include "tools/report/reports.h"

/* clang-format off */
#define STATISTICS_HEADINGS(count)                \
    {"Time (%)", NULL, GT_UNIT_PERCENT},          \
    {"Total Time (ns)", "Total", GT_UNIT_TIME},   \
    {count, NULL, GT_UNIT_COUNT},                 \
    SPREAD_HEADINGS("")
#define SPREAD_HEADINGS(prefix)                                  \
    {prefix "Avg (ns)", prefix "Avg", GT_UNIT_TIME, 2},          \
    {prefix "Med (ns)", prefix "Med", GT_UNIT_TIME, 1},          \
    {prefix "Min (ns)", prefix "Min", GT_UNIT_TIME, 4},          \
    {prefix "Max (ns)", prefix "Max", GT_UNIT_TIME, 3},          \
    {prefix "StdDev (ns)", prefix "StdDev", GT_UNIT_TIME, 5}
/* clang-format on */

static struct gt_cell style_of(const struct gt_trait *range)
{
    return GT_TEXT(range->flags & GT_START_END ? "StartEnd" : "PushPop");
}

static void report(struct gt_reporter *reporter, unsigned classes,
                   const struct gt_heading *headings)
{
    struct gt_printer *printer = &reporter->printer;
    struct gt_totals totals = {0};
    gt_check_memory(gt_sum_events(&reporter->job, classes, 0, &totals));
    uint64_t whole = gt_totals_time(&totals, classes);
    gt_table_begin(printer, "rows", NULL, headings);
    for (size_t i = 0; i < gt_totals_count(&totals); i++) {
        const struct gt_total *row = gt_totals_at(&totals, i);
        const struct gt_trait *subject = row->key.subject;
        struct gt_cell first = gt_name_cell(subject);
        char operation[64];
        if (classes == GT_COPIES) {
            snprintf(operation, sizeof(operation), "[CUDA %s]", subject->name->text);
            first = GT_TEXT(operation);
        } else if (classes == GT_RANGES) {
            first = style_of(subject);
        }
        GT_ROW(printer, GT_STATISTICS(&row->time, whole), first, gt_name_cell(subject));
    }
    gt_end_rows(reporter, "No such records are in the trace, or none passes the filters.");
    gt_totals_free(&totals);
}

void gt_report_kern_sum(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        STATISTICS_HEADINGS("Instances"), {"Name", NULL, GT_UNIT_NAME}, {0}};
    report(reporter, GT_KERNELS, headings);
}

void gt_report_api_sum(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        STATISTICS_HEADINGS("Num Calls"), {"Name", NULL, GT_UNIT_NAME}, {0}};
    report(reporter, GT_CALLS, headings);
}

void gt_report_mem_time_sum(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        STATISTICS_HEADINGS("Count"), {"Operation", NULL, GT_UNIT_NAME}, {0}};
    report(reporter, GT_COPIES, headings);
}

void gt_report_nvtx_sum(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {STATISTICS_HEADINGS("Instances"),
                                                 {"Style", NULL, GT_UNIT_WORD, 1},
                                                 {"Range", NULL, GT_UNIT_NAME},
                                                 {0}};
    report(reporter, GT_RANGES, headings);
}

void gt_report_gpu_proj_sum(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        {"Range", NULL, GT_UNIT_NAME},
        {"Style", NULL, GT_UNIT_WORD, 6},
        {"Total Proj Time (ns)", "Proj Total", GT_UNIT_TIME},
        {"Total Range Time (ns)", "Range Total", GT_UNIT_TIME},
        {"Range Instances", "Instances", GT_UNIT_COUNT},
        SPREAD_HEADINGS("Proj "),
        {"Total GPU Ops", NULL, GT_UNIT_COUNT, 2},
        {"Avg GPU Ops", NULL, GT_UNIT_COUNT, 6},
        {"Avg Range Lvl", NULL, GT_UNIT_COUNT, 6},
        {"Avg Num Child", NULL, GT_UNIT_COUNT, 6},
        {0},
    };
    struct gt_totals totals = {0};
    gt_check_memory(gt_sum_projections(&reporter->job, &totals));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < gt_totals_count(&totals); i++) {
        const struct gt_total *row = gt_totals_at(&totals, i);
        GT_ROW(&reporter->printer, gt_name_cell(row->key.subject), style_of(row->key.subject),
               GT_WHOLE(row->time.total), GT_WHOLE(row->sums[GT_SUM_RANGE_TIME]),
               GT_WHOLE(row->time.count), GT_SPREAD(&row->time),
               GT_WHOLE(row->sums[GT_SUM_RANGE_OPERATIONS]),
               gt_mean_cell(row, GT_SUM_RANGE_OPERATIONS), gt_mean_cell(row, GT_SUM_RANGE_LEVELS),
               gt_mean_cell(row, GT_SUM_RANGE_CHILDREN));
    }
    gt_end_rows(reporter, GT_NO_RANGES);
    gt_totals_free(&totals);
}
