#include "tests/bench/awkward/job.h"

#include <stdio.h>

#include "tests/sim/sim.h"
#include "writer/base/macros.h"
#include "writer/base/units.h"

enum {
    LAUNCHES_PER_STEP = 400,
    LAUNCHES_PER_LAYER = 10,
    LAUNCHES_PER_COPY = 50,
    COLLECTIVE = 0, /* a kernel's number */
    GRAPHS = 200,
    GRAPHS_PER_STEP = 3,
    MAX_DEPTH = 64,
    MAX_STREAMS = 64,
    RECORDS_PER_BURST = 100, /* on average */
    GPU_TICK = 32,
};

const struct shape job_shapes[] = {
    {"ordinary", 120, 1, 1},
    {"names", JOB_MAX_KERNELS, 1, 1, .has_no_loop = true},
    {"sizes", 120, 1, 1, .has_new_sizes = true},
    {"streams", 120, MAX_STREAMS, 1},
    {"devices", 120, 16, 8},
    {"ranges", 120, 1, 1, .has_deep_ranges = true},
    {"graphs", 120, 4, 1, .has_graphs = true},
    {"month", 120, 1, 1, .is_sparse = true},
    {},
};

const char *const job_cuda_calls[] = {"cudaLaunchKernel_v7000", "cudaMemcpyAsync_v3020",
                                      "cudaGraphLaunch_v10000", "cudaStreamSynchronize_v3020",
                                      "cudaMalloc_v3020",       "cudaFree_v3020"};
const char *const job_hip_calls[] = {"hipLaunchKernel",      "hipMemcpyAsync", "hipGraphLaunch",
                                     "hipStreamSynchronize", "hipMalloc",      "hipFree"};

static struct player {
    const struct job *job;
    void (*take)(const struct event *);
    uint64_t seed, records, host, busy_until[MAX_STREAMS];
    uint32_t correlation;
    unsigned depth;
    struct open_range {
        char name[80];
        uint64_t start;
    } open[MAX_DEPTH];
} player;

static uint64_t hash(uint64_t value)
{
    return sim_random(&value);
}

static uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((sim_random(&player.seed) >> 32) * limit >> 32);
}

/* Within a `share`th of the time. */
static uint64_t jittered(uint64_t time, unsigned share)
{
    return time + random_below((uint32_t)(time / share) + 1);
}

/* In the styles, and of the lengths, of PyTorch's, CUTLASS's and Triton's. */
static int make_name(char **name, uint32_t kernel)
{
    static const char *const words[] = {"add", "mul", "gelu", "norm", "relu", "sum", "cat", "exp"};
    uint64_t bits = hash(kernel);
    unsigned tile = 32u << (bits & 3), tag = (unsigned)(bits >> 32);
    const char *first = words[bits >> 2 & 7], *second = words[bits >> 5 & 7];
    if (kernel == COLLECTIVE)
        return asprintf(name, "ncclDevKernel_AllReduce_Sum_f32_RING_LL");
    if (kernel % 3 == 0)
        return asprintf(name, "triton_poi_fused_%s_%s_%u", first, second, kernel);
    if (kernel % 3 == 1)
        return asprintf(name,
                        "_ZN2at6native29vectorized_elementwise_kernelILi%uENS0_21Functor_%08x%05u"
                        "IfEESt5arrayIPcLm3EEEEviT0_T1_",
                        tile / 32, tag, kernel);
    return asprintf(name,
                    "_ZN7cutlass6KernelINS_4gemm6kernel13GemmUniversalINS1_11threadblock13MmaMulti"
                    "stageINS1_9GemmShapeILi%uELi%uELi32EEENS_6half_tENS_6layout8RowMajorELi%uEEEN"
                    "S_8epilogue11threadblock8EpilogueIS7_fLi%uEEEEEEEvNT_6ParamsE",
                    tile, 64u << (bits >> 8 & 1), 2 + (unsigned)(bits >> 9 & 3), kernel);
}

const char *job_kernel_name(uint32_t kernel)
{
    static char *names[JOB_MAX_KERNELS];
    if (!names[kernel] && make_name(&names[kernel], kernel) < 0)
        abort();
    return names[kernel];
}

static bool is_over(void)
{
    return player.records >= player.job->records;
}

static void emit(const struct event *event)
{
    player.records += event->type != PUSH && event->type != PAUSE;
    player.take(event);
}

[[gnu::format(printf, 1, 0)]] static void push(const char *format, uint64_t number)
{
    struct open_range *range = &player.open[player.depth++];
    snprintf(range->name, sizeof(range->name), format, (unsigned long long)number);
    range->start = player.host += jittered(200, 2);
    emit(&(struct event){PUSH, range->start, .name = range->name});
}

static void pop_to(unsigned depth)
{
    while (player.depth > depth) {
        const struct open_range *range = &player.open[--player.depth];
        emit(&(struct event){POP, range->start, player.host += jittered(200, 2), range->name});
    }
}

static void call(enum call which, uint64_t time, uint32_t kernel)
{
    uint64_t start = player.host + 100;
    player.host = start + jittered(time, 4);
    emit(&(struct event){CALL, start, player.host, .call = which,
                         .correlation = ++player.correlation, .kernel = kernel});
}

static struct event work_on(enum event_type type, unsigned lane, uint64_t time)
{
    uint64_t *busy_until = &player.busy_until[lane];
    uint64_t start = (GT_MAX(*busy_until, player.host) / GPU_TICK + jittered(30, 5)) * GPU_TICK;
    *busy_until = start + jittered(time, 50) / GPU_TICK * GPU_TICK;
    return (struct event){type,
                          start,
                          *busy_until,
                          .correlation = player.correlation,
                          .device = lane % player.job->shape->devices,
                          .stream = 7 + lane};
}

static void run_kernel(uint32_t kernel, unsigned lane, uint32_t graph, uint32_t node)
{
    uint64_t bits = hash(~(uint64_t)kernel);
    uint32_t tokens = player.job->shape->has_new_sizes ? 1 + random_below(8192) : 512;
    struct event event = work_on(KERNEL, lane, 1500 + ((uint64_t)tokens << (bits & 7)));
    event.kernel = kernel;
    event.name = job_kernel_name(kernel);
    event.grid[0] = tokens * (1 + (bits >> 3 & 3));
    event.grid[1] = player.job->shape->has_new_sizes ? 1 + random_below(64) : 1;
    event.block = 128u << (bits >> 5 & 1);
    event.registers = 32u << (bits >> 6 & 3) >> 1;
    event.shared_memory = bits >> 8 & 1 ? tokens * 4 : 0;
    event.graph = graph;
    event.node = node;
    emit(&event);
}

static void launch(unsigned index)
{
    const struct shape *shape = player.job->shape;
    uint64_t bits = shape->has_no_loop ? sim_random(&player.seed) : hash(index);
    uint32_t kernel = 1 + (uint32_t)(bits % (shape->kernels - 1));
    unsigned lane = random_below(shape->streams);
    player.host += jittered(2000 << (bits >> 62), 5);
    player.correlation += index % 5; /* for calls that are not traced */
    if (index % LAUNCHES_PER_COPY != LAUNCHES_PER_COPY - 1) {
        call(LAUNCH_KERNEL, 4000, kernel);
        run_kernel(kernel, lane, 0, 0);
        return;
    }
    uint64_t bytes = shape->has_new_sizes ? 1 + random_below(GT_MIB(1)) : GT_KIB(1) * index;
    call(COPY_ASYNC, 6000, 0);
    struct event copy = work_on(COPY, lane, 1000 + bytes / 20);
    copy.bytes = bytes;
    emit(&copy);
}

static void launch_graph(uint32_t graph)
{
    const struct shape *shape = player.job->shape;
    call(LAUNCH_GRAPH, 30'000, 0);
    for (uint32_t node = 0, count = 16 + hash(graph) % 500; node < count && !is_over(); node++) {
        uint64_t bits = hash((uint64_t)graph << 32 | node);
        run_kernel(1 + (uint32_t)(bits % (shape->kernels - 1)),
                   (unsigned)(bits >> 32) % shape->streams, graph, node);
    }
}

/* Leaves up to three ranges and enters as many, on average, staying 32 to 64 deep. */
static void wander(void)
{
    pop_to(GT_MAX(player.depth, MAX_DEPTH / 2) - random_below(4));
    unsigned depth = player.depth + random_below(4);
    while (player.depth < GT_MIN(GT_MAX(depth, MAX_DEPTH / 2), MAX_DEPTH))
        push("handle request r%016llx", sim_random(&player.seed));
}

static void launch_layers(unsigned launches)
{
    static const char *const layers[] = {"attention", "norm", "mlp", "residual"};
    for (unsigned index = 0; index < launches && !is_over(); index++) {
        if (player.job->shape->has_deep_ranges) {
            wander();
        } else if (index % LAUNCHES_PER_LAYER == 0) {
            pop_to(1);
            push(layers[index / LAUNCHES_PER_LAYER % GT_COUNT(layers)], 0);
        }
        launch(index);
    }
    pop_to(1);
}

static void change_memory(enum event_type type, unsigned step)
{
    call(type == RELEASE ? FREE : MALLOC, 20'000, 0);
    emit(&(struct event){type, player.host, .correlation = player.correlation,
                         .bytes = GT_MIB(2) << step % 4, .address = (step % 4 + 1ull) << 32});
}

static void run_step(unsigned step)
{
    const struct shape *shape = player.job->shape;
    push("step %llu", step);
    change_memory(ALLOCATION, step);
    for (unsigned i = 0; shape->has_graphs && i < GRAPHS_PER_STEP; i++)
        launch_graph(1 + random_below(GRAPHS));
    if (!shape->has_graphs)
        launch_layers(shape->is_sparse ? 1 + random_below(2u << random_below(9)) * 3 / 4
                                       : LAUNCHES_PER_STEP);
    call(LAUNCH_KERNEL, 4000, COLLECTIVE);
    run_kernel(COLLECTIVE, 0, 0, 0);
    uint64_t done = player.host;
    for (unsigned lane = 0; lane < shape->streams; lane++)
        done = GT_MAX(done, player.busy_until[lane]);
    call(SYNCHRONIZE, done - player.host + 2000, 0);
    change_memory(RELEASE, step);
    pop_to(0);
}

uint64_t job_play(const struct job *job, void (*take)(const struct event *))
{
    uint64_t mean_pause = 30 * 86400 * GT_SECOND / (job->records / RECORDS_PER_BURST + 1);
    player = (struct player){job, take, .host = job->epoch};
    for (unsigned step = 0; !is_over(); step++) {
        run_step(step);
        if (job->shape->is_sparse) {
            uint64_t start = player.host;
            player.host += mean_pause / 2 + sim_random(&player.seed) % mean_pause;
            emit(&(struct event){PAUSE, start, player.host});
        }
    }
    return player.records;
}
