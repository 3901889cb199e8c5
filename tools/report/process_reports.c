/* The reports on how each process ran. */
#include <inttypes.h>

#include "decode/analysis/hang.h"
#include "decode/analysis/memory.h"
#include "decode/analysis/naming.h"
#include "decode/analysis/steps.h"
#include "tools/cli.h"
#include "tools/report/reports.h"
#include "writer/base/units.h"

#define NO_MEMORY_RECORDS "capture allocations with --kinds default,memory2."

static const struct gt_heading timeline_headings[] = {
    GT_PROCESS_HEADING,
    {"device", "GPU", GT_UNIT_ID},
    {"total_ns", "Span", GT_UNIT_TIME},
    {"busy_ns", "Busy", GT_UNIT_TIME},
    {"idle_ns", "Idle", GT_UNIT_TIME},
    {"busy_percent", "Busy %", GT_UNIT_PERCENT, 3},
    {"computation_ns", "Compute", GT_UNIT_TIME, 1},
    {"exposed_comm_ns", "Exposed comm", GT_UNIT_TIME, 1},
    {"exposed_memcpy_ns", "Exposed copy", GT_UNIT_TIME, 1},
    {"comm_ns", "Comm", GT_UNIT_TIME, 5},
    {"comm_overlap_ns", NULL, GT_UNIT_TIME, GT_DATA_ONLY},
    {"comm_overlap_percent", "Overlap", GT_UNIT_PERCENT, 2},
    {"device_name", "Name", GT_UNIT_NAME, 4},
    {0},
};

enum {
    FIRST_FIGURE = 2,
    FIGURES = 10
};

static void fill_figures(struct gt_cell *cells, const struct gt_device_time *time)
{
    uint64_t hidden = time->communication - time->exposed_communication;
    struct gt_cell figures[FIGURES] = {
        GT_WHOLE(time->total),
        GT_WHOLE(time->busy),
        GT_WHOLE(time->idle),
        gt_share_cell(time->busy, time->total),
        GT_WHOLE(time->computation),
        GT_WHOLE(time->exposed_communication),
        GT_WHOLE(time->exposed_copies),
        GT_WHOLE(time->communication),
        GT_WHOLE(hidden),
        time->communication ? gt_share_cell(hidden, time->communication) : GT_EMPTY,
    };
    memcpy(cells, figures, sizeof(figures));
}

void gt_print_timeline(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_timeline *timeline)
{
    struct gt_cell cells[GT_COUNT(timeline_headings)];
    struct gt_device_time sum = gt_timeline_sum(timeline);
    fill_figures(cells, &sum);
    for (size_t i = 0; i < FIGURES; i++)
        gt_print_fact(&reporter->printer, timeline_headings[FIRST_FIGURE + i].key, cells[i]);
    gt_table_begin(&reporter->printer, section.key, section.title, timeline_headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&timeline->devices, struct gt_device_time); i++) {
        const struct gt_device_time *time = &GT_ITEMS(&timeline->devices, struct gt_device_time)[i];
        cells[0] = gt_process_cell(reporter, time->process);
        cells[1] = GT_WHOLE(time->device);
        fill_figures(cells + FIRST_FIGURE, time);
        cells[FIRST_FIGURE + FIGURES] = gt_label_cell(time->name);
        gt_table_row(&reporter->printer, cells);
    }
}

void gt_report_timeline(struct gt_reporter *reporter)
{
    struct gt_timeline timeline;
    gt_timeline_start(&timeline);
    gt_check_memory(gt_replay_for(&reporter->job, &timeline.observer));
    gt_print_timeline(reporter, GT_ONLY_TABLE, &timeline);
    gt_end_rows(reporter, GT_NO_WORK);
    gt_timeline_free(&timeline);
}

void gt_report_memory(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_PROCESS_HEADING,
        {"device", "GPU", GT_UNIT_ID},
        {"memory", "Memory", GT_UNIT_WORD},
        {"peak_bytes", "Peak", GT_UNIT_BYTES},
        {"peak_at", "At", GT_UNIT_MOMENT, 2},
        {"allocations", "Allocations", GT_UNIT_COUNT, 1},
        {"frees", "Frees", GT_UNIT_COUNT, 3},
        {"allocated_bytes", "Allocated", GT_UNIT_BYTES, 4},
        {"never_freed_bytes", "Never freed", GT_UNIT_BYTES},
        {"never_freed_blocks", "Blocks", GT_UNIT_COUNT},
        {0},
    };
    struct gt_memory memory = {0};
    gt_check_memory(gt_find_memory(&reporter->job, &memory));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&memory.uses, struct gt_memory_use); i++) {
        const struct gt_memory_use *use = &GT_ITEMS(&memory.uses, struct gt_memory_use)[i];
        GT_ROW(&reporter->printer, gt_process_cell(reporter, use->process), GT_WHOLE(use->device),
               gt_label_cell(use->kind), GT_WHOLE(use->peak_bytes), GT_WHOLE(use->peak_time),
               GT_WHOLE(use->allocations), GT_WHOLE(use->frees), GT_WHOLE(use->allocated_bytes),
               GT_WHOLE(use->held_bytes), GT_WHOLE(use->held_blocks));
    }
    gt_end_rows(reporter, "No allocation records; " NO_MEMORY_RECORDS);
    gt_memory_free(&memory);
}

void gt_report_leaks(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_PROCESS_HEADING,
        {"device", "GPU", GT_UNIT_ID},
        {"memory", "Memory", GT_UNIT_WORD},
        {"bytes", "Bytes", GT_UNIT_BYTES},
        {"start", "Allocated at", GT_UNIT_MOMENT},
        {"address", "Address", GT_UNIT_WORD},
        {0},
    };
    struct gt_memory memory = {0};
    gt_check_memory(gt_find_memory(&reporter->job, &memory));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&memory.held, struct gt_held_block); i++) {
        const struct gt_held_block *held = &GT_ITEMS(&memory.held, struct gt_held_block)[i];
        const struct gt_event *block = &held->allocation;
        char address[24];
        snprintf(address, sizeof(address), "0x%" PRIx64, block->id);
        GT_ROW(&reporter->printer, gt_process_cell(reporter, held->process),
               GT_WHOLE(block->trait->device), gt_name_cell(block->trait), GT_WHOLE(block->amount),
               GT_WHOLE(block->start), GT_TEXT(address));
    }
    gt_end_rows(reporter, memory.uses.size ? "Everything was freed."
                                           : "No allocation records; " NO_MEMORY_RECORDS);
    gt_memory_free(&memory);
}

static void describe_steps(struct gt_reporter *reporter, const struct gt_steps *steps)
{
    struct gt_printer *printer = &reporter->printer;
    const struct gt_step_rule *rules = GT_ITEMS(&steps->rules, struct gt_step_rule);
    const struct gt_trait *marker = NULL;
    for (size_t i = 0; i < gt_job_size(&reporter->job); i++)
        if (!marker || (rules[i].marker && gt_is(rules[i].marker, GT_KERNELS)))
            marker = rules[i].marker;
    uint64_t count;
    double median;
    gt_check_memory(gt_steps_median(steps, &count, &median));
    bool inferred = marker && gt_is(marker, GT_KERNELS);
    gt_print_fact(printer, "steps", GT_WHOLE(count));
    gt_print_fact(printer, "median_ns", count ? GT_REAL(median) : GT_EMPTY);
    gt_print_flag(printer, "inferred", inferred);
    gt_print_fact(printer, "marker", gt_name_cell(marker));
    if (!marker || printer->format == GT_REPORT_JSON)
        return;
    gt_print_note(printer, "%s step%s, median %s, %s%s", gt_show_count(count).text,
                  count == 1 ? "" : "s", gt_show_duration((uint64_t)median).text,
                  inferred ? "inferred from the repeating launch sequence" : "from the range ",
                  inferred ? "" : marker->name->text);
}

void gt_report_steps(struct gt_reporter *reporter)
{
    static const char *const phases[] = {"start-up", "step", "more steps", "outside"};
    static const struct gt_heading headings[] = {
        GT_PROCESS_HEADING,
        {"phase", "Phase", GT_UNIT_WORD},
        {"step", "Step", GT_UNIT_ID},
        {"start", "Start", GT_UNIT_MOMENT, 2},
        {"duration_ns", "Time", GT_UNIT_TIME},
        {"busy_ns", "GPU busy", GT_UNIT_TIME},
        {"kernels", "Kernels", GT_UNIT_COUNT},
        {"kernel_ns", "In kernels", GT_UNIT_TIME, 4},
        {"copies", "Copies", GT_UNIT_COUNT, 1},
        {"copied_bytes", "Copied", GT_UNIT_BYTES, 3},
        {"syncs", "Syncs", GT_UNIT_COUNT, 1},
        {"allocations", "Allocs", GT_UNIT_COUNT, 1},
        {0},
    };
    struct gt_steps steps = {0};
    gt_check_memory(gt_find_steps(&reporter->job, &steps));
    describe_steps(reporter, &steps);
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    const struct gt_step *list = GT_ITEMS(&steps.list, struct gt_step);
    for (size_t i = 0, number = 0; i < GT_ITEM_COUNT(&steps.list, struct gt_step); i++) {
        const struct gt_step *step = &list[i];
        number =
            (i && step->process == step[-1].process ? number : 0) + (step->phase == GT_PHASE_STEP);
        GT_ROW(&reporter->printer, gt_process_cell(reporter, step->process),
               GT_TEXT(phases[step->phase]), GT_WHOLE_IF(step->phase == GT_PHASE_STEP, number),
               GT_WHOLE(step->time.first),
               GT_WHOLE_IF(step->phase != GT_PHASE_OUTSIDE, step->time.last - step->time.first),
               GT_WHOLE(step->busy), GT_WHOLE(step->kernels), GT_WHOLE(step->kernel_time),
               GT_WHOLE(step->copies), GT_WHOLE(step->copied_bytes), GT_WHOLE(step->calls.syncs),
               GT_WHOLE(step->calls.allocations));
    }
    gt_end_rows(reporter, gt_has_patterns(&reporter->job.query->steps)
                              ? "No finished range matches --step; -r ranges lists them."
                              : "No steps: no range is named like one (--step chooses one), and no "
                                "launch sequence repeats three times or more.");
    gt_steps_free(&steps);
}

void gt_report_hang(struct gt_reporter *reporter)
{
    static const char *const kinds[] = {"last collective", "last GPU work", "last call",
                                        "open range", "unfinished"};
    static const struct gt_heading headings[] = {
        GT_PROCESS_HEADING,
        {"what", "What", GT_UNIT_WORD},
        {"start", "Start", GT_UNIT_MOMENT},
        {"number", "Number", GT_UNIT_COUNT},
        {"thread", "Thread", GT_UNIT_ID, 2},
        {"correlation_id", "Id", GT_UNIT_ID, 3},
        {"range", "Range", GT_UNIT_NAME, 1},
        {"name", "Name", GT_UNIT_NAME},
        {0},
    };
    struct gt_bytes clues = {0};
    gt_check_memory(gt_find_clues(&reporter->job, &clues));
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(&clues, struct gt_clue); i++) {
        const struct gt_clue *clue = &GT_ITEMS(&clues, struct gt_clue)[i];
        GT_ROW(&reporter->printer, gt_process_cell(reporter, clue->process),
               GT_TEXT(kinds[clue->kind]), GT_WHOLE_IF(clue->start, clue->start),
               GT_WHOLE_IF(clue->number, clue->number), GT_WHOLE_IF(clue->thread, clue->thread),
               GT_WHOLE_IF(clue->id, clue->id), gt_name_cell(clue->range),
               gt_name_cell(clue->trait));
    }
    gt_end_rows(reporter, GT_NO_WORK);
    gt_bytes_free(&clues);
}

static void put_explanation(struct gt_bytes *out, const struct gt_finding *finding)
{
    const struct gt_problem_text *text = &gt_problem_texts[finding->problem];
    const struct gt_trait *worst = finding->worst;
    gt_bytes_printf(out, "%s %s", gt_show_count(finding->count).text, text->what);
    if (worst) {
        gt_bytes_put_text(out, gt_is(worst, GT_RANGES) ? ", worst in " : ", worst ");
        if (worst->class == GT_KERNEL)
            gt_put_short_name(out, worst->name->text);
        else
            gt_bytes_put_text(out, worst->name->text);
    }
    gt_bytes_printf(out, ". %s%c", text->remedy, 0);
    gt_check_memory(!out->failed);
}

void gt_print_findings(struct gt_reporter *reporter, struct gt_section section,
                       struct gt_advice *advice)
{
    static const struct gt_heading headings[] = {
        {"cost_ns", "Cost", GT_UNIT_TIME},
        {"percent", "Of span", GT_UNIT_PERCENT},
        {"finding", "Finding", GT_UNIT_WORD},
        {"count", NULL, GT_UNIT_COUNT, GT_DATA_ONLY},
        {"worst", NULL, GT_UNIT_NAME, GT_DATA_ONLY},
        {"advice", "Advice", GT_UNIT_PROSE},
        {0},
    };
    struct gt_bytes text = {0};
    gt_table_begin(&reporter->printer, section.key, section.title, headings);
    for (size_t i = 0, count = gt_advice_rank(advice); i < count; i++) {
        const struct gt_finding *finding = &advice->findings[i];
        gt_bytes_clear(&text);
        put_explanation(&text, finding);
        GT_ROW(&reporter->printer, GT_WHOLE(finding->cost),
               gt_share_cell(finding->cost, advice->gpu_span),
               GT_TEXT(gt_problem_texts[finding->problem].key), GT_WHOLE(finding->count),
               gt_name_cell(finding->worst), GT_TEXT((char *)text.data));
    }
    gt_bytes_free(&text);
}

void gt_report_advice(struct gt_reporter *reporter)
{
    struct gt_advice advice;
    gt_advice_start(&advice);
    gt_check_memory(gt_replay_for(&reporter->job, &advice.observer));
    gt_print_findings(reporter, GT_ONLY_TABLE, &advice);
    gt_end_rows(reporter, "No finding costs as much as 0.5% of the GPU's time.");
}
