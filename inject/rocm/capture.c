#include "inject/rocm/capture.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "inject/exit_budget.h"
#include "inject/flusher.h"
#include "inject/kfd/kfd.h"
#include "inject/log.h"
#include "inject/nvtx/nvtx.h"
#include "inject/rocm/delivery.h"
#include "inject/rocm/markers.h"
#include "inject/rocm/symbols.h"
#include "inject/stacks/launches.h"
#include "inject/window.h"

constexpr uint64_t DRAIN_TIMEOUT = 30 * GT_SECOND;
constexpr uint64_t HURRIED_DRAIN_TIMEOUT = GT_SECOND;
constexpr uint64_t DRAIN_POLL = GT_MILLISECOND;
constexpr uint64_t FORK_PATIENCE = GT_SECOND;
/* The SDK keeps 34 bytes resident for each of these, in every process that loads HIP. */
constexpr size_t MAX_BUFFER_BYTES = GT_KIB(256);

/* Fixed once the SDK has initialised us, and inherited by a forked child. */
static struct {
    struct gt_rocp sdk;
    struct wishes {
        bool kernels, local_copies, peer_copies, allocations, calls, devices, kfd;
        bool annotations, profiler_api;
    } wants;
    size_t buffer_size;
    struct gt_rocm_gpus gpus;
    struct gt_hip_calls calls;
    /* The first runs from start to exit, as it follows state. The second runs in windows. */
    uint64_t following, recording, buffer;
    pthread_key_t stream_key;
    atomic_bool ready;
    atomic_bool finished;     /* the SDK may be gone */
    atomic_bool has_launched; /* this process or one that it was forked from */
} tool;

/* Covers calls that take a lock of the SDK's, which a forked child would find locked for ever. */
struct sdk_lock {
    pthread_mutex_t mutex;
    _Atomic pthread_t forker; /* the thread that holds it across a fork */
};

static struct process {
    pthread_mutex_t start_lock;
    struct sdk_lock switching; /* held to start or stop `tool.recording` */
    struct sdk_lock flushing;
    atomic_bool start_was_tried;
    _Atomic pid_t running_in;
    struct gt_session *session;
    struct gt_flusher flusher;
    bool switched_on, with_stacks;
} process = {PTHREAD_MUTEX_INITIALIZER, {PTHREAD_MUTEX_INITIALIZER}, {PTHREAD_MUTEX_INITIALIZER}};

static void flush(void)
{
    pthread_mutex_lock(&process.flushing.mutex);
    if (!tool.finished)
        tool.sdk.flush_buffer(tool.buffer);
    pthread_mutex_unlock(&process.flushing.mutex);
}

static void on_tick(void)
{
    if (gt_rocm_in_epoch()) {
        flush();
        gt_writer_flush(process.session->writer);
    }
    gt_rocm_tidy();
}

/* With the switch lock held. */
static void switch_locked(bool on)
{
    process.switched_on = on;
    int status =
        tool.finished ? 0 : (on ? tool.sdk.start_context : tool.sdk.stop_context)(tool.recording);
    if (on && status) {
        gt_session_warn(process.session, "rocprofiler-sdk cannot start recording (status %d)",
                        status);
        gt_writer_cut_off(process.session->writer);
    }
}

static void switch_to(bool on)
{
    pthread_mutex_lock(&process.switching.mutex);
    switch_locked(on);
    pthread_mutex_unlock(&process.switching.mutex);
}

static void begin(void)
{
    if (tool.finished)
        return;
    if (tool.wants.devices)
        gt_rocm_describe_gpus(process.session->writer, &tool.gpus);
    gt_rocm_begin_epoch();
    switch_to(true);
}

static void end(void)
{
    switch_to(false);
}

/* Gives the GPU time to finish the work that has been launched. */
static void drain(const atomic_bool *hurry)
{
    uint64_t deadline = gt_now() + DRAIN_TIMEOUT;
    for (flush(); gt_rocm_work_is_due() && !tool.finished && gt_now() < deadline; flush()) {
        if (*hurry)
            deadline = GT_MIN(deadline, gt_now() + HURRIED_DRAIN_TIMEOUT);
        gt_sleep(DRAIN_POLL);
    }
    uint64_t missing = gt_rocm_end_epoch();
    if (missing)
        gt_session_warn(process.session,
                        "%s kernels or copies are missing: rocprofiler-sdk reports only work that "
                        "has finished",
                        gt_show_count(missing).text);
}

static void drain_at_exit(void)
{
    static const atomic_bool hurry = true;
    if (!gt_rocm_in_epoch())
        return;
    end();
    drain(&hurry);
}

static void start_kfd(void)
{
    struct gt_kfd_gpu gpus[GT_MAX_AMD_GPUS];
    for (unsigned i = 0; i < tool.gpus.count; i++)
        gpus[i] =
            (struct gt_kfd_gpu){(uint32_t)tool.gpus.agents[i]->gpu_id, tool.gpus.device_ids[i]};
    gt_kfd_start(process.session, gpus, tool.gpus.count);
}

static bool wants_activity(const struct wishes *wants)
{
    return wants->kernels || wants->local_copies || wants->peer_copies || wants->allocations ||
           wants->calls || wants->kfd || wants->annotations;
}

static void start_session(void)
{
    static const struct gt_window_source source = {begin, end, drain};
    struct gt_session *session = process.session = gt_session_open();
    if (!session)
        return;
    gt_session_describe(session, "rocprofiler_path", tool.sdk.path);
    gt_session_describe(session, "rocprofiler_version",
                        gt_rocp_show_version(tool.sdk.version).text);
    if (!gt_session_start(session, !wants_activity(&tool.wants)))
        return;
    gt_rocm_delivery_start(&(struct gt_rocm_converter){{session->writer, &gt_rocm_source},
                                                       tool.sdk.version,
                                                       &tool.gpus,
                                                       &tool.calls,
                                                       tool.wants.local_copies,
                                                       tool.wants.peer_copies});
    process.flusher = (struct gt_flusher){session->settings.flush_period, on_tick, drain_at_exit};
    if (gt_flusher_start(&process.flusher)) {
        gt_session_warn(session, "cannot start a thread; the GPU is not traced");
        gt_writer_cut_off(session->writer);
        return;
    }
    process.with_stacks = gt_launch_stacks_start(session);
    gt_window_join(session, &source);
    if (tool.wants.kfd)
        start_kfd();
    process.running_in = getpid();
}

static GT_NOINLINE void start(void)
{
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&process.start_lock);
    if (!process.start_was_tried && tool.ready && !tool.finished) {
        start_session();
        /* It has been on so as to bring this first callback. */
        pthread_mutex_lock(&process.switching.mutex);
        if (!process.switched_on)
            switch_locked(false);
        pthread_mutex_unlock(&process.switching.mutex);
        process.start_was_tried = true;
    }
    pthread_mutex_unlock(&process.start_lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static void start_once(void)
{
    if (GT_UNLIKELY(!process.start_was_tried))
        start();
}

/* Called on the launching thread, for every record that is begun. */
static int on_request(uint64_t thread_id, uint64_t context, uint32_t kind, int32_t operation,
                      uint64_t correlation_id, uint64_t *tag, void *data)
{
    bool is_work = kind == GT_ROCP_REQUEST_DISPATCH || kind == GT_ROCP_REQUEST_COPY;
    start_once();
    if (GT_UNLIKELY(is_work && !tool.has_launched))
        tool.has_launched = true;
    *tag = gt_rocm_tag((uintptr_t)pthread_getspecific(tool.stream_key), is_work);
    if (process.with_stacks &&
        (kind != GT_ROCP_REQUEST_HIP ||
         ((size_t)operation < tool.calls.count && tool.calls.deserves_stack[operation])))
        gt_launch_stack_take(correlation_id, (uintptr_t)tool.sdk.flush_buffer);
    return 0;
}

static void set_stream(uint64_t id)
{
    int saved_errno = errno;
    pthread_setspecific(tool.stream_key, (void *)(uintptr_t)id); // NOLINT(*-no-int-to-ptr)
    errno = saved_errno;
}

/* A call that takes a stream makes it the thread's until it returns. Such calls can nest. */
static void on_stream(const struct gt_rocp_event *event, uint64_t *outer)
{
    if (event->operation != GT_ROCP_STREAM_SET)
        return;
    uint64_t inner = ((const struct gt_rocp_stream *)event->payload)->stream_id;
    bool entering = event->phase == GT_ROCP_ENTER;
    if (entering) {
        start_once();
        *outer = (uintptr_t)pthread_getspecific(tool.stream_key);
    }
    if (inner != *outer)
        set_stream(entering ? inner : *outer);
}

static void on_code_object(const struct gt_rocp_event *event)
{
    const struct gt_rocp_symbol *symbol = event->payload;
    if (event->operation != GT_ROCP_KERNEL_SYMBOL || symbol->size < sizeof(*symbol))
        return;
    if (event->phase == GT_ROCP_EXIT) {
        gt_kernel_symbol_retire(symbol->kernel_id);
        return;
    }
    gt_kernel_symbol_add(symbol);
    start_once();
}

static void on_event(const struct gt_rocp_event *event)
{
    int saved_errno = errno;
    if (event->kind == GT_ROCP_CALLBACK_MARKER) {
        gt_roctx_annotate(event);
    } else if (event->kind == GT_ROCP_CALLBACK_CODE_OBJECT) {
        on_code_object(event);
    } else if (event->kind == GT_ROCP_CALLBACK_MARKER_NAME) {
        gt_roctx_name(event);
    } else if (event->kind == GT_ROCP_CALLBACK_MARKER_CONTROL) {
        start_once();
        gt_roctx_control(event);
    }
    errno = saved_errno;
}

static void on_event_v0(struct gt_rocp_callback_v0 record, uint64_t *kept, void *data)
{
    on_event(&record.event);
}

static void on_event_v1(struct gt_rocp_callback_v1 record, uint64_t *kept, void *data)
{
    if (record.event.kind == GT_ROCP_CALLBACK_STREAM)
        on_stream(&record.event, kept);
    else
        on_event(&record.event);
}

static bool succeeds(const char *what, int status)
{
    if (status)
        gt_log(GT_LOG_WARNING,
               "rocprofiler-sdk cannot %s (status %d from %s); the GPU is not traced", what, status,
               tool.sdk.path);
    return !status;
}

static bool follow(bool wanted, const char *what, enum gt_rocp_callback_kind kind)
{
    gt_rocp_on_event *callback = tool.sdk.version >= GT_ROCP_1 ? (gt_rocp_on_event *)on_event_v1
                                                               : (gt_rocp_on_event *)on_event_v0;
    return !wanted || succeeds(what, tool.sdk.configure_callback_tracing_service(
                                         tool.following, kind, NULL, 0, callback, NULL));
}

static bool set_up_callbacks(void)
{
    const struct wishes *wants = &tool.wants;
    /* ROCm 7.0 numbers only the streams that it has told a tool of, so this is never paused. */
    return follow(tool.sdk.version >= GT_ROCP_1, "follow streams", GT_ROCP_CALLBACK_STREAM) &&
           follow(true, "name kernels", GT_ROCP_CALLBACK_CODE_OBJECT) &&
           follow(wants->annotations, "follow ROCTx", GT_ROCP_CALLBACK_MARKER) &&
           follow(wants->annotations, "follow ROCTx", GT_ROCP_CALLBACK_MARKER_NAME) &&
           follow(wants->profiler_api, "follow ROCTx", GT_ROCP_CALLBACK_MARKER_CONTROL);
}

static bool record(bool wanted, const char *what, uint32_t kind, const int32_t *operations,
                   size_t count)
{
    return !wanted || succeeds(what, tool.sdk.configure_buffer_tracing_service(
                                         tool.recording, kind, operations, count, tool.buffer));
}

static bool set_up_records(void)
{
    static const uint32_t requests[] = {GT_ROCP_REQUEST_HIP, GT_ROCP_REQUEST_COPY,
                                        GT_ROCP_REQUEST_DISPATCH, GT_ROCP_REQUEST_ALLOCATION};
    const struct wishes *wants = &tool.wants;
    size_t request_count = GT_COUNT(requests) - !wants->allocations;
    return record(wants->kernels, "record kernels", GT_ROCP_BUFFER_DISPATCH, NULL, 0) &&
           record(wants->local_copies || wants->peer_copies, "record copies", GT_ROCP_BUFFER_COPY,
                  NULL, 0) &&
           record(wants->allocations, "record allocations",
                  gt_rocm_allocation_kind(tool.sdk.version), NULL, 0) &&
           record(tool.calls.wanted_count, "record HIP calls", GT_ROCP_BUFFER_HIP,
                  tool.calls.wanted, tool.calls.wanted_count) &&
           succeeds("tag records", tool.sdk.configure_external_correlation_id_request_service(
                                       tool.recording, requests, request_count, on_request, NULL));
}

/* The SDK starts threads for us before main and in every forked child. They must not take the
 * signals that the program blocks later so as to wait for them. */
static void before_thread(int whose, void *mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, mask);
}

static void after_thread(int whose, void *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static bool set_up_buffer(void)
{
    static sigset_t mask;
    uint64_t thread = 0;
    /* Up to ROCm 7.1, each delivery wipes 16 times the size, so little of it is kept spare. */
    size_t size = GT_MIN(tool.buffer_size, MAX_BUFFER_BYTES), watermark = size - size / 8;
    /* The thread is ours, so that no other tool holds us up. */
    return succeeds("start a thread",
                    tool.sdk.at_internal_thread_create(before_thread, after_thread,
                                                       GT_ROCP_OWN_THREADS, &mask)) &&
           succeeds("make a buffer",
                    tool.sdk.create_buffer(tool.recording, size, watermark, GT_ROCP_LOSSLESS,
                                           gt_rocm_deliver, NULL, &tool.buffer)) &&
           succeeds("start a thread", tool.sdk.create_callback_thread(&thread)) &&
           succeeds("start a thread", tool.sdk.assign_callback_thread(tool.buffer, thread));
}

static void hold_for_fork(struct sdk_lock *lock)
{
    if (gt_lock_until(&lock->mutex, gt_now() + FORK_PATIENCE))
        lock->forker = pthread_self();
}

static void release_after_fork(struct sdk_lock *lock)
{
    pthread_t self = pthread_self();
    if (atomic_compare_exchange_strong(&lock->forker, &self, 0))
        pthread_mutex_unlock(&lock->mutex);
}

static void before_fork(void)
{
    if (!tool.has_launched)
        hold_for_fork(&process.flushing);
    hold_for_fork(&process.switching);
}

static void after_fork_in_parent(void)
{
    release_after_fork(&process.switching);
    release_after_fork(&process.flushing);
}

static int initialize(void *finalize_early, void *data)
{
    int saved_errno = errno;
    const struct gt_rocp *sdk = &tool.sdk;
    if (tool.wants.calls)
        gt_hip_calls_init(&tool.calls, sdk, data);
    tool.ready = succeeds("list its GPUs", gt_rocm_find_gpus(&tool.gpus, sdk)) &&
                 succeeds("make a context", sdk->create_context(&tool.following)) &&
                 succeeds("make a context", sdk->create_context(&tool.recording)) &&
                 set_up_buffer() && set_up_records() && set_up_callbacks() &&
                 succeeds("start", sdk->start_context(tool.following)) &&
                 succeeds("start", sdk->start_context(tool.recording));
    if (tool.ready)
        pthread_atfork(before_fork, after_fork_in_parent, NULL);
    errno = saved_errno;
    return tool.ready ? 0 : -1;
}

static void finalize(void *data)
{
    int saved_errno = errno;
    gt_rocm_finish();
    errno = saved_errno;
}

/* GTRACE_KINDS has one set of names for both vendors. */
static bool has(const struct gt_session *session, const char *kind)
{
    for (size_t i = 0; i < gt_cupti_kind_names.count; i++)
        if (!strcmp(gt_cupti_kind_names.items[i].name, kind))
            return session->kinds.has[gt_cupti_kind_names.items[i].value];
    return false;
}

static struct wishes wishes_of(const struct gt_session *session, uint32_t version)
{
    return (struct wishes){
        .kernels = has(session, "concurrent_kernel") || has(session, "kernel"),
        .local_copies = has(session, "memcpy"),
        .peer_copies = has(session, "memcpy2"),
        .allocations = has(session, "memory2") && version >= GT_ROCP_WITH_ALLOCATIONS,
        .calls = has(session, "runtime"),
        .devices = has(session, "device"),
        .kfd = has(session, "unified_memory_counter"),
        .annotations = gt_nvtx_prepare(session),
        .profiler_api = gt_window_trigger(&session->settings) == GT_TRIGGER_PROFILER_API,
    };
}

const struct gt_rocp_tool *gt_rocm_configure(struct gt_session *session, uint32_t version,
                                             const char *version_text)
{
    static struct gt_rocp_tool hooks = {sizeof(hooks), initialize, finalize};
    if (tool.sdk.version) {
        gt_log(GT_LOG_WARNING, "a second rocprofiler-sdk was loaded; its GPU work is not traced");
        return NULL;
    }
    if (!gt_rocp_is_supported(version)) {
        gt_log(GT_LOG_WARNING,
               "rocprofiler-sdk %s is not supported, only " GT_ROCP_SUPPORTED
               "; the GPU is not traced",
               gt_rocp_show_version(version).text);
        return NULL;
    }
    const char *lacking = gt_rocp_bind(&tool.sdk, version_text);
    if (lacking) {
        gt_log(GT_LOG_WARNING, "%s lacks %s; the GPU is not traced", tool.sdk.path, lacking);
        return NULL;
    }
    tool.sdk.version = version;
    tool.wants = wishes_of(session, version);
    tool.buffer_size = session->settings.buffer_size;
    hooks.data = session;
    if (!wants_activity(&tool.wants) && !tool.wants.devices)
        return NULL;
    return succeeds("be used", pthread_key_create(&tool.stream_key, NULL)) ? &hooks : NULL;
}

static void await_last_flush(uint64_t deadline)
{
    if (!gt_flusher_finish(&process.flusher, deadline)) {
        gt_writer_cut_off(process.session->writer);
        gt_session_warn(process.session,
                        "rocprofiler-sdk's last flush hangs; its records are missing");
    }
}

void gt_rocm_finish(void)
{
    if (atomic_exchange(&process.running_in, 0) == getpid()) {
        gt_exit_step(GT_EXIT_STEP_WINDOW, gt_window_finish);
        gt_exit_step(GT_EXIT_STEP_GPU, await_last_flush);
        gt_exit_step(GT_EXIT_STEP_NVTX, gt_kfd_finish);
    }
    tool.finished = true;
}

void gt_rocm_after_fork(void)
{
    /* Once there is work, the SDK locks its buffer when it likes, and the child's next HIP call
     * could wait for ever. Such a child cannot use the GPU, so it stays away from the buffer. */
    if (tool.has_launched && !tool.finished && process.switching.forker)
        tool.sdk.stop_context(tool.recording);
    process = (struct process){PTHREAD_MUTEX_INITIALIZER,
                               {PTHREAD_MUTEX_INITIALIZER},
                               {PTHREAD_MUTEX_INITIALIZER},
                               .start_was_tried = tool.has_launched};
    gt_rocm_delivery_after_fork();
}
