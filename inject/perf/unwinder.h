/* Makes call stacks of samples' copies of registers and stack memory. For one thread. */
#pragma once

#include "inject/perf/sample.h"
#include "inject/session.h"

struct gt_sample_unwinder;

/* NULL if memory has run out. Without gt_remote_load, stacks hold only their leaf. */
struct gt_sample_unwinder *gt_sample_unwinder_create(const struct gt_session *session);
/* Catches up with the modules, for the samples taken so far. */
void gt_sample_unwinder_refresh(struct gt_sample_unwinder *unwinder);
/* Until the next refresh: what is at these addresses now was not there before `time`. */
void gt_sample_unwinder_note_mapping(struct gt_sample_unwinder *unwinder, uint64_t start,
                                     uint64_t size, uint64_t time);
/* Appends the sample's stack, in the encoding of writer/format/stacks.h. */
void gt_unwind_sample(struct gt_sample_unwinder *unwinder, const struct gt_perf_sample *sample,
                      struct gt_bytes *out);
