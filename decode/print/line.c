#include "decode/print/line.h"

#include "writer/base/cpu.h"
#include "writer/base/hash.h"

enum {
    MAX_CACHED_BYTES = 16 << 20,
    SHORT_TEXT = 32,
    NO_COLUMN = UINT16_MAX
};

/* Constant text, then a hole unless it is the plan's last piece. */
struct piece {
    uint32_t text_offset, text_size;
    uint16_t column; /* for a plain number that is exactly a column */
    uint64_t largest_plain;
    const struct gt_field *field;
    gt_render *render;
};

struct plan {
    uint32_t first_piece, piece_count;
};

void gt_render_value(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                     const uint8_t *record)
{
    gt_put_value(out, line->format->syntax, &line->reader->names, field, record);
}

void gt_render_demangled(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                         const uint8_t *record)
{
    gt_put_string(out, line->format->syntax,
                  gt_names_demangled(&line->reader->names, field, record));
}

void gt_line_text(struct gt_line *line, const char *text)
{
    gt_bytes_put_text(&line->text, text);
}

void gt_line_trace_name(struct gt_line *line, const char *lead)
{
    if (line->trace_count == 1)
        return;
    gt_line_text(line, lead);
    gt_put_string(&line->text, line->format->syntax,
                  gt_view_of_text(basename(line->reader->trace->path)));
}

static void end_piece(struct gt_line *line, struct piece piece)
{
    piece.text_offset = (uint32_t)line->text_planned;
    piece.text_size = (uint32_t)(line->text.size - line->text_planned);
    line->text_planned = line->text.size;
    gt_bytes_put(&line->pieces, &piece, sizeof(piece));
}

static uint16_t plain_number_column(const struct gt_group *group, const struct gt_field *field,
                                    gt_render *render)
{
    const uint64_t *values = gt_group_values(group, field);
    if (render == gt_render_value && (field->type == GT_TYPE_UINT || field->type == GT_TYPE_INT))
        for (unsigned i = 0; i < group->column_count; i++)
            if (group->columns[i].values == values)
                return (uint16_t)i;
    return NO_COLUMN;
}

/* Each of a record's fields could name the same huge string. */
static bool has_room(struct gt_line *line, size_t used)
{
    line->too_long |= used > GT_MAX_LINE_BYTES;
    return !line->too_long;
}

void gt_line_field(struct gt_line *line, const struct gt_field *field, gt_render *render)
{
    if (gt_group_field_varies(line->group, field))
        end_piece(line, (struct piece){.column = plain_number_column(line->group, field, render),
                                       .largest_plain = UINT64_MAX >> (65 - 8 * field->size),
                                       .field = field,
                                       .render = render});
    else if (has_room(line, line->text.size - line->text_of_line))
        render(line, &line->text, field, line->record);
}

bool gt_line_has(struct gt_line *line, const struct gt_field *field)
{
    const struct gt_layout *layout = line->group->layout;
    if (!field || field->role == GT_ROLE_RESERVED)
        return false;
    if (field->selector)
        line->selector_varies |=
            gt_group_field_varies(line->group, &layout->fields[field->selector - 1]);
    return gt_field_present(layout, field, line->record);
}

static void forget_plans(struct gt_line *line)
{
    if (line->plans.size)
        memset(line->plans.data, 0, line->plans.size);
    gt_bytes_clear(&line->pieces);
    gt_bytes_clear(&line->text);
    line->text_planned = 0;
}

bool gt_line_prepare(struct gt_line *line, const struct gt_group *group)
{
    uint64_t hash = 1;
    for (unsigned i = 0; i < group->column_count; i++)
        hash = gt_hash(&group->columns[i].column, sizeof(struct gt_column), hash);
    if (line->generation != line->reader->generation ||
        line->column_hashes[group->layout_number] != hash)
        forget_plans(line);
    line->generation = line->reader->generation;
    line->column_hashes[group->layout_number] = hash;
    return gt_bytes_cover(&line->plans, group->rows.template_count * sizeof(struct plan));
}

[[gnu::noinline]] static struct plan compose(struct gt_line *line, size_t row)
{
    if (line->text.size + line->pieces.size > MAX_CACHED_BYTES)
        forget_plans(line);
    gt_group_rebuild(&line->reader->block, line->group, row, line->record);
    size_t first = GT_ITEM_COUNT(&line->pieces, struct piece);
    line->selector_varies = false;
    line->text_of_line = line->text.size;
    line->format->compose(line);
    end_piece(line, (struct piece){.column = NO_COLUMN});
    if (!gt_bytes_reserve(&line->text, SHORT_TEXT) || line->text.failed || line->pieces.failed ||
        line->too_long)
        return (struct plan){0};
    struct plan plan = {first, GT_ITEM_COUNT(&line->pieces, struct piece) - first};
    if (!line->selector_varies)
        GT_ITEMS(&line->plans, struct plan)[line->group->rows.items[row].template] = plan;
    return plan;
}

/* Both sides have SHORT_TEXT bytes to spare, which saves most pieces a call. */
static inline uint8_t *copy_text(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= SHORT_TEXT)
        memcpy(to, from, SHORT_TEXT);
    else
        memcpy(to, from, size);
    return to + size;
}

static inline void write_two_digits(uint8_t *to, uint32_t value)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    memcpy(to, pairs + (size_t)2 * value, 2);
}

/* Neighbouring timestamps share all but their last eight digits. */
static inline uint8_t *write_number(struct gt_leading_digits *leading, uint8_t *to, uint64_t value)
{
    const uint64_t split = 100000000;
    if (value < split)
        return gt_write_decimal(to, value);
    if (GT_UNLIKELY(value - leading->base >= split || value < leading->base)) {
        leading->base = value / split * split;
        leading->size = (size_t)(gt_write_decimal(leading->text, value / split) - leading->text);
    }
    memcpy(to, leading->text, 16);
    to += leading->size;
    uint32_t rest = (uint32_t)(value - leading->base), high = rest / 10000, low = rest % 10000;
    write_two_digits(to, high / 100);
    write_two_digits(to + 2, high % 100);
    write_two_digits(to + 4, low / 100);
    write_two_digits(to + 6, low % 100);
    return to + 8;
}

static inline void print(struct gt_line *line, const struct gt_group *group, size_t row,
                         struct gt_bytes *out)
{
    line->group = group;
    struct plan plan = GT_ITEMS(&line->plans, struct plan)[group->rows.items[row].template];
    if (GT_UNLIKELY(!plan.piece_count))
        plan = compose(line, row);
    out->failed |= !plan.piece_count;
    bool rebuilt = false;
    size_t began = out->size;
    for (uint32_t i = 0; i < plan.piece_count; i++) {
        const struct piece *piece = &GT_ITEMS(&line->pieces, struct piece)[plan.first_piece + i];
        uint8_t *at = gt_bytes_reserve(out, piece->text_size + SHORT_TEXT);
        if (!at)
            return;
        at = copy_text(at, line->text.data + piece->text_offset, piece->text_size);
        /* A set top bit may be a sign, which the general path handles. */
        uint64_t value =
            piece->column != NO_COLUMN ? group->columns[piece->column].values[row] : UINT64_MAX;
        bool plain = value <= piece->largest_plain;
        out->size = (size_t)((plain ? write_number(&line->leading, at, value) : at) - out->data);
        if (plain || !piece->render || !has_room(line, out->size - began))
            continue;
        if (!rebuilt)
            gt_group_rebuild(&line->reader->block, group, row, line->record);
        rebuilt = true;
        piece->render(line, out, piece->field, line->record);
    }
}

GT_FOR_MODERN_CPU static void print_on_modern_cpu(struct gt_line *line,
                                                  const struct gt_group *group, size_t row,
                                                  struct gt_bytes *out)
{
    print(line, group, row, out);
}

void gt_line_print(struct gt_line *line, const struct gt_group *group, size_t row,
                   struct gt_bytes *out)
{
    (gt_cpu_is_modern() ? print_on_modern_cpu : print)(line, group, row, out);
}

void gt_line_free(struct gt_line *line)
{
    gt_string_set_free(&line->csv_columns);
    gt_bytes_free(&line->plans);
    gt_bytes_free(&line->pieces);
    gt_bytes_free(&line->text);
}
