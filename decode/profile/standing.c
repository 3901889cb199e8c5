#include "decode/profile/standing.h"

#include <fnmatch.h>

#include "decode/analysis/naming.h"

/* Shell patterns, with spaces between. A module's pattern is for its file name. */
struct rules {
    const char *functions, *files, *modules;
};

static const struct rules plumbing = {
    "_start __libc_start_* cuda[A-Z]* cu[A-Z]* hip[A-Z]* __cuda* __hip* libcudart_static_* "
    "*__device_stub_* __wrapper__device_stub_* _Py* Py[A-Z_]*",
    "*.cudafe1.stub.c",
    "libgtinject.so* libcuda.so* libcudart* libcupti* libnvidia-* libamdhip64* libhsa-* "
    "librocprofiler* libc.so* libc-2* libpthread* ld-linux* linux-vdso* libffi* python python[23]* "
    "libpython*",
};

static const struct rules frameworks = {
    "std::* __gnu_cxx::* at::* c10::* c10d::* torch::* pybind11::* thrust::* cub::* cutlass::* "
    "Kokkos::* RAJA::* xla::* tensorflow::* cublas* cudnn* cufft* curand* cusolver* cusparse* "
    "nccl*",
    "*/usr/include/* */include/c++/* */usr/local/cuda*/include/* /opt/rocm*/include/* <frozen* "
    "*-packages/torch/* *-packages/triton/* *-packages/jax*/* *-packages/tensorflow/* "
    "*-packages/keras/* *-packages/cupy*/* *-packages/numba*/* *-packages/cuda/* "
    "*-packages/nvidia/* *-packages/numpy/* *-packages/pycuda/* *-packages/warp/* "
    "*/torchinductor_*/* <eval_with_key>*",
    "libtorch* libc10* libtensorflow* libcublas* libcudnn* libcufft* libcurand* libcusolver* "
    "libcusparse* libcutensor* libnccl* libnvinfer* libnvrtc* libnvshmem* librccl* librocblas* "
    "libhipblas* libMIOpen* libstdc++* libc++* libgomp* libomp* libgcc_s* libm.so* "
    "__triton_launcher*",
};

static bool matches(const char *patterns, const char *text)
{
    for (const char *at = patterns, *end; *text && *at; at = end + strspn(end, " ")) {
        char pattern[64] = "";
        end = strchrnul(at, ' ');
        memcpy(pattern, at, GT_MIN((size_t)(end - at), sizeof(pattern) - 1));
        if (!fnmatch(pattern, text, 0))
            return true;
    }
    return false;
}

static bool follows(const struct rules *rules, const char *function, const char *file,
                    const char *module)
{
    return (*module && matches(rules->functions, function)) || matches(rules->files, file) ||
           matches(rules->modules, basename(module));
}

static bool is_installed_library(const char *file, const char *module)
{
    if (*module)
        return matches("/usr/lib/* /usr/lib64/* /lib/* /lib64/* */lib/python3* *-packages/*",
                       module);
    /* A model may well be an installed package, so of those only the listed ones are passed. */
    return matches("*/lib/python3* */lib64/python3*", file) && !strstr(file, "-packages/");
}

enum gt_standing gt_standing_of(const char *function, const char *file, const char *module,
                                const struct gt_filter *skipped)
{
    if ((!*file && !*module) || follows(&plumbing, function, file, module))
        return GT_PLUMBING;
    if (follows(&frameworks, function, file, module) || is_installed_library(file, module) ||
        (skipped && (gt_matches_patterns(skipped, function) || gt_matches_patterns(skipped, file) ||
                     gt_matches_patterns(skipped, basename(module)))))
        return GT_FRAMEWORK;
    return *function ? GT_USER_CODE : GT_UNNAMED_CODE;
}
