#include "inject/cupti/layouts.h"

#include <stdio.h>
#include <stdlib.h>

/* Ids are dense, apart from a few gaps. */
enum {
    MAX_API_ID_GAP = 64
};

const struct gt_cupti_release *gt_cupti_release_for(uint32_t version)
{
    for (size_t i = gt_cupti_release_count; i--;)
        if (gt_cupti_releases[i].api_version <= version)
            return &gt_cupti_releases[i];
    return NULL;
}

/* Wherever the second step lands it finds a valid kind, and its distance is the size. */
unsigned gt_cupti_probe_size(const struct gt_cupti *cupti, uint32_t kind)
{
    alignas(8) uint32_t words[GT_MAX_RECORD_BYTES / 2];
    for (size_t i = 0; i < GT_COUNT(words); i++)
        words[i] = i ? GT_CUPTI_ACTIVITY_KIND_DRIVER : kind;
    void *record = NULL;
    for (int step = 0; step < 2; step++)
        if (cupti->ActivityGetNextRecord((uint8_t *)words, sizeof(words), &record))
            return 0;
    uintptr_t size = (uintptr_t)record - (uintptr_t)words;
    return size % 8 || size > GT_MAX_RECORD_BYTES ? 0 : (unsigned)size;
}

static void *allocate(struct gt_cupti_layouts *layouts, size_t size)
{
    void **kept = gt_bytes_extend(&layouts->blocks, sizeof(*kept));
    if (!kept)
        return NULL;
    *kept = calloc(1, size);
    layouts->blocks.failed |= !*kept;
    return *kept;
}

/* The runtime's names end in the CUDA version that added them, as in cudaMalloc_v3020. */
static size_t length_without_version(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    const char *suffix = strrchr(name, '_');
    if (suffix && suffix > name && suffix[1] == 'v' && strspn(suffix + 2, "0123456789") >= 4)
        return GT_MIN(length, (size_t)(suffix - name));
    return length;
}

/* The library knows its own API names, even where our tables are too old to. */
static const struct gt_words *ask_api_names(struct gt_cupti_layouts *layouts,
                                            const struct gt_cupti *cupti, int domain)
{
    struct gt_words *words = allocate(layouts, sizeof(*words));
    struct gt_word *items = allocate(layouts, GT_MAX_WORDS * sizeof(*items));
    if (!words || !items)
        return NULL;
    words->items = items;
    for (uint32_t id = 1, gap = 0; id < GT_MAX_WORDS && gap < MAX_API_ID_GAP; id++, gap++) {
        const char *name = NULL;
        size_t length =
            cupti->GetCallbackName(domain, id, &name) || !name ? 0 : length_without_version(name);
        char *copy = length ? allocate(layouts, length + 1) : NULL;
        if (copy) {
            items[words->count++] = (struct gt_word){id, memcpy(copy, name, length)};
            gap = 0;
        }
    }
    return words;
}

static const char *name_of_kind(struct gt_cupti_layouts *layouts, uint32_t kind)
{
    enum {
        SIZE = 16
    };
    const char *known = gt_words_find(&gt_cupti_kind_names, kind);
    char *made = known ? NULL : allocate(layouts, SIZE);
    if (made)
        snprintf(made, SIZE, "kind_%u", kind);
    return known ? known : made;
}

/* A copy of `table` (if any) for records of `size` bytes. Newer structs only append to older
 * ones, so the table describes their start; one that shrank has moved its fields. */
static struct gt_layout *fit(struct gt_cupti_layouts *layouts, uint32_t kind,
                             const struct gt_layout *table, unsigned size)
{
    unsigned known_fields = table && table->size <= size ? table->field_count : 0;
    unsigned known_size = known_fields ? table->size : sizeof(uint32_t);
    struct gt_layout *layout = allocate(layouts, sizeof(*layout));
    struct gt_field *fields = allocate(layouts, (known_fields + 1) * sizeof(*fields));
    if (!layout || !fields)
        return NULL;
    *layout = (struct gt_layout){name_of_kind(layouts, kind), size,
                                 known_fields ? table->category : GT_CATEGORY_OTHER, known_fields,
                                 fields};
    if (known_fields)
        memcpy(fields, table->fields, known_fields * sizeof(*fields));
    if (size > known_size)
        fields[layout->field_count++] = (struct gt_field){
            "unknown_bytes", known_size, 1, GT_TYPE_BYTES, .count = size - known_size};
    return layout;
}

bool gt_cupti_layouts_build(struct gt_cupti_layouts *layouts, const struct gt_cupti *cupti)
{
    const struct gt_cupti_release *release = gt_cupti_release_for(cupti->version);
    bool unverified = cupti->version > gt_cupti_releases[gt_cupti_release_count - 1].api_version;
    for (uint32_t kind = 1; kind < GT_CUPTI_MAX_KINDS; kind++) {
        const struct gt_layout *table = kind < release->kind_count ? release->layouts[kind] : NULL;
        unsigned size = gt_cupti_probe_size(cupti, kind);
        if (!size && table && !unverified)
            size = table->size;
        struct gt_layout *layout = size ? fit(layouts, kind, table, size) : NULL;
        if (!layout)
            continue;
        unverified |= table && table->size != size;
        struct gt_field *name = (struct gt_field *)gt_layout_find(layout, "name");
        if (name && kind == GT_CUPTI_ACTIVITY_KIND_DRIVER)
            name->words = ask_api_names(layouts, cupti, GT_CUPTI_CB_DOMAIN_DRIVER_API);
        if (name && kind == GT_CUPTI_ACTIVITY_KIND_RUNTIME)
            name->words = ask_api_names(layouts, cupti, GT_CUPTI_CB_DOMAIN_RUNTIME_API);
        layouts->by_kind[kind] = layout;
    }
    layouts->release = release;
    layouts->source = (struct gt_source){layouts->by_kind, GT_CUPTI_MAX_KINDS, unverified};
    return !layouts->blocks.failed;
}

const struct gt_words *gt_cupti_calls_of(const struct gt_cupti_layouts *layouts, int kind)
{
    static const struct gt_words none;
    const struct gt_layout *layout = layouts->by_kind[kind];
    const struct gt_field *name = layout ? gt_layout_find(layout, "name") : NULL;
    return name && name->words ? name->words : &none;
}
