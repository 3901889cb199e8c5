#include "decode/print/value.h"

#include <inttypes.h>
#include <math.h>

#include "decode/stacks/frames.h"
#include "writer/base/text.h"

void gt_put_string(struct gt_bytes *out, enum gt_syntax syntax, struct gt_view text)
{
    if (syntax == GT_SYNTAX_PLAIN)
        gt_put_plain_text(out, text);
    else if (syntax == GT_SYNTAX_CSV)
        gt_put_csv_text(out, text);
    else if (text.data)
        gt_put_json_string(out, text);
    else
        gt_bytes_put_text(out, "null");
}

static void put_if_json(struct gt_bytes *out, enum gt_syntax syntax, char c)
{
    if (syntax == GT_SYNTAX_JSON)
        gt_bytes_put_byte(out, (uint8_t)c);
}

static void put_hex(struct gt_bytes *out, enum gt_syntax syntax, struct gt_view bytes)
{
    if (!bytes.data) {
        gt_put_string(out, syntax, bytes);
        return;
    }
    put_if_json(out, syntax, '"');
    uint8_t *room = gt_bytes_extend(out, 2 * bytes.size);
    for (size_t i = 0; room && i < 2 * bytes.size; i++)
        room[i] = (uint8_t)"0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    put_if_json(out, syntax, '"');
}

static void put_stack(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_trace *trace,
                      struct gt_view stack)
{
    struct gt_bytes text = {};
    if (stack.data && syntax == GT_SYNTAX_JSON) {
        gt_put_stack_json(out, trace, stack);
        return;
    }
    if (stack.data)
        gt_put_stack_text(&text, trace, stack);
    gt_put_string(out, syntax, gt_view_of(&text));
    out->failed |= text.failed;
    gt_bytes_free(&text);
}

/* A number in place of a word is a JSON string too, so that a column keeps one type. */
static void put_word(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_field *field,
                     uint64_t value)
{
    const char *word = gt_words_find(field->words, value);
    put_if_json(out, syntax, '"');
    if (word)
        gt_bytes_put_text(out, word);
    else
        gt_put_decimal(out, value);
    put_if_json(out, syntax, '"');
}

static void put_flags(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_field *field,
                      uint64_t value)
{
    put_if_json(out, syntax, '[');
    while (value) {
        put_word(out, syntax, field, value & (0 - value));
        value &= value - 1;
        if (value)
            gt_bytes_put_byte(out, syntax == GT_SYNTAX_JSON ? ',' : '|');
    }
    put_if_json(out, syntax, ']');
}

static void put_float(struct gt_bytes *out, enum gt_syntax syntax, unsigned size, uint64_t bits)
{
    float narrow;
    double value;
    memcpy(&narrow, &bits, sizeof(narrow));
    memcpy(&value, &bits, sizeof(value));
    if (size == sizeof(narrow))
        value = narrow;
    if (syntax == GT_SYNTAX_JSON && !isfinite(value))
        gt_bytes_put_text(out, "null");
    else
        gt_bytes_printf(out, "%.*g", size == sizeof(narrow) ? 9 : 17, value);
}

static void put_element(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_field *field,
                        uint64_t value)
{
    if (field->type == GT_TYPE_ENUM) {
        put_word(out, syntax, field, value);
    } else if (field->type == GT_TYPE_FLAGS) {
        put_flags(out, syntax, field, value);
    } else if (field->type == GT_TYPE_FLOAT) {
        put_float(out, syntax, field->size, value);
    } else if (field->type == GT_TYPE_ADDRESS && syntax == GT_SYNTAX_PLAIN) {
        gt_bytes_printf(out, "0x%" PRIx64, value);
    } else if (field->type == GT_TYPE_INT && (int64_t)value < 0) {
        gt_bytes_put_byte(out, '-');
        gt_put_decimal(out, 0 - value);
    } else {
        gt_put_decimal(out, value);
    }
}

void gt_put_value(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_names *names,
                  const struct gt_field *field, const uint8_t *record)
{
    if (field->type == GT_TYPE_STRING || field->type == GT_TYPE_CHARS) {
        gt_put_string(out, syntax, gt_names_given(names, field, record));
    } else if (gt_field_is_stack(field)) {
        put_stack(out, syntax, names->trace,
                  gt_definitions_string(names->definitions, gt_field_value(field, record)));
    } else if (field->type == GT_TYPE_BLOB) {
        put_hex(out, syntax,
                gt_definitions_string(names->definitions, gt_field_value(field, record)));
    } else if (field->type == GT_TYPE_BYTES) {
        put_hex(out, syntax, (struct gt_view){record + field->offset, gt_field_extent(field)});
    } else if (!field->count) {
        put_element(out, syntax, field, gt_field_value(field, record));
    } else {
        put_if_json(out, syntax, '[');
        for (size_t i = 0; i < field->count; i++) {
            if (i)
                gt_bytes_put_byte(out, syntax == GT_SYNTAX_JSON ? ',' : ' ');
            put_element(out, syntax, field, gt_field_element(field, record, i));
        }
        put_if_json(out, syntax, ']');
    }
}
