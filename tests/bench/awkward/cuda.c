/* The job as CUPTI's records and NVTX calls. */
#include <cuda.h>
#include <err.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/awkward/outlets.h"
#include "tests/bench/awkward/warp.h"
#include "tests/sim/records.h"
#include "tests/sim/sim.h"
#include "writer/base/strings.h"

enum {
    PATH_BITS = 16
};

static void (*put)(const void *record);
static uint32_t call_ids[CALL_COUNT], thread_id;
static FILE *strings_file;

#define ON_THE_GPU(event)                                                      \
    .start = (event)->start, .end = (event)->end, .deviceId = (event)->device, \
    .contextId = (event)->device + 1, .streamId = (event)->stream,             \
    .correlationId = (event)->correlation

static void put_kernel(const struct event *event)
{
    static sim_kernel record; /* so that its padding is zero */
    record = (sim_kernel){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                          ON_THE_GPU(event),
                          .name = event->name,
                          .gridId = record.gridId + 1,
                          .gridX = (int32_t)event->grid[0],
                          .gridY = (int32_t)event->grid[1],
                          .gridZ = 1,
                          .blockX = (int32_t)event->block,
                          .blockY = 1,
                          .blockZ = 1,
                          .registersPerThread = (uint16_t)event->registers,
                          .dynamicSharedMemory = (int32_t)event->shared_memory,
                          .graphId = event->graph,
                          .graphNodeId = (uint64_t)event->graph << 32 | event->node};
    put(&record);
}

static void put_activity(const struct event *event)
{
    if (event->type == KERNEL)
        put_kernel(event);
    else if (event->type == CALL)
        put(&(sim_api){CUPTI_ACTIVITY_KIND_RUNTIME, call_ids[event->call], event->start, event->end,
                       JOB_PID, thread_id, event->correlation});
    else if (event->type == COPY)
        put(&(sim_memcpy){CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                          CUPTI_ACTIVITY_MEMORY_KIND_PINNED, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                          .bytes = event->bytes, ON_THE_GPU(event)});
    else if (event->type == ALLOCATION || event->type == RELEASE)
        put(&(CUpti_ActivityMemory4){CUPTI_ACTIVITY_KIND_MEMORY2,
                                     event->type == RELEASE
                                         ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                         : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                                     CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, event->correlation,
                                     event->address, event->bytes, event->start});
}

static void find_ids(void)
{
    thread_id = (uint32_t)gettid();
    for (int call = 0; call < CALL_COUNT; call++)
        call_ids[call] = sim_api_id(CUPTI_CB_DOMAIN_RUNTIME_API, job_cuda_calls[call]);
}

static void put_to_simulator(const void *record)
{
    if (sim_tracer())
        sim_tracer()->record(record, 0);
}

static void take(const struct event *event)
{
    warp_wall_time = event->type == PUSH ? event->start : event->type == POP ? event->end : 0;
    if (event->type == PUSH)
        nvtxRangePushA(event->name);
    else if (event->type == POP)
        nvtxRangePop();
    else if (event->type == PAUSE)
        warp_pause(event->end - event->start);
    else
        put_activity(event);
    warp_wall_time = 0;
}

/* Each bit of `path` picks one of two calls. */
// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] static void announce_by_path(const struct event *event, uint32_t path, int depth)
{
    if (!depth) {
        sim_tracer()->announce(job_cuda_calls[event->call], event->correlation, true);
        __asm__ volatile("");
    } else if (path & 1) { // NOLINT(bugprone-branch-clone): they differ in their address
        announce_by_path(event, path / 2, depth - 1);
        __asm__ volatile("nop");
    } else {
        announce_by_path(event, path / 2, depth - 1);
        __asm__ volatile("");
    }
}

static void take_with_stack(const struct event *event)
{
    if (event->type == CALL)
        announce_by_path(event, event->kernel, PATH_BITS);
    take(event);
}

static uint64_t play(const struct job *job, void (*taker)(const struct event *))
{
    find_ids();
    put = put_to_simulator;
    cuInit(0);
    uint64_t records = job_play(job, taker);
    if (sim_tracer())
        sim_tracer()->thread_done(sim_clock(CLOCK_THREAD_CPUTIME_ID));
    return records;
}

uint64_t play_cuda(const struct job *job)
{
    return play(job, take);
}

uint64_t play_cuda_with_stacks(const struct job *job)
{
    return play(job, take_with_stack);
}

static void put_to_stdout(const void *record)
{
    if (!fwrite(record, sim_kinds[*(const uint32_t *)record].size, 1, stdout))
        err(1, "stdout");
}

/* A number that stands for the string, as its address would. */
static uintptr_t stored_once(const char *text)
{
    static struct gt_string_set seen;
    bool is_new;
    uint32_t id = gt_string_set_add(&seen, text, strlen(text) + 1, &is_new);
    if (is_new && !fwrite(text, strlen(text) + 1, 1, strings_file))
        err(1, "strings.bin");
    return id + 1;
}

static void take_raw(const struct event *event)
{
    static uint32_t last_id, ids[UINT8_MAX + 1];
    static uint8_t depth;
    if (event->type == KERNEL)
        stored_once(event->name);
    if (event->type != PUSH && event->type != POP) {
        put_activity(event);
        return;
    }
    CUpti_ActivityMarker2 marker = {CUPTI_ACTIVITY_KIND_MARKER,
                                    .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
                                    .objectId.pt = {JOB_PID, thread_id}};
    if (event->type == PUSH) {
        marker.flags = CUPTI_ACTIVITY_FLAG_MARKER_START;
        marker.timestamp = event->start;
        marker.id = ids[depth++] = ++last_id;
        marker.name = (const char *)stored_once(event->name); // NOLINT(performance-no-int-to-ptr)
    } else {
        marker.flags = CUPTI_ACTIVITY_FLAG_MARKER_END;
        marker.timestamp = event->end;
        marker.id = ids[--depth];
    }
    put(&marker);
}

uint64_t write_raw(const struct job *job)
{
    find_ids();
    put = put_to_stdout;
    strings_file = fopen("strings.bin", "we");
    if (!strings_file)
        err(1, "strings.bin");
    return job_play(job, take_raw);
}
