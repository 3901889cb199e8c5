/* The job as HIP calls on the stand-in rocprofiler-sdk. */
#include "tests/bench/awkward/outlets.h"
#include "tests/bench/awkward/warp.h"
#include "tests/sim/rocm.h"
#include "writer/base/thread.h"

enum {
    CPU = 100,
    FIRST_GPU
};

static uint64_t boot_time;

static void dispatch(const struct event *event, struct sim_operation *operation)
{
    static bool loaded[JOB_MAX_KERNELS];
    static uint64_t count;
    if (!loaded[event->kernel])
        sim_rocm_load_kernel(event->kernel + 1, event->registers, event->name, true);
    loaded[event->kernel] = true;
    operation->dispatch = (typeof(operation->dispatch)){
        .queue = event->stream,
        .agent = FIRST_GPU + event->device,
        .kernel = event->kernel + 1,
        .dispatch = ++count,
        .group_bytes = event->shared_memory,
        .workgroup = {event->block, 1, 1},
        .grid = {(uint64_t)event->grid[0] * event->block, event->grid[1], 1},
    };
    sim_rocm_dispatch(operation);
}

static void take(const struct event *event)
{
    struct sim_operation operation = {JOB_PID, event->correlation, event->stream,
                                      event->start - boot_time, event->end - boot_time};
    if (event->type == CALL) {
        sim_rocm_call(&operation, job_hip_calls[event->call]);
    } else if (event->type == KERNEL) {
        dispatch(event, &operation);
    } else if (event->type == COPY) {
        operation.copy = (typeof(operation.copy)){CPU, FIRST_GPU + event->device, event->bytes};
        sim_rocm_copy(&operation);
    } else if (event->type == PAUSE) {
        warp_pause(event->end - event->start);
    }
}

uint64_t play_hip(const struct job *job)
{
    boot_time = job->epoch - gt_clock(CLOCK_BOOTTIME);
    sim_rocm_add_agent(&(struct sim_agent){CPU}, "A CPU");
    for (unsigned i = 0; i < job->shape->devices; i++)
        sim_rocm_add_agent(&(struct sim_agent){FIRST_GPU + i, true, i, i + 1}, "A GPU");
    sim_rocm_initialize(false);
    return job_play(job, take);
}
