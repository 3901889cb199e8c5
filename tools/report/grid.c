#include "tools/report/grid.h"

#include <inttypes.h>

#include "decode/analysis/naming.h"
#include "tools/cli.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

enum {
    HELD_ROWS = 1000, /* widths come from this many, so that a listing can stream */
    COLUMN_GAP = 2,
    MIN_NAME_WIDTH = 12,
    GOOD_NAME_WIDTH = 32,
    UNLIMITED_PADDING = 60,
};

static void put_number(struct gt_bytes *out, enum gt_unit unit, struct gt_cell cell,
                       uint64_t origin)
{
    double real = cell.type == GT_CELL_REAL ? cell.real : (double)cell.whole;
    uint64_t whole = cell.type == GT_CELL_REAL ? (uint64_t)GT_MIN(real + 0.5, 1e19) : cell.whole;
    uint64_t since = gt_after(whole, origin);
    if (unit == GT_UNIT_TIME)
        gt_bytes_put_text(out, gt_show_duration(whole).text);
    else if (unit == GT_UNIT_MOMENT)
        gt_bytes_printf(out, "%" PRIu64 ".%06" PRIu64 " s", since / GT_SECOND,
                        since % GT_SECOND / GT_MICROSECOND);
    else if (unit == GT_UNIT_BYTES || unit == GT_UNIT_RATE)
        gt_bytes_printf(out, "%s%s", gt_show_size(whole).text, unit == GT_UNIT_RATE ? "/s" : "");
    else if (unit == GT_UNIT_PERCENT || cell.type == GT_CELL_REAL)
        gt_bytes_printf(out, "%.1f%s", real, unit == GT_UNIT_PERCENT ? "%" : "");
    else if (unit == GT_UNIT_COUNT)
        gt_bytes_put_text(out, gt_show_count(whole).text);
    else
        gt_put_decimal(out, whole);
}

static void hold(struct gt_printer *printer, enum gt_unit unit, struct gt_cell cell, bool compact)
{
    struct gt_bytes *text = &printer->scratch, name = {0};
    gt_bytes_clear(text);
    if (compact && (cell.type == GT_CELL_SYMBOL || cell.type == GT_CELL_LABEL)) {
        (cell.type == GT_CELL_SYMBOL ? gt_put_compact_name
                                     : gt_put_compact_label)(&name, cell.label->text);
        gt_put_plain_text(text, gt_view_of(&name));
    } else if (compact) {
        /* Empty: the cell has one form. */
    } else if (cell.type == GT_CELL_WHOLE || cell.type == GT_CELL_REAL) {
        put_number(text, unit, cell, printer->origin);
    } else if (cell.type != GT_CELL_EMPTY) {
        gt_put_plain_text(text, cell.type == GT_CELL_TEXT ? gt_view_of_text(cell.text)
                                                          : gt_label_view(cell.label));
    }
    gt_check_memory(!name.failed && !text->failed &&
                    gt_string_list_add(&printer->held, text->data, text->size) != GT_NO_ID);
    gt_bytes_free(&name);
}

static size_t held_rows(const struct gt_printer *printer)
{
    return gt_string_list_count(&printer->held) / 2 / GT_MAX(printer->column_count, 1);
}

static struct gt_view held_cell(const struct gt_printer *printer, size_t row, size_t column)
{
    uint32_t id = (uint32_t)(2 * (row * printer->column_count + column));
    struct gt_view compact = gt_string_list_get(&printer->held, id + 1);
    return printer->compact && compact.size ? compact : gt_string_list_get(&printer->held, id);
}

static struct gt_view title_of(const struct gt_heading *heading)
{
    return gt_view_of_text(heading->title ? heading->title : heading->key);
}

/* Takes as much of `text` as fits in `*width` cells, and sets that to the cells used. */
static struct gt_view fit(struct gt_view text, size_t *width)
{
    size_t size = 0, used = 0;
    for (; size < text.size; size++) {
        /* East Asian scripts and emoji, which these bytes lead, take two cells. */
        uint8_t byte = text.data[size];
        size_t cells = ((byte & 0xc0) != 0x80) + ((byte >= 0xe3 && byte <= 0xed) || byte == 0xf0);
        if (used + cells > *width)
            break;
        used += cells;
    }
    *width = used;
    return (struct gt_view){text.data, size};
}

static size_t width_of(struct gt_view text)
{
    size_t width = SIZE_MAX;
    fit(text, &width);
    return width;
}

/* A column that is left out gets width 0. */
static void measure(struct gt_printer *printer)
{
    for (size_t column = 0; column < printer->column_count; column++) {
        const struct gt_heading *heading = &printer->headings[column];
        size_t width = 0;
        for (size_t row = 0; row < held_rows(printer); row++)
            width = GT_MAX(width, width_of(held_cell(printer, row, column)));
        bool hidden = heading->spare == GT_DATA_ONLY || (!width && printer->rows < HELD_ROWS) ||
                      (printer->one_process && !strcmp(heading->key, "process")) ||
                      (heading->unit == GT_UNIT_PROSE && printer->format == GT_REPORT_TABLE);
        printer->widths[column] = hidden ? 0 : GT_MAX(width, title_of(heading).size);
    }
}

static size_t line_width(const struct gt_printer *printer, size_t name_cap)
{
    size_t total = 0;
    for (size_t i = 0; i < printer->column_count; i++) {
        size_t cap = printer->headings[i].unit == GT_UNIT_NAME ? name_cap : SIZE_MAX;
        total += printer->widths[i] ? GT_MIN(printer->widths[i], cap) + COLUMN_GAP : 0;
    }
    return gt_after(total, COLUMN_GAP);
}

static bool drop_a_column(struct gt_printer *printer)
{
    size_t *chosen = NULL;
    for (size_t i = 0, highest = 1; i < printer->column_count; i++) {
        if (printer->widths[i] && printer->headings[i].spare >= highest) {
            highest = printer->headings[i].spare;
            chosen = &printer->widths[i];
        }
    }
    if (chosen)
        *chosen = 0;
    return chosen;
}

static void lay_out(struct gt_printer *printer)
{
    measure(printer);
    if (!printer->width || line_width(printer, SIZE_MAX) <= printer->width)
        return;
    printer->compact = !printer->whole_names;
    measure(printer);
    while (line_width(printer, GOOD_NAME_WIDTH) > printer->width && drop_a_column(printer))
        continue;
    size_t cap = printer->width;
    while (cap > MIN_NAME_WIDTH && line_width(printer, cap) > printer->width)
        cap--;
    for (size_t i = 0; i < printer->column_count; i++)
        if (printer->headings[i].unit == GT_UNIT_NAME)
            printer->widths[i] = GT_MIN(printer->widths[i], cap);
}

static void pad(struct gt_bytes *out, size_t count)
{
    void *room = gt_bytes_extend(out, count);
    if (room)
        memset(room, ' ', count);
}

static void put_markdown(struct gt_bytes *out, struct gt_view text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("\\`*_[]<>|&~#$!@", text.data[i]))
            gt_bytes_put_byte(out, '\\');
        gt_bytes_put_byte(out, text.data[i]);
    }
}

static void put_cell(struct gt_printer *printer, size_t column, struct gt_view text)
{
    struct gt_bytes *out = &printer->out;
    enum gt_unit unit = printer->headings[column].unit;
    size_t room = printer->widths[column], width = width_of(text);
    if (printer->format == GT_REPORT_MARKDOWN) {
        gt_bytes_put_text(out, "| ");
        put_markdown(out, text);
        gt_bytes_put_byte(out, ' ');
        return;
    }
    bool cut = printer->width && unit == GT_UNIT_NAME && width > room && room > 3;
    if (cut) {
        width = room - 3;
        text = fit(text, &width);
        width += 3;
    }
    size_t spare = gt_after(printer->width ? room : GT_MIN(room, UNLIMITED_PADDING), width);
    pad(out, unit < GT_UNIT_WORD ? spare : 0);
    gt_bytes_put(out, text.data, text.size);
    gt_bytes_put_text(out, cut ? "..." : "");
    pad(out, COLUMN_GAP + (unit < GT_UNIT_WORD ? 0 : spare));
}

static void end_line(struct gt_printer *printer)
{
    struct gt_bytes *out = &printer->out;
    while (printer->format == GT_REPORT_TABLE && out->size && out->data[out->size - 1] == ' ')
        out->size--;
    gt_bytes_put_text(out, printer->format == GT_REPORT_MARKDOWN ? "|\n" : "\n");
}

static void put_wrapped(struct gt_printer *printer, struct gt_view text, size_t indent)
{
    while (text.size) {
        size_t width = printer->width ? GT_MAX(gt_after(printer->width, indent), 2) : SIZE_MAX;
        size_t size = fit(text, &width).size;
        const uint8_t *space = size < text.size ? memrchr(text.data, ' ', size + 1) : NULL;
        size = space ? (size_t)(space - text.data) + 1 : size;
        pad(&printer->out, indent);
        gt_bytes_put(&printer->out, text.data, size);
        end_line(printer);
        text = (struct gt_view){text.data + size, text.size - size};
    }
}

static void put_headings(struct gt_printer *printer)
{
    bool markdown = printer->format == GT_REPORT_MARKDOWN;
    gt_bytes_put_text(&printer->out, printer->has_output ? "\n" : "");
    if (printer->title)
        gt_bytes_printf(&printer->out, markdown ? "### %s\n\n" : "%s\n", printer->title);
    for (size_t i = 0; i < printer->column_count; i++)
        if (printer->widths[i])
            put_cell(printer, i, title_of(&printer->headings[i]));
    end_line(printer);
    for (size_t i = 0; markdown && i < printer->column_count; i++)
        if (printer->widths[i])
            gt_bytes_put_text(&printer->out,
                              printer->headings[i].unit < GT_UNIT_WORD ? "|--:" : "|---");
    if (markdown)
        end_line(printer);
    printer->has_output = true;
}

void gt_grid_end(struct gt_printer *printer)
{
    if (!printer->laid_out && held_rows(printer)) {
        lay_out(printer);
        put_headings(printer);
        printer->laid_out = true;
    }
    for (size_t row = 0; row < held_rows(printer); row++) {
        for (size_t i = 0; i < printer->column_count; i++)
            if (printer->widths[i])
                put_cell(printer, i, held_cell(printer, row, i));
        end_line(printer);
        for (size_t i = 0; printer->format == GT_REPORT_TABLE && i < printer->column_count; i++)
            if (printer->headings[i].unit == GT_UNIT_PROSE)
                put_wrapped(printer, held_cell(printer, row, i), 4);
    }
    gt_string_list_clear(&printer->held);
}

void gt_grid_row(struct gt_printer *printer, const struct gt_cell *cells)
{
    for (size_t i = 0; i < printer->column_count; i++) {
        const struct gt_heading *heading = &printer->headings[i];
        bool shown = !printer->laid_out || printer->widths[i] || heading->unit == GT_UNIT_PROSE;
        hold(printer, heading->unit, shown ? cells[i] : GT_EMPTY, false);
        hold(printer, heading->unit, shown && printer->width ? cells[i] : GT_EMPTY, true);
    }
    if (printer->laid_out || held_rows(printer) == HELD_ROWS)
        gt_grid_end(printer);
}

void gt_grid_paragraph(struct gt_printer *printer, struct gt_view text)
{
    gt_bytes_clear(&printer->scratch);
    gt_put_plain_text(&printer->scratch, text);
    if (printer->format == GT_REPORT_MARKDOWN) {
        gt_bytes_put_text(&printer->out, printer->has_output ? "\n" : "");
        put_markdown(&printer->out, gt_view_of(&printer->scratch));
        gt_bytes_put_byte(&printer->out, '\n');
    } else {
        put_wrapped(printer, gt_view_of(&printer->scratch), 0);
    }
    printer->has_output = true;
}
