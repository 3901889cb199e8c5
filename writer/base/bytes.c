#include "writer/base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool gt_bytes_grow(struct gt_bytes *bytes, size_t extra)
{
    size_t capacity = GT_MAX(bytes->size + extra + 64, bytes->capacity + bytes->capacity / 2);
    uint8_t *data = extra < SIZE_MAX / 4 ? realloc(bytes->data, capacity) : NULL;
    if (!data) {
        bytes->failed = true;
        return false;
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void gt_bytes_free(struct gt_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct gt_bytes){0};
}

void gt_bytes_put_varint(struct gt_bytes *bytes, uint64_t value)
{
    uint8_t *room = gt_bytes_reserve(bytes, GT_VARINT_MAX);
    if (room)
        bytes->size += (size_t)(gt_varint_write(room, value) - room);
}

void gt_bytes_put_sized(struct gt_bytes *bytes, const void *data, size_t size)
{
    gt_bytes_put_varint(bytes, size);
    gt_bytes_put(bytes, data, size);
}

void gt_bytes_printf(struct gt_bytes *bytes, const char *format, ...)
{
    for (size_t wanted = 64;;) {
        char *room = gt_bytes_reserve(bytes, wanted);
        if (!room)
            return;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(room, wanted + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= wanted) {
            bytes->size += (size_t)length;
            return;
        }
        wanted = (size_t)length;
    }
}

void *gt_bytes_zeroed(struct gt_bytes *bytes, size_t size)
{
    gt_bytes_clear(bytes);
    return gt_bytes_cover(bytes, size);
}

void *gt_bytes_cover(struct gt_bytes *bytes, size_t size)
{
    size_t missing = size > bytes->size ? size - bytes->size : 0;
    void *room = gt_bytes_extend(bytes, missing);
    if (!room)
        return NULL;
    memset(room, 0, missing);
    return bytes->data;
}

uint32_t gt_cursor_bounded(struct gt_cursor *cursor, uint32_t max)
{
    uint64_t value = gt_cursor_varint(cursor);
    if (value <= max)
        return (uint32_t)value;
    gt_cursor_fail(cursor);
    return 0;
}

struct gt_view gt_cursor_take(struct gt_cursor *cursor, uint64_t size)
{
    struct gt_view view = {cursor->at, 0};
    if (size > (uint64_t)(cursor->end - cursor->at)) {
        gt_cursor_fail(cursor);
    } else if (size) {
        view.size = size;
        cursor->at += size;
    }
    return view;
}

struct gt_view gt_cursor_sized(struct gt_cursor *cursor)
{
    return gt_cursor_take(cursor, gt_cursor_varint(cursor));
}
