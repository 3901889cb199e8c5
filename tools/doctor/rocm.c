#include "tools/doctor/rocm.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/kfd/kfd.h"
#include "inject/rocm/library.h"
#include "inject/rocm/tool_list.h"

static void *open_sdk(void)
{
    static const char *const names[] = {GT_ROCP_FILE_NAMES};
    const char *root = getenv("ROCM_PATH");
    char path[PATH_MAX];
    void *library = NULL;
    for (size_t i = 0; !library && i < GT_COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY);
    for (size_t i = 0; !library && i < GT_COUNT(names); i++) {
        snprintf(path, sizeof(path), "%s/lib/%s", root && *root ? root : "/opt/rocm", names[i]);
        library = dlopen(path, RTLD_LAZY);
    }
    return library;
}

void gt_probe_rocm(struct gt_probes *probes)
{
    struct gt_rocm_probe *rocm = &probes->rocm;
    int device = open(GT_KFD_DEVICE, O_RDWR | O_CLOEXEC);
    rocm->driver_error = device < 0 ? errno : 0;
    if (device >= 0)
        close(device);

    unsetenv(GT_ROCP_TOOLS_VARIABLE); /* or the SDK would start them as it loads */
    void *library = open_sdk();
    void *address = library ? dlsym(library, "rocprofiler_get_version") : NULL;
    if (!address)
        return;
    int (*get_version)(uint32_t *major, uint32_t *minor, uint32_t *patch);
    uint32_t major = 0, minor = 0, patch = 0;
    struct gt_rocp sdk = {};
    memcpy((void *)&get_version, (void *)&address, sizeof(address));
    get_version(&major, &minor, &patch);
    rocm->version = 10000 * major + 100 * minor + patch;
    const char *lacking = gt_rocp_bind(&sdk, address);
    snprintf(rocm->found.path, sizeof(rocm->found.path), "%s", sdk.path);
    if (lacking)
        snprintf(rocm->found.problem, sizeof(rocm->found.problem), "it lacks %s", lacking);
}

/* Returns how to mend it, or NULL if it is fine. */
static const char *state_sdk(struct gt_bytes *out, const struct gt_rocm_probe *rocm)
{
    const struct gt_probe *found = &rocm->found;
    const char *fault = *found->death ? found->death : found->problem;
    bool is_supported = gt_rocp_is_supported(rocm->version);
    if (*found->path)
        gt_bytes_printf(out, "%s, version %s", found->path,
                        gt_rocp_show_version(rocm->version).text);
    else
        gt_bytes_put_text(out, "no rocprofiler-sdk");
    if (*fault || (*found->path && !is_supported))
        gt_bytes_printf(out, ": %s", *fault ? fault : "not supported");
    return *fault || !is_supported
               ? "install rocprofiler-sdk " GT_ROCP_SUPPORTED
                 ", or name its ROCm in ROCM_PATH, unless the program has its own"
               : NULL;
}

void gt_judge_rocm(struct gt_diagnosis *finding, const struct gt_rocm_probe *rocm)
{
    const char *mend = state_sdk(&finding->found, rocm);
    if (rocm->driver_error == ENOENT) {
        gt_bytes_put_text(&finding->found, "; no AMD GPU, as there is no " GT_KFD_DEVICE);
        return;
    }
    if (rocm->driver_error) {
        gt_bytes_printf(&finding->found, "; " GT_KFD_DEVICE ": %s", strerror(rocm->driver_error));
        mend = "join the group that owns " GT_KFD_DEVICE ", usually render";
    }
    finding->state = mend ? GT_STATE_PROBLEM : GT_STATE_OK;
    if (mend)
        gt_bytes_put_text(&finding->mend, mend);
}
