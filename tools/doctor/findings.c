#include "tools/doctor/findings.h"

#include <stdlib.h>

#include "inject/cupti/layouts.h"
#include "inject/cupti/library.h"
#include "tools/doctor/rocm.h"

/* CUresult */
enum {
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    DRIVER_MISMATCH = 803,
    COMPAT_NOT_SUPPORTED = 804,
};

enum {
    OLDEST_CUDA = 12000
};

static int major_of(int cuda_version)
{
    return cuda_version / 1000;
}

static int minor_of(int cuda_version)
{
    return cuda_version % 1000 / 10;
}

static void complain(struct gt_diagnosis *finding, const char *mend)
{
    finding->state = GT_STATE_PROBLEM;
    gt_bytes_put_text(&finding->mend, mend);
}

/* States the path, and whatever went wrong. False if something did. */
static bool state_probe(struct gt_diagnosis *finding, const struct gt_probe *probe)
{
    const char *fault = probe->death[0] ? probe->death : probe->problem;
    gt_bytes_printf(&finding->found, "%s%s%s", probe->path, *probe->path && *fault ? ": " : "",
                    fault);
    finding->state = *fault ? GT_STATE_PROBLEM : GT_STATE_OK;
    return !*fault;
}

static void judge_driver(struct gt_diagnosis *finding, const struct gt_driver_probe *driver)
{
    int version = driver->cuda_version;
    if (!state_probe(finding, &driver->found)) {
        complain(finding, "install NVIDIA's driver; start a container with `--gpus all`");
    } else if (driver->init_result == STUB_LIBRARY) {
        gt_bytes_put_text(&finding->found, ", the toolkit's stub");
        complain(finding, "take the stubs folder out of LD_LIBRARY_PATH");
    } else if (version) {
        gt_bytes_printf(&finding->found, ", for CUDA up to %d.%d", major_of(version),
                        minor_of(version));
        if (version < OLDEST_CUDA)
            complain(finding, "upgrade the driver to 525 or later, as gtrace needs CUDA 12");
    }
}

static const char *mend_for_init(int result)
{
    if (result == NO_DEVICE && getenv("CUDA_VISIBLE_DEVICES"))
        return "check that CUDA_VISIBLE_DEVICES names a GPU that `nvidia-smi` lists";
    if (result == NO_DEVICE)
        return "run on a host with a GPU; start a container with `--gpus all`";
    if (result == DRIVER_MISMATCH || result == COMPAT_NOT_SUPPORTED)
        return "use the libcuda of the running driver: take cuda-compat out of LD_LIBRARY_PATH, "
               "or reboot if the driver was upgraded";
    return "check that `nvidia-smi` works for this user";
}

static void judge_gpu(struct gt_diagnosis *finding, const struct gt_driver_probe *driver)
{
    if (driver->init_result) {
        gt_bytes_printf(&finding->found, "cuInit fails with error %d%s%s", driver->init_result,
                        *driver->init_name ? ", " : "", driver->init_name);
        complain(finding, mend_for_init(driver->init_result));
        return;
    }
    finding->state = GT_STATE_OK;
    gt_bytes_put_text(&finding->found, driver->device);
    if (driver->device_count > 1)
        gt_bytes_printf(&finding->found, " and %d more", driver->device_count - 1);
}

static void advise_cupti(struct gt_diagnosis *finding, int driver_version)
{
    finding->state = GT_STATE_PROBLEM;
    gt_bytes_printf(&finding->mend, "`pip install '%s", gt_cupti_wheel(major_of(driver_version)));
    if (driver_version >= OLDEST_CUDA)
        gt_bytes_printf(&finding->mend, "<%d.%d", major_of(driver_version),
                        minor_of(driver_version) + 1);
    gt_bytes_put_text(&finding->mend, "'` in the program's Python, or set GTRACE_LIBCUPTI to a "
                                      "libcupti that is no newer than the driver");
}

static void judge_cupti(struct gt_diagnosis *finding, const struct gt_probes *probes,
                        bool has_driver)
{
    const struct gt_cupti_probe *cupti = &probes->cupti;
    const struct gt_cupti_release *release = gt_cupti_release_for(cupti->version);
    if (!state_probe(finding, &cupti->found)) {
        if (*cupti->found.death && !has_driver)
            complain(finding, "mend the driver first, as some releases crash without one");
        else
            advise_cupti(finding, probes->driver.cuda_version);
    } else if (!release) {
        gt_bytes_printf(&finding->found, ", API version %u, which is older than CUDA %s",
                        cupti->version, gt_cupti_releases[0].name);
        advise_cupti(finding, probes->driver.cuda_version);
    } else if (release->api_version != cupti->version) {
        gt_bytes_printf(&finding->found, ", API version %u, which this gtrace does not know",
                        cupti->version);
        finding->state = GT_STATE_WARNING;
        gt_bytes_printf(&finding->mend,
                        "upgrade gtrace, or fields added since CUDA %s are kept as bytes",
                        release->name);
    } else {
        gt_bytes_printf(&finding->found, ", of CUDA %s", release->name);
    }
}

/* A newer minor version often runs, so only trying tells. */
static void judge_fit(struct gt_diagnosis *finding, const struct gt_probes *probes, bool has_gpu)
{
    const struct gt_cupti_probe *cupti = &probes->cupti;
    const char *release = gt_cupti_release_for(cupti->version)->name;
    int driver = probes->driver.cuda_version;
    bool started = has_gpu && !cupti->start_result;
    if (started) {
        finding->state = GT_STATE_OK;
        gt_bytes_put_text(&finding->found, "CUPTI starts on this driver");
    } else if (driver && strtol(release, NULL, 10) > major_of(driver)) {
        gt_bytes_printf(&finding->found, "a libcupti of CUDA %s cannot run on a driver for CUDA %d",
                        release, major_of(driver));
        advise_cupti(finding, driver);
    } else if (has_gpu) {
        gt_bytes_printf(&finding->found, "CUPTI does not start (%s)", cupti->start_name);
        if (cupti->start_result == GT_CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            complain(finding, "run without the other profiler or debugger that is using it");
        else
            advise_cupti(finding, driver);
    } else if (driver) {
        gt_bytes_put_text(&finding->found, "the major versions fit, but only a GPU can show more");
    }
}

static bool list_kinds(struct gt_bytes *out, const struct gt_cupti_probe *cupti,
                       enum gt_kind_trial trial, const char *label)
{
    size_t began = out->size;
    for (unsigned kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++) {
        const char *name = gt_words_find(&gt_cupti_kind_names, kind);
        if (cupti->kinds[kind] != trial)
            continue;
        if (out->size == began)
            gt_bytes_printf(out, "%s%s", began ? "; " : "", label);
        else
            gt_bytes_put_text(out, ", ");
        if (name)
            gt_bytes_put_text(out, name);
        else
            gt_bytes_printf(out, "kind_%u", kind);
    }
    return out->size > began;
}

static void judge_kinds(struct gt_diagnosis *finding, const struct gt_cupti_probe *cupti)
{
    bool accepted = list_kinds(&finding->found, cupti, GT_KIND_ACCEPTED, "");
    bool refused = list_kinds(&finding->found, cupti, GT_KIND_REFUSED, "CUPTI refuses ");
    list_kinds(&finding->found, cupti, GT_KIND_NEEDS_PROGRAM, "only a program can try ");
    finding->state = !refused ? GT_STATE_OK : accepted ? GT_STATE_WARNING : GT_STATE_PROBLEM;
    if (refused)
        gt_bytes_put_text(&finding->mend, "take the refused kinds out of GTRACE_KINDS, or use a "
                                          "libcupti and a GPU that have them");
}

static void judge_samples(struct gt_diagnosis *finding, const struct gt_samples_probe *samples)
{
    const struct gt_cpu_event *event = &samples->event;
    if (!state_probe(finding, &samples->found)) {
        complain(finding, "allow perf_event_open in the seccomp profile");
        return;
    }
    if (!samples->granted) {
        gt_bytes_put_text(&finding->found, event->problem);
        complain(finding, event->remedy);
        return;
    }
    gt_bytes_printf(&finding->found, "%s, %s time in the kernel", event->name,
                    event->attributes.exclude_kernel ? "without" : "with");
    if (*event->shortfall) {
        finding->state = GT_STATE_WARNING;
        gt_bytes_printf(&finding->found, "; %s", event->shortfall);
        gt_bytes_put_text(&finding->mend, "change the GTRACE_CPU_ settings to fit");
    }
    if (event->fields & GT_CPU_STACK && !samples->can_unwind) {
        finding->state = GT_STATE_WARNING;
        gt_bytes_put_text(&finding->found, "; only innermost frames, as libunwind is missing");
        gt_bytes_printf(&finding->mend, "%sinstall libunwind (libunwind8 on Debian and Ubuntu)",
                        finding->mend.size ? "; " : "");
    }
}

static void mention_rival(struct gt_diagnosis *finding, const char *variable, const char *library)
{
    char path[PATH_MAX];
    const char *chosen = getenv(variable);
    if (finding->state != GT_STATE_OK || !chosen || !*chosen ||
        (realpath(chosen, path) && !strcmp(path, library)))
        return;
    finding->state = GT_STATE_WARNING;
    gt_bytes_printf(&finding->found, "; but %s names %s", variable, chosen);
    gt_bytes_printf(&finding->mend, "use `gtrace record`, or set %s=%s", variable, library);
}

void gt_draw_findings(const struct gt_probes *probes, struct gt_diagnosis findings[GT_TOPIC_COUNT])
{
    judge_driver(&findings[GT_TOPIC_DRIVER], &probes->driver);
    bool has_driver = gt_is_usable(&findings[GT_TOPIC_DRIVER]);
    if (has_driver)
        judge_gpu(&findings[GT_TOPIC_GPU], &probes->driver);
    judge_cupti(&findings[GT_TOPIC_LIBCUPTI], probes, has_driver);
    if (has_driver && gt_is_usable(&findings[GT_TOPIC_LIBCUPTI]))
        judge_fit(&findings[GT_TOPIC_FIT], probes, gt_is_usable(&findings[GT_TOPIC_GPU]));
    if (gt_is_usable(&findings[GT_TOPIC_FIT]))
        judge_kinds(&findings[GT_TOPIC_KINDS], &probes->cupti);
    judge_samples(&findings[GT_TOPIC_SAMPLES], &probes->samples);
    gt_judge_rocm(&findings[GT_TOPIC_ROCM], &probes->rocm);
    if (!state_probe(&findings[GT_TOPIC_NVTX], &probes->library))
        complain(&findings[GT_TOPIC_NVTX], "install gtrace again; nothing is captured without it");
    mention_rival(&findings[GT_TOPIC_DRIVER], "CUDA_INJECTION64_PATH", probes->library.path);
    mention_rival(&findings[GT_TOPIC_NVTX], "NVTX_INJECTION64_PATH", probes->library.path);
}
