// CUDA programs whose GPU work is known. Each prints, as JSON, what only it can know.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(call) check((call), #call)

static void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
        exit(1);
    }
}

__global__ void empty()
{
}

template <int Tag> __global__ void spin(long long cycles)
{
    for (long long began = clock64(); clock64() - began < cycles;)
        continue;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// On each of 4 streams: a copy in, a fill, 250 kernels with grid_x = its number + 1, a copy out.
static void streams()
{
    const size_t size = 1 << 20;
    for (unsigned number = 0; number < 4; number++) {
        cudaStream_t stream = new_stream();
        void *host, *device;
        CHECK(cudaMallocHost(&host, size));
        CHECK(cudaMalloc(&device, size));
        CHECK(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(device, 7, size, stream));
        for (int i = 0; i < 250; i++)
            spin<0><<<number + 1, 32, 0, stream>>>(20000);
        CHECK(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream));
    }
    CHECK(cudaDeviceSynchronize());
    puts("null");
}

// 8 threads launch 500 kernels each, and end before the process does.
static void threads()
{
    std::vector<std::thread> workers;
    long ids[8];
    for (long &id : ids)
        workers.emplace_back([&id] {
            id = syscall(SYS_gettid);
            cudaStream_t stream = new_stream();
            for (int i = 0; i < 500; i++)
                empty<<<1, 1, 0, stream>>>();
            CHECK(cudaGetLastError());
            CHECK(cudaStreamSynchronize(stream));
        });
    for (size_t i = 0; i < workers.size(); i++) {
        workers[i].join();
        printf("%c%ld", i ? ',' : '[', ids[i]);
    }
    puts("]");
}

// A graph of 20 kernels, launched 50 times.
static void graphs()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (unsigned node = 0; node < 20; node++)
        spin<0><<<node + 1, 32, 0, stream>>>(2000);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&instance, graph, 0));
    for (int i = 0; i < 50; i++)
        CHECK(cudaGraphLaunch(instance, stream));
    CHECK(cudaStreamSynchronize(stream));
    puts("null");
}

// 100 kernels before each of two resets.
static void reset()
{
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100; i++)
            empty<<<1, 1>>>();
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
    puts("null");
}

// Prints the nanoseconds between the CUDA events around each spin<1>.
static void durations()
{
    cudaEvent_t before, after;
    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    spin<1><<<2, 1>>>(1); // loads the kernel; its grid tells it from the measured ones
    for (int i = 0; i < 12; i++) {
        float milliseconds;
        spin<0><<<1, 1>>>(4000000); // keeps the GPU busy, so that launching adds no time
        CHECK(cudaEventRecord(before));
        spin<1><<<1, 1>>>(100000LL << i / 2);
        CHECK(cudaEventRecord(after));
        CHECK(cudaEventSynchronize(after));
        CHECK(cudaEventElapsedTime(&milliseconds, before, after));
        printf("%c%.0f", i ? ',' : '[', milliseconds * 1e6);
    }
    puts("]");
}

// Exits while most of 100 kernels are still queued.
static void unsynchronised()
{
    for (int i = 0; i < 100; i++)
        spin<0><<<1, 1>>>(1000000);
    puts("null");
}

// Resets the device while most of 100 kernels are still queued.
static void busy_reset()
{
    unsynchronised();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceReset());
}

// After a burst of quick kernels it always has a slow one in flight, and prints its count of
// finished ones until it is killed.
static void endless()
{
    cudaEvent_t done[2];
    for (cudaEvent_t &event : done)
        CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 3000; i++)
        empty<<<1, 1>>>();
    for (long launched = 0;; launched++) {
        spin<0><<<1, 1>>>(10000000);
        CHECK(cudaEventRecord(done[launched % 2]));
        CHECK(cudaEventSynchronize(done[(launched + 1) % 2]));
        printf("%ld\n", launched);
        fflush(stdout);
    }
}

// 20 `step` ranges of 30 kernels, 3 copies and a fill, with most other things that CUPTI can
// record. The profiler API brackets steps 5 to 7. Nothing waits for a step's work before the next
// begins.
static void training()
{
    const size_t size = 1 << 16;
    static char pageable[size];
    cudaStream_t compute = new_stream(), side = new_stream();
    cudaEvent_t ready;
    void *weights, *scratch;
    CHECK(cudaEventCreate(&ready));
    CHECK(cudaMalloc(&weights, size));
    for (unsigned step = 0; step < 20; step++) {
        if (step == 5)
            CHECK(cudaProfilerStart());
        nvtxRangePushA("step");
        CHECK(cudaMallocAsync(&scratch, size, compute));
        CHECK(cudaMemcpyAsync(scratch, pageable, size, cudaMemcpyHostToDevice, compute));
        CHECK(cudaMemcpyAsync(weights, scratch, size, cudaMemcpyDeviceToDevice, compute));
        CHECK(cudaMemcpyAsync(pageable, weights, 4, cudaMemcpyDeviceToHost, compute));
        CHECK(cudaMemsetAsync(scratch, 0, size, compute));
        nvtxRangePushA("forward");
        for (unsigned layer = 0; layer < 20; layer++)
            spin<0><<<layer % 4 + 1, 64, 0, compute>>>(20000);
        nvtxRangePop();
        CHECK(cudaEventRecord(ready, compute));
        CHECK(cudaStreamWaitEvent(side, ready));
        for (int i = 0; i < 10; i++)
            spin<1><<<step + 1, 32, 0, side>>>(50000);
        CHECK(cudaLaunchHostFunc(side, [](void *) {}, nullptr));
        CHECK(cudaFreeAsync(scratch, compute));
        nvtxRangePop();
        if (step == 7)
            CHECK(cudaProfilerStop());
    }
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFree(weights));
    puts("null");
}

// After 10 quick kernels, one that takes about 10 s. It prints once that one is launched.
static void stuck()
{
    spin<1><<<1, 1>>>(1); // loading a kernel would wait for the others
    for (int i = 0; i < 9; i++)
        empty<<<1, 1>>>();
    nvtxRangePushA("waiting");
    spin<1><<<2, 1>>>(20000000000);
    puts("null");
    fflush(stdout);
    CHECK(cudaDeviceSynchronize());
}

// 100 kernels on each side of a fork whose child exits in the ordinary way.
static void forks()
{
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100; i++)
            empty<<<1, 1>>>();
        int status = 0;
        if (!round && !fork())
            exit(0);
        if (!round && (wait(&status) < 0 || status))
            exit(1);
    }
    CHECK(cudaDeviceSynchronize());
    puts("null");
}

__global__ void failing()
{
    __trap();
}

// 100 kernels, and then one that breaks the context.
static void fault()
{
    for (int i = 0; i < 100; i++)
        empty<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    failing<<<1, 1>>>();
    printf("%d\n", cudaDeviceSynchronize());
    exit(0);
}

// Prints the nanoseconds per launch of an empty kernel.
static void launches()
{
    const int count = 200000;
    std::chrono::duration<double, std::nano> took{};
    for (int round_size : {count / 10, count}) {
        auto began = std::chrono::steady_clock::now();
        for (int i = 0; i < round_size; i++)
            empty<<<1, 1>>>();
        CHECK(cudaDeviceSynchronize());
        took = std::chrono::steady_clock::now() - began;
    }
    printf("%.1f\n", took.count() / count);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } programs[] = {
        {"streams", streams},   {"threads", threads},     {"graphs", graphs},
        {"reset", reset},       {"durations", durations}, {"unsynchronised", unsynchronised},
        {"endless", endless},   {"launches", launches},   {"busy_reset", busy_reset},
        {"training", training}, {"stuck", stuck},         {"forks", forks},
        {"fault", fault},
    };
    for (const auto &program : programs) {
        if (argc == 2 && !strcmp(argv[1], program.name)) {
            program.run();
            CHECK(cudaGetLastError());
            return 0;
        }
    }
    fputs("usage: programs NAME\n", stderr);
    return 2;
}
