/* A "CUDA program" that plays a workload script on the simulator. */
#include <argp.h>
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "script.h"
#include "sim.h"

enum {
    MAX_THREADS = 256
};

static struct sim_script script;
static struct {
    const char *path;
    uint64_t records, rate, linger_ms;
    bool threads, reset;
} options;

static const struct argp_option option_list[] = {
    {"records", 'n', "N", 0, "Repeat the script, with fresh jitter, up to this many records"},
    {"rate", 'r', "N", 0, "Records per second; the default is as fast as possible"},
    {"threads", 't', NULL, 0, "Play each of the script's threads on a thread of its own"},
    {"reset", 'R', NULL, 0, "Reset the device after playing"},
    {"linger", 'l', "MS", 0, "Then print 'played' and wait this long before exiting"},
    {"members", 'm', NULL, 0, "List each kind's members and their sizes, and exit"},
    {0},
};

[[noreturn]] static void list_members(void)
{
    for (const struct sim_kind *kind = sim_kinds; kind < sim_kinds + SIM_KINDS; kind++)
        for (const struct sim_member *member = kind->members; member && member->name; member++)
            printf("%s %s %zu\n", kind->name, member->name, member->size);
    exit(0);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    if (key == 'n' || key == 'r' || key == 'l')
        *(key == 'n'   ? &options.records
          : key == 'r' ? &options.rate
                       : &options.linger_ms) = strtoull(argument, NULL, 10);
    else if (key == 't' || key == 'R')
        *(key == 't' ? &options.threads : &options.reset) = true;
    else if (key == 'm')
        list_members();
    else if (key == ARGP_KEY_ARG)
        options.path = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

/* Later repetitions move on in time, with noise about as large as real programs show. */
static void shift(uint8_t *record, const struct sim_kind *kind, uint64_t repetition, uint64_t *seed)
{
    uint64_t *times = (uint64_t *)(record + kind->start);
    if (kind->start)
        sim_shift_span(times, times + 1, repetition * script.time_span, kind->reserved_pointer,
                       seed);
    if (kind->timestamp)
        *(uint64_t *)(record + kind->timestamp) +=
            repetition * script.time_span + sim_random(seed) % 1024;
    if (kind->correlation)
        *(uint32_t *)(record + kind->correlation) += (uint32_t)repetition * script.correlation_span;
    if (kind->counter)
        *(uint64_t *)(record + kind->counter) += repetition * script.correlation_span;
    if (kind->members == sim_kinds[CUPTI_ACTIVITY_KIND_KERNEL].members)
        ((sim_kernel *)record)->gridId += (int64_t)repetition * script.kernels;
}

static void play_step(const struct sim_step *step, uint64_t repetition, uint64_t *seed)
{
    alignas(8) uint8_t copy[SIM_MAX_RECORD];
    const uint8_t *record = script.records + step->offset;
    const struct sim_kind *kind = &sim_kinds[*(const uint32_t *)record];
    const struct sim_tracer *tracer = sim_tracer();
    if (repetition) {
        record = memcpy(copy, record, kind->size);
        shift(copy, kind, repetition, seed);
    }
    if (tracer)
        tracer->record(record, step->runs_for ? sim_clock(CLOCK_REALTIME) + step->runs_for : 0);
}

static void *play(void *argument)
{
    unsigned thread = *(unsigned *)argument;
    uint64_t seed = thread, began = sim_clock(CLOCK_MONOTONIC), burst = options.rate / 2000 + 1;
    size_t index = 0;
    for (uint64_t played = 0, repetition = 0, pause_at = 0; played < options.records; played++) {
        if (options.rate && played == pause_at) {
            sim_sleep_until(CLOCK_MONOTONIC,
                            began + (uint64_t)((double)played * 1e9 / (double)options.rate));
            pause_at += burst;
        }
        if (!options.threads || script.steps[index].thread == thread)
            play_step(&script.steps[index], repetition, &seed);
        if (++index == script.count) {
            index = 0;
            repetition++;
        }
    }
    if (sim_tracer() && thread)
        sim_tracer()->thread_done(sim_clock(CLOCK_THREAD_CPUTIME_ID));
    return NULL;
}

int main(int argc, char **argv)
{
    static unsigned numbers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    argp_parse(&(struct argp){option_list, parse, "SCRIPT"}, argc, argv, 0, NULL, NULL);
    sim_script_load(&script, options.path);
    if (!options.records || !script.count)
        options.records = script.count;
    unsigned count = options.threads ? script.threads : 1;
    if (count > MAX_THREADS || cuInit(0))
        return 2;
    for (unsigned i = 1; i < count; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, play, &numbers[i]);
    }
    play(&numbers[0]);
    for (unsigned i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    if (options.reset)
        cuDevicePrimaryCtxReset(0);
    if (options.linger_ms) {
        puts("played");
        fflush(stdout);
        sim_sleep_until(CLOCK_MONOTONIC, sim_clock(CLOCK_MONOTONIC) + options.linger_ms * 1000000);
    }
    if (sim_tracer())
        sim_tracer()->thread_done(sim_clock(CLOCK_THREAD_CPUTIME_ID));
    return 0;
}
