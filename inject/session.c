#include "inject/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/cupti/api.h"
#include "inject/environment.h"
#include "inject/identity.h"
#include "inject/log.h"
#include "writer/base/units.h"
#include "writer/format/metadata.h"

#define USUAL_PART_SIZE GT_MIB(64)

static struct gt_session *_Atomic current;
/* Orders opening, starting and describing. No source is called while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Metadata comes first in a file, but CUDA may start long after NVTX has caused one. */
struct late_metadata {
    uint32_t kind;
    const char *key, *value;
};

static const struct gt_field late_fields[] = {
    {GT_MEMBER(struct late_metadata, key), .type = GT_TYPE_STRING},
    {GT_MEMBER(struct late_metadata, value), .type = GT_TYPE_STRING},
};
static const struct gt_layout late_layout = {"metadata", sizeof(struct late_metadata),
                                             GT_CATEGORY_DESCRIPTION, GT_FIELDS(late_fields)};
static const struct gt_layout *const late_layouts[] = {NULL, &late_layout};
static const struct gt_source late_source = {late_layouts, GT_COUNT(late_layouts)};

static struct gt_session *create(void)
{
    struct gt_session *session = calloc(1, sizeof(*session));
    if (!session) {
        gt_log(GT_LOG_WARNING, "out of memory; the program runs untraced");
        return NULL;
    }
    session->owner = getpid();
    session->parent = current;
    gt_describe_process(&session->metadata);
    gt_settings_from_environment(&session->settings, &session->metadata);
    /* The period is a promise, so the timers leave some of it for packing and writing. */
    session->settings.flush_period -= session->settings.flush_period / 32;
    session->kinds = gt_kinds_parse(session->settings.kinds);
    if (session->settings.graphs == GT_GRAPHS_WHOLE)
        session->kinds.has[GT_CUPTI_ACTIVITY_KIND_GRAPH_TRACE] = true;
    if (session->settings.keep_arguments)
        gt_describe_arguments(&session->metadata);
    gt_expand_output_path(session->settings.output, &session->path);
    const char *manifest = secure_getenv(GT_MANIFEST_VARIABLE);
    if (manifest)
        gt_bytes_put(&session->manifest, manifest, strlen(manifest) + 1);
    current = session;
    return session;
}

struct gt_session *gt_session_open(void)
{
    pthread_mutex_lock(&lock);
    struct gt_session *session = current;
    if (!session || session->owner != getpid())
        session = create();
    pthread_mutex_unlock(&lock);
    return session;
}

void gt_session_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

/* False if no `gtrace record` is listening. */
static bool add_to_manifest(const struct gt_session *session, const char *entry)
{
    if (!session->manifest.size)
        return false;
    int descriptor = open((const char *)session->manifest.data, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool added = write(descriptor, entry, strlen(entry) + 1) > 0;
    close(descriptor);
    return added;
}

static void on_create(const struct gt_file *file)
{
    struct gt_session *session = current;
    if (file->error || session->in_parts)
        add_to_manifest(session, file->error ? GT_MANIFEST_FAILED : GT_MANIFEST_IN_PARTS);
    else
        session->in_manifest = add_to_manifest(session, file->path);
}

static void on_failure(const char *path, int error)
{
    gt_log(GT_LOG_WARNING, "cannot write %s: %s; records are lost from here on", path,
           strerror(error));
}

/* With the lock held. A pair that does not fit in memory is left out whole. */
static void add_metadata(struct gt_session *session, const char *key, const char *value)
{
    struct gt_bytes *metadata = &session->metadata;
    size_t size = metadata->size;
    if (metadata->failed)
        return;
    gt_metadata_put(metadata, key, value);
    if (metadata->failed)
        metadata->size = size;
    metadata->failed = false;
}

/* With the lock held. False if the current file has been made already. */
static bool publish_metadata(struct gt_session *session, struct gt_writer *writer)
{
    size_t lasting = session->metadata.size;
    char number[16];
    snprintf(number, sizeof(number), "%u", session->window);
    if (session->window)
        add_metadata(session, "window", number);
    bool in_time = gt_writer_set_metadata(writer, gt_view_of(&session->metadata));
    session->metadata.size = lasting;
    return in_time;
}

static void start_writer(struct gt_session *session, bool descriptions_are_activity)
{
    const struct gt_settings *settings = &session->settings;
    const char *path = (const char *)session->path.data;
    bool has_limit = settings->rotate_size || settings->rotate_time;
    session->in_parts = (has_limit || settings->keep_last) && path && !gt_is_stream(path);
    struct gt_writer_options options = {
        .output = {path, session->in_parts, settings->keep_last, on_create, on_failure},
        .part_size = has_limit ? settings->rotate_size : USUAL_PART_SIZE,
        .part_time = settings->rotate_time,
        .buffer_size = settings->buffer_size & ~(size_t)7,
        .memory_cap = settings->memory_cap,
        .drop_when_full = settings->overflow == GT_OVERFLOW_DROP,
        .flush_period = settings->flush_period,
        .descriptions_are_activity = descriptions_are_activity,
    };
    struct gt_writer *writer = NULL;
    errno = ENOMEM;
    if (!session->path.failed && !session->metadata.failed)
        writer = gt_writer_start(&options);
    if (writer)
        publish_metadata(session, writer);
    else
        gt_log(GT_LOG_WARNING, "cannot start the writer: %s; nothing is traced", strerror(errno));
    add_to_manifest(session, writer ? GT_MANIFEST_STARTED : GT_MANIFEST_FAILED);
    session->writer = writer;
}

bool gt_session_start(struct gt_session *session, bool descriptions_are_activity)
{
    pthread_mutex_lock(&lock);
    if (!session->writer)
        start_writer(session, descriptions_are_activity);
    pthread_mutex_unlock(&lock);
    return session->writer;
}

static void record_late_metadata(struct gt_writer *writer, const char *key, const char *value)
{
    struct gt_buffer *buffer = gt_writer_lend(writer);
    if (!buffer) {
        gt_notebook_loss(gt_writer_notebook(writer), GT_LOSS_MEMORY, 1);
        return;
    }
    struct late_metadata *record = (struct late_metadata *)(void *)buffer->data;
    record->kind = 1;
    record->key = key;
    record->value = value;
    buffer->source = &late_source;
    buffer->used = sizeof(*record);
    gt_writer_submit(writer, gt_writer_take_back(writer, buffer->data));
}

void gt_session_describe(struct gt_session *session, const char *key, const char *value)
{
    pthread_mutex_lock(&lock);
    add_metadata(session, key, value);
    bool late = session->writer && !publish_metadata(session, session->writer);
    pthread_mutex_unlock(&lock);
    if (late)
        record_late_metadata(session->writer, key, value);
}

void gt_session_number_file(struct gt_session *session, unsigned window)
{
    pthread_mutex_lock(&lock);
    session->window = window;
    publish_metadata(session, session->writer);
    pthread_mutex_unlock(&lock);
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

static bool is_whole(const struct gt_output_totals *output)
{
    return !output->lost && !output->cut_off && !output->error;
}

static void report(const struct gt_session *session, const struct gt_writer_totals *totals)
{
    const struct gt_output_totals *output = &totals->output;
    if (!*output->path) {
        if (session->closed || !session->window)
            add_to_manifest(session,
                            output->cut_off ? GT_MANIFEST_FAILED : GT_MANIFEST_NO_ACTIVITY);
        if (output->cut_off)
            gt_log(GT_LOG_WARNING, "capture failed before any record could be written");
        else
            gt_log(GT_LOG_DEBUG, "no activity, so no trace was written");
        return;
    }
    bool whole = is_whole(output);
    if (session->in_manifest && !output->error)
        return; /* `gtrace record` says all this, and more */
    char parts[64] = "", lost[64] = "", untimed[80] = "";
    if (output->parts > 1)
        snprintf(parts, sizeof(parts), " is the last of %u parts", output->parts);
    if (output->lost)
        snprintf(lost, sizeof(lost), ", %s lost", gt_show_count(output->lost).text);
    if (totals->untimed_work)
        snprintf(untimed, sizeof(untimed), ", %s without valid times",
                 gt_show_count(totals->untimed_work).text);
    gt_log(whole ? GT_LOG_INFO : GT_LOG_WARNING, "%s%s: %s records in %s%s%s%s", output->path,
           parts, gt_show_count(output->records).text, gt_show_size(output->size).text, untimed,
           lost, whole ? "" : "; the trace is not complete");
}

void gt_session_end_file(struct gt_session *session, struct gt_outcome *outcome)
{
    struct gt_writer_totals totals;
    gt_writer_end_file(session->writer, &totals);
    session->files_ended++;
    report(session, &totals);
    *outcome = (struct gt_outcome){totals.output.records, is_whole(&totals.output)};
    memcpy(outcome->path, totals.output.path, sizeof(outcome->path));
}

void gt_session_close(uint64_t deadline)
{
    struct gt_session *session = current;
    if (!session || session->owner != getpid() || !session->writer)
        return;
    session->closed = true;
    struct gt_writer_totals totals;
    if (gt_writer_close(session->writer, deadline, &totals))
        report(session, &totals);
    else
        gt_log(GT_LOG_WARNING, "gave up waiting for the disk; %s is unfinished",
               (const char *)session->path.data);
}
