#include "writer/pointers.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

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
};

static void list_pointers(struct kind_pointers *entry, const struct gt_layout *layout)
{
    *entry = (struct kind_pointers){.layout = layout};
    for (unsigned i = 0; i < layout->field_count && entry->count < MAX_POINTERS; i++)
        if (gt_field_is_pointer(&layout->fields[i]))
            entry->fields[entry->count++] = (uint8_t)i;
}

/* Reads through the kernel, which reports a bad address where a plain read would crash. */
static bool read_with_care(const struct gt_field *field, const uint8_t *pointer,
                           struct gt_bytes *copy)
{
    bool is_text = field->type == GT_TYPE_STRING;
    for (size_t limit = is_text ? GT_MAX_STRING_BYTES : field->blob_size; copy->size < limit;) {
        const uint8_t *from = pointer + copy->size;
        size_t size = GT_MIN(limit - copy->size, SMALLEST_PAGE - (uintptr_t)from % SMALLEST_PAGE);
        struct iovec local = {gt_bytes_reserve(copy, size), size}, remote = {(void *)from, size};
        if (!local.iov_base ||
            process_vm_readv(getpid(), &local, 1, &remote, 1, 0) != (ssize_t)size)
            return false;
        size_t length = is_text ? strnlen(local.iov_base, size) : size;
        copy->size += length;
        if (length < size)
            break;
    }
    return true;
}

/* The id + 1 of a copy of what `pointer` points to, or 0. */
static uint32_t copy_target(struct gt_buffer *buffer, const struct gt_field *field,
                            const void *pointer, struct gt_walk *walk)
{
    struct gt_bytes copy = {0};
    struct gt_view target = {pointer, field->blob_size};
    bool readable = true;
    if (buffer->source->unverified) {
        readable = read_with_care(field, pointer, &copy);
        target = gt_view_of(&copy);
    } else if (field->type == GT_TYPE_STRING) {
        target.size = strnlen(pointer, GT_MAX_STRING_BYTES);
    }
    uint32_t id = readable ? gt_string_list_add(&buffer->strings, target.data, target.size) + 1 : 0;
    walk->out_of_memory |= copy.failed || (readable && !id);
    gt_bytes_free(&copy);
    return id;
}

static inline void capture_field(struct gt_buffer *buffer, const struct gt_field *field,
                                 uint8_t *record, struct caches *caches, struct gt_walk *walk)
{
    void *pointer;
    memcpy((void *)&pointer, record + field->offset, sizeof(pointer));
    if (!pointer)
        return;
    uint32_t id;
    if (field->type == GT_TYPE_STRING && !field->owned) {
        struct seen_pointer *seen =
            &caches->seen[(uintptr_t)pointer * GT_HASH_MULTIPLIER >> (64 - SEEN_BITS)];
        if (GT_UNLIKELY(seen->pointer != pointer))
            *seen = (struct seen_pointer){pointer, copy_target(buffer, field, pointer, walk)};
        id = seen->id;
    } else {
        id = copy_target(buffer, field, pointer, walk);
        if (field->owned && !buffer->source->unverified)
            free(pointer);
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
    walk.readable = (size_t)(at - buffer->data);
    return walk;
}
