/* Where an export goes. Its files are written in a hidden folder beside the destination, and take
 * their names only when all are whole. Each function dies if it fails. */
#pragma once

#include "decode/export/export.h"

struct gt_destination {
    const char *path;      /* "-" is the standard output */
    const char *extension; /* of the files in a folder */
    bool is_folder, is_split;
    bool may_replace, must_seek;
    bool is_text; /* fit for a terminal */
};

void gt_destination_open(struct gt_destination destination, const struct gt_job *job);
/* For gt_export's `create`. */
struct gt_export_file gt_destination_create(const struct gt_process *process);
/* Returns how many files there are. */
uint32_t gt_destination_commit(void);
