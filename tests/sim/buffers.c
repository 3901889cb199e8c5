/* Who holds which buffer, and when it goes back. A buffer is requested on the thread that needs
 * it, with a lock held. It is completed once it is closed and all its work has finished: by the
 * worker, late and in no particular order, or by a flush. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "state.h"

enum {
    MAX_LATENESS = 2000000,
    POLL = 200000,
    CALM_BACKLOG = 16,
    FIRST_TO_ACCEPT_NULL = 27
};

struct unfinished {
    size_t times_offset;
    uint64_t finishes_at;
};

struct buffer {
    struct buffer *next;
    uint8_t *data;
    size_t size, used, max_records, records;
    uint64_t finishes_at, not_before;
    struct unfinished *work;
    size_t work_count;
};

struct slot {
    struct slot *next;
    pthread_mutex_t lock;
    struct buffer *current;
};

static struct slot shared_slot = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct slot *_Atomic slots = &shared_slot;
static thread_local struct slot *own_slot;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* taken after a slot's */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct buffer *closed;
static size_t closed_count;
static uint64_t taken;
static bool worker_is_delivering;
static pthread_t worker;
static pid_t worker_process;

static struct slot *slot_for_this_thread(void)
{
    if (!sim.per_thread)
        return &shared_slot;
    if (!own_slot) {
        own_slot = calloc(1, sizeof(*own_slot));
        pthread_mutex_init(&own_slot->lock, NULL);
        own_slot->next = slots;
        while (!atomic_compare_exchange_weak(&slots, &own_slot->next, own_slot))
            continue;
    }
    return own_slot;
}

static struct buffer *request_buffer(void)
{
    struct buffer buffer = {0};
    uint64_t before = sim_clock(CLOCK_THREAD_CPUTIME_ID);
    sim.request(&buffer.data, &buffer.size, &buffer.max_records);
    sim_ledger.callback_cpu_ns += sim_clock(CLOCK_THREAD_CPUTIME_ID) - before;
    if (!buffer.data && CUPTI_API_VERSION < FIRST_TO_ACCEPT_NULL)
        sim_crash("the client gave no buffer");
    if (!buffer.data)
        return NULL;
    if ((uintptr_t)buffer.data % 8 || buffer.size < SIM_MAX_RECORD)
        sim_crash("the client's buffer is misaligned or too small");
    if (!sim.zeroed_by_client)
        memset(buffer.data, 0, buffer.size);
    else if (!sim.calm &&
             (buffer.data[0] || memcmp(buffer.data, buffer.data + 1, buffer.size - 1) != 0))
        sim_crash("the client promised a zeroed buffer");
    uint64_t held = ++sim_ledger.requests - sim_ledger.completions;
    if (held > sim_ledger.most_held)
        sim_ledger.most_held = held;
    return memcpy(malloc(sizeof(buffer)), &buffer, sizeof(buffer));
}

static void close_current(struct slot *slot)
{
    static uint64_t seed;
    struct buffer *buffer = slot->current, **last = &closed;
    slot->current = NULL;
    pthread_mutex_lock(&lock);
    if (!sim.calm)
        buffer->not_before = sim_clock(CLOCK_REALTIME) + sim_random(&seed) % MAX_LATENESS;
    while (*last)
        last = &(*last)->next;
    *last = buffer;
    closed_count++;
    pthread_cond_broadcast(&changed);
    while (sim.calm && closed_count > CALM_BACKLOG && !closed->finishes_at)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static void append(struct buffer *buffer, const void *record, size_t size, uint64_t finishes_at)
{
    uint32_t kind = *(const uint32_t *)record;
    uint8_t *at = memcpy(buffer->data + buffer->used, record, sim_kinds[kind].size);
    memset(at + sim_kinds[kind].size, 0xee, size - sim_kinds[kind].size);
    if (finishes_at) {
        buffer->work = realloc(buffer->work, ++buffer->work_count * sizeof(*buffer->work));
        buffer->work[buffer->work_count - 1] =
            (struct unfinished){buffer->used + sim_kinds[kind].start, finishes_at};
        if (finishes_at > buffer->finishes_at)
            buffer->finishes_at = finishes_at;
    }
    if (sim_kinds[kind].members == sim_kinds[CUPTI_ACTIVITY_KIND_DRIVER].members) {
        sim_api *call = (sim_api *)at;
        if (!call->threadId)
            call->threadId = sim.system_thread_ids ? (uint32_t)gettid() : (uint32_t)pthread_self();
    }
    buffer->used += size;
    buffer->records++;
}

void sim_emit(const void *record, uint64_t finishes_at)
{
    uint32_t kind = *(const uint32_t *)record;
    size_t size = sim_record_size(kind);
    if (!sim.enabled[kind] || sim.dead || !sim.request)
        return;
    struct slot *slot = slot_for_this_thread();
    pthread_mutex_lock(&slot->lock);
    if (slot->current && slot->current->used + size > slot->current->size)
        close_current(slot);
    if (!slot->current)
        slot->current = request_buffer();
    sim_ledger.emitted++;
    if (slot->current) {
        append(slot->current, record, size, finishes_at);
        if (slot->current->records == slot->current->max_records)
            close_current(slot);
    } else {
        sim_ledger.dropped++;
        sim.dropped_unreported++;
    }
    pthread_mutex_unlock(&slot->lock);
}

/* With `lock` held. */
static struct buffer *take_closed(uint64_t finished_by, uint64_t due_by)
{
    for (struct buffer **link = &closed; *link; link = &(*link)->next) {
        struct buffer *buffer = *link;
        if (buffer->finishes_at <= finished_by && buffer->not_before <= due_by) {
            *link = buffer->next;
            closed_count--;
            taken++;
            pthread_cond_broadcast(&changed);
            return buffer;
        }
    }
    return NULL;
}

/* Releases `lock` meanwhile. */
static void complete(struct buffer *buffer)
{
    pthread_mutex_unlock(&lock);
    uint64_t now = sim_clock(CLOCK_REALTIME);
    for (size_t i = 0; i < buffer->work_count; i++) {
        if (buffer->work[i].finishes_at > now) {
            memset(buffer->data + buffer->work[i].times_offset, 0, 2 * sizeof(uint64_t));
            sim_ledger.unfinished++;
        }
    }
    sim_deliver(buffer->data, buffer->size, buffer->used);
    free(buffer->work);
    free(buffer);
    pthread_mutex_lock(&lock);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    while (!sim.dead) {
        uint64_t now = sim_clock(CLOCK_REALTIME);
        struct buffer *buffer = take_closed(now, now);
        if (buffer) {
            worker_is_delivering = true;
            complete(buffer);
            worker_is_delivering = false;
            pthread_cond_broadcast(&changed);
        } else if (closed) {
            pthread_mutex_unlock(&lock);
            sim_sleep_until(CLOCK_REALTIME, now + POLL);
            pthread_mutex_lock(&lock);
        } else {
            pthread_cond_wait(&changed, &lock);
        }
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

void sim_start_worker(void)
{
    if (worker_process == getpid())
        return;
    worker_process = getpid();
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_create(&worker, NULL, work, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_setname_np(worker, "sim-worker");
    pthread_detach(worker);
}

uint64_t sim_worker_cpu_ns(void)
{
    clockid_t clock;
    bool runs = worker_process == getpid() && !sim.dead;
    return runs && !pthread_getcpuclockid(worker, &clock) ? sim_clock(clock) : 0;
}

void sim_wait_for_requests(void)
{
    pthread_mutex_lock(&shared_slot.lock);
    pthread_mutex_unlock(&shared_slot.lock);
}

void sim_flush(bool forced)
{
    uint64_t finished_by = forced ? UINT64_MAX : sim_clock(CLOCK_REALTIME);
    for (struct slot *slot = slots; slot; slot = slot->next) {
        pthread_mutex_lock(&slot->lock);
        if (slot->current && slot->current->finishes_at <= finished_by)
            close_current(slot);
        pthread_mutex_unlock(&slot->lock);
    }
    pthread_mutex_lock(&lock);
    /* A calm simulator keeps buffers in order, so it leaves finished ones to the worker. */
    for (uint64_t goal = taken + closed_count;
         sim.calm && taken < goal && closed && !closed->finishes_at;)
        pthread_cond_wait(&changed, &lock);
    struct buffer *buffer;
    for (size_t left = sim.calm && closed && !closed->finishes_at ? 0 : closed_count;
         left && (buffer = take_closed(finished_by, UINT64_MAX)); left--)
        complete(buffer);
    for (uint64_t seen = taken; worker_is_delivering && taken == seen;)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}
