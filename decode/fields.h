/* Numbers that read as 0 where a layout lacks their field, as sources differ in what they tell. */
#pragma once

#include "writer/format/layout.h"

static inline uint64_t gt_value_or_zero(const struct gt_field *field, const uint8_t *record)
{
    return field ? gt_field_value(field, record) : 0;
}

static inline uint64_t gt_number_named(const struct gt_layout *layout, const char *name,
                                       const uint8_t *record)
{
    return gt_value_or_zero(gt_layout_find(layout, name), record);
}
