/* Decides what has changed, and which changes fail the gate. Times are tested as logarithms. */
#include <math.h>

#include "tools/diff/comparison.h"

/* The chances of a false alarm: from the total, and shared among all other tests. */
#define TOTAL_LEVEL 0.001
#define SHARED_LEVEL 0.004

/* Deviations of a run. No prior is smaller than the first. Common noise up to the second is what
 * published same-code runs show, so a prior within it is more than the sample's own word. */
#define LEAST_DEVIATION 0.002
#define USUAL_DEVIATION 0.01
#define STEADY_DEVIATION 0.02

#define NOISY_THRESHOLD 0.05  /* the least change in a metric that is noisy by nature */
#define GLARING_CHANGE 0.20   /* never passed, however noisy */
#define REFERENCE_SHARE 0.002 /* kernels above this tell how a run shifted as a whole */
#define SAME_CALLS 0.005

enum {
    STEADY_RUNS = 5,
    MIN_REFERENCES = 4
};

/* The time per call of a kernel, or of one of its launch shapes. */
struct subject {
    struct gt_item *item;
    const struct gt_kernel_shape *shape;
    double *logs, *residuals; /* the latter less each run's shift; NULL if that is not known */
    bool tested, is_reference;
};

struct judge {
    struct gt_comparison *comparison;
    size_t runs;
    double whole[GT_SIDES]; /* compute-kernel time */
    struct subject *subjects;
    size_t subject_count;
    struct gt_prior prior, residual_prior;
    double level;
};

static double *new_numbers(const struct judge *judge, size_t count)
{
    return gt_heap_zeroed(&judge->comparison->heap, count, sizeof(double));
}

/* `divisors` may be NULL. */
static double *logs_of(const struct judge *judge, const double *values, const double *divisors)
{
    double *logs = new_numbers(judge, judge->runs);
    for (size_t run = 0; run < judge->runs; run++)
        logs[run] = log(fmax(values[run], 0.1) / (divisors ? divisors[run] : 1));
    return logs;
}

static double share_of(const struct judge *judge, const struct gt_sample *time)
{
    return fmax(time->means[GT_BASE] / fmax(judge->whole[GT_BASE], 1),
                time->means[GT_HEAD] / fmax(judge->whole[GT_HEAD], 1));
}

static bool is_requested(const struct gt_rule *rule)
{
    return rule->gate == GT_GATE_YES || (rule->has_threshold && rule->gate != GT_GATE_NO);
}

static void add_subject(struct judge *judge, struct gt_item *item,
                        const struct gt_kernel_shape *shape, struct gt_sample time,
                        struct gt_sample calls)
{
    for (size_t run = 0; run < judge->runs; run++)
        if (calls.values[run] == 0)
            return;
    double share = share_of(judge, &time);
    struct subject subject = {item, shape,
                              .tested = share >= judge->comparison->budget->min_share ||
                                        (!shape && is_requested(&item->rule)),
                              .is_reference = !shape && share >= REFERENCE_SHARE &&
                                              !gt_kernel_of(item)->communicates};
    if (!subject.tested && !subject.is_reference)
        return;
    subject.logs = logs_of(judge, time.values, calls.values);
    judge->subjects[judge->subject_count++] = subject;
}

static void add_subjects(struct judge *judge, struct gt_item *item)
{
    const struct gt_kernel *base = item->kernels[GT_BASE], *head = item->kernels[GT_HEAD];
    if (!base || !head || item->status == GT_IGNORED)
        return;
    add_subject(judge, item, NULL, item->amount, item->calls);
    for (const struct gt_kernel_shape *new = head->shapes; new < head->shapes + head->shape_count;
         new++) {
        const struct gt_kernel_shape *old = gt_find_shape(base, &new->launch);
        if (old)
            add_subject(judge, item, new, gt_sample_of(judge->comparison, &old->time, &new->time),
                        gt_sample_of(judge->comparison, &old->calls, &new->calls));
    }
}

/* Clocks and temperature move all kernels of a run together. Without that, a slip in one shows. */
static void remove_shifts(struct judge *judge)
{
    double *offsets = new_numbers(judge, judge->subject_count);
    double *centres = new_numbers(judge, judge->subject_count);
    double *shifts = new_numbers(judge, judge->runs);
    for (size_t i = 0; i < judge->subject_count; i++)
        centres[i] = gt_mean(judge->subjects[i].logs, judge->runs);
    for (size_t run = 0; run < judge->runs; run++) {
        size_t count = 0;
        for (size_t i = 0; i < judge->subject_count; i++)
            if (judge->subjects[i].is_reference)
                offsets[count++] = judge->subjects[i].logs[run] - centres[i];
        if (count < MIN_REFERENCES)
            return;
        shifts[run] = gt_median_nearest(offsets, count, 0);
    }
    for (size_t i = 0; i < judge->subject_count; i++) {
        struct subject *subject = &judge->subjects[i];
        subject->residuals = new_numbers(judge, judge->runs);
        for (size_t run = 0; run < judge->runs; run++)
            subject->residuals[run] = subject->logs[run] - shifts[run];
    }
}

static double typical_variance(const struct judge *judge, bool of_residuals)
{
    double *variances = new_numbers(judge, judge->subject_count);
    size_t count = 0;
    for (size_t i = 0; i < judge->subject_count; i++) {
        const struct subject *subject = &judge->subjects[i];
        const double *sample = of_residuals ? subject->residuals : subject->logs;
        if (subject->is_reference && sample)
            variances[count++] = gt_pooled_variance(sample, judge->comparison->sizes);
    }
    return count ? fmax(gt_median_nearest(variances, count, 1), LEAST_DEVIATION * LEAST_DEVIATION)
                 : USUAL_DEVIATION * USUAL_DEVIATION;
}

static void prepare(struct judge *judge)
{
    struct gt_comparison *comparison = judge->comparison;
    size_t room = 0, tests = GT_METRIC_COUNT;
    for (size_t i = 0; i < comparison->kernel_count; i++)
        room += 1 + gt_kernel_of(&comparison->kernels[i])->shape_count;
    judge->subjects = gt_heap_zeroed(&comparison->heap, room, sizeof(*judge->subjects));
    for (size_t i = 0; i < comparison->kernel_count; i++)
        add_subjects(judge, &comparison->kernels[i]);
    remove_shifts(judge);
    double variance = typical_variance(judge, false);
    judge->prior = (struct gt_prior){variance, variance <= USUAL_DEVIATION * USUAL_DEVIATION};
    judge->residual_prior = (struct gt_prior){typical_variance(judge, true), true};
    for (size_t i = 0; i < judge->subject_count; i++)
        tests += judge->subjects[i].tested ? 1 + !!judge->subjects[i].residuals : 0;
    judge->level = SHARED_LEVEL / (double)tests;
}

static double threshold_of(const struct judge *judge, const struct gt_rule *rule, double least)
{
    const struct gt_budget *budget = judge->comparison->budget;
    if (rule->has_threshold)
        return log1p(rule->threshold);
    return log1p(
        fmax(fmax(budget->threshold, least), judge->runs == 2 ? budget->single_run_threshold : 0));
}

static enum gt_status classify(const struct judge *judge, struct gt_test test, double threshold,
                               double level)
{
    if (fabs(test.change) <= threshold)
        return GT_UNCHANGED;
    if (test.change < 0)
        return isnan(test.p) || 1 - test.p <= level ? GT_BETTER : GT_UNCHANGED;
    if (isnan(test.p) || test.p <= level)
        return GT_REGRESSED;
    bool stands_apart = test.gap > threshold &&
                        test.change > log1p(judge->comparison->budget->single_run_threshold);
    return stands_apart || test.change > log1p(GLARING_CHANGE) ? GT_UNDECIDED : GT_UNCHANGED;
}

static bool is_steady(const struct judge *judge, const double *logs)
{
    struct gt_sizes sizes = judge->comparison->sizes;
    return GT_MIN(sizes.base, sizes.head) >= STEADY_RUNS &&
           gt_pooled_variance(logs, sizes) <= STEADY_DEVIATION * STEADY_DEVIATION;
}

static bool gates(const struct gt_rule *rule, bool by_default)
{
    return is_requested(rule) || (by_default && rule->gate != GT_GATE_NO);
}

/* Keeps the worst that is found of an item. False if this is not that. */
static bool conclude(struct gt_item *item, enum gt_status status, enum gt_cause cause)
{
    if (!item->gated && status > GT_WORSE)
        status = status == GT_REGRESSED ? GT_WORSE : GT_UNCHANGED;
    if (status <= item->status)
        return false;
    item->status = status;
    item->cause = status >= GT_WORSE ? cause : GT_NO_CAUSE;
    return true;
}

static void weigh_subject(const struct judge *judge, const struct subject *subject)
{
    struct gt_item *item = subject->item;
    struct gt_sizes sizes = judge->comparison->sizes;
    bool is_noisy = gt_kernel_of(item)->communicates;
    double threshold = threshold_of(judge, &item->rule, is_noisy ? NOISY_THRESHOLD : 0);
    struct gt_test test = gt_test_rise(subject->logs, sizes, judge->prior);
    /* The raw change must be large too, or a kernel would regress when all others get faster. */
    if (subject->residuals) {
        struct gt_test relative = gt_test_rise(subject->residuals, sizes, judge->residual_prior);
        if (relative.change > threshold && test.change > 0)
            test.p = fmin(test.p, relative.p);
        else if (relative.change < -threshold && test.change < 0)
            test.p = fmax(test.p, relative.p);
    }
    if (!subject->shape) {
        item->gated = gates(&item->rule, !is_noisy || is_steady(judge, subject->logs));
        item->p = test.p;
    }
    enum gt_status status = classify(judge, test, threshold, judge->level);
    /* Fewer and longer calls, or one shape's loss and another's gain, may come to less. */
    if ((status > GT_UNCHANGED && (status == GT_BETTER) != (gt_added(&item->amount) < 0)) ||
        (subject->shape && status != GT_REGRESSED) || !conclude(item, status, GT_SLOWER_CALLS))
        return;
    item->p = test.p;
    item->shape = subject->shape;
    item->shape_change = expm1(test.change);
    item->runs_needed = status == GT_UNDECIDED ? gt_runs_needed(test, judge->level) : 0;
}

static bool is_constant(const struct judge *judge, const struct gt_sample *sample)
{
    struct gt_sizes sizes = judge->comparison->sizes;
    return gt_all_equal(sample->values, sizes.base) &&
           gt_all_equal(sample->values + sizes.base, sizes.head);
}

static void weigh_by_test(const struct judge *judge, struct gt_item *item)
{
    const struct gt_comparison *comparison = judge->comparison;
    bool is_total = item->metric == GT_KERNEL_TIME, is_time = item->metric < GT_LAUNCH_COUNT;
    double level = is_total ? TOTAL_LEVEL : judge->level;
    const double *logs = logs_of(judge, item->amount.values,
                                 item->metric == GT_PEAK_MEMORY ? NULL : comparison->work);
    struct gt_test test = gt_test_rise(
        logs, comparison->sizes,
        (struct gt_prior){judge->prior.variance, is_total && judge->prior.independent});
    /* A tenth more of next to nothing is nothing. */
    bool matters =
        is_total || !is_time || is_requested(&item->rule) ||
        fabs(gt_added(&item->amount)) >= comparison->budget->min_share * judge->whole[GT_BASE];
    bool is_skewed = is_time && item->metric >= GT_FIRST_STORED_METRIC &&
                     item->metric != GT_STEP_TIME && gt_first_steps_weigh_unequally(comparison);
    item->gated = gates(&item->rule, is_total || (item->metric != GT_LAUNCH_COUNT && !is_skewed &&
                                                  is_steady(judge, logs)));
    item->p = test.p;
    double threshold = threshold_of(judge, &item->rule, is_total ? 0 : NOISY_THRESHOLD);
    /* One run a side says nothing of what is noisy by nature, unless someone asks. */
    matters &= item->gated || !isnan(test.p);
    if (matters && conclude(item, classify(judge, test, threshold, level), GT_RISE) &&
        item->status == GT_UNDECIDED)
        item->runs_needed = gt_runs_needed(test, level);
}

/* Counts and sizes have no noise in a program that repeats itself. */
static void weigh_metric(const struct judge *judge, struct gt_item *item)
{
    const struct gt_comparison *comparison = judge->comparison;
    bool same_launches =
        gt_all_equal(comparison->metrics[GT_LAUNCH_COUNT].amount.values, judge->runs);
    bool repeats = same_launches || (comparison->sizes.base >= 2 && judge->runs >= 4);
    if (item->metric < GT_LAUNCH_COUNT || !is_constant(judge, &item->amount) ||
        !(repeats || is_requested(&item->rule))) {
        weigh_by_test(judge, item);
        return;
    }
    bool is_size = gt_metrics[item->metric].unit == GT_UNIT_BYTES;
    double threshold = item->rule.has_threshold ? item->rule.threshold
                       : is_size                ? comparison->budget->threshold
                                                : 0;
    /* What a little more work brings with it is no change. */
    double change = (1 + gt_change(&item->amount)) /
                        fmax(comparison->work[judge->runs - 1] / comparison->work[0], 1) -
                    1;
    item->gated = gates(&item->rule, item->metric != GT_LAUNCH_COUNT);
    if (change > threshold + 1e-12)
        conclude(item, GT_REGRESSED, GT_RISE);
    else if (gt_change(&item->amount) < -threshold)
        conclude(item, GT_BETTER, GT_NO_CAUSE);
}

/* The time that a kernel's coming, going or number of calls added; negative if it saved some. */
static double added_by_calls(const struct judge *judge, const struct gt_item *item)
{
    const struct gt_comparison *comparison = judge->comparison;
    double work = gt_mean(comparison->work + comparison->sizes.base, comparison->sizes.head) /
                  gt_mean(comparison->work, comparison->sizes.base);
    double expected = item->calls.means[GT_BASE] * work;
    if (item->status == GT_IGNORED || gt_kernel_of(item)->communicates ||
        fabs(item->calls.means[GT_HEAD] - expected) <= SAME_CALLS * expected)
        return 0;
    return item->amount.means[GT_HEAD] - item->amount.means[GT_BASE] * work;
}

/* Kernels that came, went or are called more, weighed together, as one may stand in for another. */
static void weigh_structure(const struct judge *judge)
{
    struct gt_comparison *comparison = judge->comparison;
    const struct gt_budget *budget = comparison->budget;
    const struct gt_item *total = &comparison->metrics[GT_KERNEL_TIME];
    double added = 0, saved = 0, least = budget->min_share * judge->whole[GT_BASE];
    size_t shared = 0, repeated = 0;
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        const struct gt_item *item = &comparison->kernels[i];
        added += fmax(added_by_calls(judge, item), 0);
        saved -= fmin(added_by_calls(judge, item), 0);
        shared += item->kernels[GT_BASE] && item->kernels[GT_HEAD];
        repeated += gt_all_equal(item->calls.values, judge->runs);
    }
    /* Over unequal numbers of steps, the one-off kernels of a first step seem to change in number.
     */
    bool repeats = 2 * repeated >= shared && gt_all_equal(comparison->divisors, judge->runs);
    double allowed = total->rule.has_threshold ? total->rule.threshold : budget->threshold;
    bool costs =
        gt_added(&total->amount) > 0 && total->gated &&
        added - saved > fmax(allowed * judge->whole[GT_BASE], budget->single_run_threshold * saved);
    for (size_t i = 0; i < comparison->kernel_count; i++) {
        struct gt_item *item = &comparison->kernels[i];
        if (item->status == GT_IGNORED)
            continue;
        bool is_new = !item->kernels[GT_BASE];
        if (is_new || !item->kernels[GT_HEAD])
            conclude(item, is_new ? GT_CAME : GT_WENT, GT_NO_CAUSE);
        /* A kernel may grow by taking over the work of others, as in a fusion. */
        if (item->status > GT_WORSE && gt_added(&total->amount) < 0 &&
            saved >= gt_added(&item->amount)) {
            item->status = GT_WORSE;
            GT_REMARK(comparison, notes,
                      "%s takes %.1f%% more time. It passes as a possible fusion: other kernels "
                      "shed more, and the total fell.",
                      gt_kernel_of(item)->name, 100 * gt_change(&item->amount));
        }
        if (added_by_calls(judge, item) < least || !(is_new || gt_added(&item->calls) > 0))
            continue;
        if (total->status == GT_REGRESSED ||
            (costs && repeats && is_constant(judge, &item->calls))) {
            item->gated = gates(&item->rule, true);
            conclude(item, GT_REGRESSED, is_new ? GT_NEW_KERNEL : GT_MORE_CALLS);
        }
    }
}

static void check_limit(struct gt_item *item, double amount)
{
    if (!item->rule.has_limit || item->status == GT_IGNORED)
        return;
    item->gated = true;
    if (amount > (double)item->rule.limit)
        conclude(item, GT_REGRESSED, GT_OVER_LIMIT);
}

void gt_weigh(struct gt_comparison *comparison)
{
    const double *whole = comparison->metrics[GT_KERNEL_TIME].amount.means;
    struct judge judge = {comparison, gt_run_count(comparison), {whole[GT_BASE], whole[GT_HEAD]}};
    prepare(&judge);
    for (size_t i = 0; i < judge.subject_count; i++)
        if (judge.subjects[i].tested)
            weigh_subject(&judge, &judge.subjects[i]);
    for (struct gt_item *item = comparison->metrics; item < comparison->metrics + GT_METRIC_COUNT;
         item++) {
        if (gt_is_measured(item))
            weigh_metric(&judge, item);
    }
    weigh_structure(&judge);
    for (enum gt_metric metric = 0; metric < GT_METRIC_COUNT; metric++)
        check_limit(&comparison->metrics[metric],
                    comparison->metrics[metric].amount.means[GT_HEAD]);
    for (size_t i = 0; i < comparison->kernel_count; i++)
        check_limit(&comparison->kernels[i], gt_call_times(&comparison->kernels[i]).means[GT_HEAD]);
}
