#include "inject/stacks/libunwind.h"

#include <dlfcn.h>
#include <stdio.h>

#ifdef __aarch64__
#define ARCHITECTURE "aarch64"
#else
#define ARCHITECTURE "x86_64"
#endif

static const char *const sonames[] = {
    [GT_LIBUNWIND_LOCAL] = "libunwind.so.8",
    [GT_LIBUNWIND_REMOTE] = "libunwind-" ARCHITECTURE ".so.8",
};

static void *open_beside(const char *neighbour, const char *prefix, const char *soname)
{
    char path[PATH_MAX];
    const char *slash = strrchr(neighbour, '/');
    if (!slash)
        return NULL;
    snprintf(path, sizeof(path), "%.*s/%s%s", (int)(slash - neighbour), neighbour, prefix, soname);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_library(const char *soname, const char *neighbour)
{
    /* A portable installation's copy is first, as its names cannot clash with the program's. */
    void *library = open_beside(neighbour, "gtrace/gtrace-", soname);
    if (!library)
        library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    return library ? library : open_beside(neighbour, "", soname);
}

void *gt_libunwind_open(enum gt_libunwind_interface interface, const char *neighbour)
{
    /* The remote library needs the local one, which the dynamic linker may not find by itself. */
    void *library = open_library(sonames[GT_LIBUNWIND_LOCAL], neighbour);
    if (library && interface == GT_LIBUNWIND_REMOTE)
        library = open_library(sonames[interface], neighbour);
    return library;
}

bool gt_find_symbols(void *library, const struct gt_symbol *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        memcpy(symbols[i].pointer, (void *)&address, sizeof(address));
        if (!address)
            return false;
    }
    return true;
}

bool gt_libunwind_load(struct gt_session *session, enum gt_libunwind_interface interface,
                       const struct gt_symbol *symbols, size_t count, const char *consequence)
{
    Dl_info self;
    void *library =
        gt_libunwind_open(interface, dladdr((const void *)sonames, &self) ? self.dli_fname : "");
    bool whole = library && gt_find_symbols(library, symbols, count);
    const char *reason = dlerror();
    if (!whole)
        gt_session_warn(session,
                        "cannot load %s, so %s: install libunwind (libunwind8 on Debian and "
                        "Ubuntu) or put it beside libgtinject.so (%s)",
                        sonames[interface], consequence, reason ? reason : "no reason given");
    return whole;
}
