#include "decode/stacks/libdw.h"

#include <dlfcn.h>
#include <pthread.h>

struct gt_libdw gt_libdw;
static bool loaded;

static void load(void)
{
    /* A portable installation has its own copy, on our run path. */
    void *library = dlopen("gtrace-libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    loaded = true;
#define FIND(function) loaded &= !!(gt_libdw.function = dlsym(library, #function));
    GT_LIBDW_FUNCTIONS(FIND)
    loaded = loaded && gt_libdw.elf_version(EV_CURRENT) != EV_NONE;
}

bool gt_libdw_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}
