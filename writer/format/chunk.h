/* The file header and the framing of chunks. */
#pragma once

#include "writer/base/bytes.h"

#define GT_FILE_MAGIC "\x89GTRACE\n"
#define GT_CHUNK_SYNC "\xf7gtc"

enum {
    GT_FORMAT_MAJOR = 1,
    GT_FORMAT_MINOR = 0,
    GT_FILE_MAGIC_SIZE = 8,
    GT_CHUNK_SYNC_SIZE = 4,
};

enum gt_chunk_type {
    GT_CHUNK_METADATA = 1,
    GT_CHUNK_DEFINITIONS = 2,
    GT_CHUNK_RECORDS = 3,
    GT_CHUNK_CLOSING = 4,
    GT_CHUNK_SYMBOLS = 5,
};

struct gt_file_header {
    [[gnu::nonstring]] char magic[GT_FILE_MAGIC_SIZE];
    uint16_t major, minor;
};

/* The earliest start and latest end among records with believable times; both 0 if none. */
struct gt_time_range {
    uint64_t first, last;
};

struct gt_chunk_header {
    [[gnu::nonstring]] char sync[GT_CHUNK_SYNC_SIZE];
    uint16_t type;        /* enum gt_chunk_type */
    uint16_t definitions; /* the definitions chunks that precede this one in its segment */
    uint32_t sequence;
    uint32_t segment;
    uint32_t payload_size;
    uint32_t records; /* notes excluded */
    uint64_t lost;    /* the sum of this chunk's loss notes */
    struct gt_time_range time;
    uint32_t payload_checksum;
    uint32_t header_checksum;
};

static_assert(sizeof(struct gt_file_header) == 12 && sizeof(struct gt_chunk_header) == 56,
              "these are written as they are");

/* Whether it has the magic bytes and this major version. */
bool gt_file_header_is_sound(const struct gt_file_header *header);

/* Fills in the sync marker and checksums of a chunk that will lie at file offset `offset`. */
void gt_chunk_seal(struct gt_chunk_header *header, const void *payload, uint64_t offset);
bool gt_chunk_header_is_sound(const struct gt_chunk_header *header, uint64_t offset);
bool gt_chunk_payload_is_sound(const struct gt_chunk_header *header, const void *payload);

/* CUPTI reports 0 for work that had not finished, and now and then an end before the start. */
static inline bool gt_times_are_believable(uint64_t start, uint64_t end)
{
    return start && end >= start;
}

static inline void gt_time_range_widen(struct gt_time_range *range, struct gt_time_range other)
{
    /* Subtracting one makes "none" the largest value. */
    range->first = GT_MIN(range->first - 1, other.first - 1) + 1;
    range->last = GT_MAX(range->last, other.last);
}
