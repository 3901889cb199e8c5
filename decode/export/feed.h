/* A virtual table, `"gtrace feed"(c0, c1, ...)`, from which one statement inserts many rows. A
 * statement per row would spend as long on starting and ending as on the row. */
#pragma once

#include <sqlite3.h>

#include "writer/base/bytes.h"
#include "writer/format/limits.h"

/* A column that needs no conversion. */
struct gt_feed_integers {
    const uint64_t *values; /* NULL for any other column */
    const uint16_t *places; /* each row's place in `values`; NULL for its own number */
};

struct gt_feed {
    /* The rows are those from `row` up to `end` that are chosen. */
    size_t row, end;
    const uint8_t *chosen;
    void (*give)(void *source, size_t row, unsigned column, sqlite3_context *result);
    void *source;
    const struct gt_feed_integers *integers; /* by column; `give` is asked for the rest */
};

/* `feed` must outlive the connection. Returns SQLite's status. */
int gt_feed_register(sqlite3 *connection, struct gt_feed *feed);
