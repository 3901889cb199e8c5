#include "tools/report/table.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "tools/cli.h"
#include "tools/progress.h"
#include "tools/report/grid.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

#define WRITE_SIZE GT_KIB(128)

static void write_out(struct gt_printer *printer)
{
    struct gt_bytes *out = &printer->out;
    gt_check_memory(!out->failed);
    gt_progress_yield();
    if (out->size && fwrite(out->data, out->size, 1, stdout) != 1)
        gt_die("cannot write the output: %s", strerror(errno));
    out->size = 0;
}

static void put_text(const struct gt_printer *printer, struct gt_bytes *out, struct gt_view text)
{
    if (printer->format == GT_REPORT_JSON)
        gt_put_json_string(out, text);
    else
        gt_put_csv_text(out, text);
}

static uint32_t keep_scratch(struct gt_printer *printer)
{
    uint32_t id =
        gt_string_list_add(&printer->escaped, printer->scratch.data, printer->scratch.size);
    gt_check_memory(id != GT_NO_ID && !printer->scratch.failed);
    return id;
}

GT_NOINLINE static uint32_t escape_label(struct gt_printer *printer, const struct gt_label *label)
{
    gt_check_memory(gt_bytes_cover(&printer->escaped_ids, (label->id + 1) * sizeof(uint32_t)));
    gt_bytes_clear(&printer->scratch);
    put_text(printer, &printer->scratch, gt_label_view(label));
    uint32_t id = keep_scratch(printer);
    GT_ITEMS(&printer->escaped_ids, uint32_t)[label->id] = id + 1;
    return id;
}

/* Listings repeat a few long names, so each is escaped once. */
static inline uint32_t escaped_label(struct gt_printer *printer, const struct gt_label *label)
{
    const uint32_t *ids = GT_ITEMS(&printer->escaped_ids, uint32_t);
    bool known = label->id < GT_ITEM_COUNT(&printer->escaped_ids, uint32_t) && ids[label->id];
    return known ? ids[label->id] - 1 : escape_label(printer, label);
}

static void put_value(struct gt_printer *printer, struct gt_cell cell)
{
    if (cell.type == GT_CELL_WHOLE)
        gt_put_decimal(&printer->out, cell.whole);
    else if (cell.type == GT_CELL_REAL)
        gt_put_tenths(&printer->out, cell.real);
    else if (cell.type == GT_CELL_TEXT)
        put_text(printer, &printer->out, gt_view_of_text(cell.text));
    else if (cell.type != GT_CELL_EMPTY)
        put_text(printer, &printer->out, gt_label_view(cell.label));
    else if (printer->format == GT_REPORT_JSON)
        gt_bytes_put_text(&printer->out, "null");
}

/* False unless the format is JSON. */
static bool put_member(struct gt_printer *printer, const char *key)
{
    if (printer->format != GT_REPORT_JSON)
        return false;
    gt_bytes_printf(&printer->out, "%s\n  \"%s\": ", printer->has_output ? "," : "{", key);
    printer->has_output = true;
    return true;
}

void gt_print_fact(struct gt_printer *printer, const char *key, struct gt_cell value)
{
    if (put_member(printer, key))
        put_value(printer, value);
}

void gt_print_flag(struct gt_printer *printer, const char *key, bool value)
{
    if (put_member(printer, key))
        gt_bytes_put_text(&printer->out, value ? "true" : "false");
}

void gt_print_note(struct gt_printer *printer, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    gt_check_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    gt_progress_yield();
    if (gt_is_for_people(printer))
        gt_grid_paragraph(printer, gt_view_of_text(text));
    else
        gt_say("%s", text);
    free(text);
}

void gt_table_begin(struct gt_printer *printer, const char *key, const char *title,
                    const struct gt_heading *headings)
{
    printer->headings = headings;
    printer->title = title;
    printer->rows = printer->column_count = 0;
    printer->compact = printer->laid_out = false;
    gt_string_list_clear(&printer->escaped);
    gt_bytes_clear(&printer->escaped_ids);
    bool csv = printer->format == GT_REPORT_CSV;
    if (put_member(printer, key))
        gt_bytes_put_byte(&printer->out, '[');
    for (const struct gt_heading *heading = headings; heading->key; heading++) {
        bool first = !printer->column_count++;
        if (csv)
            gt_bytes_printf(&printer->out, "%s%s%s", first && printer->has_output ? "\n" : "",
                            heading->key, heading[1].key ? "," : "\n");
        gt_bytes_clear(&printer->scratch);
        gt_bytes_printf(&printer->scratch, "%s\"%s\": ", first ? "\n    {" : " ", heading->key);
        keep_scratch(printer);
    }
    printer->has_output |= csv;
}

static inline uint8_t *write_word(uint8_t *at, const char *word, bool quoted)
{
    *at = '"';
    at += quoted;
    for (size_t i = 0; i < GT_MAX_WORD && word[i]; i++)
        *at++ = (uint8_t)word[i];
    *at = '"';
    return at + quoted;
}

/* Room for a text, and then for a whole row of numbers and words. */
static inline uint8_t *make_room(struct gt_bytes *out, size_t text_size)
{
    size_t size = text_size + GT_MAX_TABLE_COLUMNS * (GT_MAX_WORD + sizeof("\"\","));
    uint8_t *at = gt_bytes_reserve(out, size);
    gt_check_memory(at);
    return at;
}

static inline uint8_t *write_kept(struct gt_printer *printer, const uint8_t *at, uint32_t id)
{
    struct gt_view text = gt_string_list_get(&printer->escaped, id);
    printer->out.size = (size_t)(at - printer->out.data);
    return mempcpy(make_room(&printer->out, text.size), text.data, text.size);
}

/* Numbers, words and labels make up most of a listing, so they are written in place. */
[[gnu::always_inline]] static inline void put_row(struct gt_printer *printer,
                                                  const struct gt_cell *cells, bool json)
{
    struct gt_bytes *out = &printer->out;
    uint8_t *at = make_room(out, 0);
    for (uint32_t i = 0, count = (uint32_t)printer->column_count; i < count; i++) {
        const struct gt_cell *cell = &cells[i];
        if (json)
            at = write_kept(printer, at, i);
        if (cell->type == GT_CELL_WHOLE) {
            at = gt_write_decimal(at, cell->whole);
        } else if (cell->type == GT_CELL_TEXT && printer->headings[i].unit == GT_UNIT_WORD) {
            at = write_word(at, cell->text, json);
        } else if (cell->type == GT_CELL_LABEL || cell->type == GT_CELL_SYMBOL) {
            at = write_kept(printer, at, escaped_label(printer, cell->label));
        } else if (cell->type != GT_CELL_EMPTY || json) {
            out->size = (size_t)(at - out->data);
            put_value(printer, *cell);
            at = make_room(out, 0);
        }
        *at++ = ',';
    }
    at[-1] = json ? '}' : '\n';
    out->size = (size_t)(at - out->data);
}

void gt_table_row(struct gt_printer *printer, const struct gt_cell *cells)
{
    if (++printer->rows > printer->limit && printer->limit)
        return;
    if (printer->row_sink) {
        printer->row_sink(printer->sink_context, cells);
    } else if (gt_is_for_people(printer)) {
        gt_grid_row(printer, cells);
    } else if (printer->format == GT_REPORT_CSV) {
        put_row(printer, cells, false);
    } else {
        if (printer->rows > 1)
            gt_bytes_put_byte(&printer->out, ',');
        put_row(printer, cells, true);
    }
    if (printer->out.size >= WRITE_SIZE)
        write_out(printer);
}

uint64_t gt_table_end(struct gt_printer *printer)
{
    if (printer->format == GT_REPORT_JSON)
        gt_bytes_put_text(&printer->out, printer->rows ? "\n  ]" : "]");
    if (!gt_is_for_people(printer))
        return printer->rows;
    gt_grid_end(printer);
    if (printer->limit && printer->rows > printer->limit && !printer->title)
        gt_print_note(printer, "... and %s more; --limit 0 shows all",
                      gt_show_count(printer->rows - printer->limit).text);
    return printer->rows;
}

void gt_printer_finish(struct gt_printer *printer)
{
    if (printer->format == GT_REPORT_JSON)
        gt_bytes_put_text(&printer->out, "\n}\n");
    gt_progress_yield();
    gt_print_and_free(&printer->out);
    gt_bytes_free(&printer->scratch);
    gt_bytes_free(&printer->escaped_ids);
    gt_string_list_free(&printer->escaped);
    gt_string_list_free(&printer->held);
}
