#include "inject/cupti/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/log.h"

enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 14,
    FIRST_DRIVER_FOR_13 = 580
};

/* What the libraries in the process tell about which libcupti fits it. */
struct surroundings {
    char libcupti[PATH_MAX];
    char driver[PATH_MAX];
    char packages[PATH_MAX]; /* a site-packages folder that some library came from */
    int runtime_major;
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static int look_at_library(struct dl_phdr_info *library, size_t size, void *argument)
{
    struct surroundings *found = argument;
    const char *path = library->dlpi_name, *name = basename(path);
    const char *runtime = after(name, "libcudart.so."), *packages = strstr(path, "-packages/");
    /* Wheels that bundle a copy rename it, as in libcupti-a1b2c3d4.so.12. */
    if ((after(name, "libcupti.so") || after(name, "libcupti-")) && !found->libcupti[0])
        snprintf(found->libcupti, PATH_MAX, "%s", path);
    if (after(name, "libcuda.so"))
        snprintf(found->driver, PATH_MAX, "%s", path);
    if (runtime)
        found->runtime_major = (int)strtol(runtime, NULL, 10);
    if (packages && (!found->packages[0] || runtime))
        snprintf(found->packages, PATH_MAX, "%.*s-packages", (int)(packages - path), path);
    return 0;
}

/* CUPTI runs on newer drivers but not on older ones. The driver is not ready to be asked, but
 * its file is named for its version. */
static int preferred_major(const struct surroundings *found)
{
    char path[PATH_MAX];
    if (found->runtime_major >= OLDEST_MAJOR)
        return found->runtime_major;
    const char *version =
        realpath(found->driver, path) ? after(basename(path), "libcuda.so.") : NULL;
    long driver = version ? strtol(version, NULL, 10) : 0;
    return driver > 1 && driver < FIRST_DRIVER_FOR_13 ? 12 : 13;
}

static void *try_path(const char *path)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        gt_log(GT_LOG_DEBUG, "%s", dlerror());
    return handle;
}

/* Tries `root`/`pattern`/`soname`. Only `pattern` holds wildcards. */
static void *try_under(const char *root, const char *pattern, const char *soname)
{
    char wanted[3 * PATH_MAX], *out = wanted;
    if (!root || !*root || strlen(root) >= PATH_MAX)
        return NULL;
    for (; *root; *out++ = *root++)
        if (strchr("\\*?[{}", *root))
            *out++ = '\\';
    snprintf(out, PATH_MAX, "/%s/%s", pattern, soname);
    glob_t matches;
    void *handle = NULL;
    if (glob(wanted, GLOB_BRACE, NULL, &matches))
        return NULL;
    for (size_t i = matches.gl_pathc; i-- && !handle;)
        handle = try_path(matches.gl_pathv[i]);
    globfree(&matches);
    return handle;
}

#define IN_TOOLKIT "{lib,lib64,targets/*/lib,extras/CUPTI/lib64}"
#define IN_PACKAGES "nvidia/*/lib"
#define IN_PYTHON "lib/python3*/{site,dist}-packages/" IN_PACKAGES

static void *search(const struct surroundings *found, int major)
{
    char soname[32], program[PATH_MAX];
    snprintf(soname, sizeof(soname), "libcupti.so.%d", major);
    char *slash = realpath("/proc/self/exe", program) ? strrchr(program, '/') : NULL;
    *(slash ? slash : program) = '\0';
    const struct {
        const char *root, *pattern;
    } places[] = {
        {secure_getenv("CUDA_HOME"), IN_TOOLKIT},
        {secure_getenv("CUDA_PATH"), IN_TOOLKIT},
        {"/usr/local", "cuda/" IN_TOOLKIT},
        {"/usr/local", "cuda-*/" IN_TOOLKIT},
        {"/opt", "cuda/" IN_TOOLKIT},
        {secure_getenv("CONDA_PREFIX"), IN_TOOLKIT},
        {found->packages, IN_PACKAGES},
        {secure_getenv("VIRTUAL_ENV"), IN_PYTHON},
        {secure_getenv("CONDA_PREFIX"), IN_PYTHON},
        {program, "../" IN_PYTHON},
        {secure_getenv("HOME"), ".local/" IN_PYTHON},
        {"/usr/local", IN_PYTHON},
    };
    void *handle = try_path(soname);
    for (size_t i = 0; !handle && i < GT_COUNT(places); i++)
        handle = try_under(places[i].root, places[i].pattern, soname);
    return handle;
}

static void *open_library(const char *chosen_path)
{
    struct surroundings found = {0};
    dl_iterate_phdr(look_at_library, &found);
    /* Two copies in one process collide, so the program's own comes before the user's choice. */
    void *handle = found.libcupti[0] ? dlopen(found.libcupti, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!handle && *chosen_path && !(handle = dlopen(chosen_path, RTLD_NOW | RTLD_LOCAL)))
        gt_log(GT_LOG_WARNING, "cannot load GTRACE_LIBCUPTI (%s); looking in the usual places",
               dlerror());
    int preferred = preferred_major(&found);
    if (!handle)
        handle = search(&found, preferred);
    for (int major = NEWEST_MAJOR; !handle && major >= OLDEST_MAJOR; major--)
        if (major != preferred)
            handle = search(&found, major);
    return handle;
}

bool gt_cupti_load(struct gt_cupti *cupti, const char *chosen_path, char *problem, size_t size)
{
    static const struct {
        const char *name;
        size_t offset;
        bool optional;
    } functions[] = {
#define ENTRY(name, parameters) {"cupti" #name, offsetof(struct gt_cupti, name)},
#define OPTIONAL(name, parameters) {"cupti" #name, offsetof(struct gt_cupti, name), true},
        GT_CUPTI_FUNCTIONS(ENTRY) GT_CUPTI_OPTIONAL_FUNCTIONS(OPTIONAL)
            GT_CUPTI_SHARING_FUNCTIONS(OPTIONAL)
#undef OPTIONAL
#undef ENTRY
    };
    void *handle = open_library(chosen_path);
    struct link_map *map;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map)) {
        snprintf(problem, size,
                 "no libcupti found: install the CUDA toolkit or `pip install nvidia-cuda-cupti`, "
                 "or set GTRACE_LIBCUPTI");
        return false;
    }
    cupti->path = map->l_name;
    for (size_t i = 0; i < GT_COUNT(functions); i++) {
        void *address = dlsym(handle, functions[i].name);
        dlerror(); /* or the program's next call would report our failure */
        if (!address && !functions[i].optional) {
            snprintf(problem, size, "%s has no %s, so it is not a libcupti of CUDA 12 or later",
                     cupti->path, functions[i].name);
            return false;
        }
        memcpy((char *)cupti + functions[i].offset, (void *)&address, sizeof(address));
    }
    int result = cupti->GetVersion(&cupti->version);
    if (result)
        snprintf(problem, size, "%s does not tell its version (error %d)", cupti->path, result);
    return !result;
}

const char *gt_cupti_result_name(const struct gt_cupti *cupti, int result)
{
    const char *name = NULL;
    return cupti->GetResultString(result, &name) || !name ? "an unknown CUPTI error" : name;
}
