/* Facts about a trace as a whole, as keys and values: the payload of a metadata chunk. */
#pragma once

#include "writer/base/strings.h"

struct gt_metadata {
    struct gt_string_list items; /* key, value, key, value... */
};

void gt_metadata_put(struct gt_bytes *payload, const char *key, const char *value);
/* Adds a payload's pairs. False if it is malformed or the total would pass the limit. */
bool gt_metadata_read(struct gt_metadata *metadata, struct gt_view payload);
void gt_metadata_free(struct gt_metadata *metadata);

size_t gt_metadata_count(const struct gt_metadata *metadata);
const char *gt_metadata_key(const struct gt_metadata *metadata, size_t index);
const char *gt_metadata_value(const struct gt_metadata *metadata, size_t index);
/* The last value given for `key`, or NULL. */
const char *gt_metadata_find(const struct gt_metadata *metadata, const char *key);
