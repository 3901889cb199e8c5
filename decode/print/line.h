/* Most of a record's line is the same for every record of its template. So a format composes the
 * line once per template, with holes for the fields that vary, and each record only fills those. */
#pragma once

#include "decode/print/print.h"
#include "decode/print/value.h"
#include "writer/base/text.h"

/* A field that a printer adds to a layout may lie here, where every record reads as zero. */
enum {
    GT_ZERO_OFFSET = GT_MAX_RECORD_BYTES
};

struct gt_line;

/* Appends text that depends on `field` of `record`. */
typedef void gt_render(struct gt_line *line, struct gt_bytes *out, const struct gt_field *field,
                       const uint8_t *record);

struct gt_line_format {
    enum gt_syntax syntax;
    bool in_time_order;
    /* Optional: appends what precedes the records. False when memory runs out. */
    bool (*begin)(struct gt_line *line, struct gt_bytes *out);
    /* Describes the line of `line->record`, with gt_line_text and gt_line_field. */
    void (*compose)(struct gt_line *line);
};

extern const struct gt_line_format gt_text_format, gt_jsonl_format, gt_csv_format;

struct gt_line {
    const struct gt_line_format *format;
    const struct gt_print_options *options;
    const struct gt_trace *traces; /* all that are printed */
    size_t trace_count;
    struct gt_reader *reader;
    struct gt_string_set csv_columns;
    bool csv_has_more; /* a last column takes the fields that have none of their own */

    /* The record being composed or filled in. */
    const struct gt_group *group;
    alignas(8) uint8_t record[GT_ZERO_OFFSET + 8];

    uint64_t generation;
    uint64_t column_hashes[GT_MAX_LAYOUTS];
    struct gt_bytes plans;  /* struct plan, by template */
    struct gt_bytes pieces; /* struct piece */
    struct gt_bytes text;
    size_t text_planned, text_of_line;
    bool selector_varies;
    bool too_long; /* a line passed GT_MAX_LINE_BYTES, and was left incomplete */

    struct gt_leading_digits {
        uint64_t base;
        size_t size;
        uint8_t text[GT_DECIMAL_MAX];
    } leading;
};

void gt_line_text(struct gt_line *line, const char *text);
/* `lead` and the file name of the record's trace, if there are several. */
void gt_line_trace_name(struct gt_line *line, const char *lead);
void gt_line_field(struct gt_line *line, const struct gt_field *field, gt_render *render);
/* Whether the record has this field. Reserved fields and NULL never count. */
bool gt_line_has(struct gt_line *line, const struct gt_field *field);

/* The field's value, and a symbol's demangled name, in the format's syntax. */
gt_render gt_render_value, gt_render_demangled;

/* Call for each unpacked group of a block before printing its rows. False when memory runs out. */
bool gt_line_prepare(struct gt_line *line, const struct gt_group *group);
void gt_line_print(struct gt_line *line, const struct gt_group *group, size_t row,
                   struct gt_bytes *out);
void gt_line_free(struct gt_line *line);
