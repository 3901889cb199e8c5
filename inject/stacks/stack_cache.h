/* The stacks that one thread has had, so that each is put into the file's form only once. */
#pragma once

#include "inject/stacks/python_frames.h"
#include "inject/stacks/records.h"
#include "inject/stacks/unwinder.h"

/* It starts zeroed. */
struct gt_stack_cache {
    struct gt_string_set keys;
    struct gt_bytes blobs; /* struct gt_stack_blob pointers, by key */
    size_t blob_bytes;
    struct gt_python_sites sites;

    /* For the stack at hand. */
    struct gt_bytes scratch;
    struct gt_python_frames python;
    uintptr_t floors[GT_UNWOUND_FRAMES];
};

/* The stack that has just been unwound, with its Python frames. NULL if memory has run out. */
struct gt_stack_blob *gt_stack_cache_get(struct gt_stack_cache *cache, struct gt_unwinder *unwinder,
                                         uintptr_t tracer);
/* Frees everything, the blobs included. */
void gt_stack_cache_clear(struct gt_stack_cache *cache);

static inline size_t gt_stack_cache_size(const struct gt_stack_cache *cache)
{
    return cache->keys.list.text.size + cache->blob_bytes + gt_python_sites_size(&cache->sites);
}
