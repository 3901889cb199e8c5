/* The reports that have a row of statistics per name. */
#include "decode/analysis/sums.h"
#include "tools/cli.h"
#include "tools/report/reports.h"
#include "writer/base/text.h"

/* clang-format off */
#define NAME_HEADING {"name", "Name", GT_UNIT_NAME}
#define RANGE_HEADING {"range", "Range", GT_UNIT_NAME}
/* clang-format on */

/* Prints a row, given the time that its share is of. */
typedef void row_printer(struct gt_printer *printer, const struct gt_total *row, uint64_t whole);

/* How long the job's processes were traced, within the window. */
static uint64_t traced_time(const struct gt_job *job)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        struct gt_time_range time = gt_job_process(job, i)->trace.index.time;
        time = gt_query_clip(job->query, &(struct gt_event){time.first, time.last});
        sum += gt_after(time.last, time.first);
    }
    return sum;
}

/* What shares are of. Ranges nest, so a share of their sum would mean nothing. */
static uint64_t whole_time(const struct gt_job *job, const struct gt_totals *totals,
                           unsigned classes)
{
    if (classes == GT_RANGES)
        return traced_time(job);
    if (classes != (GT_KERNELS | GT_RANGES))
        return gt_totals_time(totals, classes);
    uint64_t sum = 0;
    for (size_t i = 0; i < gt_totals_count(totals); i++)
        sum += gt_totals_at(totals, i)->sums[GT_SUM_INNERMOST_TIME];
    return sum;
}

static void print_rows(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_totals *totals, unsigned classes,
                       const struct gt_heading *headings, row_printer *print_row)
{
    uint64_t whole = whole_time(&reporter->job, totals, classes);
    gt_table_begin(&reporter->printer, section.key, section.title, headings);
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        const struct gt_total *row = gt_totals_at(totals, i);
        if (!row->key.subject || gt_is(row->key.subject, classes))
            print_row(&reporter->printer, row, whole);
    }
}

static void report(struct gt_reporter *reporter, bool (*sum)(struct gt_job *, struct gt_totals *),
                   unsigned classes, const struct gt_heading *headings, row_printer *print_row,
                   const char *if_empty)
{
    struct gt_totals totals = {0};
    gt_check_memory(sum(&reporter->job, &totals));
    print_rows(reporter, GT_ONLY_TABLE, &totals, classes, headings, print_row);
    gt_end_rows(reporter, if_empty);
    gt_totals_free(&totals);
}

static void print_named(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    GT_ROW(printer, GT_STATISTICS(&row->time, whole), gt_name_cell(row->key.subject));
}

void gt_print_named_totals(struct gt_reporter *reporter, struct gt_section section,
                           const struct gt_totals *totals, unsigned classes)
{
    static const struct gt_heading headings[] = {GT_STATISTICS_HEADINGS, NAME_HEADING, {0}};
    print_rows(reporter, section, totals, classes, headings, print_named);
}

static void report_named(struct gt_reporter *reporter, unsigned classes, const char *if_empty)
{
    struct gt_totals totals = {0};
    gt_check_memory(gt_sum_events(&reporter->job, classes, 0, &totals));
    gt_print_named_totals(reporter, GT_ONLY_TABLE, &totals, classes);
    gt_end_rows(reporter, if_empty);
    gt_totals_free(&totals);
}

void gt_report_kernels(struct gt_reporter *reporter)
{
    report_named(reporter, GT_KERNELS, GT_NO_WORK);
}

void gt_report_api(struct gt_reporter *reporter)
{
    report_named(reporter, GT_CALLS, GT_NO_CALLS);
}

void gt_report_ranges(struct gt_reporter *reporter)
{
    report_named(reporter, GT_RANGES, GT_NO_RANGES);
}

struct gt_dimensions gt_show_dimensions(const uint32_t sizes[3])
{
    struct gt_dimensions shown;
    uint8_t *at = (uint8_t *)shown.text;
    for (unsigned axis = 0; sizes[0] && axis < 3; axis++) {
        if (axis)
            *at++ = 'x';
        at = gt_write_decimal(at, sizes[axis]);
    }
    *at = '\0';
    return shown;
}

static void print_shape(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    const struct gt_launch_shape *shape = &row->key.subject->shape;
    GT_ROW(printer, GT_STATISTICS(&row->time, whole), GT_TEXT(gt_show_dimensions(shape->grid).text),
           GT_TEXT(gt_show_dimensions(shape->block).text), GT_WHOLE(shape->registers),
           GT_WHOLE(shape->shared_bytes), gt_name_cell(row->key.subject));
}

static bool sum_shapes(struct gt_job *job, struct gt_totals *totals)
{
    return gt_sum_events(job, GT_KERNELS, GT_KERNELS, totals);
}

void gt_report_shapes(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_STATISTICS_HEADINGS,
        {"grid", "Grid", GT_UNIT_WORD},
        {"block", "Block", GT_UNIT_WORD},
        {"registers", "Registers", GT_UNIT_COUNT, 3},
        {"shared_bytes", "Shared", GT_UNIT_BYTES, 3},
        NAME_HEADING,
        {0},
    };
    report(reporter, sum_shapes, GT_KERNELS, headings, print_shape, GT_NO_WORK);
}

static void print_copy(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    uint64_t bytes = row->sums[GT_SUM_AMOUNT];
    GT_ROW(printer, GT_STATISTICS(&row->time, whole), GT_WHOLE(bytes),
           row->time.total ? GT_REAL((double)bytes * 1e9 / (double)row->time.total) : GT_EMPTY,
           gt_name_cell(row->key.subject), gt_label_cell(row->key.subject->memory));
}

void gt_print_copies(struct gt_reporter *reporter, struct gt_section section,
                     const struct gt_totals *totals)
{
    static const struct gt_heading headings[] = {
        GT_STATISTICS_HEADINGS,
        {"bytes", "Bytes", GT_UNIT_BYTES},
        {"bytes_per_second", "Bandwidth", GT_UNIT_RATE},
        NAME_HEADING,
        {"memory", "Memory", GT_UNIT_NAME},
        {0},
    };
    print_rows(reporter, section, totals, GT_COPIES, headings, print_copy);
}

void gt_report_copies(struct gt_reporter *reporter)
{
    struct gt_totals totals = {0};
    gt_check_memory(gt_sum_events(&reporter->job, GT_COPIES, GT_COPIES, &totals));
    gt_print_copies(reporter, GT_ONLY_TABLE, &totals);
    gt_end_rows(reporter, "No copies are in the trace, or none passes the filters.");
    gt_totals_free(&totals);
}

static void print_projection(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    GT_ROW(printer, GT_STATISTICS(&row->time, whole), GT_WHOLE(row->sums[GT_SUM_RANGE_TIME]),
           GT_WHOLE(row->sums[GT_SUM_RANGE_OPERATIONS]), gt_name_cell(row->key.subject));
}

void gt_report_gpu_ranges(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_STATISTICS_HEADINGS,
        {"host_ns", "On host", GT_UNIT_TIME},
        {"operations", "GPU ops", GT_UNIT_COUNT, 1},
        NAME_HEADING,
        {0},
    };
    report(reporter, gt_sum_projections, GT_RANGES, headings, print_projection,
           "No range launched GPU work, or none that did passes the filters.");
}

static void print_range_kernel(struct gt_printer *printer, const struct gt_total *row,
                               uint64_t whole)
{
    GT_ROW(printer, GT_STATISTICS(&row->time, whole), gt_name_cell(row->key.range),
           gt_name_cell(row->key.subject));
}

void gt_report_range_kernels(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        GT_STATISTICS_HEADINGS, RANGE_HEADING, NAME_HEADING, {0}};
    report(reporter, gt_sum_range_kernels, GT_KERNELS | GT_RANGES, headings, print_range_kernel,
           GT_NO_WORK);
}

static void print_launch(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    uint64_t queued = row->sums[GT_SUM_QUEUED], queue_time = row->sums[GT_SUM_QUEUE_TIME];
    GT_ROW(printer, GT_WHOLE(row->time.count), GT_WHOLE(queued),
           GT_WHOLE(row->sums[GT_SUM_CALL_TIME]), GT_WHOLE(queue_time), GT_WHOLE(row->time.total),
           gt_mean_cell(row, GT_SUM_CALL_TIME),
           queued ? GT_REAL((double)queue_time / (double)queued) : GT_EMPTY,
           GT_REAL(gt_distribution_mean(&row->time)), gt_name_cell(row->key.subject));
}

void gt_report_launches(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        {"count", "Count", GT_UNIT_COUNT},
        {"queued", "Queued", GT_UNIT_COUNT, 1},
        {"call_ns", "Call total", GT_UNIT_TIME, 3},
        {"queue_ns", NULL, GT_UNIT_TIME, GT_DATA_ONLY},
        {"run_ns", "Run total", GT_UNIT_TIME, 2},
        {"mean_call_ns", "Mean call", GT_UNIT_TIME},
        {"mean_queue_ns", "Mean queue", GT_UNIT_TIME},
        {"mean_run_ns", "Mean run", GT_UNIT_TIME},
        NAME_HEADING,
        {0},
    };
    report(reporter, gt_sum_launches, GT_WORK, headings, print_launch,
           "No GPU work has its launch call in the trace, or none passes the filters.");
}

static void print_graph(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    uint64_t graph = row->key.tag >> 32;
    GT_ROW(printer, GT_WHOLE_IF(graph, graph), GT_STATISTICS(&row->time, whole),
           gt_mean_cell(row, GT_SUM_GRAPH_CALL_TIME), GT_WHOLE(row->sums[GT_SUM_GRAPH_OPERATIONS]));
}

void gt_report_graphs(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        {"graph", "Graph", GT_UNIT_ID},
        GT_STATISTICS_HEADINGS,
        {"mean_call_ns", "Mean call", GT_UNIT_TIME},
        {"operations", "GPU ops", GT_UNIT_COUNT},
        {0},
    };
    report(reporter, gt_sum_graphs, GT_WORK, headings, print_graph,
           "No graph launches are in the trace, or none passes the filters.");
}

static void print_unified(struct gt_printer *printer, const struct gt_total *row, uint64_t whole)
{
    const char *kind = row->key.subject ? row->key.subject->name->text : "";
    uint64_t amount = row->sums[GT_SUM_AMOUNT];
    /* A CPU fault is a record of its own, whose value is an address in the program. */
    bool on_cpu = !strcmp(kind, "cpu_page_fault_count"), is_fault = strstr(kind, "fault");
    bool has_bytes = !is_fault && !strstr(kind, "eviction");
    GT_ROW(printer, GT_WHOLE(row->time.count), GT_WHOLE(row->time.total),
           GT_WHOLE_IF(is_fault, on_cpu ? row->time.count : amount), GT_WHOLE_IF(has_bytes, amount),
           gt_name_cell(row->key.subject));
}

void gt_report_unified(struct gt_reporter *reporter)
{
    static const struct gt_heading headings[] = {
        {"count", "Count", GT_UNIT_COUNT},
        {"total_ns", "Total", GT_UNIT_TIME},
        {"faults", "Faults", GT_UNIT_COUNT},
        {"bytes", "Bytes", GT_UNIT_BYTES},
        NAME_HEADING,
        {0},
    };
    report(reporter, gt_sum_unified_memory, GT_ONLY(GT_UNIFIED), headings, print_unified,
           "No unified-memory records; capture them with --kinds default,unified_memory_counter.");
}
