/* Walks a file's chunks, and finds its way back after damage. */
#pragma once

#include "decode/chain.h"
#include "writer/format/chunk.h"

/* What a trace's bytes are read through. */
struct gt_storage {
    int file;
    const struct gt_chain *parts; /* of a set, in place of `file`; or NULL */
};

struct gt_scanner {
    struct gt_storage storage;
    uint64_t offset, end; /* the part of the file that is left; `end` may be moved on */

    struct gt_chunk_header header; /* of the current chunk */
    uint64_t header_offset;
    uint64_t part_base; /* where its part starts; each part has its own sequence numbers */

    uint64_t damaged_places; /* stretches of bytes that were no chunk, or could not be read */
    bool astray;             /* `offset` is inside such a stretch */

    /* Bytes read ahead among small chunks, each of which would otherwise cost two system calls. */
    uint64_t ahead_offset;
    size_t ahead_size;
    uint8_t ahead[GT_KIB(4)];
};

/* Moves to the next chunk with a sound header. False at the end, also if the file ends inside a
 * chunk, which is no damage. */
bool gt_scanner_next(struct gt_scanner *scanner);
/* Reads the current chunk's payload. False if it is damaged or memory runs out. */
bool gt_scanner_payload(const struct gt_scanner *scanner, struct gt_bytes *payload);
/* False unless all `size` bytes were read, from one file. */
bool gt_read_at(struct gt_storage storage, void *data, size_t size, uint64_t offset);
