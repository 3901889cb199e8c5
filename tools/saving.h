/* Sends the standard output to a file for a while. A regular file is replaced only once it is
 * whole, and a trace never. Failure is fatal. */
#pragma once

/* With NULL or "-", neither does anything. */
void gt_begin_saving(const char *path);
void gt_end_saving(void);

/* The index of the file's extension in a NULL-terminated list; dies if it is not there. */
int gt_choose_by_extension(const char *path, const char *const *extensions);
bool gt_is_same_file(const char *first, const char *second);
