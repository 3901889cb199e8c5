/* GTRACE_KINDS: which activity kinds to enable. */
#pragma once

#include "inject/cupti/layout_tables.h"

struct gt_kind_set {
    bool has[GT_CUPTI_MAX_KINDS];
    /* From a preset, but newer than the oldest CUPTI: see gt_kinds_add_newer. */
    bool if_known[GT_CUPTI_MAX_KINDS];
    bool nvtx; /* gtrace's own NVTX capture, which needs no CUPTI */
};

/* docs/records.md gives the rules. An unknown name, or a kind that cannot run with the others, gets
 * a line on stderr and is skipped; if nothing is left, the default is used. */
struct gt_kind_set gt_kinds_parse(const char *list);
/* For a list that is about to be passed on. False, with a sentence in `problem`, if it holds an
 * unknown name. */
bool gt_kinds_check(const char *list, char *problem, size_t size);
/* Call once libcupti is loaded. Adds the presets' newer kinds, as far as its release has them, so
 * that `all` asks an old library for nothing that it would refuse. */
void gt_kinds_add_newer(struct gt_kind_set *set, const struct gt_cupti_release *release);
