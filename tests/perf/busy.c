/* A program to sample, built without frame pointers. It takes the steps on its command line, each
 * VERB or VERB=NUMBER. Work is measured in its thread's CPU time, in ms, and each piece prints
 * "FUNCTION PID TID START END CPU_NS", with times of CLOCK_REALTIME. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "writer/base/macros.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"

/* Neither inlined, cloned, merged with a twin nor left by a jump. */
#define FRAME [[gnu::noinline]] GT_EXPORT
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

FRAME void churn(uint64_t rounds);
FRAME void spin(const char *label, uint64_t milliseconds, void (*work)(uint64_t));
FRAME void outer(uint64_t milliseconds);
FRAME void *in_thread(void *milliseconds);
FRAME void descend(uint64_t kibibytes);
FRAME void on_signal(int);
FRAME void in_handler(uint64_t);
FRAME void realigned(uint64_t size);
FRAME void jittery(uint64_t rounds);
FRAME void brief(uint64_t size);
FRAME void with_secret(uint64_t milliseconds);
FRAME void touch_pages(uint64_t count);
FRAME void nest(uint64_t depth, uint64_t rounds);

constexpr uint64_t USUAL_MILLISECONDS = 100;

static pthread_t threads[64];
static size_t thread_count;
static sem_t go;
static char **next_step;

void churn(uint64_t rounds)
{
    for (uint64_t state = 1; rounds; rounds--) {
        state = state * GT_HASH_MULTIPLIER + rounds;
        __asm__ volatile("" : "+r"(state));
    }
}

void spin(const char *label, uint64_t milliseconds, void (*work)(uint64_t))
{
    uint64_t start = gt_clock(CLOCK_REALTIME), began = gt_clock(CLOCK_THREAD_CPUTIME_ID), used;
    while ((used = gt_clock(CLOCK_THREAD_CPUTIME_ID) - began) < milliseconds * GT_MILLISECOND)
        work(200'000);
    printf("%s %d %d %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", label, getpid(), gettid(), start,
           gt_clock(CLOCK_REALTIME), used);
}

void outer(uint64_t milliseconds)
{
    spin(__func__, milliseconds, churn);
    KEEP_FRAME();
}

void *in_thread(void *milliseconds)
{
    sem_wait(&go);
    pthread_setname_np(pthread_self(), "worker");
    spin(__func__, *(uint64_t *)milliseconds, churn);
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point
void descend(uint64_t kibibytes)
{
    char room[1000];
    __asm__ volatile("" : : "r"(room) : "memory");
    if (kibibytes > 1)
        descend(kibibytes - 1);
    else
        spin(__func__, USUAL_MILLISECONDS, churn);
    KEEP_FRAME();
}

// NOLINTNEXTLINE(misc-no-recursion)
void nest(uint64_t depth, uint64_t rounds)
{
    char room[500];
    __asm__ volatile("" : : "r"(room) : "memory");
    if (depth)
        nest(depth - 1, rounds);
    else
        churn(rounds);
    KEEP_FRAME();
}

void on_signal(int)
{
    spin(__func__, USUAL_MILLISECONDS, churn);
    KEEP_FRAME();
}

/* Its frame can be found only through a pointer on the stack. */
void realigned(uint64_t size)
{
    alignas(256) char aligned[256];
    __asm__ volatile("" : : "r"(aligned), "r"(alloca(size)) : "memory");
    spin(__func__, USUAL_MILLISECONDS, churn);
    KEEP_FRAME();
}

/* Little but a prologue and an epilogue, with a frame that hangs on the frame pointer. */
void brief(uint64_t size)
{
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    churn(1);
    KEEP_FRAME();
}

void jittery(uint64_t rounds)
{
    __asm__ volatile("" : : "r"(alloca(rounds % 64 + 1)) : "memory");
    while (rounds--)
        brief(rounds % 64 + 1);
}

static void jitter(uint64_t milliseconds)
{
    spin(__func__, milliseconds, jittery);
}

#ifdef __x86_64__
/* Calls `spin` from code that has no unwind table, as a JIT's has none. */
static void through_jit(uint64_t keeps_frame_pointer)
{
    /* push %rbp; then mov %rsp,%rbp or mov %rcx,%rbp; call *%rcx; pop %rbp; ret */
    const uint8_t code[] = {0x55, 0x48, 0x89, keeps_frame_pointer ? 0xe5 : 0xcd,
                            0xff, 0xd1, 0x5d, 0xc3};
    void *page = mmap(NULL, sizeof(code), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void (*trampoline)(const char *, uint64_t, typeof(&churn), typeof(&spin));
    memcpy(page, code, sizeof(code));
    mprotect(page, sizeof(code), PROT_READ | PROT_EXEC);
    memcpy((void *)&trampoline, (void *)&page, sizeof(page));
    trampoline(__func__, USUAL_MILLISECONDS, churn, spin);
    KEEP_FRAME();
}

/* Its table misses a push, so the text "password" seems to be its return address. */
[[gnu::naked]] static void misdescribed(uint64_t)
{
    __asm__("movabs $0x64726f7773736170, %rax; push %rax; call churn; pop %rax; ret");
}

static void through_wrong_table(uint64_t milliseconds)
{
    spin(__func__, milliseconds, misdescribed);
}
#endif

void with_secret(uint64_t milliseconds)
{
    char secret[] = "open sesame, open sesame";
    __asm__ volatile("" : : "r"(secret) : "memory");
    spin(__func__, milliseconds, churn);
    KEEP_FRAME();
}

void touch_pages(uint64_t count)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
    printf("pages %" PRIuPTR " %zu\n", (uintptr_t)pages, count * page);
}

/* A fixed amount of work, in stacks of many depths. */
static void compute(uint64_t pieces)
{
    uint64_t began = gt_now();
    for (uint64_t i = 0; i < pieces; i++)
        nest(10 + i % 41, 100'000);
    printf("computed %" PRIu64 "\n", gt_now() - began);
}

static void start_thread(uint64_t milliseconds)
{
    static uint64_t given[GT_COUNT(threads)];
    given[thread_count] = milliseconds;
    pthread_create(&threads[thread_count], NULL, in_thread, &given[thread_count]);
    thread_count++;
}

static void run_threads(uint64_t)
{
    for (size_t i = 0; i < thread_count; i++)
        sem_post(&go);
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
}

void in_handler(uint64_t)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

static void nap(uint64_t times)
{
    while (times--)
        usleep(2000);
}

static void in_child(uint64_t milliseconds)
{
    errno = EDOM;
    pid_t child = fork();
    if (!child) {
        int status = errno != EDOM;
        outer(milliseconds);
        _exit(status);
    }
    int status;
    if (waitpid(child, &status, 0) != child || status)
        exit(1);
}

static void exec_rest(uint64_t)
{
    execv("/proc/self/exe", next_step - 1);
}

static void load(uint64_t)
{
    if (!dlopen(*next_step++, RTLD_NOW))
        exit(1);
}

/* Runs the next step's library, and unloads it. */
static void visit(uint64_t milliseconds)
{
    const char *path = *next_step++;
    void *library = dlopen(path, RTLD_NOW), *address = dlsym(library, "visitor");
    void (*visitor)(uint64_t);
    memcpy((void *)&visitor, (void *)&address, sizeof(address));
    spin(strrchr(path, '/') + 1, milliseconds, visitor);
    dlclose(library);
}

static int spin_once(struct dl_phdr_info *, size_t, void *milliseconds)
{
    outer(*(uint64_t *)milliseconds);
    return 1;
}

static void hold_linker(uint64_t milliseconds)
{
    dl_iterate_phdr(spin_once, &milliseconds);
}

static void list_files(uint64_t)
{
    DIR *folder = opendir("/proc/self/fd");
    printf("files");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        printf(" %s", entry->d_name);
    printf("\n");
    if (folder)
        closedir(folder);
}

static void close_files(uint64_t)
{
    closefrom(3);
}

static void await_line(uint64_t)
{
    puts("waiting");
    getchar();
}

int main(int, char **argv)
{
    static const struct {
        const char *verb;
        void (*take)(uint64_t);
    } steps[] = {
        {"spin", outer},
        {"descend", descend},
        {"thread", start_thread},
        {"join", run_threads},
        {"signal", in_handler},
        {"secret", with_secret},
        {"touch", touch_pages},
        {"compute", compute},
        {"nap", nap},
        {"fork", in_child},
        {"exec", exec_rest},
        {"load", load},
        {"visit", visit},
        {"files", list_files},
        {"close", close_files},
        {"wait", await_line},
        {"realign", realigned},
        {"jitter", jitter},
        {"hold", hold_linker},
#ifdef __x86_64__
        {"jit", through_jit},
        {"wrong_table", through_wrong_table},
#endif
    };
    setlinebuf(stdout);
    sem_init(&go, 0, 0);
    for (next_step = argv + 1; *next_step;) {
        char *number = *next_step++;
        const char *verb = strsep(&number, "=");
        size_t i = 0;
        while (i < GT_COUNT(steps) && strcmp(steps[i].verb, verb) != 0)
            i++;
        if (i == GT_COUNT(steps))
            return 2;
        steps[i].take(number ? strtoull(number, NULL, 10) : USUAL_MILLISECONDS);
    }
}
