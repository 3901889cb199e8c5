/* Unwinds samples' copies of registers and stack, through libunwind's remote interface. It never
 * follows a pointer into the program, which may unmap anything at any time. For one thread. */
#pragma once

#include "inject/perf/sample.h"
#include "inject/session.h"

struct gt_remote_unwinder;

/* Loads libunwind, or warns that stacks will hold only their leaf. Once, before the rest. */
void gt_remote_unwinder_load(struct gt_session *session);
/* NULL if memory has run out. */
struct gt_remote_unwinder *gt_remote_unwinder_create(void);
/* Catches up with the modules, for the samples taken so far. */
void gt_remote_unwinder_refresh(struct gt_remote_unwinder *unwinder);
/* Until the next refresh: what is at these addresses now was not there before `time`. */
void gt_remote_unwinder_note_mapping(struct gt_remote_unwinder *unwinder, uint64_t start, uint64_t size,
                              uint64_t time);
/* Appends the sample's stack, in the encoding of writer/format/stacks.h. */
void gt_unwind_sample(struct gt_remote_unwinder *unwinder, const struct gt_perf_sample *sample,
               struct gt_bytes *out);
