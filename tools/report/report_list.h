/* Every report, in the order of --help. A row declares the report's function, and gives its name,
 * its help, the classes that --name and --kind choose among, and any quirks (see report.c). */
#pragma once

/* clang-format off */
#define GT_REPORTS(X)                                                                              \
    X(gt_report_summary, "summary", "One screen of what matters most (the default)", GT_WORK, SMALL_GRIDS)      \
    X(gt_report_kernels, "kernels", "Time by kernel", GT_WORK)                                     \
    X(gt_report_shapes, "shapes", "Time by kernel and launch shape", GT_WORK, EVERY_SHAPE)         \
    X(gt_report_api, "api", "Time by API call", GT_CALLS, ON_HOST)                                 \
    X(gt_report_copies, "copies", "Time, bytes and bandwidth of copies", GT_WORK)                  \
    X(gt_report_ranges, "ranges", "Host time by NVTX range", GT_RANGES, ON_HOST)                   \
    X(gt_report_gpu_ranges, "gpu_ranges", "Ranges projected onto the GPU", GT_RANGES)              \
    X(gt_report_range_kernels, "range_kernels", "Kernels by the ranges that launched them",        \
      GT_WORK)                                                                                     \
    X(gt_report_launches, "launches", "Call, queue and run time", GT_WORK)                         \
    X(gt_report_callers, "callers", "GPU time by the function and line that launched it", GT_WORK) \
    X(gt_report_cpu, "cpu", "CPU samples by function", 0, ON_HOST | NO_NAME)                       \
    X(gt_report_timeline, "timeline", "Computation, communication, copies and idle time", GT_WORK) \
    X(gt_report_idle, "idle", "Gaps by cause and range, and what the CPU ran", GT_WORK)            \
    X(gt_report_steps, "steps", "Time per iteration", GT_WORK, FEW_SHAPES)                         \
    X(gt_report_graphs, "graphs", "Time by graph", GT_WORK)                                        \
    X(gt_report_memory, "memory", "Peak memory, and how much was never freed",                     \
      GT_ONLY(GT_ALLOCATION), NO_STREAM | NO_RANGE)                                                \
    X(gt_report_leaks, "leaks", "Each block that was never freed",                                 \
      GT_ONLY(GT_ALLOCATION), NO_STREAM | NO_RANGE)                                                \
    X(gt_report_unified, "unified", "Unified-memory faults and migrations",                        \
      GT_ONLY(GT_UNIFIED), ON_HOST | NO_RANGE)                                                     \
    X(gt_report_hang, "hang", "Where a stuck or killed job had got to",                            \
      GT_WORK, KEEPS_COUNTERS | NEVER_CUT)                                                         \
    X(gt_report_advice, "advice", "Findings, their cost and what to do", GT_WORK, SMALL_GRIDS)                  \
    X(gt_report_ranks, "ranks", "Stragglers, and how the processes' clocks align",                 \
      GT_WORK, ON_HOST | NO_RANGE)                                                                 \
    X(gt_report_collectives, "collectives", "Each collective, and who came last",                  \
      0, ON_HOST | NO_RANGE | NO_NAME)                                                             \
    X(gt_report_gpu_trace, "gpu_trace", "Each kernel, copy and graph",                             \
      GT_WORK, EVERY_RANGE_NAME | EVERY_SHAPE)                                                     \
    X(gt_report_api_trace, "api_trace", "Each API call", GT_CALLS, ON_HOST | EVERY_RANGE_NAME)     \
    X(gt_report_gaps, "gaps", "Each gap, with its cause", GT_WORK, EVERY_RANGE_NAME)               \
    X(gt_report_kern_sum, "cuda_gpu_kern_sum", "kernels, in Nsight Systems' columns", GT_WORK)     \
    X(gt_report_api_sum, "cuda_api_sum", "api, likewise", GT_CALLS, ON_HOST)                       \
    X(gt_report_mem_time_sum, "cuda_gpu_mem_time_sum", "copies, likewise", GT_WORK)                \
    X(gt_report_nvtx_sum, "nvtx_sum", "ranges, likewise",                                          \
      GT_RANGES, ON_HOST | KEEPS_COUNTERS | EVERY_RANGE_NAME)                                      \
    X(gt_report_gpu_proj_sum, "nvtx_gpu_proj_sum", "gpu_ranges, likewise", GT_RANGES)
/* clang-format on */
