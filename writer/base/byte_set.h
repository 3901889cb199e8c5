/* Finds the members of a set of byte values in a long run of bytes. */
#pragma once

#include "writer/base/bytes.h"

/* Zero is the empty set. */
struct gt_byte_set {
    uint8_t bits[2][16]; /* by top bit and low nibble; the other three bits choose the bit */
};

static inline void gt_byte_set_add(struct gt_byte_set *set, uint8_t byte)
{
    set->bits[byte >> 7][byte & 15] |= 1 << (byte >> 4 & 7);
}

/* Sets a bit of `marks` for each member among `bytes`: 64 to a word, the lowest first. */
void gt_byte_set_mark(const struct gt_byte_set *set, struct gt_view bytes, uint64_t *marks);
