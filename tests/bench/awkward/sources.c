/* The job as other profilers would write it, with the members that their files have. */
#include <err.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#include "tests/bench/awkward/outlets.h"
#include "writer/base/macros.h"

#define MICROSECONDS(time) (time) / 1000, (unsigned)((time) % 1000)

static uint64_t epoch, written;
static const char *separator;

static void open_source(const struct job *job)
{
    epoch = job->epoch;
    if (!freopen("source", "we", stdout))
        err(1, "source");
}

static uint64_t close_source(void)
{
    if (fflush(stdout) || ferror(stdout))
        err(1, "source");
    return written;
}

static void begin_item(void)
{
    fputs(separator, stdout);
    separator = ",\n";
}

static void begin_span(const struct event *event, const char *category, const char *name)
{
    bool on_gpu = event->stream;
    begin_item();
    written++;
    printf("{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %u, \"tid\": %u, "
           "\"ts\": %" PRIu64 ".%03u, \"dur\": %" PRIu64 ".%03u, \"args\": {\"External id\": %u",
           category, name, on_gpu ? event->device : JOB_PID, on_gpu ? event->stream : JOB_PID,
           MICROSECONDS(event->start - epoch), MICROSECONDS(event->end - event->start),
           event->correlation);
    if (on_gpu)
        printf(", \"device\": %u, \"context\": 1, \"stream\": %u", event->device, event->stream);
    if (event->correlation)
        printf(", \"correlation\": %u", event->correlation);
}

static void take_kineto(const struct event *event)
{
    if (event->type == CALL) {
        begin_span(event, "cuda_runtime", job_cuda_calls[event->call]);
    } else if (event->type == POP) {
        begin_span(event, "user_annotation", event->name);
    } else if (event->type == COPY) {
        begin_span(event, "gpu_memcpy", "Memcpy HtoD (Pinned -> Device)");
        printf(", \"bytes\": %" PRIu64, event->bytes);
    } else if (event->type == KERNEL) {
        begin_span(event, "kernel", event->name);
        printf(", \"registers per thread\": %u, \"shared memory\": %u, \"grid\": [%u, %u, 1], "
               "\"block\": [%u, 1, 1], \"graph id\": %u, \"graph node id\": %u",
               event->registers, event->shared_memory, event->grid[0], event->grid[1], event->block,
               event->graph, event->node);
    } else {
        return;
    }
    fputs("}}", stdout);
}

uint64_t write_kineto(const struct job *job)
{
    open_source(job);
    printf("{\"baseTimeNanoseconds\": %" PRIu64 ", \"traceEvents\": [", epoch);
    separator = "";
    job_play(job, take_kineto);
    puts("]}");
    return close_source();
}

/* rocprofv3 has a list for each kind of record, so the job is played once for each. */
static enum event_type listed;
static uint32_t marker_id;

static void take_rocprofv3(const struct event *event)
{
    if (event->type != listed)
        return;
    begin_item();
    written++;
    printf("{\"size\":184,\"kind\":%d,\"operation\":%d,\"thread_id\":%d,\"correlation_id\":"
           "{\"internal\":%u,\"external\":0},\"start_timestamp\":%" PRIu64
           ",\"end_timestamp\":%" PRIu64 ",\"stream_id\":{\"handle\":%u}",
           listed == POP, event->call, JOB_PID, listed == POP ? --marker_id : event->correlation,
           event->start, event->end, event->stream);
    if (listed == KERNEL)
        printf(",\"dispatch_info\":{\"agent_id\":{\"handle\":%u},\"kernel_id\":%u,"
               "\"group_segment_size\":%u,\"workgroup_size\":{\"x\":%u,\"y\":1,\"z\":1},"
               "\"grid_size\":{\"x\":%u,\"y\":%u,\"z\":1}}",
               event->device + 1, event->kernel, event->shared_memory, event->block,
               event->grid[0] * event->block, event->grid[1]);
    if (listed == COPY)
        printf(",\"dst_agent_id\":{\"handle\":%u},\"bytes\":%" PRIu64, event->device + 1,
               event->bytes);
    putchar('}');
}

static void take_message(const struct event *event)
{
    if (event->type == POP) {
        begin_item();
        printf("{\"key\":%u,\"value\":\"%s\"}", --marker_id, event->name);
    }
}

static void begin_list(const char *before, const char *name)
{
    printf("%s\"%s\":[", before, name);
    separator = "";
    marker_id = 0;
}

uint64_t write_rocprofv3(const struct job *job)
{
    static const char *const lists[] = {[CALL] = "hip_api",
                                        [KERNEL] = "kernel_dispatch",
                                        [COPY] = "memory_copy",
                                        [POP] = "marker_api"};
    open_source(job);
    begin_list("{\"rocprofiler-sdk-tool\":[{\"metadata\":{\"pid\":1},", "agents");
    for (unsigned i = 0; i < job->shape->devices; i++, written++) {
        begin_item();
        printf("{\"id\":{\"handle\":%u},\"type\":2}", i + 1);
    }
    begin_list("],", "kernel_symbols");
    for (unsigned i = 0; i < job->shape->kernels; i++) {
        begin_item();
        printf("{\"kernel_id\":%u,\"kernel_name\":\"%s.kd\"}", i, job_kernel_name(i));
    }
    begin_list("],\"strings\":{\"buffer_records\":[{", "operations");
    for (int call = 0; call < CALL_COUNT; call++) {
        begin_item();
        printf("\"%s\"", job_hip_calls[call]);
    }
    begin_list("]},{\"operations\":[\"roctxRangePushA\"]}],", "marker_api");
    job_play(job, take_message);
    for (listed = CALL; listed < GT_COUNT(lists); listed++) {
        if (lists[listed]) {
            begin_list(listed == CALL ? "]},\"buffer_records\":{" : "],", lists[listed]);
            job_play(job, take_rocprofv3);
        }
    }
    puts("]}}]}");
    return close_source();
}

#define WORK_COLUMNS "start, end, globalPid, deviceId, streamId, correlationId"

static const struct table {
    const char *name, *columns, *values;
} tables[] = {
    [CALL] = {"CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, correlationId, nameId",
              "?, ?, ?, ?, ?"},
    [KERNEL] = {"CUPTI_ACTIVITY_KIND_KERNEL",
                WORK_COLUMNS ", mangledName, gridX, gridY, blockX, registersPerThread, "
                             "dynamicSharedMemory, graphNodeId, gridId, gridZ, blockY, blockZ",
                "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, 1, 1"},
    [COPY] = {"CUPTI_ACTIVITY_KIND_MEMCPY", WORK_COLUMNS ", bytes, copyKind",
              "?, ?, ?, ?, ?, ?, ?, 1"},
    [POP] = {"NVTX_EVENTS", "start, end, globalTid, text, eventType", "?, ?, ?, ?, 59"},
};
static sqlite3 *database;
static sqlite3_stmt *inserts[GT_COUNT(tables)];

static void check(int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE)
        errx(1, "source: %s", sqlite3_errmsg(database));
}

static void execute(char *sql)
{
    check(sqlite3_exec(database, sql, NULL, NULL, NULL));
    sqlite3_free(sql);
}

#define INSERT(...) \
    insert(event, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void insert(const struct event *event, const uint64_t *numbers, size_t count)
{
    sqlite3_stmt *statement = inserts[event->type];
    sqlite3_bind_int64(statement, 1, (int64_t)(event->start - epoch));
    sqlite3_bind_int64(statement, 2, (int64_t)(event->end - epoch));
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_int64(statement, 3 + (int)i, (int64_t)numbers[i]);
    if (event->type == POP)
        sqlite3_bind_text(statement, 4, event->name, -1, SQLITE_STATIC);
    check(sqlite3_step(statement));
    sqlite3_reset(statement);
    written++;
}

static void take_nsys(const struct event *event)
{
    uint64_t process = (uint64_t)JOB_PID << 24, thread = process | JOB_PID;
    if (event->type == CALL)
        INSERT(thread, event->correlation, JOB_MAX_KERNELS + event->call);
    else if (event->type == POP)
        INSERT(thread);
    else if (event->type == COPY)
        INSERT(process, event->device, event->stream, event->correlation, event->bytes);
    else if (event->type == KERNEL)
        INSERT(process, event->device, event->stream, event->correlation, event->kernel,
               event->grid[0], event->grid[1], event->block, event->registers, event->shared_memory,
               (uint64_t)event->graph << 32 | event->node, written);
}

static void add_string(unsigned id, const char *text)
{
    execute(sqlite3_mprintf("INSERT INTO StringIds VALUES(%u, %Q)", id, text));
}

uint64_t write_nsys(const struct job *job)
{
    epoch = job->epoch;
    remove("source");
    check(sqlite3_open("source", &database));
    execute(sqlite3_mprintf("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                            "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value)"));
    for (unsigned i = 0; i < job->shape->kernels; i++)
        add_string(i, job_kernel_name(i));
    for (unsigned call = 0; call < CALL_COUNT; call++)
        add_string(JOB_MAX_KERNELS + call, job_cuda_calls[call]);
    for (const struct table *table = tables; table < tables + GT_COUNT(tables); table++) {
        if (!table->name)
            continue;
        execute(sqlite3_mprintf("CREATE TABLE %s(%s)", table->name, table->columns));
        char *sql = sqlite3_mprintf("INSERT INTO %s VALUES(%s)", table->name, table->values);
        check(sqlite3_prepare_v2(database, sql, -1, &inserts[table - tables], NULL));
        sqlite3_free(sql);
    }
    job_play(job, take_nsys);
    execute(sqlite3_mprintf("COMMIT"));
    return written;
}
