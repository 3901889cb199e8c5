#include "tools/report/job_files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "decode/clocks.h"
#include "tools/cli.h"

static bool is_in_job(const struct gt_job *job, const struct gt_trace *trace)
{
    struct stat new, old;
    for (size_t i = 0; i < gt_job_size(job); i++) {
        const struct gt_trace *other = &gt_job_process(job, i)->trace;
        if (other->size == trace->size && other->index.time.first == trace->index.time.first &&
            !fstat(trace->descriptor, &new) && !fstat(other->descriptor, &old) &&
            new.st_dev == old.st_dev &&new.st_ino == old.st_ino)
            return true;
    }
    return false;
}

static void add(struct gt_job *job, struct gt_trace *trace)
{
    if (is_in_job(job, trace))
        gt_trace_close(trace);
    else
        gt_check_memory(gt_job_add(job, trace));
}

static int is_trace_name(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && !strcmp(extension, ".gtrace");
}

static void add_folder(struct gt_job *job, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_trace_name, versionsort);
    if (count < 0)
        gt_die("%s: %s", folder, strerror(errno));
    if (!count) {
        free(entries);
        gt_die("%s: the folder holds no .gtrace files", folder);
    }
    struct gt_error error;
    char path[PATH_MAX + NAME_MAX];
    bool opened = true;
    for (int i = 0; i < count; i++) {
        struct gt_trace trace;
        if (opened) {
            snprintf(path, sizeof(path), "%s%s%s", folder,
                     folder[strlen(folder) - 1] == '/' ? "" : "/", entries[i]->d_name);
            opened = gt_trace_open(&trace, path, &error);
        }
        if (opened) {
            gt_check_memory(gt_trace_settle_clock(&trace));
            add(job, &trace);
        }
        free(entries[i]);
    }
    free(entries);
    if (!opened)
        gt_die("%s: %s", path, error.text);
}

void gt_add_traces(struct gt_job *job, const char *path)
{
    /* Each trace stays open, and a job may have more ranks than the usual 1,024 descriptors. */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files) && files.rlim_cur < files.rlim_max)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct stat status;
    if (!stat(path, &status) && S_ISDIR(status.st_mode)) {
        add_folder(job, path);
        return;
    }
    struct gt_trace trace;
    gt_open_or_die(&trace, path);
    add(job, &trace);
}

enum naming {
    BY_RANK,
    BY_FILE_NAME,
    BY_PATH
};

/* False if it does not tell all processes apart. */
static bool try_naming(struct gt_job *job, enum naming naming, const struct gt_label **names)
{
    struct gt_string_set seen = {0};
    bool distinct = true;
    for (size_t i = 0; distinct && i < gt_job_size(job); i++) {
        const struct gt_trace *trace = &gt_job_process(job, i)->trace;
        const char *rank = gt_metadata_find(&trace->metadata, "rank");
        char by_rank[64];
        snprintf(by_rank, sizeof(by_rank), "rank %s", rank ? rank : "");
        const char *choices[] = {by_rank, basename(trace->path), trace->path};
        struct gt_view name = gt_view_of_text(choices[naming]);
        names[i] = gt_catalog_label(&job->catalog, name);
        gt_check_memory(names[i] &&
                        gt_string_set_add(&seen, name.data, name.size, &distinct) != GT_NO_ID);
        distinct &= rank || naming != BY_RANK;
    }
    gt_string_set_free(&seen);
    return distinct;
}

const struct gt_label **gt_name_processes(struct gt_job *job)
{
    const struct gt_label **names = calloc(gt_job_size(job), sizeof(void *));
    if (!names)
        gt_die("out of memory");
    if (!try_naming(job, BY_RANK, names) && !try_naming(job, BY_FILE_NAME, names))
        try_naming(job, BY_PATH, names);
    return names;
}
