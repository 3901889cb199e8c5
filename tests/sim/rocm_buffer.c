/* A lossless buffer: two halves, of which a thread delivers one while the other fills. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/rocm_state.h"

struct header {
    uint32_t category, kind;
    void *payload;
};

struct half {
    uint8_t *data;
    size_t used, count;
    struct header *headers;
    void **pointers;
};

struct sim_buffer {
    size_t watermark;
    sim_on_records *callback;
    FILE *raw;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct half halves[2], *filling, *handed_over;
    bool was_handed_over, is_stuck;
};

struct sim_thread_hooks sim_thread_hooks;
static atomic_bool is_slow;

void sim_rocm_slow_down(void)
{
    is_slow = true;
}

static void deliver(struct sim_buffer *buffer, struct half *half)
{
    if (buffer->raw && (!fwrite(half->data, half->used, 1, buffer->raw) || fflush(buffer->raw)))
        err(1, "SIM_ROCM_RAW");
    if (is_slow)
        usleep(200'000);
    buffer->callback(0, 0, half->pointers, half->count, NULL, 0);
    memset(half->data, 0xa5, half->used); /* the tool must have made its copies */
    half->used = half->count = 0;
}

static void *run(void *argument)
{
    struct sim_buffer *buffer = argument;
    pthread_mutex_lock(&buffer->lock);
    for (;;) {
        while (!buffer->handed_over)
            pthread_cond_wait(&buffer->changed, &buffer->lock);
        pthread_mutex_unlock(&buffer->lock);
        deliver(buffer, buffer->handed_over);
        pthread_mutex_lock(&buffer->lock);
        buffer->handed_over = NULL;
        pthread_cond_broadcast(&buffer->changed);
    }
    return NULL;
}

static void start_thread(struct sim_buffer *buffer)
{
    pthread_t thread;
    pthread_cond_init(&buffer->changed, NULL);
    if (sim_thread_hooks.before)
        sim_thread_hooks.before(1, sim_thread_hooks.data);
    if (pthread_create(&thread, NULL, run, buffer) || pthread_detach(thread))
        errx(1, "no thread for a buffer");
    if (sim_thread_hooks.after)
        sim_thread_hooks.after(1, sim_thread_hooks.data);
}

struct sim_buffer *sim_buffer_create(size_t bytes, size_t watermark, sim_on_records *callback)
{
    const size_t smallest_record = 32, largest_record = 184;
    const char *raw = getenv("SIM_ROCM_RAW");
    struct sim_buffer *buffer = calloc(1, sizeof(*buffer));
    if (!buffer || watermark + largest_record > bytes)
        errx(1, "no buffer");
    *buffer = (struct sim_buffer){watermark, callback, raw ? fopen(raw, "we") : NULL,
                                  PTHREAD_MUTEX_INITIALIZER, .filling = buffer->halves};
    for (int i = 0; i < 2; i++) {
        struct half *half = &buffer->halves[i];
        half->data = malloc(bytes);
        /* Like the real one, it makes a header for each byte, and touches them all. */
        half->headers = malloc(bytes * sizeof(*half->headers));
        if (half->headers)
            memset(half->headers, 0xa5, bytes * sizeof(*half->headers));
        half->pointers = (void **)calloc(bytes / smallest_record, sizeof(*half->pointers));
    }
    start_thread(buffer);
    return buffer;
}

static void await_delivery(struct sim_buffer *buffer)
{
    while (buffer->handed_over)
        pthread_cond_wait(&buffer->changed, &buffer->lock);
}

static void hand_over(struct sim_buffer *buffer)
{
    await_delivery(buffer);
    if (!buffer->filling->count)
        return;
    buffer->handed_over = buffer->filling;
    buffer->was_handed_over = true;
    buffer->filling = &buffer->halves[buffer->filling == buffer->halves];
    pthread_cond_broadcast(&buffer->changed);
}

static void lock(struct sim_buffer *buffer)
{
    if (buffer->is_stuck)
        errx(1, "forked during a delivery, where the real SDK would spin for ever");
    pthread_mutex_lock(&buffer->lock);
}

void sim_buffer_add(struct sim_buffer *buffer, uint32_t kind, const void *record, size_t size)
{
    lock(buffer);
    while (buffer->filling->used >= buffer->watermark)
        hand_over(buffer);
    struct half *half = buffer->filling;
    half->headers[half->count] =
        (struct header){1, kind, memcpy(half->data + half->used, record, size)};
    half->pointers[half->count] = &half->headers[half->count];
    half->count++;
    half->used += size;
    pthread_mutex_unlock(&buffer->lock);
}

void sim_buffer_flush(struct sim_buffer *buffer)
{
    lock(buffer);
    hand_over(buffer);
    await_delivery(buffer);
    pthread_mutex_unlock(&buffer->lock);
}

void sim_buffer_await_handover(struct sim_buffer *buffer)
{
    lock(buffer);
    while (!buffer->was_handed_over)
        pthread_cond_wait(&buffer->changed, &buffer->lock);
    pthread_mutex_unlock(&buffer->lock);
}

void sim_buffer_after_fork(struct sim_buffer *buffer)
{
    buffer->is_stuck |= buffer->handed_over != NULL;
    buffer->handed_over = NULL;
    is_slow = false;
    pthread_mutex_init(&buffer->lock, NULL);
    start_thread(buffer);
}
