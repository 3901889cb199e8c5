/* For the benchmark, as a program and as a library for Python:
 *   cost callbacks N         N launch callbacks and nothing else, from a stack of 30 frames
 *   cost backtrace N         N calls of glibc's backtrace() from there; prints its frames and time
 *   cost loop|random N       N launches from 256 different stacks, in turn or at random */
#include <cuda.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "tests/sim/sim.h"
#include "tests/stacks/paths.h"

double time_callbacks(long count, long deeper);

static const char *mode;
static long repeats;

/* Nanoseconds of this thread's CPU time for each, from `deeper` more native frames. */
[[gnu::noinline]] double time_callbacks(long count, long deeper) // NOLINT(misc-no-recursion)
{
    static uint32_t correlation;
    if (deeper) {
        volatile double cost = time_callbacks(count, deeper - 1);
        return cost;
    }
    const struct sim_tracer *tracer = sim_tracer();
    uint64_t began = sim_clock(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        tracer->announce("cuLaunchKernel", ++correlation, true);
    return (double)(sim_clock(CLOCK_THREAD_CPUTIME_ID) - began) / (double)count;
}

[[gnu::noinline]] static void time_backtraces(long count)
{
    void *returns[1024];
    int frames = backtrace(returns, 1024);
    uint64_t began = sim_clock(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++)
        backtrace(returns, 1024);
    printf("%d %f\n", frames, (double)(sim_clock(CLOCK_THREAD_CPUTIME_ID) - began) / (double)count);
}

[[gnu::noinline]] static void level(void)
{
    if (strcmp(mode, "backtrace") == 0)
        time_backtraces(repeats);
    else
        time_callbacks(repeats, 0);
    __asm__ volatile("");
}

/* Each level is a function of its own, as recursion would flatter any cache. */
#define LEVEL(name, inner)                   \
    [[gnu::noinline]] static void name(void) \
    {                                        \
        inner();                             \
        __asm__ volatile("");                \
    }
#define SIX_LEVELS(name, inner) \
    LEVEL(name##1, inner)       \
    LEVEL(name##2, name##1)     \
    LEVEL(name##3, name##2) LEVEL(name##4, name##3) LEVEL(name##5, name##4) LEVEL(name, name##5)

SIX_LEVELS(six_levels, level)
SIX_LEVELS(twelve_levels, six_levels)
SIX_LEVELS(eighteen_levels, twelve_levels)
SIX_LEVELS(all_levels, eighteen_levels)

int main(int count, char **arguments)
{
    if (count != 3 || cuInit(0))
        return 2;
    mode = arguments[1];
    repeats = strtol(arguments[2], NULL, 10);
    bool at_random = !strcmp(mode, "random");
    uint64_t seed = 1;
    if (at_random || !strcmp(mode, "loop"))
        for (long i = 0; i < repeats; i++)
            launch_by_path((CUfunction) "work", (at_random ? sim_random(&seed) : (uint64_t)i) % 256,
                           24);
    else
        all_levels();
    return 0;
}
