#include "inject/rocm/finder.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inject/rocm/library.h"
#include "inject/rocm/tool_list.h"
#include "writer/base/macros.h"

static void *entry_in(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    void *entry = library ? dlsym(library, GT_ROCP_ENTRY) : NULL;
    /* This or another copy of our library would only ask us again. */
    return entry && !dlsym(library, "InitializeInjection") ? entry : NULL;
}

/* An SDK in HIP's own folder is of the same release, so any of its names will do. */
static void *entry_beside(const void *caller)
{
    static const char *const names[] = {GT_ROCP_FILE_NAMES};
    Dl_info info;
    const char *slash = dladdr(caller, &info) ? strrchr(info.dli_fname, '/') : NULL;
    void *entry = NULL;
    for (size_t i = 0; slash && !entry && i < GT_COUNT(names); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%.*s/%s", (int)(slash - info.dli_fname), info.dli_fname,
                 names[i]);
        entry = entry_in(path);
    }
    return entry;
}

gt_rocp_set_api_table *gt_rocp_find_entry(const void *caller)
{
    const char *chosen = secure_getenv(GT_ROCP_SDK_VARIABLE);
    void *entry = dlsym(RTLD_NEXT, GT_ROCP_ENTRY);
    if (!entry && chosen && *chosen)
        entry = entry_in(chosen);
    if (!entry)
        entry = entry_beside(caller);
    if (!entry)
        entry = entry_in(GT_ROCP_FILE_NAME);
    gt_rocp_set_api_table *function;
    memcpy((void *)&function, (void *)&entry, sizeof(entry));
    return function;
}
