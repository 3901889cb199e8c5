#include "writer/base/strings.h"

#include <stdlib.h>

#include "writer/base/hash.h"

uint32_t gt_string_list_add(struct gt_string_list *list, const void *data, size_t size)
{
    size_t padded = (size + 8) & ~(size_t)7;
    struct gt_string_place place = {(uint32_t)list->text.size, (uint32_t)size};
    if (list->text.size + padded > UINT32_MAX || !gt_bytes_reserve(&list->places, sizeof(place)))
        return GT_NO_ID;
    uint8_t *room = gt_bytes_extend(&list->text, padded);
    if (!room)
        return GT_NO_ID;
    gt_store(room + padded - 8, 8, 0);
    if (size)
        memcpy(room, data, size);
    gt_bytes_put(&list->places, &place, sizeof(place));
    return gt_string_list_count(list) - 1;
}

void gt_string_list_clear(struct gt_string_list *list)
{
    gt_bytes_clear(&list->text);
    gt_bytes_clear(&list->places);
}

void gt_string_list_free(struct gt_string_list *list)
{
    gt_bytes_free(&list->text);
    gt_bytes_free(&list->places);
}

static bool grow_slots(struct gt_string_set *set)
{
    size_t count = GT_MAX(set->slot_count * 2, 64);
    uint64_t *slots = calloc(count, sizeof(*slots));
    if (!slots)
        return false;
    for (size_t old = 0; old < set->slot_count; old++) {
        if (!set->slots[old])
            continue;
        size_t at = set->slots[old] >> 32;
        while (slots[at & (count - 1)])
            at++;
        slots[at & (count - 1)] = set->slots[old];
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = count;
    return true;
}

/* The slot that holds these bytes, or the empty one where they belong. */
static uint64_t *probe(const struct gt_string_set *set, uint64_t tag, const void *data, size_t size)
{
    for (size_t at = tag;; at++) {
        uint64_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (!*slot)
            return slot;
        if (*slot >> 32 != tag)
            continue;
        struct gt_view held = gt_string_list_get(&set->list, (uint32_t)*slot - 1);
        if (held.size == size && (!size || !memcmp(held.data, data, size)))
            return slot;
    }
}

uint32_t gt_string_set_add(struct gt_string_set *set, const void *data, size_t size, bool *added)
{
    if (added)
        *added = false;
    if (gt_string_list_count(&set->list) >= set->slot_count / 2 && !grow_slots(set))
        return GT_NO_ID;
    uint64_t tag = gt_hash(data, size, 0) >> 32;
    uint64_t *slot = probe(set, tag, data, size);
    if (*slot)
        return (uint32_t)*slot - 1;
    uint32_t id = gt_string_list_add(&set->list, data, size);
    if (id == GT_NO_ID)
        return id;
    *slot = tag << 32 | (id + 1);
    if (added)
        *added = true;
    return id;
}

uint32_t gt_string_set_find(const struct gt_string_set *set, const void *data, size_t size)
{
    if (!set->slot_count)
        return GT_NO_ID;
    return (uint32_t)*probe(set, gt_hash(data, size, 0) >> 32, data, size) - 1;
}

void gt_string_set_clear(struct gt_string_set *set)
{
    if (gt_string_list_count(&set->list))
        memset(set->slots, 0, set->slot_count * sizeof(*set->slots));
    gt_string_list_clear(&set->list);
}

void gt_string_set_free(struct gt_string_set *set)
{
    gt_string_list_free(&set->list);
    free(set->slots);
    *set = (struct gt_string_set){0};
}
