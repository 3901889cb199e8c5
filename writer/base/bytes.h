/* Building and parsing byte strings. Failure is sticky on both sides, so callers check once. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "writer/base/macros.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are stored as the host has them");

enum {
    GT_VARINT_MAX = 10
};

/* A growable byte string, also used as an array of any type. Zero is the empty state. */
struct gt_bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* an allocation failed since the last clear */
};

#define GT_ITEMS(bytes, type) ((type *)(void *)(bytes)->data)
#define GT_ITEM_COUNT(bytes, type) ((bytes)->size / sizeof(type))

bool gt_bytes_grow(struct gt_bytes *bytes, size_t extra);
void gt_bytes_free(struct gt_bytes *bytes);
void gt_bytes_put_varint(struct gt_bytes *bytes, uint64_t value);
/* A varint length, then the bytes. */
void gt_bytes_put_sized(struct gt_bytes *bytes, const void *data, size_t size);
void gt_bytes_printf(struct gt_bytes *bytes, const char *format, ...) GT_PRINTF(2);
/* Empties `bytes` and makes it `size` zero bytes long. NULL when memory runs out. */
void *gt_bytes_zeroed(struct gt_bytes *bytes, size_t size);
/* Adds zero bytes until it is at least `size` long. NULL when memory runs out. */
void *gt_bytes_cover(struct gt_bytes *bytes, size_t size);

static inline void gt_bytes_clear(struct gt_bytes *bytes)
{
    bytes->size = 0;
    bytes->failed = false;
}

/* Room for `extra` bytes at the end, without counting them. NULL when memory runs out. */
static inline void *gt_bytes_reserve(struct gt_bytes *bytes, size_t extra)
{
    if (GT_UNLIKELY(bytes->capacity - bytes->size <= extra) && !gt_bytes_grow(bytes, extra))
        return NULL;
    return bytes->data + bytes->size;
}

static inline void *gt_bytes_extend(struct gt_bytes *bytes, size_t extra)
{
    void *room = gt_bytes_reserve(bytes, extra);
    if (room)
        bytes->size += extra;
    return room;
}

static inline void gt_bytes_put(struct gt_bytes *bytes, const void *data, size_t size)
{
    void *room = gt_bytes_extend(bytes, size);
    if (room && size)
        memcpy(room, data, size);
}

static inline void gt_bytes_put_byte(struct gt_bytes *bytes, uint8_t byte)
{
    gt_bytes_put(bytes, &byte, 1);
}

static inline void gt_bytes_put_text(struct gt_bytes *bytes, const char *text)
{
    gt_bytes_put(bytes, text, strlen(text));
}

/* An unsigned integer of 1, 2, 4 or 8 bytes at any alignment. */
static inline uint64_t gt_load(const void *from, unsigned size)
{
    uint64_t u64;
    uint32_t u32;
    uint16_t u16;
    if (size == 8)
        return memcpy(&u64, from, 8), u64;
    if (size == 4)
        return memcpy(&u32, from, 4), u32;
    if (size == 2)
        return memcpy(&u16, from, 2), u16;
    return *(const uint8_t *)from;
}

static inline void gt_store(void *to, unsigned size, uint64_t value)
{
    if (size == 8)
        memcpy(to, &value, 8);
    else if (size == 4)
        memcpy(to, &value, 4);
    else if (size == 2)
        memcpy(to, &value, 2);
    else
        memcpy(to, &value, 1);
}

static inline uint64_t gt_zigzag(uint64_t value)
{
    return (value << 1) ^ (0 - (value >> 63));
}

static inline uint64_t gt_unzigzag(uint64_t value)
{
    return (value >> 1) ^ (0 - (value & 1));
}

static inline uint8_t *gt_varint_write(uint8_t *out, uint64_t value)
{
    for (; GT_UNLIKELY(value >= 0x80); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Bytes that someone else owns. */
struct gt_view {
    const uint8_t *data;
    size_t size;
};

static inline struct gt_view gt_view_of(const struct gt_bytes *bytes)
{
    return (struct gt_view){bytes->data, bytes->size};
}

static inline struct gt_view gt_view_of_text(const char *text)
{
    return (struct gt_view){(const uint8_t *)text, strlen(text)};
}

/* Reads untrusted bytes. Past the end it yields zeros and sets `failed`. */
struct gt_cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct gt_cursor gt_cursor_over(struct gt_view view)
{
    return (struct gt_cursor){view.data, view.size ? view.data + view.size : view.data, false};
}

static inline void gt_cursor_fail(struct gt_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline bool gt_cursor_more(const struct gt_cursor *cursor)
{
    return cursor->at != cursor->end;
}

static inline uint8_t gt_cursor_byte(struct gt_cursor *cursor)
{
    if (GT_UNLIKELY(!gt_cursor_more(cursor))) {
        cursor->failed = true;
        return 0;
    }
    return *cursor->at++;
}

static inline uint64_t gt_cursor_varint(struct gt_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = gt_cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    gt_cursor_fail(cursor);
    return 0;
}

/* A varint that fails the cursor, and reads as 0, if it exceeds `max`. */
uint32_t gt_cursor_bounded(struct gt_cursor *cursor, uint32_t max);
struct gt_view gt_cursor_take(struct gt_cursor *cursor, uint64_t size);
/* The counterpart of gt_bytes_put_sized. */
struct gt_view gt_cursor_sized(struct gt_cursor *cursor);
