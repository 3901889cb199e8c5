/* A stream is a run of bytes inside a payload, compressed on its own so that it can be skipped. */
#pragma once

#include <zstd.h>

#include "writer/base/bytes.h"

enum gt_stream_style {
    GT_STREAM_RAW,       /* random bits */
    GT_STREAM_SYMBOLS,   /* skewed bytes with few repeats: worth entropy coding only */
    GT_STREAM_REPEATING, /* worth a quick search for matches */
    GT_STREAM_TEXT,      /* small and written once: worth a thorough search */
};

struct gt_stream {
    struct gt_view stored;
    uint32_t size; /* unpacked; the stream is a zstd frame if this differs from `stored.size` */
};

/* Zero bytes that follow an unpacked stream, so that readers may load whole words. */
enum {
    GT_STREAM_PADDING = 16
};

void gt_stream_write(struct gt_bytes *out, ZSTD_CCtx *zstd, enum gt_stream_style style,
                     struct gt_view content);
struct gt_stream gt_stream_take(struct gt_cursor *cursor);
/* Replaces the content of `out`. False if the stream is malformed or memory runs out. */
bool gt_stream_unpack(struct gt_stream stream, ZSTD_DCtx *zstd, struct gt_bytes *out);
