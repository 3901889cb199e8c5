#include "writer/output.h"

#include <stdlib.h>

/* Over ten seconds at a million records a second. */
#define MAX_QUEUED_BYTES GT_MIB(48)

struct gt_queued_chunk {
    struct gt_queued_chunk *next;
    struct gt_chunk_header header;
    uint8_t payload[];
};

static void create_file_once(struct gt_output *output)
{
    struct gt_bytes metadata = {0};
    pthread_mutex_lock(&output->lock);
    bool exists = output->created;
    if (!exists)
        gt_bytes_put(&metadata, output->metadata.data, output->metadata.size);
    output->created = true;
    pthread_mutex_unlock(&output->lock);
    if (exists)
        return;
    gt_file_create(&output->file, output->options.path, gt_view_of(&metadata));
    gt_bytes_free(&metadata);
    output->options.on_change(&output->file);
}

static void write_chunk(struct gt_output *output, const struct gt_chunk_header *header,
                        const void *payload)
{
    create_file_once(output);
    int earlier_error = output->file.error;
    gt_file_append(&output->file, header, payload);
    if (output->file.error != earlier_error)
        output->options.on_change(&output->file);
}

static void *drain(void *argument)
{
    struct gt_output *output = argument;
    pthread_mutex_lock(&output->lock);
    while (output->head || !output->closing) {
        struct gt_queued_chunk *chunk = output->head;
        if (!chunk) {
            pthread_cond_wait(&output->changed, &output->lock);
            continue;
        }
        pthread_mutex_unlock(&output->lock);
        write_chunk(output, &chunk->header, chunk->payload);
        pthread_mutex_lock(&output->lock);
        output->head = chunk->next;
        output->queued_bytes -= sizeof(*chunk) + chunk->header.payload_size;
        free(chunk);
        pthread_cond_broadcast(&output->changed);
    }
    pthread_mutex_unlock(&output->lock);
    return NULL;
}

int gt_output_start(struct gt_output *output, const struct gt_output_options *options)
{
    output->options = *options;
    pthread_mutex_init(&output->lock, NULL);
    pthread_cond_init(&output->changed, NULL);
    return gt_thread_start(&output->thread, "gtrace-io", drain, output);
}

void gt_output_push(void *context, const struct gt_chunk_header *header, const void *payload)
{
    struct gt_output *output = context;
    size_t size = sizeof(struct gt_queued_chunk) + header->payload_size;
    struct gt_queued_chunk *chunk = malloc(size);
    if (chunk) {
        *chunk = (struct gt_queued_chunk){.header = *header};
        memcpy(chunk->payload, payload, header->payload_size);
    }
    pthread_mutex_lock(&output->lock);
    while (output->head && (!chunk || output->queued_bytes + size > MAX_QUEUED_BYTES))
        pthread_cond_wait(&output->changed, &output->lock);
    if (chunk) {
        *(output->head ? &output->tail->next : &output->head) = chunk;
        output->tail = chunk;
        output->queued_bytes += size;
        pthread_cond_broadcast(&output->changed);
    }
    pthread_mutex_unlock(&output->lock);
    /* With no memory for a copy, write it from here: the I/O thread is idle. */
    if (!chunk)
        write_chunk(output, header, payload);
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

bool gt_output_end_file(struct gt_output *output, bool cut_off)
{
    pthread_mutex_lock(&output->lock);
    while (output->head)
        pthread_cond_wait(&output->changed, &output->lock);
    bool exists = output->created;
    output->created = false;
    pthread_mutex_unlock(&output->lock);
    if (exists)
        gt_file_close(&output->file, cut_off);
    return exists;
}

void gt_output_stop(struct gt_output *output)
{
    pthread_mutex_lock(&output->lock);
    output->closing = true;
    pthread_cond_broadcast(&output->changed);
    pthread_mutex_unlock(&output->lock);
    pthread_join(output->thread, NULL);
}
