#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/cupti/kinds.h"
#include "inject/log.h"
#include "inject/perf/event.h"
#include "inject/settings.h"
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/control/child.h"
#include "tools/control/injection.h"
#include "tools/control/repeat.h"
#include "tools/inject_library.h"
#include "writer/base/units.h"

enum {
    OPTION_NO_PRELOAD = 0x100,
    OPTION_REPEAT,
    FIRST_SETTING_OPTION,

    MAX_LISTED = 16
};

struct arguments {
    char **command;
    bool no_preload;
    uint64_t repeat;
};

static int key_of(size_t setting)
{
    char short_flag = gt_setting_table[setting].short_flag;
    return short_flag ? short_flag : FIRST_SETTING_OPTION + (int)setting;
}

/* The settings whose text has a grammar of its own. */
static const struct {
    size_t offset;
    bool (*check)(const char *text, char *problem, size_t size);
} text_checks[] = {
    {offsetof(struct gt_settings, kinds), gt_kinds_check},
    {offsetof(struct gt_settings, cpu_event), gt_cpu_event_check},
    {offsetof(struct gt_settings, cpu_fields), gt_cpu_fields_check},
};

static void apply_flag(const struct gt_setting *setting, const char *value)
{
    char accepted[128], problem[256];
    if (!gt_setting_parse(setting, value, &(struct gt_settings){0})) {
        gt_setting_describe(setting, accepted, sizeof(accepted));
        gt_die("--%s is '%s' but must be %s", setting->flag, value, accepted);
    }
    for (size_t i = 0; i < GT_COUNT(text_checks); i++)
        if (setting->offset == text_checks[i].offset &&
            !text_checks[i].check(value, problem, sizeof(problem)))
            gt_die("--%s: %s", setting->flag, problem);
    gt_set_variable(setting->variable, value);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    for (size_t i = 0; i < gt_setting_count; i++) {
        if (key == key_of(i)) {
            apply_flag(&gt_setting_table[i], argument ? argument : "1");
            return 0;
        }
    }
    if (key == OPTION_NO_PRELOAD) {
        arguments->no_preload = true;
    } else if (key == OPTION_REPEAT) {
        arguments->repeat = gt_parse_repeat(argument);
    } else if (key == ARGP_KEY_ARG) {
        arguments->command = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == ARGP_KEY_NO_ARGS) {
        gt_die("no program given; try: gtrace record -- ./app");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* The parts of --help, each by its first flag in the table of settings. */
static const struct {
    const char *flag, *heading;
} parts[] = {
    {"stacks", "Call stacks and CPU samples:"},
    {"delay", "Recording only part of a run:"},
    {"rotate-size", "Rotation:"},
    {"api", "CUPTI's options:"},
    {"flush-period", "The library itself:"},
};

static void parse_arguments(int argc, char **argv, struct arguments *arguments)
{
    static char helps[GT_MAX_SETTINGS][400];
    struct argp_option options[GT_MAX_SETTINGS + GT_COUNT(parts) + 3] = {
        {"no-preload", OPTION_NO_PRELOAD, NULL, 0, "Do not add the library to LD_PRELOAD"},
        {"repeat", OPTION_REPEAT, "N", 0,
         "Run it N times for gtrace diff, into run-1, run-2... under the folder given with -o "
         "(default runs), which must be empty"}};
    struct argp_option *next = options + 2;
    for (size_t i = 0; i < gt_setting_count; i++) {
        const struct gt_setting *setting = &gt_setting_table[i];
        for (size_t part = 0; part < GT_COUNT(parts); part++)
            if (!strcmp(setting->flag, parts[part].flag))
                *next++ = (struct argp_option){.doc = parts[part].heading};
        bool has_default =
            setting->value_name && *setting->fallback && strcmp(setting->fallback, "default") != 0;
        snprintf(helps[i], sizeof(helps[i]), "%s (%s%s%s)", setting->help, setting->variable,
                 has_default ? "; default " : "", has_default ? setting->fallback : "");
        *next++ = (struct argp_option){setting->flag, key_of(i), setting->value_name, 0, helps[i]};
    }
    struct argp argp = {
        .options = options,
        .parser = parse,
        .args_doc = "[--] PROGRAM [ARGUMENT...]",
        .doc = "Run a program and record the GPU activity of all its processes.\v"
               "Examples:\n"
               "  gtrace record -- python train.py\n"
               "  gtrace record -o runs/%h.%p.gtrace --kinds minimal -- ./app\n\n"
               "Exit status: the program's.",
    };
    gt_parse_arguments(&argp, argc, argv, ARGP_IN_ORDER, arguments);
}

/* So that traces land where the user is, even if the program changes folder before using CUDA. */
static void anchor_output(void)
{
    const char *output = getenv("GTRACE_OUTPUT");
    char folder[PATH_MAX];
    struct gt_bytes pattern = {0};
    if ((output && (output[0] == '/' || !strncmp(output, "%q", 2))) ||
        !getcwd(folder, sizeof(folder)))
        return;
    for (const char *at = folder; *at; at++)
        gt_bytes_put(&pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    gt_bytes_printf(&pattern, "%s%s%c", folder[1] ? "/" : "", output ? output : "", '\0');
    gt_check_memory(!pattern.failed);
    gt_set_variable("GTRACE_OUTPUT", (const char *)pattern.data);
    gt_bytes_free(&pattern);
}

/* NULL if there is nowhere to put one; each process then reports its own trace. */
static FILE *create_manifest(char path[PATH_MAX])
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/gtrace-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    gt_set_variable(GT_MANIFEST_VARIABLE, path);
    return fdopen(descriptor, "r");
}

static const char *relative_to_here(const char *path)
{
    char folder[PATH_MAX];
    size_t length = getcwd(folder, sizeof(folder)) ? strlen(folder) : 0;
    return length && !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1
                                                                           : path;
}

/* Reads only the totals, so it takes no longer for a large trace. */
static void summarise_trace(const char *path, bool listed)
{
    struct gt_trace trace;
    struct gt_error error;
    if (!gt_trace_open(&trace, path, &error)) {
        gt_say("%s: %s", path, error.text);
        return;
    }
    const struct gt_index *index = &trace.index;
    if (listed)
        gt_say("%s: %s records over %s, in %s", path, gt_show_count(index->records).text,
               gt_show_duration(index->time.last - index->time.first).text,
               gt_show_size(trace.size).text);
    gt_judge(&trace, 0);
    gt_trace_close(&trace);
}

/* What flags and variables say between them. */
static struct gt_settings current_settings(void)
{
    struct gt_settings settings = {};
    for (size_t i = 0; i < gt_setting_count; i++) {
        const struct gt_setting *setting = &gt_setting_table[i];
        const char *text = getenv(setting->variable);
        if (!text || !*text || !gt_setting_parse(setting, text, &settings))
            gt_setting_parse(setting, setting->fallback, &settings);
    }
    return settings;
}

/* A refusal is told once here, and not by each of the program's processes. */
static void check_sampling(const struct gt_settings *settings)
{
    struct gt_cpu_event event;
    if (!settings->cpu_hz || gt_cpu_event_negotiate(settings, &event))
        return;
    if (settings->log_level != GT_LOG_OFF)
        gt_say("no CPU samples: %s; %s", event.problem, event.remedy);
    unsetenv(GT_CPU_HZ_VARIABLE);
}

/* What the processes said, other than the paths of their traces. */
struct signs {
    size_t started, no_activity, failed, in_parts;
};

static bool count_sign(struct signs *signs, const char *entry)
{
    signs->started += !strcmp(entry, GT_MANIFEST_STARTED);
    signs->no_activity += !strcmp(entry, GT_MANIFEST_NO_ACTIVITY);
    signs->failed += !strcmp(entry, GT_MANIFEST_FAILED);
    signs->in_parts += !strcmp(entry, GT_MANIFEST_IN_PARTS);
    return strlen(entry) == 1;
}

static const char *why_no_trace(const struct signs *signs, const struct gt_settings *settings,
                                int status)
{
    bool waits = settings->armed || settings->profiler_api || *settings->range || settings->delay;
    if (signs->failed)
        return "capture or writing failed, as reported above";
    if (signs->started > signs->no_activity && (!waits || WIFSIGNALED(status)))
        return "capture had started, but the program ended abruptly, or has not ended, and no "
               "record had reached the disk; a shorter --flush-period saves them sooner";
    if (waits)
        return "no window opened, or none held activity";
    if (settings->cpu_hz && signs->started)
        return "no GPU or NVTX activity was recorded, and no process used 50 ms of CPU time";
    return "no GPU or NVTX activity was recorded";
}

static void summarise(FILE *manifest, const struct gt_settings *settings, int status)
{
    enum gt_log_level level = settings->log_level;
    struct signs signs = {0};
    char *entry = NULL;
    size_t capacity = 0, count = 0;
    while (getdelim(&entry, &capacity, '\0', manifest) > 0)
        if (!count_sign(&signs, entry))
            summarise_trace(relative_to_here(entry), ++count <= MAX_LISTED && level >= GT_LOG_INFO);
    free(entry);
    if (!count && !signs.in_parts)
        gt_say("no trace was written: %s", why_no_trace(&signs, settings, status));
    else if (count > MAX_LISTED && level >= GT_LOG_INFO)
        gt_say("and %zu more traces", count - MAX_LISTED);
}

static int record_once(void *command)
{
    char manifest_path[PATH_MAX];
    anchor_output();
    FILE *manifest = create_manifest(manifest_path);

    int status;
    bool ran = gt_child_run(command, &status);
    struct gt_settings settings = current_settings();
    if (manifest) {
        unlink(manifest_path);
        if (ran && settings.log_level != GT_LOG_OFF)
            summarise(manifest, &settings, status);
        fclose(manifest);
    }
    return status;
}

int gt_command_record(int argc, char **argv)
{
    struct arguments arguments = {0};
    char library[PATH_MAX];
    parse_arguments(argc, argv, &arguments);
    struct gt_settings settings = current_settings();
    if (gt_settings_conflict(&settings))
        gt_die("%s", gt_settings_conflict(&settings));
    if ((settings.range_skip || settings.range_count > 1) && !*settings.range)
        gt_die("--range-skip and --range-count need --range NAME");
    check_sampling(&settings);
    gt_find_inject_library(library);
    gt_set_injection_variables(library, !arguments.no_preload);
    gt_exit_like(arguments.repeat ? gt_repeat(arguments.repeat, record_once, arguments.command)
                                  : record_once(arguments.command));
}
