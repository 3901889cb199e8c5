#include "decode/stacks/embedded.h"

void gt_embedded_put(struct gt_bytes *content, uint32_t module_id, uint64_t address,
                     struct gt_view places)
{
    gt_bytes_put_varint(content, module_id);
    gt_bytes_put_varint(content, address);
    gt_bytes_put_sized(content, places.data, places.size);
}

static void read_entries(struct gt_embedded *embedded, struct gt_cursor cursor)
{
    while (gt_cursor_more(&cursor) &&
           embedded->places.text.size + 2 * embedded->addresses.list.text.size <
               GT_MAX_EMBEDDED_BYTES) {
        uint64_t key[2];
        key[0] = gt_cursor_varint(&cursor);
        key[1] = gt_cursor_varint(&cursor);
        struct gt_view places = gt_cursor_sized(&cursor);
        bool is_new = false;
        if (!cursor.failed)
            gt_string_set_add(&embedded->addresses, key, sizeof(key), &is_new);
        if (is_new && gt_string_list_add(&embedded->places, places.data, places.size) == GT_NO_ID)
            gt_embedded_free(embedded);
    }
}

void gt_embedded_read(struct gt_embedded *embedded, const struct gt_trace *trace, uint64_t *offset)
{
    struct gt_scanner scanner = gt_trace_scanner(trace, *offset);
    struct gt_bytes payload = {}, content = {};
    ZSTD_DCtx *zstd = NULL;
    while (gt_scanner_next(&scanner)) {
        if (scanner.header.type != GT_CHUNK_SYMBOLS || !gt_scanner_payload(&scanner, &payload))
            continue;
        struct gt_cursor cursor = gt_cursor_over(gt_view_of(&payload));
        zstd = zstd ? zstd : ZSTD_createDCtx();
        if (zstd && gt_stream_unpack(gt_stream_take(&cursor), zstd, &content))
            read_entries(embedded, gt_cursor_over(gt_view_of(&content)));
    }
    *offset = scanner.offset;
    ZSTD_freeDCtx(zstd);
    gt_bytes_free(&payload);
    gt_bytes_free(&content);
}

struct gt_view gt_embedded_find(const struct gt_embedded *embedded, uint32_t module_id,
                                uint64_t address)
{
    const uint64_t key[] = {module_id, address};
    uint32_t id = gt_string_set_find(&embedded->addresses, key, sizeof(key));
    return id == GT_NO_ID ? (struct gt_view){} : gt_string_list_get(&embedded->places, id);
}

void gt_embedded_free(struct gt_embedded *embedded)
{
    gt_string_set_free(&embedded->addresses);
    gt_string_list_free(&embedded->places);
    *embedded = (struct gt_embedded){};
}
