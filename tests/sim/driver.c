/* A stand-in libcuda.so.1: the injection loader, and enough of the API for the sample. Kernels
 * take time on an imaginary GPU, but do not run. */
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim.h"

enum {
    TICK = 32,
    LAUNCH_LATENCY = 4000,
    MAX_FUNCTIONS = 64
};

static const struct sim_tracer *_Atomic tracer;
static uint64_t injection_cpu_ns;
static atomic_uint last_correlation;
/* Of the runtime call that is under way, which the driver calls beneath it share. */
[[gnu::tls_model("initial-exec")]] static thread_local uint32_t runtime_correlation;
static _Atomic uint64_t gpu_busy_until;

void sim_attach(const struct sim_tracer *attached)
{
    tracer = attached;
}

const struct sim_tracer *sim_tracer(void)
{
    return tracer;
}

uint64_t sim_injection_cpu_ns(void)
{
    return injection_cpu_ns;
}

/* Like the real driver: a bad path is ignored, and a hook that returns 0 is unloaded. */
static void load_injection(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*hook)(void) = NULL;
    if (!library)
        return;
    *(void **)&hook = dlsym(library, "InitializeInjection");
    if (!hook || !hook())
        dlclose(library);
}

CUresult cuInit(unsigned flags)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pid_t initialised_in;
    pthread_mutex_lock(&lock);
    if (initialised_in != getpid()) {
        initialised_in = getpid();
        uint64_t before = sim_clock(CLOCK_THREAD_CPUTIME_ID);
        load_injection();
        injection_cpu_ns = sim_clock(CLOCK_THREAD_CPUTIME_ID) - before;
        if (tracer)
            tracer->after_init();
    }
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static struct sim_operation enter(const char *name)
{
    uint32_t correlation = runtime_correlation ? runtime_correlation : ++last_correlation;
    if (tracer)
        tracer->announce(name, correlation, true);
    return (struct sim_operation){
        .name = name, .start = sim_clock(CLOCK_REALTIME), .correlation = correlation};
}

static CUresult leave(struct sim_operation call)
{
    call.end = sim_clock(CLOCK_REALTIME);
    if (tracer) {
        tracer->operation(&call);
        tracer->announce(call.name, call.correlation, false);
    }
    return CUDA_SUCCESS;
}

static void run_on_gpu(struct sim_operation call, struct sim_operation work, uint64_t duration)
{
    uint64_t seed = call.correlation, busy_until = gpu_busy_until;
    duration += sim_random(&seed) % (duration / 16 + 1);
    work.correlation = call.correlation;
    do {
        uint64_t ready = call.start + LAUNCH_LATENCY;
        work.start = ((ready > busy_until ? ready : busy_until) / TICK + 30) * TICK;
        work.end = work.start + duration / TICK * TICK;
    } while (!atomic_compare_exchange_weak(&gpu_busy_until, &busy_until, work.end));
    if (tracer)
        tracer->operation(&work);
}

static CUresult wait_and_leave(struct sim_operation call)
{
    sim_sleep_until(CLOCK_REALTIME, gpu_busy_until);
    return leave(call);
}

static void *memory_at(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return leave(enter(__func__));
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    snprintf(name, (size_t)size, "gtrace simulator");
    return leave(enter(__func__));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    struct sim_operation call = enter(__func__);
    *context = (CUcontext)&gpu_busy_until;
    if (tracer)
        tracer->operation(&(struct sim_operation){SIM_CONTEXT, .correlation = call.correlation});
    return leave(call);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    return wait_and_leave(enter(__func__));
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return leave(enter(__func__));
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = (CUcontext)&gpu_busy_until;
    return leave(enter(__func__));
}

int cuProfilerStart(void)
{
    return leave(enter(__func__));
}

int cuProfilerStop(void)
{
    return leave(enter(__func__));
}

CUresult cuCtxSynchronize(void)
{
    return wait_and_leave(enter(__func__));
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = (CUmodule)image;
    return leave(enter(__func__));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    static char *names[MAX_FUNCTIONS];
    static atomic_uint count;
    unsigned index = count++;
    if (index >= MAX_FUNCTIONS || !strstr((const char *)module, name))
        return CUDA_ERROR_NOT_FOUND;
    *function = (CUfunction)(names[index] = strdup(name));
    return leave(enter(__func__));
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    struct sim_operation call = enter(__func__);
    *address = (uintptr_t)calloc(1, size);
    return leave(call);
}

CUresult cuMemFree(CUdeviceptr address)
{
    struct sim_operation call = enter(__func__);
    free(memory_at(address));
    return wait_and_leave(call);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    struct sim_operation call = enter(__func__);
    run_on_gpu(call, (struct sim_operation){SIM_COPY_IN, .bytes = size}, 1000 + size / 12);
    memcpy(memory_at(to), from, size);
    return wait_and_leave(call);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    struct sim_operation call = enter(__func__);
    run_on_gpu(call, (struct sim_operation){SIM_COPY_OUT, .bytes = size}, 1000 + size / 12);
    memcpy(to, memory_at(from), size);
    return wait_and_leave(call);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size)
{
    struct sim_operation call = enter(__func__);
    run_on_gpu(call, (struct sim_operation){SIM_SET, .bytes = size}, 1000 + size / 900);
    memset(memory_at(to), value, size);
    return leave(call);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    struct sim_operation call = enter(__func__);
    struct sim_operation kernel = {SIM_KERNEL, (const char *)function,
                                   .grid = {grid_x, grid_y, grid_z},
                                   .block = {block_x, block_y, block_z}};
    run_on_gpu(call, kernel, 1500 + (uint64_t)grid_x * grid_y * grid_z * 3);
    return leave(call);
}

int sim_runtime_launch(void *function)
{
    struct sim_operation call = enter("cudaLaunchKernel_v7000");
    runtime_correlation = call.correlation;
    cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    runtime_correlation = 0;
    return leave(call);
}
