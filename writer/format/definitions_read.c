#include "writer/format/definitions.h"

#include <stdlib.h>

/* A layout with everything that it points to. */
struct owned_layout {
    struct gt_layout layout;
    struct gt_field *fields;
    struct owned_words {
        struct gt_words words;
        struct gt_bytes items; /* struct gt_word */
    } *words;
};

/* Every printer relies on names being identifiers, which need no escaping anywhere. */
static bool is_name_character(uint8_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static char *take_name(struct gt_cursor *cursor)
{
    const uint8_t *start = cursor->at;
    size_t size = 0;
    for (uint8_t c; (c = gt_cursor_byte(cursor)); size++)
        if (!is_name_character(c) || size == GT_MAX_NAME_BYTES)
            gt_cursor_fail(cursor);
    char *name = size && !cursor->failed ? strdup((const char *)start) : NULL;
    if (!name)
        gt_cursor_fail(cursor);
    return name;
}

static void free_layout(struct owned_layout *owned)
{
    for (unsigned i = 0; i < owned->layout.field_count; i++) {
        free((char *)owned->fields[i].name);
        for (size_t w = 0; w < owned->words[i].words.count; w++)
            free((char *)owned->words[i].words.items[w].name);
        gt_bytes_free(&owned->words[i].items);
    }
    free((char *)owned->layout.name);
    free(owned->fields);
    free(owned->words);
    free(owned);
}

static void take_field(struct gt_cursor *cursor, struct gt_field *field, unsigned next_offset)
{
    field->name = take_name(cursor);
    field->offset = next_offset + gt_unzigzag(gt_cursor_bounded(cursor, 2 * GT_MAX_RECORD_BYTES));
    field->size = gt_cursor_bounded(cursor, UINT8_MAX);
    field->type = gt_cursor_bounded(cursor, UINT8_MAX);
    field->role = gt_cursor_bounded(cursor, UINT8_MAX);
    field->shift = gt_cursor_bounded(cursor, UINT8_MAX);
    field->bits = gt_cursor_bounded(cursor, UINT8_MAX);
    field->count = gt_cursor_bounded(cursor, GT_MAX_RECORD_BYTES);
    field->selector = gt_cursor_bounded(cursor, GT_MAX_FIELDS);
    field->selected_by = gt_cursor_varint(cursor);
}

static bool read_layout(struct gt_definitions *definitions, struct gt_cursor *cursor)
{
    if (definitions->layout_count == GT_MAX_LAYOUTS)
        return false;
    struct owned_layout *owned = calloc(1, sizeof(*owned));
    if (!owned)
        return false;
    owned->layout.name = take_name(cursor);
    owned->layout.size = gt_cursor_bounded(cursor, GT_MAX_RECORD_BYTES);
    owned->layout.category = gt_cursor_bounded(cursor, UINT8_MAX);
    unsigned count = gt_cursor_bounded(cursor, GT_MAX_FIELDS);
    owned->layout.fields = owned->fields = calloc(count + 1, sizeof(*owned->fields));
    owned->words = calloc(count + 1, sizeof(*owned->words));
    if (owned->fields && owned->words)
        owned->layout.field_count = count;
    else
        gt_cursor_fail(cursor);
    for (unsigned i = 0, next_offset = 0; i < owned->layout.field_count; i++) {
        take_field(cursor, &owned->fields[i], next_offset);
        owned->fields[i].words = &owned->words[i].words;
        next_offset = owned->fields[i].offset + gt_field_extent(&owned->fields[i]);
    }
    if (cursor->failed || !gt_layout_is_valid(&owned->layout)) {
        free_layout(owned);
        return false;
    }
    definitions->layouts[definitions->layout_count++] = &owned->layout;
    return true;
}

static bool read_word(struct gt_definitions *definitions, struct gt_cursor *cursor)
{
    uint64_t layout = gt_cursor_varint(cursor), field = gt_cursor_varint(cursor);
    if (layout >= definitions->layout_count || field >= definitions->layouts[layout]->field_count)
        return false;
    struct owned_words *owned =
        &((struct owned_layout *)definitions->layouts[layout])->words[field];
    uint64_t value = gt_cursor_varint(cursor);
    size_t rank = gt_words_rank(&owned->words, value), count = owned->words.count;
    char *name = take_name(cursor);
    bool repeats = rank < count && owned->words.items[rank].value == value;
    if (!name || repeats || count == GT_MAX_WORDS ||
        ++definitions->word_count > GT_MAX_SEGMENT_WORDS ||
        !gt_bytes_extend(&owned->items, sizeof(struct gt_word))) {
        free(name);
        return false;
    }
    struct gt_word *items = GT_ITEMS(&owned->items, struct gt_word);
    memmove(items + rank + 1, items + rank, (count - rank) * sizeof(*items));
    items[rank] = (struct gt_word){value, name};
    owned->words = (struct gt_words){items, count + 1};
    return true;
}

static bool read_string(struct gt_definitions *definitions, struct gt_cursor *cursor)
{
    struct gt_view string = gt_cursor_sized(cursor);
    return string.size <= GT_MAX_STRING_BYTES &&
           gt_string_list_count(&definitions->strings) < GT_MAX_STRINGS &&
           gt_string_list_add(&definitions->strings, string.data, string.size) != GT_NO_ID;
}

static bool read_template(struct gt_definitions *definitions, struct gt_cursor *cursor)
{
    struct gt_template_info info;
    info.layout = gt_cursor_bounded(cursor, GT_MAX_LAYOUTS);
    info.lane = gt_cursor_bounded(cursor, GT_MAX_TEMPLATES);
    if (info.layout >= definitions->layout_count ||
        info.lane > definitions->lane_counts[info.layout] ||
        gt_definitions_template_count(definitions) == GT_MAX_TEMPLATES)
        return false;
    struct gt_view change = gt_cursor_take(cursor, definitions->layouts[info.layout]->size);
    uint32_t id = gt_string_list_add(&definitions->templates, change.data, change.size);
    gt_bytes_put(&definitions->template_infos, &info, sizeof(info));
    if (id == GT_NO_ID || definitions->template_infos.failed)
        return false;
    uint32_t *last = &definitions->last_templates[info.layout];
    if (*last) {
        uint8_t *template = (uint8_t *)gt_definitions_template(definitions, id);
        const uint8_t *previous = gt_definitions_template(definitions, *last - 1);
        for (size_t i = 0; i < change.size; i++)
            template[i] ^= previous[i];
    }
    *last = id + 1;
    definitions->lane_counts[info.layout] += info.lane == definitions->lane_counts[info.layout];
    return true;
}

bool gt_definitions_read(struct gt_definitions *definitions, ZSTD_DCtx *zstd,
                         struct gt_view payload)
{
    static bool (*const readers[GT_SECTION_COUNT])(struct gt_definitions *, struct gt_cursor *) = {
        read_layout, read_word, read_string, read_template};
    struct gt_cursor streams = gt_cursor_over(payload);
    struct gt_bytes section = {0};
    bool sound = true;
    for (int i = 0; sound && i < GT_SECTION_COUNT; i++) {
        struct gt_stream stream = gt_stream_take(&streams);
        definitions->unpacked_size += stream.size;
        sound = !streams.failed && definitions->unpacked_size <= GT_MAX_SEGMENT_BYTES &&
                gt_stream_unpack(stream, zstd, &section);
        struct gt_cursor cursor = gt_cursor_over(gt_view_of(&section));
        while (sound && gt_cursor_more(&cursor))
            sound = readers[i](definitions, &cursor) && !cursor.failed;
    }
    gt_bytes_free(&section);
    return sound;
}

void gt_definitions_reset(struct gt_definitions *definitions)
{
    for (unsigned i = 0; i < definitions->layout_count; i++) {
        free_layout((struct owned_layout *)definitions->layouts[i]);
        definitions->lane_counts[i] = 0;
        definitions->last_templates[i] = 0;
    }
    definitions->layout_count = definitions->word_count = 0;
    definitions->unpacked_size = 0;
    gt_string_list_clear(&definitions->strings);
    gt_string_list_clear(&definitions->templates);
    gt_bytes_clear(&definitions->template_infos);
}

void gt_definitions_free(struct gt_definitions *definitions)
{
    gt_definitions_reset(definitions);
    gt_string_list_free(&definitions->strings);
    gt_string_list_free(&definitions->templates);
    gt_bytes_free(&definitions->template_infos);
}
