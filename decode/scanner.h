/* Walks a file's chunks, and finds its way back after damage. */
#pragma once

#include "writer/format/chunk.h"

struct gt_scanner {
    int descriptor;
    uint64_t offset, end; /* the part of the file that is left; `end` may be moved on */

    struct gt_chunk_header header; /* of the current chunk */
    uint64_t header_offset;

    uint64_t damaged_places; /* stretches of bytes that were no chunk, or could not be read */
    bool astray;             /* `offset` is inside such a stretch */
};

/* Moves to the next chunk with a sound header. False at the end, also if the file ends inside a
 * chunk, which is no damage. */
bool gt_scanner_next(struct gt_scanner *scanner);
/* Reads the current chunk's payload. False if it is damaged or memory runs out. */
bool gt_scanner_payload(const struct gt_scanner *scanner, struct gt_bytes *payload);
/* False unless all `size` bytes were read. */
bool gt_read_at(int descriptor, void *data, size_t size, uint64_t offset);
