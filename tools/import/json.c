#include "tools/import/json.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/cli.h"
#include "writer/base/text.h"

enum {
    MAX_DEPTH = 200,
    MAX_TEXT_BYTES = 1 << 20,
    PADDING = 64, /* so that scans and copies may take whole words */
};

#define EACH_BYTE(byte) (0x0101010101010101u * (byte))

uint64_t gt_json_offset(const struct gt_json *json)
{
    return json->buffer_offset + (uint64_t)(json->at - json->buffer);
}

/* Call when the buffer is used up. False at the end. */
static bool refill(struct gt_json *json)
{
    size_t size = gt_input_failed(json->input)
                      ? 0
                      : gt_input_read(json->input, json->buffer, GT_JSON_BUFFER_BYTES);
    json->buffer_offset += (uint64_t)(json->end - json->buffer);
    json->at = json->buffer;
    json->end = json->buffer + size;
    json->buffer[size] = '"';
    return size;
}

static int next_byte(struct gt_json *json)
{
    return json->at < json->end || refill(json) ? *json->at : -1;
}

static void fail(struct gt_json *json, const char *problem)
{
    if (next_byte(json) < 0)
        gt_input_fail(json->input, "it is cut short: its JSON ends early, after %" PRIu64 " bytes",
                      gt_json_offset(json));
    else
        gt_input_fail(json->input, "bad JSON at byte %" PRIu64 ": %s", gt_json_offset(json),
                      problem);
    json->at = json->end;
}

static inline int peek(struct gt_json *json)
{
    do {
        const uint8_t *at = json->at;
        while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
            at++;
        json->at = at;
        if (at < json->end)
            return *at;
    } while (refill(json));
    return -1;
}

int gt_json_peek(struct gt_json *json)
{
    return peek(json);
}

void gt_json_open(struct gt_json *json, struct gt_input *input)
{
    *json = (struct gt_json){input, calloc(1, GT_JSON_BUFFER_BYTES + PADDING)};
    gt_check_memory(json->buffer && gt_bytes_reserve(&json->pieced, PADDING));
    json->end = json->buffer;
    if (refill(json) && gt_input_begins(input, "\xef\xbb\xbf"))
        json->at += 3;
}

void gt_json_close(struct gt_json *json)
{
    if (peek(json) >= 0)
        fail(json, "more follows the end of the document");
    free(json->buffer);
    gt_bytes_free(&json->pieced);
}

/* Stops just past the limit, so that a long value that is only skipped costs no memory. */
static void piece(struct gt_json *json, const void *data, size_t size)
{
    gt_bytes_put(&json->pieced, data, GT_MIN(size, MAX_TEXT_BYTES + 1 - json->pieced.size));
    gt_check_memory(!json->pieced.failed);
}

static void piece_code_point(struct gt_json *json, uint32_t point)
{
    uint8_t bytes[4];
    piece(json, bytes, (size_t)(gt_write_utf8(bytes, point) - bytes));
}

/* Kineto does not escape all that it writes, so a backslash that begins no escape is kept.
 * `high` is the first half of a surrogate pair that came just before, or 0; so is the result. */
static uint32_t piece_escape(struct gt_json *json, uint32_t high)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char spelled[7] = "\\";
    size_t size = 1;
    int letter = next_byte(json);
    const char *known = letter > 0 ? strchr(letters, letter) : NULL;
    if (letter == 'u')
        do
            spelled[size++] = (char)*json->at++;
        while (size < 6 && next_byte(json) > 0 && strchr("0123456789abcdefABCDEF", *json->at));
    uint32_t unit = size == 6 ? (uint32_t)strtoul(spelled + 2, NULL, 16) : 0;
    if (high && (unit & 0xfc00) == 0xdc00) {
        piece_code_point(json, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
        return 0;
    }
    if (high)
        piece_code_point(json, high);
    if ((unit & 0xfc00) == 0xd800)
        return unit;
    if (size == 6)
        piece_code_point(json, unit);
    else
        piece(json, known ? meanings + (known - letters) : spelled, size);
    json->at += known != NULL;
    return 0;
}

static inline const uint8_t *find_quote_or_backslash(const uint8_t *at)
{
    for (;; at += 8) {
        uint64_t quotes = gt_load(at, 8) ^ EACH_BYTE('"');
        uint64_t backslashes = gt_load(at, 8) ^ EACH_BYTE('\\');
        uint64_t zeros =
            (((quotes - EACH_BYTE(1)) & ~quotes) | ((backslashes - EACH_BYTE(1)) & ~backslashes)) &
            EACH_BYTE(0x80);
        if (zeros)
            return at + __builtin_ctzll(zeros) / 8;
    }
}

static struct gt_view piece_string(struct gt_json *json)
{
    uint32_t high = 0;
    gt_bytes_clear(&json->pieced);
    for (int byte; (byte = next_byte(json)) >= 0;) {
        if (byte == '\\') {
            json->at++;
            high = piece_escape(json, high);
            continue;
        }
        if (high)
            piece_code_point(json, high);
        high = 0;
        if (byte == '"') {
            json->at++;
            return gt_view_of(&json->pieced);
        }
        const uint8_t *stop = find_quote_or_backslash(json->at);
        piece(json, json->at, (size_t)(stop - json->at));
        json->at = stop;
    }
    fail(json, "a string does not end");
    return gt_view_of(&json->pieced);
}

static inline struct gt_view take_string(struct gt_json *json)
{
    const uint8_t *first = ++json->at, *stop = find_quote_or_backslash(first);
    if (GT_UNLIKELY(*stop != '"' || stop == json->end))
        return piece_string(json);
    json->at = stop + 1;
    return (struct gt_view){first, (size_t)(stop - first)};
}

static inline bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static inline const uint8_t *find_word_end(const uint8_t *at)
{
    while (is_digit(*at) || *at == '.' || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') ||
           *at == '-' || *at == '+')
        at++;
    return at;
}

static bool skip_digits(const uint8_t **at, const uint8_t *end)
{
    const uint8_t *first = *at;
    while (*at < end && is_digit(**at))
        ++*at;
    return *at > first;
}

static inline bool skip_either(const uint8_t **at, const uint8_t *end, uint8_t one, uint8_t other)
{
    bool found = *at < end && (**at == one || **at == other);
    *at += found;
    return found;
}

static bool is_number(struct gt_view word)
{
    const uint8_t *at = word.data, *end = at + word.size;
    skip_either(&at, end, '-', '-');
    if (!skip_either(&at, end, '0', '0') && !skip_digits(&at, end))
        return false;
    if (skip_either(&at, end, '.', '.') && !skip_digits(&at, end))
        return false;
    if (!skip_either(&at, end, 'e', 'E'))
        return at == end;
    skip_either(&at, end, '-', '+');
    return skip_digits(&at, end) && at == end;
}

/* Beyond JSON's three: Kineto prints a bandwidth of inf or nan, and Python has its own names. */
static bool is_constant(struct gt_view word)
{
    static const char *const words[] = {"true", "false", "null", "inf",      "-inf",
                                        "nan",  "-nan",  "NaN",  "Infinity", "-Infinity"};
    for (size_t i = 0; i < GT_COUNT(words); i++)
        if (gt_view_is(word, words[i]))
            return true;
    return false;
}

static struct gt_view take_word(struct gt_json *json)
{
    struct gt_view word = {json->at, (size_t)(find_word_end(json->at) - json->at)};
    json->at += word.size;
    if (GT_UNLIKELY(json->at == json->end)) {
        gt_bytes_clear(&json->pieced);
        piece(json, word.data, word.size);
        while (json->at == json->end && refill(json)) {
            json->at = find_word_end(json->buffer);
            piece(json, json->buffer, (size_t)(json->at - json->buffer));
        }
        word = gt_view_of(&json->pieced);
    }
    if (is_number(word))
        return word;
    if (!is_constant(word))
        fail(json, "expected a value");
    return (struct gt_view){0};
}

static bool open_container(struct gt_json *json)
{
    if (json->depth == MAX_DEPTH) {
        fail(json, "it is nested more than 200 deep");
        return false;
    }
    json->at++;
    json->depth++;
    json->just_opened = true;
    return true;
}

static inline bool next_member(struct gt_json *json, int closer, const char *problem)
{
    int byte = peek(json);
    bool first = json->just_opened;
    json->just_opened = false;
    if (byte == closer) {
        json->at++;
        json->depth--;
        return false;
    }
    if (GT_UNLIKELY(gt_input_failed(json->input) || (!first && byte != ','))) {
        fail(json, problem);
        return false;
    }
    json->at += !first;
    return true;
}

bool gt_json_next_item(struct gt_json *json)
{
    return next_member(json, ']', "expected , or ]");
}

bool gt_json_next_key(struct gt_json *json)
{
    if (!next_member(json, '}', "expected , or }"))
        return false;
    if (GT_UNLIKELY(peek(json) != '"')) {
        fail(json, "expected a key in double quotes");
        return false;
    }
    struct gt_view key = take_string(json);
    memcpy(json->key, key.data, GT_JSON_KEY_BYTES);
    json->key[GT_MIN(key.size, GT_JSON_KEY_BYTES)] = '\0';
    json->key_size = key.size;
    if (GT_UNLIKELY(peek(json) != ':')) {
        fail(json, "expected : after a key");
        return false;
    }
    json->at++;
    return true;
}

void gt_json_skip(struct gt_json *json) /* NOLINT(misc-no-recursion): MAX_DEPTH bounds it */
{
    int byte = peek(json);
    if (byte == '"')
        take_string(json);
    else if (byte != '{' && byte != '[')
        take_word(json);
    else if (open_container(json))
        while (byte == '{' ? gt_json_next_key(json) : gt_json_next_item(json))
            gt_json_skip(json);
}

bool gt_json_enter(struct gt_json *json, int bracket)
{
    if (peek(json) == bracket)
        return open_container(json);
    gt_json_skip(json);
    return false;
}

struct gt_view gt_json_text(struct gt_json *json)
{
    int byte = peek(json);
    if (byte == '{' || byte == '[') {
        gt_json_skip(json);
        return (struct gt_view){0};
    }
    struct gt_view text = byte == '"' ? take_string(json) : take_word(json);
    if (GT_UNLIKELY(text.size > MAX_TEXT_BYTES))
        gt_input_fail(json->input, "the name that ends at byte %" PRIu64 " is longer than 1 MiB",
                      gt_json_offset(json));
    return text;
}

struct gt_view gt_json_copy_text(struct gt_json *json, struct gt_bytes *copy)
{
    struct gt_view text = gt_json_text(json);
    gt_bytes_clear(copy);
    gt_bytes_put(copy, text.data, text.size);
    gt_bytes_put_byte(copy, '\0');
    gt_check_memory(!copy->failed);
    return (struct gt_view){text.data ? copy->data : NULL, text.size};
}

/* Reads the usual number, which has no sign or exponent and needs no rounding, in one pass.
 * Returns its end, or NULL for any other text. `at` must lead to a byte that is no digit. */
static inline const uint8_t *parse_plain(const uint8_t *at, int scale, int64_t *value)
{
    constexpr ptrdiff_t MOST_DIGITS = 19; /* they fit in 64 bits */
    const uint8_t *first = at;
    uint64_t result = 0;
    for (; is_digit(*at); at++)
        result = result * 10 + (*at - '0');
    if (at == first || (*first == '0' && at > first + 1) || at - first + scale > MOST_DIGITS)
        return NULL;
    if (*at == '.' && is_digit(at[1]))
        for (at++; scale && is_digit(*at); scale--)
            result = result * 10 + (*at++ - '0');
    for (; scale; scale--)
        result *= 10;
    *value = (int64_t)result;
    return result <= INT64_MAX && find_word_end(at) == at ? at : NULL;
}

bool gt_json_decimal(struct gt_json *json, int scale, int64_t *value)
{
    peek(json);
    const uint8_t *end = parse_plain(json->at, scale, value);
    if (!end || end == json->end)
        return gt_parse_decimal(gt_json_text(json), scale, value);
    json->at = end;
    return true;
}

int64_t gt_json_integer(struct gt_json *json, int64_t otherwise)
{
    int64_t value;
    return gt_json_decimal(json, 0, &value) ? value : otherwise;
}

void gt_json_take_number(struct gt_json *json, const struct gt_json_number *numbers)
{
    int64_t value;
    while (numbers->key && !gt_json_key_is(json, numbers->key))
        numbers++;
    if (!numbers->key)
        gt_json_skip(json);
    else if (gt_json_decimal(json, 0, &value))
        gt_store(numbers->into, numbers->size, (uint64_t)value);
}

static int64_t parse_exponent(const uint8_t *at, const uint8_t *end)
{
    int64_t exponent = 0;
    bool negative = skip_either(&at, end, '-', '-');
    for (skip_either(&at, end, '+', '+'); at < end; at++)
        exponent = GT_MIN(exponent * 10 + (*at - '0'), INT32_MAX);
    return negative ? -exponent : exponent;
}

bool gt_parse_decimal(struct gt_view text, int scale, int64_t *value)
{
    if (!text.size || !is_number(text))
        return false;
    const uint8_t *at = text.data, *end = at + text.size;
    bool negative = skip_either(&at, end, '-', '-');
    const uint8_t *digits_end = at;
    skip_digits(&digits_end, end);
    int64_t whole_digits = digits_end - at + scale, result = 0;
    if (skip_either(&digits_end, end, '.', '.'))
        skip_digits(&digits_end, end);
    if (digits_end < end)
        whole_digits += parse_exponent(digits_end + 1, end);
    for (; whole_digits >= 0 && (at < digits_end || result); whole_digits--) {
        skip_either(&at, digits_end, '.', '.');
        int digit = at < digits_end ? *at++ - '0' : 0;
        if (whole_digits ? ckd_mul(&result, result, 10) || ckd_add(&result, result, digit)
                         : ckd_add(&result, result, digit >= 5))
            return false;
    }
    *value = negative ? -result : result;
    return true;
}
