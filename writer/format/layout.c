#include "writer/format/layout.h"

const struct gt_field *gt_layout_find(const struct gt_layout *layout, const char *name)
{
    for (unsigned i = 0; i < layout->field_count; i++)
        if (!strcmp(layout->fields[i].name, name))
            return &layout->fields[i];
    return NULL;
}

const struct gt_field *gt_layout_find_role(const struct gt_layout *layout, enum gt_role role)
{
    for (unsigned i = 0; i < layout->field_count; i++)
        if (layout->fields[i].role == role)
            return &layout->fields[i];
    return NULL;
}

size_t gt_words_rank(const struct gt_words *words, uint64_t value)
{
    size_t low = 0, high = words->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (words->items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *gt_words_find(const struct gt_words *words, uint64_t value)
{
    if (!words)
        return NULL;
    size_t rank = gt_words_rank(words, value);
    return rank < words->count && words->items[rank].value == value ? words->items[rank].name
                                                                    : NULL;
}

static bool field_is_valid(const struct gt_layout *layout, const struct gt_field *field)
{
    bool whole_word = field->size == 8 && !field->bits && !field->count;
    bool is_bound = field->role == GT_ROLE_START || field->role == GT_ROLE_END;
    bool is_inline = field->type == GT_TYPE_BYTES || field->type == GT_TYPE_CHARS;
    if (field->size != 1 && field->size != 2 && field->size != 4 && field->size != 8)
        return false;
    if (field->type >= GT_TYPE_COUNT || field->role >= GT_ROLE_COUNT)
        return false;
    if (field->bits ? field->shift + field->bits > field->size * 8 : field->shift)
        return false;
    if (((gt_field_is_pointer(field) || is_bound) && !whole_word) || (is_bound && field->selector))
        return false;
    if ((is_inline && field->size != 1) || (field->type == GT_TYPE_FLOAT && field->size < 4))
        return false;
    return field->offset + gt_field_extent(field) <= layout->size &&
           field->selector <= layout->field_count;
}

bool gt_layout_is_valid(const struct gt_layout *layout)
{
    if (!layout->size || layout->size % 8 || layout->size > GT_MAX_RECORD_BYTES ||
        layout->field_count > GT_MAX_FIELDS || layout->category >= GT_CATEGORY_COUNT)
        return false;
    for (unsigned i = 0; i < layout->field_count; i++)
        if (!field_is_valid(layout, &layout->fields[i]))
            return false;
    return true;
}
