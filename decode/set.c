#include "decode/set.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "decode/folder.h"

static bool has_parts(const struct gt_set *set)
{
    return gt_chain_count(&set->parts);
}

/* Makes the trace the sum of the settled parts and the newest. Its start stays, if `keeps_start`.
 */
static bool sum_up(struct gt_trace *trace, bool keeps_start)
{
    struct gt_set *set = trace->set;
    struct gt_trace *newest = &set->newest;
    struct gt_link *part = gt_chain_last(&set->parts);
    struct gt_index *index = &trace->index;
    uint64_t start = index->time.first;
    if (!gt_metadata_count(&trace->metadata)) {
        gt_metadata_free(&trace->metadata);
        trace->metadata = newest->metadata;
        newest->metadata = (struct gt_metadata){0};
    }
    part->size = newest->size;
    trace->size = part->base + part->size;
    trace->finished = newest->finished;
    trace->damaged_places = set->settled_damage + newest->damaged_places;
    index->records = set->settled.records + newest->index.records;
    index->lost = set->settled.lost + newest->index.lost;
    index->cut_off = set->settled.cut_off || newest->index.cut_off;
    index->time = set->settled.time;
    gt_time_range_widen(&index->time, newest->index.time);
    if (keeps_start && start)
        index->time.first = start;
    index->segments.size = set->settled_segments * sizeof(struct gt_segment_entry);
    for (size_t i = 0; i < gt_trace_segment_count(newest); i++) {
        struct gt_segment_entry entry = *gt_trace_segment(newest, i);
        entry.offset += part->base;
        gt_bytes_put(&index->segments, &entry, sizeof(entry));
    }
    return !index->segments.failed;
}

static void settle_newest(struct gt_trace *trace)
{
    struct gt_set *set = trace->set;
    set->settled = trace->index;
    set->settled.segments = (struct gt_bytes){0};
    set->settled_segments = gt_trace_segment_count(trace);
    set->settled_damage = trace->damaged_places + !set->newest.finished;
    gt_trace_close(&set->newest);
}

static bool is_of_another_run(const struct gt_trace *trace, const struct gt_trace *part)
{
    const char *ours = gt_metadata_find(&trace->metadata, "set");
    const char *its = gt_metadata_find(&part->metadata, "set");
    return ours && its && strcmp(ours, its) != 0;
}

/* Takes `part` over. */
static bool append(struct gt_trace *trace, struct gt_trace *part, bool keeps_start)
{
    struct gt_set *set = trace->set;
    uint64_t number = gt_part_number(part->path);
    if (has_parts(set))
        settle_newest(trace);
    set->newest = *part;
    if (number > set->next_number) {
        set->missing += number - set->next_number;
        set->settled_damage++;
    }
    set->next_number = number + 1;
    trace->major = part->major;
    trace->minor = GT_MAX(trace->minor, part->minor);
    return gt_chain_add(&set->parts, part->path, number, part->storage.file) &&
           sum_up(trace, keeps_start);
}

/* A part that is no trace is passed over, and shows as a gap once a good one follows. */
static bool take_in(struct gt_trace *trace, const char *path, bool keeps_start,
                    struct gt_error *error)
{
    struct gt_set *set = trace->set;
    struct gt_trace part;
    struct gt_error cause;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT || gt_fail(error, "%.100s: %s", basename(path), strerror(errno));
    if (!set->next_number) {
        set->next_number = gt_part_number(path);
        set->deleted = set->next_number - 1;
    }
    if (!gt_trace_adopt(&part, path, file, &cause)) {
        trace->finished = false;
        return true;
    }
    if (is_of_another_run(trace, &part)) {
        gt_trace_close(&part);
        return gt_fail(error, "%.60s and %.60s are parts of different runs",
                       basename(gt_chain_last(&set->parts)->path), basename(path));
    }
    return append(trace, &part, keeps_start) || gt_fail(error, "%s", strerror(errno));
}

static bool grow_newest(struct gt_trace *trace, struct gt_error *error)
{
    struct gt_trace *newest = &trace->set->newest;
    struct stat status;
    if (fstat(newest->storage.file, &status))
        return gt_fail(error, "%s", strerror(errno));
    if ((uint64_t)status.st_size < newest->size)
        return gt_fail(error, "%.100s shrank while it was followed", basename(newest->path));
    return (uint64_t)status.st_size == newest->size ||
           (gt_trace_grow(newest, (uint64_t)status.st_size) && sum_up(trace, true)) ||
           gt_fail(error, "%s", strerror(ENOMEM));
}

bool gt_set_catch_up(struct gt_trace *trace, bool writer_runs, struct gt_error *error)
{
    struct gt_set *set = trace->set;
    struct gt_string_list paths = {0};
    bool is_followed = has_parts(set);
    /* In this order, so that a part is read to its end before its successor is believed. */
    bool fine = (gt_list_parts(trace->path, &paths) || gt_fail(error, "%s", strerror(errno))) &&
                (!is_followed || grow_newest(trace, error));
    for (uint32_t i = 0, count = gt_string_list_count(&paths); fine && i < count; i++) {
        bool must_wait = writer_runs && !set->newest.finished && i + 1 == count;
        if (gt_part_number(gt_listed_path(&paths, i)) >= set->next_number && !must_wait)
            fine = take_in(trace, gt_listed_path(&paths, i), is_followed, error);
    }
    gt_string_list_free(&paths);
    return fine;
}

bool gt_set_open(struct gt_trace *trace, const char *path, struct gt_error *error)
{
    struct gt_set *set = calloc(1, sizeof(*set));
    *trace = (struct gt_trace){.path = strdup(path), .storage.file = -1, .set = set};
    trace->slot = calloc(1, sizeof(*trace->slot));
    if (set) {
        set->newest.storage.file = -1;
        trace->storage.parts = &set->parts;
    }
    if (!set || !trace->path)
        gt_fail(error, "%s", strerror(ENOMEM));
    else if (gt_set_catch_up(trace, false, error) &&
             (has_parts(set) || gt_fail(error, "none of its parts is a gtrace file")))
        return true;
    gt_trace_close(trace);
    return false;
}

void gt_set_free(struct gt_set *set)
{
    if (!set)
        return;
    gt_trace_close(&set->newest);
    gt_chain_free(&set->parts);
    free(set);
}
