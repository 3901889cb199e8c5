#include "tools/diff/side.h"

#include <strings.h>

const struct gt_metric_about gt_metrics[] = {
    [GT_KERNEL_TIME] = {"kernel_time", "Kernel time", GT_UNIT_TIME},
    [GT_COMMUNICATION_TIME] = {"communication_time", "Communication time", GT_UNIT_TIME},
    [GT_OUTSIDE_TIME] = {"outside_time", "Kernel time outside steps", GT_UNIT_TIME},
    [GT_BUSY_TIME] = {"busy_time", "Busy time", GT_UNIT_TIME},
    [GT_COPY_TIME] = {"copy_time", "Copy time", GT_UNIT_TIME},
    [GT_STEP_TIME] = {"step_time", "Step time", GT_UNIT_TIME},
    [GT_IDLE_TIME] = {"idle_time", "Idle time", GT_UNIT_TIME},
    [GT_API_TIME] = {"api_time", "API time", GT_UNIT_TIME},
    [GT_LAUNCH_COUNT] = {"launches", "Launches", GT_UNIT_COUNT},
    [GT_SYNC_COUNT] = {"syncs", "Syncs", GT_UNIT_COUNT},
    [GT_COPY_COUNT] = {"copies", "Copies", GT_UNIT_COUNT},
    [GT_ALLOCATION_COUNT] = {"allocations", "Allocations", GT_UNIT_COUNT},
    [GT_COPIED_BYTES] = {"copied_bytes", "Bytes copied", GT_UNIT_BYTES},
    [GT_PEAK_MEMORY] = {"peak_memory", "Peak memory", GT_UNIT_BYTES},
};

const char *const gt_choice_names[] = {"range",      "step",          "comm",     "skip-range",
                                       "skip-steps", "skip-launches", "skip-time"};

enum gt_metric gt_find_metric(const char *key)
{
    enum gt_metric metric = 0;
    while (metric < GT_METRIC_COUNT && strcasecmp(key, gt_metrics[metric].key) != 0)
        metric++;
    return metric;
}

void gt_remark(struct gt_heap *heap, struct gt_remarks *remarks, const char *text)
{
    enum {
        MAX_REMARKS = 20
    };
    for (size_t i = 0; i < remarks->count; i++)
        if (!strcmp(remarks->items[i], text))
            return;
    if (!remarks->items)
        remarks->items = gt_heap_zeroed(heap, MAX_REMARKS, sizeof(text));
    if (remarks->count < MAX_REMARKS)
        remarks->items[remarks->count++] = text;
}

void gt_run_series_add(struct gt_side *side, struct gt_run_series *series, size_t run,
                       uint64_t amount)
{
    if (!amount)
        return;
    if (!series->count)
        *series = (struct gt_run_series){gt_heap_zeroed(&side->heap, side->runs, sizeof(amount)),
                                         side->runs};
    series->values[run] += amount;
}

int gt_contributor_compare(const void *left, const void *right)
{
    const struct gt_contributor *a = left, *b = right;
    int order = gt_order(a->metric, b->metric);
    order = order ? order : strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order : strcmp(a->range ? a->range : "", b->range ? b->range : "");
}

const struct gt_kernel_shape *gt_find_shape(const struct gt_kernel *kernel,
                                            const struct gt_launch_shape *launch)
{
    for (size_t i = 0; i < kernel->shape_count; i++)
        if (!memcmp(&kernel->shapes[i].launch, launch, sizeof(*launch)))
            return &kernel->shapes[i];
    return NULL;
}
