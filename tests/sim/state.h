/* Inside the stand-in libcupti. */
#pragma once

#include <stdatomic.h>
#include <string.h>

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
    atomic_bool muted[2][SIM_CALLBACK_IDS]; /* the driver's calls, then the runtime's */
    atomic_bool shared, was_enabled, counters_are_configured;

    /* From the driver. */
    atomic_bool driver_is_ready, has_context;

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
extern thread_local bool sim_in_flush;

static inline CUpti_CallbackDomain sim_domain_of(const char *call)
{
    return strncmp(call, "cuda", 4) ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
}

/* 0 for a kind that the simulator lacks. */
size_t sim_record_size(uint32_t kind);
/* Calls the subscriber, if it asked for this. */
void sim_notify(int domain, uint32_t id, const void *data);
/* Turns tracing off, and tells a subscriber that asked. */
void sim_fail_fatally(void);

[[noreturn]] void sim_crash(const char *reason);
CUptiResult sim_initialise(void);
CUptiResult sim_subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data);
CUptiResult sim_next_record(uint8_t *buffer, size_t valid, CUpti_Activity **record);

#define SIM_OLDER_CALL() (sim.shared ? sim_crash("old and _v2 calls were mixed") : (void)0)

/* activity.c */
void sim_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
CUptiResult sim_enable(CUpti_ActivityKind kind, bool dump);
CUptiResult sim_disable(CUpti_ActivityKind kind);
CUptiResult sim_enable_call(CUpti_ActivityKind kind, uint32_t id, bool on);
CUptiResult sim_set_attribute(int attribute, const size_t *size, const void *value);
bool sim_is_muted(const void *record);

/* buffers.c */
void sim_start_worker(void);
void sim_emit(const void *record, uint64_t finishes_at);
void sim_flush(bool forced);
/* Queries take the lock that is held around requests. */
void sim_wait_for_requests(void);
uint64_t sim_worker_cpu_ns(void);

/* delivery.c */
void sim_deliver(uint8_t *data, size_t size, size_t used);

/* operations.c */
void sim_trace_operation(const struct sim_operation *operation);
void sim_on_driver_ready(void);
/* Emits the records of a kind for what has been created already. */
void sim_describe_existing(CUpti_ActivityKind kind);
