/* The variable that names rocprofiler-sdk's tools. */
#pragma once

#define GT_ROCP_TOOLS_VARIABLE "ROCP_TOOL_LIBRARIES"

/* The value that adds `library` to `list`, which may be NULL; the caller frees it. NULL if the list
 * is to stay as it is: it has the library, the path cannot be written in one, or memory is out. */
char *gt_rocp_tools_with(const char *list, const char *library);
