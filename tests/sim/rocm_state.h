/* What the parts of the stand-in rocprofiler-sdk share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "tests/sim/rocm.h"

enum {
    SIM_KINDS = 32,
    SIM_CONTEXTS = 8,
    SIM_HIP_KIND = 5,
};

typedef void sim_on_records(uint64_t context, uint64_t buffer, void **headers, size_t count,
                            void *data, uint64_t dropped);
typedef int sim_on_request(uint64_t thread, uint64_t context, uint32_t kind, uint32_t operation,
                           uint64_t correlation, uint64_t *external, void *data);

/* A context's handle is its index + 1, and so is that of its one buffer. */
struct sim_context {
    atomic_bool active;
    /* By kind, a bit for each operation. */
    uint64_t buffered[SIM_KINDS], followed[SIM_KINDS];
    void (*on_event[SIM_KINDS])(void);
    bool requested[SIM_KINDS];
    sim_on_request *on_request;
    struct sim_buffer *buffer;
};

extern uint32_t sim_rocm_version;
extern struct sim_context sim_contexts[SIM_CONTEXTS];
extern unsigned sim_context_count;
/* Ends with a NULL. */
extern const char *const sim_hip_names[];

/* What a tool wants called before and after a thread is started. */
extern struct sim_thread_hooks {
    void (*before)(int whose, void *data), (*after)(int whose, void *data);
    void *data;
} sim_thread_hooks;

struct sim_buffer *sim_buffer_create(size_t bytes, size_t watermark, sim_on_records *callback);
void sim_buffer_add(struct sim_buffer *buffer, uint32_t kind, const void *record, size_t size);
void sim_buffer_flush(struct sim_buffer *buffer);
void sim_buffer_await_handover(struct sim_buffer *buffer);
/* The child gets a thread of its own, and the parent's undelivered records. */
void sim_buffer_after_fork(struct sim_buffer *buffer);
