/* Times push/pop pairs beside pairs of bare clock readings, in the calling threads' CPU time.
 * Usage: pairs THREADS PAIRS PAIRS_PER_SECOND plain|nested|registered
 * Prints the nanoseconds per NVTX pair and per clock pair, and the pairs per second reached. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "tests/sim/sim.h"

enum {
    MAX_THREADS = 64,
    BURST = 512,
    NAMES = 8
};

static const char *const names[NAMES] = {
    "forward",  "aten::linear",          "aten::addmm",    "aten::layer_norm",
    "backward", "ncclAllReduce on rank", "Optimizer.step", "aten::scaled_dot_product_attention"};
static nvtxEventAttributes_t events[NAMES];
static nvtxDomainHandle_t domain;
static uint64_t bursts, burst_interval;
static void (*burst)(void);
static _Atomic uint64_t nvtx_ns, clock_ns;

static void plain(void)
{
    for (int i = 0; i < BURST; i++) {
        nvtxRangePushA(names[i % NAMES]);
        nvtxRangePop();
    }
}

static void nested(void)
{
    for (int i = 0; i < BURST; i += 4) {
        for (int level = 0; level < 4; level++)
            nvtxRangePushA(names[(i + level) % NAMES]);
        for (int level = 0; level < 4; level++)
            nvtxRangePop();
    }
}

static void registered(void)
{
    for (int i = 0; i < BURST; i++) {
        nvtxDomainRangePushEx(domain, &events[i % NAMES]);
        nvtxDomainRangePop(domain);
    }
}

static void *run(void *unused)
{
    uint64_t began = sim_clock(CLOCK_MONOTONIC);
    for (uint64_t i = 0; i < bursts; i++) {
        if (burst_interval)
            sim_sleep_until(CLOCK_MONOTONIC, began + i * burst_interval);
        uint64_t before = sim_clock(CLOCK_THREAD_CPUTIME_ID);
        burst();
        uint64_t between = sim_clock(CLOCK_THREAD_CPUTIME_ID);
        nvtx_ns += between - before;
        /* One burst in eight, so that the yardstick leaves the cores to the work being measured. */
        if (i % 8)
            continue;
        for (int reading = 0; reading < 2 * BURST; reading++)
            sim_clock(CLOCK_REALTIME);
        clock_ns += sim_clock(CLOCK_THREAD_CPUTIME_ID) - between;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    uint64_t count = argc == 5 ? strtoull(argv[1], NULL, 10) : 0;
    if (!count || count > MAX_THREADS)
        return 2;
    uint64_t rate = strtoull(argv[3], NULL, 10);
    bursts = strtoull(argv[2], NULL, 10) / count / BURST / 8 * 8;
    burst_interval = rate ? count * BURST * 1000000000 / rate : 0;
    burst = !strcmp(argv[4], "nested") ? nested : !strcmp(argv[4], "plain") ? plain : registered;
    domain = nvtxDomainCreateA("benchmark");
    for (int i = 0; i < NAMES; i++)
        events[i] = (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                            .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                            .message.registered =
                                                nvtxDomainRegisterStringA(domain, names[i])};
    nvtxMarkA("start-up is not part of a pair's cost");

    uint64_t began = sim_clock(CLOCK_MONOTONIC);
    for (uint64_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    double pairs = (double)(bursts * count * BURST);
    printf("%f %f %f\n", (double)nvtx_ns / pairs, (double)clock_ns * 8 / pairs,
           pairs * 1e9 / (double)(sim_clock(CLOCK_MONOTONIC) - began));
    return 0;
}
