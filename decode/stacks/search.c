#include "decode/stacks/search.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "writer/base/units.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct search {
    const struct gt_host_module *module;
    gt_elf_taker *take;
    void *context;
    char debug_name[NAME_MAX + 1]; /* from .gnu_debuglink */
    bool done, met_other_build;
};

static bool is_same_build(const struct gt_host_module *module, Elf *elf, const struct stat *status)
{
    const void *id;
    ssize_t size = gt_libdw.dwelf_elf_gnu_build_id(elf, &id);
    if (module->build_id.size)
        return size == (ssize_t)module->build_id.size &&
               !memcmp(id, module->build_id.data, module->build_id.size);
    return size <= 0 && (uint64_t)status->st_size == module->file_size &&
           (uint64_t)status->st_mtim.tv_sec * GT_SECOND + (uint64_t)status->st_mtim.tv_nsec ==
               module->file_time;
}

GT_PRINTF(2) static void try_file(struct search *search, const char *format, ...)
{
    char path[PATH_MAX];
    struct stat status;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    /* The path is the trace's word, and opening a device can have effects. */
    if (search->done || length >= PATH_MAX || stat(path, &status) || !S_ISREG(status.st_mode))
        return;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return;
    Elf *elf = gt_libdw.elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (elf && is_same_build(search->module, elf, &status)) {
        GElf_Word checksum;
        const char *link = gt_libdw.dwelf_elf_gnu_debuglink(elf, &checksum);
        if (link)
            snprintf(search->debug_name, sizeof(search->debug_name), "%s", link);
        gt_libdw.elf_cntl(elf, ELF_C_FDREAD); /* where it could not be mapped */
        search->done = search->take(search->context, elf);
    } else {
        search->met_other_build = true;
        gt_libdw.elf_end(elf);
    }
    close(file);
}

static void try_build_id(struct search *search, const char *folder)
{
    char hex[2 * GT_MAX_BUILD_ID + 1];
    struct gt_view id = search->module->build_id;
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    if (!id.size)
        return;
    try_file(search, "%s/.build-id/%.2s/%s.debug", folder, hex, hex + 2);
    try_file(search, "%s/.build-id/%.2s/%s", folder, hex, hex + 2);
}

static void try_beside(struct search *search, const char *root, const char *path)
{
    int folder = (int)(basename(path) - path);
    try_file(search, "%s%s", root, path);
    try_file(search, "%s%s.debug", root, path);
    if (!*search->debug_name)
        return;
    try_file(search, "%s%.*s%s", root, folder, path, search->debug_name);
    try_file(search, "%s%.*s.debug/%s", root, folder, path, search->debug_name);
}

static void try_folder(struct search *search, const char *folder)
{
    char name[NAME_MAX + 2];
    snprintf(name, sizeof(name), "/%s", basename(search->module->path));
    try_build_id(search, folder);
    try_beside(search, folder, search->module->path);
    try_beside(search, folder, name);
}

bool gt_search_module(const struct gt_host_module *module, gt_elf_taker *take, void *context)
{
    struct search search = {module, take, context};
    if (*module->path == '/')
        try_beside(&search, "", module->path);
    const char *given = getenv(GT_SYMBOL_PATH);
    char *folders = given ? strdup(given) : NULL;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            try_folder(&search, folder);
    free(folders);
    try_folder(&search, SYSTEM_FOLDER);
    return search.met_other_build;
}
