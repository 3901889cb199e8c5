/* The ranks and collectives reports. */
#include "tools/report/ranks.h"

#include <stdlib.h>

#include "tools/cli.h"
#include "writer/base/units.h"

enum {
    NAMED_STRAGGLERS = 8,
    KERNEL_ROWS = 10
};

static const char *metadata_of(const struct gt_reporter *reporter, size_t process, const char *key)
{
    return gt_metadata_find(&gt_job_process(&reporter->job, process)->trace.metadata, key);
}

static void count_ranks(const struct gt_reporter *reporter, struct gt_rank_findings *findings)
{
    struct gt_string_set seen = {0};
    size_t processes = gt_job_size(&reporter->job), ranked = 0;
    for (size_t i = 0; i < processes; i++) {
        const char *rank = metadata_of(reporter, i, "rank");
        const char *size = metadata_of(reporter, i, "world_size");
        uint64_t number;
        ranked += rank != NULL;
        gt_check_memory(!rank || gt_string_set_add(&seen, rank, strlen(rank), NULL) != GT_NO_ID);
        if (size && gt_parse_count(size, &number))
            findings->world_size = GT_MAX(findings->world_size, number);
    }
    findings->ranks = gt_string_list_count(&seen.list);
    gt_string_set_free(&seen);
    struct gt_bytes *out = &findings->presence;
    if (findings->world_size)
        gt_bytes_printf(out, "%s of %s ranks present.", gt_show_count(findings->ranks).text,
                        gt_show_count(findings->world_size).text);
    else
        gt_bytes_printf(out, "%s process%s.", gt_show_count(processes).text,
                        processes == 1 ? "" : "es");
    if (ranked > findings->ranks)
        gt_bytes_put_text(out, " Some have the same rank, so these may be several runs.");
}

static void judge(const struct gt_reporter *reporter, struct gt_rank_findings *findings)
{
    struct gt_bytes *out = &findings->verdict;
    for (size_t i = 0; i < gt_job_size(&reporter->job); i++) {
        const struct gt_lateness *lateness = gt_lateness_of(findings, i);
        if (!lateness->is_straggler || ++findings->stragglers > NAMED_STRAGGLERS)
            continue;
        gt_bytes_printf(out, "%sStraggler: %s, last at %s of %s collectives and %s late in all.",
                        out->size ? " " : "", reporter->process_names[i]->text,
                        gt_show_count(lateness->last).text,
                        gt_show_count(lateness->collectives).text,
                        gt_show_duration(lateness->late).text);
    }
    size_t meetings = GT_ITEM_COUNT(&findings->found.meetings, struct gt_meeting);
    if (findings->stragglers > NAMED_STRAGGLERS)
        gt_bytes_printf(out, " And %s more.",
                        gt_show_count(findings->stragglers - NAMED_STRAGGLERS).text);
    if (!meetings)
        gt_bytes_put_text(out, "No collective is shared by two aligned processes, so stragglers "
                               "cannot be judged.");
    else if (!findings->stragglers)
        gt_bytes_printf(out, "No steady straggler in %s collective%s.",
                        gt_show_count(meetings).text, meetings == 1 ? "" : "s");
}

static bool moves_window(const struct gt_job *job, const struct gt_clock_fit *fits)
{
    bool moves = false;
    for (size_t i = 0; job->query->filter.has_window && i < gt_job_size(job); i++)
        moves |= fits[i].basis == GT_BY_COLLECTIVES;
    return moves;
}

void gt_compare_ranks(struct gt_reporter *reporter, struct gt_rank_findings *findings)
{
    struct gt_ranks ranks;
    *findings = (struct gt_rank_findings){0};
    gt_check_memory(gt_ranks_load(&ranks, &reporter->job, NULL));
    findings->fits = gt_align_ranks(&ranks);
    if (!findings->fits)
        gt_die("out of memory");
    if (moves_window(&reporter->job, findings->fits)) {
        gt_ranks_free(&ranks);
        gt_check_memory(gt_ranks_load(&ranks, &reporter->job, findings->fits));
    }
    gt_check_memory(gt_find_stragglers(&ranks, findings->fits, &findings->found));
    gt_ranks_free(&ranks);
    count_ranks(reporter, findings);
    findings->all_aligned =
        gt_explain_alignment(findings->fits, gt_job_size(&reporter->job), &findings->clocks);
    judge(reporter, findings);
    struct gt_bytes *sentences[] = {&findings->presence, &findings->clocks, &findings->verdict};
    for (size_t i = 0; i < GT_COUNT(sentences); i++) {
        gt_bytes_put_byte(sentences[i], 0);
        gt_check_memory(!sentences[i]->failed);
    }
}

void gt_rank_findings_free(struct gt_rank_findings *findings)
{
    free(findings->fits);
    gt_stragglers_free(&findings->found);
    gt_bytes_free(&findings->presence);
    gt_bytes_free(&findings->clocks);
    gt_bytes_free(&findings->verdict);
}

/* A label, as a word would not be escaped. */
static struct gt_cell host_cell(struct gt_reporter *reporter, size_t process)
{
    const char *host = metadata_of(reporter, process, "host");
    if (!host)
        return GT_EMPTY;
    const struct gt_label *label = gt_catalog_label(&reporter->job.catalog, gt_view_of_text(host));
    gt_check_memory(label);
    return gt_label_cell(label);
}

static void print_process(struct gt_reporter *reporter, const struct gt_rank_findings *findings,
                          size_t process)
{
    static const char *const bases[] = {"not aligned", "reference", "collectives"};
    const struct gt_clock_fit *fit = &findings->fits[process];
    const struct gt_lateness *lateness = gt_lateness_of(findings, process);
    uint64_t start = gt_job_process(&reporter->job, process)->trace.index.time.first;
    int64_t offset = (int64_t)(gt_aligned_time(fit, start) - start);
    bool fitted = fit->basis == GT_BY_COLLECTIVES, judged = lateness->collectives;
    /* People's tables have no negative numbers. */
    bool as_text = gt_is_for_people(&reporter->printer);
    char shown_offset[40], shown_drift[40];
    snprintf(shown_offset, sizeof(shown_offset), "%c%s", offset < 0 ? '-' : '+',
             gt_show_duration(offset < 0 ? 0 - (uint64_t)offset : (uint64_t)offset).text);
    snprintf(shown_drift, sizeof(shown_drift), "%+.0f", fit->drift * 1e9);
    struct gt_cell offset_cell = as_text ? GT_TEXT(shown_offset) : GT_REAL((double)offset);
    struct gt_cell drift_cell = as_text ? GT_TEXT(shown_drift) : GT_REAL(fit->drift * 1e9);
    GT_ROW(&reporter->printer, gt_process_cell(reporter, process), host_cell(reporter, process),
           lateness->is_straggler ? GT_TEXT("straggler") : GT_EMPTY,
           GT_WHOLE(lateness->collectives), GT_WHOLE_IF(judged, lateness->last),
           GT_WHOLE_IF(judged, lateness->late), GT_WHOLE_IF(judged, lateness->waited),
           GT_TEXT(bases[fit->basis]), fitted ? offset_cell : GT_EMPTY,
           fitted ? drift_cell : GT_EMPTY, GT_WHOLE_IF(fitted, fit->error),
           GT_WHOLE_IF(fitted, fit->matches));
}

void gt_print_lateness(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_rank_findings *findings)
{
    static const struct gt_heading headings[] = {
        GT_PROCESS_HEADING,
        {"host", "Host", GT_UNIT_WORD, 2},
        {"verdict", "Verdict", GT_UNIT_WORD},
        {"collectives", "Collectives", GT_UNIT_COUNT, 3},
        {"last", "Last", GT_UNIT_COUNT},
        {"late_ns", "Late", GT_UNIT_TIME},
        {"waited_ns", "Waited", GT_UNIT_TIME, 1},
        {"clock", "Clock", GT_UNIT_WORD},
        {"offset_ns", "Offset", GT_UNIT_TIME},
        {"drift_ppb", "Drift (ppb)", GT_UNIT_COUNT, 4},
        {"error_ns", "Error", GT_UNIT_TIME},
        {"matches", NULL, GT_UNIT_COUNT, GT_DATA_ONLY},
        {0},
    };
    gt_table_begin(&reporter->printer, section.key, section.title, headings);
    for (int stragglers = 1; stragglers >= 0; stragglers--)
        for (size_t i = 0; i < gt_job_size(&reporter->job); i++)
            if (gt_lateness_of(findings, i)->is_straggler == stragglers)
                print_process(reporter, findings, i);
}

static struct gt_cell mean_cell(struct gt_kernel_sum sum)
{
    return sum.count ? GT_REAL((double)sum.total / (double)sum.count) : GT_EMPTY;
}

void gt_print_excesses(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_rank_findings *findings)
{
    static const struct gt_heading headings[] = {
        {"process", "Process", GT_UNIT_WORD}, {"excess_ns", "Excess", GT_UNIT_TIME},
        {"mean_ns", "Mean", GT_UNIT_TIME},    {"usual_mean_ns", "Elsewhere", GT_UNIT_TIME},
        {"count", "Count", GT_UNIT_COUNT, 1}, {"usual_count", "Elsewhere", GT_UNIT_COUNT, 1},
        {"name", "Name", GT_UNIT_NAME},       {0},
    };
    const struct gt_bytes *list = &findings->found.excesses;
    gt_table_begin(&reporter->printer, section.key, section.title, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(list, struct gt_kernel_excess); i++) {
        const struct gt_kernel_excess *row = &GT_ITEMS(list, struct gt_kernel_excess)[i];
        GT_ROW(&reporter->printer, gt_process_cell(reporter, row->process),
               GT_WHOLE(row->own.total - row->usual.total), mean_cell(row->own),
               mean_cell(row->usual), GT_WHOLE(row->own.count), GT_WHOLE(row->usual.count),
               gt_name_cell(row->own.kernel));
    }
}

static void point_to_host(struct gt_reporter *reporter, const struct gt_rank_findings *findings)
{
    size_t process = 0;
    while (!gt_lateness_of(findings, process)->is_straggler)
        process++;
    gt_print_note(&reporter->printer,
                  "No kernel takes longer there. For what the host did: gtrace report -r idle %s",
                  gt_job_process(&reporter->job, process)->trace.path);
}

void gt_report_ranks(struct gt_reporter *reporter)
{
    struct gt_printer *printer = &reporter->printer;
    struct gt_rank_findings findings;
    gt_compare_ranks(reporter, &findings);
    gt_print_fact(printer, "ranks", GT_WHOLE(findings.ranks));
    gt_print_fact(printer, "world_size", GT_WHOLE_IF(findings.world_size, findings.world_size));
    gt_print_flag(printer, "aligned", findings.all_aligned);
    gt_print_fact(printer, "stragglers",
                  GT_WHOLE_IF(findings.found.meetings.size, findings.stragglers));
    if (printer->format != GT_REPORT_JSON) {
        gt_print_note(printer, "%s %s", (char *)findings.presence.data,
                      (char *)findings.clocks.data);
        gt_print_note(printer, "%s", (char *)findings.verdict.data);
    }
    gt_print_lateness(reporter, GT_ONLY_TABLE, &findings);
    gt_table_end(printer);
    if (gt_is_for_people(printer) && !reporter->limit_given)
        printer->limit = KERNEL_ROWS;
    /* One CSV file holds one table. */
    if (printer->format != GT_REPORT_CSV) {
        gt_print_excesses(
            reporter, (struct gt_section){"kernels", "Kernels that take longer there"}, &findings);
        gt_table_end(printer);
    }
    if (gt_is_for_people(printer) && findings.stragglers && !findings.found.excesses.size &&
        !reporter->is_filtered)
        point_to_host(reporter, &findings);
    gt_rank_findings_free(&findings);
}

void gt_report_collectives(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        {"start", "First came", GT_UNIT_MOMENT},
        {"spread_ns", "Until the last", GT_UNIT_TIME},
        {"run_ns", "Then ran", GT_UNIT_TIME, 1},
        {"processes", "Processes", GT_UNIT_COUNT, 2},
        {"last", "Last", GT_UNIT_WORD},
        {"name", "Name", GT_UNIT_NAME},
        {0},
    };
    struct gt_rank_findings findings;
    gt_compare_ranks(reporter, &findings);
    gt_print_flag(&reporter->printer, "aligned", findings.all_aligned);
    gt_print_note(&reporter->printer, "%s", (char *)findings.clocks.data);
    const struct gt_bytes *list = &findings.found.meetings;
    gt_table_begin(&reporter->printer, "rows", NULL, headings);
    for (size_t i = 0; i < GT_ITEM_COUNT(list, struct gt_meeting); i++) {
        const struct gt_meeting *row = &GT_ITEMS(list, struct gt_meeting)[i];
        GT_ROW(&reporter->printer, GT_WHOLE(row->first_start),
               GT_WHOLE(row->last_start - row->first_start),
               GT_WHOLE(gt_after(row->end, row->last_start)), GT_WHOLE(row->processes),
               row->last == GT_NO_ID ? GT_EMPTY : gt_process_cell(reporter, row->last),
               gt_name_cell(row->kernel));
    }
    gt_end_rows(reporter, "No collective is shared by two aligned processes.");
    gt_rank_findings_free(&findings);
}
