/* The capture settings. One table gives the environment variables and `gtrace record`'s flags.
 * A test holds docs/settings.md to it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum gt_overflow {
    GT_OVERFLOW_WAIT,
    GT_OVERFLOW_DROP
};

enum gt_graphs {
    GT_GRAPHS_BY_NODE,
    GT_GRAPHS_WHOLE
};

enum gt_sync_records {
    GT_SYNC_RECORDS_AUTO,
    GT_SYNC_RECORDS_ALL,
    GT_SYNC_RECORDS_COMPLETED
};

enum gt_subscribers {
    GT_SUBSCRIBERS_SEVERAL,
    GT_SUBSCRIBERS_ONE
};

enum {
    GT_MAX_SETTINGS = 64
};

/* The words that a GT_SETTING_LIMIT takes besides numbers. */
#define GT_LIMIT_AUTO 0
#define GT_LIMIT_ALL UINT64_MAX

struct gt_settings {
    const char *output;
    const char *kinds;
    const char *libcupti;
    uint64_t buffer_size;
    uint64_t memory_cap;
    uint64_t overflow; /* enum gt_overflow */
    uint64_t flush_period;
    uint64_t keep_arguments;
    uint64_t log_level; /* enum gt_log_level */

    uint64_t stacks;

    /* CPU samples. */
    uint64_t cpu_hz, cpu_stack_size;
    const char *cpu_event, *cpu_fields;

    uint64_t rotate_size, rotate_time, keep_last;

    /* Windows. */
    uint64_t armed, profiler_api;
    const char *range;
    uint64_t range_skip, range_count;
    uint64_t delay, duration;
    uint64_t windows;

    /* CUPTI's options. A size or limit of 0 leaves its own. */
    const char *api;
    uint64_t graphs;       /* enum gt_graphs */
    uint64_t sync_records; /* enum gt_sync_records */
    uint64_t subscribers;  /* enum gt_subscribers */
    uint64_t device_graphs, latency_timestamps, launch_attributes, allocation_source;
    uint64_t event_timestamps, hardware_trace;
    uint64_t pc_sampling_period; /* from 0, the shortest */
    uint64_t device_buffer_size, device_buffer_limit, cdp_buffer_size, graph_buffer_size;

    char *copies[GT_MAX_SETTINGS]; /* the text that members above point to, where it is ours */
};

enum gt_setting_type {
    GT_SETTING_TEXT, /* stored as a const char *; all others as a uint64_t */
    GT_SETTING_SIZE,
    GT_SETTING_DURATION,
    GT_SETTING_COUNT,
    GT_SETTING_LIMIT,  /* a count from 1, `auto` or `all` */
    GT_SETTING_CHOICE, /* the index among the |-separated words of `value_name` */
    GT_SETTING_SWITCH, /* 0 or 1; its flag takes no value */
};

struct gt_setting {
    const char *variable;
    const char *flag;
    char short_flag;
    enum gt_setting_type type;
    size_t offset; /* in struct gt_settings */
    const char *value_name;
    const char *fallback; /* the default, as a user would type it */
    const char *min, *max;
    const char *help;
};

extern const struct gt_setting gt_setting_table[];
extern const size_t gt_setting_count;

#define GT_CPU_HZ_VARIABLE "GTRACE_CPU_HZ"

/* Set by `gtrace record`: a file to which each process appends the path of each trace, or one of
 * the signs below, and a NUL. */
#define GT_MANIFEST_VARIABLE "GTRACE_MANIFEST"
#define GT_MANIFEST_STARTED "+"
#define GT_MANIFEST_NO_ACTIVITY "-" /* it ended in good order, with nothing to write */
#define GT_MANIFEST_FAILED "!"      /* it has said why */
#define GT_MANIFEST_IN_PARTS "*"    /* it reports the set itself, as parts come and go */

/* A sentence if the settings name more than one way to open a window, or else NULL. */
const char *gt_settings_conflict(const struct gt_settings *settings);
/* Stores `text`, which must outlive `settings`, if it is a valid value for `setting`. */
bool gt_setting_parse(const struct gt_setting *setting, const char *text,
                      struct gt_settings *settings);
/* Says what `setting` accepts, as in "a size from 16K to 64M". */
void gt_setting_describe(const struct gt_setting *setting, char *text, size_t size);
