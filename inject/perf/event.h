/* Turns the settings into a perf event that this kernel grants. Commands use it too, so that they
 * agree with capture. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "inject/settings.h"

enum gt_cpu_field {
    GT_CPU_STACK = 1 << 0,
    GT_CPU_SWITCHES = 1 << 1,
    GT_CPU_IP = 1 << 2,
    GT_CPU_IDS = 1 << 3,
    GT_CPU_ADDRESS = 1 << 4,
    GT_CPU_READ = 1 << 5,
    GT_CPU_CALLCHAIN = 1 << 6,
    GT_CPU_RAW = 1 << 7,
    GT_CPU_BRANCHES = 1 << 8,
    GT_CPU_BRANCH_COUNTERS = 1 << 9,
    GT_CPU_REGISTERS = 1 << 10,
    GT_CPU_INTERRUPT_REGISTERS = 1 << 11,
    GT_CPU_STACK_MEMORY = 1 << 12,
    GT_CPU_WEIGHT = 1 << 13,
    GT_CPU_WEIGHTS = 1 << 14,
    GT_CPU_DATA_SOURCE = 1 << 15,
    GT_CPU_TRANSACTION = 1 << 16,
    GT_CPU_PHYSICAL_ADDRESS = 1 << 17,
    GT_CPU_PAGE_SIZES = 1 << 18,
    GT_CPU_CGROUP = 1 << 19,
};

/* The general registers, as <asm/perf_regs.h> numbers them. */
#ifdef __aarch64__
constexpr uint64_t GT_CPU_REGISTER_MASK = 0x1ffffffff;
constexpr unsigned GT_CPU_REGISTER_COUNT = 33;
#else
constexpr uint64_t GT_CPU_REGISTER_MASK = 0xff0fff;
constexpr unsigned GT_CPU_REGISTER_COUNT = 20;
#endif

struct gt_cpu_event {
    struct perf_event_attr attributes; /* disabled, and inherited by new threads */
    unsigned fields;                   /* enum gt_cpu_field: those that were granted */
    char name[64];                     /* with :u if it leaves the kernel out */
    /* One line each, or empty: why there is no event, and what was not as the settings asked. */
    char problem[160], remedy[200], shortfall[400];
};

/* These two are false, with a sentence in `problem`, for text that names something unknown. */
bool gt_cpu_event_check(const char *text, char *problem, size_t size);
bool gt_cpu_fields_check(const char *list, char *problem, size_t size);

/* Tries the event on the calling thread, and leaves out what the kernel refuses. */
bool gt_cpu_event_negotiate(const struct gt_settings *settings, struct gt_cpu_event *event);
/* A descriptor, or -1 with errno set. */
int gt_cpu_event_open(const struct perf_event_attr *attributes, pid_t thread_id, int cpu);
