/* The client to beat: it gives CUPTI's raw buffers to zstd level 1 and writes the result to
 * BASELINE_OUTPUT. It is spared what a usable tracer must do: it copies no strings, zeroes no
 * buffers, has no threads and flushes only at exit. */
#include <cupti_activity.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

enum {
    BUFFER_SIZE = 256 << 10
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER, zstd_lock = PTHREAD_MUTEX_INITIALIZER;
static void *free_buffers;
static ZSTD_CCtx *zstd;
static FILE *output;

static void request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    pthread_mutex_lock(&pool_lock);
    *buffer = free_buffers ? free_buffers : calloc(1, BUFFER_SIZE);
    free_buffers = *(void **)*buffer;
    pthread_mutex_unlock(&pool_lock);
    *size = BUFFER_SIZE;
    *max_records = 0;
}

/* One stream for the whole run, so that matches reach across buffers. */
static void compress(const void *data, size_t size, ZSTD_EndDirective directive)
{
    static uint8_t packed[2 * BUFFER_SIZE];
    ZSTD_inBuffer in = {data, size, 0};
    ZSTD_outBuffer out = {packed, sizeof(packed), 0};
    pthread_mutex_lock(&zstd_lock);
    if (ZSTD_isError(ZSTD_compressStream2(zstd, &out, &in, directive)) || in.pos != size ||
        fwrite(packed, 1, out.pos, output) != out.pos)
        errx(1, "the baseline cannot compress or write");
    pthread_mutex_unlock(&zstd_lock);
}

static void complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid)
{
    compress(buffer, valid, ZSTD_e_continue);
    pthread_mutex_lock(&pool_lock);
    *(void **)buffer = free_buffers;
    free_buffers = buffer;
    pthread_mutex_unlock(&pool_lock);
}

static void finish(void)
{
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    compress(NULL, 0, ZSTD_e_end);
    fclose(output);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};
    const char *path = getenv("BASELINE_OUTPUT");
    output = path ? fopen(path, "we") : NULL;
    zstd = ZSTD_createCCtx();
    if (!output || !zstd)
        errx(1, "the baseline cannot start");
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
    cuptiActivityRegisterCallbacks(request, complete);
    for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
        cuptiActivityEnable(kinds[i]);
    atexit(finish);
    return 1;
}
