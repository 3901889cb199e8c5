#pragma once

#include <stddef.h>

/* The name used when `path` is taken: "trace.gtrace" and 2 give "trace.2.gtrace". False if it
 * does not fit in `size`. */
bool gt_sibling_name(const char *path, unsigned number, char *sibling, size_t size);
/* The length of `path` without its ".gtrace", if it has that. */
size_t gt_stem_size(const char *path);
