/* What the formats for stacks share: the weighed tree, and the file. */
#pragma once

#include <zlib.h>

#include "decode/export/export.h"
#include "decode/profile/weights.h"

struct gt_profile {
    struct gt_export *export;
    struct gt_tree tree;
    bool of_samples;
    struct gt_sample_event event; /* if so */

    struct gt_bytes out;
    gzFile file;
};

/* Weighs the job and creates the file. False if the export has failed. */
bool gt_profile_begin(struct gt_profile *profile, struct gt_export *export, bool compressed);
/* Writes `out`, once there is enough of it. */
void gt_profile_offer(struct gt_profile *profile);
/* Call it whether or not the beginning went well. */
void gt_profile_end(struct gt_profile *profile);
