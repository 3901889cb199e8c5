/* Seeded trials of the gate's own decision code, beside two plain methods:
 *   diff-study BASELINE RUNS TRIALS SLOWDOWN LEVELS SEED < RESIDUALS
 * Each run is the baseline's first, with noise. LEVELS is `one`, or says what lands at 22.5 or 25.5
 * from run to run: `all` kernels or the `largest`. A SLOWDOWN other than 0 goes to one kernel with
 * at least 1% of the time. Prints how many trials each method failed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/diff/baseline_file.h"
#include "tools/diff/comparison.h"

#define COMMON_NOISE 0.003
#define HOST_NOISE 0.08 /* in the metrics that are noisy by nature */
#define SLOW_LEVEL (25.5 / 22.5)

static struct gt_side model;
static struct gt_bytes residuals;
static size_t runs, largest;
static const char *levels;

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}

static double residual(void)
{
    double drawn =
        GT_ITEMS(&residuals, double)[(size_t)lrand48() % GT_ITEM_COUNT(&residuals, double)];
    return exp(drand48() < 0.5 ? drawn : -drawn);
}

static void scale(struct gt_side *side, struct gt_tally *tally, const struct gt_tally *original,
                  size_t run, double factor)
{
    if (!run)
        *tally = (struct gt_tally){0};
    for (enum gt_part part = 0; part < GT_PARTS; part++)
        gt_run_series_add(side, &tally->parts[part], run,
                          (uint64_t)((double)gt_run_series_at(original->parts[part], 0) * factor));
}

static double time_of(const struct gt_side *side, size_t kernel, size_t run)
{
    return side->kernels[kernel].communicates
               ? 0
               : (double)gt_tally_at(&side->kernels[kernel].time, run);
}

static double total_of(const struct gt_side *side, size_t run)
{
    double total = 0;
    for (size_t i = 0; i < side->kernel_count; i++)
        total += time_of(side, i, run);
    return total;
}

static void make_run(struct gt_side *side, size_t run, size_t victim, double slowdown)
{
    double common = exp(COMMON_NOISE * normal()), level = drand48() < 0.5 ? 1 : SLOW_LEVEL;
    for (size_t i = 0; i < model.kernel_count; i++) {
        const struct gt_kernel *original = &model.kernels[i];
        struct gt_kernel *kernel = &side->kernels[i];
        bool has_levels = !strcmp(levels, "all") || (!strcmp(levels, "largest") && i == largest);
        double factor = common * (has_levels ? level : 1) * (i == victim ? 1 + slowdown : 1) *
                        (kernel->communicates ? exp(HOST_NOISE * normal()) : 1);
        scale(side, &kernel->time, &original->time, run, factor * residual());
        for (size_t shape = 0; shape < kernel->shape_count; shape++)
            scale(side, &kernel->shapes[shape].time, &original->shapes[shape].time, run,
                  factor * residual());
    }
    double busy = total_of(side, run) / total_of(&model, 0);
    for (enum gt_metric metric = GT_BUSY_TIME; metric <= GT_API_TIME; metric++) {
        bool follows_kernels = metric == GT_BUSY_TIME || metric == GT_STEP_TIME;
        double factor = follows_kernels ? busy : exp(HOST_NOISE * normal());
        scale(side, &side->metrics[metric], &model.metrics[metric], run, factor);
        if (!run)
            side->typical[metric] = (struct gt_run_series){0};
        gt_run_series_add(side, &side->typical[metric], run,
                          (uint64_t)((double)gt_run_series_at(model.typical[metric], 0) * factor));
    }
}

static struct gt_side make_side(size_t victim, double slowdown)
{
    struct gt_side side = model;
    side.runs = runs;
    side.heap = (struct gt_heap){0};
    side.kernels =
        gt_heap_copy(&side.heap, model.kernels, model.kernel_count * sizeof(*model.kernels));
    for (struct gt_kernel *kernel = side.kernels; kernel < side.kernels + side.kernel_count;
         kernel++)
        kernel->shapes =
            gt_heap_copy(&side.heap, kernel->shapes, kernel->shape_count * sizeof(*kernel->shapes));
    for (size_t run = 0; run < runs; run++)
        make_run(&side, run, victim, slowdown);
    return side;
}

/* One-sided at 5%, over runs, from the published table of U. One run a side can never reject. */
static bool mann_whitney_rejects(const struct gt_side *base, const struct gt_side *head,
                                 size_t kernel)
{
    int wins = 0, critical = runs == 5 ? 4 : runs == 3 ? 0 : -1;
    for (size_t i = 0; i < runs * runs; i++)
        wins += time_of(base, kernel, i / runs) >= time_of(head, kernel, i % runs);
    return wins <= critical;
}

static size_t choose_victim(void)
{
    for (double total = total_of(&model, 0);;) {
        size_t kernel = (size_t)lrand48() % model.kernel_count;
        if (time_of(&model, kernel, 0) >= 0.01 * total)
            return kernel;
    }
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    gt_baseline_read(&model, argv[1]);
    if (!model.kernel_count)
        return 2;
    runs = strtoul(argv[2], NULL, 10);
    double slowdown = strtod(argv[4], NULL);
    levels = argv[5];
    srand48(strtol(argv[6], NULL, 10));
    for (char line[64]; fgets(line, sizeof(line), stdin);)
        gt_bytes_put(&residuals, &(double){strtod(line, NULL)}, sizeof(double));
    for (size_t i = 0; i < model.kernel_count; i++)
        largest = time_of(&model, i, 0) > time_of(&model, largest, 0) ? i : largest;

    unsigned failed = 0, named_first = 0, by_threshold = 0, by_mann_whitney = 0;
    const struct gt_budget budget = GT_DEFAULT_BUDGET;
    for (unsigned long trial = strtoul(argv[3], NULL, 10); trial--;) {
        size_t victim = choose_victim();
        struct gt_side base = make_side(victim, 0), head = make_side(victim, slowdown);
        struct gt_comparison comparison = {{&base, &head}, &budget};
        gt_compare(&comparison);
        failed += comparison.verdict >= GT_VERDICT_REGRESSION; /* "cannot judge" fails a job too */
        named_first += comparison.verdict == GT_VERDICT_REGRESSION &&
                       comparison.findings[0]->kernels[GT_HEAD] == &head.kernels[victim];

        double excess = 0;
        for (size_t run = 0; run < runs; run++)
            excess += total_of(&head, run) - 1.05 * total_of(&base, run);
        by_threshold += excess > 0;
        bool rejects = false;
        for (size_t i = 0; i < model.kernel_count; i++)
            rejects |= (slowdown == 0 || i == victim) && mann_whitney_rejects(&base, &head, i);
        by_mann_whitney += rejects;

        gt_heap_free(&comparison.heap);
        gt_heap_free(&base.heap);
        gt_heap_free(&head.heap);
    }
    printf("%u %u %u %u\n", failed, named_first, by_threshold, by_mann_whitney);
    gt_heap_free(&model.heap);
    gt_bytes_free(&residuals);
    return 0;
}
