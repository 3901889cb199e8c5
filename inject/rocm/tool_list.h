/* The variables that name rocprofiler-sdk and its tools. */
#pragma once

#define GT_ROCP_TOOLS_VARIABLE "ROCP_TOOL_LIBRARIES"
/* What HIP loads as the SDK. Unless we are preloaded, it must name us: see finder.h. */
#define GT_ROCP_SDK_VARIABLE "ROCPROFILER_REGISTER_LIBRARY"

/* The value that adds `library` to `list`, which may be NULL; the caller frees it. NULL if the list
 * is to stay as it is: it has the library, the path cannot be written in one, or memory is out. */
char *gt_rocp_tools_with(const char *list, const char *library);
