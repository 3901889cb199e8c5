/* The ways out of a process that run no exit handlers. When the library is preloaded, these stand
 * in front of libc's, and have the trace closed first. Like libc's, they may be called from a
 * signal handler or the child of a vfork, so they allocate nothing and take no lock. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/exit_budget.h"
#include "inject/window.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names

static struct {
    void (*exit)(int);
    int (*execve)(const char *, char *const *, char *const *);
    int (*execvpe)(const char *, char *const *, char *const *);
    int (*fexecve)(int, char *const *, char *const *);
    int (*daemon)(int, int);
    atomic_bool found;
} next;

static void find(const char *name, void *function)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, (void *)&address, sizeof(address));
}

/* Another library's constructor may leave before this one has run. */
[[gnu::constructor]] static void find_next(void)
{
    if (next.found)
        return;
    int saved_errno = errno;
    find("_exit", (void *)&next.exit);
    find("execve", (void *)&next.execve);
    find("execvpe", (void *)&next.execvpe);
    find("fexecve", (void *)&next.fexecve);
    find("daemon", (void *)&next.daemon);
    next.found = true;
    errno = saved_errno;
}

static void wait_for(bool (*request)(uint64_t deadline))
{
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    request(gt_now() + GT_EXIT_BUDGET);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

static void leave(void)
{
    find_next();
    wait_for(gt_window_pause);
}

/* The call failed, so recording goes on, in a new file. */
static int stay(int result)
{
    wait_for(gt_window_resume);
    return result;
}

/* Programs try one folder after another, and a miss should not split the trace. */
static bool is_missing(const char *path)
{
    int saved_errno = errno;
    bool missing = access(path, F_OK) && (errno == ENOENT || errno == ENOTDIR);
    errno = saved_errno;
    return missing;
}

static void pause_for_good(uint64_t deadline)
{
    gt_window_pause(deadline);
}

GT_EXPORT void _exit(int status)
{
    find_next();
    gt_exit_step(GT_EXIT_STEP_FILE, pause_for_good);
    next.exit(status);
    unreachable();
}

GT_EXPORT void _Exit(int status)
{
    _exit(status);
}

static void on_quick_exit(void)
{
    gt_exit_step(GT_EXIT_STEP_FILE, pause_for_good);
}

[[gnu::constructor]] static void await_quick_exit(void)
{
    at_quick_exit(on_quick_exit);
}

GT_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    find_next();
    if (is_missing(path))
        return next.execve(path, arguments, environment);
    leave();
    return stay(next.execve(path, arguments, environment));
}

GT_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    leave();
    return stay(next.execvpe(file, arguments, environment));
}

GT_EXPORT int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    leave();
    return stay(next.fexecve(descriptor, arguments, environment));
}

/* It returns in the child, which has nothing to resume, unless it fails. */
GT_EXPORT int daemon(int keep_folder, int keep_streams)
{
    leave();
    return stay(next.daemon(keep_folder, keep_streams));
}

GT_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

GT_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

static int exec_list(int (*exec)(const char *, char *const *, char *const *), const char *path,
                     const char *first, va_list rest, bool ends_with_environment)
{
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = (char **)alloca(count * sizeof(*arguments));
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, ends_with_environment ? va_arg(rest, char **) : environ);
}

#define LIST_FORM(name, exec, ends_with_environment)                            \
    GT_EXPORT int name(const char *path, const char *first, ...)                \
    {                                                                           \
        va_list rest;                                                           \
        va_start(rest, first);                                                  \
        int result = exec_list(exec, path, first, rest, ends_with_environment); \
        va_end(rest);                                                           \
        return result;                                                          \
    }

LIST_FORM(execl, execve, false)
LIST_FORM(execle, execve, true)
LIST_FORM(execlp, execvpe, false)

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
