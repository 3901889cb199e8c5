#include "inject/window.h"

#include <unistd.h>

#include "inject/control.h"
#include "inject/environment.h"
#include "inject/last_thread.h"
#include "inject/log.h"
#include "writer/base/units.h"

enum {
    MAX_SOURCES = 8
};

/* A program's thread never waits longer than this for the window before, or for the lock. */
#define PATIENCE (10 * GT_SECOND)
#define POLL (200 * GT_MICROSECOND)

enum phase {
    IDLE,
    OPEN,
    DRAINING
};

static struct windows {
    /* Held while sources begin and end, but not while they drain. */
    pthread_mutex_t lock;
    struct gt_session *session;
    enum gt_trigger trigger;
    const struct gt_window_source *sources[MAX_SOURCES];
    atomic_uint source_count;
    uint64_t opened, limit;
    uint64_t closes_at;
    struct gt_outcome outcome;
    bool interrupted; /* a pause has closed the window */

    _Atomic pid_t owner;
    _Atomic uint64_t opens_from;
    _Atomic enum phase phase;
    atomic_bool hurry, exiting;
    atomic_bool has_thread, cut_wanted;
    atomic_uint pauses;
    _Atomic uint64_t asked, served; /* requests to the window's thread */
    sem_t wake;
} windows = {.lock = PTHREAD_MUTEX_INITIALIZER};

enum gt_trigger gt_window_trigger(const struct gt_settings *settings)
{
    if (settings->armed)
        return GT_TRIGGER_COMMAND;
    if (settings->profiler_api)
        return GT_TRIGGER_PROFILER_API;
    if (*settings->range)
        return GT_TRIGGER_RANGE;
    return settings->delay || settings->duration ? GT_TRIGGER_TIME : GT_TRIGGER_NONE;
}

bool gt_window_delay_has_passed(void)
{
    return gt_now() >= windows.opens_from;
}

bool gt_window_is_open(void)
{
    return windows.phase == OPEN;
}

unsigned gt_window_source_count(void)
{
    return windows.source_count;
}

static void begin_sources(void)
{
    for (unsigned i = 0; i < windows.source_count; i++)
        windows.sources[i]->begin();
    windows.phase = OPEN;
}

static void end_sources(void)
{
    for (unsigned i = 0; i < windows.source_count; i++)
        windows.sources[i]->end();
    if (windows.trigger == GT_TRIGGER_TIME)
        windows.opens_from = gt_now() + windows.session->settings.delay;
    windows.phase = DRAINING;
}

static enum gt_opening open_locked(uint64_t duration)
{
    if (windows.phase == OPEN)
        return GT_WINDOW_WAS_OPEN;
    if (windows.exiting || windows.opened == windows.limit)
        return GT_WINDOW_NO_MORE;
    if (!gt_window_delay_has_passed())
        return GT_WINDOW_NOT_YET;
    if (windows.pauses)
        return GT_WINDOW_STUCK;
    windows.opened++;
    if (windows.trigger != GT_TRIGGER_NONE)
        gt_session_number_file(windows.session, (unsigned)windows.opened);
    begin_sources();
    duration = duration ? duration : windows.session->settings.duration;
    windows.closes_at = duration ? gt_now() + duration : GT_NEVER;
    sem_post(&windows.wake);
    return GT_WINDOW_OPENED;
}

static bool close_locked(void)
{
    windows.interrupted = false;
    if (windows.phase != OPEN || windows.exiting)
        return false;
    end_sources();
    windows.hurry = false;
    sem_post(&windows.wake);
    return true;
}

/* Releases the lock meanwhile. */
static void write_out(void)
{
    struct gt_outcome outcome;
    unsigned count = windows.source_count;
    pthread_mutex_unlock(&windows.lock);
    for (unsigned i = 0; i < count; i++)
        windows.sources[i]->drain(&windows.hurry);
    gt_session_end_file(windows.session, &outcome);
    pthread_mutex_lock(&windows.lock);
    windows.outcome = outcome;
    windows.phase = IDLE;
}

static void serve_requests(void)
{
    uint64_t asked = windows.asked;
    bool cut = atomic_exchange(&windows.cut_wanted, false), paused = windows.pauses;
    if ((cut || paused) && windows.phase == OPEN) {
        end_sources();
        windows.hurry = true;
        windows.interrupted = !cut;
    }
    if (windows.phase == DRAINING)
        write_out();
    if (!paused && windows.interrupted && !windows.exiting) {
        windows.interrupted = false;
        if (windows.phase == IDLE)
            begin_sources();
    }
    windows.served = asked;
}

/* Does what is due, and returns when something will be next. */
static uint64_t advance(void)
{
    if (windows.phase == OPEN && gt_now() >= windows.closes_at)
        close_locked();
    serve_requests();
    if (windows.trigger == GT_TRIGGER_TIME && open_locked(0) == GT_WINDOW_NOT_YET)
        return windows.opens_from;
    return windows.phase == OPEN && !windows.exiting ? windows.closes_at : GT_NEVER;
}

static void *run(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&windows.lock);
        uint64_t due = advance();
        pthread_mutex_unlock(&windows.lock);
        gt_wait_until(&windows.wake, due);
    }
    return NULL;
}

static void set_up(struct gt_session *session)
{
    const struct gt_settings *settings = &session->settings;
    windows.session = session;
    windows.trigger = gt_window_trigger(settings);
    bool once = windows.trigger == GT_TRIGGER_TIME || windows.trigger == GT_TRIGGER_RANGE;
    uint64_t usual_limit = once ? 1 : GT_LIMIT_ALL;
    windows.limit = settings->windows == GT_LIMIT_AUTO ? usual_limit : settings->windows;
    windows.opens_from = settings->delay ? gt_process_start_time() + settings->delay : 0;
    sem_init(&windows.wake, 0, 0);
    windows.owner = getpid();
    if (gt_settings_conflict(settings))
        gt_session_warn(session, "%s; using the first of them", gt_settings_conflict(settings));
    windows.has_thread = !gt_thread_start_detached("gtrace-window", run, NULL);
    if (!windows.has_thread) {
        gt_log(GT_LOG_WARNING, "cannot start a thread; the program runs untraced");
        windows.limit = 0;
    }
    gt_watch_for_last_thread();
}

void gt_window_join(struct gt_session *session, const struct gt_window_source *source)
{
    if (!gt_lock_until(&windows.lock, gt_now() + PATIENCE))
        return;
    bool first = !windows.session;
    if (first)
        set_up(session);
    windows.sources[windows.source_count++] = source;
    if (windows.phase == OPEN)
        source->begin();
    else if (first && windows.trigger <= GT_TRIGGER_TIME)
        open_locked(0);
    pthread_mutex_unlock(&windows.lock);
    if (first)
        gt_control_listen(session);
}

/* Takes the lock at a moment when no file is being closed. */
static bool lock_when_settled(uint64_t deadline, bool hurry)
{
    while (windows.owner == getpid() && gt_lock_until(&windows.lock, deadline)) {
        if (windows.phase != DRAINING)
            return true;
        if (hurry)
            windows.hurry = true;
        pthread_mutex_unlock(&windows.lock);
        if (gt_now() >= deadline)
            break;
        gt_sleep(hurry ? POLL : 10 * POLL);
    }
    return false;
}

enum gt_opening gt_window_open(uint64_t duration)
{
    static atomic_bool stuck;
    if (windows.owner != getpid())
        return GT_WINDOW_NO_MORE;
    if (!lock_when_settled(stuck ? 0 : gt_now() + PATIENCE, true)) {
        if (!atomic_exchange(&stuck, true))
            gt_log(GT_LOG_WARNING, "windows are skipped until the last one has been written");
        return GT_WINDOW_STUCK;
    }
    stuck = false;
    enum gt_opening opening = open_locked(duration);
    pthread_mutex_unlock(&windows.lock);
    return opening;
}

bool gt_window_close(void)
{
    if (windows.owner != getpid() || !gt_lock_until(&windows.lock, gt_now() + PATIENCE))
        return false;
    bool closed = close_locked();
    pthread_mutex_unlock(&windows.lock);
    return closed;
}

bool gt_window_outcome(struct gt_outcome *outcome, uint64_t deadline)
{
    if (!lock_when_settled(deadline, false))
        return false;
    *outcome = windows.outcome;
    pthread_mutex_unlock(&windows.lock);
    return true;
}

/* The child of a vfork shares our memory, but is not the owner. */
static bool can_ask(void)
{
    return windows.owner == getpid() && windows.has_thread && !windows.session->closed;
}

static bool ask(uint64_t deadline)
{
    uint64_t ticket = ++windows.asked;
    windows.hurry = true;
    sem_post(&windows.wake);
    while (windows.served < ticket && gt_now() < deadline)
        gt_sleep(POLL);
    return windows.served >= ticket;
}

bool gt_window_cut_short(uint64_t deadline)
{
    if (!can_ask())
        return true;
    windows.cut_wanted = true;
    return ask(deadline);
}

bool gt_window_pause(uint64_t deadline)
{
    if (!can_ask())
        return true;
    windows.pauses++;
    return ask(deadline);
}

bool gt_window_resume(uint64_t deadline)
{
    if (!can_ask() || !windows.pauses)
        return true;
    windows.pauses--;
    return ask(deadline);
}

void gt_window_finish(uint64_t deadline)
{
    if (!atomic_exchange(&windows.exiting, true) && lock_when_settled(deadline, true))
        pthread_mutex_unlock(&windows.lock);
}

void gt_window_after_fork(void)
{
    windows = (struct windows){.lock = PTHREAD_MUTEX_INITIALIZER};
}
