#include "tools/report/lanes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "decode/analysis/naming.h"
#include "tools/cli.h"
#include "writer/base/units.h"

enum {
    MAX_MARKS = 120000,
    /* For each process, so many are kept apart until its end. Then all but the busiest share a
     * lane. */
    WATCHED_STREAMS = 1024,
    WATCHED_THREADS = 128,
    MAX_STREAMS = 24,
    MAX_THREADS = 6,
    RANGE_LEVELS = 8,
    NAME_LIMIT = 200,
};

#define NAMES_BUDGET GT_KIB(512)

struct mark {
    uint64_t start, end;
    uint64_t count, busy, longest;
    const struct gt_trait *trait; /* of the longest event */
};

/* The members down to `level` give the lanes' order. */
struct lane {
    size_t process;
    enum lane_kind {
        STREAM,
        OTHER_STREAMS,
        THREAD,
        OTHER_THREADS
    } kind;
    uint32_t device;
    uint64_t id;
    uint32_t level; /* of ranges; a thread's calls come below them all */
    struct gt_bytes marks;
};

/* Lanes are known by their index + 1. */
struct thread {
    bool seen, has_lanes;
    uint32_t lanes[RANGE_LEVELS + 1];
    uint64_t ends[RANGE_LEVELS];
};

static size_t lane_count(const struct gt_lanes *lanes)
{
    return GT_ITEM_COUNT(&lanes->lanes, struct lane);
}

static bool absorb(struct mark *into, const struct mark *next, uint64_t grain)
{
    uint64_t end = GT_MAX(into->end, next->end);
    if (end - into->start >= grain)
        return false;
    into->end = end;
    into->count += next->count;
    into->busy += next->busy;
    if (next->longest > into->longest) {
        into->longest = next->longest;
        into->trait = next->trait;
    }
    return true;
}

static void coarsen(struct gt_lanes *lanes)
{
    lanes->grain = GT_MAX(lanes->grain + lanes->grain / 2, GT_MICROSECOND);
    lanes->marks = 0;
    for (size_t i = 0; i < lane_count(lanes); i++) {
        struct gt_bytes *list = &GT_ITEMS(&lanes->lanes, struct lane)[i].marks;
        struct mark *marks = GT_ITEMS(list, struct mark);
        size_t kept = 0;
        for (size_t at = 0; at < GT_ITEM_COUNT(list, struct mark); at++)
            if (!kept || !absorb(&marks[kept - 1], &marks[at], lanes->grain))
                marks[kept++] = marks[at];
        list->size = kept * sizeof(*marks);
        lanes->marks += kept;
    }
}

/* `wanted` describes the lane, should `*known` not name one yet. */
static void add_mark(struct gt_lanes *lanes, uint32_t *known, struct lane wanted,
                     const struct gt_event *event)
{
    if (GT_UNLIKELY(!*known)) {
        wanted.process = lanes->observer.process;
        gt_bytes_put(&lanes->lanes, &wanted, sizeof(wanted));
        gt_check_memory(!lanes->lanes.failed);
        *known = (uint32_t)lane_count(lanes);
    }
    struct gt_bytes *list = &GT_ITEMS(&lanes->lanes, struct lane)[*known - 1].marks;
    struct gt_time_range time = gt_query_clip(lanes->observer.job->query, event);
    uint64_t length = gt_after(time.last, time.first);
    struct mark mark = {time.first, time.first + length, 1, length, length, event->trait};
    size_t count = GT_ITEM_COUNT(list, struct mark);
    if (count && absorb(&GT_ITEMS(list, struct mark)[count - 1], &mark, lanes->grain))
        return;
    gt_bytes_put(list, &mark, sizeof(mark));
    gt_check_memory(!list->failed);
    for (lanes->marks++; lanes->marks > MAX_MARKS;)
        coarsen(lanes);
}

static void add_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct gt_lanes *lanes = self;
    const struct gt_trait *trait = work->trait;
    if (!lanes->shown[lanes->observer.process])
        return;
    uint32_t *known = gt_keyed_item(&lanes->streams, trait->stream ^ (uint64_t)trait->device << 52,
                                    sizeof(*known));
    gt_check_memory(known);
    if (!*known && lanes->stream_count == WATCHED_STREAMS) {
        add_mark(lanes, &lanes->other_streams, (struct lane){.kind = OTHER_STREAMS}, work);
        return;
    }
    lanes->stream_count += !*known;
    add_mark(lanes, known, (struct lane){0, STREAM, trait->device, trait->stream}, work);
}

static struct thread *thread_of(struct gt_lanes *lanes, const struct gt_event *event)
{
    struct thread *thread = gt_keyed_item(&lanes->threads, event->trait->thread, sizeof(*thread));
    gt_check_memory(thread);
    if (!thread->seen)
        *thread = (struct thread){true, lanes->thread_count++ < WATCHED_THREADS};
    return thread;
}

static void add_on_thread(struct gt_lanes *lanes, struct thread *thread, uint32_t level,
                          const struct gt_event *event)
{
    add_mark(lanes, &thread->lanes[level],
             (struct lane){.kind = THREAD, .id = event->trait->thread, .level = level}, event);
}

static void add_call(void *self, const struct gt_call *call)
{
    struct gt_lanes *lanes = self;
    if (!lanes->shown[lanes->observer.process] || call->nested)
        return;
    struct thread *thread = thread_of(lanes, call->event);
    if (thread->has_lanes)
        add_on_thread(lanes, thread, RANGE_LEVELS, call->event);
    else
        add_mark(lanes, &lanes->other_threads, (struct lane){.kind = OTHER_THREADS}, call->event);
}

static void add_range(void *self, const struct gt_event *event)
{
    struct gt_lanes *lanes = self;
    if (!lanes->shown[lanes->observer.process])
        return;
    struct thread *thread = thread_of(lanes, event);
    struct gt_event range = *event;
    if (range.end == GT_STILL_OPEN)
        range.end =
            gt_job_process(lanes->observer.job, lanes->observer.process)->trace.index.time.last;
    uint32_t level = 0;
    while (level < RANGE_LEVELS && thread->ends[level] > range.start)
        level++;
    if (level == RANGE_LEVELS || !thread->has_lanes) {
        lanes->ranges_left_out++;
        return;
    }
    thread->ends[level] = range.end;
    add_on_thread(lanes, thread, level, &range);
}

static int compare_owners(const struct lane *a, const struct lane *b)
{
    int order = gt_order(a->process, b->process);
    order = order ? order : gt_order(a->kind, b->kind);
    order = order ? order : gt_order(a->device, b->device);
    return order ? order : gt_order(a->id, b->id);
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left, *b = right;
    int order = compare_owners(a, b);
    return order ? order : gt_order(a->level, b->level);
}

/* A stream or thread, with its lanes from `first` up to `end`. */
struct owner {
    size_t first, end;
    uint64_t load; /* a stream's busy time; a thread's events, as it may only be waiting */
};

static int busiest_first(const void *left, const void *right)
{
    const struct owner *a = left, *b = right;
    return a->load != b->load ? gt_order(b->load, a->load) : gt_order(a->first, b->first);
}

static int earliest_first(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return a->start != b->start ? gt_order(a->start, b->start) : gt_order(a->end, b->end);
}

static uint64_t load_of(const struct lane *lane)
{
    const struct mark *marks = GT_ITEMS(&lane->marks, struct mark);
    uint64_t load = 0;
    for (size_t at = 0; at < GT_ITEM_COUNT(&lane->marks, struct mark); at++)
        load += lane->kind == STREAM ? marks[at].busy : marks[at].count;
    return load;
}

/* Sorts the lanes, and lists the current process's owners of this kind. */
static void rank_owners(struct gt_lanes *lanes, enum lane_kind kind, struct gt_bytes *owners)
{
    struct lane *list = GT_ITEMS(&lanes->lanes, struct lane);
    qsort(list, lane_count(lanes), sizeof(*list), compare_lanes);
    for (size_t at = 0; at < lane_count(lanes);) {
        struct owner owner = {at};
        while (at < lane_count(lanes) && !compare_owners(&list[owner.first], &list[at]))
            owner.load += load_of(&list[at++]);
        owner.end = at;
        if (list[owner.first].process == lanes->observer.process && list[owner.first].kind == kind)
            gt_bytes_put(owners, &owner, sizeof(owner));
    }
    gt_check_memory(!owners->failed);
    if (owners->size)
        qsort(owners->data, GT_ITEM_COUNT(owners, struct owner), sizeof(struct owner),
              busiest_first);
}

static void give_up(struct gt_lanes *lanes, struct lane *lane, struct lane *shared)
{
    if (lane->kind == THREAD && lane->level < RANGE_LEVELS) {
        lanes->ranges_left_out += load_of(lane);
        lanes->marks -= GT_ITEM_COUNT(&lane->marks, struct mark);
    } else {
        gt_bytes_put(&shared->marks, lane->marks.data, lane->marks.size);
    }
    gt_bytes_free(&lane->marks);
}

static void keep_busiest(struct gt_lanes *lanes, enum lane_kind kind, size_t limit)
{
    struct lane shared = {lanes->observer.process, kind == STREAM ? OTHER_STREAMS : OTHER_THREADS};
    struct lane *list = GT_ITEMS(&lanes->lanes, struct lane);
    struct gt_bytes owners = {};
    rank_owners(lanes, kind, &owners);
    for (size_t i = limit; i < GT_ITEM_COUNT(&owners, struct owner); i++) {
        struct owner owner = GT_ITEMS(&owners, struct owner)[i];
        for (size_t at = owner.first; at < owner.end; at++)
            give_up(lanes, &list[at], &shared);
    }
    gt_bytes_free(&owners);
    size_t kept = 0;
    for (size_t at = 0; at < lane_count(lanes); at++) {
        if (!compare_owners(&list[at], &shared))
            give_up(lanes, &list[at], &shared);
        if (list[at].marks.size)
            list[kept++] = list[at];
    }
    lanes->lanes.size = kept * sizeof(*list);
    if (shared.marks.size) {
        qsort(shared.marks.data, GT_ITEM_COUNT(&shared.marks, struct mark), sizeof(struct mark),
              earliest_first);
        gt_bytes_put(&lanes->lanes, &shared, sizeof(shared));
    }
    gt_check_memory(!shared.marks.failed && !lanes->lanes.failed);
}

static void close_process(void *self)
{
    struct gt_lanes *lanes = self;
    if (lanes->stream_count > MAX_STREAMS)
        keep_busiest(lanes, STREAM, MAX_STREAMS);
    if (lanes->thread_count > MAX_THREADS)
        keep_busiest(lanes, THREAD, MAX_THREADS);
    gt_keyed_free(&lanes->streams);
    gt_keyed_free(&lanes->threads);
    lanes->stream_count = lanes->thread_count = lanes->other_streams = lanes->other_threads = 0;
}

void gt_lanes_start(struct gt_lanes *lanes)
{
    *lanes = (struct gt_lanes){{GT_WORK | GT_CALLS | GT_RANGES, .work = add_work, .call = add_call,
                                .range_begins = add_range, .process_done = close_process}};
}

const char *gt_page_label(struct gt_bytes *text, const struct gt_trait *trait, bool compact,
                          size_t limit)
{
    const char *name = trait->name ? trait->name->text : "";
    gt_bytes_clear(text);
    if (compact && trait->class == GT_KERNEL)
        gt_put_compact_name(text, name);
    else
        gt_bytes_put_text(text, name);
    if (text->size > limit) {
        for (text->size = limit; text->size && (text->data[text->size] & 0xc0) == 0x80;)
            text->size--;
        gt_bytes_put_text(text, "…");
    }
    gt_bytes_put_byte(text, 0);
    gt_check_memory(!text->failed);
    return (const char *)text->data;
}

/* Only the first of a thread's lanes has a title. */
static void put_title(const struct gt_lanes *lanes, const struct lane *lane, bool is_first,
                      struct gt_page *page)
{
    bool continues = !is_first && lane->kind == THREAD && lane[-1].kind == THREAD &&
                     lane[-1].process == lane->process && lane[-1].id == lane->id;
    struct gt_bytes title = {0};
    if (!continues && gt_job_size(lanes->observer.job) > 1)
        gt_bytes_printf(&title, "%s%s, ", lanes->fits[lane->process].basis ? "" : "(not aligned) ",
                        lanes->process_names[lane->process]->text);
    if (lane->kind == STREAM)
        gt_bytes_printf(&title, "GPU %" PRIu32 " stream %" PRIu64, lane->device, lane->id);
    else if (lane->kind != THREAD)
        gt_bytes_put_text(&title, lane->kind == OTHER_STREAMS ? "other streams" : "other threads");
    else if (!continues)
        gt_bytes_printf(&title, "thread %" PRIu64, lane->id);
    gt_bytes_put_byte(&title, 0);
    gt_check_memory(!title.failed);
    gt_page_key(page, "title");
    gt_page_text(page, (char *)title.data);
    gt_bytes_free(&title);
}

static const char *kind_of(const struct gt_trait *trait)
{
    if (!gt_is(trait, GT_WORK))
        return trait->class == GT_CALL ? "call" : "range";
    if (trait->flags & GT_COMMUNICATES)
        return "communication";
    return trait->flags & GT_MOVES_DATA || gt_is(trait, GT_COPIES) ? "copy" : "kernel";
}

static void put_name(struct gt_page *page, const char *text, const char *kind)
{
    gt_page_open(page, '{');
    gt_page_key(page, "text");
    gt_page_text(page, text);
    gt_page_key(page, "kind");
    gt_page_text(page, kind);
    gt_page_close(page, '}');
}

/* Puts every mark on the job's clock, and lists the names. `numbers` gets each name's place in the
 * list, by trait; 0 stands for all those past the budget. Returns the marks' span. */
static struct gt_time_range put_names(struct gt_lanes *lanes, struct gt_bytes *numbers,
                                      struct gt_page *page)
{
    struct gt_time_range span = {UINT64_MAX, 0};
    struct gt_bytes text = {0};
    size_t full = page->json.size + NAMES_BUDGET;
    uint32_t listed = 0;
    gt_page_key(page, "names");
    gt_page_open(page, '[');
    put_name(page, "(a name that did not fit in the page)", "range");
    for (size_t i = 0; i < lane_count(lanes); i++) {
        const struct lane *lane = &GT_ITEMS(&lanes->lanes, struct lane)[i];
        for (size_t at = 0; at < GT_ITEM_COUNT(&lane->marks, struct mark); at++) {
            struct mark *mark = &GT_ITEMS(&lane->marks, struct mark)[at];
            mark->start = gt_aligned_time(&lanes->fits[lane->process], mark->start);
            mark->end = gt_aligned_time(&lanes->fits[lane->process], mark->end);
            span = (struct gt_time_range){GT_MIN(span.first, mark->start),
                                          GT_MAX(span.last, mark->end)};
            uint32_t id = mark->trait->by_name->id;
            gt_check_memory(gt_bytes_cover(numbers, (id + 1) * sizeof(uint32_t)));
            if (GT_ITEMS(numbers, uint32_t)[id] || page->json.size > full)
                continue;
            GT_ITEMS(numbers, uint32_t)[id] = ++listed;
            put_name(page, gt_page_label(&text, mark->trait, true, NAME_LIMIT),
                     kind_of(mark->trait));
        }
    }
    gt_page_close(page, ']');
    gt_bytes_free(&text);
    return span;
}

static void put_marks(const struct lane *lane, uint64_t previous, const uint32_t *numbers,
                      struct gt_page *page)
{
    gt_page_key(page, "marks");
    gt_page_open(page, '[');
    for (size_t at = 0; at < GT_ITEM_COUNT(&lane->marks, struct mark); at++) {
        const struct mark *mark = &GT_ITEMS(&lane->marks, struct mark)[at];
        uint64_t values[] = {mark->start - previous, mark->end - mark->start,
                             numbers[mark->trait->by_name->id], mark->count,
                             mark->count > 1 ? mark->busy : 0};
        for (size_t i = 0; i < GT_COUNT(values); i++)
            gt_page_number(page, (double)values[i]);
        previous = mark->start;
    }
    gt_page_close(page, ']');
}

void gt_lanes_finish(struct gt_lanes *lanes, struct gt_page *page)
{
    struct lane *list = GT_ITEMS(&lanes->lanes, struct lane);
    if (!list)
        return;
    qsort(list, lane_count(lanes), sizeof(*list), compare_lanes);
    struct gt_bytes numbers = {0};
    gt_page_block(page, "timeline");
    struct gt_time_range span = put_names(lanes, &numbers, page);
    gt_page_key(page, "start");
    gt_page_number(page, (double)(int64_t)(span.first - page->origin));
    gt_page_key(page, "span");
    gt_page_number(page, (double)(span.last - span.first));
    gt_page_key(page, "lanes");
    gt_page_open(page, '[');
    for (size_t i = 0; i < lane_count(lanes); i++) {
        gt_page_open(page, '{');
        put_title(lanes, &list[i], !i, page);
        put_marks(&list[i], span.first, GT_ITEMS(&numbers, uint32_t), page);
        gt_page_close(page, '}');
        gt_bytes_free(&list[i].marks);
    }
    gt_page_close(page, ']');
    gt_page_close(page, '}');
    if (lanes->grain)
        gt_page_note(
            page, GT_PAGE_WARNING,
            "The timeline is aggregated: events within %s of each other are merged. To see "
            "each one, zoom in and make a page with the --from and --to shown above it.",
            gt_show_duration(lanes->grain).text);
    if (lanes->ranges_left_out)
        gt_page_note(
            page, GT_PAGE_PLAIN,
            "Not drawn: %s ranges more than %d deep or beyond a process's %d busiest threads.",
            gt_show_count(lanes->ranges_left_out).text, RANGE_LEVELS, MAX_THREADS);
    gt_bytes_free(&numbers);
    gt_bytes_free(&lanes->lanes);
}
