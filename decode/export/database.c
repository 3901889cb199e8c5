#include "decode/export/database.h"

#include <unistd.h>

#include "decode/export/views.h"

enum {
    MAX_REMEMBERED_BYTES = 8 << 20,
    MANY_RECORDS = 100000,
};

/* The file gets its name only once it is whole, so it needs no journal. */
static const char preamble[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 1; BEGIN;"
    "CREATE TABLE traces(id INTEGER PRIMARY KEY, path TEXT, rank INTEGER, host TEXT, pid INTEGER,"
    " program TEXT, lost INTEGER, finished INTEGER, clock_offset INTEGER);"
    "CREATE TABLE trace_metadata(trace INTEGER REFERENCES traces, key TEXT, value TEXT);"
    "CREATE TABLE strings(id INTEGER PRIMARY KEY, text TEXT);";

static void check(struct gt_database *database, int status)
{
    if (status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW)
        return;
    int cause = status == SQLITE_IOERR ? sqlite3_system_errno(database->connection) : 0;
    gt_export_fail(database->export,
                   cause ? strerror(cause) : sqlite3_errmsg(database->connection));
}

void gt_database_run(struct gt_database *database, sqlite3_stmt *statement)
{
    if (database->export->failed)
        return;
    check(database, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static sqlite3_stmt *prepare(struct gt_database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!database->export->failed)
        check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *gt_database_prepare(struct gt_database *database, struct gt_bytes *sql)
{
    gt_bytes_put_byte(sql, 0);
    gt_export_has_memory(database->export, !sql->failed);
    return prepare(database, (const char *)sql->data);
}

static void execute(struct gt_database *database, const char *sql)
{
    if (!database->export->failed)
        check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

void gt_put_identifier(struct gt_bytes *sql, const char *name)
{
    char quoted[2 * GT_MAX_NAME_BYTES + 8];
    gt_bytes_put_text(sql, sqlite3_snprintf(sizeof(quoted), quoted, "\"%w\"", name));
}

static void put_column(struct gt_bytes *sql, const struct gt_table_column *column)
{
    if (gt_column_is_string_id(column))
        gt_bytes_printf(sql, "%s_id", column->name);
    else
        gt_put_identifier(sql, column->name);
}

static void put_table(struct gt_bytes *sql, const char *kind, const struct gt_table *table)
{
    static const char *const types[] = {[GT_CELL_UINT] = " INTEGER",
                                        [GT_CELL_INT] = " INTEGER",
                                        [GT_CELL_DOUBLE] = " REAL",
                                        [GT_CELL_TEXT] = " TEXT"};
    gt_bytes_put_text(sql, "CREATE TABLE ");
    gt_put_identifier(sql, kind);
    gt_bytes_put_text(sql, "(trace INTEGER REFERENCES traces");
    for (size_t i = 0; i < GT_ITEM_COUNT(&table->columns, struct gt_table_column); i++) {
        const struct gt_table_column *column =
            &GT_ITEMS(&table->columns, struct gt_table_column)[i];
        if (!gt_column_is_stored(column))
            continue;
        gt_bytes_put_text(sql, ", ");
        put_column(sql, column);
        gt_bytes_put_text(sql, gt_column_is_string_id(column) ? " INTEGER REFERENCES strings"
                                                              : types[column->type]);
    }
    gt_bytes_put_text(sql, ");\n");
}

/* Large pages halve the time spent in the kernel, but each table takes at least one. */
static int page_size(const struct gt_export *export)
{
    uint64_t records = 0;
    for (size_t i = 0; i < gt_job_size(export->job); i++)
        records += gt_job_process(export->job, i)->trace.index.records;
    return records >= MANY_RECORDS && !export->part_size ? 32768 : 8192;
}

void gt_database_begin(struct gt_database *database)
{
    const struct gt_table_set *tables = &database->tables;
    struct gt_bytes sql = {0};
    gt_database_finish(database);
    if (database->export->failed)
        return;
    struct gt_export_file file = database->export->create(NULL);
    close(file.descriptor);
    /* Nobody else knows of the file, and cluster file systems often have no locks. */
    check(database, sqlite3_open_v2(file.path, &database->connection,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    if (!database->export->failed)
        check(database, gt_feed_register(database->connection, &database->feed));
    gt_bytes_printf(&sql, "PRAGMA page_size = %d;%s", page_size(database->export), preamble);
    for (uint32_t i = 0; i < GT_ITEM_COUNT(&tables->items, struct gt_table); i++)
        put_table(&sql, (const char *)gt_string_list_get(&tables->kinds.list, i).data,
                  &GT_ITEMS(&tables->items, struct gt_table)[i]);
    gt_put_views(&sql, tables);
    gt_bytes_put_byte(&sql, 0);
    gt_export_has_memory(database->export, !sql.failed);
    execute(database, (const char *)sql.data);
    gt_bytes_free(&sql);
    database->add_string = prepare(database, "INSERT INTO strings VALUES (?, ?)");
    database->size = prepare(database, "SELECT * FROM pragma_page_count, pragma_page_size");
}

void gt_database_finish(struct gt_database *database)
{
    if (!database->connection)
        return;
    sqlite3_finalize(database->add_string);
    sqlite3_finalize(database->size);
    execute(database, "COMMIT");
    check(database, sqlite3_close(database->connection));
    gt_dictionary_free(&database->strings);
    *database = (struct gt_database){database->export, database->tables};
}

static void bind_text(struct gt_database *database, sqlite3_stmt *statement, int index,
                      const char *text)
{
    struct gt_bytes valid = {};
    if (!text)
        return;
    gt_put_as_utf8(&valid, gt_view_of_text(text));
    gt_bytes_put_byte(&valid, 0);
    if (gt_export_has_memory(database->export, !valid.failed))
        check(database,
              sqlite3_bind_text(statement, index, (const char *)valid.data, -1, SQLITE_TRANSIENT));
    gt_bytes_free(&valid);
}

void gt_database_describe(struct gt_database *database, size_t process)
{
    static const char *const keys[] = {"rank", "host", "pid", "program"};
    const struct gt_trace *trace = &gt_job_process(database->export->job, process)->trace;
    const struct gt_clock_fit *clock = &database->export->clocks[process];
    sqlite3_stmt *row = prepare(database, "INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    sqlite3_stmt *pair = prepare(database, "INSERT INTO trace_metadata VALUES (?, ?, ?)");
    if (row && pair) {
        sqlite3_bind_int64(row, 1, (int64_t)process);
        bind_text(database, row, 2, trace->path);
        for (int i = 0; i < (int)GT_COUNT(keys); i++)
            bind_text(database, row, 3 + i, gt_metadata_find(&trace->metadata, keys[i]));
        sqlite3_bind_int64(row, 7, (int64_t)trace->index.lost);
        sqlite3_bind_int(row, 8, trace->finished);
        uint64_t middle = trace->index.time.first / 2 + trace->index.time.last / 2;
        if (clock->basis != GT_NOT_ALIGNED)
            sqlite3_bind_int64(row, 9, (int64_t)(gt_aligned_time(clock, middle) - middle));
        gt_database_run(database, row);
        sqlite3_bind_int64(pair, 1, (int64_t)process);
        for (size_t i = 0; i < gt_metadata_count(&trace->metadata); i++) {
            bind_text(database, pair, 2, gt_metadata_key(&trace->metadata, i));
            bind_text(database, pair, 3, gt_metadata_value(&trace->metadata, i));
            gt_database_run(database, pair);
        }
    }
    sqlite3_finalize(row);
    sqlite3_finalize(pair);
}

uint64_t gt_database_string(struct gt_database *database, struct gt_view text)
{
    const struct gt_string_list *words = &database->strings.words.list;
    if (words->text.size > MAX_REMEMBERED_BYTES) {
        database->earlier_strings += gt_string_list_count(words);
        gt_dictionary_clear(&database->strings);
    }
    uint32_t known = gt_string_list_count(words),
             word = gt_dictionary_add(&database->strings, text);
    uint64_t id = database->earlier_strings + word + 1;
    if (gt_export_has_memory(database->export, word != GT_NO_ID) && word == known) {
        sqlite3_bind_int64(database->add_string, 1, (int64_t)id);
        sqlite3_bind_text(database->add_string, 2, (const char *)text.data, (int)text.size,
                          SQLITE_STATIC);
        gt_database_run(database, database->add_string);
    }
    return id;
}

uint64_t gt_database_size(struct gt_database *database)
{
    if (database->export->failed)
        return 0;
    check(database, sqlite3_step(database->size));
    int64_t size =
        sqlite3_column_int64(database->size, 0) * sqlite3_column_int64(database->size, 1);
    sqlite3_reset(database->size);
    return (uint64_t)size;
}
