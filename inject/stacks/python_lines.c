#include "inject/stacks/python_lines.h"

struct entry {
    unsigned bytes; /* of code */
    bool has_line;
    int64_t delta;
};

static struct entry take_pair(struct gt_cursor *cursor)
{
    unsigned bytes = gt_cursor_byte(cursor);
    int8_t delta = (int8_t)gt_cursor_byte(cursor);
    return delta == INT8_MIN ? (struct entry){bytes} : (struct entry){bytes, true, delta};
}

/* Six bits to a byte, and the sign in the lowest. */
static int64_t take_signed(struct gt_cursor *cursor)
{
    int64_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 36; shift += 6) {
        byte = gt_cursor_byte(cursor);
        value |= (int64_t)(byte & 63) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. It holds a form and a length. */
static struct entry take_location(struct gt_cursor *cursor)
{
    enum {
        FIRST_WITH_SMALL_DELTA = 10,
        FIRST_WITH_ANY_DELTA = 13,
        NO_LINE = 15
    };
    unsigned head = gt_cursor_byte(cursor), form = head >> 3 & 15;
    struct entry entry = {.bytes = 2 * ((head & 7) + 1), .has_line = form != NO_LINE};
    if (entry.has_line && form >= FIRST_WITH_ANY_DELTA)
        entry.delta = take_signed(cursor);
    else if (entry.has_line && form >= FIRST_WITH_SMALL_DELTA)
        entry.delta = form - FIRST_WITH_SMALL_DELTA;
    while (gt_cursor_more(cursor) && *cursor->at < 128)
        cursor->at++;
    return entry;
}

struct gt_python_line gt_python_line_of(unsigned minor, struct gt_view table, uint32_t instruction)
{
    struct gt_cursor cursor = gt_cursor_over(table);
    struct gt_python_line line = {};
    for (uint64_t covered = 0; covered <= 2 * (uint64_t)instruction;) {
        if (!gt_cursor_more(&cursor))
            return (struct gt_python_line){.read = table.size};
        struct entry entry = minor == 10 ? take_pair(&cursor) : take_location(&cursor);
        covered += entry.bytes;
        line.delta += entry.delta;
        line.exists = entry.has_line;
    }
    line.read = (size_t)(cursor.at - table.data);
    return line;
}
