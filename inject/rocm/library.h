/* The functions of a rocprofiler-sdk that is already loaded. */
#pragma once

#include "inject/rocm/abi.h"

struct gt_rocp {
    uint32_t version;
    const char *path;
#define GT_ROCP_DECLARE(name, ...) int (*name)(__VA_ARGS__);
    GT_ROCP_FUNCTIONS(GT_ROCP_DECLARE)
#undef GT_ROCP_DECLARE
};

#define GT_ROCP_FILE_NAME "librocprofiler-sdk.so"
#define GT_ROCP_FILE_NAMES GT_ROCP_FILE_NAME, GT_ROCP_FILE_NAME ".1", GT_ROCP_FILE_NAME ".0"
#define GT_ROCP_SUPPORTED "0.4 to 1.x (ROCm 6.2 to 7.x)"

static inline bool gt_rocp_is_supported(uint32_t version)
{
    return version >= GT_ROCP_OLDEST && version < GT_ROCP_TOO_NEW;
}

/* As in "1.0.0". */
struct gt_rocp_version_text {
    char text[16];
};
struct gt_rocp_version_text gt_rocp_show_version(uint32_t version);

/* `inside` is any address in the SDK, which need not be in the global scope. Returns NULL, or the
 * name of a function that it lacks. */
const char *gt_rocp_bind(struct gt_rocp *sdk, const void *inside);
