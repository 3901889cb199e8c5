/* What nvcc's host stubs call, on top of the simulator's driver, which the real runtime refuses. */
#include <cuda.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-identifier-naming,misc-use-internal-linkage)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

static struct {
    const void *stub;
    const char *name;
} kernels[16];
static size_t kernel_count;

void __cudaRegisterFunction(void *, const void *stub, const char *name)
{
    kernels[kernel_count].stub = stub;
    kernels[kernel_count++].name = name;
}

int __cudaGetKernel(const void **kernel, const void *stub)
{
    *kernel = stub;
    return 0;
}

int __cudaLaunchKernel(const void *stub)
{
    CUmodule module;
    CUfunction function;
    size_t i = 0;
    while (kernels[i].stub != stub)
        i++;
    return cuInit(0) || cuModuleLoadData(&module, kernels[i].name) ||
           cuModuleGetFunction(&function, module, kernels[i].name) ||
           cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

#define ALIAS(name, target) [[gnu::alias(#target)]] typeof(target) name
ALIAS(cudaLaunchKernel, __cudaLaunchKernel);

int cudaDeviceSynchronize(void)
{
    return 0;
}

ALIAS(__cudaRegisterFatBinary, cudaDeviceSynchronize);
ALIAS(__cudaRegisterFatBinaryEnd, cudaDeviceSynchronize);
ALIAS(__cudaUnregisterFatBinary, cudaDeviceSynchronize);
ALIAS(__cudaInitModule, cudaDeviceSynchronize);
ALIAS(__cudaPushCallConfiguration, cudaDeviceSynchronize);
ALIAS(__cudaPopCallConfiguration, cudaDeviceSynchronize);
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-identifier-naming,misc-use-internal-linkage)
