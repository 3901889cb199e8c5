#include <inttypes.h>

#include "tools/diff/baseline_file.h"
#include "writer/base/text.h"

/* Members follow one another on a line, unless the caller has begun a new one. */
static void put_key(struct gt_bytes *out, const char *prefix, const char *key)
{
    bool is_first = !out->size || strchr("{ ", out->data[out->size - 1]);
    gt_bytes_printf(out, "%s\"%s%s\": ", is_first ? "" : ", ", prefix, key);
}

static void put_text(struct gt_bytes *out, const char *key, const char *text)
{
    if (!text)
        return;
    put_key(out, "", key);
    gt_put_json_string(out, gt_view_of_text(text));
}

static void put_list(struct gt_bytes *out, struct gt_run_series series)
{
    for (size_t i = 0; i < series.count; i++)
        gt_bytes_printf(out, "%c%" PRIu64, i ? ',' : '[', series.values[i]);
    gt_bytes_put_byte(out, ']');
}

static void put_series(struct gt_bytes *out, const char *prefix, const char *key,
                       struct gt_run_series series)
{
    if (!series.count)
        return;
    put_key(out, prefix, key);
    if (memcmp(series.values, series.values + 1, (series.count - 1) * sizeof(uint64_t)) != 0)
        put_list(out, series);
    else
        gt_put_decimal(out, series.values[0]);
}

static void put_tally(struct gt_bytes *out, const char *key, const struct gt_tally *tally)
{
    put_series(out, "", key, tally->parts[GT_OUTSIDE_STEPS]);
    put_series(out, "step_", key, tally->parts[GT_IN_STEPS]);
}

static void put_shape(struct gt_bytes *out, const struct gt_kernel_shape *shape)
{
    const struct gt_launch_shape *launch = &shape->launch;
    gt_bytes_printf(out, "{\"launch\": \"%ux%ux%u %ux%ux%u %u %u\"", launch->grid[0],
                    launch->grid[1], launch->grid[2], launch->block[0], launch->block[1],
                    launch->block[2], launch->registers, launch->shared_bytes);
    put_tally(out, "calls", &shape->calls);
    put_tally(out, "ns", &shape->time);
    gt_bytes_put_byte(out, '}');
}

static void put_kernel(struct gt_bytes *out, const struct gt_kernel *kernel)
{
    put_text(out, "name", kernel->name);
    gt_bytes_printf(out, ", \"id\": \"%016" PRIx64 "\"", kernel->id);
    if (kernel->family != kernel->id)
        gt_bytes_printf(out, ", \"family\": \"%016" PRIx64 "\"", kernel->family);
    put_text(out, "class", kernel->communicates ? "communication" : NULL);
    put_text(out, "range", kernel->range);
    put_text(out, "caller", kernel->caller);
    gt_bytes_put_text(out, ",\n   ");
    put_tally(out, "calls", &kernel->calls);
    put_tally(out, "ns", &kernel->time);
    if (kernel->quantiles.count) {
        gt_bytes_put_text(out, ",\n   \"quantiles\": ");
        put_list(out, kernel->quantiles);
    }
    gt_bytes_put_text(out, ",\n   \"shapes\": [");
    for (size_t i = 0; i < kernel->shape_count; i++) {
        gt_bytes_put_text(out, i ? ",\n    " : "");
        put_shape(out, &kernel->shapes[i]);
    }
    gt_bytes_put_byte(out, ']');
}

static void put_heading(struct gt_bytes *out, const struct gt_side *side)
{
    gt_bytes_printf(out, "{\n \"format\": \"%s\", \"version\": %d,\n \"runs\": %zu",
                    GT_BASELINE_FORMAT, GT_BASELINE_VERSION, side->runs);
    put_series(out, "", "steps", side->steps);
    put_series(out, "", "ranks", side->ranks);
    put_series(out, "", "first_step_time", side->first_step_time);
    put_text(out, "state", side->unfinished ? "unfinished" : NULL);
    gt_bytes_put_text(out, ",\n ");
    put_text(out, "gpus", side->gpus);
    put_text(out, "settings", side->settings);
    gt_bytes_put_text(out, ",\n \"options\": {");
    for (enum gt_run_choice i = 0; i < GT_CHOICE_COUNT; i++)
        put_text(out, gt_choice_names[i], side->choices[i]);
    gt_bytes_put_byte(out, '}');
}

void gt_baseline_write(struct gt_bytes *out, const struct gt_side *side)
{
    put_heading(out, side);
    gt_bytes_put_text(out, ",\n \"metrics\": {");
    for (enum gt_metric metric = GT_FIRST_STORED_METRIC; metric < GT_METRIC_COUNT; metric++) {
        gt_bytes_printf(out, "%s\n  \"%s\": {", metric > GT_FIRST_STORED_METRIC ? "," : "",
                        gt_metrics[metric].key);
        put_tally(out, "amount", &side->metrics[metric]);
        put_series(out, "", "median_step", side->typical[metric]);
        gt_bytes_put_byte(out, '}');
    }
    gt_bytes_put_text(out, "\n },\n \"sources\": [");
    for (size_t i = 0; i < side->source_count; i++) {
        gt_bytes_put_text(out, i ? ",\n  {" : "\n  {");
        put_text(out, "metric", gt_metrics[side->sources[i].metric].key);
        put_text(out, "name", side->sources[i].name);
        put_text(out, "range", side->sources[i].range);
        put_tally(out, "amount", &side->sources[i].amount);
        gt_bytes_put_byte(out, '}');
    }
    gt_bytes_put_text(out, "\n ],\n \"kernels\": [");
    for (size_t i = 0; i < side->kernel_count; i++) {
        gt_bytes_put_text(out, i ? ",\n  {" : "\n  {");
        put_kernel(out, &side->kernels[i]);
        gt_bytes_put_byte(out, '}');
    }
    gt_bytes_put_text(out, "\n ]\n}\n");
}
