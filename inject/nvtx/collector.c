#include "inject/nvtx/collector.h"

#include <stdlib.h>
#include <unistd.h>

#include "inject/log.h"
#include "inject/nvtx/nvtx.h"
#include "inject/nvtx/open_ranges.h"
#include "inject/nvtx/records.h"
#include "inject/nvtx/trigger.h"
#include "inject/window.h"
#include "writer/base/units.h"

/* A program that forgets to end its ranges must not use up memory: about 100,000 of them. */
#define MAX_OPEN_BYTES GT_MIB(32)

/* An end that was read before its beginning, which another thread's ring still held. */
struct early_end {
    uint64_t id, time;
    uint32_t thread_id;
};

struct collector {
    struct collector *parent; /* the one that a fork left behind, which is never freed */
    struct gt_session *session;
    sem_t wake, finished;
    atomic_bool awake, finishing;
    struct gt_nvtx_thread *_Atomic arrivals;
    _Atomic uint16_t window; /* whose events are wanted: it stays set until they are drained */
    uint16_t windows_begun;

    pthread_mutex_t lock; /* guards the rest; may be held while waiting for the writer */
    struct gt_nvtx_thread *threads;
    struct gt_bytes early_ends;
    uint64_t thread_names_seen;
    bool warned_of_leak, warned_of_names;
    struct gt_nvtx_records records;
    struct gt_nvtx_open_ranges open;
};

_Atomic uint16_t gt_nvtx_current_window;
atomic_bool gt_nvtx_may_idle;

static struct collector *_Atomic collector, *inherited;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool start_was_tried;

void gt_nvtx_collector_count_loss(void)
{
    struct collector *self = collector;
    if (self && self->window)
        gt_notebook_loss(gt_writer_notebook(self->session->writer), GT_LOSS_MEMORY, 1);
}

static void end_range(struct collector *self, struct gt_nvtx_range *range, uint64_t time,
                      uint32_t thread_id)
{
    gt_nvtx_put_range(&self->records, &range->begin, range->thread_id, time, thread_id);
    gt_nvtx_ranges_remove(&self->open, range);
}

static void give_up_on_oldest(struct collector *self)
{
    if (!self->warned_of_leak)
        gt_session_warn(self->session, "too many NVTX ranges are open at once, so the oldest are "
                                       "written as never ended; is a pop missing?");
    self->warned_of_leak = true;
    end_range(self, TAILQ_FIRST(&self->open.by_age), 0, 0);
}

static void on_end(struct collector *self, struct early_end end, bool may_be_early)
{
    struct gt_nvtx_range *range = gt_nvtx_ranges_find(&self->open, end.id);
    if (range) {
        end_range(self, range, end.time, end.thread_id);
    } else if (may_be_early && end.id & GT_NVTX_START_END) {
        struct early_end *room = gt_bytes_extend(&self->early_ends, sizeof(end));
        if (room)
            *room = end;
        else
            gt_nvtx_collector_count_loss();
    }
}

/* `next` is the event after this one, if it is at hand. True if that has been dealt with too. */
static bool on_event(struct collector *self, const struct gt_nvtx_event *event,
                     const struct gt_nvtx_event *next, uint32_t thread_id)
{
    const struct gt_nvtx_annotation *annotation = (const struct gt_nvtx_annotation *)event;
    if (event->type == GT_NVTX_END) {
        on_end(self, (struct early_end){event->id, event->time, thread_id}, true);
    } else if (event->type == GT_NVTX_MARK) {
        gt_nvtx_put_mark(&self->records, annotation, thread_id);
    } else if (next && next->type == GT_NVTX_END && next->id == event->id &&
               next->window == event->window) {
        gt_nvtx_put_range(&self->records, annotation, thread_id, next->time, thread_id);
        return true; /* most ranges hold no other, and need not be kept */
    } else if (!gt_nvtx_ranges_add(&self->open, annotation, thread_id)) {
        gt_nvtx_collector_count_loss();
    }
    while (GT_UNLIKELY(self->open.bytes > MAX_OPEN_BYTES))
        give_up_on_oldest(self);
    return false;
}

static const struct gt_nvtx_event *event_at(const uint8_t *ring, uint64_t position)
{
    return (const void *)(ring + position % GT_NVTX_RING_BYTES);
}

static void read_ring(struct collector *self, struct gt_nvtx_thread *thread)
{
    const uint8_t *ring = thread->ring;
    uint32_t thread_id = thread->id;
    uint64_t at = thread->tail, head = thread->head;
    uint16_t window = self->window; /* after `head`, or a new window's events would look stale */
    while (at < head) {
        const struct gt_nvtx_event *event = event_at(ring, at);
        const struct gt_nvtx_details *details = (const void *)(event + 1);
        at += event->size;
        if (event->type != GT_NVTX_PADDING && event->window == window &&
            on_event(self, event, at < head ? event_at(ring, at) : NULL, thread_id))
            at += sizeof(*event);
        if (event->type >= GT_NVTX_BEGIN && details->text_place == GT_NVTX_TEXT_OWNED)
            free((void *)details->text);
    }
    thread->tail = at;
}

static void read_rings(struct collector *self)
{
    size_t waiting = GT_ITEM_COUNT(&self->early_ends, struct early_end);
    for (struct gt_nvtx_thread *thread = atomic_exchange(&self->arrivals, NULL), *next; thread;
         thread = next) {
        next = thread->next;
        thread->next = self->threads;
        self->threads = thread;
    }
    for (struct gt_nvtx_thread **link = &self->threads, *thread; (thread = *link);) {
        bool exited = thread->exited;
        read_ring(self, thread);
        if (exited) {
            *link = thread->next;
            gt_nvtx_thread_destroy(thread);
        } else {
            link = &thread->next;
        }
    }
    /* Every ring has been read since these ends were, so their beginnings are in if they exist. */
    struct early_end *ends = GT_ITEMS(&self->early_ends, struct early_end);
    for (size_t i = 0; i < waiting; i++)
        on_end(self, ends[i], false);
    self->early_ends.size -= waiting * sizeof(*ends);
    if (waiting)
        memmove(ends, ends + waiting, self->early_ends.size);
}

static void collect(struct collector *self)
{
    read_rings(self);
    if (self->early_ends.size)
        read_rings(self);
    if (gt_nvtx_take_forgetting() && !self->warned_of_names) {
        self->warned_of_names = true;
        gt_session_warn(self->session, "too many NVTX strings are registered to keep them all, so "
                                       "some that were long unused appear as " GT_NVTX_FORGOTTEN);
    }
}

static void write_thread_names(struct collector *self)
{
    struct gt_bytes names = {0};
    gt_nvtx_take_thread_names(&self->thread_names_seen, &names);
    if (names.failed)
        gt_nvtx_collector_count_loss();
    struct gt_cursor cursor = gt_cursor_over(gt_view_of(&names));
    while (!names.failed && gt_cursor_more(&cursor)) {
        struct gt_nvtx_thread_name name;
        memcpy(&name, gt_cursor_take(&cursor, sizeof(name)).data, sizeof(name));
        gt_nvtx_put_thread_name(&self->records, name.thread_id, gt_cursor_take(&cursor, name.size));
    }
    gt_bytes_free(&names);
}

/* So that a kill does not take them with it. */
static void announce_open_ranges(struct collector *self)
{
    for (struct gt_nvtx_range *range = TAILQ_LAST(&self->open.by_age, gt_nvtx_range_list);
         range && !range->announced; range = TAILQ_PREV(range, gt_nvtx_range_list, by_age)) {
        gt_nvtx_put_open_range(&self->records, &range->begin, range->thread_id);
        range->announced = true;
    }
}

static void flush(struct collector *self)
{
    if (!self->window)
        return;
    write_thread_names(self);
    announce_open_ranges(self);
    gt_filler_submit(&self->records.filler);
}

static void begin(void)
{
    struct collector *self = collector;
    if (!self->session->kinds.nvtx)
        return;
    self->windows_begun = self->windows_begun % UINT16_MAX + 1;
    self->window = self->windows_begun;
    gt_nvtx_current_window = self->windows_begun;
}

static void end(void)
{
    gt_nvtx_current_window = 0;
}

static void drain(const atomic_bool *hurry)
{
    struct collector *self = collector;
    pthread_mutex_lock(&self->lock);
    collect(self);
    if (self->window)
        write_thread_names(self);
    while (!TAILQ_EMPTY(&self->open.by_age))
        end_range(self, TAILQ_LAST(&self->open.by_age, gt_nvtx_range_list), 0, 0);
    gt_filler_submit(&self->records.filler);
    self->thread_names_seen = 0;
    self->warned_of_names = false;
    self->window = 0;
    pthread_mutex_unlock(&self->lock);
}

static void *run(void *argument)
{
    struct collector *self = argument;
    /* The writer takes the other half. */
    uint64_t period = self->session->settings.flush_period / 2, due = gt_now() + period;
    while (gt_wait_until(&self->wake, due), !self->finishing) {
        self->awake = false;
        pthread_mutex_lock(&self->lock);
        collect(self);
        if (gt_now() >= due) {
            flush(self);
            due = gt_now() + period;
        }
        pthread_mutex_unlock(&self->lock);
    }
    drain(NULL);
    sem_post(&self->finished);
    return NULL;
}

static void start(void)
{
    static const struct gt_window_source source = {begin, end, drain};
    struct gt_session *session = gt_session_open();
    struct collector *self = calloc(1, sizeof(*self));
    if (!self)
        gt_log(GT_LOG_WARNING, "out of memory; NVTX is not recorded");
    if (!session || !self || !gt_session_start(session, false)) {
        free(self);
        return;
    }
    self->parent = inherited;
    self->session = session;
    gt_nvtx_records_init(&self->records, session->writer);
    sem_init(&self->wake, 0, 0);
    sem_init(&self->finished, 0, 0);
    pthread_mutex_init(&self->lock, NULL);
    gt_nvtx_ranges_init(&self->open);
    gt_nvtx_trigger_init(&session->settings);
    if (gt_thread_start_detached("gtrace-nvtx", run, self)) {
        gt_session_warn(session, "cannot start a thread; NVTX is not recorded");
        gt_writer_cut_off(session->writer);
        free(self);
        return;
    }
    collector = self;
    gt_window_join(session, &source);
    gt_nvtx_may_idle = !gt_nvtx_has_trigger;
}

bool gt_nvtx_collector_start(void)
{
    pthread_mutex_lock(&start_lock);
    if (!start_was_tried)
        start();
    start_was_tried = true;
    pthread_mutex_unlock(&start_lock);
    return collector;
}

void gt_nvtx_collector_add(struct gt_nvtx_thread *thread)
{
    thread->next = collector->arrivals;
    while (!atomic_compare_exchange_weak(&collector->arrivals, &thread->next, thread))
        continue;
}

void gt_nvtx_collector_wake(void)
{
    if (!atomic_exchange(&collector->awake, true))
        sem_post(&collector->wake);
}

void gt_nvtx_collector_relieve(struct gt_nvtx_thread *thread)
{
    struct collector *self = collector;
    uint64_t began = gt_now(), tail = thread->tail;
    pthread_mutex_lock(&self->lock);
    if (thread->tail == tail || thread->head - thread->tail > GT_NVTX_RING_BYTES / 2)
        read_ring(self, thread);
    pthread_mutex_unlock(&self->lock);
    gt_nvtx_collector_wake();
    gt_notebook_stall(gt_writer_notebook(self->session->writer), gt_now() - began);
}

void gt_nvtx_finish(uint64_t deadline)
{
    struct collector *self = collector;
    if (!self || self->session->owner != getpid() || atomic_exchange(&self->finishing, true))
        return;
    end();
    sem_post(&self->wake);
    if (!gt_wait_until(&self->finished, deadline))
        gt_writer_cut_off(self->session->writer);
}

void gt_nvtx_collector_after_fork(void)
{
    if (collector)
        inherited = collector;
    collector = NULL;
    gt_nvtx_may_idle = false;
    gt_nvtx_current_window = 0;
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    start_was_tried = false;
}
