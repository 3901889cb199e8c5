/* A sparse trace has tiny chunks, and Arrow's consumers pay for each column of each batch. */
#pragma once

#include "decode/library/arrow.h"

/* Replaces each run of small batches in `batches` (struct ArrowArray) with one. False when memory
 * runs out, which leaves some as they were. */
bool gt_join_small_batches(struct gt_bytes *batches, const struct gt_table_column *columns,
                           struct gt_arena *arena);
