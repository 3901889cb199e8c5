/* Writes the trace of a made-up training loop: training-trace FILE RECORDS [stacks]
 * It has kernels, copies, calls, nested ranges, a backward pass on a second thread, graph launches,
 * syncs and allocations. The simulator's player cannot play ranges. */
#include <math.h>
#include <stdio.h>

#include "tests/bench/training_stacks.h"
#include "tools/import/bundle.h"
#include "writer/base/units.h"
#include "writer/file.h"
#include "writer/format/encoder.h"

enum {
    SHAPES = 120,
    LAUNCHES = 400, /* per step */
    FORWARD_LAUNCHES = 140,
    LAUNCHES_PER_LAYER = 10,
    LAUNCHES_PER_COPY = 50,
    GPU_TICK = 32,
    MAIN_THREAD = 4000,
    AUTOGRAD_THREAD,
};

static struct shape {
    char name[64];
    uint32_t grid, block, registers;
} shapes[SHAPES];

static struct launch {
    const struct shape *shape;
    double gpu_time, host_gap;
} program[LAUNCHES];

static struct gt_bundle batch;
static int64_t host = 1790000000 * (int64_t)GT_SECOND, gpu;
static uint32_t thread = MAIN_THREAD, correlation;
static bool with_stacks;
static uint64_t records, seed = 1;

static uint64_t random_bits(void)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed ^ seed >> 32) * GT_HASH_MULTIPLIER;
}

static uint32_t random_below(uint32_t limit)
{
    return (uint32_t)((random_bits() >> 32) * limit >> 32);
}

/* Nearly normal, with deviation 1: the sum of four uniform numbers. */
static double noise(void)
{
    uint64_t bits = random_bits(), sum = 0;
    for (unsigned shift = 0; shift < 64; shift += 16)
        sum += bits >> shift & 0xffff;
    return ((double)sum / 0xffff - 2) * sqrt(3);
}

static int64_t jitter(double time, double deviation)
{
    return (int64_t)(time * (1 + deviation * noise()));
}

static void plan(void)
{
    static const char *const operators[] = {"gemm", "softmax", "layer_norm", "gelu", "add",
                                            "copy", "reduce",  "dropout",    "adam"};
    static const uint32_t grids[] = {64, 432, 2048, 10240}, registers[] = {16, 32, 168};
    for (struct shape *shape = shapes; shape < shapes + SHAPES; shape++) {
        const char *name = operators[random_below(GT_COUNT(operators))];
        snprintf(shape->name, sizeof(shape->name), "_ZN3net%zu%sILi%uEfEEvPT0_PKS1_i", strlen(name),
                 name, 1u << random_below(4));
        shape->grid = grids[random_below(GT_COUNT(grids))];
        shape->block = 128u << random_below(2);
        shape->registers = registers[random_below(GT_COUNT(registers))];
    }
    for (struct launch *launch = program; launch < program + LAUNCHES; launch++) {
        launch->shape = &shapes[random_below(SHAPES)];
        launch->gpu_time = exp(10 + 1.2 * noise());
        launch->host_gap = exp(9.3 + 0.8 * noise());
    }
}

static void begin(struct gt_imported *record, enum gt_imported_kind kind, int64_t start,
                  int64_t end)
{
    gt_imported_start(record, kind, MAIN_THREAD);
    record->start = start;
    record->end = end;
    record->thread_id = thread;
    record->correlation_id = kind == GT_IMPORTED_RANGE ? 0 : correlation;
}

static void add(struct gt_imported *record, const char *name)
{
    gt_bundle_add(&batch, record,
                  (struct gt_imported_text){name ? gt_view_of_text(name) : (struct gt_view){0}});
    records++;
}

static void call(const char *name, double time)
{
    struct gt_imported record;
    correlation++;
    begin(&record, GT_IMPORTED_RUNTIME, host, host + jitter(time, 0.15));
    host = record.end + 100;
    add(&record, name);
}

static void end_range(const char *name, int64_t start)
{
    struct gt_imported record;
    begin(&record, GT_IMPORTED_RANGE, start, host++);
    add(&record, name);
}

static void begin_work(struct gt_imported *record, enum gt_imported_kind kind, double time)
{
    int64_t start = (GT_MAX(gpu, host) / GPU_TICK + 30 + random_below(7)) * GPU_TICK;
    gpu = start + (jitter(time, 0.01) / GPU_TICK + 30 + random_below(5)) * GPU_TICK;
    begin(record, kind, start, gpu);
    record->context_id = 1;
    record->stream_id = 7;
}

static void launch(unsigned index)
{
    const struct launch *planned = &program[index];
    bool is_copy = !(index % LAUNCHES_PER_COPY);
    struct gt_imported record;
    host += jitter(planned->host_gap, 0.1);
    correlation += index % 5; /* for calls that are not traced */
    call(is_copy ? "cudaMemcpyAsync" : "cudaLaunchKernel", 4500);
    if (with_stacks)
        note_launch(thread, correlation, (uint64_t)host, index);
    begin_work(&record, is_copy ? GT_IMPORTED_MEMCPY : GT_IMPORTED_KERNEL_WITH_RESOURCES,
               planned->gpu_time);
    if (is_copy) {
        record.bytes = GT_KIB(4) * (index + 1);
        record.copy_kind = GT_COPY_HTOD;
        record.src_kind = GT_MEMORY_PINNED;
        record.dst_kind = GT_MEMORY_DEVICE;
    } else {
        record.grid[0] = planned->shape->grid;
        record.block[0] = planned->shape->block;
        record.grid[1] = record.grid[2] = record.block[1] = record.block[2] = 1;
        record.registers_per_thread = planned->shape->registers;
    }
    add(&record, is_copy ? NULL : planned->shape->name);
}

static void run_pass(const char *name, unsigned first, unsigned end, uint32_t launcher)
{
    static const char *const layers[] = {"attention", "norm", "mlp", "residual"};
    int64_t start = host++;
    thread = launcher;
    for (unsigned index = first; index < end;) {
        int64_t layer_start = host++;
        for (unsigned i = 0; i < LAUNCHES_PER_LAYER; i++)
            launch(index++);
        end_range(layers[index / LAUNCHES_PER_LAYER % GT_COUNT(layers)], layer_start);
    }
    thread = MAIN_THREAD;
    end_range(name, start);
}

static void change_memory(uint8_t operation, uint64_t block)
{
    struct gt_imported record;
    call(operation == GT_MEMORY_RELEASE ? "cudaFree" : "cudaMalloc", 20000);
    begin(&record, GT_IMPORTED_MEMORY, host, 0);
    record.memory_operation_type = operation;
    record.memory_kind = GT_MEMORY_DEVICE;
    record.address = (block + 1) << 32;
    record.bytes = GT_MIB(2) << block;
    add(&record, NULL);
}

static void run_step(unsigned number)
{
    int64_t start = host++;
    change_memory(GT_MEMORY_ALLOCATION, number % 4);
    run_pass("forward", 0, FORWARD_LAUNCHES, MAIN_THREAD);
    run_pass("backward", FORWARD_LAUNCHES, LAUNCHES, AUTOGRAD_THREAD);

    struct gt_imported graph;
    call("cudaGraphLaunch", 30000);
    begin_work(&graph, GT_IMPORTED_GRAPH, 800000);
    graph.graph_id = 4;
    add(&graph, NULL);
    call("cudaStreamSynchronize", (double)GT_MAX(gpu - host, 2000));
    host = GT_MAX(host, gpu);
    change_memory(GT_MEMORY_RELEASE, number % 4);

    char name[32];
    snprintf(name, sizeof(name), "step %u", number);
    end_range(name, start);
}

static void append_chunk(void *file, const struct gt_chunk_header *header, const void *payload)
{
    gt_file_append(file, header, payload);
}

int main(int argc, char **argv)
{
    static struct gt_file file;
    uint64_t wanted;
    with_stacks = argc == 4;
    if (argc < 3 || !gt_parse_count(argv[2], &wanted))
        return 2;
    gt_file_create(&file, argv[1], (struct gt_view){0});
    struct gt_encoder *encoder = gt_encoder_create(append_chunk, &file);
    plan();
    for (unsigned step = 0; encoder && records < wanted; step++) {
        run_step(step);
        gt_encoder_add(encoder, &(struct gt_batch){&gt_imported_source, batch.records.data,
                                                   batch.records.size, &batch.strings.list});
        gt_bundle_clear(&batch);
        records += with_stacks ? add_stacks(encoder) : 0;
    }
    if (!encoder)
        return 1;
    gt_encoder_flush(encoder);
    gt_encoder_destroy(encoder);
    gt_file_close(&file, false);
    gt_bundle_free(&batch);
    return file.error != 0;
}
