/* The reports on gaps between GPU work, with what the CPU ran meanwhile. */
#include "decode/profile/gap_samples.h"
#include "tools/cli.h"
#include "tools/report/reports.h"

#define NO_GAPS "There are no gaps between GPU work."

/* clang-format off */
#define CPU_HEADINGS                                    \
    {"cpu_function", "CPU ran", GT_UNIT_NAME},          \
    {"cpu_percent", "Of samples", GT_UNIT_PERCENT, 2},  \
    {"cpu_samples", NULL, GT_UNIT_COUNT, GT_DATA_ONLY}, \
    {"cpu_thread", "On thread", GT_UNIT_WORD, 3}
/* clang-format on */
#define CPU_CELLS(activity)                                                               \
    gt_label_cell((activity).function),                                                   \
        (activity).function ? gt_share_cell((activity).samples, (activity).all_samples)   \
                            : GT_EMPTY,                                                   \
        GT_WHOLE((activity).all_samples),                                                 \
        (activity).function ? GT_TEXT((activity).on_other_thread ? "other" : "launching") \
                            : GT_EMPTY

constexpr size_t CPU_COLUMNS = 4;

static const char *const causes[] = {"late host", "launch latency", "wait", "unknown"};

struct gap_report {
    struct gt_reporter *reporter;
    struct gt_heading headings[GT_MAX_TABLE_COLUMNS];
    struct gt_gap_samples samples;
};

static void start(struct gap_report *report)
{
    gt_check_memory(gt_gap_samples_start(&report->samples, &report->reporter->job,
                                         &report->reporter->skipped_frames));
    size_t count = 0;
    while (report->headings[count].key)
        count++;
    if (!report->samples.tree.has_stacks)
        report->headings[count - CPU_COLUMNS].key = NULL;
}

static void finish(struct gap_report *report)
{
    gt_check_memory(!report->samples.tree.failed);
    gt_end_rows(report->reporter, NO_GAPS);
    gt_gap_samples_free(&report->samples);
}

static uint64_t group_of(const struct gt_trait *range, uint64_t cause)
{
    return (range ? range->id + (uint64_t)1 : 0) * GT_COUNT(causes) + cause;
}

static void sample_gap(void *samples, size_t process, const struct gt_gap *gap,
                       const struct gt_event *)
{
    gt_gap_samples_add(samples, group_of(gap->range, gap->cause), process, gap);
}

void gt_report_idle(struct gt_reporter *reporter)
{
    struct gap_report report = {reporter,
                                {GT_STATISTICS_HEADINGS,
                                 {"cause", "Cause", GT_UNIT_WORD},
                                 {"range", "Range", GT_UNIT_NAME},
                                 CPU_HEADINGS}};
    struct gt_totals totals = {};
    start(&report);
    gt_check_memory(gt_sum_gaps(&reporter->job, &totals,
                                report.samples.tree.has_stacks ? sample_gap : NULL,
                                &report.samples));
    uint64_t whole = gt_totals_time(&totals, GT_WORK);
    gt_table_begin(&reporter->printer, "rows", NULL, report.headings);
    for (size_t i = 0; i < gt_totals_count(&totals); i++) {
        const struct gt_total *row = gt_totals_at(&totals, i);
        struct gt_gap_activity activity =
            gt_gap_activity(&report.samples, group_of(row->key.range, row->key.tag));
        GT_ROW(&reporter->printer, GT_STATISTICS(&row->time, whole), GT_TEXT(causes[row->key.tag]),
               gt_name_cell(row->key.range), CPU_CELLS(activity));
    }
    finish(&report);
    gt_totals_free(&totals);
}

static void print_gap(void *context, size_t process, const struct gt_gap *gap,
                      const struct gt_event *next)
{
    struct gap_report *report = context;
    struct gt_gap_activity activity = {};
    if (report->samples.tree.has_stacks) {
        gt_gap_samples_clear(&report->samples);
        gt_gap_samples_add(&report->samples, 0, process, gap);
        activity = gt_gap_activity(&report->samples, 0);
    }
    GT_ROW(&report->reporter->printer, gt_process_cell(report->reporter, process),
           GT_WHOLE(gap->start), GT_WHOLE(gap->length), GT_WHOLE(next->trait->device),
           GT_TEXT(causes[gap->cause]), gt_name_cell(gap->range), gt_name_cell(next->trait),
           CPU_CELLS(activity));
}

void gt_report_gaps(struct gt_reporter *reporter)
{
    struct gap_report report = {reporter,
                                {GT_EVENT_HEADINGS,
                                 {"device", "GPU", GT_UNIT_ID},
                                 {"cause", "Cause", GT_UNIT_WORD},
                                 {"range", "Range", GT_UNIT_NAME},
                                 {"next", "Next", GT_UNIT_NAME, 1},
                                 CPU_HEADINGS}};
    start(&report);
    gt_table_begin(&reporter->printer, "rows", NULL, report.headings);
    gt_check_memory(gt_list_gaps(&reporter->job, print_gap, &report));
    finish(&report);
}
