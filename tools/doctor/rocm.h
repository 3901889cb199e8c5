/* What there is of AMD's driver and of rocprofiler-sdk. */
#pragma once

#include "tools/doctor/findings.h"

/* For a child process. */
void gt_probe_rocm(struct gt_probes *probes);
void gt_judge_rocm(struct gt_diagnosis *finding, const struct gt_rocm_probe *rocm);
