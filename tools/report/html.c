/* gtrace report --format html. */
#include <stdlib.h>

#include "decode/analysis/steps.h"
#include "decode/analysis/sums.h"
#include "tools/cli.h"
#include "tools/report/flame.h"
#include "tools/report/lanes.h"
#include "tools/report/page_tables.h"
#include "tools/report/profile_reports.h"
#include "tools/report/ranks.h"
#include "writer/base/units.h"

enum {
    MAX_STEP_BARS = 600,
    TIMELINE_PROCESSES = 8,
    NAMED_FLAWS = 5,
};

#define NO_ROWS "This report has no rows."

/* Ends the table that `printing` begins, and puts it on the page. */
#define PUT_TABLE(page, reporter, printing)                     \
    do {                                                        \
        struct gt_borrowed_table borrowed;                      \
        gt_borrow_table(&borrowed, page, &(reporter)->printer); \
        printing;                                               \
        gt_table_end(&(reporter)->printer);                     \
        gt_return_table(&borrowed);                             \
    } while (0)

/* Call it once the job has been read, as reading finds the damage. */
static void put_flaws(struct gt_page *page, const struct gt_reporter *reporter)
{
    uint64_t flawed = 0, untimed = 0;
    for (size_t i = 0; i < gt_job_size(&reporter->job); i++) {
        const struct gt_process *process = gt_job_process(&reporter->job, i);
        uint64_t damage = gt_process_damaged_places(process);
        untimed += gt_process_untimed_work(process);
        if (gt_trace_is_complete(&process->trace, damage) || ++flawed > NAMED_FLAWS)
            continue;
        struct gt_bytes why = {0};
        gt_trace_explain(&process->trace, damage, &why);
        gt_check_memory(!why.failed);
        gt_page_note(page, GT_PAGE_BAD, "%s is not complete: %.*s",
                     reporter->process_names[i]->text, (int)why.size, (char *)why.data);
        gt_bytes_free(&why);
    }
    if (flawed > NAMED_FLAWS)
        gt_page_note(page, GT_PAGE_BAD, "%s more traces are not complete.",
                     gt_show_count(flawed - NAMED_FLAWS).text);
    if (untimed)
        gt_page_note(page, GT_PAGE_WARNING, GT_UNTIMED_WORK, gt_show_count(untimed).text);
    if (reporter->job.catalog.range_names != GT_RANGES_WITH_NAMES)
        gt_page_note(page, GT_PAGE_WARNING, GT_MERGED_RANGES);
    if (reporter->is_filtered)
        gt_page_note(page, GT_PAGE_WARNING, "Filters chose a part of the trace for this page.");
}

static void put_figures(struct gt_page *page, const struct gt_job *job,
                        const struct gt_timeline *timeline, const struct gt_totals *totals)
{
    struct gt_device_time sum = gt_timeline_sum(timeline);
    uint64_t records = 0, kernels = 0;
    for (size_t i = 0; i < gt_job_size(job); i++)
        records += gt_job_process(job, i)->trace.index.records;
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        const struct gt_total *row = gt_totals_at(totals, i);
        kernels += gt_is(row->key.subject, GT_KERNELS) ? row->time.count : 0;
    }
    size_t devices = GT_ITEM_COUNT(&timeline->devices, struct gt_device_time);
    gt_page_figure(page, "Records", GT_PAGE_COUNT, (double)records);
    gt_page_figure(page, devices > 1 ? "Mean GPU span" : "GPU span", GT_PAGE_TIME,
                   (double)sum.total / (double)devices);
    gt_page_figure(page, "GPU busy", GT_PAGE_PERCENT, 100 * (double)sum.busy / (double)sum.total);
    gt_page_figure(page, "Kernels", GT_PAGE_COUNT, (double)kernels);
    gt_page_figure(page, "In kernels", GT_PAGE_TIME, (double)gt_totals_time(totals, GT_KERNELS));
    if (sum.communication)
        gt_page_figure(page, "Exposed communication", GT_PAGE_PERCENT,
                       100 * (double)sum.exposed_communication / (double)sum.total);
}

struct step_bar {
    double values[3]; /* the number, time and busy time of the slowest step that it stands for */
};

/* With `bars` NULL it only returns the highest step number. */
static size_t fill_bars(const struct gt_steps *steps, struct step_bar *bars, size_t group)
{
    const struct gt_step *list = GT_ITEMS(&steps->list, struct gt_step);
    size_t highest = 0;
    for (size_t i = 0, number = 0; i < GT_ITEM_COUNT(&steps->list, struct gt_step); i++) {
        number = i && list[i].process == list[i - 1].process ? number : 0;
        if (list[i].phase != GT_PHASE_STEP)
            continue;
        double time = (double)(list[i].time.last - list[i].time.first);
        if (bars && time >= bars[number / group].values[1])
            bars[number / group] =
                (struct step_bar){{(double)number + 1, time, (double)list[i].busy}};
        number++;
        highest = GT_MAX(highest, number);
    }
    return highest;
}

static void put_steps(struct gt_page *page, const struct gt_job *job, const struct gt_steps *steps)
{
    static const char *const keys[] = {"numbers", "times", "busy"};
    size_t count = fill_bars(steps, NULL, 1), group = (count + MAX_STEP_BARS - 1) / MAX_STEP_BARS;
    if (!count)
        return;
    struct step_bar bars[MAX_STEP_BARS] = {0};
    fill_bars(steps, bars, group);
    gt_page_block(page, "steps");
    gt_page_key(page, "group");
    gt_page_number(page, (double)group);
    for (size_t key = 0; key < GT_COUNT(keys); key++) {
        gt_page_key(page, keys[key]);
        gt_page_open(page, '[');
        for (size_t i = 0; i * group < count; i++)
            gt_page_number(page, bars[i].values[key]);
        gt_page_close(page, ']');
    }
    gt_page_close(page, '}');

    const struct gt_step *list = GT_ITEMS(&steps->list, struct gt_step);
    const struct gt_trait *marker =
        GT_ITEMS(&steps->rules, struct gt_step_rule)[list->process].marker;
    bool inferred = gt_is(marker, GT_KERNELS), has_more = false;
    for (size_t i = 0; i < GT_ITEM_COUNT(&steps->list, struct gt_step); i++)
        has_more |= list[i].phase == GT_PHASE_MORE_STEPS;
    gt_page_note(page, GT_PAGE_PLAIN, "%s%s step%s, %s%.200s.%s", has_more ? "The first " : "",
                 gt_show_count(count).text, count == 1 ? "" : "s",
                 inferred ? "inferred from the repeating launch sequence" : "from the range ",
                 inferred ? "" : marker->name->text,
                 gt_job_size(job) > 1 ? " Each bar is of the slowest process." : "");
    if (group > 1)
        gt_page_note(page, GT_PAGE_WARNING, "Aggregated: each bar is the slowest of %zu steps.",
                     group);
}

static void put_ranks(struct gt_page *page, struct gt_reporter *reporter,
                      const struct gt_rank_findings *ranks)
{
    gt_page_section(page, "Ranks");
    gt_page_note(page, ranks->all_aligned ? GT_PAGE_PLAIN : GT_PAGE_WARNING, "%s %s",
                 (char *)ranks->presence.data, (char *)ranks->clocks.data);
    gt_page_note(page, ranks->stragglers ? GT_PAGE_BAD : GT_PAGE_PLAIN, "%s",
                 (char *)ranks->verdict.data);
    PUT_TABLE(page, reporter, gt_print_lateness(reporter, GT_ONLY_TABLE, ranks));
    if (ranks->found.excesses.size)
        gt_page_note(page, GT_PAGE_PLAIN, "Kernels that take longer there:");
    PUT_TABLE(page, reporter, gt_print_excesses(reporter, GT_ONLY_TABLE, ranks));
}

/* Up to half are stragglers, and the rest the first processes. The caller frees it. */
static bool *choose_processes(size_t count, const struct gt_rank_findings *ranks)
{
    bool *shown = calloc(count, sizeof(*shown));
    gt_check_memory(shown);
    size_t chosen = 0;
    for (size_t i = 0; ranks->stragglers && i < count && chosen < TIMELINE_PROCESSES / 2; i++)
        chosen += shown[i] = gt_lateness_of(ranks, i)->is_straggler;
    for (size_t i = 0; i < count && chosen < TIMELINE_PROCESSES; i++) {
        chosen += !shown[i];
        shown[i] = true;
    }
    return shown;
}

static void put_tables(struct gt_page *page, const struct gt_histograms *histograms, uint64_t limit)
{
    static const struct {
        const char *title;
        unsigned classes;
    } tables[] = {{"Kernels", GT_KERNELS},
                  {"Copies", GT_COPIES},
                  {"API calls", GT_CALLS},
                  {"Ranges", GT_RANGES}};
    for (size_t i = 0; i < GT_COUNT(tables); i++) {
        gt_page_section(page, tables[i].title);
        gt_page_totals(page, histograms, tables[i].classes, limit);
    }
}

/* These two return whether they had anything to show. */
static bool put_callers(struct gt_page *page, struct gt_reporter *reporter)
{
    struct gt_tree tree;
    gt_weigh_for_report(reporter, gt_weigh_launches, &tree);
    gt_page_section(page, "Callers");
    gt_page_flame(page, &tree, GT_PAGE_TIME);
    PUT_TABLE(page, reporter, gt_print_callers(reporter, &tree));
    gt_tree_free(&tree);
    return tree.count;
}

static bool put_samples(struct gt_page *page, struct gt_reporter *reporter)
{
    struct gt_sample_event event = gt_sample_event_of(&reporter->job);
    struct gt_tree tree;
    gt_page_section(page, "CPU");
    if (!event.name) {
        gt_page_note(page, GT_PAGE_WARNING, "No profile: " GT_MIXED_EVENTS ".");
        return true;
    }
    gt_weigh_for_report(reporter, gt_weigh_samples, &tree);
    if (tree.count)
        gt_page_note(page, GT_PAGE_PLAIN, "%s samples of %.100s.", gt_show_count(tree.count).text,
                     event.name);
    gt_page_flame(page, &tree, event.is_time ? GT_PAGE_TIME : GT_PAGE_COUNT);
    PUT_TABLE(page, reporter, gt_print_functions(reporter, &tree));
    gt_tree_free(&tree);
    return tree.count;
}

static void put_summary(struct gt_page *page, struct gt_reporter *reporter)
{
    struct gt_job *job = &reporter->job;
    size_t processes = gt_job_size(job);
    struct gt_rank_findings ranks = {0};
    if (processes > 1)
        gt_compare_ranks(reporter, &ranks);
    struct gt_totals totals = {0};
    struct gt_steps steps = {0};
    uint64_t step_count = 0;
    double median_step = 0;
    gt_check_memory(gt_sum_events(job, GT_WORK | GT_CALLS | GT_RANGES, GT_COPIES, &totals) &&
                    gt_find_steps(job, &steps) &&
                    gt_steps_median(&steps, &step_count, &median_step));

    struct gt_timeline timeline;
    struct gt_advice advice;
    struct gt_histograms histograms;
    struct gt_lanes lanes;
    bool *shown = choose_processes(processes, &ranks);
    gt_timeline_start(&timeline);
    gt_advice_start(&advice);
    gt_histograms_start(&histograms, &totals);
    gt_lanes_start(&lanes);
    lanes.process_names = reporter->process_names;
    lanes.fits = ranks.fits ? ranks.fits : &(struct gt_clock_fit){GT_REFERENCE_CLOCK};
    lanes.shown = shown;
    struct gt_observer *observers[] = {&timeline.observer, &advice.observer, &histograms.observer,
                                       &lanes.observer};
    gt_check_memory(gt_replay(job, observers, GT_COUNT(observers)));

    put_figures(page, job, &timeline, &totals);
    gt_page_figure(page, "Median step", GT_PAGE_TIME, step_count ? median_step : NAN);
    put_flaws(page, reporter);
    if (!timeline.devices.size)
        gt_page_note(page, GT_PAGE_WARNING, GT_NO_WORK);
    gt_page_section(page, "Advice");
    PUT_TABLE(page, reporter, gt_print_findings(reporter, GT_ONLY_TABLE, &advice));
    if (processes > 1)
        put_ranks(page, reporter, &ranks);
    gt_page_section(page, "Timeline");
    gt_lanes_finish(&lanes, page);
    if (processes > TIMELINE_PROCESSES)
        gt_page_note(page, GT_PAGE_WARNING,
                     "The timeline has %d of %s processes: stragglers, then the first. To see "
                     "others, make a page of their files.",
                     TIMELINE_PROCESSES, gt_show_count(processes).text);
    put_callers(page, reporter);
    put_samples(page, reporter);
    put_tables(page, &histograms, reporter->printer.limit);
    gt_page_section(page, "Steps");
    put_steps(page, job, &steps);
    gt_page_section(page, "Devices");
    PUT_TABLE(page, reporter, gt_print_timeline(reporter, GT_ONLY_TABLE, &timeline));

    free(shown);
    gt_histograms_free(&histograms);
    gt_timeline_free(&timeline);
    gt_steps_free(&steps);
    gt_totals_free(&totals);
    gt_rank_findings_free(&ranks);
}

static void put_report(struct gt_page *page, struct gt_reporter *reporter, gt_report *report,
                       const char *title)
{
    if (report == gt_report_ranks) {
        struct gt_rank_findings ranks;
        gt_compare_ranks(reporter, &ranks);
        put_ranks(page, reporter, &ranks);
        gt_rank_findings_free(&ranks);
    } else if (report == gt_report_callers || report == gt_report_cpu) {
        if (!(report == gt_report_cpu ? put_samples : put_callers)(page, reporter))
            gt_page_note(page, GT_PAGE_PLAIN, NO_ROWS);
    } else {
        struct gt_borrowed_table borrowed;
        gt_page_section(page, title);
        gt_borrow_table(&borrowed, page, &reporter->printer);
        report(reporter);
        if (!gt_return_table(&borrowed))
            gt_page_note(page, GT_PAGE_PLAIN, NO_ROWS);
    }
    put_flaws(page, reporter);
}

void gt_report_as_page(struct gt_reporter *reporter, gt_report *report, const char *title)
{
    /* Only a file's name, as pages get passed around. */
    const struct gt_job *job = &reporter->job;
    char processes[48];
    snprintf(processes, sizeof(processes), "%s processes", gt_show_count(gt_job_size(job)).text);
    struct gt_page page = {gt_job_size(job) > 1 ? processes
                                                : basename(gt_job_process(job, 0)->trace.path),
                           job->time.first};
    if (report == gt_report_summary)
        put_summary(&page, reporter);
    else
        put_report(&page, reporter, report, title);
    gt_page_finish(&page, &reporter->printer.out);
}
