/* A small CUDA program that needs no toolkit to build: it loads the driver at run time and has it
 * compile the kernels. So the same binary runs on a GPU and on the simulator. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VALUES = 1 << 20,
    BLOCK = 256,
    STEPS = 1000,
    STEPS_PER_REPORT = 100
};

#define KERNEL(name, arithmetic)                                            \
    ".visible .entry " name "(.param .u64 values, .param .f32 operand) {\n" \
    "  .reg .u32 %r<4>; .reg .u64 %a<3>; .reg .f32 %f<2>;\n"                \
    "  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n" \
    "  mad.lo.u32 %r3, %r0, %r1, %r2;\n"                                    \
    "  ld.param.u64 %a0, [values]; cvta.to.global.u64 %a1, %a0;\n"          \
    "  mad.wide.u32 %a2, %r3, 4, %a1;\n"                                    \
    "  ld.global.f32 %f0, [%a2]; ld.param.f32 %f1, [operand];\n"            \
    "  " arithmetic ".f32 %f0, %f0, %f1;\n"                                 \
    "  st.global.f32 [%a2], %f0; ret;\n}\n"

#define SCALE "_ZN6sample5scaleEPff"
#define SHIFT "_ZN6sample5shiftEPff"

static const char kernels[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n" KERNEL(SCALE, "mul") KERNEL(SHIFT, "add");

static void *driver;

static void *function_named(const char *name)
{
    void *function = dlsym(driver, name);
    if (!function) {
        fprintf(stderr, "sample: the driver has no %s\n", name);
        exit(1);
    }
    return function;
}

static void check(const char *name, int result)
{
    if (result) {
        fprintf(stderr, "sample: %s failed with CUDA error %d\n", name, result);
        exit(1);
    }
}

#define CALL(name, parameters, ...) \
    check(#name, (__extension__(int(*) parameters) function_named(#name))(__VA_ARGS__))

static void launch(void *kernel, unsigned count, uint64_t values, float operand)
{
    void *parameters[] = {&values, &operand};
    CALL(cuLaunchKernel,
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
          void **, void **),
         kernel, count / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, parameters, NULL);
}

int main(void)
{
    static float host[VALUES];
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "sample: %s\n", dlerror());
        return 1;
    }
    int device;
    char name[128];
    void *context, *module, *scale, *shift;
    uint64_t values;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGet, (int *, int), &device, 0);
    CALL(cuDeviceGetName, (char *, int, int), name, sizeof(name), device);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuModuleLoadData, (void **, const void *), &module, kernels);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &scale, module, SCALE);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &shift, module, SHIFT);
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &values, sizeof(host));
    CALL(cuMemsetD8_v2, (uint64_t, unsigned char, size_t), values, 0, sizeof(host));
    CALL(cuMemcpyHtoD_v2, (uint64_t, const void *, size_t), values, host, sizeof(host));
    for (int step = 1; step <= STEPS; step++) {
        launch(scale, VALUES, values, 0.5F);
        launch(shift, VALUES / 4, values, 1.0F);
        if (step % STEPS_PER_REPORT == 0)
            CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), host, values, sizeof(*host));
    }
    CALL(cuMemFree_v2, (uint64_t), values);
    printf("sample: ran %d steps on %s\n", STEPS, name);
    return 0;
}
