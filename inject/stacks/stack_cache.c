#include "inject/stacks/stack_cache.h"

#include <stdlib.h>

#include "inject/stacks/python_interpreter.h"
#include "writer/base/process.h"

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

/* With its support for perf on, Python runs each frame through a stub of generated code. Locating
 * ends at the first, for want of a table. */
static bool is_python_stub(const struct gt_unwinder *unwinder, unsigned frame)
{
    const struct gt_python *python = gt_python;
    if (!python || !frame || frame >= unwinder->count ||
        gt_module_at((uintptr_t)unwinder->returns[frame] - 1))
        return false;
    const struct gt_module *callee = gt_module_at((uintptr_t)unwinder->returns[frame - 1] - 1);
    return callee == gt_module_at((uintptr_t)python->is_finalizing);
}

/* A Python frame goes just before the native frame that runs it, or last if that is not known. */
static void encode(struct gt_stack_cache *cache, struct gt_unwinder *unwinder, uintptr_t tracer)
{
    const struct gt_python_frames *python = &cache->python;
    struct gt_stack_writer writer = gt_stack_begin(&cache->scratch);
    unsigned first = first_frame_of_program(unwinder, tracer), next = 0;
    unsigned located = 0;
    if (python->count) {
        gt_python_frames_anchor(&cache->python);
        located = gt_unwinder_locate(unwinder, first, cache->floors);
    }
    bool is_cut = false;
    for (unsigned i = first; i < unwinder->count; i++) {
        while (i + 1 < located && next < python->count &&
               python->anchors[next] < cache->floors[i + 1])
            gt_python_site_put(&cache->sites, python->sites[next++], &writer);
        if (i + 1 >= located && next < python->count && is_python_stub(unwinder, i + 1))
            gt_python_site_put(&cache->sites, python->sites[next++], &writer);
        struct gt_frame frame = gt_native_frame((uintptr_t)unwinder->returns[i] - 1);
        gt_unwinder_cross(unwinder, i);
        is_cut = !frame.module_id; /* unless a frame follows */
        /* A guess or a wrong table can make any word of the stack, even a secret, a frame. */
        if (!frame.module_id && !gt_is_mapped(frame.address))
            break;
        if (frame.module_id || !is_python_stub(unwinder, i))
            gt_stack_put(&writer, &frame);
    }
    while (next < python->count)
        gt_python_site_put(&cache->sites, python->sites[next++], &writer);
    if (is_cut || unwinder->count == GT_UNWOUND_FRAMES)
        gt_stack_mark_cut(&writer);
}

static struct gt_stack_blob *create_blob(struct gt_stack_cache *cache, struct gt_unwinder *unwinder,
                                         uintptr_t tracer)
{
    struct gt_bytes *encoded = &cache->scratch;
    gt_bytes_clear(encoded);
    encode(cache, unwinder, tracer);
    struct gt_stack_blob *blob = encoded->failed ? NULL : malloc(sizeof(*blob) + encoded->size);
    if (!blob)
        return NULL;
    *blob = (struct gt_stack_blob){.size = (uint32_t)encoded->size};
    memcpy(blob->data, encoded->data, encoded->size);
    cache->blob_bytes += sizeof(*blob) + blob->size;
    return blob;
}

/* Where the stack's blob belongs. NULL if memory has run out. */
static struct gt_stack_blob **place_of(struct gt_stack_cache *cache,
                                       const struct gt_unwinder *unwinder)
{
    struct gt_bytes *key = &cache->scratch;
    if (!gt_python_frames_read(&cache->python, &cache->sites))
        return NULL;
    gt_bytes_clear(key);
    gt_bytes_put(key, (const void *)unwinder->returns, unwinder->count * sizeof(void *));
    gt_bytes_put(key, cache->python.sites, cache->python.count * sizeof(uint32_t));
    gt_bytes_put(key, &unwinder->count, sizeof(unwinder->count));
    uint32_t id =
        key->failed ? GT_NO_ID : gt_string_set_add(&cache->keys, key->data, key->size, NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(&cache->blobs, (id + 1) * sizeof(void *)))
        return NULL;
    return &BLOBS(cache)[id];
}

static bool discovers_python(struct gt_unwinder *unwinder)
{
    for (unsigned i = 0; i < unwinder->count && !gt_python; i++) {
        const struct gt_module *module = gt_unwinder_cross(unwinder, i);
        if (module && gt_python_look_in(module))
            return true;
    }
    return false;
}

struct gt_stack_blob *gt_stack_cache_get(struct gt_stack_cache *cache, struct gt_unwinder *unwinder,
                                         uintptr_t tracer)
{
    struct gt_stack_blob **place = place_of(cache, unwinder);
    if (place && !*place && discovers_python(unwinder))
        place = place_of(cache, unwinder);
    if (place && !*place)
        *place = create_blob(cache, unwinder, tracer);
    return place ? *place : NULL;
}

void gt_stack_cache_clear(struct gt_stack_cache *cache)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&cache->blobs, void *); i++)
        free(BLOBS(cache)[i]);
    gt_string_set_free(&cache->keys);
    gt_bytes_free(&cache->blobs);
    gt_bytes_free(&cache->scratch);
    gt_python_sites_clear(&cache->sites);
    cache->blob_bytes = 0;
}
