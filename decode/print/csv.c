/* One table for all kinds: a column for each field that any selected kind has. */
#include "decode/print/line.h"

enum {
    MAX_COLUMNS = 4096
};

static bool add_column(struct gt_line *line, const char *name)
{
    struct gt_string_set *columns = &line->csv_columns;
    if (gt_string_list_count(&columns->list) < MAX_COLUMNS)
        return gt_string_set_add(columns, name, strlen(name), NULL) != GT_NO_ID;
    line->csv_has_more = true;
    return true;
}

static bool add_columns_of(void *context, const struct gt_layout *layout)
{
    struct gt_line *line = context;
    if (!gt_filter_admits_layout(line->options->filter, layout))
        return true;
    for (unsigned i = 0; i < layout->field_count; i++)
        if (layout->fields[i].role != GT_ROLE_RESERVED && !add_column(line, layout->fields[i].name))
            return false;
    return !gt_layout_symbol(layout) || add_column(line, "demangled");
}

static bool find_columns(struct gt_line *line, const struct gt_trace *trace)
{
    struct gt_reader *reader = gt_reader_create(trace);
    bool fine = reader && gt_reader_visit_layouts(reader, add_columns_of, line);
    gt_reader_destroy(reader);
    return fine;
}

static const char *column_name(const struct gt_line *line, uint32_t index)
{
    return (const char *)gt_string_list_get(&line->csv_columns.list, index).data;
}

static bool begin(struct gt_line *line, struct gt_bytes *out)
{
    static const char *const leading[] = {"start", "end", "correlation_id", "name"};
    for (size_t i = 0; i < GT_COUNT(leading); i++)
        if (!add_column(line, leading[i]))
            return false;
    line->csv_has_more = line->options->follower && (!line->traces->finished || line->traces->set);
    for (size_t i = 0; i < line->trace_count; i++)
        if (!find_columns(line, &line->traces[i]))
            return false;
    gt_bytes_put_text(out, line->trace_count > 1 ? "kind,trace" : "kind");
    for (uint32_t i = 0; i < gt_string_list_count(&line->csv_columns.list); i++)
        gt_bytes_printf(out, ",%s", column_name(line, i));
    gt_bytes_put_text(out, line->csv_has_more ? ",more\n" : "\n");
    return true;
}

static void put_quoted_json(struct gt_bytes *out, struct gt_bytes *json)
{
    for (size_t i = 0; i < json->size; i++)
        gt_bytes_put(out, json->data[i] == '"' ? (const uint8_t *)"\"\"" : json->data + i,
                     1 + (json->data[i] == '"'));
    out->failed |= json->failed;
    gt_bytes_free(json);
}

static void render_more(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                        const uint8_t *record)
{
    struct gt_bytes json = {0};
    gt_put_value(&json, GT_SYNTAX_JSON, &line->reader->names, field, record);
    put_quoted_json(out, &json);
}

static void render_more_demangled(struct gt_line *line, struct gt_bytes *out,
                                  const struct gt_field *field, const uint8_t *record)
{
    struct gt_bytes json = {0};
    gt_put_string(&json, GT_SYNTAX_JSON, gt_names_demangled(&line->reader->names, field, record));
    put_quoted_json(out, &json);
}

static void compose_member(struct gt_line *line, const char *key, const struct gt_field *field,
                           gt_render *render, bool *any)
{
    if (!gt_line_has(line, field) ||
        gt_string_set_find(&line->csv_columns, key, strlen(key)) != GT_NO_ID)
        return;
    gt_bytes_printf(&line->text, "%s\"\"%s\"\":", *any ? "," : "\"{", key);
    gt_line_field(line, field, render);
    *any = true;
}

/* The fields that came after the header was printed, as a JSON object. */
static void compose_more(struct gt_line *line)
{
    const struct gt_layout *layout = line->group->layout;
    bool any = false;
    gt_line_text(line, ",");
    for (unsigned i = 0; i < layout->field_count; i++)
        compose_member(line, layout->fields[i].name, &layout->fields[i], render_more, &any);
    compose_member(line, "demangled", gt_layout_symbol(layout), render_more_demangled, &any);
    gt_line_text(line, any ? "}\"" : "");
}

static void compose(struct gt_line *line)
{
    const struct gt_layout *layout = line->group->layout;
    const struct gt_field *symbol = gt_layout_symbol(layout);
    uint16_t fields[MAX_COLUMNS]; /* by column: a field's index + 1 */
    uint32_t count = gt_string_list_count(&line->csv_columns.list);
    memset(fields, 0, count * sizeof(*fields));
    for (unsigned i = 0; i < layout->field_count; i++) {
        const char *name = layout->fields[i].name;
        uint32_t column = gt_string_set_find(&line->csv_columns, name, strlen(name));
        if (column != GT_NO_ID && gt_line_has(line, &layout->fields[i]))
            fields[column] = (uint16_t)(i + 1);
    }
    gt_line_text(line, layout->name);
    gt_line_trace_name(line, ",");
    for (uint32_t column = 0; column < count; column++) {
        gt_line_text(line, ",");
        if (fields[column])
            gt_line_field(line, &layout->fields[fields[column] - 1], gt_render_value);
        else if (gt_line_has(line, symbol) && !strcmp(column_name(line, column), "demangled"))
            gt_line_field(line, symbol, gt_render_demangled);
    }
    if (line->csv_has_more)
        compose_more(line);
    gt_line_text(line, "\n");
}

const struct gt_line_format gt_csv_format = {
    .syntax = GT_SYNTAX_CSV, .begin = begin, .compose = compose};
