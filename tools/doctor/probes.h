/* Tries the driver, libcupti, perf events and our own library, each in a child process, as they
 * can crash. */
#pragma once

#include <limits.h>

#include "inject/cupti/layout_tables.h"
#include "inject/perf/event.h"
#include "inject/settings.h"

/* What every probe finds. A text is empty if it does not apply. */
struct gt_probe {
    char path[PATH_MAX];
    char problem[PATH_MAX];
    char death[100]; /* how the child ended, if it did not finish */
};

struct gt_driver_probe {
    struct gt_probe found;
    int cuda_version; /* as in 12080; 0 if unknown */
    int init_result;
    char init_name[100];
    int device_count; /* 0 if unknown */
    char device[256]; /* the first one's name */
};

enum gt_kind_trial {
    GT_KIND_NOT_ASKED,
    GT_KIND_ACCEPTED,
    GT_KIND_REFUSED,
    GT_KIND_NEEDS_PROGRAM,
};

struct gt_cupti_probe {
    struct gt_probe found;
    uint32_t version; /* 0 if unknown */
    int start_result;
    char start_name[100];
    uint8_t kinds[GT_CUPTI_MAX_KINDS]; /* enum gt_kind_trial */
};

struct gt_samples_probe {
    struct gt_probe found;
    struct gt_cpu_event event;
    bool granted, can_unwind;
};

struct gt_rocm_probe {
    struct gt_probe found;
    uint32_t version; /* 0 if unknown */
    int driver_error; /* from opening its device */
};

struct gt_probes {
    /* Given. */
    const struct gt_settings *settings;
    const char *program; /* for which libcupti is sought; may be NULL */

    struct gt_probe library; /* its `path` is given */
    struct gt_driver_probe driver;
    struct gt_cupti_probe cupti;
    struct gt_samples_probe samples;
    struct gt_rocm_probe rocm;
};

void gt_run_probes(struct gt_probes *probes);
