#include "decode/analysis/distribution.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 4,
    /* Tables always reach this size, so each pass narrows the search. */
    ASSURED_CAPACITY = 64,
};

static void put(struct gt_distribution *distribution, uint64_t bucket_value, uint64_t count)
{
    struct gt_bucket *bucket = gt_distribution_probe(distribution, bucket_value);
    distribution->used += !bucket->count;
    *bucket = (struct gt_bucket){bucket_value, bucket->count + count};
}

static bool rebuild(struct gt_distribution *distribution, uint32_t capacity, unsigned shift)
{
    struct gt_distribution old = *distribution;
    struct gt_bucket *buckets = calloc(capacity, sizeof(*buckets));
    if (!buckets)
        return false;
    distribution->buckets = buckets;
    distribution->capacity = capacity;
    distribution->shift = shift;
    distribution->used = 0;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.buckets[i].count)
            put(distribution, old.buckets[i].value >> (shift - old.shift), old.buckets[i].count);
    free(old.buckets);
    return true;
}

bool gt_distribution_count(struct gt_distribution *distribution, uint64_t value, uint64_t count,
                           int64_t *budget)
{
    while (distribution->used >= distribution->capacity / 2) {
        uint32_t capacity = distribution->capacity;
        int64_t growth = (int64_t)(capacity * sizeof(struct gt_bucket));
        bool grows = capacity < ASSURED_CAPACITY || growth <= *budget;
        *budget -= grows ? growth : 0;
        if (!rebuild(distribution, grows ? GT_MAX(2 * capacity, FIRST_CAPACITY) : capacity,
                     distribution->shift + !grows))
            return false;
    }
    put(distribution, value >> distribution->shift, count);
    return true;
}

bool gt_distribution_merge(struct gt_distribution *into, const struct gt_distribution *from,
                           int64_t *budget)
{
    if (!into->narrowed) {
        into->count += from->count;
        into->total += from->total;
        into->squares += from->squares;
        into->max = GT_MAX(into->max, from->max);
        into->inverted_min = GT_MAX(into->inverted_min, from->inverted_min);
    }
    if (from->shift > into->shift &&
        !rebuild(into, GT_MAX(into->capacity, FIRST_CAPACITY), from->shift))
        return false;
    /* An odd stride, as buckets taken in hash order would pile up in a smaller table. */
    for (size_t i = 0; i < from->capacity; i++) {
        struct gt_bucket bucket = from->buckets[i * 0x9e3779b1u & (from->capacity - 1)];
        if (bucket.count &&
            !gt_distribution_count(into, bucket.value << from->shift, bucket.count, budget))
            return false;
    }
    return true;
}

/* The bucket that holds the value of this rank, found a byte at a time; `below` gets how many
 * values lie in smaller ones. */
static uint64_t select_bucket(const struct gt_distribution *distribution, uint64_t rank,
                              uint64_t *below)
{
    uint64_t found = 0;
    int top = (63 - __builtin_clzll(distribution->max >> distribution->shift | 1)) / 8 * 8;
    *below = distribution->below;
    for (int place = top; place >= 0; place -= 8) {
        uint64_t counts[256] = {0};
        for (size_t i = 0; i < distribution->used; i++) {
            uint64_t leading = distribution->buckets[i].value >> place;
            if (leading >> 8 == found)
                counts[leading & 255] += distribution->buckets[i].count;
        }
        unsigned digit = 0;
        for (; digit < 255 && *below + counts[digit] <= rank; digit++)
            *below += counts[digit];
        found = found << 8 | digit;
    }
    return found;
}

void gt_distribution_end_pass(struct gt_distribution *distribution)
{
    unsigned shift = distribution->shift;
    if (distribution->count <= 2) {
        distribution->median = gt_distribution_mean(distribution);
    } else if (!distribution->settled) {
        size_t packed = 0;
        for (size_t i = 0; i < distribution->capacity; i++) {
            distribution->buckets[packed] = distribution->buckets[i];
            packed += distribution->buckets[i].count != 0;
        }
        uint64_t below, count = distribution->count;
        uint64_t high = select_bucket(distribution, count / 2, &below);
        uint64_t low =
            below > (count - 1) / 2 ? select_bucket(distribution, (count - 1) / 2, &below) : high;
        distribution->below = below;
        distribution->low = low << shift;
        distribution->high = ((high + 1) << shift) - 1;
        distribution->median = ((double)low + (double)high) / 2;
    }
    distribution->settled = !shift;
    distribution->narrowed = true;
    gt_distribution_free(distribution);
}

void gt_distribution_free(struct gt_distribution *distribution)
{
    free(distribution->buckets);
    distribution->buckets = NULL;
    distribution->capacity = distribution->used = distribution->shift = 0;
}

double gt_distribution_mean(const struct gt_distribution *distribution)
{
    return distribution->count ? (double)distribution->total / (double)distribution->count : 0;
}

double gt_distribution_deviation(const struct gt_distribution *distribution)
{
    uint64_t count = distribution->count, total = distribution->total;
    if (count < 2)
        return 0;
    /* Squares about the whole part of the mean stay in integers, so nothing cancels. */
    uint64_t whole = total / count, rest = total % count;
    double spread = (double)(distribution->squares - whole * ((unsigned __int128)total + rest));
    return sqrt(fmax(spread - (double)rest * (double)rest / (double)count, 0) /
                (double)(count - 1));
}
