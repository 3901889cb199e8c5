#include "writer/format/file_name.h"

#include <stdio.h>
#include <string.h>

size_t gt_stem_size(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcmp(dot, ".gtrace") ? (size_t)(dot - path) : strlen(path);
}

bool gt_sibling_name(const char *path, unsigned number, char *sibling, size_t size)
{
    size_t stem = gt_stem_size(path);
    return (size_t)snprintf(sibling, size, "%.*s.%u%s", (int)stem, path, number, path + stem) <
           size;
}
