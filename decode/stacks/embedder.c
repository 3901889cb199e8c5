#include "decode/stacks/embedder.h"

#include <errno.h>

#include "decode/stacks/embedded.h"
#include "decode/stacks/frames.h"

#define DAMAGED "it is damaged, and a copy would hide that"

struct embedder {
    const struct gt_trace *trace;
    FILE *out;
    struct gt_embedding *result;
    struct gt_string_set addresses; /* a module's id and an address, as two uint64_t */
    uint64_t offset;
    uint32_t sequence;
    struct gt_index index;
    struct gt_bytes payload;
    bool failed; /* memory ran out */
};

static void add_addresses(struct embedder *embedder, struct gt_view stack)
{
    struct gt_stack_reader reader = gt_stack_read(stack);
    for (struct gt_frame frame; gt_stack_next(&reader, &frame);)
        if (frame.kind == GT_FRAME_NATIVE && frame.module_id)
            embedder->failed |= gt_string_set_add(&embedder->addresses,
                                                  (uint64_t[]){frame.module_id, frame.address},
                                                  2 * sizeof(uint64_t), NULL) == GT_NO_ID;
}

/* `seen` has a byte for each of the segment's strings. */
static void read_group(struct embedder *embedder, struct gt_reader *reader, struct gt_group *group,
                       uint8_t *seen)
{
    const struct gt_field *field = gt_layout_find(group->layout, "stack");
    if (!field || !gt_field_is_stack(field))
        return;
    if (!gt_group_unpack_field(&reader->block, group, field)) {
        gt_reader_reject_block(reader);
        return;
    }
    for (size_t row = 0; row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(&reader->block, group, row, record);
        uint64_t string = gt_field_value(field, record);
        struct gt_view stack = gt_definitions_string(&reader->definitions, string);
        if (stack.size && !seen[string - 1]) {
            seen[string - 1] = true;
            add_addresses(embedder, stack);
        }
    }
}

/* False if the trace is damaged. */
static bool collect_addresses(struct embedder *embedder)
{
    struct gt_reader *reader = gt_reader_create(embedder->trace);
    struct gt_bytes seen = {};
    uint64_t generation = 0;
    embedder->failed = !reader;
    for (struct gt_block *block; !embedder->failed && (block = gt_reader_next(reader));) {
        if (generation != reader->generation)
            gt_bytes_clear(&seen);
        generation = reader->generation;
        embedder->failed =
            !gt_bytes_cover(&seen, gt_string_list_count(&block->definitions->strings));
        for (unsigned i = 0; !embedder->failed && i < block->group_count; i++)
            read_group(embedder, reader, &block->groups[i], seen.data);
    }
    bool sound = !embedder->trace->damaged_places && !(reader && gt_reader_damaged_places(reader));
    gt_reader_destroy(reader);
    gt_bytes_free(&seen);
    return sound;
}

/* With `embedder->payload`. */
static void write_chunk(struct embedder *embedder, struct gt_chunk_header header)
{
    struct gt_bytes *payload = &embedder->payload;
    embedder->failed |= payload->failed;
    header.sequence = embedder->sequence++;
    header.payload_size = (uint32_t)payload->size;
    gt_chunk_seal(&header, payload->data, embedder->offset);
    gt_index_add_chunk(&embedder->index, &header, embedder->offset);
    fwrite(&header, sizeof(header), 1, embedder->out);
    if (payload->size)
        fwrite(payload->data, payload->size, 1, embedder->out);
    embedder->offset += sizeof(header) + payload->size;
}

static void write_symbols(struct embedder *embedder)
{
    struct gt_bytes content = {}, places = {};
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    uint32_t count = gt_string_list_count(&embedder->addresses.list);
    embedder->failed |= !zstd;
    for (uint32_t i = 0; !embedder->failed && i < count; i++) {
        const uint8_t *key = gt_string_list_get(&embedder->addresses.list, i).data;
        uint32_t module_id = (uint32_t)gt_load(key, 8);
        uint64_t address = gt_load(key + 8, 8);
        gt_symbols_explain(embedder->trace, module_id, address, &places);
        /* An empty list says that the binary was there, and has no name for it. */
        if (places.size || !gt_symbols_were_missed(embedder->trace, module_id))
            gt_embedded_put(&content, module_id, address, gt_view_of(&places));
        embedder->result->addresses++;
        embedder->result->named += places.size != 0;
        embedder->failed = content.failed || places.failed;
        if (content.size < GT_EMBEDDED_CHUNK_BYTES && (i + 1 < count || !content.size))
            continue;
        gt_bytes_clear(&embedder->payload);
        gt_stream_write(&embedder->payload, zstd, GT_STREAM_TEXT, gt_view_of(&content));
        write_chunk(embedder, (struct gt_chunk_header){.type = GT_CHUNK_SYMBOLS});
        content.size = 0;
    }
    ZSTD_freeCCtx(zstd);
    gt_bytes_free(&content);
    gt_bytes_free(&places);
}

static bool copy_chunks(struct embedder *embedder)
{
    const struct gt_trace *trace = embedder->trace;
    struct gt_file_header head = {GT_FILE_MAGIC, GT_FORMAT_MAJOR, (uint16_t)trace->minor};
    struct gt_scanner scanner = gt_trace_scanner(trace, sizeof(head));
    bool has_symbols = false;
    fwrite(&head, sizeof(head), 1, embedder->out);
    embedder->offset = sizeof(head);
    while (!ferror(embedder->out) && gt_scanner_next(&scanner)) {
        unsigned type = scanner.header.type;
        if (type != GT_CHUNK_METADATA && !has_symbols)
            write_symbols(embedder);
        has_symbols |= type != GT_CHUNK_METADATA;
        if (type == GT_CHUNK_SYMBOLS || type == GT_CHUNK_CLOSING)
            continue;
        if (!gt_scanner_payload(&scanner, &embedder->payload))
            return false;
        write_chunk(embedder, scanner.header);
    }
    if (trace->finished) {
        gt_bytes_clear(&embedder->payload);
        embedder->index.cut_off = trace->index.cut_off;
        gt_index_write(&embedder->index, &embedder->payload);
        write_chunk(embedder, (struct gt_chunk_header){.type = GT_CHUNK_CLOSING});
    }
    return true;
}

bool gt_embed_symbols(const struct gt_trace *trace, FILE *out, struct gt_embedding *result,
                      struct gt_error *error)
{
    struct embedder embedder = {trace, out, result};
    bool fine = (collect_addresses(&embedder) && copy_chunks(&embedder)) || gt_fail(error, DAMAGED);
    if (fine && (embedder.failed || embedder.index.segments.failed))
        fine = gt_fail(error, "%s", strerror(ENOMEM));
    if (fine && (fflush(out) || ferror(out)))
        fine = gt_fail(error, "cannot write the copy: %s", strerror(errno));
    gt_string_set_free(&embedder.addresses);
    gt_index_free(&embedder.index);
    gt_bytes_free(&embedder.payload);
    return fine;
}
