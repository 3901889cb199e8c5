#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_c_literalCompressionMode */
#include "writer/format/stream.h"

#include "writer/format/limits.h"

enum {
    TOO_SMALL_TO_PACK = 24,
    MAX_PREFIX = 2 * GT_VARINT_MAX
};

static void configure(ZSTD_CCtx *zstd, enum gt_stream_style style)
{
    /* A very negative level all but skips the match search, and would skip Huffman coding too. */
    static const int levels[] = {
        [GT_STREAM_SYMBOLS] = -200, [GT_STREAM_REPEATING] = 1, [GT_STREAM_TEXT] = 9};
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, levels[style]);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1);
}

void gt_stream_write(struct gt_bytes *out, ZSTD_CCtx *zstd, enum gt_stream_style style,
                     struct gt_view content)
{
    size_t bound = ZSTD_compressBound(content.size);
    uint8_t *room = gt_bytes_reserve(out, MAX_PREFIX + bound);
    if (!room)
        return;
    struct gt_view stored = content;
    if (style != GT_STREAM_RAW && content.size > TOO_SMALL_TO_PACK) {
        configure(zstd, style);
        size_t size = ZSTD_compress2(zstd, room + MAX_PREFIX, bound, content.data, content.size);
        if (!ZSTD_isError(size) && size < content.size)
            stored = (struct gt_view){room + MAX_PREFIX, size};
    }
    uint8_t *body = gt_varint_write(gt_varint_write(room, content.size), stored.size);
    if (stored.size)
        memmove(body, stored.data, stored.size);
    out->size += (size_t)(body - room) + stored.size;
}

struct gt_stream gt_stream_take(struct gt_cursor *cursor)
{
    uint32_t size = gt_cursor_bounded(cursor, GT_MAX_CHUNK_BYTES);
    return (struct gt_stream){gt_cursor_sized(cursor), size};
}

bool gt_stream_unpack(struct gt_stream stream, ZSTD_DCtx *zstd, struct gt_bytes *out)
{
    gt_bytes_clear(out);
    uint8_t *room = gt_bytes_reserve(out, (size_t)stream.size + GT_STREAM_PADDING);
    if (!room)
        return false;
    if (stream.size != stream.stored.size) {
        if (ZSTD_decompressDCtx(zstd, room, stream.size, stream.stored.data, stream.stored.size) !=
            stream.size)
            return false;
    } else if (stream.size) {
        memcpy(room, stream.stored.data, stream.size);
    }
    memset(room + stream.size, 0, GT_STREAM_PADDING);
    out->size = stream.size;
    return true;
}
