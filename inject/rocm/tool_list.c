#include "inject/rocm/tool_list.h"

#include <stdio.h>
#include <string.h>

/* The SDK reads a lone path, or else only the paths that a colon follows. */
static bool is_read(const char *list, const char *library)
{
    size_t length = strlen(library);
    for (const char *at = list, *colon; (colon = strchr(at, ':')); at = colon + 1)
        if ((size_t)(colon - at) == length && !memcmp(at, library, length))
            return true;
    return !strcmp(list, library);
}

char *gt_rocp_tools_with(const char *list, const char *library)
{
    /* The SDK would cut such a path in two, and abort when it cannot load a piece. */
    if (strchr(library, ':') || (list && is_read(list, library)))
        return NULL;
    if (!list || !*list)
        return strdup(library);
    char *longer;
    const char *separator = list[strlen(list) - 1] == ':' ? "" : ":";
    return asprintf(&longer, "%s%s%s:", list, separator, library) < 0 ? NULL : longer;
}
