#include "decode/analysis/catalog.h"

#include <stdlib.h>

#include "decode/analysis/naming.h"

#define IDENTITY_SIZE offsetof(struct gt_trait, id)

/* The object that `key` stands for; a new one is `size` zero bytes. */
static void *intern(struct gt_string_set *ids, struct gt_bytes *objects, struct gt_view key,
                    size_t size, bool *added)
{
    uint32_t id = gt_string_set_add(ids, key.data, key.size, NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(objects, (id + 1) * sizeof(void *)))
        return NULL;
    void **object = &GT_ITEMS(objects, void *)[id];
    *added = !*object;
    if (*added)
        *object = calloc(1, size);
    return *object;
}

const struct gt_label *gt_catalog_label(struct gt_catalog *catalog, struct gt_view text)
{
    bool added;
    struct gt_label *label =
        intern(&catalog->label_ids, &catalog->labels, text, sizeof(*label) + text.size + 1, &added);
    if (label && added) {
        label->id = gt_string_list_count(&catalog->label_ids.list) - 1;
        label->size = (uint32_t)text.size;
        if (text.data)
            memcpy(label->text, text.data, text.size);
    }
    return label;
}

/* Coarser traits that are NULL stand for this one. */
static const struct gt_trait *intern_trait(struct gt_catalog *catalog,
                                           const struct gt_trait *wanted,
                                           const struct gt_trait *by_name,
                                           const struct gt_trait *by_shape)
{
    bool added;
    struct gt_view key = {(const uint8_t *)wanted, IDENTITY_SIZE};
    struct gt_trait *trait =
        intern(&catalog->trait_ids, &catalog->traits, key, sizeof(*trait), &added);
    if (trait && added) {
        *trait = *wanted;
        trait->id = gt_string_list_count(&catalog->trait_ids.list) - 1;
        trait->by_name = by_name ? by_name : trait;
        trait->by_shape = by_shape ? by_shape : trait;
    }
    return trait;
}

const struct gt_trait *gt_catalog_trait(struct gt_catalog *catalog, const struct gt_trait *wanted)
{
    uint32_t id = gt_string_set_find(&catalog->trait_ids, wanted, IDENTITY_SIZE);
    if (id < GT_ITEM_COUNT(&catalog->traits, void *))
        return GT_ITEMS(&catalog->traits, struct gt_trait *)[id];
    struct gt_trait coarse = {
        .name = wanted->name, .class = wanted->class, .flags = wanted->flags & GT_START_END};
    const struct gt_trait *by_name = intern_trait(catalog, &coarse, NULL, NULL);
    coarse.shape = wanted->shape;
    coarse.memory = wanted->memory;
    const struct gt_trait *by_shape =
        by_name ? intern_trait(catalog, &coarse, by_name, NULL) : NULL;
    return by_shape ? intern_trait(catalog, wanted, by_name, by_shape) : NULL;
}

static void put_range_name(struct gt_catalog *catalog, const char *given, uint32_t flags,
                           bool has_ended)
{
    struct gt_bytes *shown = &catalog->shown;
    bool keeps_counters = catalog->query->keep_counters;
    /* Whoever wants counters wants to know which range is still open, and those are few. */
    enum gt_range_names left =
        keeps_counters && !has_ended ? GT_RANGES_WITH_NAMES : catalog->range_names;
    if (left == GT_RANGES_WITHOUT_NAMES && !(flags & GT_SHARED_RANGE))
        gt_bytes_put_text(shown, "(others)");
    else if (keeps_counters)
        gt_bytes_put_text(shown, given);
    else
        gt_put_without_counters(shown, given);
    if (left != GT_RANGES_WITH_NAMES)
        gt_mask_numbers(shown);
}

static struct gt_meaning interpret(struct gt_catalog *catalog, enum gt_class class,
                                   const char *given, bool has_ended)
{
    const struct gt_query *query = catalog->query;
    struct gt_bytes *shown = &catalog->shown;
    struct gt_meaning meaning = {0};
    const char *full = given;
    gt_bytes_clear(shown);
    gt_bytes_clear(&catalog->full);
    if (class == GT_KERNEL && gt_demangle(given, &catalog->full)) {
        gt_bytes_put_byte(&catalog->full, 0);
        full = (const char *)catalog->full.data;
    }
    if (catalog->full.failed)
        return meaning;

    if (class == GT_KERNEL)
        meaning.flags = gt_kernel_flags(query, given, full);
    else if (class == GT_CALL)
        meaning.flags = gt_call_flags(given);
    else if (GT_ONLY(class) & GT_RANGES)
        meaning.flags = gt_range_flags(query, given);
    if (!gt_has_patterns(&query->filter) || gt_matches_patterns(&query->filter, given) ||
        gt_matches_patterns(&query->filter, full))
        meaning.flags |= GT_PASSES;

    if (class == GT_KERNEL && query->naming == GT_NAMES_SHORT)
        gt_put_short_name(shown, full);
    else if (GT_ONLY(class) & GT_RANGES)
        put_range_name(catalog, given, meaning.flags, has_ended);
    else
        gt_bytes_put_text(shown, query->naming == GT_NAMES_MANGLED ? given : full);
    meaning.label = shown->failed ? NULL : gt_catalog_label(catalog, gt_view_of(shown));
    return meaning;
}

struct gt_meaning gt_catalog_meaning(struct gt_catalog *catalog, enum gt_class class,
                                     const char *given, bool has_ended)
{
    /* Range names may never repeat, so remembering them would take memory without bound. */
    if (GT_ONLY(class) & GT_RANGES)
        return interpret(catalog, class, given, has_ended);
    struct gt_bytes *key = &catalog->key;
    gt_bytes_clear(key);
    gt_bytes_put_byte(key, class);
    gt_bytes_put_text(key, given);
    uint32_t id = key->failed
                      ? GT_NO_ID
                      : gt_string_set_add(&catalog->meaning_ids, key->data, key->size, NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(&catalog->meanings, (id + 1) * sizeof(struct gt_meaning)))
        return (struct gt_meaning){0};
    struct gt_meaning *meaning = &GT_ITEMS(&catalog->meanings, struct gt_meaning)[id];
    if (!meaning->label)
        *meaning = interpret(catalog, class, given, has_ended);
    return *meaning;
}

static void free_objects(struct gt_string_set *ids, struct gt_bytes *objects)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(objects, void *); i++)
        free(GT_ITEMS(objects, void *)[i]);
    gt_bytes_free(objects);
    gt_string_set_free(ids);
}

void gt_catalog_free(struct gt_catalog *catalog)
{
    free_objects(&catalog->label_ids, &catalog->labels);
    free_objects(&catalog->trait_ids, &catalog->traits);
    gt_string_set_free(&catalog->meaning_ids);
    gt_bytes_free(&catalog->meanings);
    gt_bytes_free(&catalog->key);
    gt_bytes_free(&catalog->full);
    gt_bytes_free(&catalog->shown);
}

static int compare_labels(const struct gt_label *a, const struct gt_label *b)
{
    return a == b ? 0 : strcmp(a ? a->text : "", b ? b->text : "");
}

int gt_trait_compare(const struct gt_trait *a, const struct gt_trait *b)
{
    if (!a || !b)
        return gt_order(a != NULL, b != NULL);
    size_t numbers = offsetof(struct gt_trait, stream);
    int order = compare_labels(a->name, b->name);
    order = order ? order : compare_labels(a->memory, b->memory);
    return order ? order
                 : memcmp((const char *)a + numbers, (const char *)b + numbers,
                          IDENTITY_SIZE - numbers);
}
