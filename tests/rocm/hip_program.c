/* A program that does not link rocprofiler-sdk. Like HIP, it loads the SDK if it sees a tool, and
 * aborts if it cannot. Then it launches a kernel. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/rocm.h"

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (void *)&address, sizeof(address));
    return address;
}

static void register_with_tools(void)
{
    int (*set_table)(const char *, uint64_t, uint64_t, void **, uint64_t);
    const char *sdk = getenv("ROCPROFILER_REGISTER_LIBRARY");
    if (!sdk && !getenv("ROCP_TOOL_LIBRARIES") && !dlsym(RTLD_DEFAULT, "rocprofiler_configure"))
        return;
    if (!find(RTLD_DEFAULT, "rocprofiler_set_api_table", (void *)&set_table) &&
        !find(dlopen(sdk ? sdk : "librocprofiler-sdk.so", RTLD_LAZY | RTLD_GLOBAL),
              "rocprofiler_set_api_table", (void *)&set_table))
        abort();
    int refused = set_table("hip_compiler", 1, 0, NULL, 0);
    refused += set_table("hip", 1, 0, NULL, 0);
    printf("%d tables were refused\n", refused);
}

/* The argument is a library to load first. */
int main(int argc, char **argv)
{
    void (*dispatch)(const struct sim_operation *);
    if (argc > 1 && !dlopen(argv[1], RTLD_LAZY))
        return 1;
    register_with_tools();
    if (find(RTLD_DEFAULT, "sim_rocm_dispatch", (void *)&dispatch))
        dispatch(&(struct sim_operation){.correlation = 1, .start = 1, .end = 2});
    return 0;
}
