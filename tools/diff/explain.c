/* Says in plain words why each item got worse. */
#include <math.h>

#include "tools/cli.h"
#include "tools/diff/wording.h"

#define NOTABLE_SPREAD 0.05

static void put_move(struct gt_bytes *out, const double means[GT_SIDES], enum gt_unit unit)
{
    gt_bytes_printf(out, "from %s to %s", gt_show_amount(means[GT_BASE], unit).text,
                    gt_show_amount(means[GT_HEAD], unit).text);
}

static void put_sizes(struct gt_bytes *out, const uint32_t *sizes)
{
    gt_bytes_printf(out, "%ux%ux%u", sizes[0], sizes[1], sizes[2]);
}

static void put_resize(struct gt_bytes *out, const char *what, const uint32_t *old,
                       const uint32_t *new)
{
    if (!memcmp(old, new, 3 * sizeof(*old)))
        return;
    gt_bytes_printf(out, " Its %s changed from ", what);
    put_sizes(out, old);
    gt_bytes_put_text(out, " to ");
    put_sizes(out, new);
    gt_bytes_put_byte(out, '.');
}

/* The largest shape that went against the largest that came. */
static void put_shape_change(struct gt_bytes *out, const struct gt_item *item)
{
    const struct gt_launch_shape *lone[GT_SIDES] = {0};
    for (enum gt_which side = 0; side < GT_SIDES; side++) {
        const struct gt_kernel *kernel = item->kernels[side];
        for (size_t i = 0; !lone[side] && i < kernel->shape_count; i++)
            if (!gt_find_shape(item->kernels[!side], &kernel->shapes[i].launch))
                lone[side] = &kernel->shapes[i].launch;
    }
    const struct gt_launch_shape *old = lone[GT_BASE], *new = lone[GT_HEAD];
    if (!old || !new || !old->grid[0] || !new->grid[0])
        return;
    put_resize(out, "grid", old->grid, new->grid);
    put_resize(out, "block", old->block, new->block);
    if (old->registers != new->registers)
        gt_bytes_printf(out, " Its registers per thread went from %u to %u.", old->registers,
                        new->registers);
    if (old->shared_bytes != new->shared_bytes)
        gt_bytes_printf(out, " Its shared memory went from %s to %s.",
                        gt_show_size(old->shared_bytes).text, gt_show_size(new->shared_bytes).text);
}

static void put_calls(struct gt_bytes *out, const struct gt_item *item, const char *footing)
{
    struct gt_sample call = gt_call_times(item);
    if (item->cause == GT_NEW_KERNEL) {
        bool once = item->calls.means[GT_HEAD] == 1;
        gt_bytes_printf(
            out, "A new kernel: %s call%s per %s, of %s%s.",
            gt_show_amount(item->calls.means[GT_HEAD], GT_UNIT_COUNT).text, once ? "" : "s",
            footing, gt_show_amount(call.means[GT_HEAD], GT_UNIT_TIME).text, once ? "" : " each");
        return;
    }
    if (item->cause == GT_MORE_CALLS) {
        gt_bytes_put_text(out, "More calls: ");
    } else if (item->shape) {
        gt_bytes_put_text(out, "Slower calls with grid ");
        put_sizes(out, item->shape->launch.grid);
        gt_bytes_printf(out, " (%s).", gt_show_change(item->shape_change).text);
    } else {
        gt_bytes_put_text(out, "Slower calls: ");
        put_move(out, call.means, GT_UNIT_TIME);
        gt_bytes_printf(out, " each (%s).", gt_show_change(gt_change(&call)).text);
    }
    if (gt_added(&item->calls) != 0) {
        gt_bytes_put_text(out, item->cause == GT_MORE_CALLS ? "" : " Its calls went ");
        put_move(out, item->calls.means, GT_UNIT_COUNT);
        gt_bytes_printf(out, " per %s.", footing);
    }
    put_shape_change(out, item);
    if (item->kernels[GT_BASE]->id != item->kernels[GT_HEAD]->id)
        gt_bytes_printf(out, " It was named %s.", item->kernels[GT_BASE]->name);
}

static void explain_kernel(struct gt_bytes *out, const struct gt_comparison *comparison,
                           const struct gt_item *item)
{
    const char *footing = comparison->per_step ? "step" : "run";
    double whole = comparison->metrics[GT_KERNEL_TIME].amount.means[GT_BASE];
    put_calls(out, item, footing);
    gt_bytes_printf(out, " That adds %s per %s",
                    gt_show_amount(fmax(gt_added(&item->amount), 0), GT_UNIT_TIME).text, footing);
    if (whole > 0)
        gt_bytes_printf(out, ", %.2f%% of all kernel time", 100 * gt_added(&item->amount) / whole);
    gt_bytes_put_byte(out, '.');
    if (gt_kernel_of(item)->caller)
        gt_bytes_printf(out, " Launched by %s.", gt_kernel_of(item)->caller);
    if (gt_kernel_of(item)->range)
        gt_bytes_printf(out, " Launched in range \"%s\".", gt_kernel_of(item)->range);
    if (gt_kernel_of(item)->communicates)
        gt_bytes_put_text(out, " A communication kernel's time includes waiting for other ranks.");
    else if (item->status == GT_WORSE && item->gated)
        gt_bytes_put_text(out, " Kernels that went, or are called less, save more than that.");
}

static void put_main_source(struct gt_bytes *out, struct gt_comparison *comparison,
                            enum gt_metric metric)
{
    const struct gt_side *base = comparison->sides[GT_BASE], *head = comparison->sides[GT_HEAD];
    const struct gt_contributor *main_source = NULL;
    struct gt_sample most = {0};
    for (const struct gt_contributor *new = head->sources; new < head->sources + head->source_count;
         new++) {
        const struct gt_tally *old = NULL;
        if (new->metric != metric)
            continue;
        for (size_t i = 0; i < base->source_count; i++)
            old = gt_contributor_compare(new, &base->sources[i]) ? old : &base->sources[i].amount;
        struct gt_sample sample = gt_sample_of(comparison, old, &new->amount);
        if (gt_added(&sample) > gt_added(&most)) {
            most = sample;
            main_source = new;
        }
    }
    if (!main_source)
        return;
    bool is_new = most.means[GT_BASE] == 0 && gt_metrics[metric].unit == GT_UNIT_COUNT;
    gt_bytes_printf(out, " %s %s", is_new ? "New:" : "The largest rise:",
                    main_source->name ? main_source->name : "waiting for the host");
    if (main_source->range)
        gt_bytes_printf(out, " in range \"%s\"", main_source->range);
    gt_bytes_put_text(out, ", ");
    put_move(out, most.means, gt_metrics[metric].unit);
    gt_bytes_put_byte(out, '.');
}

static void put_main_kernel(struct gt_bytes *out, const struct gt_comparison *comparison,
                            const struct gt_item *total)
{
    const struct gt_item *most = NULL;
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const struct gt_item *item = &comparison->kernels[i];
        if (item->status != GT_IGNORED &&
            gt_kernel_of(item)->communicates == (total->metric == GT_COMMUNICATION_TIME) &&
            gt_added(&item->amount) > (most ? gt_added(&most->amount) : 0))
            most = item;
    }
    if (most)
        gt_bytes_printf(out, " The largest rise: %s, by %s.", gt_item_name(most),
                        gt_show_amount(gt_added(&most->amount), GT_UNIT_TIME).text);
}

static void explain_metric(struct gt_bytes *out, struct gt_comparison *comparison,
                           const struct gt_item *item)
{
    enum gt_metric metric = item->metric;
    bool is_sum = metric != GT_PEAK_MEMORY && metric != GT_STEP_TIME && metric != GT_OUTSIDE_TIME;
    gt_bytes_put_text(out, "Up ");
    put_move(out, item->amount.means, gt_item_unit(item));
    if (is_sum)
        gt_bytes_put_text(out, comparison->per_step ? " per step" : " per run");
    gt_bytes_printf(out, " (%s).", gt_show_change(gt_change(&item->amount)).text);
    const struct gt_sample *idle = &comparison->metrics[GT_IDLE_TIME].amount;
    if (metric == GT_STEP_TIME && 2 * gt_added(idle) > gt_added(&item->amount)) {
        gt_bytes_put_text(out, " More idle time explains most of it: ");
        put_move(out, idle->means, GT_UNIT_TIME);
        gt_bytes_put_byte(out, '.');
        metric = GT_IDLE_TIME;
    }
    if (metric <= GT_COMMUNICATION_TIME)
        put_main_kernel(out, comparison, item);
    else
        put_main_source(out, comparison, metric);
}

static void explain(struct gt_comparison *comparison, struct gt_item *item)
{
    if (item->status < GT_WORSE)
        return;
    struct gt_bytes text = {0};
    bool is_kernel = item->metric == GT_METRIC_COUNT;
    double amount = is_kernel ? gt_call_times(item).means[GT_HEAD] : item->amount.means[GT_HEAD];
    if (item->cause != GT_OVER_LIMIT && is_kernel)
        explain_kernel(&text, comparison, item);
    else if (item->cause != GT_OVER_LIMIT)
        explain_metric(&text, comparison, item);
    if (item->rule.has_limit && amount > (double)item->rule.limit)
        gt_bytes_printf(&text, "%sOver the budget's limit of %s, at %s%s.", text.size ? " " : "",
                        gt_show_amount((double)item->rule.limit, gt_item_unit(item)).text,
                        gt_show_amount(amount, gt_item_unit(item)).text,
                        is_kernel ? " a call" : "");
    gt_check_memory(!text.failed);
    item->explanation = gt_heap_copy(&comparison->heap, text.data, text.size);
    gt_bytes_free(&text);
}

static void say_what_cannot_be_seen(struct gt_comparison *comparison)
{
    const struct gt_item *total = &comparison->metrics[GT_KERNEL_TIME];
    double spread = sqrt(gt_pooled_variance(total->amount.values, comparison->sizes)) /
                    total->amount.means[GT_BASE];
    if (gt_run_count(comparison) == 2)
        GT_REMARK(
            comparison, notes,
            "One run a side cannot tell noise from a change under %g%%. gtrace record --repeat "
            "5 can.",
            100 * fmax(comparison->budget->single_run_threshold, comparison->budget->threshold));
    else if (spread > NOTABLE_SPREAD)
        GT_REMARK(
            comparison, notes,
            "Kernel time varies by %.0f%% between runs of one side, which can hide a slowdown. "
            "Record more runs, or lock the GPU's clocks.",
            100 * spread);
}

void gt_explain(struct gt_comparison *comparison)
{
    for (size_t i = 0; i < comparison->kernel_count; i++)
        explain(comparison, &comparison->kernels[i]);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        explain(comparison, &comparison->metrics[metric]);
    if (gt_was_weighed(comparison))
        say_what_cannot_be_seen(comparison);
}
