/* Byte strings under dense ids: a plain list, and a set that gives equal strings one id. */
#pragma once

#include "writer/base/bytes.h"

#define GT_NO_ID UINT32_MAX

/* Each string is 8-byte aligned and followed by a NUL. Adding one may move the others. */
struct gt_string_list {
    struct gt_bytes text;
    struct gt_bytes places; /* struct gt_string_place */
};

struct gt_string_place {
    uint32_t offset, size;
};

/* The new string's id, or GT_NO_ID when memory runs out. */
uint32_t gt_string_list_add(struct gt_string_list *list, const void *data, size_t size);
void gt_string_list_clear(struct gt_string_list *list);
void gt_string_list_free(struct gt_string_list *list);

static inline uint32_t gt_string_list_count(const struct gt_string_list *list)
{
    return (uint32_t)GT_ITEM_COUNT(&list->places, struct gt_string_place);
}

static inline struct gt_view gt_string_list_get(const struct gt_string_list *list, uint32_t id)
{
    struct gt_string_place place = GT_ITEMS(&list->places, struct gt_string_place)[id];
    return (struct gt_view){list->text.data + place.offset, place.size};
}

struct gt_string_set {
    struct gt_string_list list;
    uint64_t *slots; /* the hash's top half, then id + 1; 0 when empty */
    size_t slot_count;
};

/* The id of these bytes, or GT_NO_ID when memory runs out. `added` may be NULL. */
uint32_t gt_string_set_add(struct gt_string_set *set, const void *data, size_t size, bool *added);
/* The id of these bytes, or GT_NO_ID if they are not in the set. */
uint32_t gt_string_set_find(const struct gt_string_set *set, const void *data, size_t size);
void gt_string_set_clear(struct gt_string_set *set);
void gt_string_set_free(struct gt_string_set *set);
