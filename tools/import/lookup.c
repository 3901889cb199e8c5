#include "tools/import/lookup.h"

#include "tools/cli.h"

static int check(const struct gt_lookup *lookup, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        gt_die("cannot use a temporary table: %s; set TMPDIR to another folder",
               sqlite3_errmsg(lookup->database));
    return result;
}

void gt_lookup_open(struct gt_lookup *lookup)
{
    check(lookup, sqlite3_open_v2("", &lookup->database,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    check(lookup, sqlite3_exec(lookup->database,
                               "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8192; BEGIN;"
                               "CREATE TABLE pairs(a, b, number, text, PRIMARY KEY(a, b))"
                               " WITHOUT ROWID",
                               NULL, NULL, NULL));
    check(lookup, sqlite3_prepare_v2(lookup->database, "REPLACE INTO pairs VALUES(?, ?, ?, ?)", -1,
                                     &lookup->put, NULL));
    check(lookup, sqlite3_prepare_v2(lookup->database,
                                     "SELECT number, text FROM pairs WHERE a = ? AND b = ?", -1,
                                     &lookup->get, NULL));
}

void gt_lookup_close(struct gt_lookup *lookup)
{
    sqlite3_finalize(lookup->put);
    sqlite3_finalize(lookup->get);
    sqlite3_close(lookup->database);
}

static void aim(struct gt_lookup *lookup, sqlite3_stmt *statement, int64_t group, int64_t key)
{
    sqlite3_reset(lookup->put);
    sqlite3_reset(lookup->get);
    sqlite3_bind_int64(statement, 1, group);
    sqlite3_bind_int64(statement, 2, key);
}

void gt_lookup_put(struct gt_lookup *lookup, int64_t group, int64_t key,
                   struct gt_lookup_value value)
{
    aim(lookup, lookup->put, group, key);
    sqlite3_bind_int64(lookup->put, 3, value.number);
    sqlite3_bind_text(lookup->put, 4, (const char *)value.text.data, (int)value.text.size,
                      SQLITE_STATIC);
    check(lookup, sqlite3_step(lookup->put));
}

struct gt_lookup_value gt_lookup_get(struct gt_lookup *lookup, int64_t group, int64_t key)
{
    aim(lookup, lookup->get, group, key);
    if (check(lookup, sqlite3_step(lookup->get)) != SQLITE_ROW)
        return (struct gt_lookup_value){-1};
    const uint8_t *text = sqlite3_column_text(lookup->get, 1);
    return (struct gt_lookup_value){sqlite3_column_int64(lookup->get, 0),
                                    {text, (size_t)sqlite3_column_bytes(lookup->get, 1)}};
}
