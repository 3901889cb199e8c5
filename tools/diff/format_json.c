#include <math.h>

#include "tools/cli.h"
#include "tools/diff/formats.h"
#include "writer/base/text.h"

static void put_text(struct gt_bytes *out, const char *key, const char *text)
{
    gt_bytes_printf(out, ", \"%s\": ", key);
    if (text)
        gt_put_json_string(out, gt_view_of_text(text));
    else
        gt_bytes_put_text(out, "null");
}

static void put_number(struct gt_bytes *out, const char *key, double number)
{
    gt_bytes_printf(out, isfinite(number) ? ", \"%s\": %.15g" : ", \"%s\": null", key, number);
}

static void put_runs(struct gt_bytes *out, const char *key, const double *values, size_t count)
{
    gt_bytes_printf(out, ", \"%s\": [", key);
    for (size_t i = 0; i < count; i++)
        gt_bytes_printf(out, "%s%.15g", i ? ", " : "", values[i]);
    gt_bytes_put_byte(out, ']');
}

static void put_quantiles(struct gt_bytes *out, const char *key, const struct gt_kernel *kernel)
{
    gt_bytes_printf(out, ", \"%s\": [", key);
    for (size_t i = 0; kernel && i < kernel->quantiles.count; i++) {
        gt_bytes_put_text(out, i ? ", " : "");
        gt_put_decimal(out, kernel->quantiles.values[i]);
    }
    gt_bytes_put_byte(out, ']');
}

static void put_kernel(struct gt_bytes *out, const struct gt_comparison *comparison,
                       const struct gt_item *item)
{
    const struct gt_kernel *kernel = gt_kernel_of(item);
    put_text(out, "full_name", kernel->full);
    put_text(out, "base_name", item->kernels[GT_BASE] ? item->kernels[GT_BASE]->name : NULL);
    put_text(out, "range", kernel->range);
    put_text(out, "caller", kernel->caller);
    put_number(out, "base_calls", item->calls.means[GT_BASE]);
    put_number(out, "head_calls", item->calls.means[GT_HEAD]);
    put_number(out, "share_added",
               gt_added(&item->amount) / comparison->metrics[GT_KERNEL_TIME].amount.means[GT_BASE]);
    put_quantiles(out, "base_quantiles", item->kernels[GT_BASE]);
    put_quantiles(out, "head_quantiles", item->kernels[GT_HEAD]);
}

static void put_item(struct gt_bytes *out, const struct gt_comparison *comparison,
                     const struct gt_item *item)
{
    bool is_kernel = item->metric == GT_METRIC_COUNT;
    enum gt_unit unit = gt_item_unit(item);
    struct gt_sizes sizes = comparison->sizes;
    gt_bytes_printf(out, "%s\n    {\"kind\": \"%s\"", out->data[out->size - 1] == '[' ? "" : ",",
                    is_kernel ? "kernel" : "metric");
    put_text(out, "name", is_kernel ? gt_item_name(item) : gt_metrics[item->metric].key);
    put_text(out, "status", gt_was_weighed(comparison) ? gt_status_words[item->status] : NULL);
    gt_bytes_printf(out, ", \"gated\": %s", item->gated ? "true" : "false");
    put_text(out, "cause", gt_cause_words[item->cause]);
    put_text(out, "explanation", item->explanation);
    put_text(out, "unit", unit == GT_UNIT_TIME ? "ns" : unit == GT_UNIT_BYTES ? "bytes" : "count");
    put_number(out, "base", item->amount.means[GT_BASE]);
    put_number(out, "head", item->amount.means[GT_HEAD]);
    put_number(out, "change", gt_change(&item->amount));
    put_number(out, "p", item->p);
    put_runs(out, "base_runs", item->amount.values, sizes.base);
    put_runs(out, "head_runs", item->amount.values + sizes.base, sizes.head);
    if (is_kernel)
        put_kernel(out, comparison, item);
    else
        put_text(out, "title", gt_item_name(item));
    gt_bytes_put_byte(out, '}');
}

static void put_remarks(struct gt_bytes *out, const char *key, struct gt_remarks remarks)
{
    gt_bytes_printf(out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < remarks.count; i++) {
        gt_bytes_put_text(out, i ? ", " : "");
        gt_put_json_string(out, gt_view_of_text(remarks.items[i]));
    }
    gt_bytes_put_byte(out, ']');
}

static void put_comparison(struct gt_bytes *out, struct gt_comparison *comparison)
{
    gt_bytes_printf(out, "{\n  \"verdict\": \"%s\"", gt_verdict_words[comparison->verdict]);
    put_text(out, "headline", gt_headline(comparison));
    put_text(out, "footing", gt_footing(comparison));
    put_text(out, "per", comparison->per_step ? "step" : "run");
    put_remarks(out, "obstacles", comparison->obstacles);
    put_remarks(out, "notes", comparison->notes);
    gt_bytes_put_text(out, ",\n  \"findings\": [");
    gt_check_memory(!out->failed);
    for (size_t i = 0; i < comparison->finding_count; i++)
        put_item(out, comparison, comparison->findings[i]);
    gt_bytes_put_text(out, "],\n  \"metrics\": [");
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        if (gt_is_measured(&comparison->metrics[metric]))
            put_item(out, comparison, &comparison->metrics[metric]);
    gt_bytes_put_text(out, "],\n  \"kernels\": [");
    for (size_t i = 0; i < comparison->kernel_count; i++)
        put_item(out, comparison, &comparison->kernels[i]);
    gt_bytes_put_text(out, "]\n}\n");
}

void gt_print_comparison_json(struct gt_comparison *comparison)
{
    struct gt_bytes out = {0};
    put_comparison(&out, comparison);
    gt_print_and_free(&out);
}
