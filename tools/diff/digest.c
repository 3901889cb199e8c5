#include "tools/diff/digest.h"

#include <ctype.h>
#include <stdlib.h>

#include "decode/analysis/naming.h"
#include "tools/cli.h"
#include "writer/base/hash.h"

/* These bound a baseline's size. */
#define MAJOR_SHARE 0.007
enum {
    MAX_NAME_BYTES = 100,
    MAX_RANGE_BYTES = 60,
    MAX_KERNELS_WITH_QUANTILES = 16,
    MAX_COUNT_SOURCES = 16,
    MAX_TIME_SOURCES = 6,
    MIN_HASH_DIGITS = 8,
};

/* One run's launches of a kernel in one shape. */
struct piece {
    const struct gt_launch_sums *sums;
    size_t run;
};

static uint64_t time_of(const struct gt_launch_sums *sums)
{
    return sums->time[GT_OUTSIDE_STEPS] + sums->time[GT_IN_STEPS];
}

static uint64_t sum_of(const struct gt_side *side, const struct gt_tally *tally)
{
    uint64_t sum = 0;
    for (size_t run = 0; run < side->runs; run++)
        sum += gt_tally_at(tally, run);
    return sum;
}

static void add(struct gt_side *side, struct gt_tally *tally, size_t run, const uint64_t *amounts)
{
    for (enum gt_part part = 0; part < GT_PARTS; part++)
        gt_run_series_add(side, &tally->parts[part], run, amounts[part]);
}

static const char *shortened(struct gt_side *side, struct gt_view text, size_t limit)
{
    if (text.size <= limit)
        return gt_heap_copy(&side->heap, text.data, text.size);
    while (limit && (text.data[limit] & 0xc0) == 0x80)
        limit--;
    return gt_heap_printf(&side->heap, "%.*s...", (int)limit, (const char *)text.data);
}

static const char *label_of(struct gt_side *side, const struct gt_trait *trait)
{
    return trait ? shortened(side, gt_label_view(trait->name), MAX_RANGE_BYTES) : NULL;
}

/* The length of what a compiler generated at `at`, or 0: the tails of `fused_add_12`, `fusion.3`
 * and `kernel_0d1d2de`, the numbers of lambdas and graphs, and hashes. */
static size_t generated_length(const char *at)
{
    if (!strchr("_.# ", *at))
        return 0;
    size_t hex = strspn(at + 1, "0123456789abcdef");
    bool is_word = !isalnum((unsigned char)at[1 + hex]);
    if (*at != ' ' && is_word && hex >= MIN_HASH_DIGITS)
        return 1 + hex;
    if (!isdigit((unsigned char)at[1]))
        return 0;
    size_t length = 1 + strspn(at + 1, "0123456789cde");
    return *at == '#' || strchr("(<]._", at[length]) ? length : 0;
}

static void name_kernel(struct gt_side *side, struct gt_kernel *kernel, const struct gt_label *full)
{
    struct gt_bytes text = {0}, stem = {0};
    gt_put_compact_name(&text, full->text);
    for (const char *at = full->text; *at;) {
        size_t generated = generated_length(at);
        gt_bytes_put(&stem, at, !generated);
        at += generated ? generated : 1;
    }
    gt_check_memory(!text.failed && !stem.failed);
    kernel->full = gt_heap_copy(&side->heap, full->text, full->size);
    kernel->name = shortened(side, gt_view_of(&text), MAX_NAME_BYTES);
    kernel->id = gt_hash(full->text, full->size, 0);
    kernel->family = gt_hash(stem.data, stem.size, 0);
    gt_bytes_free(&text);
    gt_bytes_free(&stem);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    int order = strcmp(a->sums->trait->name->text, b->sums->trait->name->text);
    order = order ? order
                  : memcmp(&a->sums->trait->shape, &b->sums->trait->shape,
                           sizeof(struct gt_launch_shape));
    return order ? order : gt_order(a->run, b->run);
}

static int compare_shapes(const void *left, const void *right, void *side)
{
    const struct gt_kernel_shape *a = left, *b = right;
    int order = gt_order(sum_of(side, &b->time), sum_of(side, &a->time));
    return order ? order : memcmp(&a->launch, &b->launch, sizeof(a->launch));
}

static void add_shapes(struct gt_side *side, struct gt_kernel *kernel, const struct piece *pieces,
                       size_t count, uint64_t major_time)
{
    struct gt_kernel_shape *shapes = gt_heap_zeroed(&side->heap, count, sizeof(*shapes));
    size_t found = 0, major = 0;
    for (size_t i = 0; i < count; i++) {
        const struct gt_launch_shape *launch = &pieces[i].sums->trait->shape;
        if (!found || memcmp(launch, &shapes[found - 1].launch, sizeof(*launch)) != 0)
            shapes[found++].launch = *launch;
        add(side, &shapes[found - 1].calls, pieces[i].run, pieces[i].sums->calls);
        add(side, &shapes[found - 1].time, pieces[i].run, pieces[i].sums->time);
    }
    qsort_r(shapes, found, sizeof(*shapes), compare_shapes, side);
    while (found > 1 && major < found && sum_of(side, &shapes[major].time) >= major_time)
        major++;
    if (!major)
        shapes[0] = (struct gt_kernel_shape){shapes[0].launch};
    kernel->shapes = shapes;
    kernel->shape_count = GT_MAX(major, 1);
}

static int compare_buckets(const void *a, const void *b)
{
    return gt_order(((const struct gt_bucket *)a)->value, ((const struct gt_bucket *)b)->value);
}

static void add_quantiles(struct gt_side *side, struct gt_kernel *kernel,
                          const struct piece *pieces, size_t count)
{
    struct gt_bytes list = {0};
    for (size_t i = 0; i < count; i++) {
        const struct gt_distribution *durations = &pieces[i].sums->durations;
        gt_bytes_put(&list, durations->buckets, durations->capacity * sizeof(struct gt_bucket));
    }
    gt_check_memory(!list.failed);
    const struct gt_bucket *bucket = GT_ITEMS(&list, struct gt_bucket);
    qsort(list.data, GT_ITEM_COUNT(&list, struct gt_bucket), sizeof(*bucket), compare_buckets);
    uint64_t *values = gt_heap_zeroed(&side->heap, GT_QUANTILES, sizeof(*values));
    uint64_t calls = 0, seen = bucket->count;
    for (size_t i = 0; i < GT_ITEM_COUNT(&list, struct gt_bucket); i++)
        calls += bucket[i].count;
    for (size_t i = 0; i < GT_QUANTILES; i++) {
        while (seen <= calls * (2 * i + 1) / 2 / GT_QUANTILES)
            seen += (++bucket)->count;
        values[i] = bucket->value;
    }
    kernel->quantiles = (struct gt_run_series){values, GT_QUANTILES};
    gt_bytes_free(&list);
}

static void add_kernel(struct gt_side *side, const struct piece *pieces, size_t count,
                       uint64_t all_time)
{
    struct gt_kernel *kernel = &side->kernels[side->kernel_count++];
    const struct gt_launch_sums *largest = pieces->sums;
    for (size_t i = 0; i < count; i++) {
        add(side, &kernel->calls, pieces[i].run, pieces[i].sums->calls);
        add(side, &kernel->time, pieces[i].run, pieces[i].sums->time);
        largest = time_of(pieces[i].sums) > time_of(largest) ? pieces[i].sums : largest;
    }
    name_kernel(side, kernel, largest->trait->name);
    kernel->range = label_of(side, largest->range);
    kernel->communicates = largest->communicates;
    uint64_t major_time = (uint64_t)((double)all_time * MAJOR_SHARE);
    add_shapes(side, kernel, pieces, count, major_time);
    if (sum_of(side, &kernel->time) >= major_time)
        add_quantiles(side, kernel, pieces, count);
}

static int compare_times(const void *left, const void *right, void *side)
{
    const struct gt_kernel *a = left, *b = right;
    int order = gt_order(sum_of(side, &b->time), sum_of(side, &a->time));
    return order ? order : gt_order(a->id, b->id);
}

static int compare_names(const void *left, const void *right)
{
    const struct gt_kernel *a = left, *b = right;
    int order = strverscmp(a->name, b->name);
    return order ? order : gt_order(a->id, b->id);
}

static void add_kernels(struct gt_side *side, const struct gt_measures *runs)
{
    size_t room = 0, count = 0;
    for (size_t run = 0; run < side->runs; run++)
        room += GT_ITEM_COUNT(&runs[run].launches, struct gt_launch_sums);
    struct piece *pieces = gt_heap_zeroed(&side->heap, room, sizeof(*pieces));
    uint64_t all_time = 0;
    for (size_t run = 0; run < side->runs; run++) {
        const struct gt_launch_sums *all = GT_ITEMS(&runs[run].launches, struct gt_launch_sums);
        for (size_t i = 0; i < GT_ITEM_COUNT(&runs[run].launches, struct gt_launch_sums); i++) {
            if (all[i].trait)
                pieces[count++] = (struct piece){&all[i], run};
            all_time += all[i].communicates ? 0 : time_of(&all[i]);
        }
    }
    qsort(pieces, count, sizeof(*pieces), compare_pieces);
    side->kernels = gt_heap_zeroed(&side->heap, count, sizeof(*side->kernels));
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *name = pieces[first].sums->trait->name->text;
        while (end < count && !strcmp(name, pieces[end].sums->trait->name->text))
            end++;
        add_kernel(side, pieces + first, end - first, all_time);
    }
    qsort_r(side->kernels, side->kernel_count, sizeof(*side->kernels), compare_times, side);
    for (size_t i = MAX_KERNELS_WITH_QUANTILES; i < side->kernel_count; i++)
        side->kernels[i].quantiles.count = 0;
    qsort(side->kernels, side->kernel_count, sizeof(*side->kernels), compare_names);
}

static int compare_source_sizes(const void *left, const void *right, void *side)
{
    const struct gt_contributor *a = left, *b = right;
    int order = gt_order(a->metric, b->metric);
    order = order ? order : gt_order(sum_of(side, &b->amount), sum_of(side, &a->amount));
    return order ? order : gt_contributor_compare(a, b);
}

static void add_sources(struct gt_side *side, const struct gt_measures *runs)
{
    size_t count = 0, merged = 0;
    for (size_t run = 0; run < side->runs; run++)
        count += GT_ITEM_COUNT(&runs[run].sources.items, struct gt_source_sums);
    struct gt_contributor *all = side->sources = gt_heap_zeroed(&side->heap, count, sizeof(*all));
    struct gt_contributor *next = all;
    for (size_t run = 0; run < side->runs; run++) {
        const struct gt_bytes *items = &runs[run].sources.items;
        for (size_t i = 0; i < GT_ITEM_COUNT(items, struct gt_source_sums); i++, next++) {
            const struct gt_source_sums *sums = &GT_ITEMS(items, struct gt_source_sums)[i];
            *next = (struct gt_contributor){sums->metric, label_of(side, sums->subject),
                                            label_of(side, sums->range)};
            add(side, &next->amount, run, sums->amounts);
        }
    }
    qsort(all, count, sizeof(*all), gt_contributor_compare);
    for (size_t i = 0; i < count; i++) {
        if (!merged || gt_contributor_compare(&all[merged - 1], &all[i])) {
            all[merged++] = all[i];
            continue;
        }
        for (enum gt_part part = 0; part < GT_PARTS; part++)
            for (size_t run = 0; run < side->runs; run++)
                gt_run_series_add(side, &all[merged - 1].amount.parts[part], run,
                                  gt_run_series_at(all[i].amount.parts[part], run));
    }
    qsort_r(all, merged, sizeof(*all), compare_source_sizes, side);
    size_t kept[GT_METRIC_COUNT] = {0};
    for (size_t i = 0; i < merged; i++) {
        bool is_time = gt_metrics[all[i].metric].unit == GT_UNIT_TIME;
        if (kept[all[i].metric]++ < (is_time ? MAX_TIME_SOURCES : MAX_COUNT_SOURCES))
            all[side->source_count++] = all[i];
    }
    qsort(all, side->source_count, sizeof(*all), gt_contributor_compare);
}

void gt_digest(struct gt_side *side, const struct gt_measures *runs)
{
    for (size_t run = 0; run < side->runs; run++) {
        gt_run_series_add(side, &side->steps, run, runs[run].steps);
        gt_run_series_add(side, &side->ranks, run, runs[run].ranks);
        gt_run_series_add(side, &side->first_step_time, run, runs[run].first_step_time);
        for (enum gt_metric metric = GT_FIRST_STORED_METRIC; metric < GT_METRIC_COUNT; metric++) {
            add(side, &side->metrics[metric], run, runs[run].amounts[metric]);
            gt_run_series_add(side, &side->typical[metric], run, runs[run].typical[metric]);
        }
    }
    add_kernels(side, runs);
    add_sources(side, runs);
}
