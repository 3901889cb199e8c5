/* How the stand-in driver, the stand-in libcupti and the programs that drive them talk. The
 * product sees none of this. docs/testing.md lists the SIM_ variables. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "jitter.h"

/* What the driver does for a program that calls its API. */
struct sim_operation {
    enum {
        SIM_CALL,
        SIM_KERNEL,
        SIM_COPY_IN,
        SIM_COPY_OUT,
        SIM_SET,
        SIM_CONTEXT
    } type;
    const char *name;
    uint64_t start, end;
    uint32_t correlation;
    uint64_t bytes;
    unsigned grid[3], block[3];
};

/* libcupti attaches this to the driver when a client first uses it. */
struct sim_tracer {
    /* Work whose `finishes_at` (CLOCK_REALTIME) lies ahead holds its buffer back. */
    void (*record)(const void *record, uint64_t finishes_at);
    void (*operation)(const struct sim_operation *operation);
    void (*after_init)(void);
    /* Tells a subscriber of the entry to a driver or runtime call, or the exit from it. */
    void (*announce)(const char *call, uint32_t correlation, bool entering);
    /* The calling thread has played its part; adds its CPU time to the ledger. */
    void (*thread_done)(uint64_t cpu_ns);
};

/* NVIDIA declares these in a wheel that we have no other use for. */
int cuProfilerStart(void);
int cuProfilerStop(void);

/* The runtime's cudaLaunchKernel, which has no more arguments than the simulator needs. */
int sim_runtime_launch(void *function);

void sim_attach(const struct sim_tracer *tracer);
/* NULL while nothing traces. */
const struct sim_tracer *sim_tracer(void);
/* The CPU time that the injection hook took. */
uint64_t sim_injection_cpu_ns(void);

static inline uint64_t sim_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static inline void sim_sleep_until(clockid_t clock, uint64_t time)
{
    struct timespec until = {(time_t)(time / 1000000000u), (long)(time % 1000000000u)};
    while (clock_nanosleep(clock, TIMER_ABSTIME, &until, NULL))
        continue;
}

static inline uint64_t sim_option(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 0) : 0;
}
