#include "writer/pointers.h"

#include <stdlib.h>

#include "writer/base/process.h"

enum {
    KIND_SLOTS = 64,
    SEEN_BITS = 9,
    MAX_POINTERS = 7,
    SMALLEST_PAGE = 4096
};

/* Valid for one buffer only: afterwards the same address may hold other text. */
struct caches {
    struct kind_pointers {
        const struct gt_layout *layout;
        uint8_t count, fields[MAX_POINTERS];
    } kinds[KIND_SLOTS];
    struct seen_pointer {
        const void *pointer;
        uint32_t id;
    } seen[1 << SEEN_BITS];
    struct gt_bytes copy; /* of the latest target that could not be added as it lay */
};

static void list_pointers(struct kind_pointers *entry, const struct gt_layout *layout)
{
    *entry = (struct kind_pointers){.layout = layout};
    for (unsigned i = 0; i < layout->field_count && entry->count < MAX_POINTERS; i++)
        if (gt_field_is_pointer(&layout->fields[i]))
            entry->fields[entry->count++] = (uint8_t)i;
}

/* Reads through the kernel, which reports a bad address where a plain read would crash. */
static bool read_with_care(struct gt_bytes *copy, const uint8_t *from, size_t limit, bool is_text)
{
    for (size_t size; limit; from += size, limit -= size) {
        size = GT_MIN(limit, SMALLEST_PAGE - (uintptr_t)from % SMALLEST_PAGE);
        char *room = gt_bytes_reserve(copy, size);
        if (!room || gt_read_own_memory((uintptr_t)from, room, size) != size)
            return false;
        size_t length = is_text ? strnlen(room, size) : size;
        copy->size += length;
        if (length < size)
            break;
    }
    return true;
}

static bool read_bytes(struct gt_bytes *copy, const uint8_t *from, size_t size, bool trusted)
{
    if (!trusted)
        return read_with_care(copy, from, size, false);
    gt_bytes_put(copy, from, size);
    return !copy->failed;
}

static void *pointer_at(const uint8_t *at)
{
    void *pointer;
    memcpy((void *)&pointer, at, sizeof(pointer));
    return pointer;
}

static bool read_with_tail(struct gt_bytes *copy, const uint8_t *from, size_t size, bool trusted)
{
    if (!read_bytes(copy, from, size + sizeof(void *), trusted))
        return false;
    const uint8_t *tail = pointer_at(copy->data + size);
    uint64_t tail_size = gt_load(copy->data + size - 8, 8);
    copy->size = size;
    /* NVTX's clients give the largest size to mean that only the schema knows. */
    if (!tail || tail_size == UINT64_MAX)
        return true;
    return read_bytes(copy, tail, GT_MIN(tail_size, GT_MAX_STRING_BYTES - size), trusted);
}

static bool read_blob(struct gt_bytes *copy, const struct gt_field *field, const uint8_t *record,
                      bool trusted)
{
    const struct gt_blob_rule rule =
        field->blob_rule ? *field->blob_rule : (struct gt_blob_rule){0};
    const uint8_t *from = pointer_at(record + field->offset);
    if (rule.case_offset && gt_load(record + rule.case_offset, 4) != rule.case_value)
        return false;
    if (rule.has_tail)
        return read_with_tail(copy, from, field->blob_size, trusted);
    uint64_t size =
        field->blob_size * (rule.count_offset ? gt_load(record + rule.count_offset, 4) : 1);
    return read_bytes(copy, from, GT_MIN(size, GT_MAX_STRING_BYTES), trusted && !rule.may_be_gone);
}

/* The id + 1 of a copy of what the field points to, or 0. */
static uint32_t copy_target(struct gt_buffer *buffer, const struct gt_field *field,
                            const uint8_t *record, struct caches *caches, struct gt_walk *walk)
{
    const void *pointer = pointer_at(record + field->offset);
    bool trusted = !buffer->source->unverified, readable = true;
    struct gt_bytes *copy = &caches->copy;
    struct gt_view target;
    if (field->type == GT_TYPE_STRING && trusted) {
        target = (struct gt_view){pointer, strnlen(pointer, GT_MAX_STRING_BYTES)};
    } else {
        gt_bytes_clear(copy);
        readable = field->type == GT_TYPE_STRING
                       ? read_with_care(copy, pointer, GT_MAX_STRING_BYTES, true)
                       : read_blob(copy, field, record, trusted);
        target = gt_view_of(copy);
    }
    uint32_t id = readable ? gt_string_list_add(&buffer->strings, target.data, target.size) + 1 : 0;
    walk->out_of_memory |= copy->failed || (readable && !id);
    return id;
}

static void free_target(const struct gt_field *field, uint8_t *pointer)
{
    if (field->blob_rule && field->blob_rule->has_tail)
        free(pointer_at(pointer + field->blob_size));
    free(pointer);
}

static inline void capture_field(struct gt_buffer *buffer, const struct gt_field *field,
                                 uint8_t *record, struct caches *caches, struct gt_walk *walk)
{
    void *pointer = pointer_at(record + field->offset);
    if (!pointer)
        return;
    uint32_t id;
    if (field->type == GT_TYPE_STRING && !field->owned) {
        struct seen_pointer *seen =
            &caches->seen[(uintptr_t)pointer * GT_HASH_MULTIPLIER >> (64 - SEEN_BITS)];
        if (GT_UNLIKELY(seen->pointer != pointer))
            *seen =
                (struct seen_pointer){pointer, copy_target(buffer, field, record, caches, walk)};
        id = seen->id;
    } else {
        id = copy_target(buffer, field, record, caches, walk);
        if (field->owned && !buffer->source->unverified)
            free_target(field, pointer);
    }
    gt_store(record + field->offset, 8, id);
}

struct gt_walk gt_capture_pointers(struct gt_buffer *buffer)
{
    struct caches caches = {0};
    struct gt_walk walk = {0};
    const struct gt_source source = *buffer->source;
    uint8_t *at = buffer->data, *end = at + buffer->used;
    for (const struct gt_layout *layout; (layout = gt_source_layout_at(&source, at, end));
         at += layout->size, walk.records++) {
        struct kind_pointers *entry = &caches.kinds[gt_record_kind(at) % KIND_SLOTS];
        if (GT_UNLIKELY(entry->layout != layout))
            list_pointers(entry, layout);
        for (unsigned i = 0; i < entry->count; i++) {
            const struct gt_field *field = &layout->fields[entry->fields[i]];
            if (gt_field_present(layout, field, at))
                capture_field(buffer, field, at, &caches, &walk);
        }
    }
    gt_bytes_free(&caches.copy);
    walk.readable = (size_t)(at - buffer->data);
    return walk;
}
