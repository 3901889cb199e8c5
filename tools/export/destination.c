#include "tools/export/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/folder.h"
#include "tools/cli.h"
#include "writer/base/text.h"

static struct gt_destination wanted;
static bool is_stream;
static char target[PATH_MAX], staging[PATH_MAX + 32];
static int staging_descriptor = -1;
/* Until the end, files are named by their index here, so that a signal handler can find them. */
static struct gt_string_set names;
static volatile sig_atomic_t file_count;

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

static struct gt_shown_index {
    char text[GT_DECIMAL_MAX + 1];
} staged_name(int index)
{
    struct gt_shown_index name;
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): it is only arithmetic
    *gt_write_decimal((uint8_t *)name.text, (uint64_t)index) = 0;
    return name;
}

static void discard(void)
{
    if (staging_descriptor < 0)
        return;
    for (int i = 0; i < file_count; i++)
        unlinkat(staging_descriptor, staged_name(i).text, 0);
    rmdir(staging);
}

static void discard_and_die(int number)
{
    discard();
    signal(number, SIG_DFL);
    raise(number);
}

static void hold_signals(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < GT_COUNT(fatal_signals); i++)
        sigaddset(&set, fatal_signals[i]);
    sigprocmask(how, &set, NULL);
}

static void check(bool fine)
{
    if (!fine)
        gt_die("cannot write %s: %s", wanted.path, strerror(errno));
}

static void refuse_inputs(const struct stat *existing, const struct gt_job *job)
{
    struct stat input;
    for (size_t i = 0; S_ISREG(existing->st_mode) && i < gt_job_size(job); i++)
        if (gt_trace_stat(&gt_job_process(job, i)->trace, &input) &&
            input.st_dev == existing->st_dev && input.st_ino == existing->st_ino)
            gt_die("%s is one of the traces to export; choose another name with -o", wanted.path);
}

[[noreturn]] static void refuse_existing(bool may_be_file)
{
    if (wanted.is_folder)
        gt_die("%s exists already; -o needs %sa new or empty folder", wanted.path,
               may_be_file ? "a file's name, or " : "");
    gt_die("%s exists already; replace it with --force, or choose another name with -o",
           wanted.path);
}

static void make_staging(void)
{
    char copy[PATH_MAX];
    /* An empty folder that exists is filled where it is: it may be a mount, or someone's cwd. */
    const char *parent = wanted.is_folder && !access(target, F_OK)
                             ? target
                             : dirname(memcpy(copy, target, sizeof(copy)));
    snprintf(staging, sizeof(staging), "%s%s/.gtrace-export-XXXXXX", parent[0] == '/' ? "" : "./",
             parent);
    hold_signals(SIG_BLOCK);
    check(mkdtemp(staging));
    staging_descriptor = open(staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    check(staging_descriptor >= 0 && !atexit(discard));
    for (size_t i = 0; i < GT_COUNT(fatal_signals); i++)
        if (signal(fatal_signals[i], discard_and_die) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    hold_signals(SIG_UNBLOCK);
}

void gt_destination_open(struct gt_destination destination, const struct gt_job *job)
{
    struct stat status;
    wanted = destination;
    bool is_stdout = !strcmp(wanted.path, "-");
    bool exists = is_stdout ? !fstat(STDOUT_FILENO, &status) : !stat(wanted.path, &status);
    if (exists)
        refuse_inputs(&status, job);
    is_stream = is_stdout || (exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
    if (is_stream && (wanted.is_folder || wanted.must_seek))
        gt_die("this export is a %s, so -o cannot be %s", wanted.is_folder ? "folder" : "database",
               wanted.path);
    if (is_stdout && !wanted.is_text && isatty(STDOUT_FILENO))
        gt_die("the standard output is a terminal; name a file with -o");
    if (is_stream)
        return;
    wanted.is_folder |=
        exists ? S_ISDIR(status.st_mode) : wanted.path[strlen(wanted.path) - 1] == '/';
    if (exists && !(wanted.is_folder ? gt_is_empty_folder(wanted.path) : wanted.may_replace))
        refuse_existing(!destination.is_folder);
    errno = ENAMETOOLONG;
    check(exists ? realpath(wanted.path, target) != NULL
                 : snprintf(target, sizeof(target), "%s", wanted.path) < (int)sizeof(target));
    make_staging();
}

/* "trace.3.json" for trace.3.gtrace, with "-0002" for its second part or a second of that name. */
static void name_next_file(const struct gt_process *process)
{
    static const struct gt_process *last_process;
    static unsigned number;
    const char *stem = "part";
    if (process) {
        const char *slash = strrchr(process->trace.path, '/');
        stem = slash ? slash + 1 : process->trace.path;
    }
    const char *extension = strrchr(stem, '.');
    size_t length = extension && extension > stem ? (size_t)(extension - stem) : strlen(stem);
    number = process == last_process ? number : 0;
    last_process = process;
    for (bool is_new = false; !is_new;) {
        char name[NAME_MAX + 1], suffix[16] = "";
        if (number++ || wanted.is_split)
            snprintf(suffix, sizeof(suffix), "-%04u", number);
        snprintf(name, sizeof(name), "%.*s%s%s", (int)GT_MIN(length, 200), stem, suffix,
                 wanted.extension);
        gt_check_memory(gt_string_set_add(&names, name, strlen(name), &is_new) != GT_NO_ID);
    }
}

struct gt_export_file gt_destination_create(const struct gt_process *process)
{
    static char path[sizeof(staging) + sizeof(struct gt_shown_index)];
    struct gt_export_file file = {0};
    if (is_stream) {
        file.descriptor =
            strcmp(wanted.path, "-") ? open(wanted.path, O_WRONLY | O_CLOEXEC) : dup(STDOUT_FILENO);
    } else {
        name_next_file(process);
        snprintf(path, sizeof(path), "%s/%s", staging, staged_name(file_count++).text);
        file.path = path;
        file.descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    check(file.descriptor >= 0);
    return file;
}

/* Someone may have taken the name meanwhile. */
static bool move(int index, int folder, const char *name, bool may_replace)
{
    struct stat status;
    struct gt_shown_index from = staged_name(index);
    if (!renameat2(staging_descriptor, from.text, folder, name, may_replace ? 0 : RENAME_NOREPLACE))
        return true;
    if (errno != EINVAL) /* NFS has no RENAME_NOREPLACE */
        return false;
    bool is_taken = !fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW);
    errno = EEXIST;
    return !is_taken && !renameat(staging_descriptor, from.text, folder, name);
}

static const char *final_name(int index)
{
    return (const char *)gt_string_list_get(&names.list, (uint32_t)index).data;
}

static void fill_folder(void)
{
    bool is_ours = !mkdir(target, 0777);
    check(is_ours || errno == EEXIST);
    int folder = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC), moved = 0;
    while (folder >= 0 && moved < file_count && move(moved, folder, final_name(moved), false))
        moved++;
    int cause = moved < file_count ? errno : 0;
    while (cause && moved--)
        unlinkat(folder, final_name(moved), 0);
    if (cause && is_ours)
        rmdir(target);
    errno = cause;
    check(!cause);
    close(folder);
}

uint32_t gt_destination_commit(void)
{
    if (is_stream)
        return 1;
    hold_signals(SIG_BLOCK);
    if (wanted.is_folder)
        fill_folder();
    else
        check(move(0, AT_FDCWD, target, wanted.may_replace));
    hold_signals(SIG_UNBLOCK);
    return (uint32_t)file_count;
}
