#include "tools/control/injection.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>

#include "inject/rocm/tool_list.h"
#include "tools/cli.h"

#define LIBRARY "libgtinject.so"

void gt_find_inject_library(char path[PATH_MAX])
{
    static const char *const folders[] = {GT_BIN_TO_LIB, "../inject", "."};
    char self[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        gt_die("cannot tell where gtrace is installed: %s", strerror(errno));
    const char *home = dirname(self);
    for (size_t i = 0; i < GT_COUNT(folders); i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s/" LIBRARY, home, folders[i]);
        if (realpath(candidate, path))
            return;
    }
    gt_die("cannot find " LIBRARY " in %s/" GT_BIN_TO_LIB, home);
}

void gt_set_variable(const char *name, const char *value)
{
    gt_check_memory(!setenv(name, value, 1));
}

static void append_to_variable(const char *name, const char *item)
{
    const char *old = getenv(name);
    char *value;
    gt_check_memory(asprintf(&value, "%s%s%s", old ? old : "", old && *old ? ":" : "", item) >= 0);
    gt_set_variable(name, value);
    free(value);
}

void gt_set_injection_variables(const char *library, bool preload)
{
    static const char *const variables[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};
    for (size_t i = 0; i < GT_COUNT(variables); i++)
        gt_set_variable(variables[i], library);
    char *tools = gt_rocp_tools_with(getenv(GT_ROCP_TOOLS_VARIABLE), library);
    if (tools)
        gt_set_variable(GT_ROCP_TOOLS_VARIABLE, tools);
    free(tools);
    /* LD_PRELOAD has no way to quote its separators. */
    if (!preload || strpbrk(library, " :")) {
        if (!getenv(GT_ROCP_SDK_VARIABLE))
            gt_set_variable(GT_ROCP_SDK_VARIABLE, library);
        return;
    }
    append_to_variable("LD_PRELOAD", library);
    /* A program built with AddressSanitizer would otherwise refuse to start. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}
