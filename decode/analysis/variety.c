#include "decode/analysis/variety.h"

#include "decode/analysis/loader.h"

enum {
    /* The count stops early if this many records in a row bring next to nothing new. */
    STRETCH_RECORDS = 200'000
};

struct chunk {
    const struct gt_process *process;
    struct gt_place *place;
};

struct count {
    struct gt_bytes seen; /* bool, by trait */
    uint64_t distinct;
};

static bool count_new(void *context, const struct gt_columns *columns)
{
    struct count *count = context;
    for (size_t row = 0; row < columns->count; row++) {
        uint32_t id = columns->traits[row]->by_shape->id;
        if (id >= count->seen.size && !gt_bytes_cover(&count->seen, id + 1))
            return false;
        count->distinct += !count->seen.data[id];
        count->seen.data[id] = true;
    }
    return true;
}

/* Returns the number of their records. */
static uint64_t list_chunks(const struct gt_job *job, struct gt_bytes *chunks)
{
    uint64_t records = 0;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_process *process = gt_job_process(job, i);
        for (size_t p = 0; p < GT_ITEM_COUNT(&process->places, struct gt_place); p++) {
            struct chunk chunk = {process, &GT_ITEMS(&process->places, struct gt_place)[p]};
            if (gt_query_overlaps(job->query, chunk.place->time.first, chunk.place->time.last)) {
                gt_bytes_put(chunks, &chunk, sizeof(chunk));
                records += chunk.place->records;
            }
        }
    }
    return records;
}

/* Swaps a run of chunks from anywhere among the unread to the front, so that any stretch is a fair
 * sample. Runs of small chunks stay together, as they share their definitions. */
static size_t draw_run(struct chunk *unread, size_t count, uint64_t *seed)
{
    size_t length = 0, from = (*seed += GT_HASH_MULTIPLIER) % count;
    for (uint64_t records = 0; from < count && records < GT_MAX_CHUNK_RECORDS / 4; length++) {
        struct chunk drawn = unread[from];
        unread[from++] = unread[length];
        unread[length] = drawn;
        records += drawn.place->records;
    }
    return length;
}

static bool is_too_varied(struct gt_job *job, unsigned classes, bool *failed)
{
    struct gt_bytes list = {};
    struct count count = {};
    struct gt_loader loader = {job, classes, false, count_new, &count, true};
    uint64_t left = list_chunks(job, &list), seed = 0, stretch = 0, before_stretch = 0;
    struct chunk *next = GT_ITEMS(&list, struct chunk);
    *failed |= list.failed;
    for (size_t unread = GT_ITEM_COUNT(&list, struct chunk);
         !*failed && count.distinct <= GT_MOST_VARIETY &&
         count.distinct + left > GT_MOST_VARIETY;) {
        for (size_t run = draw_run(next, unread, &seed); run; run--, unread--, next++) {
            *failed |= !gt_load_chunk(&loader, next->process, next->place);
            stretch += next->place->records;
            left -= next->place->records;
        }
        if (!before_stretch && stretch < STRETCH_RECORDS)
            before_stretch = count.distinct; /* the program's loop is new only once */
        if (stretch < STRETCH_RECORDS)
            continue;
        if (count.distinct + (count.distinct - before_stretch) * left / stretch <= GT_MOST_VARIETY)
            break;
        before_stretch = count.distinct;
        stretch = 0;
    }
    gt_loader_free(&loader);
    gt_bytes_free(&count.seen);
    gt_bytes_free(&list);
    return count.distinct > GT_MOST_VARIETY;
}

bool gt_limit_variety(struct gt_job *job, unsigned classes)
{
    struct gt_catalog *catalog = &job->catalog;
    const struct gt_query *query = job->query;
    unsigned fresh = classes & ~job->limited_classes;
    bool failed = false;
    job->limited_classes |= classes | (classes & GT_RANGES ? GT_RANGES : 0);
    if (fresh & GT_ONLY(GT_KERNEL) && query->shapes != GT_SHAPES_ALWAYS)
        catalog->without_shapes =
            query->shapes != GT_SHAPES_WHILE_FEW || is_too_varied(job, GT_ONLY(GT_KERNEL), &failed);
    while (fresh & GT_RANGES && !query->never_merges_ranges &&
           catalog->range_names != GT_RANGES_WITHOUT_NAMES &&
           is_too_varied(job, GT_ONLY(GT_RANGE), &failed))
        catalog->range_names++;
    return !failed;
}
