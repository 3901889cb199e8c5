#include "tools/control/injection.h"

#include <stdio.h>
#include <stdlib.h>

#include "inject/rocm/tool_list.h"
#include "tools/cli.h"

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
