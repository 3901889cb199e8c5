#include "writer/output.h"

#include <errno.h>
#include <stdlib.h>

/* Over ten seconds at a million records a second. */
#define MAX_QUEUED_BYTES GT_MIB(48)

struct gt_queued_chunk {
    enum {
        APPEND,
        NEXT_PART,
        END_TRACE
    } action;
    bool cut_off;
    struct gt_chunk_header header;
    const void *payload;
    bool is_copy; /* or else its sender waits until it has been written */
    struct gt_queued_chunk *next;
};

/* A fault that lasts is reported once, not for every part. */
static void note_failure(struct gt_output *output, const struct gt_file *file)
{
    if (!file->error || file->error == output->reported_error)
        return;
    output->reported_error = file->error;
    pthread_mutex_lock(&output->lock);
    output->failure = file->error;
    memcpy(output->failed_path, file->path, sizeof(file->path));
    pthread_mutex_unlock(&output->lock);
    sem_post(output->on_news);
}

static void create_file(struct gt_output *output)
{
    struct gt_bytes metadata = {0};
    pthread_mutex_lock(&output->lock);
    gt_bytes_put(&metadata, output->metadata.data, output->metadata.size);
    metadata.failed |= output->metadata.failed;
    output->created = true;
    pthread_mutex_unlock(&output->lock);
    if (output->options.in_parts)
        gt_parts_create(&output->parts, &output->file, output->options.path, &metadata);
    else if (metadata.failed)
        gt_file_fail(&output->file, output->options.path, ENOMEM);
    else
        gt_file_create(&output->file, output->options.path, gt_view_of(&metadata));
    gt_bytes_free(&metadata);
}

static void close_file(struct gt_output *output, struct gt_file *file, bool cut_off)
{
    struct gt_output_totals *totals = &output->totals;
    gt_file_close(file, cut_off);
    note_failure(output, file);
    memcpy(totals->path, file->path, sizeof(file->path));
    totals->parts = output->parts.count;
    totals->records += file->index.records;
    totals->size += file->size;
    totals->lost += file->index.lost + file->unwritten;
    totals->error = file->error ? file->error : totals->error;
    if (output->options.in_parts && output->options.keep_last)
        gt_parts_remember(&output->parts, file);
}

static void prune(struct gt_output *output)
{
    if (output->options.keep_last && output->file.size)
        gt_parts_prune(&output->parts, output->options.keep_last - 1);
}

static void append(struct gt_output *output, const struct gt_queued_chunk *chunk)
{
    if (!output->created) {
        create_file(output);
        output->options.on_create(&output->file);
        prune(output);
    }
    gt_file_append(&output->file, &chunk->header, chunk->payload);
    note_failure(output, &output->file);
}

/* The new part comes first, so that a kill never leaves a set that looks finished. */
static void next_part(struct gt_output *output, bool cut_off)
{
    struct gt_file old = output->file;
    create_file(output);
    close_file(output, &old, cut_off || output->file.error);
    prune(output);
}

static void end_trace(struct gt_output *output, bool cut_off)
{
    close_file(output, &output->file, cut_off);
    output->parts.count = 0;
    output->reported_error = 0;
    pthread_mutex_lock(&output->lock);
    output->created = false;
    pthread_mutex_unlock(&output->lock);
}

static void carry_out(struct gt_output *output, const struct gt_queued_chunk *chunk)
{
    output->totals.cut_off |= chunk->cut_off;
    if (chunk->action == APPEND)
        append(output, chunk);
    else if (output->created)
        (chunk->action == NEXT_PART ? next_part : end_trace)(output, chunk->cut_off);
}

static size_t footprint(const struct gt_queued_chunk *chunk)
{
    return sizeof(*chunk) + chunk->header.payload_size;
}

static void *drain(void *argument)
{
    struct gt_output *output = argument;
    gt_descriptors_go_private();
    pthread_mutex_lock(&output->lock);
    while (output->head || !output->closing) {
        struct gt_queued_chunk *chunk = output->head;
        if (!chunk) {
            pthread_cond_wait(&output->changed, &output->lock);
            continue;
        }
        pthread_mutex_unlock(&output->lock);
        carry_out(output, chunk);
        pthread_mutex_lock(&output->lock);
        output->head = chunk->next;
        output->queued_bytes -= footprint(chunk);
        if (chunk->is_copy)
            free(chunk);
        pthread_cond_broadcast(&output->changed);
    }
    pthread_mutex_unlock(&output->lock);
    return NULL;
}

int gt_output_start(struct gt_output *output, const struct gt_output_options *options,
                    sem_t *on_news)
{
    output->options = *options;
    output->on_news = on_news;
    pthread_mutex_init(&output->lock, NULL);
    pthread_cond_init(&output->changed, NULL);
    return gt_thread_start(&output->thread, "gtrace-io", drain, output);
}

static void enqueue(struct gt_output *output, struct gt_queued_chunk *chunk)
{
    bool must_wait = !chunk->is_copy;
    pthread_mutex_lock(&output->lock);
    while (output->head && output->queued_bytes + footprint(chunk) > MAX_QUEUED_BYTES)
        pthread_cond_wait(&output->changed, &output->lock);
    *(output->head ? &output->tail->next : &output->head) = chunk;
    output->tail = chunk;
    output->queued_bytes += footprint(chunk);
    pthread_cond_broadcast(&output->changed);
    while (must_wait && output->head)
        pthread_cond_wait(&output->changed, &output->lock);
    if (must_wait)
        output->tail = NULL;
    pthread_mutex_unlock(&output->lock);
}

/* With no memory for a copy, the original is queued. */
static void enqueue_copy(struct gt_output *output, struct gt_queued_chunk chunk)
{
    struct gt_queued_chunk *copy = malloc(footprint(&chunk));
    if (copy) {
        *copy = chunk;
        copy->is_copy = true;
        if (chunk.payload)
            copy->payload = memcpy(copy + 1, chunk.payload, chunk.header.payload_size);
    }
    enqueue(output, copy ? copy : &chunk);
}

void gt_output_push(void *context, const struct gt_chunk_header *header, const void *payload)
{
    struct gt_output *output = context;
    output->pushed += sizeof(*header) + header->payload_size;
    enqueue_copy(output, (struct gt_queued_chunk){APPEND, .header = *header, .payload = payload});
}

void gt_output_next_part(struct gt_output *output, bool cut_off)
{
    output->pushed = 0;
    enqueue_copy(output, (struct gt_queued_chunk){NEXT_PART, cut_off});
}

void gt_output_end_trace(struct gt_output *output, bool cut_off, struct gt_output_totals *totals)
{
    output->pushed = 0;
    enqueue(output, &(struct gt_queued_chunk){END_TRACE, cut_off});
    *totals = output->totals;
    output->totals = (struct gt_output_totals){0};
    gt_output_report_failure(output);
}

bool gt_output_set_metadata(struct gt_output *output, struct gt_view metadata)
{
    pthread_mutex_lock(&output->lock);
    gt_bytes_clear(&output->metadata);
    gt_bytes_put(&output->metadata, metadata.data, metadata.size);
    bool in_time = !output->created;
    pthread_mutex_unlock(&output->lock);
    return in_time;
}

void gt_output_report_failure(struct gt_output *output)
{
    char path[PATH_MAX];
    pthread_mutex_lock(&output->lock);
    int error = output->failure;
    output->failure = 0;
    if (error)
        memcpy(path, output->failed_path, sizeof(path));
    pthread_mutex_unlock(&output->lock);
    if (error)
        output->options.on_failure(path, error);
}

void gt_output_stop(struct gt_output *output)
{
    pthread_mutex_lock(&output->lock);
    output->closing = true;
    pthread_cond_broadcast(&output->changed);
    pthread_mutex_unlock(&output->lock);
    pthread_join(output->thread, NULL);
}
