#include "inject/cupti/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "inject/log.h"
#include "writer/base/strings.h"

enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 14,
    FIRST_DRIVER_FOR_13 = 580,
    MAX_PACKAGE_FOLDERS = 64
};

/* What the libraries in the process tell about which libcupti fits it. */
struct surroundings {
    const char *started_as[2]; /* what may be the path that the program was started by */
    char program[PATH_MAX];    /* with links resolved */
    char libcupti[PATH_MAX];
    char driver[PATH_MAX];
    struct gt_string_set packages; /* the site-packages folders that libraries came from */
    uint32_t runtime_packages;     /* which of those has libcudart; or 0 */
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
    if (packages && gt_string_list_count(&found->packages.list) < MAX_PACKAGE_FOLDERS) {
        size_t length = (size_t)(packages - path) + strlen("-packages");
        uint32_t id = gt_string_set_add(&found->packages, path, length, NULL);
        if (runtime && id != GT_NO_ID)
            found->runtime_packages = id;
    }
    return 0;
}

/* CUPTI runs on newer drivers but not on older ones. The driver is not ready to be asked, but
 * its file is named for its version. */
static int newest_major_for_driver(const struct surroundings *found)
{
    char path[PATH_MAX];
    const char *version =
        realpath(found->driver, path) ? after(basename(path), "libcuda.so.") : NULL;
    long driver = version ? strtol(version, NULL, 10) : 0;
    return driver > 1 && driver < FIRST_DRIVER_FOR_13 ? 12 : 13;
}

static int preferred_major(const struct surroundings *found)
{
    return found->runtime_major >= OLDEST_MAJOR ? found->runtime_major
                                                : newest_major_for_driver(found);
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

/* The folder above the one that holds `program`, if that is a Python. */
static bool find_python_prefix(const char *program, char prefix[PATH_MAX])
{
    const char *name = program ? basename(program) : "";
    return after(name, "python") &&
           snprintf(prefix, PATH_MAX, "%.*s..", (int)(name - program), program) < PATH_MAX;
}

static bool is_venv(const char *prefix)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof(path), "%s/pyvenv.cfg", prefix);
    return !access(path, F_OK);
}

/* A venv's python is a link out of it, so only the path that it was started by shows the venv. */
static bool find_venv(const struct surroundings *found, char prefix[PATH_MAX])
{
    for (size_t i = 0; i < GT_COUNT(found->started_as); i++)
        if (find_python_prefix(found->started_as[i], prefix) && is_venv(prefix))
            return true;
    return false;
}

static void *try_packages(const struct surroundings *found, uint32_t id, const char *soname)
{
    const char *folder = (const char *)gt_string_list_get(&found->packages.list, id).data;
    return try_under(folder, IN_PACKAGES, soname);
}

/* The copy that the program would load, were it to import PyTorch or JAX later. The loader gives
 * it whichever copy has that soname first, and another release lacks symbols that it needs. */
static void *search_own(const struct surroundings *found, const char *soname)
{
    char prefix[PATH_MAX], user[PATH_MAX], pattern[NAME_MAX + 64];
    uint32_t folders = gt_string_list_count(&found->packages.list);
    bool in_venv = find_venv(found, prefix);
    void *handle = in_venv ? try_under(prefix, IN_PYTHON, soname) : NULL;
    if (!handle && folders)
        handle = try_packages(found, found->runtime_packages, soname);
    for (uint32_t id = 0; !handle && id < folders; id++)
        handle = try_packages(found, id, soname);
    if (handle || in_venv || !find_python_prefix(found->program, prefix))
        return handle;
    /* Debian's pip installs under local/, and conda's own packages put it in lib/. */
    snprintf(pattern, sizeof(pattern), "{local/,}lib/%s*/{site,dist}-packages/" IN_PACKAGES,
             basename(found->program));
    if (secure_getenv("HOME") && !secure_getenv("PYTHONNOUSERSITE") &&
        snprintf(user, sizeof(user), "%s/.local", secure_getenv("HOME")) < PATH_MAX)
        handle = try_under(user, pattern, soname);
    if (!handle)
        handle = try_under(prefix, pattern, soname);
    return handle ? handle : try_under(prefix, "conda-meta/../{lib,targets/*/lib}", soname);
}

static void *search_elsewhere(const struct surroundings *found, const char *soname)
{
    char program[PATH_MAX];
    snprintf(program, sizeof(program), "%.*s", (int)(basename(found->program) - found->program),
             found->program);
    const struct {
        const char *root, *pattern;
    } places[] = {
        {secure_getenv("CUDA_HOME"), IN_TOOLKIT},
        {secure_getenv("CUDA_PATH"), IN_TOOLKIT},
        {"/usr/local", "cuda/" IN_TOOLKIT},
        {"/usr/local", "cuda-*/" IN_TOOLKIT},
        {"/opt", "cuda/" IN_TOOLKIT},
        {secure_getenv("CONDA_PREFIX"), IN_TOOLKIT},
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

static void *search(const struct surroundings *found, int major,
                    void *(*look)(const struct surroundings *found, const char *soname))
{
    char soname[32];
    snprintf(soname, sizeof(soname), "libcupti.so.%d", major);
    return look(found, soname);
}

static void *open_library(const struct surroundings *found, const char *chosen_path)
{
    /* Two copies in one process collide, so the program's own comes before the user's choice. */
    void *handle = found->libcupti[0] ? dlopen(found->libcupti, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!handle && *chosen_path && !(handle = dlopen(chosen_path, RTLD_NOW | RTLD_LOCAL)))
        gt_log(GT_LOG_WARNING, "cannot load GTRACE_LIBCUPTI (%s); looking in the usual places",
               dlerror());
    int preferred = preferred_major(found);
    /* The program's own is worth an older major version, but not one that the driver cannot run. */
    for (int major = preferred; !handle && major >= OLDEST_MAJOR; major--)
        handle = search(found, major, search_own);
    if (!handle && preferred < newest_major_for_driver(found))
        handle = search(found, newest_major_for_driver(found), search_own);
    if (!handle)
        handle = search(found, preferred, search_elsewhere);
    for (int major = NEWEST_MAJOR; !handle && major >= OLDEST_MAJOR; major--)
        if (major != preferred && !(handle = search(found, major, search_own)))
            handle = search(found, major, search_elsewhere);
    return handle;
}

const char *gt_cupti_wheel(int major)
{
    return major == 12 ? "nvidia-cuda-cupti-cu12" : "nvidia-cuda-cupti";
}

static void look_around(struct surroundings *found, const char *program)
{
    if (program) {
        found->started_as[0] = program;
    } else if (!getauxval(AT_SECURE)) {
        /* The kernel's record names a script; its interpreter is then the first argument. */
        found->started_as[0] = (const char *)getauxval(AT_EXECFN); // NOLINT(*-int-to-ptr)
        found->started_as[1] = strchr(program_invocation_name, '/') ? program_invocation_name : "";
    }
    if (!realpath(program ? program : "/proc/self/exe", found->program))
        found->program[0] = '\0';
    dl_iterate_phdr(look_at_library, found);
}

bool gt_cupti_open(struct gt_cupti *cupti, const char *chosen_path, const char *program,
                   char *problem, size_t size)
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
    struct surroundings found = {0};
    look_around(&found, program);
    void *handle = open_library(&found, chosen_path);
    gt_string_set_free(&found.packages);
    struct link_map *map;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map)) {
        snprintf(problem, size,
                 "no libcupti found: install the CUDA toolkit or `pip install %s`, "
                 "or set GTRACE_LIBCUPTI",
                 gt_cupti_wheel(GT_MIN(preferred_major(&found), newest_major_for_driver(&found))));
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
    return true;
}

bool gt_cupti_load(struct gt_cupti *cupti, const char *chosen_path, char *problem, size_t size)
{
    if (!gt_cupti_open(cupti, chosen_path, NULL, problem, size))
        return false;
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
