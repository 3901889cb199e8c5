#include "decode/profile/weights.h"

#include "decode/analysis/replay.h"
#include "decode/profile/stack_index.h"

constexpr unsigned RECENT_BITS = 14;

struct launch_join {
    struct gt_observer observer;
    struct gt_stack_index index;
    uint32_t no_stack;
    struct gt_bytes recent; /* struct leaf, by a quick hash */
};

struct leaf {
    const struct gt_trait *work;
    uint32_t parent, node;
};

static void join_work(void *self, const struct gt_event *work, const struct gt_launch *)
{
    struct launch_join *join = self;
    struct gt_tree *tree = join->index.tree;
    struct gt_process *process = gt_job_process(tree->job, join->observer.process);
    if (GT_UNLIKELY(join->index.process != process))
        gt_stack_index_open(&join->index, process);
    const struct gt_stack_row *row = work->id ? gt_stack_index_find(&join->index, work) : NULL;
    struct leaf wanted = {work->trait->by_name, row ? row->node : join->no_stack};
    uint64_t hash = ((uint64_t)wanted.parent << 32 | wanted.work->id) * GT_HASH_MULTIPLIER;
    struct leaf *leaf = &GT_ITEMS(&join->recent, struct leaf)[hash >> (64 - RECENT_BITS)];
    if (GT_UNLIKELY(leaf->work != wanted.work || leaf->parent != wanted.parent)) {
        wanted.node = gt_tree_work(tree, wanted.parent, wanted.work);
        *leaf = wanted;
    }
    gt_tree_add(tree, leaf->node, work->end - work->start);
}

bool gt_weigh_launches(struct gt_tree *tree)
{
    struct launch_join join = {{GT_WORK, .work = join_work}, {tree, GT_LAUNCH_STACKS}};
    if (!gt_tree_start(tree))
        return false;
    for (size_t i = 0; !tree->has_stacks && i < gt_job_size(tree->job); i++)
        gt_stack_index_open(&join.index, gt_job_process(tree->job, i));
    join.no_stack = gt_tree_stack(tree, NULL, (struct gt_view){});
    bool fine =
        !tree->has_stacks || (gt_bytes_zeroed(&join.recent, sizeof(struct leaf) << RECENT_BITS) &&
                              gt_replay_for(tree->job, &join.observer));
    gt_stack_index_free(&join.index);
    gt_bytes_free(&join.recent);
    return fine && !tree->failed;
}

struct sampling {
    struct gt_observer observer;
    struct gt_stack_index index;
    struct gt_keyed counted_until; /* by thread, as chosen ranges may overlap */
    const struct gt_trait *range;  /* NULL for all threads */
};

static void add_sample(void *context, const struct gt_stack_row *row)
{
    struct sampling *sampling = context;
    if (!sampling->range || sampling->range->thread == row->thread)
        gt_tree_add(sampling->index.tree, row->node, GT_MAX(row->period, 1));
}

static void add_samples(struct sampling *sampling, size_t process, struct gt_event stretch)
{
    struct gt_job *job = sampling->index.tree->job;
    struct gt_time_range time = gt_query_clip(job->query, &stretch);
    sampling->range = stretch.trait;
    gt_stack_index_open(&sampling->index, gt_job_process(job, process));
    gt_stack_index_visit(&sampling->index, time.first, time.last, add_sample, sampling);
}

static void enter_range(void *self, const struct gt_event *range)
{
    struct sampling *sampling = self;
    uint64_t *until = gt_keyed_item(&sampling->counted_until, range->trait->thread, sizeof(*until));
    sampling->observer.failed |= !until;
    if (!until || range->end <= *until)
        return;
    add_samples(sampling, sampling->observer.process,
                (struct gt_event){GT_MAX(range->start, *until), range->end - 1, range->trait});
    *until = range->end;
}

static void forget_threads(void *self)
{
    gt_keyed_free(&((struct sampling *)self)->counted_until);
}

bool gt_weigh_samples(struct gt_tree *tree)
{
    struct sampling sampling = {
        {GT_RANGES, .range_begins = enter_range, .process_done = forget_threads},
        {tree, GT_CPU_SAMPLES}};
    bool by_range = gt_has_patterns(&tree->job->query->ranges), fine = gt_tree_start(tree);
    for (size_t i = 0; fine && i < gt_job_size(tree->job); i++) {
        if (!by_range)
            add_samples(&sampling, i, (struct gt_event){0, UINT64_MAX});
        else if (!tree->has_stacks)
            gt_stack_index_open(&sampling.index, gt_job_process(tree->job, i));
    }
    if (fine && by_range && tree->has_stacks)
        fine = gt_replay_for(tree->job, &sampling.observer);
    gt_stack_index_free(&sampling.index);
    return fine && !tree->failed;
}

struct gt_sample_event gt_sample_event_of(const struct gt_job *job)
{
    struct gt_sample_event event = {};
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const char *name = gt_metadata_find(&gt_job_process(job, i)->trace.metadata, "cpu_event");
        if (!name)
            continue;
        bool is_time = strstr(name, "-clock");
        if (event.name && !(is_time && event.is_time) && strcmp(name, event.name) != 0)
            return (struct gt_sample_event){};
        event = (struct gt_sample_event){name, is_time};
    }
    return event.name ? event : (struct gt_sample_event){"cpu-clock", true};
}
