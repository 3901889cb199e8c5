#include "writer/writer.h"

#include <errno.h>
#include <stdlib.h>

#include "writer/base/units.h"
#include "writer/pointers.h"
#include "writer/standing.h"

enum {
    FIRST_BUFFERS = 4,
    SPARE_BUFFERS = 2,
    QUEUE_SLOTS = 2 * (GT_MAX_BUFFERS + 1) /* every buffer of the pool, and as many copies */
};
#define PATIENCE (2 * GT_SECOND)
#define STALL_POLL (200 * GT_MICROSECOND)

struct gt_writer {
    struct gt_writer_options options;
    struct gt_pool pool;
    struct gt_ring *queue;
    atomic_size_t queued_bytes, rationed_bytes; /* the second is part of the first */
    _Atomic uint64_t buffers_done;
    atomic_bool stuck; /* no progress for PATIENCE: drop instead of waiting, until there is some */
    atomic_bool flush_wanted, cut_off;
    atomic_uint submitting;
    atomic_bool sealed; /* nothing more is queued */
    sem_t wake;
    struct ending {
        atomic_bool wanted;
        sem_t done;
        struct gt_writer_totals totals;
    } next, last;
    struct gt_notebook notebook;

    /* The writer thread's own. */
    struct gt_encoder *encoder;
    struct gt_output output;
    bool active;           /* there is something worth a file */
    uint64_t untimed_work; /* in the parts before this one */
    uint64_t part_began;   /* 0 until it holds activity */
    struct gt_standing standing;
};

static size_t footprint(const struct gt_buffer *buffer)
{
    return buffer->capacity + buffer->strings.text.size;
}

static bool at_cap(const struct gt_writer *writer)
{
    return writer->queued_bytes >= writer->options.memory_cap;
}

static bool dropping(const struct gt_writer *writer)
{
    return writer->options.drop_when_full || writer->stuck;
}

/* Until there is activity, descriptions stay in the open chunk and no file is made. */
static void write_chunk(struct gt_writer *writer)
{
    gt_notebook_loss(&writer->notebook, GT_LOSS_MEMORY, gt_encoder_take_lost(writer->encoder));
    writer->active =
        writer->active || gt_encoder_totals(writer->encoder).activity ||
        gt_notebook_has_losses(&writer->notebook) ||
        (writer->options.descriptions_are_activity && gt_encoder_pending(writer->encoder));
    if (!writer->active)
        return;
    gt_notebook_encode(&writer->notebook, writer->encoder);
    gt_encoder_flush(writer->encoder);
    /* Memory may have run out for that very chunk. */
    uint64_t lost = gt_encoder_take_lost(writer->encoder);
    if (lost) {
        gt_notebook_loss(&writer->notebook, GT_LOSS_MEMORY, lost);
        gt_notebook_encode(&writer->notebook, writer->encoder);
        gt_encoder_flush(writer->encoder);
    }
}

static bool take_cut_off(struct gt_writer *writer)
{
    bool uncounted_loss = gt_encoder_take_lost(writer->encoder) > 0;
    return atomic_exchange(&writer->cut_off, false) || uncounted_loss;
}

static void end_trace(struct gt_writer *writer, struct gt_writer_totals *totals)
{
    gt_output_end_trace(&writer->output, take_cut_off(writer), &totals->output);
    totals->untimed_work = writer->untimed_work + gt_encoder_totals(writer->encoder).untimed_work;
    writer->untimed_work = 0;
    gt_standing_clear(&writer->standing);
}

static struct gt_encoder *create_encoder(struct gt_writer *writer)
{
    return gt_encoder_create(gt_output_push, &writer->output);
}

/* Each file stands alone, so the encoder keeps nothing from the one before. */
static void replace_encoder(struct gt_writer *writer, struct gt_encoder *fresh)
{
    if (fresh) {
        gt_encoder_destroy(writer->encoder);
        writer->encoder = fresh;
    } else if (writer->active) {
        gt_encoder_end_segment(writer->encoder);
    }
    writer->part_began = 0;
}

static bool part_is_over(const struct gt_writer *writer)
{
    const struct gt_writer_options *options = &writer->options;
    return writer->part_began &&
           ((options->part_size && writer->output.pushed >= options->part_size) ||
            (options->part_time && gt_now() - writer->part_began >= options->part_time));
}

/* Only when there are records for a new part, so that an idle program makes none. */
static void rotate_if_due(struct gt_writer *writer)
{
    struct gt_encoder *fresh = part_is_over(writer) ? create_encoder(writer) : NULL;
    if (!fresh)
        return;
    write_chunk(writer);
    gt_output_next_part(&writer->output, take_cut_off(writer));
    writer->untimed_work += gt_encoder_totals(writer->encoder).untimed_work;
    replace_encoder(writer, fresh);
    gt_standing_repeat(&writer->standing, writer->encoder);
}

static void encode_buffer(struct gt_writer *writer, struct gt_buffer *buffer)
{
    size_t bytes = footprint(buffer);
    struct gt_batch batch = {buffer->source, buffer->data, buffer->used, &buffer->strings};
    if (writer->options.output.in_parts) {
        rotate_if_due(writer);
        gt_standing_update(&writer->standing, &batch);
    }
    gt_encoder_add(writer->encoder, &batch);
    if (!writer->part_began && gt_encoder_totals(writer->encoder).activity)
        writer->part_began = gt_now();
    if (buffer->is_rationed)
        writer->rationed_bytes -= bytes;
    gt_pool_recycle(&writer->pool, buffer);
    writer->queued_bytes -= bytes;
    writer->buffers_done++;
    writer->stuck = false;
}

/* Afterwards the queue holds every buffer that will ever be in it. */
static void seal(struct gt_writer *writer)
{
    writer->sealed = true;
    while (writer->submitting)
        gt_sleep(STALL_POLL);
}

static void *run(void *argument)
{
    struct gt_writer *writer = argument;
    /* Sources hand over a buffer within half a period, and it is written within the other half. */
    uint64_t due = GT_NEVER;
    for (bool closing = false; !closing;) {
        gt_wait_until(&writer->wake, due);
        gt_output_report_failure(&writer->output);
        closing = writer->last.wanted;
        if (closing)
            seal(writer);
        bool ending = atomic_exchange(&writer->next.wanted, false);
        bool flush = atomic_exchange(&writer->flush_wanted, false) || ending || closing;
        for (unsigned left = gt_ring_size(writer->queue); left; left--) {
            due = GT_MIN(due, gt_now() + writer->options.flush_period / 2);
            encode_buffer(writer, gt_ring_pop(writer->queue));
        }
        if (flush || gt_now() >= due) {
            write_chunk(writer);
            due = GT_NEVER;
        }
        if (ending) {
            end_trace(writer, &writer->next.totals);
            replace_encoder(writer, create_encoder(writer));
            writer->active = false;
            sem_post(&writer->next.done);
        }
        if (!closing &&
            gt_ring_size(writer->pool.free) + gt_ring_size(writer->queue) < SPARE_BUFFERS)
            gt_pool_grow(&writer->pool);
    }
    end_trace(writer, &writer->last.totals);
    gt_output_stop(&writer->output);
    sem_post(&writer->last.done);
    return NULL;
}

static int start_threads(struct gt_writer *writer)
{
    int error = gt_output_start(&writer->output, &writer->options.output, &writer->wake);
    if (error)
        return error;
    error = gt_thread_start_detached("gtrace-writer", run, writer);
    if (error)
        gt_output_stop(&writer->output);
    return error;
}

struct gt_writer *gt_writer_start(const struct gt_writer_options *options)
{
    struct gt_writer *writer = calloc(1, sizeof(*writer));
    if (!writer)
        return NULL;
    writer->options = *options;
    sem_init(&writer->wake, 0, 0);
    sem_init(&writer->next.done, 0, 0);
    sem_init(&writer->last.done, 0, 0);
    gt_notebook_init(&writer->notebook);
    writer->queue = gt_ring_create(QUEUE_SLOTS);
    writer->encoder = create_encoder(writer);
    bool ready = gt_pool_init(&writer->pool, options->buffer_size);
    for (int i = 0; i < FIRST_BUFFERS; i++)
        ready = ready && gt_pool_grow(&writer->pool);
    int error = ready && writer->queue && writer->encoder ? start_threads(writer) : -ENOMEM;
    if (!error)
        return writer;
    gt_encoder_destroy(writer->encoder);
    gt_ring_destroy(writer->queue);
    gt_ring_destroy(writer->pool.free);
    free(writer);
    errno = -error;
    return NULL;
}

static bool may_wait(const struct gt_writer *writer)
{
    return writer->queued_bytes && !dropping(writer) && !writer->last.wanted;
}

/* Until the writer has dealt with more than `done` buffers, or waiting no longer makes sense. */
static void await_progress(struct gt_writer *writer, uint64_t done)
{
    for (uint64_t began = gt_now(); writer->buffers_done == done && may_wait(writer);) {
        if (gt_now() - began > PATIENCE)
            writer->stuck = true;
        gt_sleep(STALL_POLL);
    }
}

/* Returns a buffer, or NULL once waiting no longer makes sense. */
static struct gt_buffer *wait_for_buffer(struct gt_writer *writer)
{
    struct gt_buffer *buffer;
    uint64_t began = gt_now();
    for (uint64_t done = writer->buffers_done;
         !(buffer = gt_pool_lend(&writer->pool)) && may_wait(writer); done = writer->buffers_done)
        await_progress(writer, done);
    gt_notebook_stall(&writer->notebook, gt_now() - began);
    return buffer;
}

struct gt_buffer *gt_writer_lend(struct gt_writer *writer)
{
    struct gt_buffer *buffer;
    while (!(buffer = gt_pool_lend(&writer->pool))) {
        bool can_wait = may_wait(writer);
        if (!(can_wait && at_cap(writer)) && gt_pool_grow(&writer->pool))
            continue;
        if (!can_wait || (buffer = wait_for_buffer(writer)))
            break;
    }
    return buffer;
}

struct gt_buffer *gt_writer_lend_rationed(struct gt_writer *writer)
{
    for (uint64_t done = writer->buffers_done;
         writer->rationed_bytes > writer->options.memory_cap / 8 && may_wait(writer);
         done = writer->buffers_done)
        await_progress(writer, done);
    struct gt_buffer *buffer = gt_writer_lend(writer);
    if (buffer)
        buffer->is_rationed = true;
    return buffer;
}

struct gt_buffer *gt_writer_take_back(struct gt_writer *writer, const uint8_t *data)
{
    return gt_pool_take_back(&writer->pool, data);
}

void gt_writer_submit(struct gt_writer *writer, struct gt_buffer *buffer)
{
    struct gt_walk walk = gt_capture_pointers(buffer);
    if (walk.readable < buffer->used) {
        gt_notebook_loss(&writer->notebook, GT_LOSS_UNREADABLE, 1);
        gt_writer_cut_off(writer);
    }
    if (walk.out_of_memory)
        gt_notebook_loss(&writer->notebook, GT_LOSS_MEMORY, walk.records);
    gt_writer_submit_captured(writer, buffer, walk.out_of_memory ? 0 : walk.records);
}

/* When the writer is behind, buffers that hold little must not use up the memory cap. */
static bool is_worth_compacting(const struct gt_writer *writer, const struct gt_buffer *buffer)
{
    return buffer->used < buffer->capacity / 4 &&
           writer->queued_bytes > writer->options.memory_cap / 8 &&
           gt_ring_size(writer->queue) < QUEUE_SLOTS / 4;
}

void gt_writer_submit_captured(struct gt_writer *writer, struct gt_buffer *buffer, uint64_t records)
{
    writer->submitting++;
    bool is_spared = buffer->is_essential && gt_ring_size(writer->queue) < QUEUE_SLOTS / 4;
    if (records && !writer->sealed && (is_spared || !dropping(writer) || !at_cap(writer))) {
        if (is_worth_compacting(writer, buffer))
            buffer = gt_pool_compact(&writer->pool, buffer);
        writer->queued_bytes += footprint(buffer);
        if (buffer->is_rationed)
            writer->rationed_bytes += footprint(buffer);
        gt_ring_push(writer->queue, buffer);
        sem_post(&writer->wake);
    } else {
        gt_notebook_loss(&writer->notebook, GT_LOSS_OVERFLOW, records);
        gt_pool_recycle(&writer->pool, buffer);
    }
    writer->submitting--;
}

bool gt_writer_set_metadata(struct gt_writer *writer, struct gt_view metadata)
{
    return gt_output_set_metadata(&writer->output, metadata);
}

void gt_writer_flush(struct gt_writer *writer)
{
    writer->flush_wanted = true;
    sem_post(&writer->wake);
}

struct gt_notebook *gt_writer_notebook(struct gt_writer *writer)
{
    return &writer->notebook;
}

void gt_writer_cut_off(struct gt_writer *writer)
{
    writer->cut_off = true;
}

static bool await_ending(struct gt_writer *writer, struct ending *ending, uint64_t deadline,
                         struct gt_writer_totals *totals)
{
    ending->wanted = true;
    sem_post(&writer->wake);
    if (!gt_wait_until(&ending->done, deadline))
        return false;
    *totals = ending->totals;
    return true;
}

void gt_writer_end_file(struct gt_writer *writer, struct gt_writer_totals *totals)
{
    await_ending(writer, &writer->next, GT_NEVER, totals);
}

bool gt_writer_close(struct gt_writer *writer, uint64_t deadline, struct gt_writer_totals *totals)
{
    return await_ending(writer, &writer->last, deadline, totals);
}
