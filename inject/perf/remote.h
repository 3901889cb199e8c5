/* Steps from one frame to its caller through libunwind's remote interface. It never follows a
 * pointer into the program, which may unmap anything at any time. For one thread. */
#pragma once

#include <libunwind.h>

#include "inject/session.h"

/* By libunwind's numbers, among which the instruction pointer is the last. */
#ifdef __aarch64__
constexpr unsigned GT_IP = UNW_AARCH64_PC;
#else
constexpr unsigned GT_IP = UNW_X86_64_RIP;
#endif
constexpr unsigned GT_SP = UNW_TDEP_SP;

struct gt_registers {
    uint64_t of[GT_IP + 1];
};

/* Reads a word of the thread's stack. False for an address outside it. */
typedef bool gt_stack_source(const void *context, uint64_t address, uint64_t *value);

enum gt_step_result {
    GT_STEP_FAILED,
    GT_STEP_OUTERMOST,   /* the unwind table says that there is no caller */
    GT_STEP_RETURNED,    /* to a return address */
    GT_STEP_INTERRUPTED, /* out of a signal's frame, to the very instruction */
    GT_STEP_GUESSED,     /* to a return address, by the frame pointer, for want of a table */
};

struct gt_remote;

/* Loads libunwind, or warns that stacks will hold only their leaf. Once, before the rest. */
void gt_remote_load(struct gt_session *session);
/* NULL without libunwind or memory. */
struct gt_remote *gt_remote_create(void);
/* For when a module has gone. */
void gt_remote_forget(struct gt_remote *remote);
/* The instruction pointer must lie inside an instruction of the frame. A register that cannot be
 * recovered keeps its value. */
enum gt_step_result gt_remote_step(struct gt_remote *remote, struct gt_registers *registers,
                                   gt_stack_source *read_stack, const void *context);
