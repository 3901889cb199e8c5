#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/environment.h"
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/doctor/findings.h"
#include "tools/inject_library.h"
#include "writer/base/text.h"

struct arguments {
    const char *program;
    bool json;
};

struct verdict {
    struct gt_diagnosis findings[GT_TOPIC_COUNT];
    const char *program;
    bool gpu_work, cuda, annotations, samples; /* can be captured */
};

static const char *const topics[] = {
    [GT_TOPIC_DRIVER] = "driver",   [GT_TOPIC_GPU] = "gpu",     [GT_TOPIC_LIBCUPTI] = "libcupti",
    [GT_TOPIC_FIT] = "fit",         [GT_TOPIC_KINDS] = "kinds", [GT_TOPIC_NVTX] = "nvtx",
    [GT_TOPIC_SAMPLES] = "samples", [GT_TOPIC_ROCM] = "rocm",
};
static const char *const states[] = {
    [GT_STATE_UNTESTED] = "untested",
    [GT_STATE_OK] = "ok",
    [GT_STATE_WARNING] = "warning",
    [GT_STATE_PROBLEM] = "problem",
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 'f')
        arguments->json = gt_chooses_json(argument);
    else if (key == ARGP_KEY_ARG && !arguments->program)
        arguments->program = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = gt_text_or_json_options,
    .parser = parse,
    .args_doc = "[PROGRAM]",
    .doc = "Say which driver, libcupti, NVTX library and ROCm would be used, what can be captured, "
           "and "
           "how to mend the rest. libcupti is sought as for PROGRAM, by default python3, which is "
           "not run.\v"
           "Example:\n  GTRACE_KINDS=all gtrace doctor .venv/bin/python\n\n"
           "Exit status: 0 GPU work can be captured, 1 it cannot, 2 bad usage.",
};

static bool is_program(const char *path)
{
    struct stat status;
    return !access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode);
}

/* As a shell would, and without resolving links. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path);
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        size_t size = strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s/%s", (int)size, folder, size ? "" : ".", name);
        if (is_program(path))
            return true;
        folder += size + (size < strlen(folder));
    }
    return false;
}

static void put_line(struct gt_bytes *out, const char *topic, const char *state,
                     struct gt_view text)
{
    gt_bytes_printf(out, "%-10s%-*s", topic, text.size ? 10 : 0, state);
    gt_put_plain_text(out, text);
    gt_bytes_put_byte(out, '\n');
}

static void put_text(struct gt_bytes *out, const struct verdict *verdict)
{
    if (verdict->program)
        put_line(out, "program", "", gt_view_of_text(verdict->program));
    for (int topic = 0; topic < GT_TOPIC_COUNT; topic++) {
        const struct gt_diagnosis *finding = &verdict->findings[topic];
        put_line(out, topics[topic], states[finding->state], gt_view_of(&finding->found));
        if (finding->mend.size)
            put_line(out, "", "to mend:", gt_view_of(&finding->mend));
    }
    gt_bytes_printf(out, "\n%s can be captured here.\n",
                    verdict->gpu_work && verdict->cuda ? "GPU work, CUDA calls and NVTX ranges"
                    : verdict->gpu_work                ? "GPU work, HIP calls and ROCTx ranges"
                    : verdict->samples                 ? "Only CPU samples and NVTX ranges"
                    : verdict->annotations             ? "Only NVTX ranges"
                                                       : "Nothing");
}

static void put_json_member(struct gt_bytes *out, const char *key, struct gt_view text)
{
    gt_bytes_printf(out, "\"%s\": ", key);
    if (text.size)
        gt_put_json_string(out, text);
    else
        gt_bytes_put_text(out, "null");
}

static void put_json(struct gt_bytes *out, const struct verdict *verdict)
{
    gt_bytes_printf(out, "{\n  \"captures_gpu\": %s,\n  \"captures_nvtx\": %s,\n  ",
                    verdict->gpu_work ? "true" : "false", verdict->annotations ? "true" : "false");
    gt_bytes_printf(out, "\"captures_cpu\": %s,\n  ", verdict->samples ? "true" : "false");
    put_json_member(out, "program", gt_view_of_text(verdict->program ? verdict->program : ""));
    for (int topic = 0; topic < GT_TOPIC_COUNT; topic++) {
        const struct gt_diagnosis *finding = &verdict->findings[topic];
        gt_bytes_printf(out, ",\n  \"%s\": {\"state\": \"%s\", ", topics[topic],
                        states[finding->state]);
        put_json_member(out, "found", gt_view_of(&finding->found));
        gt_bytes_put_text(out, ", ");
        put_json_member(out, "mend", gt_view_of(&finding->mend));
        gt_bytes_put_byte(out, '}');
    }
    gt_bytes_put_text(out, "\n}\n");
}

int gt_command_doctor(int argc, char **argv)
{
    static struct gt_settings settings; /* its text is kept for good */
    struct arguments arguments = {0};
    struct gt_probes probes = {&settings};
    struct gt_bytes given_settings = {0}, out = {0};
    char program[PATH_MAX];
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    if (find_program(arguments.program ? arguments.program : "python3", program))
        probes.program = program;
    else if (arguments.program)
        gt_die("%s: no such program", arguments.program);
    gt_find_inject_library(probes.library.path);
    gt_settings_from_environment(&settings, &given_settings);
    gt_bytes_free(&given_settings);
    gt_run_probes(&probes);

    struct verdict verdict = {.program = probes.program};
    gt_draw_findings(&probes, verdict.findings);
    verdict.annotations = gt_is_usable(&verdict.findings[GT_TOPIC_NVTX]);
    verdict.cuda = gt_is_usable(&verdict.findings[GT_TOPIC_KINDS]);
    verdict.gpu_work =
        verdict.annotations && (verdict.cuda || gt_is_usable(&verdict.findings[GT_TOPIC_ROCM]));
    verdict.samples = verdict.annotations && gt_is_usable(&verdict.findings[GT_TOPIC_SAMPLES]);
    (arguments.json ? put_json : put_text)(&out, &verdict);
    for (int topic = 0; topic < GT_TOPIC_COUNT; topic++) {
        out.failed |= verdict.findings[topic].found.failed || verdict.findings[topic].mend.failed;
        gt_bytes_free(&verdict.findings[topic].found);
        gt_bytes_free(&verdict.findings[topic].mend);
    }
    gt_print_and_free(&out);
    return verdict.gpu_work ? GT_EXIT_OK : GT_EXIT_CANNOT_CAPTURE;
}
