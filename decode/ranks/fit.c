/* Most pairs of kernels may be no evidence at all: a SendRecv ends when its own peers are done. So
 * nothing here takes a mean or a median of all pairs. A short stretch is paired off by order, and
 * the tightest cluster of differences is the seed. The fit then grows outward from it, taking only
 * pairs that it predicts. */
#include "decode/ranks/fit.h"

#include <math.h>
#include <stdlib.h>

#include "writer/base/units.h"

enum {
    PROBE_RUNS = 32,
    MIN_CLUSTER = 4,
    SEED_SERIES = 4,
    /* Captures need not begin at the same collective. */
    MAX_SHIFT = 128,
    /* How much tighter than any other pairing the right one must be. */
    CLEAR_MARGIN = 4,
    MIN_PAIRS_FOR_DRIFT = 16,
    DRIFT_T = 6, /* standard errors; high, as neighbouring pairs are not independent */
    MAX_PAIRS_PER_SERIES = 1024,
};

#define MAX_SEED_WIDTH 1e6 /* ns */
#define MIN_WIDTH 1e3      /* ns */
#define MAX_DRIFT 200e-6   /* two quartz clocks that nothing corrects */
/* One rank may always leave a collective a little before another, which looks like an offset. */
#define UNSEEN_LAG 10e3 /* ns */

struct pairing {
    const struct gt_series *own, *other;
    const struct gt_clock_fit *other_fit;
};

struct seed {
    double width; /* of the cluster; infinite if there is none */
    int64_t offset;
    uint64_t time, reach;
};

struct pair {
    double time, excess; /* since the fit's origin, and over its offset */
};

static int64_t difference(const struct pairing *pairing, size_t own, size_t other)
{
    return (
        int64_t)(gt_aligned_time(pairing->other_fit, gt_series_runs(pairing->other)[other].end) -
                 gt_series_runs(pairing->own)[own].end);
}

/* Pairs each own run with the other's run `shift` places on, from the middle of their overlap. */
static struct seed probe(const struct pairing *pairing, ptrdiff_t shift)
{
    ptrdiff_t own_size = (ptrdiff_t)gt_series_size(pairing->own);
    ptrdiff_t other_size = (ptrdiff_t)gt_series_size(pairing->other);
    ptrdiff_t first = GT_MAX(0, -shift), overlap = GT_MIN(own_size, other_size - shift) - first;
    ptrdiff_t count = GT_MIN(overlap, PROBE_RUNS);
    ptrdiff_t cluster = GT_MAX(GT_MIN(GT_MIN(own_size, other_size), PROBE_RUNS) / 3, MIN_CLUSTER);
    struct seed seed = {INFINITY};
    if (count < cluster)
        return seed;
    first += (overlap - count) / 2;
    int64_t sorted[PROBE_RUNS] = {0};
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t value = difference(pairing, (size_t)(first + i), (size_t)(first + i + shift));
        ptrdiff_t at = i;
        for (; at && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    for (ptrdiff_t i = 0; i + cluster <= count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count is at most PROBE_RUNS
        double width = (double)((uint64_t)sorted[i + cluster - 1] - (uint64_t)sorted[i]);
        if (width < seed.width)
            seed = (struct seed){width, sorted[i + cluster / 2]};
    }
    const struct gt_collective *runs = gt_series_runs(pairing->own) + first;
    seed.time = runs[count / 2].end;
    seed.reach = GT_MAX(seed.time - runs[0].end, runs[count - 1].end - seed.time);
    return seed;
}

struct contest {
    struct seed best;
    double rival; /* the next smallest width */
};

static void enter(struct contest *contest, struct seed seed)
{
    contest->rival = fmin(contest->rival, fmax(seed.width, contest->best.width));
    if (seed.width < contest->best.width)
        contest->best = seed;
}

/* Tries shifts around none, and around what the clocks as they are would suggest. */
static struct seed find_seed(const struct pairing *pairing)
{
    size_t middle = gt_series_size(pairing->own) / 2;
    ptrdiff_t by_clock =
        (ptrdiff_t)gt_series_nearest(pairing->other, gt_series_runs(pairing->own)[middle].end) -
        (ptrdiff_t)middle;
    struct contest contest = {{INFINITY}, INFINITY};
    for (ptrdiff_t shift = -MAX_SHIFT; shift <= MAX_SHIFT; shift++) {
        enter(&contest, probe(pairing, shift));
        if (labs(by_clock + shift) > MAX_SHIFT)
            enter(&contest, probe(pairing, by_clock + shift));
    }
    double near = CLEAR_MARGIN * fmax(contest.best.width, MIN_WIDTH);
    struct seed seed = contest.best;
    /* In a very regular job many shifts fit. Then only equal counts can say which is right. */
    if (contest.rival <= near) {
        seed = probe(pairing, 0);
        if (seed.width > near || gt_series_size(pairing->own) != gt_series_size(pairing->other))
            seed.width = INFINITY;
    }
    if (seed.width > MAX_SEED_WIDTH + MAX_DRIFT * (double)seed.reach)
        seed.width = INFINITY;
    return seed;
}

static double residual(const struct gt_clock_fit *fit, struct pair pair)
{
    return fabs(pair.excess - fit->drift * pair.time);
}

/* Adds the pairs within `reach` of the fit's origin that it predicts to within `tolerance`. */
static void collect(const struct pairing *pairing, const struct gt_clock_fit *fit, uint64_t reach,
                    double tolerance, struct gt_bytes *pairs)
{
    const struct gt_collective *runs = gt_series_runs(pairing->own);
    size_t first = gt_series_nearest(pairing->own, gt_after(fit->origin, reach));
    size_t last = gt_series_nearest(pairing->own, fit->origin + reach);
    for (size_t i = first; i <= last; i += 1 + (last - first) / MAX_PAIRS_PER_SERIES) {
        uint64_t expected = gt_aligned_time(fit, runs[i].end);
        uint64_t guess = expected - (uint64_t)pairing->other_fit->offset;
        guess -= gt_aligned_time(pairing->other_fit, guess) - expected;
        int64_t found = difference(pairing, i, gt_series_nearest(pairing->other, guess));
        struct pair pair = {(double)(int64_t)(runs[i].end - fit->origin),
                            (double)(int64_t)((uint64_t)found - (uint64_t)fit->offset)};
        if (residual(fit, pair) <= tolerance)
            gt_bytes_put(pairs, &pair, sizeof(pair));
    }
}

/* Least squares. A slope that the scatter could explain is left out. */
static void refit(struct gt_clock_fit *fit, struct pair *pairs, size_t count)
{
    double time = 0, excess = 0, tt = 0, te = 0, ee = 0;
    for (size_t i = 0; i < count; i++) {
        time += pairs[i].time / (double)count;
        excess += pairs[i].excess / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double t = pairs[i].time - time, e = pairs[i].excess - excess;
        tt += t * t, te += t * e, ee += e * e;
    }
    double slope = tt > 0 ? te / tt : 0, explained = slope * te;
    bool clear = count >= MIN_PAIRS_FOR_DRIFT &&
                 explained * (double)(count - 2) > DRIFT_T * DRIFT_T * (ee - explained);
    fit->drift = clear ? fmax(-MAX_DRIFT, fmin(slope, MAX_DRIFT)) : 0;
    double moved = round(excess - fit->drift * time);
    fit->offset = (int64_t)((uint64_t)fit->offset + (uint64_t)(int64_t)moved);
    for (size_t i = 0; i < count; i++)
        pairs[i].excess -= moved;
}

/* The worst residual, and what the unknown part of the drift adds beyond the pairs. */
static double bound_error(const struct gt_clock_fit *fit, const struct pair *pairs, size_t count,
                          struct gt_time_range span)
{
    double worst = MIN_WIDTH, first = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        worst = fmax(worst, residual(fit, pairs[i]));
        first = fmin(first, pairs[i].time);
        last = fmax(last, pairs[i].time);
    }
    double beyond = fmax(first - (double)(int64_t)(span.first - fit->origin),
                         (double)(int64_t)(span.last - fit->origin) - last);
    return UNSEEN_LAG + worst + fmax(beyond, 0) * fmin(2 * worst / (last - first), MAX_DRIFT);
}

static bool pair_up(struct pairing *pairing, const struct gt_rank *own, size_t index,
                    const struct gt_rank *other)
{
    pairing->own = &GT_ITEMS(&own->series, struct gt_series)[index];
    pairing->other = gt_rank_series(other, pairing->own->kernel);
    return pairing->other;
}

bool gt_fit_clock(const struct gt_rank *own, struct gt_time_range span, const struct gt_rank *other,
                  const struct gt_clock_fit *other_fit, struct gt_clock_fit *fit)
{
    size_t series_count = GT_ITEM_COUNT(&own->series, struct gt_series);
    struct pairing pairing = {.other_fit = other_fit};
    struct contest seeds = {{INFINITY}, INFINITY};
    for (size_t i = 0, tried = 0; i < series_count && tried < SEED_SERIES; i++) {
        if (pair_up(&pairing, own, i, other)) {
            enter(&seeds, find_seed(&pairing));
            tried++;
        }
    }
    struct seed seed = seeds.best;
    *fit = (struct gt_clock_fit){0};
    if (isinf(seed.width))
        return true;

    /* The cluster is the middle third at worst, so this takes in its tails. */
    double tolerance = 10 * fmax(seed.width, MIN_WIDTH);
    tolerance = fmin(tolerance, fmax(2 * seed.width, MAX_SEED_WIDTH));
    struct gt_clock_fit grown = {GT_BY_COLLECTIVES, seed.offset, seed.time};
    struct gt_bytes pairs = {0};
    uint64_t whole = span.last - span.first;
    for (uint64_t reach = GT_MAX(seed.reach, 1);; reach *= 2) {
        pairs.size = 0;
        for (size_t i = 0; i < series_count; i++)
            if (pair_up(&pairing, own, i, other))
                collect(&pairing, &grown, reach, tolerance, &pairs);
        grown.matches = GT_ITEM_COUNT(&pairs, struct pair);
        if (grown.matches < MIN_CLUSTER)
            break;
        refit(&grown, GT_ITEMS(&pairs, struct pair), grown.matches);
        if (reach / 2 >= whole || reach >> 61)
            break;
    }
    if (grown.matches >= MIN_CLUSTER) {
        *fit = grown;
        fit->error = other_fit->error +
                     (uint64_t)bound_error(fit, GT_ITEMS(&pairs, struct pair), grown.matches, span);
    }
    bool fine = !pairs.failed;
    gt_bytes_free(&pairs);
    return fine;
}
