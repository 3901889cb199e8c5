#include "inject/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool gt_process_number(pid_t pid, enum gt_process_field field, uint64_t *value)
{
    char text[1024];
    snprintf(text, sizeof(text), "/proc/%d/stat", pid);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, text, sizeof(text) - 1);
    close(descriptor);
    text[size > 0 ? size : 0] = '\0';
    /* The second field is the program's name in brackets, which may hold anything. */
    const char *at = strrchr(text, ')');
    for (unsigned position = 2; at && position < field; position++)
        at = strchr(at + 1, ' ');
    if (at)
        *value = strtoull(at, NULL, 10);
    return at;
}
