#include "inject/rocm/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "writer/base/macros.h"

struct gt_rocp_version_text gt_rocp_show_version(uint32_t version)
{
    struct gt_rocp_version_text shown;
    snprintf(shown.text, sizeof(shown.text), "%u.%u.%u", version / 10000, version / 100 % 100,
             version % 100);
    return shown;
}

const char *gt_rocp_bind(struct gt_rocp *sdk, const void *inside)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define ENTRY(name, ...) {"rocprofiler_" #name, offsetof(struct gt_rocp, name)},
        GT_ROCP_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    Dl_info info;
    /* The handle is kept, so that the SDK outlives our threads. */
    void *handle = dladdr(inside, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    sdk->path = handle ? info.dli_fname : "rocprofiler-sdk";
    for (size_t i = 0; i < GT_COUNT(functions); i++) {
        void *address = dlsym(handle ? handle : RTLD_DEFAULT, functions[i].name);
        if (!address)
            return functions[i].name;
        memcpy((char *)sdk + functions[i].offset, (void *)&address, sizeof(address));
    }
    return NULL;
}
