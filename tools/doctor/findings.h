/* Turns what the probes met into sentences. */
#pragma once

#include "tools/doctor/probes.h"
#include "writer/base/bytes.h"

enum gt_topic {
    GT_TOPIC_DRIVER,
    GT_TOPIC_GPU,
    GT_TOPIC_LIBCUPTI,
    GT_TOPIC_FIT,
    GT_TOPIC_KINDS,
    GT_TOPIC_NVTX,
    GT_TOPIC_SAMPLES,
    GT_TOPIC_ROCM,
    GT_TOPIC_COUNT
};

enum gt_state {
    GT_STATE_UNTESTED, /* because of another topic's problem */
    GT_STATE_OK,
    GT_STATE_WARNING,
    GT_STATE_PROBLEM,
};

struct gt_diagnosis {
    enum gt_state state;
    struct gt_bytes found, mend;
};

static inline bool gt_is_usable(const struct gt_diagnosis *finding)
{
    return finding->state == GT_STATE_OK || finding->state == GT_STATE_WARNING;
}

/* `findings` is zeroed. */
void gt_draw_findings(const struct gt_probes *probes, struct gt_diagnosis findings[GT_TOPIC_COUNT]);
