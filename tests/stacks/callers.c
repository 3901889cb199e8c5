/* A CUDA program for the simulator, which takes the steps that its arguments name. Where a launch
 * is `witnessed`, it prints what glibc's backtrace() makes of the stack, as a line of JSON. */
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/sim.h"
#include "tests/stacks/paths.h"

static CUfunction kernel;
static sem_t ready, released;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "callers: %s\n", what);
        _exit(1);
    }
}

static void initialise(const char *)
{
    CUmodule module;
    require(!cuInit(0) && !cuModuleLoadData(&module, "work") &&
                !cuModuleGetFunction(&kernel, module, "work"),
            "no kernel");
}

static void launch(const char *)
{
    errno = EDOM;
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    require(errno == EDOM, "errno has changed");
}

[[gnu::noinline]] static void witnessed(void)
{
    static void *returns[8192];
    int count = backtrace(returns, 8192);
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    printf("[");
    for (int i = 0; i < count; i++) {
        Dl_info info;
        require(dladdr(returns[i], &info), "a frame in no module");
        printf("%s[\"%s\", %td]", i ? ", " : "", info.dli_fname,
               (char *)returns[i] - 1 - (char *)info.dli_fbase);
    }
    puts("]");
    fflush(stdout);
}

[[gnu::noinline]] static void descend(long depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    else
        witnessed();
    __asm__ volatile(""); /* so neither is a tail call */
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static void deep(const char *depth)
{
    descend(number(depth));
}

static void repeat(const char *count)
{
    for (long left = number(count); left; left--)
        launch(NULL);
}

static void distinct(const char *count)
{
    for (long path = 0; path < number(count); path++)
        launch_by_path(kernel, (uint64_t)path, 900);
}

static void every_call(const char *)
{
    CUdeviceptr memory;
    CUcontext context;
    char bytes[64] = {};
    cuMemAlloc(&memory, sizeof(bytes));
    cuMemcpyHtoD(memory, bytes, sizeof(bytes));
    cuMemsetD8(memory, 1, sizeof(bytes));
    cuCtxGetCurrent(&context);
    launch(NULL);
    sim_runtime_launch(kernel);
    cuMemcpyDtoH(bytes, memory, sizeof(bytes));
    cuCtxSynchronize();
    cuMemFree(memory);
}

static void *repeat_and_leave(void *count)
{
    repeat(count);
    return NULL;
}

static void four_threads(const char *count)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, repeat_and_leave, (void *)count);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void start_and_await(void *(*run)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_detach(thread);
    sem_wait(&ready);
}

static void *launch_and_idle(void *)
{
    launch(NULL);
    sem_post(&ready);
    pause();
    return NULL;
}

static void idle_thread(const char *)
{
    start_and_await(launch_and_idle);
}

static void plugin(const char *path)
{
    void (*call_through)(void (*)(void));
    void *library = dlopen(path, RTLD_NOW);
    require(library, "no plugin");
    *(void **)&call_through = dlsym(library, "call_through");
    call_through(witnessed);
    dlclose(library);
}

static void load(const char *path)
{
    require(dlopen(path, RTLD_NOW), "no library");
}

static void change_folder(const char *path)
{
    require(!chdir(path), "no folder");
}

/* As a linker does: the new file has the old one's name. */
static void rebuild(const char *path)
{
    require(!rename("rebuilt.so", path), "no rebuilt library");
}

#ifdef __x86_64__
/* From code with no table, whose frame pointer makes the text "password" its return address. */
static void through_jit(const char *)
{
    /* push %rbp; movabs $text,%rax; push %rax; push $0; mov %rsp,%rbp; call *%rsi; 3 pops; ret */
    static const char code[] =
        "\x55\x48\xb8password\x50\x6a\x00\x48\x89\xe5\xff\xd6\x58\x58\x5d\xc3";
    void (*generated)(const char *, typeof(&launch));
    void *page = mmap(NULL, sizeof(code), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof(code));
    mprotect(page, sizeof(code), PROT_READ | PROT_EXEC);
    *(void **)&generated = page;
    generated(NULL, launch);
}
#endif

/* As a program that embeds Python may: after it has begun to use the GPU. */
static void python(const char *path)
{
    int (*run)(int, const char **);
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    require(library, "no Python");
    *(void **)&run = dlsym(library, "Py_BytesMain");
    require(!run(3, (const char *[]){"python", "callers.py", "through_libc"}), "Python failed");
}

static int hold_loader_lock(struct dl_phdr_info *, size_t, void *)
{
    sem_post(&ready);
    sem_wait(&released);
    return 1;
}

static void *list_modules(void *)
{
    dl_iterate_phdr(hold_loader_lock, NULL);
    return NULL;
}

/* A child that hangs in libunwind has its signals blocked, so its parent must kill it. */
static void in_child(void (*run)(void))
{
    int status = -1;
    pid_t child = fork();
    if (!child) {
        run();
        _exit(0);
    }
    for (int polls = 0; !waitpid(child, &status, WNOHANG); polls++) {
        if (polls == 20'000)
            kill(child, SIGKILL);
        usleep(1000);
    }
    require(!status, "the child hung or crashed");
}

static void launch_anew(void)
{
    launch_by_path(kernel, 5, 3);
}

static void fork_under_loader_lock(const char *)
{
    start_and_await(list_modules);
    in_child(launch_anew);
    sem_post(&released);
}

static void use_the_gpu(void)
{
    initialise(NULL);
    witnessed();
    exit(0);
}

static void child_uses_the_gpu(const char *)
{
    in_child(use_the_gpu);
}

static atomic_bool forks_are_over;

static void *launch_during_forks(void *)
{
    sem_post(&ready);
    for (uint32_t id = 1u << 30; !forks_are_over; id++)
        sim_tracer()->announce("cuLaunchKernel", id, true);
    sem_post(&ready);
    return NULL;
}

static int stop_listing(struct dl_phdr_info *, size_t, void *)
{
    return 1;
}

static void take_loader_lock(void)
{
    dl_iterate_phdr(stop_listing, NULL);
}

static void fork_amid_launches(const char *count)
{
    start_and_await(launch_during_forks);
    for (long left = number(count); left; left--)
        in_child(take_loader_lock);
    forks_are_over = true;
    sem_wait(&ready);
}

static void start(const char *)
{
    cuProfilerStart();
}

static void stop(const char *)
{
    cuProfilerStop();
}

static void rest(const char *milliseconds)
{
    usleep((useconds_t)number(milliseconds) * 1000);
}

static void leave_at_once(const char *)
{
    _exit(0);
}

static const struct {
    const char *name;
    void (*take)(const char *argument);
} steps[] = {
    {"init", initialise},
    {"launch", launch},
    {"deep", deep},
    {"repeat", repeat},
    {"distinct", distinct},
    {"every_call", every_call},
    {"four_threads", four_threads},
    {"idle_thread", idle_thread},
    {"plugin", plugin},
    {"load", load},
    {"cd", change_folder},
    {"rebuild", rebuild},
#ifdef __x86_64__
    {"jit", through_jit},
#endif
    {"python", python},
    {"fork_under_loader_lock", fork_under_loader_lock},
    {"fork_amid_launches", fork_amid_launches},
    {"child", child_uses_the_gpu},
    {"start", start},
    {"stop", stop},
    {"rest", rest},
    {"_exit", leave_at_once},
};

int main(int count, char **arguments)
{
    sem_init(&ready, 0, 0);
    sem_init(&released, 0, 0);
    for (int i = 1; i < count; i++) {
        char *argument = arguments[i];
        const char *name = strsep(&argument, "=");
        size_t step = 0;
        while (strcmp(steps[step].name, name) != 0)
            require(++step < sizeof(steps) / sizeof(*steps), "no such step");
        steps[step].take(argument);
    }
    return 0;
}
