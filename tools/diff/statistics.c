#include "tools/diff/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    PRIOR_FREEDOM = 4,
    MAX_VARIANCE_RATIO = 6,
    MAX_RUNS_NEEDED = 1000,
};

double gt_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

bool gt_all_equal(const double *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double gt_median_nearest(double *values, size_t count, double target)
{
    if (!count)
        return target;
    qsort(values, count, sizeof(*values), compare);
    double low = values[(count - 1) / 2], high = values[count / 2];
    return fabs(low - target) <= fabs(high - target) ? low : high;
}

static double squares(const double *values, size_t count)
{
    double mean = gt_mean(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

double gt_pooled_variance(const double *sample, struct gt_sizes sizes)
{
    size_t freedom = sizes.base + sizes.head - 2;
    double sum = squares(sample, sizes.base) + squares(sample + sizes.base, sizes.head);
    return freedom ? sum / (double)freedom : 0;
}

/* The chance that Student's t exceeds `t`. For whole degrees of freedom it is a finite series in
 * the cosine of an angle. */
static double student_tail(double t, size_t freedom)
{
    double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
    bool odd = freedom % 2;
    double term = odd ? cosine : 1, sum = 0;
    for (size_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
    return fmax((1 - within) / 2, 0);
}

struct gt_test gt_test_rise(const double *sample, struct gt_sizes sizes, struct gt_prior prior)
{
    const double *head = sample + sizes.base;
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = 0; i < sizes.base; i++)
        greatest = fmax(greatest, sample[i]);
    for (size_t i = 0; i < sizes.head; i++)
        least = fmin(least, head[i]);
    struct gt_test test = {gt_mean(head, sizes.head) - gt_mean(sample, sizes.base), NAN,
                           .gap = least - greatest};
    size_t freedom = sizes.base + sizes.head - 2;
    if (!freedom)
        return test;
    double own = gt_pooled_variance(sample, sizes);
    double blend = (own * (double)freedom + prior.variance * PRIOR_FREEDOM) /
                   (double)(freedom + PRIOR_FREEDOM);
    bool shares = prior.independent && own <= MAX_VARIANCE_RATIO * prior.variance;
    test.deviation = sqrt(shares ? blend : fmax(own, blend));
    double error = test.deviation * sqrt(1 / (double)sizes.base + 1 / (double)sizes.head);
    test.p = student_tail(test.change / error, freedom + (shares ? PRIOR_FREEDOM : 0));
    return test;
}

size_t gt_runs_needed(struct gt_test test, double level)
{
    size_t runs = 2;
    while (runs < MAX_RUNS_NEEDED &&
           student_tail(test.change / test.deviation * sqrt((double)runs / 2), 2 * runs - 2) >
               level)
        runs++;
    return runs;
}
