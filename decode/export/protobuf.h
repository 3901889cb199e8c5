/* Appends fields of a Protocol Buffers message. */
#pragma once

#include "writer/base/bytes.h"

enum {
    GT_WIRE_VARINT = 0,
    GT_WIRE_FIXED = 1,
    GT_WIRE_SIZED = 2
};

static inline void gt_proto_number(struct gt_bytes *out, unsigned field, uint64_t value)
{
    gt_bytes_put_varint(out, field << 3 | GT_WIRE_VARINT);
    gt_bytes_put_varint(out, value);
}

static inline void gt_proto_sized(struct gt_bytes *out, unsigned field, struct gt_view content)
{
    gt_bytes_put_varint(out, field << 3 | GT_WIRE_SIZED);
    gt_bytes_put_sized(out, content.data, content.size);
}

/* Empties `message` into a field of `out`. */
static inline void gt_proto_message(struct gt_bytes *out, unsigned field, struct gt_bytes *message)
{
    gt_proto_sized(out, field, gt_view_of(message));
    out->failed |= message->failed;
    gt_bytes_clear(message);
}
