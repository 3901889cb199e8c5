/* Finds and loads libcupti. It is never unloaded. */
#pragma once

#include <stdbool.h>

#include "inject/cupti/api.h"

/* Takes the first of: the copy already in the process, `chosen_path` if not empty, the loader's
 * path, a CUDA toolkit, NVIDIA's Python wheels. On failure, says why in `problem`. */
bool gt_cupti_load(struct gt_cupti *cupti, const char *chosen_path, char *problem, size_t size);
/* The name of a result, such as "CUPTI_ERROR_NOT_INITIALIZED". */
const char *gt_cupti_result_name(const struct gt_cupti *cupti, int result);
