/* Asking the kernel about a process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Copies this process's own memory, up to the first unmapped page, where a plain read would crash.
 * Returns how many bytes that was. */
size_t gt_read_own_memory(uintptr_t address, void *into, size_t size);
bool gt_is_mapped(uintptr_t address);
/* Reads it in one go, and adds a NUL. Returns its length, which is 0 on failure. */
size_t gt_read_small_file(const char *path, char *text, size_t room);

/* Positions in /proc/PID/stat, as proc(5) numbers them. */
enum gt_process_field {
    GT_PROCESS_PARENT = 4,
    GT_PROCESS_START_TICKS = 22,
};

bool gt_process_number(pid_t pid, enum gt_process_field field, uint64_t *value);
