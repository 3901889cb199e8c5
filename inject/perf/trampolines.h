/* Python's functions in CPU samples. With PYTHONPERFSUPPORT=1, CPython 3.12 and later call each
 * function through a few bytes of code of its own, and name those in /tmp/perf-PID.map. So a copy
 * of the native stack tells which were running, where the interpreter's own frames would have moved
 * on by the time that we read them. For one thread. */
#pragma once

#include "inject/perf/unwind_rule.h"
#include "writer/format/stacks.h"

/* Set `session`, and leave the rest zero. */
struct gt_trampolines {
    const struct gt_session *session;
    bool is_current; /* clear it once there are newer samples */
    bool has_inherited;
    off_t read_up_to;
    struct gt_string_set starts; /* addresses */
    struct gt_bytes name_ids;    /* uint32_t, by the start's id */
    struct gt_string_list names;
};

/* If `ip` lies in a trampoline, sets the rule for leaving it and returns an id. Else GT_NO_ID. */
uint32_t gt_trampoline_at(struct gt_trampolines *trampolines, uint64_t ip,
                          struct gt_unwind_rule *rule);
/* Its texts last until the next gt_trampoline_at. */
struct gt_frame gt_trampoline_frame(const struct gt_trampolines *trampolines, uint32_t id);
