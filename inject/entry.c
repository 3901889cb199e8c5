/* Every way into the library. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "inject/control.h"
#include "inject/cupti/capture.h"
#include "inject/cupti/directives.h"
#include "inject/environment.h"
#include "inject/exit_budget.h"
#include "inject/log.h"
#include "inject/nvtx/nvtx.h"
#include "inject/perf/sampler.h"
#include "inject/rocm/capture.h"
#include "inject/rocm/finder.h"
#include "inject/stacks/launches.h"
#include "inject/stacks/modules.h"
#include "inject/window.h"

GT_EXPORT int InitializeInjection(void);
GT_EXPORT int InitializeInjectionNvtx2(gt_nvtx_get_table *get_table);
GT_EXPORT int InitializeInjectionNvtxExtension(const struct gt_nvtx_extension *extension);
GT_EXPORT void acc_register_library(void *register_function, void *unregister_function,
                                    void *lookup);
GT_EXPORT struct gt_openmp_tool *ompt_start_tool(unsigned version, const char *runtime);
GT_EXPORT const struct gt_rocp_tool *rocprofiler_configure(uint32_t version, const char *text,
                                                           uint32_t priority, void *client);
GT_EXPORT gt_rocp_set_api_table rocprofiler_set_api_table;

/* The CUDA driver calls this during the first cuInit. Any result but 1 makes it unload us. */
int InitializeInjection(void)
{
    static _Atomic pid_t initialised_in;
    int saved_errno = errno;
    if (atomic_exchange(&initialised_in, getpid()) != getpid()) {
        struct gt_session *session = gt_session_open();
        if (session)
            gt_cupti_start(session);
        gt_sampler_start(); /* in case the program itself has asked for it since we were loaded */
        dlerror(); /* or the program's next call would report a failure of ours, or CUPTI's */
    }
    errno = saved_errno;
    return 1;
}

/* Each library of the program calls this at its own first NVTX call, on any thread. */
int InitializeInjectionNvtx2(gt_nvtx_get_table *get_table)
{
    int saved_errno = errno;
    struct gt_session *session = gt_session_open();
    bool attached = session && gt_nvtx_attach(session, get_table);
    errno = saved_errno;
    return attached;
}

int InitializeInjectionNvtxExtension(const struct gt_nvtx_extension *extension)
{
    return gt_nvtx_attach_extension(extension);
}

/* Sets `*function` to the one that ours hides by being preloaded, or to NULL. */
static void find_hidden(const char *name, void *function)
{
    void *address = dlsym(RTLD_NEXT, name);
    dlerror(); /* or the program's next call would report our failure */
    memcpy(function, (void *)&address, sizeof(address));
}

/* An OpenACC runtime calls this as it starts, before it calls the driver. */
void acc_register_library(void *register_function, void *unregister_function, void *lookup)
{
    int saved_errno = errno;
    struct gt_session *session = gt_session_open();
    void (*other_tool)(void *, void *, void *);
    if (session && gt_wants_openacc(session) && InitializeInjection() && gt_cupti_in_use())
        gt_introduce_openacc(gt_cupti_in_use(), session, register_function, unregister_function,
                             lookup);
    find_hidden(__func__, (void *)&other_tool);
    errno = saved_errno;
    if (other_tool)
        other_tool(register_function, unregister_function, lookup);
}

/* The same for OpenMP, which takes only one tool. */
struct gt_openmp_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    int saved_errno = errno;
    struct gt_session *session = gt_session_open();
    struct gt_openmp_tool *tool = NULL, *(*other_tool)(unsigned, const char *);
    if (session && gt_wants_openmp(session, gt_cupti_in_use()) && InitializeInjection() &&
        gt_cupti_in_use())
        tool = gt_introduce_openmp(gt_cupti_in_use());
    find_hidden(__func__, (void *)&other_tool);
    errno = saved_errno;
    return tool || !other_tool ? tool : other_tool(version, runtime);
}

/* HIP, HSA and ROCTx call this as they are loaded, taking us for rocprofiler-sdk. */
int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                              uint64_t count)
{
    static atomic_bool warned;
    int saved_errno = errno;
    gt_rocp_set_api_table *real = gt_rocp_find_entry(__builtin_return_address(0));
    if (!real && !atomic_exchange(&warned, true) && gt_session_open())
        gt_log(GT_LOG_WARNING,
               "cannot load librocprofiler-sdk.so from HIP's folder or LD_LIBRARY_PATH; the AMD "
               "GPU is not traced");
    dlerror();
    errno = saved_errno;
    return real ? real(name, version, instance, tables, count) : 1;
}

/* rocprofiler-sdk calls this as HIP, HSA or ROCTx is loaded. It finds other tools by itself. */
const struct gt_rocp_tool *rocprofiler_configure(uint32_t version, const char *text,
                                                 uint32_t priority, void *client)
{
    int saved_errno = errno;
    struct gt_session *session = gt_session_open();
    const struct gt_rocp_tool *tool = session ? gt_rocm_configure(session, version, text) : NULL;
    gt_sampler_start();
    dlerror();
    errno = saved_errno;
    return tool;
}

/* None of our threads came along, and they may have held any of our locks. */
static void on_fork_child(void)
{
    gt_threads_after_fork();
    gt_session_after_fork();
    gt_window_after_fork();
    gt_control_after_fork();
    gt_cupti_after_fork();
    gt_rocm_after_fork();
    gt_nvtx_after_fork();
    gt_launch_stacks_after_fork();
    gt_modules_after_fork();
    gt_exit_budget_after_fork();
}

/* However we were loaded, ask the driver and NVTX to call us if the program ever uses them. */
[[gnu::constructor]] static void on_load(void)
{
    int saved_errno = errno;
    gt_log_pin_stderr();
    gt_offer_library();
    pthread_atfork(NULL, NULL, on_fork_child);
    gt_sampler_start();
    errno = saved_errno;
}

/* The priority puts this after the sources' exit handlers even where those run as part of this
 * library's own finalisation, as they do when cuInit was called before main. */
[[gnu::destructor(101)]] static void on_unload(void)
{
    gt_exit_step(GT_EXIT_STEP_WINDOW, gt_window_finish);
    gt_exit_step(GT_EXIT_STEP_SAMPLES, gt_sampler_finish);
    gt_rocm_finish();
    gt_exit_step(GT_EXIT_STEP_NVTX, gt_nvtx_finish);
    gt_exit_step(GT_EXIT_STEP_STACKS, gt_launch_stacks_finish);
    gt_exit_step(GT_EXIT_STEP_FILE, gt_session_close);
}
