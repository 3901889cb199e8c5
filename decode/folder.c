#include "decode/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode/numbers.h"
#include "writer/format/file_name.h"

#define MARK ".part"

enum {
    MIN_DIGITS = 6,
    MAX_DIGITS = 18
};

/* Where ".part000001" starts, or NULL. */
static const char *find_mark(const char *path)
{
    const char *end = path + gt_stem_size(path), *digits = end;
    while (digits > path && isdigit((unsigned char)digits[-1]))
        digits--;
    if (end - digits < MIN_DIGITS || end - digits > MAX_DIGITS ||
        (size_t)(digits - path) < strlen(MARK))
        return NULL;
    return strncmp(digits - strlen(MARK), MARK, strlen(MARK)) ? NULL : digits - strlen(MARK);
}

uint64_t gt_part_number(const char *path)
{
    const char *mark = find_mark(path);
    return mark ? strtoull(mark + strlen(MARK), NULL, 10) : 0;
}

static bool name_set_of(const char *part, char set[PATH_MAX])
{
    return gt_part_number(part) && snprintf(set, PATH_MAX, "%.*s%s", (int)(find_mark(part) - part),
                                            part, part + gt_stem_size(part)) < PATH_MAX;
}

static bool add_path(struct gt_string_list *paths, const char *path)
{
    return gt_string_list_add(paths, path, strlen(path)) != GT_NO_ID;
}

static int by_version(const void *a, const void *b, void *text)
{
    const struct gt_string_place *left = a, *right = b;
    return strverscmp((char *)text + left->offset, (char *)text + right->offset);
}

static int by_part_number(const void *a, const void *b, void *text)
{
    const struct gt_string_place *left = a, *right = b;
    uint64_t first = gt_part_number((char *)text + left->offset);
    uint64_t second = gt_part_number((char *)text + right->offset);
    return gt_order(first, second);
}

static void sort_from(struct gt_string_list *paths, uint32_t first,
                      int (*compare)(const void *, const void *, void *))
{
    if (gt_string_list_count(paths) > first)
        qsort_r(GT_ITEMS(&paths->places, struct gt_string_place) + first,
                gt_string_list_count(paths) - first, sizeof(struct gt_string_place), compare,
                paths->text.data);
}

bool gt_list_parts(const char *set, struct gt_string_list *parts)
{
    char path[PATH_MAX + NAME_MAX], owner[PATH_MAX];
    const char *name = basename(set);
    int prefix = (int)(name - set);
    size_t stem = gt_stem_size(name);
    uint32_t first = gt_string_list_count(parts);
    snprintf(path, sizeof(path), "%.*s.", prefix, set);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool fine = true;
    for (struct dirent *entry; fine && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, stem) != 0 || !name_set_of(entry->d_name, owner) ||
            strcmp(owner, name) != 0)
            continue;
        snprintf(path, sizeof(path), "%.*s%s", prefix, set, entry->d_name);
        fine = add_path(parts, path);
    }
    closedir(folder);
    sort_from(parts, first, by_part_number);
    return fine;
}

bool gt_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool gt_is_empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
    closedir(folder);
    errno = ENOTEMPTY;
    return empty;
}

static bool is_absent(const char *path)
{
    return strcmp(path, "-") != 0 && access(path, F_OK) && errno == ENOENT;
}

bool gt_is_set(const char *path)
{
    struct gt_string_list parts = {0};
    bool is_set = is_absent(path) && gt_list_parts(path, &parts) && gt_string_list_count(&parts);
    gt_string_list_free(&parts);
    return is_set;
}

bool gt_stat_trace(const char *path, struct stat *status)
{
    struct gt_string_list parts = {0};
    if (is_absent(path) && gt_list_parts(path, &parts) && gt_string_list_count(&parts))
        path = gt_listed_path(&parts, gt_string_list_count(&parts) - 1);
    bool found = !stat(path, status);
    gt_string_list_free(&parts);
    return found;
}

static bool list_folder(const char *name, DIR *folder, struct gt_string_list *traces)
{
    char path[PATH_MAX + NAME_MAX], set[PATH_MAX];
    struct gt_string_set seen = {0};
    bool fine = true, is_new;
    for (struct dirent *entry; fine && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' || !entry->d_name[gt_stem_size(entry->d_name)])
            continue;
        snprintf(path, sizeof(path), "%s%s%s", name, name[strlen(name) - 1] == '/' ? "" : "/",
                 entry->d_name);
        /* Where a file has taken the set's name, each part is a trace of its own. */
        const char *trace = name_set_of(path, set) && is_absent(set) ? set : path;
        fine = gt_string_set_add(&seen, trace, strlen(trace), &is_new) != GT_NO_ID &&
               (!is_new || add_path(traces, trace));
    }
    gt_string_set_free(&seen);
    return fine;
}

bool gt_list_traces(const char *path, struct gt_string_list *traces, struct gt_error *error)
{
    if (!gt_is_folder(path))
        return add_path(traces, path) || gt_fail(error, "%s", strerror(ENOMEM));
    DIR *folder = opendir(path);
    if (!folder)
        return gt_fail(error, "%s", strerror(errno));
    uint32_t first = gt_string_list_count(traces);
    bool fine = list_folder(path, folder, traces);
    closedir(folder);
    if (!fine)
        return gt_fail(error, "%s", strerror(ENOMEM));
    sort_from(traces, first, by_version);
    return gt_string_list_count(traces) > first ||
           gt_fail(error, "the folder holds no .gtrace files");
}
