/* What the traced process's environment says: our settings, its rank, and the file's name. */
#pragma once

#include "inject/settings.h"
#include "writer/base/bytes.h"

/* A wrong value gets a line on stderr and the default. Appends the values that were set to the
 * metadata payload. */
void gt_settings_from_environment(struct gt_settings *settings, struct gt_bytes *metadata);
/* The rank that a job launcher gave this process, or NULL. */
const char *gt_launcher_rank(void);
/* Expands an output pattern to an absolute, NUL-terminated path. */
void gt_expand_output_path(const char *pattern, struct gt_bytes *path);
