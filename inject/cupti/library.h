/* Finds and loads libcupti. It is never unloaded. */
#pragma once

#include "inject/cupti/api.h"

/* Takes the first of: the copy already in the process, `chosen_path` if not empty, the running
 * Python's own wheel, the loader's path, a CUDA toolkit, any other wheel. On failure, says why in
 * `problem`. */
bool gt_cupti_load(struct gt_cupti *cupti, const char *chosen_path, char *problem, size_t size);
/* The same without any call into it, so `version` is not set. If `program` is not NULL, it looks
 * as if that were running. */
bool gt_cupti_open(struct gt_cupti *cupti, const char *chosen_path, const char *program,
                   char *problem, size_t size);
/* The name of NVIDIA's libcupti wheel for a major version of CUDA. */
const char *gt_cupti_wheel(int major);
/* The name of a result, such as "CUPTI_ERROR_NOT_INITIALIZED". */
const char *gt_cupti_result_name(const struct gt_cupti *cupti, int result);
