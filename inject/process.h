/* Numbers from /proc/PID/stat. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Positions in that file, as proc(5) numbers them. */
enum gt_process_field {
    GT_PROCESS_PARENT = 4,
    GT_PROCESS_START_TICKS = 22,
};

bool gt_process_number(pid_t pid, enum gt_process_field field, uint64_t *value);
