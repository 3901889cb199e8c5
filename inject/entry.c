/* Every way into the library. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/cupti/capture.h"

GT_EXPORT int InitializeInjection(void);

/* The CUDA driver calls this during the first cuInit. Any result but 1 makes it unload us. */
int InitializeInjection(void)
{
    static _Atomic pid_t initialised_in;
    int saved_errno = errno;
    if (atomic_exchange(&initialised_in, getpid()) != getpid()) {
        struct gt_session *session = gt_session_open();
        if (session)
            gt_cupti_start(session);
    }
    errno = saved_errno;
    return 1;
}

/* When preloaded, ask the driver to call us if the program ever uses it, and do nothing else. */
__attribute__((constructor)) static void on_load(void)
{
    static const char variable[] = "CUDA_INJECTION64_PATH";
    int saved_errno = errno;
    const char *chosen = getenv(variable);
    char path[PATH_MAX];
    Dl_info self;
    if ((!chosen || !*chosen) && dladdr(variable, &self) && realpath(self.dli_fname, path))
        setenv(variable, path, 1);
    errno = saved_errno;
}

/* The priority puts this after the sources' exit handlers even where those run as part of this
 * library's own finalisation, as they do when cuInit was called before main. */
__attribute__((destructor(101))) static void on_unload(void)
{
    int saved_errno = errno;
    gt_session_close();
    errno = saved_errno;
}
