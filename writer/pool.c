#include "writer/pool.h"

#include <stdlib.h>
#include <sys/mman.h>

bool gt_pool_init(struct gt_pool *pool, size_t buffer_size)
{
    pool->buffer_size = buffer_size;
    pool->free = gt_ring_create(GT_MAX_BUFFERS + 1);
    return pool->free;
}

static struct gt_buffer *_Atomic *slot_for(struct gt_pool *pool, const uint8_t *data, size_t probe)
{
    size_t first = (uintptr_t)data * GT_HASH_MULTIPLIER >> 32;
    return &pool->by_address[(first + probe) % GT_COUNT(pool->by_address)];
}

static struct gt_buffer *allocate(size_t size)
{
    struct gt_buffer *buffer = calloc(1, sizeof(*buffer));
    if (!buffer)
        return NULL;
    buffer->capacity = size;
    buffer->data =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (buffer->data != MAP_FAILED)
        return buffer;
    free(buffer);
    return NULL;
}

bool gt_pool_grow(struct gt_pool *pool)
{
    struct gt_buffer *buffer = pool->count++ < GT_MAX_BUFFERS ? allocate(pool->buffer_size) : NULL;
    if (!buffer) {
        pool->count--;
        return false;
    }
    for (size_t probe = 0;; probe++) {
        struct gt_buffer *empty = NULL;
        if (atomic_compare_exchange_strong(slot_for(pool, buffer->data, probe), &empty, buffer))
            break;
    }
    return gt_ring_push(pool->free, buffer);
}

struct gt_buffer *gt_pool_lend(struct gt_pool *pool)
{
    struct gt_buffer *buffer = gt_ring_pop(pool->free);
    if (buffer)
        buffer->lent = true;
    return buffer;
}

struct gt_buffer *gt_pool_take_back(struct gt_pool *pool, const uint8_t *data)
{
    struct gt_buffer *buffer;
    for (size_t probe = 0; (buffer = *slot_for(pool, data, probe)); probe++)
        if (buffer->data == data)
            return atomic_exchange(&buffer->lent, false) ? buffer : NULL;
    return NULL;
}

struct gt_buffer *gt_pool_compact(struct gt_pool *pool, struct gt_buffer *buffer)
{
    struct gt_buffer *copy = malloc(sizeof(*copy) + buffer->used);
    if (!copy)
        return buffer;
    *copy = (struct gt_buffer){.data = (uint8_t *)(copy + 1),
                               .capacity = buffer->used,
                               .source = buffer->source,
                               .used = buffer->used,
                               .strings = buffer->strings,
                               .is_copy = true,
                               .is_rationed = buffer->is_rationed};
    memcpy(copy->data, buffer->data, buffer->used);
    buffer->strings = (struct gt_string_list){0};
    gt_pool_recycle(pool, buffer);
    return copy;
}

void gt_pool_recycle(struct gt_pool *pool, struct gt_buffer *buffer)
{
    if (buffer->is_copy) {
        gt_string_list_free(&buffer->strings);
        free(buffer);
        return;
    }
    /* A source may have begun a record beyond what it reports as valid. */
    memset(buffer->data, 0, GT_MIN(buffer->used + GT_MAX_RECORD_BYTES, buffer->capacity));
    buffer->used = 0;
    buffer->is_rationed = buffer->is_essential = false;
    if (buffer->strings.text.capacity > buffer->capacity / 2)
        gt_string_list_free(&buffer->strings);
    gt_string_list_clear(&buffer->strings);
    gt_ring_push(pool->free, buffer);
}
