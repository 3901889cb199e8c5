#include "inject/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "inject/environment.h"
#include "inject/log.h"
#include "writer/base/units.h"
#include "writer/format/metadata.h"

#define CLOSE_TIMEOUT (2500 * GT_MILLISECOND)

static struct gt_session *_Atomic current;

static void describe_arguments(struct gt_bytes *metadata)
{
    char line[GT_KIB(32)];
    int descriptor = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    ssize_t size = read(descriptor, line, sizeof(line));
    close(descriptor);
    if (size <= 0)
        return;
    for (ssize_t i = 0; i < size; i++)
        if (!line[i])
            line[i] = ' ';
    line[size - 1] = '\0';
    gt_metadata_put(metadata, "arguments", line);
}

/* A program that sets its title overwrites its name with anything, arguments included. */
static void describe_program(struct gt_bytes *metadata)
{
    char name[NAME_MAX];
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(program_invocation_short_name, " "),
             program_invocation_short_name);
    gt_metadata_put(metadata, "program", name);
}

static void describe_process(struct gt_bytes *metadata)
{
    char pid[16];
    struct utsname host;
    const char *rank = gt_launcher_rank();
    describe_program(metadata);
    if (!uname(&host))
        gt_metadata_put(metadata, "host", host.nodename);
    snprintf(pid, sizeof(pid), "%d", getpid());
    gt_metadata_put(metadata, "pid", pid);
    if (rank)
        gt_metadata_put(metadata, "rank", rank);
    gt_metadata_put(metadata, "gtrace_version", GT_VERSION);
}

struct gt_session *gt_session_open(void)
{
    struct gt_session *session = current;
    if (session && session->owner == getpid())
        return session;
    session = calloc(1, sizeof(*session));
    if (!session)
        return NULL;
    session->owner = getpid();
    describe_process(&session->metadata);
    gt_settings_from_environment(&session->settings, &session->metadata);
    if (session->settings.keep_arguments)
        describe_arguments(&session->metadata);
    gt_expand_output_path(session->settings.output, &session->path);
    const char *manifest = secure_getenv(GT_MANIFEST_VARIABLE);
    if (manifest)
        gt_bytes_put(&session->manifest, manifest, strlen(manifest) + 1);
    current = session;
    return session;
}

/* False if no `gtrace record` is listening. */
static bool add_to_manifest(const struct gt_session *session, const char *path)
{
    if (!session->manifest.size)
        return false;
    int descriptor = open((const char *)session->manifest.data, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool added = write(descriptor, path, strlen(path) + 1) > 0;
    close(descriptor);
    return added;
}

static void on_file_change(const struct gt_file *file)
{
    struct gt_session *session = current;
    if (file->error)
        gt_log(GT_LOG_WARNING, "cannot write %s: %s; records are lost from here on", file->path,
               strerror(file->error));
    else
        session->in_manifest = add_to_manifest(session, file->path);
}

bool gt_session_start(struct gt_session *session)
{
    if (session->writer)
        return true;
    const struct gt_settings *settings = &session->settings;
    struct gt_writer_options options = {
        .output = {(const char *)session->path.data, gt_view_of(&session->metadata),
                   on_file_change},
        .buffer_size = settings->buffer_size & ~(size_t)7,
        .memory_cap = settings->memory_cap,
        .drop_when_full = settings->overflow == GT_OVERFLOW_DROP,
        .flush_period = settings->flush_period,
        .descriptions_are_activity = session->descriptions_are_activity,
    };
    errno = ENOMEM;
    if (!session->path.failed && !session->metadata.failed)
        session->writer = gt_writer_start(&options);
    if (!session->writer)
        gt_log(GT_LOG_WARNING, "cannot start the writer: %s; nothing is traced", strerror(errno));
    return session->writer;
}

void gt_session_warn(struct gt_session *session, const char *format, ...)
{
    char text[GT_WARNING_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    gt_log(GT_LOG_WARNING, "%s", text);
    if (session->writer)
        gt_notebook_warning(gt_writer_notebook(session->writer), text);
}

static void report(const struct gt_session *session, const struct gt_writer_totals *totals)
{
    const struct gt_file *file = totals->file;
    if (!file) {
        gt_log(GT_LOG_DEBUG, "no GPU activity, so no trace was written");
        return;
    }
    bool whole = !totals->lost && !totals->cut_off && !file->error;
    if (session->in_manifest && !file->error)
        return; /* `gtrace record` says all this, and more */
    char lost[64] = "", untimed[80] = "";
    if (totals->lost)
        snprintf(lost, sizeof(lost), ", %s lost", gt_show_count(totals->lost).text);
    if (totals->untimed_work)
        snprintf(untimed, sizeof(untimed), ", %s without valid times",
                 gt_show_count(totals->untimed_work).text);
    gt_log(whole ? GT_LOG_INFO : GT_LOG_WARNING, "%s: %s records in %s%s%s%s", file->path,
           gt_show_count(file->index.records).text, gt_show_size(file->size).text, untimed, lost,
           whole ? "" : "; the trace is not complete");
}

void gt_session_close(void)
{
    struct gt_session *session = current;
    if (!session || session->owner != getpid() || !session->writer)
        return;
    struct gt_writer_totals totals;
    if (gt_writer_close(session->writer, gt_now() + CLOSE_TIMEOUT, &totals))
        report(session, &totals);
    else
        gt_log(GT_LOG_WARNING, "gave up waiting for the disk; %s is unfinished",
               (const char *)session->path.data);
}
