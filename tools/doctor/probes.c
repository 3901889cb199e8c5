#include "tools/doctor/probes.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/cupti/kinds.h"
#include "inject/cupti/layouts.h"
#include "inject/cupti/library.h"
#include "inject/cupti/subscription.h"
#include "inject/stacks/libunwind.h"
#include "tools/cli.h"
#include "tools/doctor/rocm.h"

#define COPY(to, text) snprintf(to, sizeof(to), "%s", text)

/* cuInit alone can take many seconds on a host with eight GPUs. */
enum {
    TIMEOUT_SECONDS = 60
};

struct driver {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuGetErrorName)(int result, const char **name);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGetName)(char *name, int size, int device);
};

static void find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (void *)&address, sizeof(address));
}

static bool load_driver(struct driver *driver, struct gt_probe *found)
{
    struct link_map *map;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&map)) {
        COPY(found->problem, dlerror());
        return false;
    }
    if (!realpath(map->l_name, found->path))
        COPY(found->path, map->l_name);
#define FIND(name) find_function(library, #name, (void *)&driver->name)
    FIND(cuInit);
    FIND(cuDriverGetVersion);
    FIND(cuGetErrorName);
    FIND(cuDeviceGetCount);
    FIND(cuDeviceGetName);
#undef FIND
    if (!driver->cuInit)
        COPY(found->problem, "it has no cuInit");
    return driver->cuInit;
}

static void probe_driver(struct gt_probes *probes)
{
    struct gt_driver_probe *probe = &probes->driver;
    struct driver driver;
    const char *name = NULL;
    if (!load_driver(&driver, &probe->found))
        return;
    if (driver.cuDriverGetVersion)
        driver.cuDriverGetVersion(&probe->cuda_version);
    probe->init_result = driver.cuInit(0);
    if (driver.cuGetErrorName && !driver.cuGetErrorName(probe->init_result, &name) && name)
        COPY(probe->init_name, name);
    if (!probe->init_result && driver.cuDeviceGetCount)
        driver.cuDeviceGetCount(&probe->device_count);
    if (!probe->init_result && driver.cuDeviceGetName)
        driver.cuDeviceGetName(probe->device, sizeof(probe->device) - 1, 0);
}

static void ignore_event(void *user, int domain, uint32_t id, const void *event)
{
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *size = GT_MIB(1);
    *buffer = calloc(1, *size);
    *max_records = 0;
}

static void free_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    free(buffer);
}

static enum gt_kind_trial try_kind(const struct gt_cupti *cupti, int kind)
{
    if (kind == GT_CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER ||
        kind == GT_CUPTI_ACTIVITY_KIND_PC_SAMPLING ||
        kind == GT_CUPTI_ACTIVITY_KIND_DEVICE_GRAPH_TRACE)
        return GT_KIND_NEEDS_PROGRAM;
    return cupti->ActivityEnable(kind) ? GT_KIND_REFUSED : GT_KIND_ACCEPTED;
}

static void try_capture(struct gt_cupti_probe *probe, struct gt_cupti *cupti,
                        const struct gt_settings *settings)
{
    int result =
        gt_cupti_subscribe(cupti, settings->subscribers == GT_SUBSCRIBERS_SEVERAL, ignore_event);
    if (!result)
        result = cupti->ActivityRegisterCallbacks(lend_buffer, free_buffer);
    probe->start_result = result;
    if (result) {
        COPY(probe->start_name, gt_cupti_result_name(cupti, result));
        return;
    }
    struct gt_kind_set kinds = gt_kinds_parse(settings->kinds);
    gt_kinds_add_newer(&kinds, gt_cupti_release_for(probe->version));
    for (int kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        if (kinds.has[kind])
            probe->kinds[kind] = (uint8_t)try_kind(cupti, kind);
}

static void probe_cupti(struct gt_probes *probes)
{
    static struct gt_cupti cupti;
    struct gt_cupti_probe *probe = &probes->cupti;
    struct driver driver;
    /* The search goes by the driver that is in the process. */
    bool has_driver = !probes->driver.found.death[0] && load_driver(&driver, &(struct gt_probe){0});
    if (!gt_cupti_open(&cupti, probes->settings->libcupti, probes->program, probe->found.problem,
                       sizeof(probe->found.problem)))
        return;
    COPY(probe->found.path, cupti.path);
    if (cupti.GetVersion(&cupti.version))
        return;
    probe->version = cupti.version;
    if (has_driver && gt_cupti_release_for(cupti.version) && !driver.cuInit(0))
        try_capture(probe, &cupti, probes->settings);
}

static void probe_library(struct gt_probes *probes)
{
    void *library = dlopen(probes->library.path, RTLD_NOW);
    if (!library || !dlsym(library, "InitializeInjection") ||
        !dlsym(library, "InitializeInjectionNvtx2"))
        COPY(probes->library.problem, dlerror());
}

static void probe_samples(struct gt_probes *probes)
{
    constexpr uint64_t USUAL_RATE = 999;
    struct gt_settings settings = *probes->settings;
    if (!settings.cpu_hz)
        settings.cpu_hz = USUAL_RATE;
    probes->samples.granted = gt_cpu_event_negotiate(&settings, &probes->samples.event);
    probes->samples.can_unwind = gt_libunwind_open(GT_LIBUNWIND_REMOTE, probes->library.path);
}

static void run_in_child(void (*probe)(struct gt_probes *), struct gt_probes *probes,
                         struct gt_probe *found)
{
    int status;
    pid_t child = fork();
    if (!child) {
        /* No profiler is let in, and nothing that a library prints mixes with the findings. */
        unsetenv("CUDA_INJECTION64_PATH");
        unsetenv(GT_CPU_HZ_VARIABLE);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(TIMEOUT_SECONDS);
        probe(probes);
        _exit(0);
    }
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        gt_die("cannot run a child process: %s", strerror(errno));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        snprintf(found->death, sizeof(found->death), "hung for %d s", TIMEOUT_SECONDS);
    else if (WIFSIGNALED(status))
        snprintf(found->death, sizeof(found->death), "crashed (%s)", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        snprintf(found->death, sizeof(found->death), "exited with status %d", WEXITSTATUS(status));
}

void gt_run_probes(struct gt_probes *probes)
{
    /* What a child found before it died is kept. */
    struct gt_probes *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    gt_check_memory(shared != MAP_FAILED);
    signal(SIGCHLD, SIG_DFL);
    *shared = *probes;
    run_in_child(probe_library, shared, &shared->library);
    run_in_child(probe_driver, shared, &shared->driver.found);
    run_in_child(probe_cupti, shared, &shared->cupti.found);
    run_in_child(probe_samples, shared, &shared->samples.found);
    run_in_child(gt_probe_rocm, shared, &shared->rocm.found);
    *probes = *shared;
    munmap(shared, sizeof(*shared));
}
