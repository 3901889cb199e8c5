#include "tools/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "tools/cli.h"

/* Moves bytes from the unpacker's input to `out`. False if they are damaged. */
typedef bool step_function(struct gt_unpacker *unpacker, ZSTD_outBuffer *out);

struct gt_unpacker {
    const char *format;
    step_function *step;
    bool between_streams; /* the file may end here */
    bool file_ended;
    z_stream gzip;
    lzma_stream xz;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer in; /* zstd's cursors serve all formats */
    uint8_t packed[GT_KIB(64)];
};

static bool step_plain(struct gt_unpacker *unpacker, ZSTD_outBuffer *out)
{
    size_t size = GT_MIN(unpacker->in.size - unpacker->in.pos, out->size - out->pos);
    memcpy((uint8_t *)out->dst + out->pos, unpacker->packed + unpacker->in.pos, size);
    unpacker->in.pos += size;
    out->pos += size;
    unpacker->between_streams = true;
    return true;
}

static bool step_gzip(struct gt_unpacker *unpacker, ZSTD_outBuffer *out)
{
    z_stream *stream = &unpacker->gzip;
    if (unpacker->between_streams)
        inflateReset(stream);
    stream->next_in = unpacker->packed + unpacker->in.pos;
    stream->avail_in = (uInt)(unpacker->in.size - unpacker->in.pos);
    stream->next_out = (uint8_t *)out->dst + out->pos;
    stream->avail_out = (uInt)(out->size - out->pos);
    int result = inflate(stream, Z_NO_FLUSH);
    unpacker->in.pos = unpacker->in.size - stream->avail_in;
    out->pos = out->size - stream->avail_out;
    unpacker->between_streams = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR;
}

static bool step_xz(struct gt_unpacker *unpacker, ZSTD_outBuffer *out)
{
    lzma_stream *stream = &unpacker->xz;
    stream->next_in = unpacker->packed + unpacker->in.pos;
    stream->avail_in = unpacker->in.size - unpacker->in.pos;
    stream->next_out = (uint8_t *)out->dst + out->pos;
    stream->avail_out = out->size - out->pos;
    lzma_ret result = lzma_code(stream, unpacker->file_ended ? LZMA_FINISH : LZMA_RUN);
    unpacker->in.pos = unpacker->in.size - stream->avail_in;
    out->pos = out->size - stream->avail_out;
    unpacker->between_streams = result == LZMA_STREAM_END;
    return result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR;
}

static bool step_zstd(struct gt_unpacker *unpacker, ZSTD_outBuffer *out)
{
    size_t result = ZSTD_decompressStream(unpacker->zstd, out, &unpacker->in);
    unpacker->between_streams = !result;
    return !ZSTD_isError(result);
}

void gt_input_fail(struct gt_input *input, const char *format, ...)
{
    if (gt_input_failed(input))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(input->error, sizeof(input->error), format, arguments);
    va_end(arguments);
}

static void refill(struct gt_input *input)
{
    struct gt_unpacker *unpacker = input->unpacker;
    ZSTD_inBuffer *in = &unpacker->in;
    *in = (ZSTD_inBuffer){unpacker->packed};
    for (ssize_t got = 1; got && in->size < sizeof(unpacker->packed); in->size += (size_t)got) {
        got = TEMP_FAILURE_RETRY(read(input->descriptor, unpacker->packed + in->size,
                                      sizeof(unpacker->packed) - in->size));
        if (got < 0) {
            gt_input_fail(input, "%s", strerror(errno));
            break;
        }
    }
    input->file_read += in->size;
    unpacker->file_ended = !in->size;
}

size_t gt_input_read(struct gt_input *input, void *data, size_t size)
{
    struct gt_unpacker *unpacker = input->unpacker;
    ZSTD_outBuffer out = {data, size, GT_MIN(size, input->head_size - input->head_read)};
    memmove(data, input->head + input->head_read, out.pos);
    input->head_read += out.pos;
    while (out.pos < size && !gt_input_failed(input)) {
        if (unpacker->in.pos == unpacker->in.size && !unpacker->file_ended)
            refill(input);
        if (unpacker->file_ended && unpacker->between_streams)
            break;
        size_t before = out.pos;
        if (!unpacker->step(unpacker, &out))
            gt_input_fail(input, "its %s data is damaged", unpacker->format);
        else if (unpacker->file_ended && !unpacker->between_streams && out.pos == before)
            gt_input_fail(input, "it is cut short: its %s data ends early", unpacker->format);
    }
    return out.pos;
}

static void choose_format(struct gt_unpacker *unpacker)
{
    enum {
        GZIP_WRAPPER = 16
    };
    unpacker->step = step_plain;
    if (!memcmp(unpacker->packed, "\x1f\x8b", 2)) {
        unpacker->format = "gzip";
        unpacker->step = step_gzip;
        gt_check_memory(inflateInit2(&unpacker->gzip, GZIP_WRAPPER + MAX_WBITS) == Z_OK);
    } else if (!memcmp(unpacker->packed, "\3757zXZ", 5)) {
        unpacker->format = "xz";
        unpacker->step = step_xz;
        gt_check_memory(lzma_stream_decoder(&unpacker->xz, GT_MIB(1024), LZMA_CONCATENATED) ==
                        LZMA_OK);
    } else if (gt_load(unpacker->packed, 4) == ZSTD_MAGICNUMBER) {
        unpacker->format = "zstd";
        unpacker->step = step_zstd;
        unpacker->zstd = ZSTD_createDCtx();
        gt_check_memory(unpacker->zstd);
    }
}

void gt_input_open(struct gt_input *input, const char *path)
{
    struct stat status;
    *input = (struct gt_input){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (input->descriptor < 0 || fstat(input->descriptor, &status)) {
        gt_input_fail(input, "%s", strerror(errno));
        return;
    }
    input->unpacker = calloc(1, sizeof(*input->unpacker));
    gt_check_memory(input->unpacker);
    refill(input);
    choose_format(input->unpacker);
    input->file_size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    input->is_plain_file = input->file_size && !input->unpacker->format;
    input->head_size = gt_input_read(input, input->head, sizeof(input->head));
}

void gt_input_close(struct gt_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    if (!input->unpacker)
        return;
    inflateEnd(&input->unpacker->gzip);
    lzma_end(&input->unpacker->xz);
    ZSTD_freeDCtx(input->unpacker->zstd);
    free(input->unpacker);
}
