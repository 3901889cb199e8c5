#include "decode/analysis/advice.h"

#include <stdlib.h>

#include "decode/analysis/idle.h"
#include "writer/base/units.h"

#define LONG_GAP GT_MILLISECOND
#define LONGEST_LAUNCH_GAP (100 * GT_MICROSECOND)

enum {
    MIN_STRETCH = 20,    /* kernels, for a graph to pay */
    MIN_CYCLES = 3,      /* of allocating, launching and freeing, to be a loop */
    SMALLEST_SHARE = 200 /* a finding costs at least one part in this of the GPU's span */
};

const struct gt_problem_text gt_problem_texts[] = {
    [GT_PAGEABLE_COPIES] = {"pageable_copies", "copies use pageable host memory",
                            "Pin the buffers (cudaMallocHost; pin_memory=True in PyTorch) so that "
                            "copies run faster and beside kernels."},
    [GT_BLOCKING_COPIES] = {"blocking_copies", "copies block the host",
                            "Use cudaMemcpyAsync or hipMemcpyAsync on a stream of its own."},
    [GT_REDUNDANT_SYNCS] = {"redundant_syncs", "syncs had nothing to wait for",
                            "Remove them: nothing was launched since the last device sync."},
    [GT_DRAINING_SYNCS] = {"draining_syncs", "syncs left the GPU idle until the next launch",
                           "Sync only where the host needs a result (.item() and .cpu() do, in "
                           "PyTorch), and order streams with events."},
    [GT_LOOP_ALLOCATION] = {"loop_allocation", "calls allocate or free inside a loop",
                            "Allocate once before the loop, or use cudaMallocAsync, hipMallocAsync "
                            "or a caching allocator."},
    [GT_LAUNCH_BOUND] = {"launch_bound", "kernels ran faster than the host launched them",
                         "Capture these stretches in a CUDA or HIP graph, or fuse the kernels."},
    [GT_SMALL_GRIDS] = {"small_grids", "kernels have fewer blocks than the GPU has multiprocessors",
                        "Give them more blocks, batch them, or run them on parallel streams."},
    [GT_LONG_GAPS] = {"long_gaps", "gaps of 1 ms or more left the GPU idle",
                      "See -r idle for causes, and overlap host work such as data loading with "
                      "the GPU's."},
};

struct device {
    uint64_t first, busy_until;
    uint64_t multiprocessors;
    bool computed; /* start-up is over */
    struct stretch {
        uint64_t kernels, start, end, idle;
        const struct gt_trait *range;
    } stretch;
};

/* The time for which a kernel had its device to itself when it started. */
struct kernel {
    const struct gt_trait *trait;
    uint64_t count, time;
};

static void charge(struct gt_finding *finding, uint64_t count, uint64_t cost,
                   const struct gt_trait *culprit)
{
    finding->count += count;
    finding->cost += cost;
    if (cost > finding->worst_cost ||
        (cost == finding->worst_cost && gt_trait_compare(culprit, finding->worst) > 0)) {
        finding->worst_cost = cost;
        finding->worst = culprit;
    }
}

static void absorb(struct gt_finding *into, struct gt_finding *from)
{
    charge(into, from->count, from->worst_cost, from->worst);
    into->cost += from->cost - from->worst_cost;
    *from = (struct gt_finding){0};
}

static struct device *device_of(struct gt_advice *advice, const struct gt_trait *trait)
{
    struct device *device = gt_keyed_item(&advice->process.devices, trait->device, sizeof(*device));
    advice->observer.failed |= !device;
    return device;
}

static void end_stretch(struct gt_advice *advice, struct stretch *stretch)
{
    if (stretch->kernels >= MIN_STRETCH && 4 * stretch->idle >= stretch->end - stretch->start)
        charge(&advice->findings[GT_LAUNCH_BOUND], stretch->kernels, stretch->idle, stretch->range);
    *stretch = (struct stretch){0};
}

/* A stretch is a run of work that the GPU picked up as soon as it was launched. */
static void extend_stretch(struct gt_advice *advice, struct stretch *stretch,
                           const struct gt_event *work, const struct gt_launch *launch,
                           struct gt_gap gap)
{
    bool prompt = launch && !launch->follows_sync && !(launch->call->flags & GT_LAUNCHES_GRAPH) &&
                  gap.length <= LONGEST_LAUNCH_GAP &&
                  gt_after(work->start, launch->end) <= LONGEST_LAUNCH_GAP;
    if (!prompt) {
        if (stretch->start)
            end_stretch(advice, stretch);
        return;
    }
    if (!stretch->start)
        *stretch = (struct stretch){.start = work->start, .range = gt_scope_name(launch->scope)};
    else if (launch->end > gap.start)
        stretch->idle += gap.length;
    stretch->kernels += work->trait->class == GT_KERNEL;
    stretch->end = GT_MAX(stretch->end, work->end);
}

static void count_kernel(struct gt_advice *advice, const struct gt_trait *trait, uint64_t time)
{
    struct gt_bytes *kernels = &advice->process.kernels;
    size_t size = (trait->id + 1) * sizeof(struct kernel);
    if (GT_UNLIKELY(size > kernels->size) && !gt_bytes_cover(kernels, size)) {
        advice->observer.failed = true;
        return;
    }
    struct kernel *kernel = &GT_ITEMS(kernels, struct kernel)[trait->id];
    *kernel = (struct kernel){trait, kernel->count + 1, kernel->time + time};
}

static void judge_copy(struct gt_advice *advice, const struct gt_event *copy,
                       const struct gt_launch *launch)
{
    const struct gt_trait *trait = copy->trait;
    if (trait->flags & GT_PAGEABLE)
        charge(&advice->findings[GT_PAGEABLE_COPIES], 1, copy->end - copy->start, trait);
    else if (launch && launch->call->flags & GT_BLOCKS && strstr(trait->name->text, "Host"))
        charge(&advice->findings[GT_BLOCKING_COPIES], 1, copy->end - copy->start, trait);
}

static void see_work(void *self, const struct gt_event *work, const struct gt_launch *launch)
{
    struct gt_advice *advice = self;
    struct device *device = device_of(advice, work->trait);
    if (!device)
        return;
    struct gt_gap gap = {0};
    bool alone = work->start >= device->busy_until;
    device->first = device->first ? device->first : work->start;
    if (gt_find_gap(&device->busy_until, work, launch, &gap) && device->computed) {
        if (gap.length >= LONG_GAP)
            charge(&advice->findings[GT_LONG_GAPS], 1, gap.length, gap.range);
        else if (launch && launch->follows_sync && launch->end > gap.start)
            charge(&advice->findings[GT_DRAINING_SYNCS], 1, gap.length, gap.range);
    }
    extend_stretch(advice, &device->stretch, work, launch, gap);
    device->computed |= gt_is(work->trait, GT_KERNELS);
    if (work->trait->class == GT_COPY)
        judge_copy(advice, work, launch);
    else if (work->trait->class == GT_KERNEL && alone &&
             !(work->trait->flags & (GT_COMMUNICATES | GT_MOVES_DATA)))
        count_kernel(advice, work->trait, work->end - work->start);
}

static void see_allocation(struct gt_advice_process *process, const struct gt_event *call)
{
    if (call->trait->flags & GT_ALLOCATES && process->freed && process->launched_since_cycle) {
        process->cycles++;
        process->freed = process->launched_since_cycle = false;
        absorb(&process->churn, &process->churn_since_cycle);
    }
    process->freed |= call->trait->flags & GT_FREES;
    /* What precedes the first cycle is start-up, and what follows the last is tear-down. */
    if (process->cycles)
        charge(&process->churn_since_cycle, 1, call->end - call->start, call->trait);
}

static void see_call(void *self, const struct gt_call *call)
{
    struct gt_advice *advice = self;
    struct gt_advice_process *process = &advice->process;
    const struct gt_event *event = call->event;
    uint32_t flags = call->nested ? 0 : event->trait->flags;
    if (flags & GT_LAUNCHES)
        process->device_is_drained = false;
    if (flags & (GT_LAUNCHES_KERNEL | GT_LAUNCHES_GRAPH))
        process->launched_since_cycle = true;
    if (flags & (GT_ALLOCATES | GT_FREES))
        see_allocation(process, event);
    /* A long sync did wait for something, such as another device's work. */
    if (flags & GT_SYNCS && process->device_is_drained &&
        event->end - event->start <= LONGEST_LAUNCH_GAP)
        charge(&advice->findings[GT_REDUNDANT_SYNCS], 1, event->end - event->start, event->trait);
    process->device_is_drained |= flags & GT_SYNCS_DEVICE;
}

static void see_device(void *self, const struct gt_event *event)
{
    struct device *device = event->trait->class == GT_DEVICE ? device_of(self, event->trait) : NULL;
    if (device)
        device->multiprocessors = event->trait->multiprocessors;
}

/* The cost is the share of the kernel's time for which multiprocessors had no block. */
static void judge_grid(struct gt_advice *advice, const struct kernel *kernel)
{
    const struct device *device = device_of(advice, kernel->trait);
    double blocks = kernel->trait->few_blocks;
    if (device && blocks > 0 && blocks < (double)device->multiprocessors)
        charge(&advice->findings[GT_SMALL_GRIDS], kernel->count,
               (uint64_t)((double)kernel->time * (1 - blocks / (double)device->multiprocessors)),
               kernel->trait);
}

static void close_process(void *self)
{
    struct gt_advice *advice = self;
    struct gt_advice_process *process = &advice->process;
    for (size_t i = 0; i < GT_ITEM_COUNT(&process->kernels, struct kernel); i++)
        if (GT_ITEMS(&process->kernels, struct kernel)[i].count)
            judge_grid(advice, &GT_ITEMS(&process->kernels, struct kernel)[i]);
    for (size_t i = 0; i < GT_ITEM_COUNT(&process->devices.items, struct device); i++) {
        struct device *device = &GT_ITEMS(&process->devices.items, struct device)[i];
        end_stretch(advice, &device->stretch);
        advice->gpu_span += device->busy_until - device->first;
    }
    if (process->cycles >= MIN_CYCLES)
        absorb(&advice->findings[GT_LOOP_ALLOCATION], &process->churn);
    gt_keyed_free(&process->devices);
    gt_bytes_free(&process->kernels);
    *process = (struct gt_advice_process){0};
}

static void join(void *self, void *copy)
{
    struct gt_advice *advice = self, *other = copy;
    advice->gpu_span += other->gpu_span;
    for (unsigned i = 0; i < GT_PROBLEM_COUNT; i++)
        absorb(&advice->findings[i], &other->findings[i]);
}

void gt_advice_start(struct gt_advice *advice)
{
    *advice =
        (struct gt_advice){{GT_WORK | GT_CALLS | GT_RANGES | GT_ONLY(GT_DEVICE), .work = see_work,
                            .call = see_call, .untimed = see_device, .process_done = close_process,
                            .size = sizeof(*advice), .join = join}};
    for (unsigned i = 0; i < GT_PROBLEM_COUNT; i++)
        advice->findings[i].problem = i;
}

static int compare_findings(const void *left, const void *right)
{
    const struct gt_finding *a = left, *b = right;
    return a->cost != b->cost ? gt_order(b->cost, a->cost) : gt_order(a->problem, b->problem);
}

size_t gt_advice_rank(struct gt_advice *advice)
{
    qsort(advice->findings, GT_PROBLEM_COUNT, sizeof(*advice->findings), compare_findings);
    size_t count = 0;
    while (count < GT_PROBLEM_COUNT &&
           advice->findings[count].cost > advice->gpu_span / SMALLEST_SHARE)
        count++;
    return count;
}
