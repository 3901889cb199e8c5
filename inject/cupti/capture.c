#include "inject/cupti/capture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/cupti/activities.h"
#include "inject/cupti/launch_check.h"
#include "inject/cupti/layouts.h"
#include "inject/cupti/library.h"
#include "inject/cupti/pacing.h"
#include "inject/cupti/stack_calls.h"
#include "inject/cupti/subscription.h"
#include "inject/exit_budget.h"
#include "inject/flusher.h"
#include "inject/log.h"
#include "inject/window.h"
#include "writer/base/units.h"

#define DRAIN_TIMEOUT (30 * GT_SECOND)
#define HURRIED_DRAIN_TIMEOUT GT_SECOND
#define DRAIN_POLL GT_MILLISECOND

/* From this API version (CUDA 12.9) a request may be declined, and CUPTI counts what it drops. */
enum {
    FIRST_VERSION_TO_ACCEPT_NULL = 27
};

enum {
    MANY_BUFFERS = 128
};

/* CUPTI's buffer callbacks take no argument of ours. */
static struct capture {
    struct gt_session *session;
    struct gt_cupti cupti;
    struct gt_cupti_layouts layouts;
    struct gt_activities activities;
    struct gt_pacing pacing;
    struct gt_launch_check launches;
    struct gt_stack_calls stack_calls;
    struct gt_flusher flusher;
    _Atomic pid_t running_in;
    atomic_bool has_joined; /* so a window that opens now is later than CUDA's start */
    atomic_uint held;       /* buffers that CUPTI has not given back */
    atomic_bool dead;       /* CUPTI has turned itself off, and must not be called */
    atomic_bool saw_foreign_buffer;
    atomic_bool forked;   /* all this is the parent's */
    atomic_bool finished; /* CUPTI's own exit handlers may have run */
} capture;

/* Lent when memory has run out, to a CUPTI that would crash on NULL. Never read. */
static alignas(8) uint8_t scratch[GT_KIB(16)];

static void on_request(uint8_t **data, size_t *size, size_t *max_records)
{
    int saved_errno = errno;
    struct gt_buffer *buffer = capture.forked ? NULL : gt_writer_lend(capture.session->writer);
    if (buffer) {
        capture.held++;
        *data = buffer->data;
        *size = buffer->capacity;
    } else {
        *data = capture.cupti.version < FIRST_VERSION_TO_ACCEPT_NULL ? scratch : NULL;
        *size = *data ? sizeof(scratch) : 0;
    }
    *max_records = gt_pacing_next_limit(&capture.pacing, *size, capture.held >= MANY_BUFFERS);
    errno = saved_errno;
}

static void on_stray_buffer(const uint8_t *data)
{
    struct gt_writer *writer = capture.session->writer;
    gt_writer_cut_off(writer);
    if (data == scratch)
        gt_notebook_loss(gt_writer_notebook(writer), GT_LOSS_MEMORY, 1);
    else if (!atomic_exchange(&capture.saw_foreign_buffer, true))
        gt_session_warn(capture.session, "CUPTI returned a buffer that is not ours: another "
                                         "profiler is using it, and records are missing");
}

static void on_complete(void *context, uint32_t stream, uint8_t *data, size_t size,
                        size_t valid_size)
{
    if (capture.forked)
        return;
    int saved_errno = errno;
    struct gt_buffer *buffer = gt_writer_take_back(capture.session->writer, data);
    if (buffer) {
        buffer->source = &capture.layouts.source;
        buffer->used = GT_MIN(valid_size, buffer->capacity);
        gt_launch_check_look(&capture.launches, buffer);
        gt_writer_submit(capture.session->writer, buffer);
        capture.held--;
    } else if (data) {
        on_stray_buffer(data);
    }
    errno = saved_errno;
}

static void flush(uint32_t flags)
{
    size_t dropped = 0;
    if (capture.dead || capture.finished)
        return;
    capture.cupti.ActivityFlushAll(flags);
    if (!capture.cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped))
        gt_notebook_loss(gt_writer_notebook(capture.session->writer), GT_LOSS_SOURCE, dropped);
}

/* Never forced: that would lose the end times of running kernels for good. */
static void on_tick(void)
{
    if (!capture.activities.on)
        return;
    flush(0);
    gt_writer_flush(capture.session->writer);
}

static void on_fatal_error(const void *event)
{
    const struct gt_cupti_state_event *state = event;
    capture.dead = true;
    gt_writer_cut_off(capture.session->writer);
    gt_session_warn(capture.session, "CUPTI stopped tracing after fatal error %d (%s)",
                    state->result, state->message ? state->message : "no reason given");
}

static int site_of(const void *event)
{
    return ((const struct gt_cupti_api_event *)event)->site;
}

/* A reset is about to destroy what CUPTI has not collected. */
static void on_reset(const void *event)
{
    if (site_of(event) == GT_CUPTI_API_ENTER)
        flush(0);
}

static void on_profiler_start(const void *event)
{
    if (site_of(event) == GT_CUPTI_API_EXIT)
        gt_window_open(0);
}

static void on_profiler_stop(const void *event)
{
    if (site_of(event) == GT_CUPTI_API_ENTER)
        gt_window_close();
}

static void on_driver_ready(const void *event)
{
    gt_activities_on_driver_ready(&capture.activities);
}

static void on_context(const void *event)
{
    gt_activities_on_context(&capture.activities,
                             ((const struct gt_cupti_resource_event *)event)->context);
}

enum need {
    ALWAYS,
    FOR_PROFILER_API,
    FOR_SET_UP
};

#define DRIVER_CALL(name) GT_CUPTI_CB_DOMAIN_DRIVER_API, GT_CUPTI_DRIVER_TRACE_CBID_##name
#define RUNTIME_CALL(name) GT_CUPTI_CB_DOMAIN_RUNTIME_API, GT_CUPTI_RUNTIME_TRACE_CBID_##name
#define RESOURCE(name) GT_CUPTI_CB_DOMAIN_RESOURCE, GT_CUPTI_CBID_RESOURCE_##name

static const struct {
    int domain;
    uint32_t id;
    void (*handle)(const void *event);
    enum need need;
} events[] = {
    {GT_CUPTI_CB_DOMAIN_STATE, GT_CUPTI_CBID_STATE_FATAL_ERROR, on_fatal_error},
    {RUNTIME_CALL(cudaDeviceReset_v3020), on_reset},
    {DRIVER_CALL(cuDevicePrimaryCtxReset), on_reset},
    {DRIVER_CALL(cuDevicePrimaryCtxReset_v2), on_reset},
    {RUNTIME_CALL(cudaProfilerStart_v4000), on_profiler_start, FOR_PROFILER_API},
    {RUNTIME_CALL(cudaProfilerStop_v4000), on_profiler_stop, FOR_PROFILER_API},
    {DRIVER_CALL(cuProfilerStart), on_profiler_start, FOR_PROFILER_API},
    {DRIVER_CALL(cuProfilerStop), on_profiler_stop, FOR_PROFILER_API},
    {RESOURCE(CU_INIT_FINISHED), on_driver_ready, FOR_SET_UP},
    {RESOURCE(CONTEXT_CREATED), on_context, FOR_SET_UP},
};

static void on_event(void *user, int domain, uint32_t id, const void *event)
{
    if (gt_stack_calls_handle(&capture.stack_calls, domain, id, event))
        return;
    int saved_errno = errno;
    for (size_t i = 0; i < GT_COUNT(events) && !capture.forked; i++)
        if (events[i].domain == domain && events[i].id == id)
            events[i].handle(event);
    errno = saved_errno;
}

static void begin(void)
{
    if (capture.dead) {
        gt_writer_cut_off(capture.session->writer);
        return;
    }
    gt_stack_calls_listen(&capture.stack_calls, true);
    gt_activities_enable(&capture.activities, capture.has_joined);
}

static void end(void)
{
    if (capture.dead || capture.finished)
        return;
    gt_activities_disable(&capture.activities);
    gt_stack_calls_listen(&capture.stack_calls, false);
}

/* Gives the GPU time to finish the work that has been launched. */
static void await_buffers(const atomic_bool *hurry)
{
    uint64_t deadline = gt_now() + DRAIN_TIMEOUT;
    for (flush(0); capture.held && !capture.dead && gt_now() < deadline; flush(0)) {
        if (*hurry)
            deadline = GT_MIN(deadline, gt_now() + HURRIED_DRAIN_TIMEOUT);
        gt_sleep(DRAIN_POLL);
    }
}

static void check_launches(void)
{
    const struct gt_activities *activities = &capture.activities;
    bool wants_kernels = activities->wanted[GT_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] ||
                         activities->wanted[GT_CUPTI_ACTIVITY_KIND_KERNEL];
    if (wants_kernels && gt_launch_check_failed(&capture.launches))
        gt_log(GT_LOG_WARNING,
               "CUPTI recorded kernel launches but no kernels; %s may be too old for this GPU or "
               "driver (try `gtrace doctor`)",
               capture.cupti.path);
}

static void take_the_rest(void)
{
    flush(GT_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    /* CUPTI's worker may be handing one over, or a thread that was recording may have begun one. */
    for (int tries = 0; tries < 50 && capture.held && !capture.dead; tries++) {
        gt_sleep(DRAIN_POLL);
        if (capture.held)
            flush(GT_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }
    check_launches();
    unsigned held = capture.held;
    if (held)
        gt_writer_cut_off(capture.session->writer);
    if (held && !capture.dead)
        gt_session_warn(capture.session,
                        "CUPTI kept %u buffers, so their records are missing; another "
                        "profiler in the program may have taken it over",
                        held);
}

static void drain(const atomic_bool *hurry)
{
    if (capture.finished)
        return;
    await_buffers(hurry);
    take_the_rest();
}

static void drain_at_exit(void)
{
    static const atomic_bool hurry = true;
    if (!capture.activities.on && !capture.held)
        return;
    await_buffers(&hurry);
    end(); /* or CUDA's own exit handlers would start a buffer that nothing flushes */
    take_the_rest();
}

static void await_last_flush(uint64_t deadline)
{
    if (!gt_flusher_finish(&capture.flusher, deadline)) {
        gt_writer_cut_off(capture.session->writer);
        gt_session_warn(capture.session, "CUPTI's last flush hangs; its records are missing");
    }
    capture.finished = true;
}

static void on_exit_handler(void)
{
    /* A forked child inherits this handler, and may have registered it again. */
    if (atomic_exchange(&capture.running_in, 0) != getpid())
        return;
    gt_exit_step(GT_EXIT_STEP_WINDOW, gt_window_finish);
    gt_exit_step(GT_EXIT_STEP_GPU, await_last_flush);
}

static bool give_up(const char *reason)
{
    gt_log(GT_LOG_WARNING, "%s; the GPU is not traced", reason);
    return false;
}

static bool refused(const char *what, int result)
{
    char reason[PATH_MAX];
    const char *hint = "";
    if (result == GT_CUPTI_ERROR_NOT_INITIALIZED || result == GT_CUPTI_ERROR_UNKNOWN)
        hint = ": there is no usable GPU, or the driver is older than this libcupti";
    else if (result == GT_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        hint = ": another profiler or debugger is using it";
    snprintf(reason, sizeof(reason), "CUPTI cannot %s%s (%s from %s)", what, hint,
             gt_cupti_result_name(&capture.cupti, result), capture.cupti.path);
    return give_up(reason);
}

static enum gt_sharing sharing_for(const struct gt_session *session)
{
    if (session->settings.subscribers != GT_SUBSCRIBERS_SEVERAL)
        return GT_SHARE_NEVER;
    /* These modes hold for the whole process, and CUPTI refuses them once it is shared. */
    if (session->settings.hardware_trace || session->kinds.has[GT_CUPTI_ACTIVITY_KIND_GRAPH_TRACE])
        return GT_SHARE_IF_TAKEN;
    return GT_SHARE_IF_POSSIBLE;
}

static bool connect_to_cupti(void)
{
    char reason[PATH_MAX];
    struct gt_cupti *cupti = &capture.cupti;
    if (!gt_cupti_load(cupti, capture.session->settings.libcupti, reason, sizeof(reason)))
        return give_up(reason);
    gt_log(GT_LOG_DEBUG, "using %s, API version %u", cupti->path, cupti->version);
    if (!gt_cupti_release_for(cupti->version)) {
        snprintf(reason, sizeof(reason), "%s (API version %u) is older than CUDA %s", cupti->path,
                 cupti->version, gt_cupti_releases[0].name);
        return give_up(reason);
    }
    /* After a failure here, further calls can crash. */
    int result = gt_cupti_subscribe(cupti, sharing_for(capture.session), on_event);
    return !result || refused("start", result);
}

static bool start_writer(void)
{
    struct gt_session *session = capture.session;
    char version[16];
    if (!gt_cupti_layouts_build(&capture.layouts, &capture.cupti) ||
        !gt_pacing_init(&capture.pacing, session->settings.flush_period))
        return give_up("out of memory");
    snprintf(version, sizeof(version), "%u", capture.cupti.version);
    gt_session_describe(session, "cupti_path", capture.cupti.path);
    gt_session_describe(session, "cupti_version", version);
    if (capture.cupti.shared)
        gt_session_describe(session, "cupti_subscribers", "several");

    bool only_descriptions = !session->kinds.nvtx;
    for (int kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++) {
        const struct gt_layout *layout = capture.layouts.by_kind[kind];
        if (session->kinds.has[kind] && layout && layout->category != GT_CATEGORY_DESCRIPTION)
            only_descriptions = false;
    }
    if (!gt_session_start(session, only_descriptions))
        return false;
    if (capture.layouts.source.unverified)
        gt_session_warn(session,
                        "CUPTI API version %u is not one that this gtrace knows: fields added "
                        "since CUDA %s are kept as bytes",
                        capture.cupti.version, capture.layouts.release->name);
    return true;
}

/* Capture works without these, and older releases lack some of them. */
static void listen_for_events(void)
{
    const bool needed[] = {
        [ALWAYS] = true,
        [FOR_PROFILER_API] =
            gt_window_trigger(&capture.session->settings) == GT_TRIGGER_PROFILER_API,
        [FOR_SET_UP] = gt_activities_need_resource_events(&capture.activities),
    };
    for (size_t i = 0; i < GT_COUNT(events); i++)
        if (needed[events[i].need])
            capture.cupti.EnableCallback(1, capture.cupti.subscriber, events[i].domain,
                                         events[i].id);
}

static bool register_callbacks(void)
{
    const struct gt_cupti *cupti = &capture.cupti;
    uint8_t zeroed = 1;
    size_t size = sizeof(zeroed);
    cupti->ActivitySetAttribute(GT_CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
    if (cupti->SetThreadIdType(GT_CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM))
        gt_session_warn(capture.session, "CUPTI refuses to give system thread ids, so its calls "
                                         "will not match NVTX ranges");
    int result = cupti->ActivityRegisterCallbacks(on_request, on_complete);
    return !result || refused("take our buffers", result);
}

static bool start_flusher(void)
{
    capture.flusher = (struct gt_flusher){
        .period = capture.session->settings.flush_period, .tick = on_tick, .finish = drain_at_exit};
    return !gt_flusher_start(&capture.flusher) || give_up("cannot start a thread");
}

/* Subscribing would lock the program's own profiler out. */
static bool needs_cupti(const struct gt_session *session)
{
    const struct gt_kind_set *kinds = &session->kinds;
    return memchr(kinds->has, true, sizeof(kinds->has)) ||
           memchr(kinds->if_known, true, sizeof(kinds->if_known)) ||
           gt_window_trigger(&session->settings) == GT_TRIGGER_PROFILER_API;
}

void gt_cupti_start(struct gt_session *session)
{
    static const struct gt_window_source source = {begin, end, drain};
    capture = (struct capture){.session = session};
    if (!needs_cupti(session) || !connect_to_cupti())
        return;
    if (!start_writer() || !register_callbacks() || !start_flusher()) {
        capture.cupti.Unsubscribe(capture.cupti.subscriber);
        return;
    }
    gt_activities_init(&capture.activities, &capture.cupti, &capture.layouts, session);
    gt_stack_calls_init(&capture.stack_calls, &capture.cupti, &capture.layouts, session);
    listen_for_events();
    gt_window_join(session, &source);
    capture.has_joined = true;
    capture.running_in = getpid();
    /* Only now, so that it runs before the exit handlers that CUPTI has registered. */
    atexit(on_exit_handler);
}

void gt_cupti_after_fork(void)
{
    capture.forked = true;
}

const struct gt_cupti *gt_cupti_in_use(void)
{
    return capture.running_in == getpid() && !capture.dead ? &capture.cupti : NULL;
}
