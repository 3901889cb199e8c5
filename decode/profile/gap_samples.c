#include "decode/profile/gap_samples.h"

#include "decode/profile/weights.h"

enum side {
    LAUNCHER,
    OTHERS,
    SIDES
};

struct group {
    uint64_t length, longest_period;
    struct vote {
        uint64_t samples, weight, lead;
        uint32_t leader; /* a frame */
    } votes[SIDES];
};

struct visit {
    struct gt_gap_samples *samples;
    struct group *group;
    uint64_t thread;
};

bool gt_gap_samples_start(struct gt_gap_samples *samples, struct gt_job *job,
                          const struct gt_filter *skipped)
{
    *samples = (struct gt_gap_samples){{job, skipped}, {&samples->tree, GT_CPU_SAMPLES}};
    samples->counts_time = gt_sample_event_of(job).is_time;
    bool fine = gt_tree_start(&samples->tree);
    for (size_t i = 0; fine && !samples->tree.has_stacks && i < gt_job_size(job); i++)
        gt_stack_index_open(&samples->index, gt_job_process(job, i));
    return !samples->tree.failed;
}

static void count_sample(void *context, const struct gt_stack_row *row)
{
    struct visit *visit = context;
    struct gt_gap_samples *samples = visit->samples;
    struct gt_tree *tree = &samples->tree;
    uint32_t function = gt_frame_at(tree, gt_tree_node(tree, row->node)->caller)->whole;
    enum side side = !visit->thread || row->thread == visit->thread ? LAUNCHER : OTHERS;
    uint64_t group = (uint64_t)(visit->group - GT_ITEMS(&samples->groups.items, struct group));
    uint64_t *count =
        gt_keyed_item(&samples->functions, (group * SIDES + side) << 32 | function, sizeof(*count));
    struct vote *vote = &visit->group->votes[side];
    tree->failed |= !count;
    vote->samples++;
    vote->weight += row->period;
    visit->group->longest_period = GT_MAX(visit->group->longest_period, row->period);
    if (count && ++*count > vote->lead) {
        vote->lead = *count;
        vote->leader = function;
    }
}

static struct group *group_of(struct gt_gap_samples *samples, uint64_t number)
{
    struct group *group = gt_keyed_item(&samples->groups, number, sizeof(*group));
    samples->tree.failed |= !group;
    return group;
}

void gt_gap_samples_add(struct gt_gap_samples *samples, uint64_t group, size_t process,
                        const struct gt_gap *gap)
{
    struct visit visit = {samples, group_of(samples, group), gap->thread};
    if (!visit.group)
        return;
    visit.group->length += gap->length;
    gt_stack_index_open(&samples->index, gt_job_process(samples->tree.job, process));
    gt_stack_index_visit(&samples->index, gap->start, gap->start + gap->length - 1, count_sample,
                         &visit);
}

/* Other threads are the story only if the launcher mostly slept, which takes a few periods of
 * silence to show. */
static bool launcher_slept(const struct gt_gap_samples *samples, const struct group *group)
{
    const struct vote *own = &group->votes[LAUNCHER];
    if (group->votes[OTHERS].samples <= own->samples)
        return false;
    return samples->counts_time ? 2 * (own->weight + group->longest_period) < group->length
                                : !own->samples;
}

struct gt_gap_activity gt_gap_activity(struct gt_gap_samples *samples, uint64_t group)
{
    const struct group *found = group_of(samples, group);
    bool slept = found && launcher_slept(samples, found);
    const struct vote *vote = found ? &found->votes[slept ? OTHERS : LAUNCHER] : NULL;
    if (!vote || !vote->samples)
        return (struct gt_gap_activity){};
    return (struct gt_gap_activity){gt_tree_frame(&samples->tree, vote->leader)->name, vote->lead,
                                    vote->samples, slept};
}

void gt_gap_samples_clear(struct gt_gap_samples *samples)
{
    if (samples->groups.items.size)
        memset(samples->groups.items.data, 0, samples->groups.items.size);
    if (samples->functions.items.size)
        gt_keyed_free(&samples->functions);
}

void gt_gap_samples_free(struct gt_gap_samples *samples)
{
    gt_stack_index_free(&samples->index);
    gt_tree_free(&samples->tree);
    gt_keyed_free(&samples->groups);
    gt_keyed_free(&samples->functions);
}
