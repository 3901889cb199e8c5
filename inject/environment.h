/* What the traced process's environment says: our settings, its rank, and the file's name. */
#pragma once

#include "inject/settings.h"
#include "writer/base/bytes.h"

struct gt_place {
    const char *rank, *world_size;
};

/* A wrong value gets a line on stderr and the default. Appends the values that were set to the
 * metadata payload, which is marked as failed if memory runs out. */
void gt_settings_from_environment(struct gt_settings *settings, struct gt_bytes *metadata);
/* What a job launcher told this process: numbers as text, or NULL. */
struct gt_place gt_launcher_place(void);
/* When this process started, on CLOCK_MONOTONIC. */
uint64_t gt_process_start_time(void);
/* Sets the variables that load this library, for those that are not set, and adds it to
 * rocprofiler-sdk's list of tools. */
void gt_offer_library(void);
/* Expands an output pattern to an absolute, NUL-terminated path. */
void gt_expand_output_path(const char *pattern, struct gt_bytes *path);
