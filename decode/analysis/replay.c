#include "decode/analysis/replay.h"

#include <stdlib.h>

#include "decode/analysis/merge.h"
#include "decode/analysis/variety.h"
#include "decode/parallel.h"

enum {
    MAX_WORKERS = 8, /* each holds some 10 MiB */
    CACHE_LINE = 64,
};

/* The longest stretch that a thread spent in one range. */
struct lull {
    uint64_t length;
    const struct gt_trait *range;
};

struct thread {
    struct gt_scope *scope;
    uint64_t call_end;
    uint64_t last_range_start;
    uint64_t wait_end; /* when its last sync or blocking copy returned */
    /* Since its last launch: */
    uint64_t scope_since;
    struct lull lull, lull_after_wait;
    bool synced;
    bool capturing;
    bool leads;    /* it has opened a shared range, so it is nobody's helper */
    bool borrowed; /* `scope` goes on into another thread's ranges */
};

struct replay {
    const struct gt_query *query;
    struct gt_observer *const *observers;
    size_t observer_count;
    bool any_range; /* the query names no range */
    bool joins;     /* GPU work is loaded, so calls must be remembered */
    struct gt_keyed threads;
    /* The last thread to open a shared range, or to launch inside ranges that are all its own.
     * One that `leads` yields only to another that does. */
    size_t leader; /* its index + 1 */
    struct gt_scopes scopes;
    struct gt_launches launches;
    struct gt_host_counts counts;
    bool failed;
};

#define TELL(replay, function, ...)                                \
    for (size_t each = 0; each < (replay)->observer_count; each++) \
        if ((replay)->observers[each]->function)                   \
    (replay)->observers[each]->function((replay)->observers[each], __VA_ARGS__)

static bool is_selected(const struct replay *replay, const struct gt_event *event,
                        const struct gt_scope *scope)
{
    return event->trait->flags & GT_PASSES &&
           gt_query_overlaps(replay->query, event->start, event->end) &&
           (replay->any_range || (scope && scope->in_chosen_range));
}

static void on_untimed(void *context, const struct gt_event *event)
{
    struct replay *replay = context;
    if (event->trait->flags & GT_PASSES)
        TELL(replay, untimed, event);
}

static void on_range_done(void *context, const struct gt_range *range)
{
    struct replay *replay = context;
    if (is_selected(replay, &range->event,
                    &(struct gt_scope){.in_chosen_range = range->in_chosen_range}))
        TELL(replay, range_done, range);
}

static void on_launch_done(void *context, const struct gt_launch *launch)
{
    struct replay *replay = context;
    struct gt_event call = {launch->start, launch->end, launch->call};
    if (launch->gpu.operations || is_selected(replay, &call, launch->scope))
        TELL(replay, launch_done, launch);
    if (launch->scope)
        gt_scope_release(&replay->scopes, launch->scope);
}

static void keep_longer(struct lull *lull, uint64_t length, const struct gt_scope *scope)
{
    if (length > lull->length)
        *lull = (struct lull){length, gt_scope_name(scope)};
}

static void end_stretch(struct thread *thread, uint64_t time)
{
    uint64_t since = thread->scope_since;
    if (since) {
        keep_longer(&thread->lull, gt_after(time, since), thread->scope);
        keep_longer(&thread->lull_after_wait, gt_after(time, GT_MAX(since, thread->wait_end)),
                    thread->scope);
    }
    thread->scope_since = time;
}

static inline void close_ended(struct replay *replay, struct thread *thread, uint64_t time)
{
    while (thread->scope && thread->scope->earliest_end <= time) {
        end_stretch(thread, thread->scope->earliest_end);
        gt_scope_close_earliest(&replay->scopes, &thread->scope);
    }
}

static void take_lead(struct replay *replay, const struct thread *thread)
{
    const struct thread *threads = GT_ITEMS(&replay->threads.items, struct thread);
    if (thread->leads || !replay->leader || !threads[replay->leader - 1].leads)
        replay->leader = (size_t)(thread - threads) + 1;
}

/* Frameworks launch a step's work from several threads: PyTorch runs backward() on its own. So a
 * thread with no range open works inside the leader's step or backward pass, and an autograd node
 * inside all of the leader's ranges. */
static void borrow_scope(struct replay *replay, struct thread *thread, const struct gt_trait *trait,
                         uint64_t time)
{
    if (thread->scope && thread->scope->range->event.trait->thread == trait->thread)
        return;
    struct thread *leader = GT_ITEMS(&replay->threads.items, struct thread) + replay->leader - 1;
    struct gt_scope *lent = NULL;
    if (leader != thread && !thread->leads && !(trait->flags & GT_SHARED_RANGE)) {
        close_ended(replay, leader, time);
        if (leader->scope)
            lent = trait->flags & GT_AUTOGRAD_RANGE ? leader->scope : leader->scope->shared;
    }
    if (lent)
        lent->references++;
    gt_scope_release(&replay->scopes, thread->scope);
    thread->scope = lent;
    thread->borrowed = lent;
}

/* The event's thread, with the ranges that hold at the event's start. */
static struct thread *catch_up(struct replay *replay, const struct gt_event *event)
{
    struct thread *thread = gt_keyed_item(&replay->threads, event->trait->thread, sizeof(*thread));
    if (!thread) {
        replay->failed = true;
        return NULL;
    }
    /* With a coarse clock, an instant at a range's very end still belongs to it. */
    uint64_t time = event->start - (event->start == event->end);
    close_ended(replay, thread, time);
    if (replay->leader && (!thread->scope || thread->borrowed))
        borrow_scope(replay, thread, event->trait, time);
    return thread;
}

static void play_range(struct replay *replay, const struct gt_event *range)
{
    struct thread *thread = catch_up(replay, range);
    if (!thread ||
        (range->trait->class == GT_OPEN_RANGE && thread->last_range_start == range->start))
        return;
    thread->last_range_start = range->start;
    end_stretch(thread, range->start);
    gt_scope_open(&replay->scopes, &thread->scope, range);
    if (range->trait->flags & GT_SHARED_RANGE && !thread->borrowed) {
        thread->leads = true;
        take_lead(replay, thread);
    }
    if (is_selected(replay, range, thread->scope))
        TELL(replay, range_begins, range);
}

static void remember(struct replay *replay, struct thread *thread, const struct gt_event *call,
                     bool nested)
{
    /* A driver call may share the id of the runtime call around it. */
    if (nested && gt_launches_find(&replay->launches, call->id))
        return;
    struct gt_launch *launch = gt_launches_add(&replay->launches, call->id);
    if (!launch)
        return;
    bool launches = call->trait->flags & GT_LAUNCHES;
    if (launches)
        end_stretch(thread, call->start);
    *launch = (struct gt_launch){
        .id = call->id,
        .start = call->start,
        .end = call->end,
        .call = call->trait,
        .scope = thread->scope,
        .lull = thread->lull.range,
        .has_lull = thread->lull.length,
        .lull_after_wait = thread->lull_after_wait.range,
        .wait_end = thread->lull_after_wait.length ? thread->wait_end : 0,
        .before = replay->counts,
        .follows_sync = thread->synced,
        .nested = nested,
        .captured = thread->capturing,
    };
    if (thread->scope)
        thread->scope->references++;
    if (launches) {
        thread->lull = thread->lull_after_wait = (struct lull){};
        thread->synced = false;
    }
}

static void play_call(struct replay *replay, const struct gt_event *event)
{
    struct thread *thread = catch_up(replay, event);
    if (!thread)
        return;
    uint32_t flags = event->trait->flags;
    struct gt_call call = {event, thread->scope,
                           event->start < thread->call_end && event->end <= thread->call_end};
    thread->call_end = GT_MAX(thread->call_end, event->end);
    if (replay->joins && event->id)
        remember(replay, thread, event, call.nested);
    if (flags & GT_LAUNCHES && thread->scope && !thread->borrowed)
        take_lead(replay, thread);
    if (flags & (GT_SYNCS | GT_BLOCKS) && !call.nested) {
        thread->synced = true;
        thread->wait_end = event->end;
        thread->lull_after_wait = (struct lull){};
    }
    if (flags & (GT_BEGINS_CAPTURE | GT_ENDS_CAPTURE))
        thread->capturing = flags & GT_BEGINS_CAPTURE && !(flags & GT_FAILED);
    if (!is_selected(replay, event, thread->scope))
        return;
    gt_host_counts_add(&replay->counts, &call);
    TELL(replay, call, &call);
}

static void play_work(struct replay *replay, const struct gt_event *work)
{
    struct gt_launch *launch = gt_launches_find(&replay->launches, work->id);
    if (launch)
        launch->has_work = true;
    if (!is_selected(replay, work, launch ? launch->scope : NULL))
        return;
    if (launch) {
        struct gt_projection one = {{work->start, work->end}, 1};
        gt_projection_add(&launch->gpu, one);
        launch->graph = GT_MAX(launch->graph, work->trait->graph);
        if (launch->scope)
            gt_projection_add(&launch->scope->gpu, one);
    }
    TELL(replay, work, work, launch);
}

static void play_other(struct replay *replay, const struct gt_event *event)
{
    for (size_t i = 0; i < replay->observer_count; i++) {
        struct gt_observer *observer = replay->observers[i];
        uint64_t end = observer->from_start ? UINT64_MAX : event->end;
        if (observer->other && event->trait->flags & GT_PASSES &&
            gt_query_overlaps(replay->query, event->start, end))
            observer->other(observer, event);
    }
}

static bool play_process(struct replay replay, const struct gt_merge *settings)
{
    struct gt_merge merge = *settings;
    replay.scopes = (struct gt_scopes){on_range_done, &replay};
    replay.launches = (struct gt_launches){on_launch_done, &replay};
    merge.context = &replay;
    gt_merge_start(&merge);
    for (const struct gt_event *event; (event = gt_merge_next(&merge));) {
        if (event->trait->class == GT_CALL)
            play_call(&replay, event);
        else if (gt_is(event->trait, GT_WORK))
            play_work(&replay, event);
        else if (gt_is(event->trait, GT_RANGES))
            play_range(&replay, event);
        else
            play_other(&replay, event);
    }
    gt_launches_finish(&replay.launches);
    for (size_t i = 0; i < GT_ITEM_COUNT(&replay.threads.items, struct thread); i++)
        gt_scope_release(&replay.scopes, GT_ITEMS(&replay.threads.items, struct thread)[i].scope);
    gt_keyed_free(&replay.threads);
    gt_bytes_free(&replay.scopes.survivors);
    gt_merge_free(&merge);
    return !replay.failed && !merge.failed && !replay.scopes.failed && !replay.launches.failed;
}

/* One thread's stretch of the job. */
struct share {
    size_t first, end;
    struct gt_observer *const *observers;
    size_t observer_count;
    struct gt_bytes copies; /* pointers: the observers of any share but the first */
    bool failed;
};

struct plan {
    struct gt_merge merge;
    struct share shares[MAX_WORKERS];
};

static void play_share(void *context, unsigned worker)
{
    struct plan *plan = context;
    struct share *share = &plan->shares[worker];
    struct gt_merge merge = plan->merge;
    const struct gt_query *query = merge.job->query;
    struct replay replay = {query, share->observers, share->observer_count,
                            !gt_has_patterns(&query->ranges), merge.classes & GT_WORK};
    merge.progress_end = worker ? 0 : share->end;
    for (size_t process = share->first; !share->failed && process < share->end; process++) {
        for (size_t i = 0; i < share->observer_count; i++)
            share->observers[i]->process = process;
        merge.process = gt_job_process(merge.job, process);
        share->failed = !play_process(replay, &merge);
        for (size_t i = 0; i < share->observer_count; i++) {
            struct gt_observer *observer = share->observers[i];
            if (observer->process_done)
                observer->process_done(observer);
            share->failed |= observer->failed;
        }
    }
}

/* Into stretches of about equal numbers of records. */
static void divide_job(const struct gt_job *job, struct share *shares, unsigned count)
{
    double all = 0, done = 0;
    for (size_t i = 0; i < gt_job_size(job); i++)
        all += (double)gt_job_process(job, i)->trace.index.records;
    for (size_t worker = 0, next = 0; worker < count; worker++) {
        shares[worker].first = next;
        for (; next < gt_job_size(job); next++) {
            double records = (double)gt_job_process(job, next)->trace.index.records;
            if (worker + 1 < count && (done + records / 2) * count > all * (double)(worker + 1))
                break;
            done += records;
        }
        shares[worker].end = next;
    }
}

static void fork_observers(struct share *share, struct gt_observer *const *observers, size_t count)
{
    struct gt_observer **copies = gt_bytes_zeroed(&share->copies, count * sizeof(void *));
    share->observers = copies;
    for (size_t i = 0; copies && i < count; i++, share->observer_count++) {
        size_t size = observers[i]->size;
        copies[i] = aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE);
        if (!copies[i])
            break;
        memcpy(copies[i], observers[i], size);
        if (observers[i]->fork)
            observers[i]->fork(observers[i], copies[i]);
        share->failed |= copies[i]->failed;
    }
    share->failed |= share->observer_count < count;
}

static void join_observers(struct share *share, struct gt_observer *const *observers)
{
    for (size_t i = 0; i < share->observer_count; i++) {
        observers[i]->join(observers[i], share->observers[i]);
        share->failed |= observers[i]->failed;
        free(share->observers[i]);
    }
    gt_bytes_free(&share->copies);
}

unsigned gt_replay_workers(const struct gt_job *job)
{
    return gt_workers_for(GT_MIN(gt_job_size(job), (size_t)MAX_WORKERS));
}

bool gt_replay(struct gt_job *job, struct gt_observer *const *observers, size_t count)
{
    struct plan plan = {{.job = job, .untimed = on_untimed},
                        {{.observers = observers, .observer_count = count}}};
    unsigned workers = gt_replay_workers(job);
    plan.merge.classes = gt_has_patterns(&job->query->ranges) ? GT_RANGES | GT_CALLS : 0;
    for (size_t i = 0; i < count; i++) {
        plan.merge.classes |= observers[i]->classes;
        plan.merge.from_start |= observers[i]->from_start;
        observers[i]->job = job;
        workers = observers[i]->size ? workers : 1;
    }
    if (!gt_limit_variety(job, plan.merge.classes))
        return false;
    plan.merge.cores = GT_MAX(gt_workers_for(SIZE_MAX) / workers, 1u);
    divide_job(job, plan.shares, workers);
    for (unsigned i = 1; i < workers; i++)
        fork_observers(&plan.shares[i], observers, count);
    gt_run_workers(workers, play_share, &plan);
    bool fine = !plan.shares[0].failed;
    for (unsigned i = 1; i < workers; i++) {
        join_observers(&plan.shares[i], observers);
        fine &= !plan.shares[i].failed;
    }
    return fine;
}

void gt_join_lists(struct gt_observer *observer, struct gt_bytes *list, struct gt_bytes *more)
{
    gt_bytes_put(list, more->data, more->size);
    observer->failed |= list->failed;
    gt_bytes_free(more);
}
