/* One line of the driver's event stream. */
#pragma once

#include <stdint.h>

/* Up to GT_KFD_DROPPED, these are the driver's numbers. */
enum gt_kfd_type {
    GT_KFD_VM_FAULT = 1,
    GT_KFD_THROTTLE,
    GT_KFD_BEFORE_RESET,
    GT_KFD_AFTER_RESET,
    GT_KFD_MIGRATE_START,
    GT_KFD_MIGRATE_END,
    GT_KFD_FAULT_START,
    GT_KFD_FAULT_END,
    GT_KFD_QUEUE_EVICTION,
    GT_KFD_QUEUE_RESTORE,
    GT_KFD_UNMAP,
    GT_KFD_PROCESS_START,
    GT_KFD_PROCESS_END,
    GT_KFD_DROPPED,
    GT_KFD_UNKNOWN,
    GT_KFD_TYPE_END,
};

enum {
    GT_KFD_MAX_LINE = 128 /* the driver's are under 96 bytes */
};

/* This is the trace's record too. It has no padding, and members that a type lacks are zero. */
struct gt_kfd_event {
    uint32_t type, device_id;
    uint64_t timestamp;
    uint64_t address, bytes;
    uint64_t count; /* of dropped events, throttlings or resets */
    uint64_t reasons;
    uint32_t process_id;
    /* The driver's GPU ids: 0 is system memory, and all ones is unset. */
    uint32_t gpu_id, from_gpu_id, to_gpu_id, prefetch_gpu_id, preferred_gpu_id;
    uint32_t trigger;
    int32_t error;
    uint16_t writes, migrated;
    uint32_t rescheduled;
    char text[GT_KFD_MAX_LINE];
};
