#include "inject/nvtx/open_ranges.h"

#include <stdlib.h>

/* A range's room for text is reused up to this size. */
enum {
    KEPT_TEXT_BYTES = 512
};

static struct gt_nvtx_range **bucket_for(struct gt_nvtx_open_ranges *ranges, uint64_t id)
{
    return &ranges->buckets[id * GT_HASH_MULTIPLIER >> (64 - GT_NVTX_BUCKET_BITS)];
}

static size_t footprint(const struct gt_nvtx_range *range)
{
    return sizeof(*range) + range->text.capacity;
}

static void set_aside(struct gt_nvtx_open_ranges *ranges, struct gt_nvtx_range *range)
{
    if (GT_UNLIKELY(range->text.capacity > KEPT_TEXT_BYTES))
        gt_bytes_free(&range->text);
    gt_bytes_clear(&range->text);
    range->same_bucket = ranges->spare;
    ranges->spare = range;
}

void gt_nvtx_ranges_init(struct gt_nvtx_open_ranges *ranges)
{
    TAILQ_INIT(&ranges->by_age);
}

bool gt_nvtx_ranges_add(struct gt_nvtx_open_ranges *ranges, const struct gt_nvtx_annotation *begin,
                        uint32_t thread_id)
{
    struct gt_nvtx_range *range = ranges->spare;
    if (range)
        ranges->spare = range->same_bucket;
    else if (!(range = calloc(1, sizeof(*range))))
        return false;
    range->begin = *begin;
    range->thread_id = thread_id;
    range->announced = false;
    if (begin->details.text_place != GT_NVTX_TEXT_LASTING) {
        gt_bytes_put(&range->text, begin->details.text, begin->details.text_size);
        range->begin.details.text = range->text.data;
    }
    if (GT_UNLIKELY(range->text.failed)) {
        set_aside(ranges, range);
        return false;
    }
    struct gt_nvtx_range **bucket = bucket_for(ranges, begin->event.id);
    range->same_bucket = *bucket;
    *bucket = range;
    TAILQ_INSERT_TAIL(&ranges->by_age, range, by_age);
    ranges->bytes += footprint(range);
    return true;
}

struct gt_nvtx_range *gt_nvtx_ranges_find(struct gt_nvtx_open_ranges *ranges, uint64_t id)
{
    struct gt_nvtx_range *range = *bucket_for(ranges, id);
    while (range && range->begin.event.id != id)
        range = range->same_bucket;
    return range;
}

void gt_nvtx_ranges_remove(struct gt_nvtx_open_ranges *ranges, struct gt_nvtx_range *range)
{
    struct gt_nvtx_range **link = bucket_for(ranges, range->begin.event.id);
    while (*link != range)
        link = &(*link)->same_bucket;
    *link = range->same_bucket;
    TAILQ_REMOVE(&ranges->by_age, range, by_age);
    ranges->bytes -= footprint(range);
    set_aside(ranges, range);
}
