#include "writer/format/metadata.h"

enum {
    MAX_PAIRS = 1024,
    MAX_BYTES = 8 << 20
};

void gt_metadata_put(struct gt_bytes *payload, const char *key, const char *value)
{
    gt_bytes_put_sized(payload, key, strlen(key));
    gt_bytes_put_sized(payload, value, strlen(value));
}

bool gt_metadata_read(struct gt_metadata *metadata, struct gt_view payload)
{
    struct gt_cursor cursor = gt_cursor_over(payload);
    if (metadata->items.text.size + payload.size > MAX_BYTES)
        return false;
    while (gt_cursor_more(&cursor)) {
        struct gt_view key = gt_cursor_sized(&cursor);
        struct gt_view value = gt_cursor_sized(&cursor);
        if (cursor.failed || gt_metadata_count(metadata) >= MAX_PAIRS ||
            gt_string_list_count(&metadata->items) % 2 ||
            gt_string_list_add(&metadata->items, key.data, key.size) == GT_NO_ID ||
            gt_string_list_add(&metadata->items, value.data, value.size) == GT_NO_ID)
            return false;
    }
    return true;
}

void gt_metadata_free(struct gt_metadata *metadata)
{
    gt_string_list_free(&metadata->items);
}

size_t gt_metadata_count(const struct gt_metadata *metadata)
{
    return gt_string_list_count(&metadata->items) / 2;
}

const char *gt_metadata_key(const struct gt_metadata *metadata, size_t index)
{
    return (const char *)gt_string_list_get(&metadata->items, index * 2).data;
}

const char *gt_metadata_value(const struct gt_metadata *metadata, size_t index)
{
    return (const char *)gt_string_list_get(&metadata->items, index * 2 + 1).data;
}

const char *gt_metadata_find(const struct gt_metadata *metadata, const char *key)
{
    for (size_t i = gt_metadata_count(metadata); i--;)
        if (!strcmp(gt_metadata_key(metadata, i), key))
            return gt_metadata_value(metadata, i);
    return NULL;
}
