#include "writer/base/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

size_t gt_read_own_memory(uintptr_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size}; // NOLINT(*-int-to-ptr)
    /* By the thread's id, as the process's stops working when its first thread exits. */
    ssize_t copied = process_vm_readv(gettid(), &local, 1, &remote, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}

bool gt_is_mapped(uintptr_t address)
{
    uintptr_t page = address & -(uintptr_t)getpagesize();
    /* This writes nothing. */
    return page && !msync((void *)page, 1, MS_ASYNC); // NOLINT(*-int-to-ptr)
}

size_t gt_read_small_file(const char *path, char *text, size_t room)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
    if (descriptor >= 0)
        close(descriptor);
    size_t length = size > 0 ? (size_t)size : 0;
    text[length] = '\0';
    return length;
}

bool gt_process_number(pid_t pid, enum gt_process_field field, uint64_t *value)
{
    char path[32], text[1024];
    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    gt_read_small_file(path, text, sizeof(text));
    /* The second field is the program's name in brackets, which may hold anything. */
    const char *at = strrchr(text, ')');
    for (unsigned position = 2; at && position < field; position++)
        at = strchr(at + 1, ' ');
    if (at)
        *value = strtoull(at, NULL, 10);
    return at;
}
