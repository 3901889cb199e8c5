/* An annotated CUDA program for the simulator that is an awkward host. Each argument is a step,
 * VERB or VERB=ARGUMENT: see `steps` below. */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/sim.h"

enum {
    STATUS = 7,
    OWN_ERRNO = EDOM,
    NS_PER_BLOCK = 3 /* in the stand-in driver */
};

static CUfunction kernel;

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 10);
}

static void init(const char *unused)
{
    CUcontext context;
    CUmodule module;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuModuleLoadData(&module, "work") ||
        cuModuleGetFunction(&kernel, module, "work"))
        exit(1);
}

static void launch_lasting(uint64_t ns)
{
    cuLaunchKernel(kernel, 1, (unsigned)(ns / 1000 / NS_PER_BLOCK), 1000, 1, 1, 1, 0, NULL, NULL,
                   NULL);
}

static void launch(const char *count)
{
    for (uint64_t i = number(count); i; i--)
        launch_lasting(0);
}

/* Until killed, with the next kernel always queued before this one ends. */
static void launch_every(const char *microseconds)
{
    uint64_t period = number(microseconds) * 1000;
    launch_lasting(2 * period);
    for (uint64_t due = sim_clock(CLOCK_MONOTONIC);; due += period) {
        launch_lasting(period);
        sim_sleep_until(CLOCK_MONOTONIC, due + period);
    }
}

static void *launch_for_ever(void *unused)
{
    for (;;) {
        nvtxRangePushA("launch");
        launch_lasting(0);
        nvtxRangePop();
        usleep(50);
    }
    return NULL;
}

static void launch_on_threads(const char *count)
{
    pthread_t thread;
    for (uint64_t i = number(count); i; i--)
        if (!pthread_create(&thread, NULL, launch_for_ever, NULL))
            pthread_detach(thread);
}

static void push(const char *name)
{
    nvtxRangePushA(name);
}

static void ranges(const char *count)
{
    char name[64];
    for (uint64_t i = number(count); i; i--) {
        snprintf(name, sizeof(name), "request %" PRIu64, i);
        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

static void pause_for(const char *milliseconds)
{
    usleep((useconds_t)number(milliseconds) * 1000);
}

static void say(const char *text)
{
    puts(text);
}

static void await_input(const char *unused)
{
    while (getchar() != EOF)
        continue;
}

static void show_peak(const char *unused)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        exit(1);
    while (fgets(line, sizeof(line), status))
        if (!strncmp(line, "VmHWM:", 6))
            printf("%" PRIu64 "\n", number(line + 6) * 1024);
    fclose(status);
}

static void show_state(const char *unused)
{
    int error = errno;
    const char *pending = dlerror();
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    printf("errno %d, dlerror %s, signals ", error, pending ? pending : "none");
    for (int signal = 1; signal < SIGSYS; signal++) {
        struct sigaction action;
        sigaction(signal, NULL, &action);
        putchar(action.sa_handler == SIG_DFL ? '-' : action.sa_handler == SIG_IGN ? 'i' : 'h');
        putchar(sigismember(&blocked, signal) ? 'b' : '-');
    }
    printf(", descriptors");
    for (int descriptor = 0; descriptor < 900; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            printf(" %d", descriptor);
    putchar('\n');
    errno = error;
}

static void set_errno(const char *unused)
{
    errno = OWN_ERRNO;
}

static void fail_dlopen(const char *unused)
{
    if (dlopen("/no/such/library", RTLD_NOW))
        exit(1);
}

/* Any thread that does not block it would take it, and its default action ends the process. */
static void await_signal(const char *unused)
{
    sigset_t one;
    int got;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    sigwait(&one, &got);
}

static void close_files(const char *unused)
{
    closefrom(3);
}

static void change_folder(const char *folder)
{
    if (chdir(folder))
        exit(1);
}

static void limit_files(const char *size)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(size), number(size)});
}

static void reuse_stderr(const char *path)
{
    close(STDERR_FILENO);
    if (open(path, O_WRONLY | O_CREAT, 0666) != STDERR_FILENO)
        exit(1);
}

static void expect_lowest(const char *count)
{
    int lowest = dup(STDOUT_FILENO), surprises = 0;
    close(lowest);
    for (uint64_t i = 0; i < number(count); i++) {
        int got = dup(STDOUT_FILENO);
        surprises += got != lowest;
        close(got);
        nvtxMarkA("mark");
    }
    printf("%d surprises\n", surprises);
}

/* Some children leave at once, some by each of exit and exec, and some record first. */
static void fork_often(const char *count)
{
    for (uint64_t i = 0; i < number(count); i++) {
        int status;
        launch("5");
        pid_t child = fork();
        if (!child && i % 50 == 0)
            nvtxMarkA("child");
        if (!child && i % 3 == 0)
            exit(0);
        if (!child && i % 3 == 1)
            execl("/bin/sh", "sh", "-c", "! ls -l /proc/$$/fd | grep -e gtrace$ -e socket:", NULL);
        if (!child)
            _exit(0);
        if (waitpid(child, &status, 0) != child || status)
            exit(1);
    }
}

static void run_by_vfork(const char *path)
{
    pid_t child = vfork(); // NOLINT(*vfork, *-unsafe-functions, cert-msc*)
    if (!child) {
        execl(path, path, NULL);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void become_daemon(const char *unused)
{
    if (daemon(1, 1))
        exit(1);
}

static void try_exec(const char *path)
{
    execl(path, path, NULL);
    printf("%s\n", strerror(errno));
}

static void exit_at_once(void)
{
    _exit(STATUS);
}

static void on_signal(int signal)
{
    _exit(STATUS);
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void reraise_interrupts(const char *unused)
{
    signal(SIGINT, raise_again);
}

/* The child lives until the standard input ends. */
static void fork_stubborn_child(const char *unused)
{
    void (*before)(int) = signal(SIGINT, SIG_IGN);
    if (!fork()) {
        await_input(NULL);
        exit(0);
    }
    signal(SIGINT, before);
}

static void exit_from_handler(const char *unused)
{
    atexit(exit_at_once);
}

static void *outlive_main(void *)
{
    await_input(NULL);
    ranges("5");
    say("the last thread ends");
    return NULL;
}

static void leave(const char *how)
{
    char *shell[] = {"sh", "-c", "exit $STATUS", NULL}, *environment[] = {"STATUS=7", NULL};
    if (!strcmp(how, "pthread_exit") && !pthread_create(&(pthread_t){}, NULL, outlive_main, NULL))
        pthread_exit(NULL);
    if (!strcmp(how, "kill"))
        raise(SIGKILL);
    if (!strcmp(how, "_exit"))
        _exit(STATUS);
    if (!strcmp(how, "_Exit"))
        _Exit(STATUS);
    if (!strcmp(how, "quick_exit"))
        quick_exit(STATUS);
    if (!strcmp(how, "signal_handler") && signal(SIGTERM, on_signal) != SIG_ERR)
        raise(SIGTERM);
    if (!strcmp(how, "execve"))
        execve("/bin/sh", shell, environment);
    if (!strcmp(how, "execvpe"))
        execvpe("sh", shell, environment);
    if (!strcmp(how, "execle"))
        execle("/bin/sh", shell[0], shell[1], shell[2], NULL, environment);
    if (!strcmp(how, "fexecve"))
        fexecve(open("/bin/sh", O_RDONLY), shell, environment);
    shell[2] = "exit 7";
    if (!strcmp(how, "execv"))
        execv("/bin/sh", shell);
    if (!strcmp(how, "execvp"))
        execvp("sh", shell);
    if (!strcmp(how, "execl"))
        execl("/bin/sh", shell[0], shell[1], shell[2], NULL);
    if (!strcmp(how, "execlp"))
        execlp("sh", shell[0], shell[1], shell[2], NULL);
    exit(1);
}

static const struct {
    const char *verb;
    void (*take)(const char *argument);
} steps[] = {
    {"init", init},
    {"launch", launch},
    {"launch_every_us", launch_every},
    {"launch_on_threads", launch_on_threads},
    {"push", push},
    {"ranges", ranges},
    {"sleep_ms", pause_for},
    {"say", say},
    {"await_input", await_input},
    {"peak", show_peak},
    {"state", show_state},
    {"set_errno", set_errno},
    {"fail_dlopen", fail_dlopen},
    {"await_signal", await_signal},
    {"close_files", close_files},
    {"chdir", change_folder},
    {"limit_files", limit_files},
    {"reuse_stderr", reuse_stderr},
    {"expect_lowest", expect_lowest},
    {"fork_often", fork_often},
    {"vfork", run_by_vfork},
    {"daemon", become_daemon},
    {"try_exec", try_exec},
    {"exit_from_handler", exit_from_handler},
    {"reraise", reraise_interrupts},
    {"stubborn_child", fork_stubborn_child},
    {"leave", leave},
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    dlerror(); /* a sanitizer's start-up leaves one */
    for (int i = 1; i < argc; i++) {
        char *argument = argv[i];
        const char *verb = strsep(&argument, "=");
        size_t step = 0;
        while (strcmp(steps[step].verb, verb) != 0)
            if (++step == sizeof(steps) / sizeof(steps[0]))
                return 2;
        steps[step].take(argument);
    }
    return STATUS;
}
