#include "decode/analysis/totals.h"

#include <stdlib.h>

#define MEDIAN_BUDGET GT_MIB(96)

static struct gt_total *search(struct gt_totals *totals, struct gt_total_key key)
{
    bool added, plain = key.subject && !key.range && !key.tag;
    uint32_t id = gt_string_set_add(&totals->keys, &key, sizeof(key), &added);
    if (id == GT_NO_ID || !gt_bytes_cover(&totals->rows, (id + 1) * sizeof(struct gt_total)) ||
        (plain && !gt_bytes_cover(&totals->by_subject, (key.subject->id + 1) * sizeof(id)))) {
        totals->failed = true;
        return NULL;
    }
    if (plain)
        GT_ITEMS(&totals->by_subject, uint32_t)[key.subject->id] = id + 1;
    if (added)
        gt_totals_at(totals, id)->key = key;
    return gt_totals_at(totals, id);
}

struct gt_total *gt_totals_find(struct gt_totals *totals, struct gt_total_key key)
{
    uint64_t hash = ((uintptr_t)key.subject * GT_HASH_MULTIPLIER + (uintptr_t)key.range + key.tag) *
                    GT_HASH_MULTIPLIER;
    uint32_t *recent = &totals->recent[hash >> (64 - GT_RECENT_BITS)];
    struct gt_total *row = *recent < gt_totals_count(totals) ? gt_totals_at(totals, *recent) : NULL;
    if (row && row->key.subject == key.subject && row->key.range == key.range &&
        row->key.tag == key.tag)
        return row;
    row = search(totals, key);
    *recent = row ? (uint32_t)(row - gt_totals_at(totals, 0)) : 0;
    return row;
}

static void drain_queue(struct gt_totals *totals)
{
    for (const struct gt_sample *sample = totals->queue; sample < totals->queue + totals->queued;
         sample++)
        gt_totals_add(totals, gt_totals_at(totals, sample->row), sample->duration, NULL, 0);
    totals->queued = 0;
}

void gt_totals_queue(struct gt_totals *totals, struct gt_total *row, uint64_t duration)
{
    if (!row)
        return;
    if (totals->queued == GT_QUEUED_SAMPLES)
        drain_queue(totals);
    gt_distribution_expect(&row->time, duration);
    totals->queue[totals->queued++] =
        (struct gt_sample){(size_t)(row - gt_totals_at(totals, 0)), duration};
}

void gt_totals_begin_pass(struct gt_totals *totals, unsigned sharers)
{
    totals->budget = (int64_t)(MEDIAN_BUDGET / sharers);
}

void gt_totals_fork(const struct gt_totals *totals, struct gt_totals *part)
{
    part->budget = totals->budget;
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        struct gt_total *row = gt_totals_find(part, gt_totals_at(totals, i)->key);
        if (row)
            row->time = gt_totals_at(totals, i)->time;
    }
}

void gt_totals_join(struct gt_totals *totals, struct gt_totals *part)
{
    drain_queue(part);
    totals->failed |= part->failed;
    for (size_t i = 0; i < gt_totals_count(part); i++) {
        struct gt_total *from = gt_totals_at(part, i), *into = gt_totals_find(totals, from->key);
        totals->budget += (int64_t)(from->time.capacity * sizeof(struct gt_bucket));
        totals->failed |=
            !into || !gt_distribution_merge(&into->time, &from->time, &totals->budget);
        for (size_t sum = 0; into && sum < GT_EXTRA_SUMS; sum++)
            into->sums[sum] += from->sums[sum];
        gt_distribution_free(&from->time);
    }
    gt_totals_free(part);
}

static int compare_rows(const void *left, const void *right)
{
    const struct gt_total *a = left, *b = right;
    int order = gt_order(b->time.total, a->time.total);
    order = order ? order : gt_trait_compare(a->key.range, b->key.range);
    order = order ? order : gt_trait_compare(a->key.subject, b->key.subject);
    return order ? order : gt_order(a->key.tag, b->key.tag);
}

bool gt_totals_end_pass(struct gt_totals *totals)
{
    bool settled = true;
    drain_queue(totals);
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        gt_distribution_end_pass(&gt_totals_at(totals, i)->time);
        settled &= gt_totals_at(totals, i)->time.settled;
    }
    if (settled && gt_totals_count(totals))
        qsort(totals->rows.data, gt_totals_count(totals), sizeof(struct gt_total), compare_rows);
    return !settled && !totals->failed;
}

uint64_t gt_totals_time(const struct gt_totals *totals, unsigned classes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < gt_totals_count(totals); i++) {
        const struct gt_total *row = gt_totals_at(totals, i);
        sum += !row->key.subject || gt_is(row->key.subject, classes) ? row->time.total : 0;
    }
    return sum;
}

void gt_totals_free(struct gt_totals *totals)
{
    for (size_t i = 0; i < gt_totals_count(totals); i++)
        gt_distribution_free(&gt_totals_at(totals, i)->time);
    gt_bytes_free(&totals->rows);
    gt_bytes_free(&totals->by_subject);
    gt_string_set_free(&totals->keys);
    *totals = (struct gt_totals){0};
}
