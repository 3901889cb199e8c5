/* A made-up GPU program in shapes that are awkward for a profiler, as a series of events. */
#pragma once

#include <stdint.h>

enum {
    JOB_PID = 4000,
    JOB_MAX_KERNELS = 50'000
};

enum event_type {
    CALL,
    KERNEL,
    COPY,
    ALLOCATION,
    RELEASE,
    PUSH,
    POP,   /* has its range's name, start and end */
    PAUSE, /* nothing happens from start to end */
};

enum call {
    LAUNCH_KERNEL,
    COPY_ASYNC,
    LAUNCH_GRAPH,
    SYNCHRONIZE,
    MALLOC,
    FREE,
    CALL_COUNT
};

struct event {
    enum event_type type;
    uint64_t start, end;
    const char *name; /* a kernel's lasts, and a range's only during the event */
    enum call call;
    uint32_t correlation, device, stream;
    uint32_t kernel; /* of a KERNEL, and of the CALL that launches it */
    uint32_t grid[2], block, registers, shared_memory;
    uint32_t graph, node;
    uint64_t bytes, address;
};

struct shape {
    const char *name;
    unsigned kernels, streams, devices;
    bool has_no_loop, has_new_sizes, has_deep_ranges, has_graphs, is_sparse;
};

struct job {
    const struct shape *shape;
    uint64_t records, epoch;
};

extern const struct shape job_shapes[];
extern const char *const job_cuda_calls[CALL_COUNT], *const job_hip_calls[CALL_COUNT];

const char *job_kernel_name(uint32_t kernel);
/* Gives the same events each time, and returns how many records they stand for. */
uint64_t job_play(const struct job *job, void (*take)(const struct event *));
