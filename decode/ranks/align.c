#include "decode/ranks/align.h"

#include <stdlib.h>

#include "decode/ranks/fit.h"
#include "writer/base/units.h"

/* Readings of one host's boot time differ only by a pause between two system calls. */
#define BOOT_TIME_SLACK (50 * GT_MILLISECOND)

enum {
    REFERENCES_TRIED = 3,
    CUT_SHORT = 4, /* how many times fewer collectives than another rule a process out as one */
};

struct aligner {
    const struct gt_ranks *ranks;
    struct gt_clock_fit *fits;
    size_t *hosts; /* for each process, the first on its host */
    size_t count;
    bool failed;
};

static const struct gt_trace *trace_of(const struct aligner *aligner, size_t process)
{
    return &gt_job_process(aligner->ranks->job, process)->trace;
}

/* Containers on different hosts may have one name; their clock pairs tell them apart. */
static bool booted_together(const struct gt_clock_steps *a, const struct gt_clock_steps *b)
{
    uint64_t apart = a->over_boottime - b->over_boottime;
    return !a->has_previous || !b->has_previous ||
           GT_MIN(apart, 0 - apart) <= BOOT_TIME_SLACK + a->largest_ns + b->largest_ns;
}

/* Importers keep their source's clock, so only traces from one source can share one. */
static bool share_clock(const struct aligner *aligner, size_t a, size_t b)
{
    const char *sources[] = {gt_metadata_find(&trace_of(aligner, a)->metadata, "imported_from"),
                             gt_metadata_find(&trace_of(aligner, b)->metadata, "imported_from")};
    return !strcmp(sources[0] ? sources[0] : "", sources[1] ? sources[1] : "") &&
           booted_together(&aligner->ranks->each[a].clock, &aligner->ranks->each[b].clock);
}

static bool find_hosts(struct aligner *aligner)
{
    struct gt_string_set names = {0};
    uint32_t *ids = calloc(aligner->count, sizeof(*ids));
    bool fine = ids;
    for (size_t i = 0; fine && i < aligner->count; i++) {
        const char *name = gt_metadata_find(&trace_of(aligner, i)->metadata, "host");
        if (!name)
            name = gt_metadata_find(&trace_of(aligner, i)->metadata, "source_clock");
        ids[i] = name && *name ? gt_string_set_add(&names, name, strlen(name), NULL) : GT_NO_ID;
        size_t first = ids[i] == GT_NO_ID ? i : 0;
        while (first < i && (ids[first] != ids[i] || !share_clock(aligner, first, i)))
            first++;
        aligner->hosts[i] = first < i ? aligner->hosts[first] : i;
    }
    gt_string_set_free(&names);
    free(ids);
    return fine;
}

static void fit_host(struct aligner *aligner, size_t process, struct gt_clock_fit fit)
{
    for (size_t i = aligner->hosts[process]; i < aligner->count; i++)
        if (aligner->hosts[i] == aligner->hosts[process])
            aligner->fits[i] = fit;
}

static struct gt_time_range span_of_host(const struct aligner *aligner, size_t process)
{
    struct gt_time_range span = {0};
    for (size_t i = aligner->hosts[process]; i < aligner->count; i++)
        if (aligner->hosts[i] == aligner->hosts[process])
            gt_time_range_widen(&span, trace_of(aligner, i)->index.time);
    return span;
}

static void try_partner(struct aligner *aligner, size_t process, size_t partner)
{
    if (partner >= aligner->count || aligner->fits[process].basis || !aligner->fits[partner].basis)
        return;
    const struct gt_rank *own = &aligner->ranks->each[process];
    const struct gt_rank *other = &aligner->ranks->each[partner];
    struct gt_clock_fit fit;
    aligner->failed |=
        !gt_fit_clock(own, span_of_host(aligner, process), other, &aligner->fits[partner], &fit);
    /* No straight line follows a clock that was set while the job ran. */
    fit.error += own->clock.largest_ns + other->clock.largest_ns;
    if (fit.basis)
        fit_host(aligner, process, fit);
}

/* Returns how many processes are then on the reference's clock. */
static size_t align_to(struct aligner *aligner, size_t reference)
{
    memset(aligner->fits, 0, aligner->count * sizeof(*aligner->fits));
    fit_host(aligner, reference, (struct gt_clock_fit){GT_REFERENCE_CLOCK});
    for (size_t i = 0; i < aligner->count; i++)
        try_partner(aligner, i, reference);
    /* The stages of a pipeline may talk only to their neighbours. */
    for (size_t i = 1; i < aligner->count; i++)
        try_partner(aligner, i, i - 1);
    for (size_t i = aligner->count; i--;)
        try_partner(aligner, i, i + 1);
    size_t aligned = 0;
    for (size_t i = 0; i < aligner->count; i++)
        aligned += aligner->fits[i].basis != GT_NOT_ALIGNED;
    return aligned;
}

/* The first process from `from` on that is not aligned and, among those, not cut short. */
static size_t next_reference(const struct aligner *aligner, size_t from)
{
    size_t most = 0;
    for (size_t i = from; i < aligner->count; i++)
        if (!aligner->fits[i].basis)
            most = GT_MAX(most, gt_rank_collectives(&aligner->ranks->each[i]));
    for (size_t i = from; most && i < aligner->count; i++)
        if (!aligner->fits[i].basis &&
            gt_rank_collectives(&aligner->ranks->each[i]) * CUT_SHORT >= most)
            return i;
    return aligner->count;
}

/* A stray process at the head of the list must not keep the rest from being aligned. */
static void align(struct aligner *aligner)
{
    size_t best = next_reference(aligner, 0) % aligner->count, latest = best;
    size_t most = align_to(aligner, best);
    for (int tried = 1; tried < REFERENCES_TRIED && 2 * most < aligner->count; tried++) {
        size_t next = next_reference(aligner, latest + 1);
        if (next == aligner->count)
            break;
        size_t aligned = align_to(aligner, latest = next);
        best = aligned > most ? latest : best;
        most = GT_MAX(most, aligned);
    }
    if (latest != best)
        align_to(aligner, best);
}

struct gt_clock_fit *gt_align_ranks(const struct gt_ranks *ranks)
{
    size_t count = gt_job_size(ranks->job);
    struct aligner aligner = {ranks, calloc(count, sizeof(struct gt_clock_fit)),
                              calloc(count, sizeof(size_t)), count};
    aligner.failed = !aligner.fits || !aligner.hosts || !find_hosts(&aligner);
    if (!aligner.failed && count)
        align(&aligner);
    free(aligner.hosts);
    if (!aligner.failed)
        return aligner.fits;
    free(aligner.fits);
    return NULL;
}

struct gt_clock_fit *gt_align_job(struct gt_job *job)
{
    struct gt_rank alone = {0};
    struct gt_ranks ranks = {job, &alone};
    if (gt_job_size(job) == 1)
        return gt_align_ranks(&ranks);
    struct gt_clock_fit *fits = gt_ranks_load(&ranks, job, NULL) ? gt_align_ranks(&ranks) : NULL;
    gt_ranks_free(&ranks);
    return fits;
}

bool gt_explain_alignment(const struct gt_clock_fit *fits, size_t count, struct gt_bytes *out)
{
    uint64_t fitted = 0, left = 0, error = 0;
    for (size_t i = 0; i < count; i++) {
        fitted += fits[i].basis == GT_BY_COLLECTIVES;
        left += fits[i].basis == GT_NOT_ALIGNED;
        error = GT_MAX(error, fits[i].error);
    }
    if (!fitted && !left)
        gt_bytes_put_text(out, "All processes share one host's clock.");
    if (fitted)
        gt_bytes_printf(out, "Clocks are aligned by collectives to within %s.%s",
                        gt_show_duration(error).text, left ? " " : "");
    if (left)
        gt_bytes_printf(out,
                        "%s of %s processes %s not aligned, for want of matching collectives; "
                        "times there are as recorded.",
                        gt_show_count(left).text, gt_show_count(count).text,
                        left == 1 ? "is" : "are");
    return !left;
}
