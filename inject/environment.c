#include "inject/environment.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "inject/log.h"
#include "inject/rocm/finder.h"
#include "inject/rocm/tool_list.h"
#include "writer/base/process.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"
#include "writer/format/metadata.h"

#define DEFAULT_NAME "trace.gtrace"
#define DEFAULT_RANKED_NAME "trace.rank%r.gtrace"

static const char *value_of(const struct gt_setting *setting)
{
    const char *text = secure_getenv(setting->variable);
    return text && *text ? text : NULL;
}

void gt_settings_from_environment(struct gt_settings *settings, struct gt_bytes *metadata)
{
    for (size_t i = 0; i < gt_setting_count; i++) {
        const struct gt_setting *setting = &gt_setting_table[i];
        const char *text = value_of(setting);
        gt_setting_parse(setting, setting->fallback, settings);
        /* The program may change its environment, so text is copied, for good. */
        if (text && setting->type == GT_SETTING_TEXT) {
            text = settings->copies[i] = strdup(text);
            metadata->failed |= !text;
        }
        if (text)
            gt_setting_parse(setting, text, settings);
    }
    gt_log_set_level(settings->log_level);

    for (size_t i = 0; i < gt_setting_count; i++) {
        const struct gt_setting *setting = &gt_setting_table[i];
        const char *text = value_of(setting);
        char accepted[128];
        if (!text)
            continue;
        if (gt_setting_parse(setting, text, &(struct gt_settings){0})) {
            gt_metadata_put(metadata, setting->variable, text);
            continue;
        }
        gt_setting_describe(setting, accepted, sizeof(accepted));
        gt_log(GT_LOG_WARNING, "%s is '%.100s' but must be %s; using %s", setting->variable, text,
               accepted, setting->fallback);
    }
}

/* The variable's text, if it is a number. */
static const char *count_in(const char *variable, uint64_t *number)
{
    const char *text = secure_getenv(variable);
    return text && gt_parse_count(text, number) ? text : NULL;
}

struct gt_place gt_launcher_place(void)
{
    /* Innermost launcher first: torchrun is often started by mpirun or srun. SLURM_NTASKS would be
     * wrong for a batch script's lone process, and PMIx and PALS have no size of their own. */
    static const struct gt_place variables[] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
        {"PMI_RANK", "PMI_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PALS_RANKID", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < GT_COUNT(variables); i++) {
        uint64_t rank, size;
        const char *rank_text = count_in(variables[i].rank, &rank);
        const char *size_text = count_in(variables[i].world_size, &size);
        if (rank_text)
            return (struct gt_place){rank_text, size_text && size > rank ? size_text : NULL};
    }
    return (struct gt_place){};
}

uint64_t gt_process_start_time(void)
{
    uint64_t ticks, now = gt_now();
    if (!gt_process_number(getpid(), GT_PROCESS_START_TICKS, &ticks))
        return now;
    uint64_t age = gt_clock(CLOCK_BOOTTIME) - ticks * (GT_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return age < now ? now - age : now;
}

/* setenv may free the array that another thread's getenv is reading, so the old one is left. */
static void set_variable(const char *name, const char *value)
{
    [[gnu::used]] static char **arrays[4]; /* so that they are not taken for leaks */
    static size_t array_count;
    size_t count = 0;
    if (getenv(name)) {
        setenv(name, value, 1); /* replaced in place */
        return;
    }
    while (environ && environ[count])
        count++;
    char **extended = (char **)calloc(count + 2, sizeof(*extended));
    if (!extended || asprintf(&extended[count], "%s=%s", name, value) < 0) {
        free((void *)extended);
        return;
    }
    for (size_t i = 0; i < count; i++)
        extended[i] = environ[i];
    arrays[array_count++ % GT_COUNT(arrays)] = extended;
    __atomic_store_n(&environ, extended, __ATOMIC_RELEASE);
}

static bool hip_finds_an_sdk(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    bool found = getenv(GT_ROCP_SDK_VARIABLE) || (program && dlsym(program, GT_ROCP_ENTRY));
    dlerror(); /* or the program's next call would report our failure */
    return found;
}

void gt_offer_library(void)
{
    static const char *const variables[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};
    char path[PATH_MAX];
    Dl_info self;
    if (!dladdr((const void *)variables, &self) || !realpath(self.dli_fname, path))
        return;
    for (size_t i = 0; i < GT_COUNT(variables); i++) {
        const char *chosen = getenv(variables[i]);
        if (!chosen || !*chosen)
            set_variable(variables[i], path);
    }
    char *tools = gt_rocp_tools_with(getenv(GT_ROCP_TOOLS_VARIABLE), path);
    if (tools)
        set_variable(GT_ROCP_TOOLS_VARIABLE, tools);
    if (tools && !hip_finds_an_sdk())
        set_variable(GT_ROCP_SDK_VARIABLE, path);
    free(tools);
}

/* Expands the placeholder at `at`, just past its %, and returns what follows it. */
static const char *expand_placeholder(const char *at, struct gt_bytes *path)
{
    const char *brace = at[0] == 'q' && at[1] == '{' ? strchr(at, '}') : NULL;
    struct utsname host;
    if (brace) {
        char name[NAME_MAX];
        snprintf(name, sizeof(name), "%.*s", (int)(brace - at - 2), at + 2);
        const char *value = secure_getenv(name);
        if (!value)
            gt_log(GT_LOG_WARNING, "GTRACE_OUTPUT names the variable %s, which is not set", name);
        gt_bytes_put_text(path, value ? value : "unset");
        return brace + 1;
    }
    if (*at == 'p') {
        gt_bytes_printf(path, "%d", getpid());
    } else if (*at == 'h') {
        gt_bytes_put_text(path, uname(&host) ? "unknown" : host.nodename);
    } else if (*at == 'r') {
        const char *rank = gt_launcher_place().rank;
        gt_bytes_put_text(path, rank ? rank : "0");
    } else {
        gt_bytes_put_byte(path, '%');
        if (*at == '%')
            return at + 1;
        gt_log(GT_LOG_WARNING,
               "GTRACE_OUTPUT has '%%%.1s', which is not %%p, %%h, %%r, %%q{VAR} or %%%%; "
               "keeping it as typed",
               at);
        return at;
    }
    return at + 1;
}

static void expand(const char *pattern, struct gt_bytes *path)
{
    while (*pattern) {
        size_t plain = strcspn(pattern, "%");
        gt_bytes_put(path, pattern, plain);
        pattern = pattern[plain] ? expand_placeholder(pattern + plain + 1, path) : pattern + plain;
    }
    gt_bytes_put_byte(path, '\0');
    if (!path->failed)
        path->size--;
}

static bool names_folder(const struct gt_bytes *path)
{
    struct stat status;
    return !path->size || path->data[path->size - 1] == '/' ||
           (!stat((const char *)path->data, &status) && S_ISDIR(status.st_mode));
}

void gt_expand_output_path(const char *pattern, struct gt_bytes *path)
{
    struct gt_bytes given = {0};
    expand(strcmp(pattern, DEFAULT_NAME) ? pattern : "", &given);
    if (!given.failed && names_folder(&given)) {
        if (given.size && given.data[given.size - 1] != '/')
            gt_bytes_put_byte(&given, '/');
        expand(gt_launcher_place().rank ? DEFAULT_RANKED_NAME : DEFAULT_NAME, &given);
    }
    char folder[PATH_MAX];
    if (!given.failed && given.data[0] != '/' && getcwd(folder, sizeof(folder)))
        gt_bytes_printf(path, "%s/", strcmp(folder, "/") ? folder : "");
    gt_bytes_put(path, given.data, given.size);
    gt_bytes_put_byte(path, '\0');
    path->failed |= given.failed;
    gt_bytes_free(&given);
}
