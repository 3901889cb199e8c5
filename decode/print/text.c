/* Aligned lines for a person: when, how long, what and where, then the fields that matter most. */
#include "decode/print/line.h"

#include "decode/numbers.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

enum {
    START_WIDTH = 14,
    DURATION_WIDTH = 13,
    KIND_WIDTH = 17,
    PLACE_WIDTH = 17,
    ID_WIDTH = 9
};

/* Of GPU work and calls, only these are shown unless all fields are asked for. */
static const char *const main_fields[] = {
    "bytes",    "source_bytes", "copy_kind",     "src_kind",
    "dst_kind", "memory_kind",  "src_device_id", "dst_device_id",
    "graph_id", "return_value", "result",        "registers_per_thread",
};

static void put_spaces(struct gt_bytes *out, size_t width, size_t used)
{
    size_t count = gt_after(width, used);
    void *room = gt_bytes_extend(out, count);
    if (room)
        memset(room, ' ', count);
}

static void put_right(struct gt_bytes *out, size_t width, const void *text, size_t size)
{
    put_spaces(out, width, size);
    gt_bytes_put(out, text, size);
}

static void put_time(const struct gt_line *line, struct gt_bytes *out, size_t width, uint64_t time)
{
    uint64_t origin = line->reader->trace->index.time.first;
    uint64_t distance = gt_distance(time, origin);
    uint8_t text[2 * GT_DECIMAL_MAX + 2] = "-", *end = text + 1;
    if (time) {
        uint8_t *point = gt_write_decimal(text + (time < origin), distance / GT_SECOND);
        /* The added 1 keeps the fraction's leading zeros, and makes room for the point. */
        end = gt_write_decimal(point, GT_SECOND + distance % GT_SECOND);
        *point = '.';
    }
    put_right(out, width, text, (size_t)(end - text));
}

static void render_start(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                         const uint8_t *record)
{
    put_time(line, out, START_WIDTH, gt_field_value(field, record));
}

/* In microseconds, exactly, so that the column compares at a glance. */
static void render_duration(struct gt_line *line, struct gt_bytes *out,
                            const struct gt_field *field, const uint8_t *record)
{
    const struct gt_field *start_field = gt_layout_find_role(line->group->layout, GT_ROLE_START);
    uint64_t start = gt_field_value(start_field, record), end = gt_field_value(field, record);
    uint8_t text[2 * GT_DECIMAL_MAX + 2] = "?", *stop = text + 1;
    if (gt_times_are_believable(start, end)) {
        uint8_t *point = gt_write_decimal(text, (end - start) / GT_MICROSECOND);
        stop = gt_write_decimal(point, GT_MICROSECOND + (end - start) % GT_MICROSECOND);
        *point = '.';
    }
    put_right(out, DURATION_WIDTH, text, (size_t)(stop - text));
}

static void render_id(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                      const uint8_t *record)
{
    uint8_t text[GT_DECIMAL_MAX];
    uint8_t *end = gt_write_decimal(text, gt_field_value(field, record));
    put_right(out, ID_WIDTH, text, (size_t)(end - text));
}

static void render_detail(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                          const uint8_t *record)
{
    static const uint8_t zeros[GT_MAX_RECORD_BYTES];
    uint64_t value = gt_field_value(field, record);
    bool is_zero = field->count
                       ? !memcmp(record + field->offset, zeros, gt_field_extent(field))
                       : !value && (field->type != GT_TYPE_ENUM || !strcmp(field->name, "result"));
    if (is_zero && !line->options->all_fields)
        return;
    gt_bytes_put_text(out, "  ");
    gt_bytes_put_text(out, field->name);
    gt_bytes_put_byte(out, '=');
    if (field->role == GT_ROLE_TIME)
        put_time(line, out, 0, value);
    else
        gt_render_value(line, out, field, record);
}

static const struct gt_field *field_named(struct gt_line *line, const char *name)
{
    const struct gt_field *field = gt_layout_find(line->group->layout, name);
    return gt_line_has(line, field) ? field : NULL;
}

static void put_labelled(struct gt_line *line, const char *label, const struct gt_field *field)
{
    if (!field)
        return;
    gt_line_text(line, label);
    gt_line_field(line, field, gt_render_value);
}

static void compose_place(struct gt_line *line)
{
    const struct gt_field *device = field_named(line, "device_id");
    const struct gt_field *stream = field_named(line, "stream_id");
    size_t began = line->text.size;
    put_labelled(line, "gpu ", device);
    put_labelled(line, device ? " stream " : "stream ", stream);
    if (!device && !stream)
        put_labelled(line, "thread ", field_named(line, "thread_id"));
    put_spaces(&line->text, PLACE_WIDTH, line->text.size - began);
}

static void compose_dimensions(struct gt_line *line, const char *name)
{
    for (const char *axis = "xyz"; *axis; axis++) {
        char field[16], label[16];
        snprintf(field, sizeof(field), "%s_%c", name, *axis);
        snprintf(label, sizeof(label), "  %s=", name);
        put_labelled(line, *axis == 'x' ? label : "x", field_named(line, field));
    }
}

static bool is_detail(const struct gt_line *line, const struct gt_field *field)
{
    uint8_t category = line->group->layout->category;
    if (field->role == GT_ROLE_START || field->role == GT_ROLE_END ||
        field == gt_layout_find_role(line->group->layout, GT_ROLE_CORRELATION) ||
        !strcmp(field->name, "name"))
        return false;
    if (line->options->all_fields || (category != GT_CATEGORY_WORK && category != GT_CATEGORY_CALL))
        return true;
    for (size_t i = 0; i < GT_COUNT(main_fields); i++)
        if (!strcmp(field->name, main_fields[i]))
            return true;
    return false;
}

static void compose_column(struct gt_line *line, const struct gt_field *field, gt_render *render,
                           size_t width)
{
    if (gt_line_has(line, field))
        gt_line_field(line, field, render);
    else
        put_spaces(&line->text, width, 0);
}

static void compose(struct gt_line *line)
{
    const struct gt_layout *layout = line->group->layout;
    const struct gt_field *start = gt_layout_find_role(layout, GT_ROLE_START);
    const struct gt_field *name = field_named(line, "name");
    compose_column(line, start, render_start, START_WIDTH);
    gt_line_text(line, " ");
    compose_column(line, start ? gt_layout_find_role(layout, GT_ROLE_END) : NULL, render_duration,
                   DURATION_WIDTH);
    gt_bytes_printf(&line->text, "  %-*s  ", KIND_WIDTH, layout->name);
    compose_place(line);
    gt_line_text(line, " ");
    compose_column(line, gt_layout_find_role(layout, GT_ROLE_CORRELATION), render_id, ID_WIDTH);
    if (name) {
        gt_line_text(line, "  ");
        gt_line_field(line, name, gt_layout_symbol(layout) ? gt_render_demangled : gt_render_value);
    }
    if (!line->options->all_fields) {
        compose_dimensions(line, "grid");
        compose_dimensions(line, "block");
    }
    for (unsigned i = 0; i < layout->field_count; i++)
        if (is_detail(line, &layout->fields[i]) && gt_line_has(line, &layout->fields[i]))
            gt_line_field(line, &layout->fields[i], render_detail);
    gt_line_trace_name(line, "  trace=");
    gt_line_text(line, "\n");
}

static bool begin(struct gt_line *line, struct gt_bytes *out)
{
    gt_bytes_printf(out, "%*s %*s  %-*s  %-*s %*s  %s\n", START_WIDTH, "START (s)", DURATION_WIDTH,
                    "DURATION (us)", KIND_WIDTH, "KIND", PLACE_WIDTH, "WHERE", ID_WIDTH, "CORR ID",
                    "WHAT");
    return true;
}

const struct gt_line_format gt_text_format = {
    .syntax = GT_SYNTAX_PLAIN, .in_time_order = true, .begin = begin, .compose = compose};
