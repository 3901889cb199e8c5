/* A trace's totals and its list of segments: the payload of the closing chunk. */
#pragma once

#include "writer/format/chunk.h"

struct gt_segment_entry {
    uint64_t offset; /* of the segment's first chunk */
    uint64_t records;
    struct gt_time_range time;
};

struct gt_index {
    uint64_t records, lost;
    struct gt_time_range time;
    bool cut_off;             /* capture failed in a way that left the loss uncounted */
    struct gt_bytes segments; /* struct gt_segment_entry */
    uint32_t last_segment;
};

/* The payload ends with the chunk's whole size in this many bytes, to be found from the end. */
enum {
    GT_INDEX_TRAILER_SIZE = 4
};

void gt_index_add_chunk(struct gt_index *index, const struct gt_chunk_header *header,
                        uint64_t offset);
void gt_index_write(const struct gt_index *index, struct gt_bytes *payload);
/* `offset` is that of the closing chunk. False if the payload is malformed. */
bool gt_index_read(struct gt_index *index, struct gt_view payload, uint64_t offset);
void gt_index_free(struct gt_index *index);
