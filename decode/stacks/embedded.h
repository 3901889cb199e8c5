/* The symbols that a trace carries, in both directions: the payloads of its symbols chunks. */
#pragma once

#include "decode/trace.h"
#include "writer/format/stream.h"

constexpr size_t GT_MAX_EMBEDDED_BYTES = GT_MIB(128); /* unpacked, in a whole trace */
constexpr size_t GT_EMBEDDED_CHUNK_BYTES = GT_MIB(8); /* where a writer starts another chunk */

/* Zero is the empty state. */
struct gt_embedded {
    struct gt_string_set addresses;
    struct gt_string_list places; /* by address */
};

/* Appends to the content of a chunk's stream. */
void gt_embedded_put(struct gt_bytes *content, uint32_t module_id, uint64_t address,
                     struct gt_view places);
/* Adds all that the trace has from `*offset` on, and moves that on. What is malformed is left
 * out, so its addresses have no names. */
void gt_embedded_read(struct gt_embedded *embedded, const struct gt_trace *trace, uint64_t *offset);
/* Empty if there is nothing for this address. */
struct gt_view gt_embedded_find(const struct gt_embedded *embedded, uint32_t module_id,
                                uint64_t address);
void gt_embedded_free(struct gt_embedded *embedded);
