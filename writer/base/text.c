#include "writer/base/text.h"

enum style {
    JSON,
    PLAIN,
    CSV
};
enum {
    LONE_BYTE = 0xdc00
};

/* The next character, or LONE_BYTE + its first byte if that starts no valid UTF-8. The C library
 * would need the process's locale changed for this. */
static uint32_t next_character(const uint8_t *at, size_t left, size_t *size)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *size = 1;
    if (at[0] < 0x80)
        return at[0];
    size_t length = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || !length || length > left)
        return LONE_BYTE + at[0];
    uint32_t character = at[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return LONE_BYTE + at[0];
        character = character << 6 | (at[i] & 0x3f);
    }
    if (character < smallest[length] || character > 0x10ffff || (character & ~0x7ffu) == 0xd800)
        return LONE_BYTE + at[0];
    *size = length;
    return character;
}

static bool is_unsafe(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) || (character & ~0xffu) == LONE_BYTE;
}

static bool is_ordinary(uint8_t byte)
{
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

/* Of the ordinary bytes at the start. */
static size_t ordinary_length(const uint8_t *text, size_t size)
{
    typedef int8_t block [[gnu::vector_size(16)]]; /* signed: bytes from 0x80 are below ' ' */
    block bytes;
    size_t length = 0;
    for (; length + sizeof(bytes) <= size; length += sizeof(bytes)) {
        memcpy(&bytes, text + length, sizeof(bytes));
        bytes = (block)((bytes < ' ') | (bytes == 0x7f) | (bytes == '"') | (bytes == '\\'));
        if (gt_load(&bytes, 8) | gt_load((const uint8_t *)&bytes + 8, 8))
            break;
    }
    while (length < size && is_ordinary(text[length]))
        length++;
    return length;
}

static void put_escaped(struct gt_bytes *out, struct gt_view text, enum style style)
{
    for (size_t at = 0, size; at < text.size; at += size) {
        size = ordinary_length(text.data + at, text.size - at);
        uint32_t character = size ? 'a' : next_character(text.data + at, text.size - at, &size);
        if (is_unsafe(character)) {
            gt_bytes_printf(out, style != JSON && character < 0x80 ? "\\x%02x" : "\\u%04x",
                            character);
            continue;
        }
        if (style == JSON && (character == '"' || character == '\\'))
            gt_bytes_put_byte(out, '\\');
        else if (style == CSV && character == '"')
            gt_bytes_put_byte(out, '"');
        gt_bytes_put(out, text.data + at, size);
    }
}

void gt_put_json_string(struct gt_bytes *out, struct gt_view text)
{
    gt_bytes_put_byte(out, '"');
    put_escaped(out, text, JSON);
    gt_bytes_put_byte(out, '"');
}

void gt_put_plain_text(struct gt_bytes *out, struct gt_view text)
{
    put_escaped(out, text, PLAIN);
}

static bool contains(struct gt_view text, char c)
{
    return text.size && memchr(text.data, c, text.size);
}

static bool looks_like_formula(struct gt_view text)
{
    size_t at = 0;
    while (at < text.size && text.data[at] == ' ')
        at++;
    return at < text.size && contains(gt_view_of_text("=+-@"), (char)text.data[at]);
}

void gt_put_csv_text(struct gt_bytes *out, struct gt_view text)
{
    bool quoted = contains(text, ',') || contains(text, '"') || contains(text, ';');
    if (quoted)
        gt_bytes_put_byte(out, '"');
    if (looks_like_formula(text))
        gt_bytes_put_byte(out, '\'');
    put_escaped(out, text, CSV);
    if (quoted)
        gt_bytes_put_byte(out, '"');
}

/* Eight digits at once, as bytes 0 to 9 with the first digit lowest: each step splits every lane
 * in two with a multiplication in place of a division. */
static inline uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 5243 >> 19) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

#define ASCII_ZEROS 0x3030303030303030u
#define TEN_TO_THE_8 ((uint64_t)100000000)

static inline uint8_t *write_leading(uint8_t *out, uint64_t value)
{
    uint64_t digits = eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    gt_store(out, 8, (digits | ASCII_ZEROS) >> 8 * zeros);
    return out + 8 - zeros;
}

static inline uint8_t *write_eight(uint8_t *out, uint64_t value)
{
    gt_store(out, 8, eight_digits(value) | ASCII_ZEROS);
    return out + 8;
}

uint8_t *gt_write_decimal(uint8_t *out, uint64_t value)
{
    if (value < 10) {
        *out = (uint8_t)('0' + value);
        return out + 1;
    }
    uint64_t upper = value / TEN_TO_THE_8;
    if (!upper)
        return write_leading(out, value);
    if (upper < TEN_TO_THE_8)
        out = write_leading(out, upper);
    else
        out = write_eight(write_leading(out, upper / TEN_TO_THE_8), upper % TEN_TO_THE_8);
    return write_eight(out, value % TEN_TO_THE_8);
}

void gt_put_decimal(struct gt_bytes *out, uint64_t value)
{
    uint8_t *room = gt_bytes_reserve(out, GT_DECIMAL_MAX);
    if (room)
        out->size += (size_t)(gt_write_decimal(room, value) - room);
}

void gt_put_tenths(struct gt_bytes *out, double value)
{
    constexpr uint64_t LEADING_BIT = (uint64_t)1 << 52;
    uint64_t bits = gt_load(&value, sizeof(value));
    /* The value is its 53 bits over 2 to this power, which the sign bit makes negative. */
    int shift = 1075 - (int)(bits >> 52);
    if (shift < 1) {
        gt_bytes_printf(out, "%.1f", value);
        return;
    }
    shift = GT_MIN(shift, 63);
    uint64_t scaled = (bits % LEADING_BIT + LEADING_BIT) * 10, is_odd = scaled >> shift & 1;
    uint64_t tenths = (scaled + ((uint64_t)1 << (shift - 1)) - 1 + is_odd) >> shift;
    gt_put_decimal(out, tenths / 10);
    gt_bytes_put(out, (char[]){'.', (char)('0' + tenths % 10)}, 2);
}

struct gt_view gt_take_list_item(const char **list)
{
    const char *start = *list + strspn(*list, " \t\r\n");
    size_t size = strcspn(start, ",");
    *list = start + size + (start[size] == ',');
    while (size && start[size - 1] == ' ')
        size--;
    return (struct gt_view){(const uint8_t *)start, size};
}

uint8_t *gt_write_utf8(uint8_t *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    bool is_byte = point >= 0xdc80 && point <= 0xdcff;
    unsigned tail = is_byte ? 0 : (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (uint8_t)(leads[tail] | point >> 6 * tail);
    while (tail--)
        *out++ = 0x80 | (point >> 6 * tail & 0x3f);
    return out;
}

void gt_put_utf8(struct gt_bytes *out, uint32_t point)
{
    uint8_t bytes[4];
    gt_bytes_put(out, bytes, (size_t)(gt_write_utf8(bytes, point) - bytes));
}
