#include "writer/format/file_name.h"

#include <stdio.h>
#include <string.h>

bool gt_sibling_name(const char *path, unsigned number, char *sibling, size_t size)
{
    static const char extension[] = ".gtrace";
    size_t stem = strlen(path), extension_size = sizeof(extension) - 1;
    if (stem >= extension_size && !strcmp(path + stem - extension_size, extension))
        stem -= extension_size;
    return (size_t)snprintf(sibling, size, "%.*s.%u%s", (int)stem, path, number, path + stem) <
           size;
}
