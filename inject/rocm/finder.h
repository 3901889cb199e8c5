/* HIP loads rocprofiler-sdk as soon as it sees a tool, and aborts the program if there is none to
 * load, as with a Python wheel that brings its own HIP. So it is given our library for the SDK, and
 * we pass its call on if we can. */
#pragma once

#include <stdint.h>

#define GT_ROCP_ENTRY "rocprofiler_set_api_table"

/* Its first call starts the SDK. Returns 0 for success. */
typedef int gt_rocp_set_api_table(const char *name, uint64_t version, uint64_t instance,
                                  void **tables, uint64_t count);

/* Loads the SDK for HIP's code at `caller`, and returns its entry, or NULL if there is none. */
gt_rocp_set_api_table *gt_rocp_find_entry(const void *caller);
