#include "inject/stacks/stack_cache.h"

#include <stdlib.h>

#define BLOBS(cache) GT_ITEMS(&(cache)->blobs, struct gt_stack_blob *)

static unsigned first_frame_of_program(struct gt_unwinder *unwinder, uintptr_t tracer)
{
    const struct gt_module *ours = gt_module_at((uintptr_t)gt_stack_cache_get);
    const struct gt_module *tracers = gt_module_at(tracer);
    unsigned frame = 0;
    for (; frame < unwinder->count; frame++) {
        const struct gt_module *module = gt_unwinder_cross(unwinder, frame);
        if (!module || (module != ours && module != tracers))
            break;
    }
    return frame;
}

static void encode(struct gt_bytes *out, struct gt_unwinder *unwinder, uintptr_t tracer)
{
    struct gt_stack_writer writer = gt_stack_begin(out);
    for (unsigned i = first_frame_of_program(unwinder, tracer); i < unwinder->count; i++) {
        struct gt_frame frame = gt_native_frame((uintptr_t)unwinder->returns[i] - 1);
        gt_unwinder_cross(unwinder, i);
        gt_stack_put(&writer, &frame);
    }
    if (unwinder->count == GT_UNWOUND_FRAMES)
        gt_stack_mark_cut(&writer);
}

static struct gt_stack_blob *create_blob(struct gt_stack_cache *cache, struct gt_unwinder *unwinder,
                                         uintptr_t tracer)
{
    struct gt_bytes *encoded = &cache->scratch;
    gt_bytes_clear(encoded);
    encode(encoded, unwinder, tracer);
    struct gt_stack_blob *blob = encoded->failed ? NULL : malloc(sizeof(*blob) + encoded->size);
    if (!blob)
        return NULL;
    *blob = (struct gt_stack_blob){.size = (uint32_t)encoded->size};
    memcpy(blob->data, encoded->data, encoded->size);
    cache->blob_bytes += sizeof(*blob) + blob->size;
    return blob;
}

struct gt_stack_blob *gt_stack_cache_get(struct gt_stack_cache *cache, struct gt_unwinder *unwinder,
                                         uintptr_t tracer)
{
    uint32_t id = gt_string_set_add(&cache->keys, (const void *)unwinder->returns,
                                    unwinder->count * sizeof(void *), NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(&cache->blobs, (id + 1) * sizeof(void *)))
        return NULL;
    if (!BLOBS(cache)[id])
        BLOBS(cache)[id] = create_blob(cache, unwinder, tracer);
    return BLOBS(cache)[id];
}

void gt_stack_cache_clear(struct gt_stack_cache *cache)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&cache->blobs, void *); i++)
        free(BLOBS(cache)[i]);
    gt_string_set_free(&cache->keys);
    gt_bytes_free(&cache->blobs);
    gt_bytes_free(&cache->scratch);
    cache->blob_bytes = 0;
}
