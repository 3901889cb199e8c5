/* Which traces there are, going by file names. A rotated set has the name that its parts share:
 * trace.part000001.gtrace and trace.part000002.gtrace are trace.gtrace, which is no file. */
#pragma once

#include "decode/trace.h"

/* Appends the traces that `path` means: those in it, in order of name, if it is a folder, and else
 * itself. False if a folder cannot be read or holds none. */
bool gt_list_traces(const char *path, struct gt_string_list *traces, struct gt_error *error);
/* Appends the paths of a set's parts, oldest first. False, with errno set, on failure. */
bool gt_list_parts(const char *set, struct gt_string_list *parts);
/* The number in a part's name, or 0 for any other name. */
uint64_t gt_part_number(const char *path);

bool gt_is_folder(const char *path);
/* False with errno set if it is not: to ENOTEMPTY if it can be read. */
bool gt_is_empty_folder(const char *path);
/* Whether there is no such file, but parts of that name. */
bool gt_is_set(const char *path);
/* stat, which for a set tells of its newest part. False if there is neither. */
bool gt_stat_trace(const char *path, struct stat *status);

static inline const char *gt_listed_path(const struct gt_string_list *paths, uint32_t index)
{
    return (const char *)gt_string_list_get(paths, index).data;
}
