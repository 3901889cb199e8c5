/* Preloaded, gives a process a clock that stands still while any of its threads has work to do, and
 * otherwise moves on a step. Times then show what the process waits for, whatever else the machine
 * is doing.
 *   CLOCK_STEP_US=N  a step's length
 *   CLOCK_KILL_MS=N  when to send SIGKILL
 * At the start, before each step, and as exit begins and ends, a line goes to clock.log: which of
 * those, the time, the size of trace.gtrace, and the CPU time of the process's own threads. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names

constexpr uint64_t SECOND = 1'000'000'000;
/* Of every clock that is not a CPU's. */
constexpr uint64_t START = 1'800'000'000 * SECOND;

static _Atomic uint64_t now = START;
static atomic_uint news; /* changes with the time, and when a semaphore is posted */
static int (*next_sem_post)(sem_t *);
static clockid_t ticker_clock;
static int log_file;

static uint64_t nanoseconds_of(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * SECOND + (uint64_t)time->tv_nsec;
}

static void announce(void)
{
    news++;
    syscall(SYS_futex, &news, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* False if the deadline comes first. */
static bool await(sem_t *semaphore, uint64_t deadline)
{
    for (;;) {
        unsigned seen = news;
        if (semaphore && !sem_trywait(semaphore))
            return true;
        if (now >= deadline)
            return false;
        syscall(SYS_futex, &news, FUTEX_WAIT_PRIVATE, seen, NULL);
    }
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, time);
    uint64_t reading = now;
    *time = (struct timespec){(time_t)(reading / SECOND), (long)(reading % SECOND)};
    return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left)
{
    await(NULL, nanoseconds_of(time) + (flags & TIMER_ABSTIME ? 0 : now));
    return 0;
}

int usleep(useconds_t microseconds)
{
    await(NULL, now + microseconds * (uint64_t)1000);
    return 0;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    if (await(semaphore, nanoseconds_of(deadline)))
        return 0;
    errno = ETIMEDOUT;
    return -1;
}

int sem_post(sem_t *semaphore)
{
    int result = next_sem_post(semaphore);
    announce();
    return result;
}

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    while (pthread_mutex_trylock(mutex)) {
        if (now >= nanoseconds_of(deadline))
            return ETIMEDOUT;
        await(NULL, now + 1);
    }
    return 0;
}

/* How often it has gone to sleep, or 0 if it is not asleep. */
static uint64_t sleeps_of(const char *thread_id)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    snprintf(text, sizeof(text), "/proc/self/task/%s/status", thread_id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = read(file, text, sizeof(text) - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    const char *count = strstr(text, label);
    return count && strstr(text, "\nState:\tS") ? strtoull(count + strlen(label), NULL, 10) : 0;
}

/* The same, summed over the other threads. */
static uint64_t sleeps_of_all(void)
{
    uint64_t total = 0, sleeps = 1;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        abort();
    for (const struct dirent *entry; sleeps && (entry = readdir(threads));)
        if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != gettid())
            total += sleeps = sleeps_of(entry->d_name);
    closedir(threads);
    return sleeps ? total : 0;
}

/* One look could miss a thread that is woken behind it. */
static void await_quiet(void)
{
    for (uint64_t sleeps; !(sleeps = sleeps_of_all()) || sleeps != sleeps_of_all();)
        nanosleep(&(struct timespec){.tv_nsec = 500'000}, NULL);
}

static void write_line(const char *event)
{
    struct stat trace = {};
    struct timespec all, ticker = {};
    stat("trace.gtrace", &trace);
    if (ticker_clock)
        clock_gettime(ticker_clock, &ticker);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    dprintf(log_file, "%s %" PRIu64 " %jd %" PRIu64 "\n", event, (uint64_t)now,
            (intmax_t)trace.st_size, nanoseconds_of(&all) - nanoseconds_of(&ticker));
}

static uint64_t option(const char *name, uint64_t otherwise)
{
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

static void *tick(void *unused)
{
    uint64_t step = option("CLOCK_STEP_US", 10'000) * 1000;
    uint64_t kill_at = START + option("CLOCK_KILL_MS", 60'000) * 1'000'000;
    for (;;) {
        await_quiet();
        write_line("step");
        if (now >= kill_at)
            kill(getpid(), SIGKILL);
        now += step;
        announce();
    }
    return NULL;
}

/* NOLINTNEXTLINE(*-reserved-identifier, cert-dcl*, readability-identifier-naming) */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *in_library);

static void begin_exit(void *unused)
{
    write_line("exit");
}

static void end_exit(int status, void *unused)
{
    write_line("end");
}

[[gnu::constructor]] static void start(void)
{
    pthread_t ticker;
    *(void **)&next_sem_post = dlsym(RTLD_NEXT, "sem_post");
    log_file = open("clock.log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    write_line("start");
    /* Exit begins with the thread's destructors, and ends with the earliest handler. */
    if (__cxa_thread_atexit_impl(begin_exit, NULL, &log_file) || on_exit(end_exit, NULL) ||
        pthread_create(&ticker, NULL, tick, NULL) || pthread_getcpuclockid(ticker, &ticker_clock))
        abort();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
