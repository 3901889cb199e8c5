/* Each process's iterations, with what precedes and follows them kept apart. */
#pragma once

#include "decode/analysis/step_rule.h"

enum gt_phase {
    GT_PHASE_STARTUP,
    GT_PHASE_STEP,
    GT_PHASE_MORE_STEPS, /* all those past GT_MAX_STEPS, together */
    GT_PHASE_OUTSIDE,    /* between or after the steps, or in one that did not finish */
};

/* In a whole job; each process may always list a few. It bounds memory. */
enum {
    GT_MAX_STEPS = 500000
};

struct gt_step {
    uint32_t process;
    enum gt_phase phase;
    /* A step range's own times. Otherwise from the first kernel to the next step's first. */
    struct gt_time_range time;
    uint64_t busy; /* summed over devices */
    uint64_t kernels, kernel_time, copies, copied_bytes;
    struct gt_host_counts calls;
};

struct gt_steps {
    struct gt_bytes rules; /* struct gt_step_rule, by process */
    struct gt_bytes list;  /* struct gt_step, by process and time; none for a process without any */
};

/* `steps` is zeroed. */
bool gt_find_steps(struct gt_job *job, struct gt_steps *steps);
/* Over the job's steps; 0 if there are none. False when memory runs out. */
bool gt_steps_median(const struct gt_steps *steps, uint64_t *count, double *median);
void gt_steps_free(struct gt_steps *steps);
