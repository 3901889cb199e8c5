/* A virtual table, `"gtrace feed"(c0, c1, ...)`, from which one statement inserts many rows. A
 * statement per row would spend as long on starting and ending as on the row. */
#pragma once

#include <sqlite3.h>

#include "writer/base/bytes.h"
#include "writer/format/limits.h"

struct gt_feed {
    /* The rows are those from `row` up to `end` that are chosen. */
    size_t row, end;
    const uint8_t *chosen;
    void (*give)(void *source, size_t row, unsigned column, sqlite3_context *result);
    void *source;
};

/* `feed` must outlive the connection. Returns SQLite's status. */
int gt_feed_register(sqlite3 *connection, struct gt_feed *feed);
