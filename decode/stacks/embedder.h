/* Copies a trace file, with the names of all its native frames in front of its records. */
#pragma once

#include <stdio.h>

#include "decode/trace.h"

struct gt_embedding {
    uint64_t addresses, named;
};

/* `trace` is one file, and no set. A damaged one is refused, as its copy would look sound. */
bool gt_embed_symbols(const struct gt_trace *trace, FILE *out, struct gt_embedding *result,
                      struct gt_error *error);
