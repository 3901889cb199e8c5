#include "tools/import/scratch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli.h"

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static void check(bool fine)
{
    if (!fine)
        gt_die("cannot use a temporary file in %s: %s; set TMPDIR to another folder", folder(),
               strerror(errno));
}

FILE *gt_scratch_create_named(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/gtrace-import-XXXXXX", folder());
    int descriptor = mkstemp(path);
    check(descriptor >= 0);
    FILE *file = fdopen(descriptor, "w+");
    check(file);
    return file;
}

FILE *gt_scratch_create(void)
{
    char path[PATH_MAX];
    FILE *file = gt_scratch_create_named(path);
    unlink(path);
    return file;
}

void gt_scratch_write(FILE *file, const void *data, size_t size)
{
    check(!size || fwrite_unlocked(data, size, 1, file));
}

void gt_scratch_rewind(FILE *file)
{
    check(!fflush(file) && !fseek(file, 0, SEEK_SET));
}

bool gt_scratch_read(FILE *file, void *data, size_t size)
{
    bool whole = !size || fread_unlocked(data, size, 1, file);
    check(whole || !ferror(file));
    return whole;
}
