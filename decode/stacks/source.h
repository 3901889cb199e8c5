/* What an address means in the source: a place for each function that was inlined there, innermost
 * first, and then one for the function itself. A trace embeds these lists as they are. */
#pragma once

#include "writer/base/bytes.h"

constexpr size_t GT_MAX_INLINED = 64;
constexpr size_t GT_MAX_SOURCE_TEXT = 4096; /* bytes of a name or a path */

/* What is unknown is empty or 0. */
struct gt_source_place {
    struct gt_view function, file;
    uint32_t line;
};

static inline void gt_put_source_place(struct gt_bytes *list, struct gt_source_place place)
{
    gt_bytes_put_sized(list, place.function.data, GT_MIN(place.function.size, GT_MAX_SOURCE_TEXT));
    gt_bytes_put_sized(list, place.file.data, GT_MIN(place.file.size, GT_MAX_SOURCE_TEXT));
    gt_bytes_put_varint(list, place.line);
}

static inline struct gt_source_place gt_take_source_place(struct gt_cursor *list)
{
    struct gt_source_place place;
    place.function = gt_cursor_take(list, gt_cursor_bounded(list, GT_MAX_SOURCE_TEXT));
    place.file = gt_cursor_take(list, gt_cursor_bounded(list, GT_MAX_SOURCE_TEXT));
    place.line = gt_cursor_bounded(list, UINT32_MAX);
    return list->failed ? (struct gt_source_place){} : place;
}
