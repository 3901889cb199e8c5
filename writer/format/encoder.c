/* Splits each record into a template, which the segment stores once, and a row of values. */
#include <stdlib.h>

#include "writer/base/cpu.h"
#include "writer/format/encoder_state.h"
#include "writer/format/notes.h"

/* A segment ends at whichever comes first. They bound memory and the reach of damage. */
enum {
    SEGMENT_ROWS = 1 << 20,
    SEGMENT_CHUNKS = 256,
    SEGMENT_STRINGS = 1 << 17,
    SEGMENT_TABLE_BYTES = 4 << 20,
    /* Kernels' names and stacks come again, unlike ranges' names, so this much does not count. */
    SEGMENT_SYMBOL_BYTES = 12 << 20,
    CHUNK_VALUES = GT_MAX_CHUNK_VALUES / 2,
};

enum {
    PREFETCH_DISTANCE = 1024
};

struct gt_encoder *gt_encoder_create(gt_chunk_sink *sink, void *context)
{
    struct gt_encoder *encoder = calloc(1, sizeof(*encoder));
    if (!encoder)
        return NULL;
    encoder->sink = sink;
    encoder->sink_context = context;
    encoder->columns.zstd = ZSTD_createCCtx();
    if (encoder->columns.zstd)
        return encoder;
    free(encoder);
    return NULL;
}

void gt_encoder_destroy(struct gt_encoder *encoder)
{
    if (!encoder)
        return;
    for (size_t i = 0; i < GT_MAX_LAYOUTS && encoder->shapes[i]; i++) {
        gt_shape_free(encoder->shapes[i]);
        free(encoder->shapes[i]);
    }
    gt_string_set_free(&encoder->strings);
    gt_string_set_free(&encoder->templates);
    gt_string_set_free(&encoder->words);
    gt_new_definitions_free(&encoder->new_definitions);
    gt_bytes_free(&encoder->batch_lengths);
    gt_bytes_free(&encoder->shapes_by_kind);
    gt_bytes_free(&encoder->string_ids);
    gt_bytes_free(&encoder->payload);
    gt_bytes_free(&encoder->column);
    gt_column_scratch_free(&encoder->columns.scratch);
    ZSTD_freeCCtx(encoder->columns.zstd);
    free(encoder);
}

static void forget(struct gt_bytes *cache)
{
    if (cache->size)
        memset(cache->data, 0, cache->size);
}

GT_NOINLINE static void start_segment(struct gt_encoder *encoder)
{
    encoder->segment++;
    encoder->definition_chunks = 0;
    encoder->segment_rows = encoder->segment_chunks = encoder->segment_definition_bytes = 0;
    encoder->shape_count = encoder->symbol_bytes = 0;
    gt_string_set_clear(&encoder->strings);
    gt_string_set_clear(&encoder->templates);
    gt_string_set_clear(&encoder->words);
    gt_new_definitions_clear(&encoder->new_definitions);
    memset(encoder->guesses, 0, sizeof(encoder->guesses));
    forget(&encoder->shapes_by_kind);
    forget(&encoder->string_ids);
}

GT_NOINLINE void gt_encoder_flush(struct gt_encoder *encoder)
{
    if (!gt_encoder_write_chunk(encoder) || encoder->segment_rows >= SEGMENT_ROWS ||
        encoder->segment_chunks >= SEGMENT_CHUNKS)
        start_segment(encoder);
}

void gt_encoder_end_segment(struct gt_encoder *encoder)
{
    gt_encoder_write_chunk(encoder);
    start_segment(encoder);
}

static bool segment_is_full(const struct gt_encoder *encoder)
{
    return gt_string_list_count(&encoder->templates.list) == GT_MAX_TEMPLATES ||
           gt_string_list_count(&encoder->strings.list) >= SEGMENT_STRINGS ||
           encoder->strings.list.text.size >=
               SEGMENT_TABLE_BYTES + GT_MIN(encoder->symbol_bytes, SEGMENT_SYMBOL_BYTES) ||
           encoder->templates.list.text.size >= SEGMENT_TABLE_BYTES ||
           encoder->shape_count == GT_MAX_LAYOUTS;
}

GT_NOINLINE static struct gt_shape *shape_for(struct gt_encoder *encoder,
                                              const struct gt_layout *layout)
{
    for (unsigned i = 0; i < encoder->shape_count; i++)
        if (encoder->shapes[i]->layout == layout)
            return encoder->shapes[i];
    struct gt_shape **shape = &encoder->shapes[encoder->shape_count];
    if (!*shape)
        *shape = calloc(1, sizeof(**shape));
    if (!*shape)
        return NULL;
    gt_shape_start(*shape, layout, encoder->shape_count++);
    gt_define_layout(&encoder->new_definitions, layout);
    encoder->totals.activity |=
        layout->category != GT_CATEGORY_DESCRIPTION && layout->category != GT_CATEGORY_NOTE;
    return *shape;
}

static void define_word(struct gt_encoder *encoder, const struct gt_shape *shape, unsigned field,
                        uint64_t value)
{
    const char *name = gt_words_find(shape->layout->fields[field].words, value);
    uint64_t key[] = {shape->number, field, value};
    bool added = false;
    if (name && gt_string_set_add(&encoder->words, key, sizeof(key), &added) == GT_NO_ID)
        encoder->new_definitions.sections[GT_SECTION_WORDS].failed = true;
    if (added)
        gt_define_word(&encoder->new_definitions, shape->number, field,
                       (struct gt_word){value, name});
}

/* A file holds only the words that its records use. */
static void define_words_of(struct gt_encoder *encoder, const struct gt_shape *shape,
                            const uint8_t *template)
{
    for (unsigned i = 0; i < shape->layout->field_count; i++) {
        const struct gt_field *field = &shape->layout->fields[i];
        for (unsigned element = 0; field->words && element < GT_MAX(field->count, 1); element++) {
            uint64_t value = gt_field_element(field, template, element);
            if (field->type != GT_TYPE_FLAGS)
                define_word(encoder, shape, i, value);
            for (; field->type == GT_TYPE_FLAGS && value; value &= value - 1)
                define_word(encoder, shape, i, value & (0 - value));
        }
    }
}

/* Nothing looks at a column's values one by one, so its field gets all of its words. */
static void define_column_words(struct gt_encoder *encoder, const struct gt_shape *shape)
{
    for (unsigned i = 0; i < shape->layout->field_count; i++) {
        const struct gt_field *field = &shape->layout->fields[i];
        const uint8_t *mask = (const uint8_t *)shape->template_mask + field->offset;
        if (field->words && memchr(mask, 0, gt_field_extent(field)))
            for (size_t w = 0; w < field->words->count; w++)
                define_word(encoder, shape, i, field->words->items[w].value);
    }
}

static const uint8_t *template_bytes(const struct gt_encoder *encoder, uint32_t id)
{
    return encoder->templates.list.text.data + encoder->template_table[id].offset;
}

/* What must happen once the current record has been added. */
struct follow_up {
    bool check_limits;
    struct gt_shape *flooded;
};

GT_NOINLINE static uint32_t look_up_template(struct gt_encoder *encoder, struct gt_shape *shape,
                                             const uint8_t *record, struct follow_up *follow_up)
{
    uint64_t key[1 + GT_MAX_RECORD_BYTES / 8];
    key[0] = shape->number;
    gt_shape_blank(shape, record, key + 1);
    struct gt_view template = {(const uint8_t *)(key + 1), shape->layout->size};
    bool added;
    uint32_t id =
        gt_string_set_add(&encoder->templates, key, GT_TEMPLATE_PREFIX + template.size, &added);
    if (!added)
        return id;

    uint32_t lane = gt_shape_lane(shape, template.data);
    if (lane == GT_NO_ID)
        return GT_NO_ID;
    const uint8_t *stored = gt_string_list_get(&encoder->templates.list, id).data;
    encoder->template_table[id] = (struct gt_encoder_template){
        (uint32_t)(stored - encoder->templates.list.text.data) + GT_TEMPLATE_PREFIX,
        {shape->number, (uint16_t)lane}};
    gt_define_template(&encoder->new_definitions, shape->number, lane, template,
                       shape->last_template ? template_bytes(encoder, shape->last_template - 1)
                                            : NULL);
    define_words_of(encoder, shape, template.data);
    if (!shape->last_template)
        define_column_words(encoder, shape);
    shape->last_template = id + 1;
    follow_up->check_limits = true;
    if (gt_shape_count_template(shape, (uint16_t)id))
        follow_up->flooded = shape;
    return id;
}

static inline bool matches(const struct gt_encoder *encoder, const struct gt_shape *shape,
                           const uint8_t *record, uint32_t id)
{
    if (encoder->template_table[id].info.layout != shape->number)
        return false;
    const uint8_t *template = template_bytes(encoder, id);
    uint64_t difference = 0;
    for (size_t i = 0, count = shape->word_count; i < count; i++)
        difference |=
            (gt_load(record + 8 * i, 8) & shape->template_mask[i]) ^ gt_load(template + 8 * i, 8);
    return !difference;
}

/* Programs loop, so the template that followed the same recent ones before spares most hashing. */
static inline uint32_t template_of(struct gt_encoder *encoder, struct gt_shape *shape,
                                   const uint8_t *record, struct follow_up *follow_up)
{
    /* Other kinds come at odd moments, and would spoil the guesses for the program's loop. */
    bool in_loop = shape->category == GT_CATEGORY_WORK || shape->category == GT_CATEGORY_CALL;
    uint64_t *history = in_loop ? &encoder->history : &shape->history;
    uint16_t *guess = &encoder->guesses[*history * GT_HASH_MULTIPLIER >> (64 - GT_GUESS_BITS)];
    uint32_t id = *guess - 1u;
    if (GT_UNLIKELY(!*guess || !matches(encoder, shape, record, id))) {
        id = look_up_template(encoder, shape, record, follow_up);
        *guess = (uint16_t)(id + 1);
    }
    *history = (*history << (in_loop ? 4 : 16)) + (id + 1) * GT_HASH_MULTIPLIER;
    return id;
}

GT_NOINLINE static uint32_t look_up_string(struct gt_encoder *encoder, const struct gt_shape *shape,
                                           const struct gt_field *field, struct gt_view string,
                                           struct follow_up *follow_up)
{
    bool added;
    uint32_t id = gt_string_set_add(&encoder->strings, string.data, string.size, &added);
    if (added) {
        gt_define_string(&encoder->new_definitions, string);
        if (shape->category == GT_CATEGORY_WORK || !strcmp(field->name, "stack"))
            encoder->symbol_bytes += string.size;
        follow_up->check_limits = true;
    }
    return id;
}

static inline bool renumber_strings(struct gt_encoder *encoder, const struct gt_shape *shape,
                                    const struct gt_batch *batch, uint8_t *record,
                                    struct follow_up *follow_up)
{
    for (unsigned i = 0; i < shape->pointer_count; i++) {
        const struct gt_field *field = shape->pointers[i];
        uint64_t local = gt_load(record + field->offset, 8);
        if (!local || !gt_field_present(shape->layout, field, record))
            continue;
        if (GT_UNLIKELY(!batch->strings || local > gt_string_list_count(batch->strings))) {
            gt_store(record + field->offset, 8, 0);
            continue;
        }
        uint32_t *known = &GT_ITEMS(&encoder->string_ids, uint32_t)[local - 1];
        if (GT_UNLIKELY(!*known)) {
            struct gt_view string = gt_string_list_get(batch->strings, (uint32_t)local - 1);
            *known = look_up_string(encoder, shape, field, string, follow_up) + 1;
            if (!*known)
                return false;
        }
        gt_store(record + field->offset, 8, *known);
    }
    return true;
}

static inline bool add_record(struct gt_encoder *encoder, struct gt_shape *shape,
                              const struct gt_batch *batch, uint8_t *record,
                              struct follow_up *follow_up)
{
    if (!renumber_strings(encoder, shape, batch, record, follow_up))
        return false;
    uint32_t id = template_of(encoder, shape, record, follow_up);
    size_t column_count = shape->column_count;
    uint64_t *values = gt_bytes_extend(&shape->values, column_count * sizeof(*values));
    if (id == GT_NO_ID || !values)
        return false;
    struct gt_row *row = gt_bytes_extend(&shape->rows, sizeof(*row));
    if (!row)
        return false;
    for (size_t i = 0; i < column_count; i++)
        values[i] = gt_load(record + shape->columns[i].offset, shape->columns[i].size);
    *row = (struct gt_row){(uint16_t)id, encoder->template_table[id].info.lane,
                           shape->category == GT_CATEGORY_CALL ? encoder->launched : 0};
    encoder->launched = shape->category == GT_CATEGORY_WORK ? (uint16_t)(id + 1) : 0;
    encoder->sequence_low[encoder->row_count] = (uint8_t)id;
    encoder->sequence_high[encoder->row_count++] = (uint8_t)(id >> 8);
    encoder->value_count += column_count;
    return true;
}

GT_NOINLINE static void act_on(struct gt_encoder *encoder, struct follow_up follow_up)
{
    if (segment_is_full(encoder)) {
        gt_encoder_end_segment(encoder);
    } else if (follow_up.flooded) {
        /* All rows of a group share its columns, so they change between chunks. */
        uint32_t segment = encoder->segment;
        gt_encoder_flush(encoder);
        if (encoder->segment == segment) {
            gt_shape_promote(follow_up.flooded, &encoder->templates.list);
            define_column_words(encoder, follow_up.flooded);
        }
    }
}

static uint64_t loss_noted_by(const struct gt_batch *batch, const uint8_t *record)
{
    if (batch->source != &gt_note_source || gt_record_kind(record) != GT_NOTE_LOSS)
        return 0;
    return gt_load(record + offsetof(struct gt_loss_note, count), 8);
}

static void add_batch(struct gt_encoder *encoder, const struct gt_batch *batch)
{
    size_t string_count = batch->strings ? gt_string_list_count(batch->strings) : 0;
    struct gt_shape **shapes =
        gt_bytes_zeroed(&encoder->shapes_by_kind, batch->source->kind_count * sizeof(void *));
    bool ready = gt_bytes_zeroed(&encoder->string_ids, string_count * sizeof(uint32_t)) && shapes;
    uint8_t *at = batch->data, *end = at + batch->size;
    for (const struct gt_layout *layout; (layout = gt_source_layout_at(batch->source, at, end));
         at += layout->size) {
        /* Another core wrote these bytes. */
        for (size_t line = 0; line < 4; line++)
            __builtin_prefetch(at + PREFETCH_DISTANCE + 64 * line, 1);
        if (GT_UNLIKELY(encoder->row_count == GT_MAX_CHUNK_RECORDS ||
                        encoder->value_count >= CHUNK_VALUES))
            gt_encoder_flush(encoder);
        struct gt_shape *shape = ready ? shapes[gt_record_kind(at)] : NULL;
        if (GT_UNLIKELY(!shape) && ready)
            shape = shapes[gt_record_kind(at)] = shape_for(encoder, layout);
        struct follow_up follow_up = {0};
        if (GT_UNLIKELY(!shape || !add_record(encoder, shape, batch, at, &follow_up))) {
            encoder->lost_to_memory +=
                layout->category == GT_CATEGORY_NOTE ? loss_noted_by(batch, at) : 1;
            gt_encoder_drop_chunk(encoder);
            start_segment(encoder);
            continue;
        }
        encoder->noted_lost += loss_noted_by(batch, at);
        if (GT_UNLIKELY(follow_up.check_limits)) {
            /* A batch's end is recorded with its last record, so before the chunk can close. */
            if (at + layout->size == end)
                gt_encoder_end_batch(encoder);
            act_on(encoder, follow_up);
        }
    }
    gt_encoder_end_batch(encoder);
}

GT_FOR_MODERN_CPU static void add_batch_fast(struct gt_encoder *encoder,
                                             const struct gt_batch *batch)
{
    add_batch(encoder, batch);
}

void gt_encoder_add(struct gt_encoder *encoder, const struct gt_batch *batch)
{
    (gt_cpu_is_modern() ? add_batch_fast : add_batch)(encoder, batch);
}

size_t gt_encoder_pending(const struct gt_encoder *encoder)
{
    return encoder->row_count;
}

struct gt_encoder_totals gt_encoder_totals(const struct gt_encoder *encoder)
{
    return encoder->totals;
}

uint64_t gt_encoder_take_lost(struct gt_encoder *encoder)
{
    uint64_t lost = encoder->lost_to_memory;
    encoder->lost_to_memory = 0;
    return lost;
}
