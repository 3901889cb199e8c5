/* A step through libunwind takes over a microsecond. But what it does at one instruction is nearly
 * always a few additions and loads, which can be learned once and then replayed in nanoseconds. */
#pragma once

#include "inject/perf/remote.h"

struct gt_unwind_rule {
    enum gt_step_result result; /* GT_STEP_FAILED if only libunwind can take this step */
    unsigned count;
    /* The caller's `target` is this frame's `base` plus `offset`, or the word at that address. */
    struct gt_unwind_move {
        uint8_t target, base;
        bool loads;
        int32_t offset;
    } moves[13];
};

void gt_unwind_rule_learn(struct gt_unwind_rule *rule, struct gt_remote *remote, uint64_t ip);
/* `stack` is a copy of the memory at `stack_start`. */
enum gt_step_result gt_unwind_rule_follow(const struct gt_unwind_rule *rule,
                                          struct gt_registers *registers, struct gt_view stack,
                                          uint64_t stack_start);
/* Reads from such a copy. False for an address outside it. */
static inline bool gt_stack_word(struct gt_view stack, uint64_t stack_start, uint64_t address,
                                 uint64_t *value)
{
    uint64_t offset = address - stack_start;
    if (offset >= stack.size || stack.size - offset < sizeof(*value))
        return false;
    *value = gt_load(stack.data + offset, sizeof(*value));
    return true;
}
