#include "decode/print/line.h"

static void put_member(struct gt_line *line, const char *key, const struct gt_field *field,
                       gt_render *render)
{
    if (!gt_line_has(line, field))
        return;
    gt_bytes_printf(&line->text, ",\"%s\":", key);
    gt_line_field(line, field, render);
}

static void compose(struct gt_line *line)
{
    const struct gt_layout *layout = line->group->layout;
    gt_bytes_printf(&line->text, "{\"kind\":\"%s\"", layout->name);
    gt_line_trace_name(line, ",\"trace\":");
    for (unsigned i = 0; i < layout->field_count; i++)
        put_member(line, layout->fields[i].name, &layout->fields[i], gt_render_value);
    put_member(line, "demangled", gt_layout_symbol(layout), gt_render_demangled);
    gt_line_text(line, "}\n");
}

const struct gt_line_format gt_jsonl_format = {.syntax = GT_SYNTAX_JSON, .compose = compose};
