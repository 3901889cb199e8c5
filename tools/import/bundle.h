/* Imported records together with their text, in the form that the encoder takes. */
#pragma once

#include "tools/import/records.h"
#include "writer/base/strings.h"

struct gt_bundle {
    struct gt_bytes records;
    struct gt_string_set strings;
};

void gt_bundle_add(struct gt_bundle *bundle, const struct gt_imported *record,
                   struct gt_imported_text text);
/* Copies out the record at `offset`, and returns its text. */
struct gt_imported_text gt_bundle_get(const struct gt_bundle *bundle, size_t offset,
                                      struct gt_imported *record);
size_t gt_bundle_size(const struct gt_bundle *bundle);
void gt_bundle_clear(struct gt_bundle *bundle);
void gt_bundle_free(struct gt_bundle *bundle);
