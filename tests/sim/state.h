/* Inside the stand-in libcupti. */
#pragma once

#include <stdatomic.h>

#include "records.h"
#include "sim.h"

enum {
    SIM_CALLBACK_IDS = 2048
};

struct sim_state {
    /* From the environment. */
    bool calm;
    size_t kernel_extra;

    /* From the client. */
    _Atomic CUpti_BuffersCallbackRequestFunc request;
    _Atomic CUpti_BuffersCallbackCompleteFunc complete;
    atomic_bool enabled[SIM_KINDS];
    atomic_bool zeroed_by_client, per_thread, system_thread_ids;

    atomic_bool dead;
    atomic_size_t dropped_unreported;
};

struct sim_ledger {
    _Atomic uint64_t emitted, dropped, delivered[SIM_KINDS], unfinished;
    _Atomic uint64_t requests, completions, most_held, flushes, forced_flushes, raw_bytes;
    _Atomic uint64_t own_cpu_ns, callback_cpu_ns;
};

extern struct sim_state sim;
extern struct sim_ledger sim_ledger;
/* A flush runs on the client's thread, all of whose CPU time is the client's already. */
extern _Thread_local bool sim_in_flush;

/* 0 for a kind that the simulator lacks. */
size_t sim_record_size(uint32_t kind);
/* Calls the subscriber, if it asked for this. */
void sim_notify(int domain, uint32_t id, const void *data);
/* Turns tracing off, and tells a subscriber that asked. */
void sim_fail_fatally(void);

/* buffers.c */
void sim_start_worker(void);
void sim_emit(const void *record, uint64_t finishes_at);
void sim_flush(bool forced);
uint64_t sim_worker_cpu_ns(void);

/* delivery.c */
void sim_deliver(uint8_t *data, size_t size, size_t used);

/* operations.c */
void sim_trace_operation(const struct sim_operation *operation);
void sim_describe_device(void);
