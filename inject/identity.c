#include "inject/identity.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "inject/environment.h"
#include "writer/base/process.h"
#include "writer/format/metadata.h"

/* A program that sets its title overwrites its name with anything, arguments included. */
static void describe_program(struct gt_bytes *metadata)
{
    char name[NAME_MAX];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(program_invocation_short_name, " "),
             program_invocation_short_name);
    gt_metadata_put(metadata, "program", name);
}

void gt_describe_process(struct gt_bytes *metadata)
{
    char pid[16];
    struct utsname host;
    struct gt_place place = gt_launcher_place();
    describe_program(metadata);
    if (!uname(&host))
        gt_metadata_put(metadata, "host", host.nodename);
    snprintf(pid, sizeof(pid), "%d", getpid());
    gt_metadata_put(metadata, "pid", pid);
    if (place.rank)
        gt_metadata_put(metadata, "rank", place.rank);
    if (place.world_size)
        gt_metadata_put(metadata, "world_size", place.world_size);
    gt_metadata_put(metadata, "gtrace_version", GT_VERSION);
}

void gt_describe_arguments(struct gt_bytes *metadata)
{
    char line[GT_KIB(32)];
    size_t size = gt_read_small_file("/proc/self/cmdline", line, sizeof(line));
    for (size_t i = 0; i + 1 < size; i++)
        if (!line[i])
            line[i] = ' ';
    if (size)
        gt_metadata_put(metadata, "arguments", line);
}
