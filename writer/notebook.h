/* Collects notes from any thread until the writer encodes them. Losses and stalls are summed, so
 * its size is bounded however long the writer is away. */
#pragma once

#include <pthread.h>

#include "writer/format/encoder.h"
#include "writer/format/notes.h"

enum {
    GT_NOTEBOOK_WARNINGS = 32,
    GT_WARNING_BYTES = 400
};

struct gt_notebook {
    pthread_mutex_t lock; /* guards `page`; nothing is called while it is held */
    struct gt_notebook_page {
        struct gt_loss_note losses[GT_LOSS_CAUSE_COUNT];
        struct gt_stall_note stall;
        unsigned warning_count;
        struct gt_pending_warning {
            uint64_t time;
            char text[GT_WARNING_BYTES];
        } warnings[GT_NOTEBOOK_WARNINGS];
    } page;
};

void gt_notebook_init(struct gt_notebook *notebook);
void gt_notebook_loss(struct gt_notebook *notebook, enum gt_loss_cause cause, uint64_t count);
void gt_notebook_stall(struct gt_notebook *notebook, uint64_t waited_ns);
void gt_notebook_warning(struct gt_notebook *notebook, const char *text);

bool gt_notebook_has_losses(struct gt_notebook *notebook);
/* Hands the notes to the encoder, with a clock note if the open chunk holds anything. */
void gt_notebook_encode(struct gt_notebook *notebook, struct gt_encoder *encoder);
