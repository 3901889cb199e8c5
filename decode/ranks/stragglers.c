#include "decode/ranks/stragglers.h"

#include <math.h>
#include <stdlib.h>

enum {
    SLICES = 12, /* of the trace, in each of which a straggler should be late */
    MIN_SLICES = 6,
};

#define MIN_SHARE_OF_TIME 0.01
#define MIN_KERNEL_EXCESS 0.03
#define WHOLE_COVERAGE 0.99

struct arrival {
    uint64_t start;
    uint32_t process;
};

struct slice {
    double lateness, doubt;
    uint64_t collectives;
};

/* Traces differ in length: a rank dies, or its capture begins late. */
struct presence {
    struct gt_time_range own;    /* of its collectives' ends, within the window */
    struct gt_time_range shared; /* the part in which another process has collectives too */
    double coverage;             /* its length, as a share of the longest */
    struct slice slices[SLICES]; /* of `shared` */
};

struct search {
    const struct gt_ranks *ranks;
    const struct gt_clock_fit *fits;
    struct gt_stragglers *found;
    size_t count;
    struct presence *presences;
    struct arrival *arrivals;
    struct cursor {
        const struct gt_series *series; /* NULL for a process that takes no part */
        size_t next;
    } *cursors;
};

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return a->start != b->start ? gt_order(a->start, b->start) : gt_order(a->process, b->process);
}

static struct gt_collective run_at(const struct search *search, size_t process, size_t index)
{
    struct gt_collective run = gt_series_runs(search->cursors[process].series)[index];
    return (struct gt_collective){gt_aligned_time(&search->fits[process], run.start),
                                  gt_aligned_time(&search->fits[process], run.end)};
}

/* The process's part in the lead's run number `index`: each of the two runs ends nearest to the
 * other, and they overlap, as both must be under way for either to finish. */
static bool find_part(struct search *search, size_t process, size_t lead, size_t index,
                      uint64_t *start)
{
    struct cursor *cursor = &search->cursors[process];
    struct gt_collective led = run_at(search, lead, index);
    size_t size = gt_series_size(cursor->series);
    struct gt_collective run = run_at(search, process, cursor->next);
    for (; cursor->next + 1 < size; cursor->next++) {
        struct gt_collective later = run_at(search, process, cursor->next + 1);
        if (gt_distance(later.end, led.end) > gt_distance(run.end, led.end))
            break;
        run = later;
    }
    uint64_t apart = gt_distance(run.end, led.end);
    uint64_t slack = search->fits[process].error + search->fits[lead].error;
    *start = run.start;
    return run.start <= led.end + slack && led.start <= run.end + slack &&
           !(index && gt_distance(run_at(search, lead, index - 1).end, run.end) <= apart) &&
           !(index + 1 < gt_series_size(search->cursors[lead].series) &&
             gt_distance(run_at(search, lead, index + 1).end, run.end) < apart);
}

static double length_of(struct gt_time_range time)
{
    return (double)gt_after(time.last, time.first);
}

static struct slice *slice_at(struct presence *presence, uint64_t time)
{
    double share =
        (double)gt_after(time, presence->shared.first) / (length_of(presence->shared) + 1);
    return &presence->slices[(size_t)fmin(share * SLICES, SLICES - 1)];
}

static void judge_meeting(struct search *search, struct gt_meeting meeting)
{
    struct arrival *arrivals = search->arrivals;
    size_t count = meeting.processes;
    qsort(arrivals, count, sizeof(*arrivals), compare_arrivals);
    struct arrival last = arrivals[count - 1], before = arrivals[count - 2];
    bool is_clear = last.start - before.start >
                    search->fits[last.process].error + search->fits[before.process].error;
    meeting.first_start = arrivals[0].start;
    meeting.last_start = last.start;
    meeting.last = is_clear ? last.process : GT_NO_ID;
    gt_bytes_put(&search->found->meetings, &meeting, sizeof(meeting));

    for (size_t i = 0; i < count; i++) {
        size_t middle = (count - 1) / 2;
        struct arrival usual = arrivals[middle + (middle >= i)];
        uint32_t process = arrivals[i].process;
        struct gt_lateness *sum = &GT_ITEMS(&search->found->lateness, struct gt_lateness)[process];
        sum->collectives++;
        sum->last += meeting.last == process;
        sum->late += gt_after(arrivals[i].start, usual.start);
        sum->waited += last.start - arrivals[i].start;
        struct slice *part = slice_at(&search->presences[process], meeting.end);
        part->lateness += (double)(int64_t)(arrivals[i].start - usual.start);
        part->doubt += (double)(search->fits[process].error + search->fits[usual.process].error);
        part->collectives++;
    }
}

/* The process that ran a kernel most often leads: its runs stand for the collectives. */
static size_t start_cursors(struct search *search, const struct gt_trait *kernel)
{
    size_t lead = 0, most = 0;
    for (size_t i = 0; i < search->count; i++) {
        const struct gt_series *series =
            search->fits[i].basis ? gt_rank_series(&search->ranks->each[i], kernel) : NULL;
        search->cursors[i] = (struct cursor){series};
        if (series && gt_series_size(series) > most) {
            most = gt_series_size(series);
            lead = i;
        }
    }
    return lead;
}

static void meet(struct search *search, const struct gt_trait *kernel)
{
    size_t lead = start_cursors(search, kernel);
    for (size_t index = 0; index < gt_series_size(search->cursors[lead].series); index++) {
        struct gt_collective led = run_at(search, lead, index);
        if (!gt_query_overlaps(search->ranks->job->query, led.start, led.end))
            continue;
        struct gt_meeting meeting = {kernel, .end = led.end};
        for (uint32_t i = 0; i < search->count; i++) {
            uint64_t start = led.start;
            if (i == lead ||
                (search->cursors[i].series && find_part(search, i, lead, index, &start)))
                search->arrivals[meeting.processes++] = (struct arrival){start, i};
        }
        if (meeting.processes > 1)
            judge_meeting(search, meeting);
    }
}

/* Appends each communication kernel of the aligned processes once, and finds their spans. */
static bool list_kernels(struct search *search, struct gt_bytes *kernels)
{
    struct gt_string_set seen = {0};
    bool fine = true;
    for (size_t i = 0; i < search->count; i++) {
        const struct gt_bytes *list = &search->ranks->each[i].series;
        const struct gt_clock_fit *fit = &search->fits[i];
        for (size_t j = 0; fit->basis && j < GT_ITEM_COUNT(list, struct gt_series); j++) {
            const struct gt_series *series = &GT_ITEMS(list, struct gt_series)[j];
            const struct gt_collective *runs = gt_series_runs(series);
            struct gt_time_range ends = {
                gt_aligned_time(fit, runs[0].end),
                gt_aligned_time(fit, runs[gt_series_size(series) - 1].end)};
            gt_time_range_widen(&search->presences[i].own, ends);
            bool added = false;
            fine &= gt_string_set_add(&seen, &series->kernel, sizeof(void *), &added) != GT_NO_ID;
            if (added)
                gt_bytes_put(kernels, &series->kernel, sizeof(void *));
        }
    }
    gt_string_set_free(&seen);
    return fine && !kernels->failed;
}

/* With the gap to the collective before its first. */
static double full_length(const struct search *search, size_t process)
{
    double runs = (double)gt_rank_collectives(&search->ranks->each[process]);
    return length_of(search->presences[process].own) * runs / fmax(runs - 1, 1);
}

static void compare_presences(struct search *search)
{
    struct presence *presences = search->presences;
    struct gt_time_range widest = {UINT64_MAX, 0}, twice_covered = widest;
    size_t longest = 0;
    for (size_t i = 0; i < search->count; i++) {
        struct gt_time_range own = presences[i].own;
        if (!own.last)
            continue;
        own = gt_query_clip(search->ranks->job->query, &(struct gt_event){own.first, own.last});
        presences[i].own = own;
        twice_covered.first = GT_MIN(twice_covered.first, GT_MAX(widest.first, own.first));
        twice_covered.last = GT_MAX(twice_covered.last, GT_MIN(widest.last, own.last));
        widest.first = GT_MIN(widest.first, own.first);
        widest.last = GT_MAX(widest.last, own.last);
        longest = length_of(own) > length_of(presences[longest].own) ? i : longest;
    }
    for (size_t i = 0; i < search->count; i++) {
        struct gt_time_range own = presences[i].own;
        presences[i].shared.first = GT_MAX(own.first, twice_covered.first);
        presences[i].shared.last = GT_MIN(own.last, twice_covered.last);
        bool is_short = length_of(own) < WHOLE_COVERAGE * length_of(presences[longest].own);
        presences[i].coverage =
            is_short ? fmax(full_length(search, i), 1) / full_length(search, longest) : 1;
    }
}

/* Net lateness must matter, pass the clocks' error, and be steady from slice to slice. The bar for
 * that rises with the number of processes, as one of many will be unlucky. */
static bool is_steady(const struct search *search, const struct presence *presence)
{
    const struct slice *slices = presence->slices;
    double total = 0, squares = 0, doubt = 0, used = 0;
    for (size_t i = 0; i < SLICES; i++) {
        total += slices[i].lateness;
        squares += slices[i].lateness * slices[i].lateness;
        doubt += slices[i].doubt;
        used += slices[i].collectives > 0;
    }
    double span = length_of(presence->shared);
    if (used < MIN_SLICES || total <= doubt || total < MIN_SHARE_OF_TIME * span)
        return false;
    double mean = total / used, variance = fmax(squares - total * mean, 0) / (used - 1);
    return mean >= (4 + log10((double)search->count)) * sqrt(variance / used);
}

static int compare_sums(const void *left, const void *right, void *context)
{
    const struct gt_kernel_excess *a = left, *b = right;
    const struct presence *presences = context;
    double first = (double)a->own.total / presences[a->process].coverage;
    double second = (double)b->own.total / presences[b->process].coverage;
    int order = gt_order(a->own.kernel->id, b->own.kernel->id);
    order = order ? order : (first > second) - (first < second);
    return order ? order : gt_order(a->process, b->process);
}

static int compare_excesses(const void *left, const void *right)
{
    const struct gt_kernel_excess *a = left, *b = right;
    int order = gt_order(b->own.total - b->usual.total, a->own.total - a->usual.total);
    order = order ? order : gt_order(a->process, b->process);
    return order ? order : gt_trait_compare(a->own.kernel, b->own.kernel);
}

static struct gt_kernel_sum scaled(struct gt_kernel_sum sum, double factor)
{
    return (struct gt_kernel_sum){sum.kernel, (uint64_t)llround((double)sum.count * factor),
                                  (uint64_t)llround((double)sum.total * factor)};
}

/* `sums` are one kernel's, smallest first. Processes that never ran it count as 0. */
static void compare_kernel(struct search *search, struct gt_kernel_excess *sums, size_t count,
                           size_t processes)
{
    const struct gt_lateness *lateness = GT_ITEMS(&search->found->lateness, struct gt_lateness);
    size_t absent = processes - count, middle = (processes - 2) / 2;
    for (size_t i = 0; i < count; i++) {
        struct gt_kernel_sum usual = {};
        if (middle >= absent) {
            const struct gt_kernel_excess *median = &sums[middle - absent];
            usual = scaled(median->own, search->presences[sums[i].process].coverage /
                                            search->presences[median->process].coverage);
        }
        sums[i].usual = usual;
        if (lateness[sums[i].process].is_straggler &&
            (double)sums[i].own.total > (double)usual.total * (1 + MIN_KERNEL_EXCESS))
            gt_bytes_put(&search->found->excesses, &sums[i], sizeof(sums[i]));
    }
}

static bool find_excesses(struct search *search)
{
    const struct gt_lateness *lateness = GT_ITEMS(&search->found->lateness, struct gt_lateness);
    struct gt_bytes all = {0}, *excesses = &search->found->excesses;
    size_t processes = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        const struct gt_bytes *kernels = &search->ranks->each[i].kernels;
        processes += lateness[i].collectives > 0;
        for (size_t j = 0;
             lateness[i].collectives && j < GT_ITEM_COUNT(kernels, struct gt_kernel_sum); j++)
            gt_bytes_put(&all,
                         &(struct gt_kernel_excess){i, GT_ITEMS(kernels, struct gt_kernel_sum)[j]},
                         sizeof(struct gt_kernel_excess));
    }
    struct gt_kernel_excess *sums = GT_ITEMS(&all, struct gt_kernel_excess);
    size_t count = GT_ITEM_COUNT(&all, struct gt_kernel_excess);
    if (count)
        qsort_r(sums, count, sizeof(*sums), compare_sums, search->presences);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sums[end].own.kernel == sums[first].own.kernel)
            end++;
        compare_kernel(search, sums + first, end - first, processes);
    }
    if (excesses->size)
        qsort(excesses->data, GT_ITEM_COUNT(excesses, struct gt_kernel_excess), sizeof(*sums),
              compare_excesses);
    bool fine = !all.failed && !excesses->failed;
    gt_bytes_free(&all);
    return fine;
}

static int compare_meetings(const void *left, const void *right)
{
    const struct gt_meeting *a = left, *b = right;
    return a->end != b->end ? gt_order(a->end, b->end) : gt_trait_compare(a->kernel, b->kernel);
}

bool gt_find_stragglers(const struct gt_ranks *ranks, const struct gt_clock_fit *fits,
                        struct gt_stragglers *found)
{
    size_t count = gt_job_size(ranks->job);
    struct search search = {ranks, fits, found, count};
    search.presences = calloc(count, sizeof(*search.presences));
    search.arrivals = calloc(count, sizeof(*search.arrivals));
    search.cursors = calloc(count, sizeof(*search.cursors));
    struct gt_lateness *lateness = gt_bytes_zeroed(&found->lateness, count * sizeof(*lateness));
    struct gt_bytes kernels = {0};
    bool fine = search.presences && search.arrivals && search.cursors && lateness &&
                list_kernels(&search, &kernels);
    if (fine)
        compare_presences(&search);
    for (size_t i = 0; fine && i < GT_ITEM_COUNT(&kernels, void *); i++)
        meet(&search, GT_ITEMS(&kernels, const struct gt_trait *)[i]);
    for (size_t i = 0; fine && i < count; i++)
        lateness[i].is_straggler = is_steady(&search, &search.presences[i]);
    if (found->meetings.size)
        qsort(found->meetings.data, GT_ITEM_COUNT(&found->meetings, struct gt_meeting),
              sizeof(struct gt_meeting), compare_meetings);
    fine = fine && !found->meetings.failed && find_excesses(&search);
    gt_bytes_free(&kernels);
    free(search.presences);
    free(search.arrivals);
    free(search.cursors);
    return fine;
}

void gt_stragglers_free(struct gt_stragglers *found)
{
    gt_bytes_free(&found->lateness);
    gt_bytes_free(&found->meetings);
    gt_bytes_free(&found->excesses);
}
