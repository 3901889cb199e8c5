/* Turns a block's group into an Arrow record batch, a column at a time. A field that templates
 * hold is read once per template, and a column with one value throughout is shared by batches. */
#pragma once

#include "decode/library/arrow.h"
#include "decode/library/gtdecode.h"
#include "decode/reader.h"

struct gt_batcher;

/* One thread uses it, for one file. Everything given must outlive it. NULL when memory runs out. */
struct gt_batcher *gt_batcher_create(const struct gt_table_column *columns, size_t count,
                                     const struct gtdecode_file *file, struct gt_reader *reader,
                                     struct gt_arena *arena);
void gt_batcher_destroy(struct gt_batcher *batcher);

/* Makes a batch of a group of the reader's block: of all its rows if `chosen` is NULL, and else of
 * the `count` rows that it lists. Returns 0, EIO for a malformed block, or ENOMEM. */
int gt_batcher_build(struct gt_batcher *batcher, struct gt_group *group, const uint32_t *chosen,
                     size_t count, struct ArrowArray *batch);
