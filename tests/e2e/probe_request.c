/* Plays CUPTI's part for one buffer request on a warm thread, and prints how many allocations,
 * locks, system calls and page faults that took. With an argument, the "request" is one that does
 * each of those, to show that the probe sees them. */
#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sim/state.h"

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's own allocator, behind the counting one
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static thread_local volatile unsigned allocations, locks, system_calls;
static CUpti_BuffersCallbackRequestFunc request;
static char verdict[128];
static atomic_bool done;

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    allocations++;
    return __libc_realloc(block, size);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (!real)
        real = __extension__(int (*)(pthread_mutex_t *)) dlsym(RTLD_NEXT, "pthread_mutex_lock");
    locks++;
    return real(mutex);
}

static void careless_request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint8_t untouched[2][1 << 16];
    static void *volatile block;
    static int calls;
    pthread_mutex_lock(&lock);
    block = malloc(1);
    free(block);
    pthread_mutex_unlock(&lock);
    getppid();
    *buffer = untouched[calls++];
    *size = sizeof(untouched[0]);
}

static void count_system_call(int number)
{
    system_calls++;
}

/* On this thread, every call but the two that the probe needs raises SIGSYS instead. */
static void trap_system_calls(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};
    signal(SIGSYS, count_system_call);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        err(2, "seccomp");
}

static long faults_of_one_request(void)
{
    struct rusage before, after;
    uint8_t *buffer;
    size_t size, max_records;
    getrusage(RUSAGE_THREAD, &before);
    request(&buffer, &size, &max_records);
    memset(buffer, 0, size);
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt - before.ru_minflt;
}

static void *probe(void *unused)
{
    faults_of_one_request();
    trap_system_calls();
    allocations = locks = system_calls = 0;
    long faults = faults_of_one_request();
    snprintf(verdict, sizeof(verdict), "allocations=%u locks=%u system_calls=%u faults=%d",
             allocations, locks, system_calls, faults > 0);
    done = true;
    while (done)
        continue; /* ending a thread takes system calls */
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    cuInit(0);
    request = argc > 1 ? careless_request : sim.request;
    if (!request || pthread_create(&thread, NULL, probe, NULL))
        errx(2, "no client registered its callbacks");
    while (!done)
        usleep(1000);
    puts(verdict);
    fflush(stdout);
    _exit(0);
}
