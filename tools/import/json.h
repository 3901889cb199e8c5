/* A JSON reader that streams, and keeps numbers as text: the libraries hold a whole document, and
 * turn Kineto's times into doubles, which lose the nanoseconds.
 *
 * Each call takes one value. A value of another type than the call asks for is skipped. After a
 * failure, which shows in the input, every object and array appears to end. */
#pragma once

#include "tools/import/input.h"

enum {
    GT_JSON_KEY_BYTES = 32, /* longer keys match nothing */
    GT_JSON_BUFFER_BYTES = 128 << 10,
};

struct gt_json {
    struct gt_input *input;
    uint8_t *buffer;
    const uint8_t *at, *end; /* `*end` is a quote, which stops every scan */
    uint64_t buffer_offset;
    unsigned depth;
    bool just_opened;
    struct gt_bytes pieced; /* a token that has escapes or spans two buffers */
    size_t key_size;
    char key[GT_JSON_KEY_BYTES + 1];
};

/* Skips a byte-order mark. */
void gt_json_open(struct gt_json *json, struct gt_input *input);
/* Checks that nothing follows the last value, and frees the reader. */
void gt_json_close(struct gt_json *json);

/* The first byte of the next value, or -1 at the end. */
int gt_json_peek(struct gt_json *json);
/* True if the value is an object ('{') or array ('['), as `bracket` asks. Then the caller takes a
 * value after each true result of gt_json_next_key or gt_json_next_item, until one is false. */
bool gt_json_enter(struct gt_json *json, int bracket);
bool gt_json_next_key(struct gt_json *json);
bool gt_json_next_item(struct gt_json *json);
void gt_json_skip(struct gt_json *json);

/* A string's bytes or a number's digits, valid until the next call; else `data` is NULL. */
struct gt_view gt_json_text(struct gt_json *json);
/* The same, kept in `copy` and followed by a NUL. */
struct gt_view gt_json_copy_text(struct gt_json *json, struct gt_bytes *copy);
/* The value as gt_parse_decimal reads it, also in quotes. */
bool gt_json_decimal(struct gt_json *json, int scale, int64_t *value);
/* A number, also in quotes, or else `otherwise`. */
int64_t gt_json_integer(struct gt_json *json, int64_t otherwise);
/* A key whose number is wanted, and the integer to store it in. */
struct gt_json_number {
    const char *key;
    void *into;
    unsigned size;
};

#define GT_INTO(integer) &(integer), sizeof(integer)

/* Stores the value if the current key is among `numbers`, which end with a NULL key. */
void gt_json_take_number(struct gt_json *json, const struct gt_json_number *numbers);
/* Of the next byte, in the unpacked text. */
uint64_t gt_json_offset(const struct gt_json *json);

/* A decimal number times 10 to the `scale`, exactly, rounded to a whole. False unless it fits. */
bool gt_parse_decimal(struct gt_view text, int scale, int64_t *value);

static inline bool gt_view_is(struct gt_view view, const char *text)
{
    return view.data && view.size == strlen(text) && !memcmp(view.data, text, strlen(text));
}

static inline bool gt_json_key_is(const struct gt_json *json, const char *key)
{
    return json->key_size == strlen(key) && !memcmp(json->key, key, strlen(key));
}

/* The head of a `for` loop, whose body takes one value. */
#define GT_EACH_KEY(json)                      \
    bool in_object = gt_json_enter(json, '{'); \
    in_object &&gt_json_next_key(json);
#define GT_EACH_ITEM(json)                    \
    bool in_array = gt_json_enter(json, '['); \
    in_array &&gt_json_next_item(json);
