#include "writer/format/definitions.h"

static void put_name(struct gt_bytes *out, const char *name)
{
    gt_bytes_put(out, name, strnlen(name, GT_MAX_NAME_BYTES));
    gt_bytes_put_byte(out, 0);
}

void gt_define_layout(struct gt_new_definitions *pending, const struct gt_layout *layout)
{
    struct gt_bytes *out = &pending->sections[GT_SECTION_LAYOUTS];
    put_name(out, layout->name);
    gt_bytes_put_varint(out, layout->size);
    gt_bytes_put_varint(out, layout->category);
    gt_bytes_put_varint(out, layout->field_count);
    uint64_t next_offset = 0;
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        put_name(out, field->name);
        uint64_t numbers[] = {gt_zigzag(field->offset - next_offset),
                              field->size,
                              field->type,
                              field->role,
                              field->shift,
                              field->bits,
                              field->count,
                              field->selector,
                              field->selected_by};
        for (size_t n = 0; n < GT_COUNT(numbers); n++)
            gt_bytes_put_varint(out, numbers[n]);
        next_offset = field->offset + gt_field_extent(field);
    }
}

void gt_define_word(struct gt_new_definitions *pending, unsigned layout, unsigned field,
                    struct gt_word word)
{
    struct gt_bytes *out = &pending->sections[GT_SECTION_WORDS];
    gt_bytes_put_varint(out, layout);
    gt_bytes_put_varint(out, field);
    gt_bytes_put_varint(out, word.value);
    put_name(out, word.name);
}

void gt_define_string(struct gt_new_definitions *pending, struct gt_view string)
{
    gt_bytes_put_sized(&pending->sections[GT_SECTION_STRINGS], string.data, string.size);
}

void gt_define_template(struct gt_new_definitions *pending, unsigned layout, unsigned lane,
                        struct gt_view template, const uint8_t *previous)
{
    struct gt_bytes *out = &pending->sections[GT_SECTION_TEMPLATES];
    gt_bytes_put_varint(out, layout);
    gt_bytes_put_varint(out, lane);
    uint8_t *room = gt_bytes_extend(out, template.size);
    for (size_t i = 0; room && i < template.size; i++)
        room[i] = template.data[i] ^ (previous ? previous[i] : 0);
}

size_t gt_new_definitions_size(const struct gt_new_definitions *pending)
{
    size_t size = 0;
    for (int i = 0; i < GT_SECTION_COUNT; i++)
        size += pending->sections[i].size;
    return size;
}

void gt_new_definitions_write(struct gt_new_definitions *pending, ZSTD_CCtx *zstd,
                              enum gt_stream_style style, struct gt_bytes *payload)
{
    for (int i = 0; i < GT_SECTION_COUNT; i++) {
        gt_stream_write(payload, zstd, style, gt_view_of(&pending->sections[i]));
        payload->failed |= pending->sections[i].failed;
    }
    gt_new_definitions_clear(pending);
}

void gt_new_definitions_clear(struct gt_new_definitions *pending)
{
    for (int i = 0; i < GT_SECTION_COUNT; i++)
        gt_bytes_clear(&pending->sections[i]);
}

void gt_new_definitions_free(struct gt_new_definitions *pending)
{
    for (int i = 0; i < GT_SECTION_COUNT; i++)
        gt_bytes_free(&pending->sections[i]);
}
