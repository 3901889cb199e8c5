#include "tools/inject_library.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli.h"

#define LIBRARY "libgtinject.so"

void gt_find_inject_library(char path[PATH_MAX])
{
    static const char *const folders[] = {GT_BIN_TO_LIB, "../inject", "."};
    char self[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        gt_die("cannot tell where gtrace is installed: %s", strerror(errno));
    const char *home = dirname(self);
    for (size_t i = 0; i < GT_COUNT(folders); i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s/" LIBRARY, home, folders[i]);
        if (realpath(candidate, path))
            return;
    }
    gt_die("cannot find " LIBRARY " in %s/" GT_BIN_TO_LIB, home);
}
