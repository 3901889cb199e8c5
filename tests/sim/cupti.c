/* The stand-in libcupti's entry points. */
#include <cupti_driver_cbid.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "state.h"

enum {
    STATE_DOMAIN = 6,
    FATAL_ERROR = 1
};

struct sim_state sim;
thread_local bool sim_in_flush;

static _Atomic CUpti_CallbackFunc subscriber;
static void *subscriber_data;
static atomic_bool wanted[STATE_DOMAIN + 1][SIM_CALLBACK_IDS];
static uint64_t drop_every;
static bool mute_scripts;

[[gnu::constructor]] static void read_options(void)
{
    sim.calm = sim_option("SIM_CALM");
    sim.kernel_extra = sim_option("SIM_KERNEL_EXTRA_BYTES");
    sim.per_thread = CUPTI_API_VERSION >= 130000;
    mute_scripts = sim_option("SIM_MUTE_SCRIPTS");
    drop_every = sim_option("SIM_DROP_EVERY");
}

void sim_crash(const char *reason)
{
    fprintf(stderr, "simulator: %s\n", reason);
    abort();
}

size_t sim_record_size(uint32_t kind)
{
    bool is_kernel =
        kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return kind < SIM_KINDS ? sim_kinds[kind].size + (is_kernel ? sim.kernel_extra : 0) : 0;
}

void sim_fail_fatally(void)
{
    struct {
        CUptiResult result;
        const char *message;
    } state = {CUPTI_ERROR_HARDWARE, "simulated fault"};
    sim.dead = true;
    sim_notify(STATE_DOMAIN, FATAL_ERROR, &state);
}

void sim_notify(int domain, uint32_t id, const void *data)
{
    if (id < SIM_CALLBACK_IDS && wanted[domain][id])
        subscriber(subscriber_data, (CUpti_CallbackDomain)domain, id, data);
}

static void announce(const char *call, uint32_t correlation, bool entering)
{
    CUpti_CallbackDomain domain = sim_domain_of(call);
    CUpti_CallbackData data = {.callbackSite = entering ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                               .functionName = call,
                               .correlationId = correlation};
    sim_notify(domain, sim_api_id(domain, call), &data);
}

static void trace_record(const void *bytes, uint64_t finishes_at)
{
    static _Atomic uint64_t seen;
    /* A published trace is replayed whole, as its calls are the measure of our size. */
    if (mute_scripts && sim_is_muted(bytes))
        return;
    if (drop_every && ++seen % drop_every == 0) {
        sim_ledger.emitted++;
        sim_ledger.dropped++;
        sim.dropped_unreported++;
    } else {
        sim_emit(bytes, finishes_at);
    }
}

static void thread_done(uint64_t cpu_ns)
{
    sim_ledger.own_cpu_ns += cpu_ns;
}

CUptiResult sim_initialise(void)
{
    static const struct sim_tracer tracer = {trace_record, sim_trace_operation, sim_on_driver_ready,
                                             announce, thread_done};
    CUptiResult failure = (CUptiResult)sim_option("SIM_INIT_ERROR");
    if (failure)
        return failure;
    sim_start_worker();
    sim_attach(&tracer);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = sim_option("SIM_VERSION") ? (uint32_t)sim_option("SIM_VERSION") : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    static thread_local char name[32];
    snprintf(name, sizeof(name), "CUPTI_ERROR_%d", result);
    *text = name;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    *name = sim_api_name(domain, id);
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult sim_subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    CUptiResult result = sim_initialise();
    if (!result) {
        subscriber_data = data;
        subscriber = callback;
        *handle = (CUpti_SubscriberHandle)&sim;
    }
    return result;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (sim_option("SIM_OTHER_TOOL"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return sim_subscribe(handle, callback, data);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    memset(wanted, 0, sizeof(wanted));
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    if (handle != (CUpti_SubscriberHandle)&sim || (int)domain > STATE_DOMAIN ||
        id >= SIM_CALLBACK_IDS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    wanted[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    SIM_OLDER_CALL();
    sim.complete = complete;
    sim.request = request;
    return sim_initialise();
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    bool forced = flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    if (sim.dead)
        return CUPTI_ERROR_NOT_INITIALIZED;
    while (sim_option("SIM_FLUSH_HANGS"))
        pause();
    sim_ledger.flushes++;
    sim_ledger.forced_flushes += forced;
    sim_in_flush = true;
    sim_flush(forced);
    sim_in_flush = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    SIM_OLDER_CALL();
    sim_wait_for_requests();
    *dropped = atomic_exchange(&sim.dropped_unreported, 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid, CUpti_Activity **record)
{
    SIM_OLDER_CALL();
    return sim_next_record(buffer, valid, record);
}

CUptiResult sim_next_record(uint8_t *buffer, size_t valid, CUpti_Activity **record)
{
    size_t at =
        *record ? (size_t)((uint8_t *)*record - buffer) + sim_record_size((*record)->kind) : 0;
    if (at + sizeof(CUpti_Activity) > valid)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    CUpti_Activity *next = (CUpti_Activity *)(buffer + at);
    if (!sim_record_size(next->kind))
        return CUPTI_ERROR_INVALID_KIND;
    if (at + sim_record_size(next->kind) > valid)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = next;
    return CUPTI_SUCCESS;
}
