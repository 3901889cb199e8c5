/* Where a job can go. Each plays it, and returns how many records that made. */
#pragma once

#include "tests/bench/awkward/job.h"

/* Through the simulator and NVTX, to whatever is injected. */
uint64_t play_cuda(const struct job *job);
/* The same, with each launch made from a stack that depends on its kernel. */
uint64_t play_cuda_with_stacks(const struct job *job);
/* Through the stand-in rocprofiler-sdk, without its ranges and allocations. */
uint64_t play_hip(const struct job *job);
/* CUPTI's records to stdout, with a marker for each end of a range, and each string once to
 * `strings.bin`. */
uint64_t write_raw(const struct job *job);

/* Other profilers' files, as `source`. */
uint64_t write_kineto(const struct job *job);
uint64_t write_rocprofv3(const struct job *job);
uint64_t write_nsys(const struct job *job);
