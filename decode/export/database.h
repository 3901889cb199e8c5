/* The file of an SQLite export, with all that it holds besides the records. */
#pragma once

#include "decode/export/export.h"
#include "decode/export/feed.h"
#include "decode/library/cells.h"

/* Set `export`, fill `tables` and zero the rest. After a failure, calls do nothing. */
struct gt_database {
    struct gt_export *export;
    struct gt_table_set tables;

    struct gt_feed feed;
    sqlite3 *connection;
    sqlite3_stmt *add_string, *size;
    struct gt_dictionary strings; /* the latest, whose ids follow `earlier_strings` */
    uint64_t earlier_strings;
};

/* Starts the next part, and finishes the one before. */
void gt_database_begin(struct gt_database *database);
void gt_database_finish(struct gt_database *database);
/* Adds a process's rows to `traces` and `trace_metadata`. */
void gt_database_describe(struct gt_database *database, size_t process);
/* The id in `strings`. */
uint64_t gt_database_string(struct gt_database *database, struct gt_view text);
uint64_t gt_database_size(struct gt_database *database);

/* NULL on failure. */
sqlite3_stmt *gt_database_prepare(struct gt_database *database, struct gt_bytes *sql);
void gt_database_run(struct gt_database *database, sqlite3_stmt *statement);
void gt_put_identifier(struct gt_bytes *sql, const char *name);

/* Names can be very long, so they are kept in `strings`. */
static inline bool gt_column_is_string_id(const struct gt_table_column *column)
{
    return column->type == GT_CELL_TEXT &&
           (column->origin == GT_ORIGIN_DEMANGLED || !strcmp(column->name, "name") ||
            !strcmp(column->name, "stack"));
}

static inline bool gt_column_is_stored(const struct gt_table_column *column)
{
    return column->origin == GT_ORIGIN_FIELD || column->origin == GT_ORIGIN_DEMANGLED;
}
