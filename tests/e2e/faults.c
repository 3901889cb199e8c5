/* Preloaded, makes calls fail that come from libgtinject.so:
 *   FAULT_WRITE=N       its Nth write to a trace, and later ones, with EIO
 *   FAULT_ALLOCATION=N  its Nth request for memory or a thread, and FAULT_COUNT - 1 more
 * It prints "fault" when the first one does. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-*, performance-no-int-to-ptr)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static uintptr_t library_start, library_end;
static long first_write, first_allocation, failure_count;
static atomic_bool has_failed;
static int (*next_pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static int find_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    for (int i = 0; strstr(library->dlpi_name, "libgtinject") && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            library_start = library->dlpi_addr + segment->p_vaddr;
            library_end = library_start + segment->p_memsz;
        }
    }
    return 0;
}

static long option(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

[[gnu::constructor]] static void start(void)
{
    first_write = option("FAULT_WRITE");
    first_allocation = option("FAULT_ALLOCATION");
    failure_count = option("FAULT_COUNT");
    *(void **)&next_pthread_create = dlsym(RTLD_NEXT, "pthread_create");
    dl_iterate_phdr(find_library, NULL);
}

[[gnu::destructor]] static void finish(void)
{
    if (has_failed)
        syscall(SYS_write, STDOUT_FILENO, "fault\n", 6);
}

static bool is_ours(const void *caller)
{
    return (uintptr_t)caller >= library_start && (uintptr_t)caller < library_end;
}

static bool runs_out(const void *caller)
{
    static atomic_long count;
    long number = is_ours(caller) ? ++count : -1;
    if (number < first_allocation || number >= first_allocation + failure_count)
        return false;
    has_failed = true;
    errno = ENOMEM;
    return true;
}

#define RUNS_OUT runs_out(__builtin_return_address(0))

void *malloc(size_t size)
{
    return RUNS_OUT ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return RUNS_OUT ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return RUNS_OUT ? NULL : __libc_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return RUNS_OUT ? NULL : __libc_memalign(alignment, size);
}

void *mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    return RUNS_OUT ? MAP_FAILED
                    : (void *)syscall(SYS_mmap, at, size, protection, flags, descriptor, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    return RUNS_OUT ? EAGAIN : next_pthread_create(thread, attributes, run, argument);
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    static atomic_long count;
    if (!first_write || descriptor <= STDERR_FILENO || !is_ours(__builtin_return_address(0)) ||
        ++count < first_write)
        return syscall(SYS_write, descriptor, data, size);
    errno = EIO;
    return -1;
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-*, performance-no-int-to-ptr)
