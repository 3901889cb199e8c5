#include "decode/library/cells.h"

#include "decode/print/value.h"
#include "decode/stacks/frames.h"
#include "writer/base/text.h"
#include "writer/format/chunk.h"

void gt_dictionary_clear(struct gt_dictionary *dictionary)
{
    gt_string_set_clear(&dictionary->words);
    gt_string_set_clear(&dictionary->values);
    gt_bytes_clear(&dictionary->by_value);
}

void gt_dictionary_free(struct gt_dictionary *dictionary)
{
    gt_string_set_free(&dictionary->words);
    gt_string_set_free(&dictionary->values);
    gt_bytes_free(&dictionary->by_value);
    gt_bytes_free(&dictionary->rendered);
    gt_bytes_free(&dictionary->escaped);
}

static bool is_ascii(struct gt_view text)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.data[i];
    return bits < 0x80;
}

/* The printers' escaping, kept only where it is of a stray byte: control codes are data here. */
void gt_put_as_utf8(struct gt_bytes *out, struct gt_view text)
{
    static const char stray[] = "\\udc";
    for (size_t at = 0, size; at < text.size && gt_bytes_reserve(out, 32); at += size) {
        uint8_t lead = text.data[at];
        size_t before = out->size;
        size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
        gt_put_plain_text(out, (struct gt_view){text.data + at, GT_MIN(size, text.size - at)});
        if (out->size >= before + 6 && !memcmp(out->data + before, stray, strlen(stray))) {
            out->size = before + 6;
            size = 1;
        } else {
            out->size = before;
            gt_bytes_put(out, text.data + at, size);
        }
    }
}

uint32_t gt_dictionary_add(struct gt_dictionary *dictionary, struct gt_view text)
{
    if (!is_ascii(text)) {
        gt_bytes_clear(&dictionary->escaped);
        gt_put_as_utf8(&dictionary->escaped, text);
        text = gt_view_of(&dictionary->escaped);
    }
    uint32_t id = gt_string_set_add(&dictionary->words, text.data, text.size, NULL);
    dictionary->failed |= id == GT_NO_ID || dictionary->escaped.failed;
    return id;
}

bool gt_cell_source_bind(struct gt_cell_source *source)
{
    if (source->column->origin == GT_ORIGIN_DURATION) {
        source->field = gt_layout_find_role(source->layout, GT_ROLE_START);
        source->end = gt_layout_find_role(source->layout, GT_ROLE_END);
        return source->field && source->end;
    }
    source->field = source->column->origin == GT_ORIGIN_DEMANGLED
                        ? gt_layout_symbol(source->layout)
                        : gt_layout_find(source->layout, source->column->field);
    return source->field && source->field->role != GT_ROLE_RESERVED;
}

/* `data` is NULL for a null. */
static struct gt_view render(const struct gt_cell_source *source, const uint8_t *record)
{
    const struct gt_field *field = source->field;
    struct gt_bytes *rendered = &source->dictionary->rendered;
    if (source->column->origin == GT_ORIGIN_DEMANGLED)
        return gt_names_demangled(source->names, field, record);
    if (field->type == GT_TYPE_STRING || field->type == GT_TYPE_CHARS)
        return gt_names_given(source->names, field, record);
    if (field->type == GT_TYPE_BLOB &&
        !gt_definitions_string(source->names->definitions, gt_field_value(field, record)).data)
        return (struct gt_view){0};
    gt_bytes_clear(rendered);
    gt_bytes_reserve(rendered, 0);
    if (gt_field_is_stack(field))
        gt_put_stack_text(
            rendered, source->names->trace,
            gt_definitions_string(source->names->definitions, gt_field_value(field, record)));
    else
        gt_put_value(rendered, GT_SYNTAX_CSV, source->names, field, record);
    source->dictionary->failed |= rendered->failed;
    return gt_view_of(rendered);
}

static uint32_t word_of(const struct gt_cell_source *source, const uint8_t *record)
{
    struct gt_dictionary *dictionary = source->dictionary;
    bool added;
    uint32_t id = gt_string_set_add(&dictionary->values, record + source->field->offset,
                                    gt_field_extent(source->field), &added);
    if (id == GT_NO_ID || !gt_bytes_cover(&dictionary->by_value, (id + 1) * sizeof(uint32_t))) {
        dictionary->failed = true;
        return GT_NO_ID;
    }
    uint32_t *word = &GT_ITEMS(&dictionary->by_value, uint32_t)[id];
    if (added) {
        struct gt_view text = render(source, record);
        *word = text.data ? gt_dictionary_add(dictionary, text) : GT_NO_ID;
    }
    return *word;
}

static uint64_t as_double(const struct gt_field *field, uint64_t bits)
{
    float narrow;
    memcpy(&narrow, &bits, sizeof(narrow));
    if (field->type == GT_TYPE_FLOAT && field->size == sizeof(double))
        return bits;
    double value = field->type == GT_TYPE_FLOAT ? narrow
                   : field->type == GT_TYPE_INT ? (double)(int64_t)bits
                                                : (double)bits;
    return gt_load(&value, sizeof(value));
}

bool gt_cell_read(const struct gt_cell_source *source, const uint8_t *record, uint64_t *cell)
{
    *cell = 0;
    if (!gt_field_present(source->layout, source->field, record))
        return false;
    uint64_t value = gt_field_value(source->field, record);
    if (source->end) {
        uint64_t end = gt_field_value(source->end, record);
        if (!gt_times_are_believable(value, end))
            return false;
        value = end - value;
    } else if (source->column->type == GT_CELL_TEXT) {
        value = word_of(source, record);
        if (value == GT_NO_ID)
            return false;
    } else if (source->column->type == GT_CELL_DOUBLE) {
        value = as_double(source->field, value);
    }
    *cell = value;
    return true;
}
