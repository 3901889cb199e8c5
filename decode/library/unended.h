/* Which `range_open` rows of a file belong in its `range` table: those that nothing supersedes. */
#pragma once

#include "decode/library/job.h"

/* Fills `places`, which is empty. Returns 0, EIO or ENOMEM. */
int gt_unended_find(const struct gt_job_file *file, struct gt_bytes *places);
/* Makes `rows` list, as uint32_t, such rows of a group of the reader's block. False when memory
 * runs out. */
bool gt_unended_rows(const struct gt_bytes *places, const struct gt_reader *reader,
                     const struct gt_group *group, struct gt_bytes *rows);
