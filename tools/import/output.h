/* Writes a collection as traces. */
#pragma once

#include "tools/import/collection.h"

/* Dies if writing to `path` would overwrite a file. */
void gt_refuse_existing(const char *path);
/* Writes to `path` or, if there are several processes or it is a folder, to a file for each in that
 * folder, and says what it wrote. On failure it removes all that it made, and dies. */
void gt_write_collection(struct gt_collection *collection, const char *path);
