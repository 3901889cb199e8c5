/* Temporary files, which keep memory flat. They vanish with the process. A failure is fatal. */
#pragma once

#include <limits.h>
#include <stdio.h>

/* The caller unlinks `path`. */
FILE *gt_scratch_create_named(char path[PATH_MAX]);
FILE *gt_scratch_create(void);
void gt_scratch_write(FILE *file, const void *data, size_t size);
/* Ends writing, and goes back to the start. */
void gt_scratch_rewind(FILE *file);
/* False at the end. */
bool gt_scratch_read(FILE *file, void *data, size_t size);
