/* The one screen that `gtrace report` prints by default. */
#include "decode/analysis/sums.h"
#include "tools/cli.h"
#include "tools/report/reports.h"
#include "writer/base/units.h"

enum {
    DEVICE_ROWS = 8,
    KERNEL_ROWS = 5,
    OTHER_ROWS = 3
};

static void describe_job(struct gt_reporter *reporter)
{
    const struct gt_job *job = &reporter->job;
    struct gt_printer *printer = &reporter->printer;
    uint64_t records = 0, lost = 0, incomplete = 0;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_process *process = gt_job_process(job, i);
        records += process->trace.index.records;
        lost += process->trace.index.lost;
        incomplete += !gt_trace_is_complete(&process->trace, gt_process_damaged_places(process));
    }
    gt_print_fact(printer, "records", GT_WHOLE(records));
    if (!gt_is_for_people(printer))
        return;
    char processes[48];
    snprintf(processes, sizeof(processes), "%zu processes", gt_job_size(job));
    gt_print_note(printer, "%s: %s records over %s, %s lost%s",
                  gt_job_size(job) > 1 ? processes : gt_job_process(job, 0)->trace.path,
                  gt_show_count(records).text,
                  gt_show_duration(job->time.last - job->time.first).text,
                  lost ? gt_show_count(lost).text : "none", incomplete ? "; NOT COMPLETE" : "");
}

void gt_report_summary(struct gt_reporter *reporter)
{
    struct gt_printer *printer = &reporter->printer;
    struct gt_totals totals = {0};
    struct gt_timeline timeline;
    struct gt_advice advice;
    gt_timeline_start(&timeline);
    gt_advice_start(&advice);
    struct gt_observer *observers[] = {&timeline.observer, &advice.observer};
    gt_check_memory(gt_sum_events_beside(&reporter->job, GT_WORK | GT_CALLS | GT_RANGES, GT_COPIES,
                                         &totals, observers, GT_COUNT(observers)));
    describe_job(reporter);

    bool brief = gt_is_for_people(printer) && !reporter->limit_given;
    printer->limit = brief ? DEVICE_ROWS : printer->limit;
    gt_print_timeline(reporter, (struct gt_section){"devices", "Devices"}, &timeline);
    gt_end_rows(reporter, GT_NO_WORK);
    if (brief && printer->rows > DEVICE_ROWS)
        gt_print_note(printer, "... and %s more in -r timeline",
                      gt_show_count(printer->rows - DEVICE_ROWS).text);
    printer->limit = brief ? KERNEL_ROWS : printer->limit;
    gt_print_named_totals(reporter, (struct gt_section){"kernels", "Top kernels"}, &totals,
                          GT_KERNELS);
    gt_table_end(printer);
    printer->limit = brief ? OTHER_ROWS : printer->limit;
    gt_print_copies(reporter, (struct gt_section){"copies", "Top copies"}, &totals);
    gt_table_end(printer);
    gt_print_named_totals(reporter, (struct gt_section){"api", "Top API calls"}, &totals, GT_CALLS);
    gt_table_end(printer);
    gt_print_named_totals(reporter, (struct gt_section){"ranges", "Top ranges"}, &totals,
                          GT_RANGES);
    gt_table_end(printer);
    gt_print_findings(reporter, (struct gt_section){"advice", "Advice"}, &advice);
    gt_table_end(printer);
    if (gt_is_for_people(printer) && gt_job_size(&reporter->job) > 1)
        gt_print_note(printer, "-r ranks says whether one process holds up the others.");
    gt_timeline_free(&timeline);
    gt_totals_free(&totals);
}
