#include "inject/perf/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/log.h"
#include "inject/perf/collector.h"
#include "inject/perf/remote.h"
#include "inject/stacks/modules.h"
#include "inject/window.h"
#include "writer/base/units.h"
#include "writer/descriptor.h"

constexpr uint64_t OPENING_PATIENCE = 10 * GT_SECOND;
constexpr uint64_t PATIENCE = GT_SECOND;
constexpr uint64_t POLL = 100 * GT_MICROSECOND;
constexpr uint64_t SHORTEST_ROUND = 250 * GT_MICROSECOND;
constexpr uint64_t LONGEST_ROUND = 25 * GT_MILLISECOND;

/* Only its own thread can reach the events' descriptors, so others ask it, and wait. */
struct sampler {
    struct sampler *parent; /* the one that a fork left behind, which is never freed */
    struct gt_session *session;
    sem_t wake;
    _Atomic uint64_t asked, served;
    _Atomic uint64_t wanted_until; /* GT_NEVER while a window is open */
    atomic_bool opened, finishing;
    struct gt_cpu_collector collector;
};

static struct sampler *_Atomic current;
static struct gt_cpu_event event;

/* The kernel could wake us instead, but not through a descriptor that other threads can use too. */
static uint64_t round_time(const struct sampler *self)
{
    uint64_t longest = GT_MIN(LONGEST_ROUND, self->session->settings.flush_period / 4);
    uint64_t time = gt_rings_fill_time(&self->collector.rings) / 6;
    return GT_MAX(GT_MIN(time, longest), SHORTEST_ROUND);
}

static void serve(struct sampler *self)
{
    struct gt_cpu_collector *collector = &self->collector;
    uint64_t flush_due = 0;
    for (bool sampling = false;;) {
        uint64_t asked = self->asked, now = gt_now(), until = self->wanted_until;
        bool wanted = until == GT_NEVER && !self->finishing;
        if (wanted && !sampling)
            gt_cpu_collector_begin(collector);
        else if (wanted)
            gt_cpu_collect(collector, now);
        else if (sampling)
            gt_cpu_collector_end(collector, GT_MIN(until, now));
        sampling = wanted;
        if (sampling && now >= flush_due) {
            gt_cpu_collector_flush(collector);
            flush_due =
                now + self->session->settings.flush_period / 2; /* the writer has the rest */
        }
        self->served = asked;
        gt_wait_until(&self->wake, sampling ? now + round_time(self) : GT_NEVER);
    }
}

static void *run(void *argument)
{
    struct sampler *self = argument;
    gt_descriptors_go_private();
    self->opened = gt_cpu_collector_open(&self->collector, self->session, &event);
    if (self->opened)
        serve(self);
    self->served = UINT64_MAX;
    return NULL;
}

static uint64_t ask(struct sampler *self)
{
    uint64_t ticket = ++self->asked;
    sem_post(&self->wake);
    return ticket;
}

static bool await(const struct sampler *self, uint64_t ticket, uint64_t deadline)
{
    while (self->served < ticket && gt_now() < deadline)
        gt_sleep(POLL);
    return self->served >= ticket;
}

static void begin(void)
{
    struct sampler *self = current;
    self->wanted_until = GT_NEVER;
    await(self, ask(self), gt_now() + PATIENCE);
}

static void end(void)
{
    struct sampler *self = current;
    self->wanted_until = gt_now();
    ask(self);
}

static void drain(const atomic_bool *hurry)
{
    struct sampler *self = current;
    uint64_t ticket = ask(self);
    for (bool last_chance = false; !last_chance;) {
        last_chance = *hurry;
        if (await(self, ticket, gt_now() + (last_chance ? PATIENCE : POLL)))
            return;
    }
    gt_writer_cut_off(self->session->writer);
}

void gt_sampler_finish(uint64_t deadline)
{
    struct sampler *self = current;
    if (!self || self->session->owner != getpid() || atomic_exchange(&self->finishing, true))
        return;
    if (!await(self, ask(self), deadline))
        gt_writer_cut_off(self->session->writer);
}

static const char *remedy_for(int error)
{
    if (error == EPERM)
        return "; raise `ulimit -l` or kernel.perf_event_mlock_kb";
    return error == EMFILE ? "; raise `ulimit -n`" : "";
}

static void launch(struct sampler *self)
{
    static const struct gt_window_source source = {begin, end, drain};
    const struct gt_rings *rings = &self->collector.rings;
    int error = -gt_thread_start_detached("gtrace-samples", run, self);
    if (!error && !await(self, ask(self), gt_now() + OPENING_PATIENCE))
        error = ETIMEDOUT;
    else if (!error && !self->opened)
        error = rings->error;
    if (error) {
        gt_session_warn(self->session, "no CPU samples: cannot set up perf events (%s)%s",
                        strerror(error), remedy_for(error));
        return;
    }
    if (rings->threads_missed)
        gt_session_warn(self->session, "%u threads that ran already are not sampled (%s)%s",
                        rings->threads_missed, strerror(rings->error), remedy_for(rings->error));
    gt_session_describe(self->session, "cpu_event", event.name);
    gt_window_join(self->session, &source);
}

static void start_in_this_process(void)
{
    struct gt_session *session = gt_session_open();
    if (!session || !gt_session_start(session, false))
        return;
    struct sampler *self = calloc(1, sizeof(*self));
    if (!self) {
        gt_session_warn(session, "no CPU samples: out of memory");
        return;
    }
    self->parent = current;
    self->session = session;
    sem_init(&self->wake, 0, 0);
    current = self;
    launch(self);
}

static void on_fork_child(void)
{
    int saved_errno = errno;
    if (current && current->opened && !current->finishing)
        start_in_this_process();
    errno = saved_errno;
}

void gt_sampler_start(void)
{
    static atomic_bool tried;
    /* Opening a session reads the settings, which otherwise waits until the GPU is used. */
    const char *rate = secure_getenv(GT_CPU_HZ_VARIABLE);
    if (!rate || !*rate || atomic_exchange(&tried, true))
        return;
    struct gt_session *session = gt_session_open();
    if (!session || !session->settings.cpu_hz)
        return;
    if (!gt_cpu_event_negotiate(&session->settings, &event)) {
        gt_session_warn(session, "no CPU samples: %s; %s", event.problem, event.remedy);
        return;
    }
    if (!gt_session_start(session, false))
        return;
    if (*event.shortfall)
        gt_session_warn(session, "%s", event.shortfall);
    if (event.fields & GT_CPU_STACK)
        gt_remote_load(session);
    start_in_this_process();
    /* A child runs fork handlers in the order of their registration, and ours needs those of the
     * allocator and the module table, which come with their first use. */
    gt_modules_refresh();
    pthread_atfork(NULL, NULL, on_fork_child);
}
