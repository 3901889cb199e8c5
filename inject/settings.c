#include "inject/settings.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "writer/base/macros.h"
#include "writer/base/units.h"

#define STORED(member, kind) \
    .type = GT_SETTING_##kind, .offset = offsetof(struct gt_settings, member)

const struct gt_setting gt_setting_table[] = {
    {"GTRACE_OUTPUT", "output", 'o', STORED(output, TEXT), "FILE", "trace.gtrace",
     .help = "The trace file, or a folder for it. %p is the pid, %h the host, %r the rank and "
             "%q{VAR} a variable"},
    {"GTRACE_KINDS", "kinds", 'k', STORED(kinds, TEXT), "LIST", "default",
     .help = "What to record: kinds and presets (default, minimal, all), separated by commas; "
             "-KIND removes one"},
    {"GTRACE_STACKS", "stacks", 0, STORED(stacks, SWITCH), NULL, "0",
     .help = "Record the call stack of each launch, copy, sync and allocation"},
    {GT_CPU_HZ_VARIABLE, "cpu-hz", 0, STORED(cpu_hz, COUNT), "N", "0", "0", "100000",
     "Sample each running thread this many times a second, such as 999; 0 is off"},
    {"GTRACE_CPU_EVENT", "cpu-event", 0, STORED(cpu_event, TEXT), "EVENT", "cpu-clock",
     .help = "The perf event that drives sampling, such as cycles, page-faults or r01c2:u"},
    {"GTRACE_CPU_FIELDS", "cpu-fields", 0, STORED(cpu_fields, TEXT), "LIST", "default",
     .help = "What samples hold: fields and the preset default (stack, switches), separated by "
             "commas; -FIELD removes one"},
    {"GTRACE_CPU_STACK_SIZE", "cpu-stack-size", 0, STORED(cpu_stack_size, SIZE), "SIZE", "32K",
     "1K", "63K", "How much of its thread's stack a sample unwinds"},
    {"GTRACE_DELAY", "delay", 0, STORED(delay, DURATION), "TIME", "0", "0", "365d",
     "Record nothing for this long after the process starts, and between timed windows"},
    {"GTRACE_DURATION", "duration", 0, STORED(duration, DURATION), "TIME", "0", "0", "365d",
     "End each window after this long; 0 is no limit"},
    {"GTRACE_PROFILER_API", "profiler-api", 0, STORED(profiler_api, SWITCH), NULL, "0",
     .help = "Record only from cudaProfilerStart to cudaProfilerStop"},
    {"GTRACE_RANGE", "range", 0, STORED(range, TEXT), "NAME[@DOMAIN]", "",
     .help = "Record only during the NVTX range of this name, in which * matches any text"},
    {"GTRACE_RANGE_SKIP", "range-skip", 0, STORED(range_skip, COUNT), "N", "0", "0", "1000000000",
     "Let that range pass this many times before each window"},
    {"GTRACE_RANGE_COUNT", "range-count", 0, STORED(range_count, COUNT), "N", "1", "1",
     "1000000000", "How many times that range runs in one window"},
    {"GTRACE_WINDOWS", "windows", 0, STORED(windows, LIMIT), "N|all", "auto",
     .help = "The most windows to record, each in its own file; auto is 1 by time or range, and "
             "all otherwise"},
    {"GTRACE_ARMED", "armed", 0, STORED(armed, SWITCH), NULL, "0",
     .help = "Record nothing until `gtrace start`"},
    {"GTRACE_ROTATE_SIZE", "rotate-size", 0, STORED(rotate_size, SIZE), "SIZE", "0", "0", "1024G",
     "Begin a new part of the trace after this size; 0 is no limit"},
    {"GTRACE_ROTATE_TIME", "rotate-time", 0, STORED(rotate_time, DURATION), "TIME", "0", "0",
     "365d", "Begin a new part of the trace after this long; 0 is no limit"},
    {"GTRACE_KEEP_LAST", "keep-last", 0, STORED(keep_last, COUNT), "N", "0", "0", "1000000",
     "Keep only the newest N parts, of 64M each unless a limit is given; 0 keeps all"},
    {"GTRACE_API", "api", 0, STORED(api, TEXT), "LIST", "default",
     .help = "Which CUDA calls to record: names, with * for any text, and presets (default, all), "
             "separated by commas; -NAME mutes one"},
    {"GTRACE_GRAPHS", "graphs", 0, STORED(graphs, CHOICE), "node|graph", "node",
     .help = "Record each node of a CUDA graph, or one record per launch"},
    {"GTRACE_DEVICE_GRAPHS", "device-graphs", 0, STORED(device_graphs, SWITCH), NULL, "0",
     .help = "Record graphs that are launched from the device"},
    {"GTRACE_LATENCY_TIMESTAMPS", "latency-timestamps", 0, STORED(latency_timestamps, SWITCH), NULL,
     "0", .help = "Record when each kernel was queued and submitted"},
    {"GTRACE_LAUNCH_ATTRIBUTES", "launch-attributes", 0, STORED(launch_attributes, SWITCH), NULL,
     "0", .help = "Record each kernel's launch attributes"},
    {"GTRACE_SYNC_RECORDS", "sync-records", 0, STORED(sync_records, CHOICE), "auto|all|completed",
     "auto",
     .help = "Whether synchronization records include queries that found the work unfinished"},
    {"GTRACE_ALLOCATION_SOURCE", "allocation-source", 0, STORED(allocation_source, SWITCH), NULL,
     "0", .help = "Record which library made each allocation"},
    {"GTRACE_EVENT_TIMESTAMPS", "event-timestamps", 0, STORED(event_timestamps, SWITCH), NULL, "0",
     .help = "Record the device's time for each CUDA event"},
    {"GTRACE_HARDWARE_TRACE", "hardware-trace", 0, STORED(hardware_trace, SWITCH), NULL, "0",
     .help = "Have the hardware time kernels (Blackwell and later)"},
    {"GTRACE_PC_SAMPLING_PERIOD", "pc-sampling-period", 0, STORED(pc_sampling_period, CHOICE),
     "min|low|mid|high|max", "mid",
     .help = "The time between samples of the pc_sampling kind (CUDA 12)"},
    {"GTRACE_DEVICE_BUFFER_SIZE", "device-buffer-size", 0, STORED(device_buffer_size, SIZE), "SIZE",
     "0", "0", "4G", "The size of each of CUPTI's buffers for GPU timestamps; 0 leaves its own"},
    {"GTRACE_DEVICE_BUFFER_LIMIT", "device-buffer-limit", 0, STORED(device_buffer_limit, COUNT),
     "N", "0", "0", "100000",
     "The most buffers for GPU timestamps per context; 0 leaves CUPTI's own limit"},
    {"GTRACE_CDP_BUFFER_SIZE", "cdp-buffer-size", 0, STORED(cdp_buffer_size, SIZE), "SIZE", "0",
     "0", "4G", "The size of CUPTI's buffers for kernels launched by kernels; 0 leaves its own"},
    {"GTRACE_GRAPH_BUFFER_SIZE", "graph-buffer-size", 0, STORED(graph_buffer_size, SIZE), "SIZE",
     "0", "0", "4G", "The size of CUPTI's buffers for device-launched graphs; 0 leaves its own"},
    {"GTRACE_SUBSCRIBERS", "subscribers", 0, STORED(subscribers, CHOICE), "several|one", "several",
     .help =
         "Share CUPTI with other tools where it allows that (CUDA 13.3), or keep it to ourselves"},
    {"GTRACE_FLUSH_PERIOD", "flush-period", 0, STORED(flush_period, DURATION), "TIME", "1s", "10ms",
     "1h", "How soon finished work reaches the file"},
    {"GTRACE_BUFFER_SIZE", "buffer-size", 0, STORED(buffer_size, SIZE), "SIZE", "256K", "16K",
     "64M", "The size of each buffer that CUPTI fills"},
    {"GTRACE_MEMORY_CAP", "memory-cap", 0, STORED(memory_cap, SIZE), "SIZE", "32M", "64K", "1G",
     "The most memory for buffers that wait for the writer"},
    {"GTRACE_OVERFLOW", "overflow", 0, STORED(overflow, CHOICE), "wait|drop", "wait",
     .help = "At the memory cap, make the program wait or lose records"},
    {"GTRACE_ARGUMENTS", "arguments", 0, STORED(keep_arguments, SWITCH), NULL, "0",
     .help = "Store the program's arguments in the trace; they may hold secrets"},
    {"GTRACE_LIBCUPTI", "libcupti", 0, STORED(libcupti, TEXT), "FILE", "",
     .help = "The libcupti to load if the program has not loaded one"},
    {"GTRACE_LOG", "log", 0, STORED(log_level, CHOICE), "off|warning|info|debug", "info",
     .help = "What to print on stderr"},
};
const size_t gt_setting_count = GT_COUNT(gt_setting_table);
static_assert(GT_COUNT(gt_setting_table) <= GT_MAX_SETTINGS, "raise GT_MAX_SETTINGS");

static bool parse_choice(const char *choices, const char *text, uint64_t *index)
{
    for (*index = 0; *choices; ++*index) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && !strncasecmp(choices, text, length))
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool parse_bounded(bool (*parse)(const char *, uint64_t *), const struct gt_setting *setting,
                          const char *text, uint64_t *value)
{
    uint64_t min, max;
    return parse(text, value) && parse(setting->min, &min) && parse(setting->max, &max) &&
           *value >= min && *value <= max;
}

static bool parse_number(const struct gt_setting *setting, const char *text, uint64_t *value)
{
    switch (setting->type) {
    case GT_SETTING_SIZE:
        return parse_bounded(gt_parse_size, setting, text, value);
    case GT_SETTING_DURATION:
        return parse_bounded(gt_parse_duration, setting, text, value);
    case GT_SETTING_COUNT:
        return parse_bounded(gt_parse_count, setting, text, value);
    case GT_SETTING_LIMIT:
        if (!parse_choice("auto|all", text, value))
            return gt_parse_count(text, value) && *value;
        *value = *value ? GT_LIMIT_ALL : GT_LIMIT_AUTO;
        return true;
    case GT_SETTING_CHOICE:
        return parse_choice(setting->value_name, text, value);
    default:
        if (!parse_choice("0|1|off|on|no|yes|false|true", text, value))
            return false;
        *value %= 2;
        return true;
    }
}

const char *gt_settings_conflict(const struct gt_settings *settings)
{
    if (settings->armed + settings->profiler_api + (settings->range && *settings->range) < 2)
        return NULL;
    return "only one of --armed, --profiler-api and --range can open windows";
}

bool gt_setting_parse(const struct gt_setting *setting, const char *text,
                      struct gt_settings *settings)
{
    char *member = (char *)settings + setting->offset;
    uint64_t value;
    if (setting->type == GT_SETTING_TEXT)
        memcpy(member, (const void *)&text, sizeof(text));
    else if (parse_number(setting, text, &value))
        memcpy(member, &value, sizeof(value));
    else
        return false;
    return true;
}

void gt_setting_describe(const struct gt_setting *setting, char *text, size_t size)
{
    static const char *const nouns[] = {[GT_SETTING_SIZE] = "size",
                                        [GT_SETTING_DURATION] = "time, with its unit,",
                                        [GT_SETTING_COUNT] = "number"};
    if (setting->min)
        snprintf(text, size, "a %s from %s to %s", nouns[setting->type], setting->min,
                 setting->max);
    else if (setting->type == GT_SETTING_LIMIT)
        snprintf(text, size, "a number from 1, all or auto");
    else if (setting->type == GT_SETTING_SWITCH)
        snprintf(text, size, "0 or 1");
    else
        snprintf(text, size, "one of %s", setting->value_name);
}
