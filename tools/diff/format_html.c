#include "tools/cli.h"
#include "tools/diff/formats.h"
#include "tools/page/page.h"

static void put_status(struct gt_page *page, const struct gt_comparison *comparison,
                       const struct gt_item *item)
{
    static const enum gt_page_tone tones[] = {[GT_BETTER] = GT_PAGE_GOOD,
                                              [GT_WORSE] = GT_PAGE_WARNING,
                                              [GT_UNDECIDED] = GT_PAGE_WARNING,
                                              [GT_REGRESSED] = GT_PAGE_BAD};
    const char *status = gt_notable_status(comparison, item);
    if (status)
        gt_page_verdict(page, tones[item->status], status);
    else
        gt_page_text(page, NULL);
}

static void put_name(struct gt_page *page, const struct gt_item *item)
{
    const char *full = item->metric == GT_METRIC_COUNT ? gt_kernel_of(item)->full : NULL;
    gt_page_name(page, gt_item_name(item), full ? full : gt_item_name(item));
}

static void put_change(struct gt_page *page, const struct gt_sample *sample)
{
    gt_page_number(page, isfinite(gt_change(sample)) ? 100 * gt_change(sample) : NAN);
}

/* Both sides' durations on one axis, with a margin so that equal values still have a place. */
static void put_distributions(struct gt_page *page, const struct gt_run_series sides[GT_SIDES],
                              const double weights[GT_SIDES])
{
    uint64_t low = UINT64_MAX, high = 0;
    struct gt_histogram histograms[GT_SIDES];
    for (enum gt_which side = 0; side < GT_SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            low = GT_MIN(low, sides[side].values[i]);
            high = GT_MAX(high, sides[side].values[i]);
        }
    }
    if (!high) {
        gt_page_text(page, NULL);
        return;
    }
    for (enum gt_which side = 0; side < GT_SIDES; side++) {
        gt_histogram_start(&histograms[side], low - low / 16, high + high / 16);
        double each = weights[side] / (double)GT_MAX(sides[side].count, 1);
        for (size_t i = 0; i < sides[side].count; i++)
            gt_histogram_add(&histograms[side], sides[side].values[i],
                             (uint64_t)(round(each * (double)(i + 1)) - round(each * (double)i)));
    }
    gt_page_histogram(page, &histograms[GT_BASE], &histograms[GT_HEAD]);
}

static void put_runs(struct gt_page *page, struct gt_comparison *comparison,
                     const struct gt_item *item)
{
    struct gt_sizes sizes = comparison->sizes;
    if (gt_item_unit(item) != GT_UNIT_TIME || gt_run_count(comparison) == 2) {
        gt_page_text(page, NULL);
        return;
    }
    uint64_t *times = gt_heap_zeroed(&comparison->heap, gt_run_count(comparison), sizeof(*times));
    for (size_t run = 0; run < gt_run_count(comparison); run++)
        times[run] = (uint64_t)fmin(item->amount.values[run], 1e18);
    put_distributions(
        page, (struct gt_run_series[]){{times, sizes.base}, {times + sizes.base, sizes.head}},
        (double[]){(double)sizes.base, (double)sizes.head});
}

static void put_calls(struct gt_page *page, const struct gt_comparison *comparison,
                      const struct gt_item *item)
{
    struct gt_run_series quantiles[GT_SIDES] = {0};
    double calls[GT_SIDES] = {0};
    for (enum gt_which side = 0; side < GT_SIDES; side++) {
        const struct gt_kernel *kernel = item->kernels[side];
        for (size_t run = 0; kernel && run < comparison->sides[side]->runs; run++)
            calls[side] += (double)gt_tally_at(&kernel->calls, run);
        if (kernel && !kernel->quantiles.count) {
            gt_page_text(page, NULL);
            return;
        }
        if (kernel)
            quantiles[side] = kernel->quantiles;
    }
    put_distributions(page, quantiles, calls);
}

static void put_verdict(struct gt_page *page, struct gt_comparison *comparison)
{
    static const enum gt_page_tone tones[] = {GT_PAGE_GOOD, GT_PAGE_GOOD, GT_PAGE_BAD,
                                              GT_PAGE_WARNING};
    static const struct gt_page_column columns[] = {
        {"Status", GT_PAGE_WORD}, {"What", GT_PAGE_NAME}, {"Why", GT_PAGE_PROSE}, {0}};
    const struct gt_item *total = &comparison->metrics[GT_KERNEL_TIME];
    gt_page_note(page, tones[comparison->verdict], "%s", gt_headline(comparison));
    for (size_t i = 0; i < comparison->obstacles.count; i++)
        gt_page_note(page, GT_PAGE_WARNING, "%s", comparison->obstacles.items[i]);
    gt_page_figure(page, "Base kernel time", GT_PAGE_TIME, total->amount.means[GT_BASE]);
    gt_page_figure(page, "Head kernel time", GT_PAGE_TIME, total->amount.means[GT_HEAD]);
    if (isfinite(gt_change(&total->amount)))
        gt_page_figure(page, "Change", GT_PAGE_CHANGE, 100 * gt_change(&total->amount));
    gt_page_note(page, GT_PAGE_PLAIN, "%s", gt_footing(comparison));
    for (size_t i = 0; i < comparison->notes.count; i++)
        gt_page_note(page, GT_PAGE_PLAIN, "%s", comparison->notes.items[i]);
    gt_page_section(page, "Findings");
    gt_page_table(page, columns);
    for (size_t i = 0; i < comparison->finding_count; i++) {
        put_status(page, comparison, comparison->findings[i]);
        put_name(page, comparison->findings[i]);
        gt_page_text(page, comparison->findings[i]->explanation);
    }
    gt_page_table_end(page);
}

static void put_kernels(struct gt_page *page, struct gt_comparison *comparison)
{
    enum {
        MAX_ROWS = 2000
    };
    static const struct gt_page_column columns[] = {{"Kernel", GT_PAGE_NAME},
                                                    {"Status", GT_PAGE_WORD},
                                                    {"Base", GT_PAGE_TIME},
                                                    {"Head", GT_PAGE_TIME},
                                                    {"Change", GT_PAGE_CHANGE},
                                                    {"Per call", GT_PAGE_CHANGE},
                                                    {"Base calls", GT_PAGE_COUNT},
                                                    {"Head calls", GT_PAGE_COUNT},
                                                    {"Runs", GT_PAGE_HISTOGRAM},
                                                    {"Calls", GT_PAGE_HISTOGRAM},
                                                    {0}};
    gt_page_section(page, "Kernels");
    gt_page_table(page, columns);
    for (size_t i = 0; i < GT_MIN(comparison->kernel_count, MAX_ROWS); i++) {
        const struct gt_item *item = &comparison->kernels[i];
        struct gt_sample call = gt_call_times(item);
        put_name(page, item);
        put_status(page, comparison, item);
        gt_page_number(page, item->amount.means[GT_BASE]);
        gt_page_number(page, item->amount.means[GT_HEAD]);
        put_change(page, &item->amount);
        if (item->kernels[GT_HEAD])
            put_change(page, &call);
        else
            gt_page_number(page, NAN);
        gt_page_number(page, item->calls.means[GT_BASE]);
        gt_page_number(page, item->calls.means[GT_HEAD]);
        put_runs(page, comparison, item);
        put_calls(page, comparison, item);
    }
    gt_page_table_end(page);
    if (comparison->kernel_count > MAX_ROWS)
        gt_page_note(page, GT_PAGE_PLAIN,
                     "These are the first %d of %zu kernels; the JSON has all.", MAX_ROWS,
                     comparison->kernel_count);
    gt_page_note(page, GT_PAGE_PLAIN,
                 "The largest kernels' calls are drawn from %d quantiles a side, so a rare outlier "
                 "does not show.",
                 GT_QUANTILES);
}

static void put_metrics(struct gt_page *page, struct gt_comparison *comparison)
{
    static const struct gt_page_column columns[] = {
        {"Metric", GT_PAGE_WORD},    {"Status", GT_PAGE_WORD},
        {"Base", GT_PAGE_COUNT},     {"Head", GT_PAGE_COUNT},
        {"Change", GT_PAGE_CHANGE},  {"Gates", GT_PAGE_WORD},
        {"Runs", GT_PAGE_HISTOGRAM}, {0}};
    gt_page_section(page, "Metrics");
    gt_page_table(page, columns);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++) {
        const struct gt_item *item = &comparison->metrics[metric];
        if (!gt_is_measured(item))
            continue;
        gt_page_text(page, gt_item_name(item));
        put_status(page, comparison, item);
        for (enum gt_which side = 0; side < GT_SIDES; side++)
            gt_page_text(page, gt_show_amount(item->amount.means[side], gt_item_unit(item)).text);
        put_change(page, &item->amount);
        gt_page_text(page, item->gated ? "yes" : NULL);
        put_runs(page, comparison, item);
    }
    gt_page_table_end(page);
}

void gt_print_comparison_html(struct gt_comparison *comparison)
{
    struct gt_page page = {"Head against base", .sides = {"Base", "Head"}};
    struct gt_bytes out = {0};
    put_verdict(&page, comparison);
    put_kernels(&page, comparison);
    put_metrics(&page, comparison);
    gt_page_finish(&page, &out);
    gt_print_and_free(&out);
}
