/* A stand-in for rocprofiler-sdk and the runtime above it. It shares no declaration with gtrace:
 * it writes each member at the offset that AMD's headers give for the version played.
 *
 *   SIM_ROCM=N         the SDK's version, as 10000 * major + 100 * minor
 *   SIM_ROCM_REFUSE=F  the function rocprofiler_F fails
 *   SIM_ROCM_MUTE=1    empty functions are called for a tool's, which leaves the stand-in's cost
 *   SIM_ROCM_RAW=FILE  gets every buffer record as the tool was given it */
#pragma once

#include <stdint.h>

struct sim_agent {
    uint64_t handle, is_gpu, ordinal, gpu_id;
};

/* A HIP call, and the one thing that it does. Times are CLOCK_BOOTTIME. */
struct sim_operation {
    uint64_t thread, correlation, stream, start, end;
    union {
        struct {
            uint64_t queue, agent, kernel, dispatch, private_bytes, group_bytes;
            uint64_t workgroup[3], grid[3];
        } dispatch;
        struct {
            uint64_t from, to, bytes;
        } copy;
        struct {
            uint64_t operation, agent, address, bytes;
        } allocation;
    };
};

enum sim_marker_kind {
    SIM_MARKER_CORE = 7,
    SIM_MARKER_CONTROL,
    SIM_MARKER_NAME
};

void sim_rocm_add_agent(const struct sim_agent *agent, const char *product);
/* Finds and initialises the tools, and has them finalised at exit unless `is_late`. Then they are
 * finalised after every library's destructors, as where the SDK starts before main. */
void sim_rocm_initialize(bool is_late);
void sim_rocm_load_kernel(uint64_t id, uint32_t registers, const char *name, bool loads);

void sim_rocm_call(const struct sim_operation *operation, const char *name);
void sim_rocm_dispatch(const struct sim_operation *operation);
void sim_rocm_copy(const struct sim_operation *operation);
void sim_rocm_allocate(const struct sim_operation *operation);
/* While the GPU is held, its work does not finish. */
void sim_rocm_hold(bool holds);
/* From now on, each delivery of records takes a while. */
void sim_rocm_slow_down(void);
/* Returns once a delivery has begun. */
void sim_rocm_await_delivery(void);
/* The next record is cut short, to this size. */
void sim_rocm_cut(uint64_t size);
/* A ROCTx call. The argument is a text or a range's id. */
void sim_rocm_marker(enum sim_marker_kind kind, uint32_t operation, uint64_t argument,
                     uint64_t result);
