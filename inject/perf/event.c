#include "inject/perf/event.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "inject/perf/sample.h"
#include "writer/base/process.h"
#include "writer/base/text.h"

constexpr unsigned DEFAULT_FIELDS = GT_CPU_STACK | GT_CPU_SWITCHES;
constexpr unsigned MAX_PRECISION = 3;

/* By perf's names. The first is the default. */
static const struct known_event {
    const char *name;
    uint32_t type;
    uint64_t config;
} known_events[] = {
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
};

static const struct known_field {
    const char *name;
    enum gt_cpu_field field;
    uint64_t sample_type;
} known_fields[] = {
    {"stack", GT_CPU_STACK, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER},
    {"switches", GT_CPU_SWITCHES},
    {"ip", GT_CPU_IP, PERF_SAMPLE_IP},
    {"ids", GT_CPU_IDS, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID},
    {"address", GT_CPU_ADDRESS, PERF_SAMPLE_ADDR},
    {"read", GT_CPU_READ, PERF_SAMPLE_READ},
    {"callchain", GT_CPU_CALLCHAIN, PERF_SAMPLE_CALLCHAIN},
    {"raw", GT_CPU_RAW, PERF_SAMPLE_RAW},
    {"branches", GT_CPU_BRANCHES, PERF_SAMPLE_BRANCH_STACK},
    {"branch-counters", GT_CPU_BRANCH_COUNTERS, PERF_SAMPLE_BRANCH_STACK},
    {"registers", GT_CPU_REGISTERS, PERF_SAMPLE_REGS_USER},
    {"interrupt-registers", GT_CPU_INTERRUPT_REGISTERS, PERF_SAMPLE_REGS_INTR},
    {"stack-memory", GT_CPU_STACK_MEMORY, PERF_SAMPLE_STACK_USER},
    {"weight", GT_CPU_WEIGHT, PERF_SAMPLE_WEIGHT},
    {"weights", GT_CPU_WEIGHTS, PERF_SAMPLE_WEIGHT_STRUCT},
    {"data-source", GT_CPU_DATA_SOURCE, PERF_SAMPLE_DATA_SRC},
    {"transaction", GT_CPU_TRANSACTION, PERF_SAMPLE_TRANSACTION},
    {"physical-address", GT_CPU_PHYSICAL_ADDRESS, PERF_SAMPLE_PHYS_ADDR},
    {"page-sizes", GT_CPU_PAGE_SIZES, PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE},
    {"cgroup", GT_CPU_CGROUP, PERF_SAMPLE_CGROUP},
};

static bool is_named(struct gt_view text, const char *name)
{
    return strlen(name) == text.size && !memcmp(name, text.data, text.size);
}

static bool parse_event_name(struct gt_view name, struct perf_event_attr *attributes)
{
    for (size_t i = 0; i < GT_COUNT(known_events); i++) {
        if (is_named(name, known_events[i].name)) {
            attributes->type = known_events[i].type;
            attributes->config = known_events[i].config;
            return true;
        }
    }
    const char *text = (const char *)name.data;
    size_t digits = *text == 'r' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    if (!digits || digits > 16 || digits + 1 != name.size)
        return false;
    attributes->type = PERF_TYPE_RAW;
    attributes->config = strtoull(text + 1, NULL, 16);
    return true;
}

static bool parse_event(const char *text, struct perf_event_attr *attributes)
{
    size_t size = strcspn(text, ":");
    if (!parse_event_name((struct gt_view){(const uint8_t *)text, size}, attributes))
        return false;
    for (text += size + (text[size] == ':'); *text; text++) {
        if (*text == 'u' && !attributes->exclude_kernel)
            attributes->exclude_kernel = true;
        else if (*text == 'p' && attributes->precise_ip < MAX_PRECISION)
            attributes->precise_ip++;
        else
            return false;
    }
    return true;
}

bool gt_cpu_event_check(const char *text, char *problem, size_t size)
{
    if (parse_event(text, &(struct perf_event_attr){}))
        return true;
    snprintf(problem, size,
             "'%.60s' is not an event such as cpu-clock, cycles, page-faults or r01c2, with :u "
             "or :p after it if any",
             text);
    return false;
}

static unsigned fields_named(struct gt_view name)
{
    for (size_t i = 0; i < GT_COUNT(known_fields); i++)
        if (is_named(name, known_fields[i].name))
            return known_fields[i].field;
    return is_named(name, "default") ? DEFAULT_FIELDS : 0;
}

static bool parse_fields(const char *list, unsigned *fields, char *problem, size_t size)
{
    *fields = 0;
    for (bool first = true; *list; first = false) {
        struct gt_view item = gt_take_list_item(&list);
        bool removes = item.size && *item.data == '-';
        unsigned named = fields_named((struct gt_view){item.data + removes, item.size - removes});
        if (item.size && !named) {
            snprintf(problem, size, "'%.*s' is not a field of CPU samples",
                     (int)GT_MIN(item.size, 60), (const char *)item.data);
            return false;
        }
        if (removes && first)
            *fields = DEFAULT_FIELDS;
        *fields = removes ? *fields & ~named : *fields | named;
    }
    if (*fields & GT_CPU_BRANCH_COUNTERS)
        *fields |= GT_CPU_BRANCHES;
    if (*fields & GT_CPU_WEIGHTS)
        *fields &= ~(unsigned)GT_CPU_WEIGHT; /* it is the first of the three */
    return true;
}

bool gt_cpu_fields_check(const char *list, char *problem, size_t size)
{
    unsigned fields;
    return parse_fields(list, &fields, problem, size);
}

int gt_cpu_event_open(const struct perf_event_attr *attributes, pid_t thread_id, int cpu)
{
    struct perf_event_attr copy = *attributes; /* the kernel may write its own size to it */
    return (int)syscall(SYS_perf_event_open, &copy, thread_id, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* 0, or the kernel's errno. */
static int refusal_of(const struct perf_event_attr *attributes)
{
    int descriptor = gt_cpu_event_open(attributes, 0, -1);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

GT_PRINTF(2) static void fall_short(struct gt_cpu_event *event, const char *format, ...)
{
    char text[sizeof(event->shortfall)];
    size_t used = strlen(event->shortfall);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    snprintf(event->shortfall + used, sizeof(event->shortfall) - used, "%s%s", used ? "; " : "",
             text);
}

/* `fallback` if there is no such setting. */
static long kernel_setting(const char *name, long fallback)
{
    char path[80], text[32];
    snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
    return gt_read_small_file(path, text, sizeof(text)) ? strtol(text, NULL, 10) : fallback;
}

static void explain(struct gt_cpu_event *event, int error)
{
    const char *remedy = "check that `perf record` works with this event";
    long paranoia = kernel_setting("perf_event_paranoid", 0);
    bool forbidden = error == EACCES || error == EPERM;
    snprintf(event->problem, sizeof(event->problem), "perf_event_open fails for %s (%s)",
             event->name, strerror(error));
    if (forbidden && paranoia > 2) {
        snprintf(event->problem, sizeof(event->problem),
                 "perf events are forbidden, as kernel.perf_event_paranoid is %ld", paranoia);
        remedy = "run `sysctl kernel.perf_event_paranoid=2` on the host, as root";
    } else if (forbidden || error == ENOSYS) {
        snprintf(event->problem, sizeof(event->problem),
                 "perf events are forbidden or missing here (%s), as in many sandboxes",
                 strerror(error));
        remedy = "allow perf_event_open in the seccomp profile or security policy; for Docker, "
                 "add `--cap-add PERFMON`";
    } else if (event->attributes.type != PERF_TYPE_SOFTWARE &&
               (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)) {
        snprintf(event->problem, sizeof(event->problem),
                 "this processor or virtual machine cannot sample %s", event->name);
        remedy = "use GTRACE_CPU_EVENT=cpu-clock";
    }
    snprintf(event->remedy, sizeof(event->remedy), "%s", remedy);
}

static void choose_event(struct gt_cpu_event *event, const struct gt_settings *settings)
{
    char problem[200];
    const char *text = settings->cpu_event;
    if (!gt_cpu_event_check(text, problem, sizeof(problem))) {
        text = known_events[0].name;
        fall_short(event, "GTRACE_CPU_EVENT: %s; using %s", problem, text);
    }
    uint64_t limit = (uint64_t)kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    if (settings->cpu_hz > limit)
        fall_short(event, "sampling at %lu Hz, which is kernel.perf_event_max_sample_rate", limit);
    event->attributes = (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_freq = GT_MIN(settings->cpu_hz, limit),
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
        .disabled = true,
        .inherit = true,
        .exclude_hv = true,
        .mmap = true,
        .comm = true,
        .freq = true,
        .sample_id_all = true,
        /* Hardware events refuse the trace's own clock, which cannot be read in an NMI. */
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    parse_event(text, &event->attributes);
    snprintf(event->name, sizeof(event->name), "%s", text);
}

static void leave_kernel_out(struct gt_cpu_event *event)
{
    size_t used = strlen(event->name);
    event->attributes.exclude_kernel = true;
    snprintf(event->name + used, sizeof(event->name) - used, strchr(event->name, ':') ? "u" : ":u");
}

/* Newer kernels can leave forked children out (5.13), and tell of losses on request (6.0). */
static void use_newer_features(struct perf_event_attr *attributes)
{
    attributes->inherit_thread = true;
    if (refusal_of(attributes))
        attributes->inherit_thread = false;
    attributes->read_format = PERF_FORMAT_LOST;
    if (refusal_of(attributes))
        attributes->read_format = 0;
}

static struct perf_event_attr with_field(struct perf_event_attr attributes,
                                         const struct known_field *known, uint64_t stack_size)
{
    attributes.sample_type |= known->sample_type;
    if (known->sample_type & PERF_SAMPLE_REGS_USER)
        attributes.sample_regs_user = GT_CPU_REGISTER_MASK;
    if (known->sample_type & PERF_SAMPLE_REGS_INTR)
        attributes.sample_regs_intr = GT_CPU_REGISTER_MASK;
    if (known->sample_type & PERF_SAMPLE_STACK_USER)
        attributes.sample_stack_user = (uint32_t)stack_size & ~7u;
    if (known->sample_type & PERF_SAMPLE_BRANCH_STACK)
        attributes.branch_sample_type |=
            PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_TYPE_SAVE;
    if (known->field == GT_CPU_BRANCH_COUNTERS)
        attributes.branch_sample_type |= GT_PERF_BRANCH_COUNTERS;
    if (known->field == GT_CPU_READ)
        attributes.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (known->field == GT_CPU_CALLCHAIN)
        attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    if (known->field == GT_CPU_SWITCHES)
        attributes.context_switch = true;
    return attributes;
}

static void add_fields(struct gt_cpu_event *event, const struct gt_settings *settings)
{
    char problem[200];
    unsigned wanted;
    if (!parse_fields(settings->cpu_fields, &wanted, problem, sizeof(problem))) {
        fall_short(event, "GTRACE_CPU_FIELDS: %s; using default", problem);
        wanted = DEFAULT_FIELDS;
    }
    for (const struct known_field *known = known_fields;
         known < known_fields + GT_COUNT(known_fields); known++) {
        if (!(wanted & known->field))
            continue;
        struct perf_event_attr more =
            with_field(event->attributes, known, settings->cpu_stack_size);
        int error = refusal_of(&more);
        if (error) {
            fall_short(event, "%s cannot give the field %s here (%s)", event->name, known->name,
                       strerror(error));
        } else {
            event->attributes = more;
            event->fields |= known->field;
        }
    }
}

bool gt_cpu_event_negotiate(const struct gt_settings *settings, struct gt_cpu_event *event)
{
    *event = (struct gt_cpu_event){};
    choose_event(event, settings);
    int error = refusal_of(&event->attributes);
    if ((error == EACCES || error == EPERM) && !event->attributes.exclude_kernel) {
        leave_kernel_out(event);
        error = refusal_of(&event->attributes);
    }
    if (error) {
        explain(event, error);
        return false;
    }
    use_newer_features(&event->attributes);
    add_fields(event, settings);
    return true;
}
