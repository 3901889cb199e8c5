/* Prints tables in each format, a row at a time. */
#pragma once

#include "decode/analysis/model.h"
#include "writer/base/strings.h"

enum gt_report_format {
    GT_REPORT_TABLE,
    GT_REPORT_CSV,
    GT_REPORT_JSON,
    GT_REPORT_MARKDOWN,
    GT_REPORT_HTML /* its rows go to a sink: see page_tables.h */
};

/* CSV and JSON have plain numbers: nanoseconds and bytes. People get units. */
enum gt_unit {
    GT_UNIT_ID,
    GT_UNIT_COUNT,
    GT_UNIT_TIME,
    GT_UNIT_MOMENT, /* a timestamp, which people get from the trace's start */
    GT_UNIT_BYTES,
    GT_UNIT_RATE, /* bytes per second */
    GT_UNIT_PERCENT,
    GT_UNIT_WORD,  /* as GT_TEXT, our own: no more than GT_MAX_WORD bytes, and none to escape */
    GT_UNIT_NAME,  /* text that may be shortened to fit */
    GT_UNIT_PROSE, /* on a terminal, wrapped below its row */
};

enum {
    GT_MAX_TABLE_COLUMNS = 24,
    GT_MAX_WORD = 40,
    GT_DATA_ONLY = 255, /* as `spare`: people never see the column */
};

struct gt_heading {
    const char *key;   /* in CSV and JSON; NULL ends a list */
    const char *title; /* for people; NULL to use the key */
    enum gt_unit unit;
    uint8_t spare; /* a narrow terminal drops the higher numbers first, and never 0 */
};

struct gt_cell {
    enum {
        GT_CELL_EMPTY,
        GT_CELL_WHOLE,
        GT_CELL_REAL,
        GT_CELL_TEXT,
        GT_CELL_LABEL,
        GT_CELL_SYMBOL, /* a label that has a compact form */
    } type;
    union {
        uint64_t whole;
        double real;
        const char *text;
        const struct gt_label *label;
    };
};

#define GT_WHOLE(value) ((struct gt_cell){GT_CELL_WHOLE, .whole = (value)})
#define GT_REAL(value) ((struct gt_cell){GT_CELL_REAL, .real = (value)})
#define GT_TEXT(value) ((struct gt_cell){GT_CELL_TEXT, .text = (value)})
#define GT_EMPTY ((struct gt_cell){GT_CELL_EMPTY})
#define GT_WHOLE_IF(condition, value) ((condition) ? GT_WHOLE(value) : GT_EMPTY)

static inline struct gt_cell gt_label_cell(const struct gt_label *label)
{
    return (struct gt_cell){label ? GT_CELL_LABEL : GT_CELL_EMPTY, .label = label};
}

static inline struct gt_cell gt_name_cell(const struct gt_trait *trait)
{
    if (trait && trait->class == GT_KERNEL)
        return (struct gt_cell){GT_CELL_SYMBOL, .label = trait->name};
    return gt_label_cell(trait ? trait->name : NULL);
}

static inline struct gt_cell gt_share_cell(uint64_t part, uint64_t whole)
{
    return GT_REAL(whole ? 100 * (double)part / (double)whole : 0);
}

/* Set the members down to `origin`, and zero the rest. Its functions die on failure. */
struct gt_printer {
    enum gt_report_format format;
    size_t width;     /* of the terminal; 0 for no limit */
    bool whole_names; /* never use compact forms */
    bool one_process; /* so people need no "process" column */
    uint64_t limit;   /* rows per table; 0 for all */
    uint64_t origin;

    /* If set, it takes each row within the limit, and nothing is printed. */
    void (*row_sink)(void *context, const struct gt_cell *cells);
    void *sink_context;

    struct gt_bytes out, scratch;
    bool has_output;
    /* The open table. */
    const struct gt_heading *headings;
    size_t column_count;
    uint64_t rows;
    const char *title;
    struct gt_string_list escaped; /* CSV or JSON forms of keys, then of labels */
    struct gt_bytes escaped_ids;   /* uint32_t id + 1, by label */
    struct gt_string_list held;    /* for people: two forms of each cell, until widths are known */
    size_t widths[GT_MAX_TABLE_COLUMNS];
    bool compact, laid_out;
};

/* A member of the JSON object; other formats leave it out. */
void gt_print_fact(struct gt_printer *printer, const char *key, struct gt_cell value);
void gt_print_flag(struct gt_printer *printer, const char *key, bool value);
/* A sentence for people. With CSV and JSON it goes to stderr. */
void gt_print_note(struct gt_printer *printer, const char *format, ...) GT_PRINTF(2);

/* `key` names the table in JSON. `title` may be NULL; with one, people see no empty table. */
void gt_table_begin(struct gt_printer *printer, const char *key, const char *title,
                    const struct gt_heading *headings);
void gt_table_row(struct gt_printer *printer, const struct gt_cell *cells);
#define GT_ROW(printer, ...) gt_table_row(printer, (struct gt_cell[]){__VA_ARGS__})
/* Returns the number of rows that it was given. */
uint64_t gt_table_end(struct gt_printer *printer);
void gt_printer_finish(struct gt_printer *printer);

static inline bool gt_is_for_people(const struct gt_printer *printer)
{
    return printer->format == GT_REPORT_TABLE || printer->format == GT_REPORT_MARKDOWN;
}
