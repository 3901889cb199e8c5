/* The stand-in's side of the tool interface: finding tools, and what they may call. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/rocm_state.h"
#include "writer/base/bytes.h"

/* Nobody includes a header for these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    MAX_TOOLS = 4,
    MAX_AGENTS = 16,
    REFUSED = 1
};

struct result {
    size_t size;
    int (*initialize)(void *finalize_early, void *data);
    void (*finalize)(void *data);
    void *data;
};
typedef struct result *configure(uint32_t version, const char *text, uint32_t priority,
                                 void *client);

uint32_t sim_rocm_version = 10000;
struct sim_context sim_contexts[SIM_CONTEXTS];
unsigned sim_context_count;
const char *const sim_hip_names[] = {
    "hipDeviceSynchronize", "hipFree",        "hipGetDevice",         "hipGetLastError",
    "hipLaunchKernel",      "hipMalloc",      "hipMemcpyAsync",       "hipGraphLaunch",
    "hipStreamCreate",      "hipEventRecord", "hipStreamSynchronize", NULL};

static struct tool {
    configure *configure;
    struct result result;
} tools[MAX_TOOLS];
static unsigned tool_count;
static bool configuring, finalizes_late;
static atomic_bool finalized;
alignas(8) static uint8_t agents[MAX_AGENTS][312];
static unsigned agent_count;

static bool refuses(const char *function)
{
    static const char *_Atomic refused;
    if (finalized)
        errx(1, "%s was called after finalisation", function);
    if (configuring)
        refused = getenv("SIM_ROCM_REFUSE");
    return refused && !strcmp(function + strlen("rocprofiler_"), refused);
}

/* Services can be set up only while a tool is being initialised. */
#define CHECK(fine)                                   \
    if (refuses(__func__) || !configuring || !(fine)) \
    return REFUSED

static struct sim_context *context_of(uint64_t handle)
{
    if (!handle || handle > sim_context_count)
        errx(1, "no such context or buffer");
    return &sim_contexts[handle - 1];
}

static void do_nothing(void)
{
}

/* A caller's arguments do no harm to a function that takes none. */
static void (*unless_mute(void (*callback)(void)))(void)
{
    return getenv("SIM_ROCM_MUTE") ? do_nothing : callback;
}
#define UNLESS_MUTE(callback) ((typeof(callback))unless_mute((void (*)(void))(callback)))

static uint64_t bits_of(const uint32_t *operations, size_t count)
{
    uint64_t bits = count ? 0 : UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)1 << operations[i];
    return bits;
}

static void choose_version(void)
{
    const char *version = getenv("SIM_ROCM");
    if (version)
        sim_rocm_version = (uint32_t)strtoul(version, NULL, 10);
}

int rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch)
{
    choose_version();
    *major = sim_rocm_version / 10000;
    *minor = sim_rocm_version / 100 % 100;
    *patch = sim_rocm_version % 100;
    return 0;
}

int rocprofiler_create_context(uint64_t *context)
{
    CHECK(!*context && sim_context_count < SIM_CONTEXTS);
    *context = ++sim_context_count;
    return 0;
}

int rocprofiler_start_context(uint64_t context)
{
    if (refuses(__func__))
        return REFUSED;
    context_of(context)->active = true;
    return 0;
}

int rocprofiler_stop_context(uint64_t context)
{
    return refuses(__func__) || !atomic_exchange(&context_of(context)->active, false);
}

int rocprofiler_create_buffer(uint64_t context, size_t bytes, size_t watermark, int policy,
                              sim_on_records *callback, void *data, uint64_t *buffer)
{
    CHECK(!*buffer && policy == 2);
    context_of(context)->buffer = sim_buffer_create(bytes, watermark, UNLESS_MUTE(callback));
    *buffer = context;
    return 0;
}

int rocprofiler_flush_buffer(uint64_t buffer)
{
    if (refuses(__func__))
        return REFUSED;
    sim_buffer_flush(context_of(buffer)->buffer);
    return 0;
}

int rocprofiler_at_internal_thread_create(void (*before)(int, void *), void (*after)(int, void *),
                                          int whose, void *data)
{
    if (!whose || whose & 1)
        sim_thread_hooks = (struct sim_thread_hooks){before, after, data};
    return 0;
}

int rocprofiler_create_callback_thread(uint64_t *thread)
{
    CHECK(true);
    *thread = 1;
    return 0;
}

int rocprofiler_assign_callback_thread(uint64_t buffer, uint64_t thread)
{
    CHECK(context_of(buffer)->buffer && thread == 1);
    return 0;
}

int rocprofiler_configure_buffer_tracing_service(uint64_t context, uint32_t kind,
                                                 const uint32_t *operations, size_t count,
                                                 uint64_t buffer)
{
    CHECK(kind < (sim_rocm_version >= 600 ? 20 : 15) && buffer == context);
    context_of(context)->buffered[kind] = bits_of(operations, count);
    return 0;
}

int rocprofiler_configure_callback_tracing_service(uint64_t context, uint32_t kind,
                                                   const uint32_t *operations, size_t count,
                                                   void (*callback)(void), void *data)
{
    CHECK(kind < (sim_rocm_version >= 10000 ? 22 : 14));
    context_of(context)->followed[kind] = bits_of(operations, count);
    context_of(context)->on_event[kind] = UNLESS_MUTE(callback);
    return 0;
}

int rocprofiler_configure_external_correlation_id_request_service(
    uint64_t context, const uint32_t *kinds, size_t count, sim_on_request *callback, void *data)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(kinds[i] < (sim_rocm_version >= 600 ? 16 : 13));
        context_of(context)->requested[kinds[i]] = true;
    }
    context_of(context)->on_request = UNLESS_MUTE(callback);
    return 0;
}

int rocprofiler_query_buffer_tracing_kind_operation_name(uint32_t kind, uint32_t operation,
                                                         const char **name, uint64_t *length)
{
    CHECK(kind == SIM_HIP_KIND && operation < GT_COUNT(sim_hip_names) - 1);
    *name = sim_hip_names[operation];
    *length = strlen(*name);
    return 0;
}

static size_t agent_size(void)
{
    return sim_rocm_version >= 10000 ? 312 : sim_rocm_version >= 600 ? 304 : 296;
}

int rocprofiler_query_available_agents(int version,
                                       int (*callback)(int, const void **, size_t, void *),
                                       size_t size, void *data)
{
    const void *pointers[MAX_AGENTS];
    CHECK(version == 1 && size <= agent_size());
    for (unsigned i = 0; i < agent_count; i++) {
        gt_store(agents[i], 8, agent_size());
        pointers[i] = agents[i];
    }
    return callback(version, pointers, agent_count, data);
}

/* A GPU has an MI350X's figures. */
void sim_rocm_add_agent(const struct sim_agent *agent, const char *product)
{
    static const uint64_t bank[] = {1, 8192 | 2000ull << 32, 309220868096};
    static const struct {
        unsigned offset, value;
    } figures[] = {{28, 1}, {52, 160}, {64, 64}, {72, 256}, {100, 90500}, {160, 32}, {168, 1024}};
    if (agent_count == MAX_AGENTS)
        errx(1, "too many agents");
    uint8_t *to = agents[agent_count++];
    gt_store(to + 8, 8, agent->handle);
    gt_store(to + 16, 4, agent->is_gpu ? 2 : 1);
    for (size_t i = 0; agent->is_gpu && i < GT_COUNT(figures); i++)
        gt_store(to + figures[i].offset, 4, figures[i].value);
    gt_store(to + 192, 8, agent->gpu_id);
    gt_store(to + 224, 8, (uintptr_t)bank);
    gt_store(to + 248, 8, (uintptr_t)"gfx950");
    gt_store(to + 264, 8, (uintptr_t)strdup(product));
    gt_store(to + 288, 4, agent->ordinal);
}

static void add_tool(void *library)
{
    configure *function;
    void *address = dlsym(library, "rocprofiler_configure");
    memcpy((void *)&function, (void *)&address, sizeof(address));
    for (unsigned i = 0; i < tool_count; i++)
        if (tools[i].configure == function)
            return;
    if (function && tool_count < MAX_TOOLS)
        tools[tool_count++].configure = function;
}

static void load_tool(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        errx(1, "%s", dlerror());
    add_tool(library);
}

/* Like the real one, it drops what follows a list's last colon, and dies of a bad path. */
static void find_tools(void)
{
    const char *given = getenv("ROCP_TOOL_LIBRARIES");
    char *list = strdup(given ? given : "");
    if (*list && !strchr(list, ':'))
        load_tool(list);
    for (char *path = list, *colon; (colon = strchr(path, ':')); path = colon + 1) {
        *colon = '\0';
        if (*path)
            load_tool(path);
    }
    free(list);
    add_tool(RTLD_DEFAULT);
}

static void finalize(void)
{
    sim_rocm_hold(false);
    for (unsigned i = 0; i < sim_context_count; i++)
        sim_contexts[i].active = false;
    for (unsigned i = 0; i < tool_count; i++)
        if (tools[i].result.finalize)
            tools[i].result.finalize(tools[i].result.data);
    finalized = true;
}

[[gnu::destructor]] static void finalize_late(void)
{
    if (finalizes_late)
        finalize();
}

static void after_fork(void)
{
    for (unsigned i = 0; i < sim_context_count; i++)
        if (sim_contexts[i].buffer)
            sim_buffer_after_fork(sim_contexts[i].buffer);
}

void sim_rocm_await_delivery(void)
{
    for (unsigned i = 0; i < sim_context_count; i++)
        if (sim_contexts[i].buffer)
            sim_buffer_await_handover(sim_contexts[i].buffer);
}

void sim_rocm_initialize(bool is_late)
{
    choose_version();
    finalizes_late = is_late;
    if (!is_late)
        atexit(finalize);
    find_tools();
    configuring = true;
    for (unsigned i = 0; i < tool_count; i++) {
        uint64_t client[3] = {};
        const struct result *result = tools[i].configure(sim_rocm_version, "stand-in", i, client);
        if (result)
            tools[i].result = *result;
    }
    for (unsigned i = 0; i < tool_count; i++)
        if (tools[i].result.initialize)
            tools[i].result.initialize(NULL, tools[i].result.data);
    configuring = false;
    pthread_atfork(NULL, NULL, after_fork);
}

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                              uint64_t count)
{
    static bool is_initialized;
    if (!is_initialized)
        sim_rocm_initialize(false);
    is_initialized = true;
    return 0;
}
