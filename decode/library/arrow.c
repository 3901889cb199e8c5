#include "decode/library/arrow.h"

#include <stdlib.h>

/* In both kinds of node, the children are followed by the pointers to them. */
struct owned_schema {
    struct gt_table_column column;
    struct ArrowSchema dictionary;
    struct ArrowSchema children[];
};

void gt_arrow_array_release(struct ArrowArray *array)
{
    if (array->release)
        array->release(array);
}

static void release_array(struct ArrowArray *array)
{
    struct gt_arrow_array *owned = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        gt_arrow_array_release(&owned->children[i]);
    gt_arrow_array_release(&owned->dictionary);
    gt_piece_release(owned->values);
    gt_bytes_free(&owned->validity);
    gt_bytes_free(&owned->offsets);
    gt_bytes_free(&owned->text);
    free(owned);
    array->release = NULL;
}

struct gt_arrow_array *gt_arrow_array_start(struct ArrowArray *array, size_t length,
                                            unsigned buffer_count, size_t child_count)
{
    struct gt_arrow_array *owned =
        calloc(1, sizeof(*owned) + child_count * (sizeof(*array) + sizeof(array)));
    if (!owned)
        return NULL;
    *array = (struct ArrowArray){.length = length,
                                 .n_buffers = buffer_count,
                                 .n_children = child_count,
                                 .buffers = owned->buffers,
                                 .children = (void *)(owned->children + child_count),
                                 .release = release_array,
                                 .private_data = owned};
    for (size_t i = 0; i < child_count; i++)
        array->children[i] = &owned->children[i];
    return owned;
}

bool gt_arrow_array_set_dictionary(struct ArrowArray *array, const struct gt_string_list *words)
{
    uint32_t count = gt_string_list_count(words);
    array->dictionary = &((struct gt_arrow_array *)array->private_data)->dictionary;
    struct gt_arrow_array *owned = gt_arrow_array_start(array->dictionary, count, 3, 0);
    if (!owned || words->text.size > INT32_MAX)
        return false;
    int32_t *offsets = gt_bytes_extend(&owned->offsets, (count + 1) * sizeof(*offsets));
    if (!offsets || !gt_bytes_reserve(&owned->text, words->text.size))
        return false;
    offsets[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct gt_view word = gt_string_list_get(words, i);
        gt_bytes_put(&owned->text, word.data, word.size);
        offsets[i + 1] = (int32_t)owned->text.size;
    }
    owned->buffers[1] = offsets;
    owned->buffers[2] = owned->text.data;
    return true;
}

static void release_schema(struct ArrowSchema *schema)
{
    struct owned_schema *owned = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (owned->children[i].release)
            owned->children[i].release(&owned->children[i]);
    if (owned->dictionary.release)
        owned->dictionary.release(&owned->dictionary);
    free(owned);
    schema->release = NULL;
}

static struct owned_schema *start_schema(struct ArrowSchema *schema, const char *format,
                                         size_t child_count)
{
    struct owned_schema *owned =
        calloc(1, sizeof(*owned) + child_count * (sizeof(*schema) + sizeof(schema)));
    if (!owned)
        return NULL;
    *schema = (struct ArrowSchema){.format = format,
                                   .name = owned->column.name,
                                   .n_children = child_count,
                                   .children = (void *)(owned->children + child_count),
                                   .release = release_schema,
                                   .private_data = owned};
    for (size_t i = 0; i < child_count; i++)
        schema->children[i] = &owned->children[i];
    return owned;
}

static bool describe_column(struct ArrowSchema *schema, const struct gt_table_column *column)
{
    static const char *const formats[][9] = {
        [GT_CELL_UINT] = {[1] = "C", [2] = "S", [4] = "I", [8] = "L"},
        [GT_CELL_INT] = {[1] = "c", [2] = "s", [4] = "i", [8] = "l"},
        [GT_CELL_DOUBLE] = {[8] = "g"},
        [GT_CELL_TEXT] = {[4] = "i"},
    };
    struct owned_schema *owned = start_schema(schema, formats[column->type][column->size], 0);
    if (!owned)
        return false;
    owned->column = *column;
    schema->flags = ARROW_FLAG_NULLABLE;
    if (column->type != GT_CELL_TEXT)
        return true;
    schema->dictionary = &owned->dictionary;
    return start_schema(schema->dictionary, "u", 0);
}

bool gt_arrow_schema_make(struct ArrowSchema *schema, const struct gt_table_column *columns,
                          size_t count)
{
    if (!start_schema(schema, "+s", count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!describe_column(schema->children[i], &columns[i])) {
            release_schema(schema);
            return false;
        }
    }
    return true;
}
