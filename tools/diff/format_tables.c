#include "tools/diff/formats.h"

#define AMOUNT(item, side) \
    GT_TEXT(gt_show_amount((item)->amount.means[side], gt_item_unit(item)).text)

/* Figures are set out here as text, as one column holds several units. */
#define FIGURE GT_UNIT_COUNT

static struct gt_cell status_cell(struct gt_comparison *comparison, const struct gt_item *item)
{
    const char *status = gt_notable_status(comparison, item);
    return status ? GT_TEXT(status) : GT_EMPTY;
}

static void print_findings(struct gt_comparison *comparison, struct gt_printer *printer)
{
    static const struct gt_heading headings[] = {{"status", "Status", GT_UNIT_WORD},
                                                 {"name", "What", GT_UNIT_NAME},
                                                 {"why", "Why", GT_UNIT_PROSE},
                                                 {0}};
    gt_table_begin(printer, "findings", "Findings", headings);
    for (size_t i = 0; i < comparison->finding_count; i++) {
        const struct gt_item *item = comparison->findings[i];
        GT_ROW(printer, status_cell(comparison, item), GT_TEXT(gt_item_name(item)),
               GT_TEXT(item->explanation));
    }
    gt_table_end(printer);
}

static void print_metrics(struct gt_comparison *comparison, struct gt_printer *printer)
{
    static const struct gt_heading headings[] = {{"name", "Metric", GT_UNIT_WORD},
                                                 {"base", "Base", FIGURE},
                                                 {"head", "Head", FIGURE},
                                                 {"change", "Change", FIGURE},
                                                 {"gated", "Gates", GT_UNIT_WORD},
                                                 {"status", "Status", GT_UNIT_WORD},
                                                 {0}};
    gt_table_begin(printer, "metrics", comparison->per_step ? "Per step" : "Per run", headings);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++) {
        const struct gt_item *item = &comparison->metrics[metric];
        if (gt_is_measured(item))
            GT_ROW(printer, GT_TEXT(gt_item_name(item)), AMOUNT(item, GT_BASE),
                   AMOUNT(item, GT_HEAD), GT_TEXT(gt_show_change(gt_change(&item->amount)).text),
                   item->gated ? GT_TEXT("yes") : GT_EMPTY, status_cell(comparison, item));
    }
    gt_table_end(printer);
}

static void print_kernels(struct gt_comparison *comparison, struct gt_printer *printer)
{
    static const struct gt_heading headings[] = {
        {"base", "Base", FIGURE},         {"head", "Head", FIGURE},
        {"change", "Change", FIGURE},     {"per_call", "Per call", FIGURE, 1},
        {"calls", "Calls", FIGURE, 2},    {"status", "Status", GT_UNIT_WORD},
        {"name", "Kernel", GT_UNIT_NAME}, {0}};
    gt_table_begin(printer, "kernels", "Kernels", headings);
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const struct gt_item *item = &comparison->kernels[i];
        struct gt_sample call = gt_call_times(item);
        const char *calls =
            gt_heap_printf(&comparison->heap, gt_added(&item->calls) != 0 ? "%s to %s" : "%s",
                           gt_show_amount(item->calls.means[GT_BASE], GT_UNIT_COUNT).text,
                           gt_show_amount(item->calls.means[GT_HEAD], GT_UNIT_COUNT).text);
        bool in_both = item->kernels[GT_BASE] && item->kernels[GT_HEAD];
        GT_ROW(printer, AMOUNT(item, GT_BASE), AMOUNT(item, GT_HEAD),
               GT_TEXT(gt_show_change(gt_change(&item->amount)).text),
               GT_TEXT(in_both ? gt_show_change(gt_change(&call)).text : ""), GT_TEXT(calls),
               status_cell(comparison, item), GT_TEXT(gt_item_name(item)));
    }
    if (gt_table_end(printer) > printer->limit && printer->limit)
        gt_print_note(printer, "... and %s more; --limit 0 shows all",
                      gt_show_count(comparison->kernel_count - printer->limit).text);
}

void gt_print_comparison_tables(struct gt_comparison *comparison, struct gt_printer *printer)
{
    uint64_t limit = printer->limit;
    gt_bytes_put_text(&printer->out, printer->format == GT_REPORT_MARKDOWN ? "## " : "");
    gt_print_note(printer, "%s", gt_headline(comparison));
    for (size_t i = 0; i < comparison->obstacles.count; i++)
        gt_print_note(printer, "%s", comparison->obstacles.items[i]);
    gt_print_note(printer, "%s", gt_footing(comparison));
    for (size_t i = 0; i < comparison->notes.count; i++)
        gt_print_note(printer, "%s", comparison->notes.items[i]);
    printer->limit = 0;
    print_findings(comparison, printer);
    print_metrics(comparison, printer);
    printer->limit = limit;
    print_kernels(comparison, printer);
    gt_printer_finish(printer);
}
