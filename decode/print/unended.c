#include "decode/print/unended.h"

#include <stdlib.h>

#include "decode/print/line.h"

struct gt_unended_layout {
    struct gt_layout layout;
    struct gt_field fields[];
};

static struct gt_unended_layout *derive(const struct gt_layout *open)
{
    struct gt_unended_layout *range =
        malloc(sizeof(*range) + (open->field_count + 1) * sizeof(struct gt_field));
    if (!range)
        return NULL;
    size_t end = (size_t)(gt_layout_find_role(open, GT_ROLE_START) - open->fields) + 1;
    for (size_t i = 0; i < open->field_count; i++) {
        struct gt_field *field = &range->fields[i + (i >= end)];
        *field = open->fields[i];
        field->selector += field->selector > end;
    }
    range->fields[end] =
        (struct gt_field){.name = "end", .offset = GT_ZERO_OFFSET, .size = 8, .role = GT_ROLE_END};
    range->layout = (struct gt_layout){"range", open->size, open->category, open->field_count + 1,
                                       range->fields};
    return range;
}

const struct gt_layout *gt_unended_layout(struct gt_unended_layouts *layouts,
                                          const struct gt_reader *reader,
                                          const struct gt_group *group)
{
    if (layouts->generation != reader->generation)
        gt_unended_layouts_free(layouts);
    layouts->generation = reader->generation;
    struct gt_unended_layout **range = &layouts->by_number[group->layout_number];
    if (!*range)
        *range = derive(group->layout);
    return *range ? &(*range)->layout : NULL;
}

void gt_unended_layouts_free(struct gt_unended_layouts *layouts)
{
    for (size_t i = 0; i < GT_MAX_LAYOUTS; i++)
        free(layouts->by_number[i]);
    *layouts = (struct gt_unended_layouts){0};
}
