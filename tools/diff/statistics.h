/* The few tests that the gate needs. A sample is one number per run: the base's, then the head's.
 */
#pragma once

#include <stddef.h>

struct gt_sizes {
    size_t base, head;
};

double gt_mean(const double *values, size_t count);
bool gt_all_equal(const double *values, size_t count);
/* Sorts `values`. Of two middle values it takes the one nearer to `target`; of none, `target`. */
double gt_median_nearest(double *values, size_t count, double target);
/* Within the sides; 0 with one run a side. */
double gt_pooled_variance(const double *sample, struct gt_sizes sizes);

/* What is known of a sample's variance from elsewhere. */
struct gt_prior {
    double variance;
    bool independent; /* of the sample, so that it adds degrees of freedom */
};

struct gt_test {
    double change;    /* the head's mean less the base's */
    double p;         /* one-sided, for a rise; NAN with one run a side */
    double deviation; /* of a run */
    double gap;       /* the head's least value less the base's greatest */
};

/* A moderated t test. A sample that varies far more than the prior keeps its own variance. */
struct gt_test gt_test_rise(const double *sample, struct gt_sizes sizes, struct gt_prior prior);
/* Runs a side at which this change would be significant, if it and the deviation held. */
size_t gt_runs_needed(struct gt_test test, double level);
