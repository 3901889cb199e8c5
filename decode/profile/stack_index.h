/* A process's launch stacks by correlation id, or its CPU samples by time. The file does not order
 * them with the records that ask for them, so chunks are loaded on demand, and few are kept. */
#pragma once

#include "decode/analysis/loader.h"
#include "decode/profile/tree.h"

enum gt_stack_kind {
    GT_LAUNCH_STACKS,
    GT_CPU_SAMPLES
};

struct gt_stack_row {
    uint64_t key, period;
    uint32_t node, thread;
};

/* Set the first two members, and zero the rest. Failure shows in the tree. */
struct gt_stack_index {
    struct gt_tree *tree;
    enum gt_stack_kind kind;

    struct gt_process *process;
    bool is_whole;          /* or else it has only the chunks near the query's window */
    bool ids_wrap;          /* so a stack counts only near its work's time */
    struct gt_bytes pieces; /* one per chunk, by their first key */
    struct gt_stack_piece *current;
    uint64_t loaded_rows, clock;
    struct gt_loader loader;
    uint64_t segment;          /* + 1 */
    struct gt_bytes by_string; /* uint32_t: the node of each of that segment's stacks, or 0 */
};

/* Turns to this process, unless it is there already. */
void gt_stack_index_open(struct gt_stack_index *index, struct gt_process *process);
void gt_stack_index_free(struct gt_stack_index *index);

/* The stack that launched the work, valid until the next call. NULL if there is none. */
const struct gt_stack_row *gt_stack_index_find(struct gt_stack_index *index,
                                               const struct gt_event *work);
/* Each row with a key from `first` to `last`, in no particular order. */
void gt_stack_index_visit(struct gt_stack_index *index, uint64_t first, uint64_t last,
                          void (*visit)(void *context, const struct gt_stack_row *row),
                          void *context);
