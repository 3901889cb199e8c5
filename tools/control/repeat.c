#include "tools/control/repeat.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "decode/folder.h"
#include "tools/cli.h"
#include "tools/control/injection.h"
#include "writer/base/units.h"

enum {
    MAX_RUNS = 1000
};

uint64_t gt_parse_repeat(const char *text)
{
    uint64_t runs;
    if (!gt_parse_count(text, &runs) || !runs || runs > MAX_RUNS)
        gt_die("--repeat is '%s' but must be a number from 1 to %d", text, MAX_RUNS);
    return runs;
}

/* Runs that were left from before would be judged with the new ones. */
static void require_empty(const char *path)
{
    if (gt_is_empty_folder(path) || errno == ENOENT)
        return;
    if (errno == ENOTEMPTY)
        gt_die("%s is not empty; --repeat needs a folder of its own", path);
    gt_die("%s: %s", path, strerror(errno));
}

/* Even a run that writes no trace has its folder, so that it is seen to be empty. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (mkdir(path, 0777) && errno != EEXIST)
            gt_die("cannot make %s: %s", path, strerror(errno));
        *slash = '/';
    }
}

int gt_repeat(uint64_t runs, gt_recorder *record, void *context)
{
    char root[PATH_MAX], folder[PATH_MAX + 32], failed[PATH_MAX + 32];
    const char *output = getenv("GTRACE_OUTPUT");
    snprintf(root, sizeof(root), "%s", output && *output ? output : "runs");
    if (strchr(root, '%'))
        gt_die("with --repeat, the output is a folder's plain name, without %%");
    require_empty(root);
    const char *slash = root[strlen(root) - 1] == '/' ? "" : "/";

    /* Running a child changes these, and each run must inherit what the first did. */
    sigset_t mask;
    struct sigaction on_child;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    sigaction(SIGCHLD, NULL, &on_child);
    for (uint64_t run = 1; run <= runs; run++) {
        sigaction(SIGCHLD, &on_child, NULL);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        snprintf(folder, sizeof(folder), "%s%srun-%" PRIu64 "/", root, slash, run);
        make_folders(folder);
        gt_set_variable("GTRACE_OUTPUT", folder);
        int status = record(context);
        if (status) {
            snprintf(failed, sizeof(failed), "%s%sfailed-%" PRIu64 "/", root, slash, run);
            gt_say("run %" PRIu64 " of %" PRIu64 " failed, so no more are made; its folder is %s",
                   run, runs, rename(folder, failed) ? folder : failed);
            return status;
        }
    }
    return 0;
}
