#include "decode/analysis/step_rule.h"

enum {
    MIN_INFERRED_STEPS = 3,
    /* A loop that runs more often than this per turn of a slower one is not a model's layers. It
     * is the step, and the slower one is logging, evaluation or the like. */
    MAX_LAYERS = 256,
    /* A loop of fewer kernels than this may well be a solver's inner one. */
    SHORT_LOOP = 16,
};

/* Positions count the process's kernels. */
struct recurrence {
    const struct gt_trait *trait;
    uint64_t count, first, last;
    uint64_t distance, steady; /* the last distance, and how many were like the one before */
    uint64_t pauses;           /* how many were much longer */
    uint64_t last_id;
    uint64_t time; /* of a range */
};

struct survey {
    struct gt_observer observer;
    struct gt_bytes rules;
    struct gt_bytes by_trait;
    uint64_t kernels;
};

static struct recurrence *recurrence_of(struct survey *survey, const struct gt_trait *trait)
{
    size_t size = (trait->id + 1) * sizeof(struct recurrence);
    if (GT_UNLIKELY(size > survey->by_trait.size) && !gt_bytes_cover(&survey->by_trait, size)) {
        survey->observer.failed = true;
        return NULL;
    }
    struct recurrence *recurrence = &GT_ITEMS(&survey->by_trait, struct recurrence)[trait->id];
    recurrence->trait = trait;
    return recurrence;
}

static void see_kernel(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct survey *survey = self;
    struct recurrence *seen = recurrence_of(survey, work->trait->by_shape);
    if (!seen)
        return;
    uint64_t position = survey->kernels++, distance = position - seen->last;
    if (!gt_is_another_run(&seen->last_id, work))
        return;
    if (!seen->count)
        seen->first = position;
    if (seen->count >= 2) {
        bool alike = 5 * GT_MIN(distance, seen->distance) >= 4 * GT_MAX(distance, seen->distance);
        seen->steady += alike;
        seen->pauses += !alike && distance > seen->distance;
    }
    seen->count++;
    seen->distance = distance;
    seen->last = position;
}

static void see_range(void *self, const struct gt_event *range)
{
    bool fits = range->trait->flags & GT_STEP_RANGE && range->end != GT_STILL_OPEN;
    struct recurrence *seen = fits ? recurrence_of(self, range->trait->by_name) : NULL;
    if (seen)
        seen->time += range->end - range->start;
}

static uint64_t period_of(const struct recurrence *seen)
{
    return (seen->last - seen->first) / (seen->count - 1);
}

static bool runs_throughout(const struct survey *survey, const struct recurrence *seen)
{
    return seen->count >= MIN_INFERRED_STEPS &&
           2 * (seen->last - seen->first + period_of(seen)) > survey->kernels;
}

static bool keeps_pace(const struct survey *survey, const struct recurrence *seen)
{
    return runs_throughout(survey, seen) && 2 * seen->steady >= seen->count - 2;
}

/* All but a tenth of the time, and a few steps of warming up. */
static bool keeps_strict_pace(const struct recurrence *seen)
{
    return seen->count - 2 - seen->steady <= 4 + seen->count / 10;
}

/* The steady kernel that runs least often, but at least `min_count` times. */
static const struct recurrence *slowest_loop(const struct survey *survey, uint64_t min_count)
{
    const struct recurrence *all = GT_ITEMS(&survey->by_trait, struct recurrence), *best = NULL;
    for (size_t i = 0; i < GT_ITEM_COUNT(&survey->by_trait, struct recurrence); i++)
        if (all[i].count >= min_count && keeps_pace(survey, &all[i]) &&
            (!best || all[i].count < best->count ||
             (all[i].count == best->count && all[i].first < best->first)))
            best = &all[i];
    return best;
}

/* A solver's iterations keep no pace, as each runs an inner loop until that converges. This finds
 * the first kernel that runs once for each pause of the busiest steady one, or NULL. */
static const struct recurrence *outer_loop(const struct survey *survey)
{
    const struct recurrence *all = GT_ITEMS(&survey->by_trait, struct recurrence);
    const struct recurrence *inner = NULL, *outer = NULL;
    size_t count = GT_ITEM_COUNT(&survey->by_trait, struct recurrence);
    for (size_t i = 0; i < count; i++)
        if (keeps_pace(survey, &all[i]) &&
            (!inner || all[i].count > inner->count ||
             (all[i].count == inner->count && all[i].first < inner->first)))
            inner = &all[i];
    for (size_t i = 0; inner && i < count; i++) {
        /* A turn in which the inner loop runs only once adds no pause. */
        bool matches = all[i].count >= inner->pauses && all[i].count <= inner->pauses * 5 / 4 + 2;
        if (matches && runs_throughout(survey, &all[i]) && 2 * all[i].count <= inner->count &&
            inner->count <= MAX_LAYERS * all[i].count && (!outer || all[i].first < outer->first))
            outer = &all[i];
    }
    return outer;
}

static struct gt_step_rule infer(const struct survey *survey)
{
    const struct recurrence *anchor = slowest_loop(survey, 0);
    if (!anchor)
        return (struct gt_step_rule){0};
    /* A step that is cut by the trace's edge gives some kernels one more run than others. */
    const struct recurrence *faster = slowest_loop(survey, anchor->count + 2);
    if (faster && faster->count > MAX_LAYERS * anchor->count)
        anchor = faster;
    bool in_doubt = !keeps_strict_pace(anchor) || (!faster && period_of(anchor) < SHORT_LOOP);
    const struct recurrence *outer = in_doubt ? outer_loop(survey) : NULL;
    anchor = outer ? outer : anchor;

    /* A step may begin with a kernel that it runs several times. */
    uint64_t period = period_of(anchor);
    const struct recurrence *all = GT_ITEMS(&survey->by_trait, struct recurrence), *first = anchor;
    for (size_t i = 0; i < GT_ITEM_COUNT(&survey->by_trait, struct recurrence); i++)
        if (all[i].count && all[i].count % anchor->count == 0 && all[i].first < first->first &&
            all[i].first + period > anchor->first && all[i].last + period > anchor->last &&
            all[i].last - all[i].first < period * anchor->count)
            first = &all[i];
    return (struct gt_step_rule){first->trait, first->count / anchor->count, period, anchor->count};
}

static void decide(void *self)
{
    struct survey *survey = self;
    const struct recurrence *all = GT_ITEMS(&survey->by_trait, struct recurrence), *longest = NULL;
    for (size_t i = 0; i < GT_ITEM_COUNT(&survey->by_trait, struct recurrence); i++)
        if (all[i].time > (longest ? longest->time : 0))
            longest = &all[i];
    struct gt_step_rule rule = {longest ? longest->trait : NULL};
    if (!longest && !gt_has_patterns(&survey->observer.job->query->steps))
        rule = infer(survey);
    gt_bytes_put(&survey->rules, &rule, sizeof(rule));
    survey->observer.failed |= survey->rules.failed;
    survey->kernels = 0;
    gt_bytes_free(&survey->by_trait);
}

static void join(void *self, void *copy)
{
    struct survey *survey = self, *other = copy;
    gt_join_lists(self, &survey->rules, &other->rules);
}

bool gt_find_step_rules(struct gt_job *job, struct gt_bytes *rules)
{
    struct survey survey = {{GT_KERNELS | GT_RANGES, .work = see_kernel, .range_begins = see_range,
                             .process_done = decide, .size = sizeof(survey), .join = join}};
    bool fine = gt_replay_for(job, &survey.observer);
    *rules = survey.rules;
    return fine;
}
