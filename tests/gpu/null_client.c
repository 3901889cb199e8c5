/* A CUPTI client that asks for gtrace's default kinds and throws the records away. What it adds
 * to a program is CUPTI's own cost. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "inject/cupti/kinds.h"
#include "inject/cupti/library.h"

enum {
    BUFFER_SIZE = 256 << 10
};

static struct gt_cupti cupti;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *free_buffers;

static void request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    pthread_mutex_lock(&lock);
    *buffer = free_buffers ? free_buffers : calloc(1, BUFFER_SIZE);
    free_buffers = *(void **)*buffer;
    pthread_mutex_unlock(&lock);
    *size = BUFFER_SIZE;
    *max_records = 0;
}

static void complete(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid)
{
    pthread_mutex_lock(&lock);
    *(void **)buffer = free_buffers;
    free_buffers = buffer;
    pthread_mutex_unlock(&lock);
}

static void finish(void)
{
    cupti.ActivityFlushAll(GT_CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    char problem[512];
    const char *chosen = getenv("GTRACE_LIBCUPTI");
    if (!gt_cupti_load(&cupti, chosen ? chosen : "", problem, sizeof(problem)))
        errx(1, "%s", problem);
    struct gt_kind_set kinds = gt_kinds_parse("default");
    int result = cupti.ActivityRegisterCallbacks(request, complete);
    for (int kind = 0; !result && kind < GT_CUPTI_MAX_KINDS; kind++)
        result = kinds.has[kind] ? cupti.ActivityEnable(kind) : 0;
    if (result)
        errx(1, "the do-nothing client cannot start: %s", gt_cupti_result_name(&cupti, result));
    atexit(finish);
    return 1;
}
