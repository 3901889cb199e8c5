#include "decode/pipeline.h"

#include "decode/parallel.h"
#include "writer/base/macros.h"
#include "writer/base/thread.h"

static void *run(void *argument)
{
    struct gt_pipeline *pipeline = argument;
    pthread_mutex_lock(&pipeline->lock);
    unsigned worker = pipeline->workers_numbered++;
    while (!pipeline->stopping && pipeline->begun < pipeline->count) {
        if (pipeline->begun - pipeline->taken == pipeline->window) {
            pthread_cond_wait(&pipeline->room, &pipeline->lock);
            continue;
        }
        size_t item = pipeline->begun++;
        pthread_mutex_unlock(&pipeline->lock);
        pipeline->work(pipeline->context, item, worker);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->done[item % pipeline->window] = true;
        pthread_cond_signal(&pipeline->finished);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

void gt_pipeline_start(struct gt_pipeline *pipeline, unsigned threads)
{
    size_t wanted = threads ? GT_MIN(threads, (unsigned)GT_PIPELINE_MAX_THREADS)
                            : gt_workers_for(pipeline->count);
    wanted = GT_MIN(wanted, pipeline->count);
    pipeline->window = 2 * wanted;
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->finished, NULL);
    pthread_cond_init(&pipeline->room, NULL);
    while (wanted > 1 && pipeline->thread_count < wanted &&
           !gt_thread_start(&pipeline->threads[pipeline->thread_count], "gtdecode", run, pipeline))
        pipeline->thread_count++;
}

size_t gt_pipeline_take(struct gt_pipeline *pipeline)
{
    if (!pipeline->thread_count) {
        pipeline->work(pipeline->context, pipeline->taken, 0);
        return pipeline->taken++;
    }
    pthread_mutex_lock(&pipeline->lock);
    bool *done = &pipeline->done[pipeline->taken % pipeline->window];
    while (!*done)
        pthread_cond_wait(&pipeline->finished, &pipeline->lock);
    *done = false;
    size_t item = pipeline->taken++;
    pthread_cond_signal(&pipeline->room);
    pthread_mutex_unlock(&pipeline->lock);
    return item;
}

void gt_pipeline_stop(struct gt_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = true;
    pthread_cond_broadcast(&pipeline->room);
    pthread_mutex_unlock(&pipeline->lock);
    for (unsigned i = 0; i < pipeline->thread_count; i++)
        pthread_join(pipeline->threads[i], NULL);
    pthread_cond_destroy(&pipeline->room);
    pthread_cond_destroy(&pipeline->finished);
    pthread_mutex_destroy(&pipeline->lock);
}
