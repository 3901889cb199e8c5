/* A process's chosen records as spans, by start time and outermost first. Only the chunks that
 * overlap the present are in memory. The analyses' replay would not do: it drops the fields and
 * kinds that no report needs, and keeps every name that it meets. */
#pragma once

#include "decode/export/choice.h"
#include "decode/export/look.h"

/* Set `choice` and `last_figure`, and zero the rest. */
struct gt_spans {
    struct gt_choice choice;
    enum gt_figure last_figure; /* later ones are left out */

    size_t next_stop;
    uint64_t horizon;       /* no span that is not loaded starts before this */
    struct gt_bytes queues; /* a heap of struct queue */
    struct gt_span_store *spent;
    struct gt_string_set variants;
    struct gt_bytes by_template, by_variant, lane_ends, scratch;
};

/* Valid until the next call. NULL at the end, or when the export has failed. */
const struct gt_span *gt_spans_next(struct gt_spans *spans);
void gt_spans_free(struct gt_spans *spans);
