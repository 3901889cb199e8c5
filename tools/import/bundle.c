#include "tools/import/bundle.h"

#include "tools/cli.h"

static void store_text(struct gt_bundle *bundle, uint8_t *field, struct gt_view text)
{
    uint64_t stored = 0;
    if (text.data) {
        uint32_t id = gt_string_set_add(&bundle->strings, text.data, text.size, NULL);
        gt_check_memory(id != GT_NO_ID);
        stored = id + 1;
    }
    gt_store(field, 8, stored);
}

void gt_bundle_add(struct gt_bundle *bundle, const struct gt_imported *record,
                   struct gt_imported_text text)
{
    size_t size = gt_imported_layout(record)->size;
    gt_bytes_put(&bundle->records, record, size);
    gt_check_memory(!bundle->records.failed);
    uint8_t *stored = bundle->records.data + bundle->records.size - size;
    store_text(bundle, stored + offsetof(struct gt_imported, name), text.name);
    store_text(bundle, stored + offsetof(struct gt_imported, domain), text.domain);
}

static struct gt_view text_of(const struct gt_bundle *bundle, uint64_t stored)
{
    return stored ? gt_string_list_get(&bundle->strings.list, (uint32_t)stored - 1)
                  : (struct gt_view){0};
}

struct gt_imported_text gt_bundle_get(const struct gt_bundle *bundle, size_t offset,
                                      struct gt_imported *record)
{
    const uint8_t *stored = bundle->records.data + offset;
    memcpy(record, stored, gt_imported_source.layouts[gt_record_kind(stored)]->size);
    return (struct gt_imported_text){text_of(bundle, record->name),
                                     text_of(bundle, record->domain)};
}

size_t gt_bundle_size(const struct gt_bundle *bundle)
{
    return bundle->records.size + bundle->strings.list.text.size;
}

void gt_bundle_clear(struct gt_bundle *bundle)
{
    gt_bytes_clear(&bundle->records);
    gt_string_set_clear(&bundle->strings);
}

void gt_bundle_free(struct gt_bundle *bundle)
{
    gt_bytes_free(&bundle->records);
    gt_string_set_free(&bundle->strings);
}
