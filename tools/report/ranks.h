/* The comparison of a job's ranks, which the ranks report and the page share. */
#pragma once

#include "decode/ranks/stragglers.h"
#include "tools/report/reports.h"

struct gt_rank_findings {
    struct gt_clock_fit *fits;
    struct gt_stragglers found;
    uint64_t ranks, world_size; /* 0 if the traces do not say */
    uint64_t stragglers;
    bool all_aligned;
    struct gt_bytes presence, clocks, verdict; /* sentences, each with its NUL */
};

void gt_compare_ranks(struct gt_reporter *reporter, struct gt_rank_findings *findings);
void gt_rank_findings_free(struct gt_rank_findings *findings);

/* They leave the table open. */
void gt_print_lateness(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_rank_findings *findings);
void gt_print_excesses(struct gt_reporter *reporter, struct gt_section section,
                       const struct gt_rank_findings *findings);

static inline const struct gt_lateness *gt_lateness_of(const struct gt_rank_findings *findings,
                                                       size_t process)
{
    return &GT_ITEMS(&findings->found.lateness, struct gt_lateness)[process];
}
