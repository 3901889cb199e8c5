#include "decode/export/feed.h"

#include <stdlib.h>

/* It has one reader at a time. */
struct table {
    sqlite3_vtab base;
    sqlite3_vtab_cursor cursor;
    struct gt_feed *feed;
};

static struct gt_feed *feed_of(sqlite3_vtab_cursor *cursor)
{
    return ((struct table *)cursor->pVtab)->feed;
}

static int connect_table(sqlite3 *connection, void *feed, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error)
{
    struct gt_bytes sql = {0};
    gt_bytes_put_text(&sql, "CREATE TABLE feed(c0");
    for (unsigned i = 1; i <= GT_MAX_FIELDS; i++)
        gt_bytes_printf(&sql, ", c%u", i);
    gt_bytes_put(&sql, ")", sizeof(")"));
    int status = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(connection, (char *)sql.data);
    gt_bytes_free(&sql);
    if (status != SQLITE_OK)
        return status;
    struct table *table = calloc(1, sizeof(*table));
    if (!table)
        return SQLITE_NOMEM;
    table->feed = feed;
    *out = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = &((struct table *)table)->cursor;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *cursor, int number, const char *text, int argc,
                 sqlite3_value **argv)
{
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    feed_of(cursor)->row++;
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    struct gt_feed *feed = feed_of(cursor);
    while (feed->row < feed->end && !feed->chosen[feed->row])
        feed->row++;
    return feed->row == feed->end;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    struct gt_feed *feed = feed_of(cursor);
    struct gt_feed_integers integers = feed->integers[column];
    if (integers.values)
        sqlite3_result_int64(
            result,
            (int64_t)integers.values[integers.places ? integers.places[feed->row] : feed->row]);
    else
        feed->give(feed->source, feed->row, (unsigned)column, result);
    return SQLITE_OK;
}

int gt_feed_register(sqlite3 *connection, struct gt_feed *feed)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xDisconnect = disconnect_table,
        .xBestIndex = plan,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start,
        .xNext = advance,
        .xEof = is_done,
        .xColumn = give_column,
    };
    return sqlite3_create_module(connection, "gtrace feed", &module, feed);
}
