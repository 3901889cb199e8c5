#include "decode/clocks.h"

#include "decode/numbers.h"
#include "decode/reader.h"
#include "writer/base/units.h"

/* Clocks that count from boot or in ticks are decades off, and no job runs this long. */
#define YEAR (GT_SECOND * 3600 * 24 * 365)
#define SMALLEST_STEP GT_MILLISECOND

enum {
    ERA_SHIFT = 54, /* 208 days */
    ERAS = 1 << (64 - ERA_SHIFT)
};

struct survey {
    struct era {
        uint64_t calls, records, sample;
    } eras[ERAS];
    uint64_t reference;
    struct gt_time_range right;
    uint64_t wrong;
};

typedef void span_visitor(struct survey *survey, const struct gt_layout *layout,
                          struct gt_time_range span);

static void visit_group(struct survey *survey, struct gt_block *block, struct gt_group *group,
                        span_visitor *visit)
{
    struct gt_group_times times;
    if (!gt_group_unpack_times(block, group, &times))
        return;
    for (size_t row = 0; times.starts && row < group->rows.count; row++)
        if (gt_times_are_believable(times.starts[row], times.ends[row]))
            visit(survey, group->layout,
                  (struct gt_time_range){times.starts[row], times.ends[row]});
}

static bool visit_spans(struct survey *survey, const struct gt_trace *trace, span_visitor *visit)
{
    struct gt_reader *reader = gt_reader_create(trace);
    if (!reader)
        return false;
    for (struct gt_block *block; (block = gt_reader_next(reader));)
        for (unsigned i = 0; i < block->group_count; i++)
            visit_group(survey, block, &block->groups[i], visit);
    gt_reader_destroy(reader);
    return true;
}

static void vote(struct survey *survey, const struct gt_layout *layout, struct gt_time_range span)
{
    struct era *era = &survey->eras[span.first >> ERA_SHIFT];
    era->calls += layout->category == GT_CATEGORY_CALL;
    era->records++;
    era->sample = span.first;
}

static void judge(struct survey *survey, const struct gt_layout *layout, struct gt_time_range span)
{
    if (gt_distance(span.first, survey->reference) > YEAR ||
        gt_distance(span.last, survey->reference) > YEAR)
        survey->wrong++;
    else
        gt_time_range_widen(&survey->right, span);
}

bool gt_trace_mixes_clocks(const struct gt_trace *trace)
{
    struct gt_time_range all = {0};
    for (size_t i = 0; i < gt_trace_segment_count(trace); i++)
        gt_time_range_widen(&all, gt_trace_segment(trace, i)->time);
    return all.last - all.first > YEAR;
}

bool gt_trace_settle_clock(struct gt_trace *trace)
{
    if (!gt_trace_mixes_clocks(trace))
        return true;
    struct survey survey = {0};
    if (!visit_spans(&survey, trace, vote))
        return false;
    const struct era *best = survey.eras;
    for (const struct era *era = best; era < survey.eras + ERAS; era++)
        if (era->calls != best->calls ? era->calls > best->calls : era->records >= best->records)
            best = era;
    survey.reference = best->sample;
    if (!visit_spans(&survey, trace, judge))
        return false;
    trace->wrong_clock = survey.wrong;
    if (survey.right.first)
        trace->index.time = survey.right;
    return true;
}

/* A suspended host moves only the first offset, and a pause between two readings only one. */
static void compare_offsets(struct gt_clock_steps *steps, uint64_t over_monotonic,
                            uint64_t over_boottime)
{
    uint64_t moves[] = {over_monotonic - steps->over_monotonic,
                        over_boottime - steps->over_boottime};
    uint64_t step = GT_MIN(GT_MIN(moves[0], 0 - moves[0]), GT_MIN(moves[1], 0 - moves[1]));
    if (steps->has_previous && !((moves[0] ^ moves[1]) >> 63) && step >= SMALLEST_STEP) {
        steps->count++;
        steps->largest_ns = GT_MAX(steps->largest_ns, step);
    }
    steps->has_previous = true;
    steps->over_monotonic = over_monotonic;
    steps->over_boottime = over_boottime;
}

static bool read_notes(struct gt_clock_steps *steps, struct gt_block *block, struct gt_group *group)
{
    const struct gt_field *realtime = gt_layout_find(group->layout, "realtime");
    const struct gt_field *monotonic = gt_layout_find(group->layout, "monotonic");
    const struct gt_field *boottime = gt_layout_find(group->layout, "boottime");
    if (!gt_group_unpack(block, group))
        return false;
    for (size_t row = 0; realtime && monotonic && boottime && row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(block, group, row, record);
        uint64_t now = gt_field_value(realtime, record);
        compare_offsets(steps, now - gt_field_value(monotonic, record),
                        now - gt_field_value(boottime, record));
    }
    return true;
}

bool gt_clock_steps_read(struct gt_clock_steps *steps, struct gt_block *block)
{
    for (unsigned i = 0; i < block->group_count; i++) {
        struct gt_group *group = &block->groups[i];
        if (group->layout->category == GT_CATEGORY_NOTE && !strcmp(group->layout->name, "clock") &&
            !read_notes(steps, block, group))
            return false;
    }
    return true;
}
