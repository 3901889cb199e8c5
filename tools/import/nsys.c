/* Nsight Systems' SQLite export. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/import/nsys_tables.h"
#include "tools/import/readers.h"
#include "tools/import/scratch.h"

/* Places in the header of a SQLite file. */
enum {
    PAGE_SIZE_AT = 16,
    JOURNAL_VERSIONS_AT = 18,
    CHANGE_COUNTER_AT = 24,
    PAGE_COUNT_AT = 28,
    PAGE_COUNT_VALID_FOR_AT = 92,
};

enum {
    PID_BITS = 24, /* above them are the numbers of the machine */
    PID_MASK = (1 << PID_BITS) - 1
};

struct export {
    struct gt_collection *collection;
    struct gt_input *input;
    sqlite3 *database;
};

static bool check(struct export *export, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        gt_input_fail(export->input, "SQLite cannot read it: %s", sqlite3_errmsg(export->database));
    return !gt_input_failed(export->input);
}

/* After a failure this gives NULL, which has no rows. */
static sqlite3_stmt *prepare(struct export *export, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    gt_check_memory(sql);
    if (!gt_input_failed(export->input))
        check(export, sqlite3_prepare_v2(export->database, sql, -1, &statement, NULL));
    return statement;
}

/* Frees the statement when it has no more. */
static bool next_row(struct export *export, sqlite3_stmt *statement)
{
    int result = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (check(export, result) && result == SQLITE_ROW)
        return true;
    sqlite3_finalize(statement);
    return false;
}

/* Runs SQL from sqlite3_mprintf, frees it, and gives the number that it selects, or 0. */
static int64_t evaluate(struct export *export, char *sql)
{
    int64_t value = 0;
    for (sqlite3_stmt *statement = prepare(export, sql); next_row(export, statement);)
        value = sqlite3_column_int64(statement, 0);
    sqlite3_free(sql);
    return value;
}

static struct gt_view text_at(sqlite3_stmt *row, int column)
{
    const uint8_t *text = sqlite3_column_text(row, column);
    return (struct gt_view){text, (size_t)sqlite3_column_bytes(row, column)};
}

static void open_database(struct export *export, const char *path)
{
    /* Absolute, so that SQLite takes no name for a URI. */
    char *absolute = realpath(path, NULL);
    if (!absolute)
        gt_input_fail(export->input, "%s", strerror(errno));
    else
        check(export, sqlite3_open_v2(absolute, &export->database,
                                      SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL));
    free(absolute);
}

/* SQLite needs a file that it can seek in. Returns that file's size. */
static uint64_t open_unpacked(struct export *export)
{
    char path[PATH_MAX];
    uint8_t block[GT_KIB(64)];
    uint64_t total = 0;
    FILE *copy = gt_scratch_create_named(path);
    open_database(export, path);
    unlink(path);
    /* The copy has no write-ahead log beside it. */
    memset(export->input->head + JOURNAL_VERSIONS_AT, 1, 2);
    for (size_t size; (size = gt_input_read(export->input, block, sizeof(block))); total += size)
        gt_scratch_write(copy, block, size);
    gt_scratch_rewind(copy);
    fclose(copy);
    return total;
}

/* SQLite itself takes a last page that is cut short for one that ends in zeros. */
static void check_size(struct gt_input *input, uint64_t size)
{
    const uint8_t *head = input->head;
    uint64_t page = be16toh((uint16_t)gt_load(head + PAGE_SIZE_AT, 2));
    uint64_t pages = be32toh((uint32_t)gt_load(head + PAGE_COUNT_AT, 4));
    if (gt_load(head + CHANGE_COUNTER_AT, 4) != gt_load(head + PAGE_COUNT_VALID_FOR_AT, 4))
        pages = 1;
    if (size < GT_MAX(pages * (page == 1 ? 65536 : page), sizeof(input->head)))
        gt_input_fail(input, "it is cut short: the database ends early, after %" PRIu64 " bytes",
                      size);
}

/* Views and virtual tables are programs, and so do not count. */
#define IS_TABLE "type = 'table' AND rootpage > 0"

static bool has_table(struct export *export, const char *pattern)
{
    return evaluate(export, sqlite3_mprintf("SELECT count(*) FROM main.sqlite_master"
                                            " WHERE " IS_TABLE " AND name LIKE %Q",
                                            pattern));
}

static bool has_column(struct export *export, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(export->database, "main", table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

static void create_view(struct export *export, const struct gt_nsys_table *table)
{
    bool exists = has_table(export, table->name);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    const char *lists[] = {table->required, table->optional};
    sqlite3_str_appendf(sql, "CREATE TEMP VIEW %s AS SELECT 0", table->name);
    for (size_t i = 0; i < GT_COUNT(lists); i++) {
        for (const char *at = lists[i]; *at; at = strchr(at, ' ') + 1) {
            char column[GT_LABEL_BYTES];
            gt_set_label(column, (struct gt_view){(const uint8_t *)at, strcspn(at, " ")});
            bool found = exists && has_column(export, table->name, column);
            if (exists && !found && i == 0)
                gt_input_fail(export->input, "its table %s has no column %s", table->name, column);
            sqlite3_str_appendf(sql, ", %s AS [%s]", found ? column : "NULL", column);
        }
    }
    sqlite3_str_appendf(sql, exists ? " FROM main.%s" : " WHERE 0", table->name);
    evaluate(export, sqlite3_str_finish(sql));
}

static uint32_t process_of(struct export *export, sqlite3_stmt *row)
{
    int64_t global = sqlite3_column_int64(row, 0);
    return gt_collection_process(export->collection,
                                 (struct gt_view){(const uint8_t *)&global, sizeof(global)},
                                 global & PID_MASK);
}

static void add_row(struct export *export, enum gt_imported_kind kind, sqlite3_stmt *row,
                    const struct gt_field *const *fields, int columns)
{
    struct gt_imported record;
    struct gt_imported_text text = {0};
    gt_imported_start(&record, kind, process_of(export, row));
    record.start = record.end = GT_NO_TIME;
    for (int i = 1; i < columns; i++) {
        const struct gt_field *field = fields[i];
        sqlite3_value *value = sqlite3_column_value(row, i);
        int type = sqlite3_value_type(value);
        if (type == SQLITE_NULL)
            continue;
        if (field->type == GT_TYPE_STRING)
            *(field->offset == offsetof(struct gt_imported, name) ? &text.name : &text.domain) =
                text_at(row, i);
        else if (type == SQLITE_INTEGER || sqlite3_value_numeric_type(value) <= SQLITE_FLOAT)
            gt_store((uint8_t *)&record + field->offset, field->size,
                     (uint64_t)sqlite3_value_int64(value));
        else
            gt_input_fail(export->input, "the %s of a %s record is not a number", field->name,
                          gt_imported_layout(&record)->name);
    }
    if (GT_MAX(text.name.size, text.domain.size) > GT_MIB(1))
        gt_input_fail(export->input, "it has a name that is longer than 1 MiB");
    if (!record.start && !record.end && gt_imported_layout(&record)->category == GT_CATEGORY_WORK)
        record.start = record.end = GT_NO_TIME;
    gt_collection_add(export->collection, &record, text);
}

static void run_queries(struct export *export, const struct gt_nsys_query *query)
{
    for (; query->sql; query++) {
        const struct gt_field *fields[GT_MAX_FIELDS];
        sqlite3_stmt *statement = prepare(export, query->sql);
        int columns = sqlite3_column_count(statement);
        for (int i = 1; i < columns; i++)
            fields[i] = gt_layout_find(gt_imported_source.layouts[query->kind],
                                       sqlite3_column_name(statement, i));
        while (next_row(export, statement))
            add_row(export, query->kind, statement, fields, columns);
    }
}

static void describe_processes(struct export *export)
{
    struct gt_collection *collection = export->collection;
    for (uint32_t i = 0; i < gt_process_count(collection); i++) {
        uint64_t global = gt_load(gt_string_list_get(&collection->process_keys.list, i).data, 8);
        evaluate(export, sqlite3_mprintf("INSERT INTO traced VALUES(%lld, %lld)", (long long)global,
                                         (long long)(global & PID_MASK)));
        /* Many exports name no host. The start, to the nanosecond, identifies the session. */
        if (collection->epoch)
            snprintf(gt_process_at(collection, i)->clock, GT_LABEL_BYTES, "%" PRId64 "/%" PRIu64,
                     collection->epoch, global >> PID_BITS);
    }
    for (sqlite3_stmt *row = prepare(export, gt_nsys_processes); next_row(export, row);) {
        struct gt_source_process *process = gt_process_at(collection, process_of(export, row));
        gt_set_label(process->program, text_at(row, 1));
        gt_set_label(process->host, text_at(row, 2));
        process->rank = sqlite3_column_int64(row, 3);
    }
    run_queries(export, gt_nsys_descriptions);
}

static bool is_read(const char *name)
{
    const struct gt_nsys_table *table = gt_nsys_tables;
    while (table->name && sqlite3_stricmp(table->name, name))
        table++;
    return table->name;
}

/* Of the tables that are not read, those with times hold events; the rest only describe them. */
static void count_left_out(struct export *export)
{
    sqlite3_stmt *row =
        prepare(export, "SELECT ifnull(name, '') FROM main.sqlite_master WHERE " IS_TABLE);
    while (next_row(export, row)) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        if (!is_read(name) &&
            (has_column(export, name, "start") || has_column(export, name, "timestamp") ||
             has_column(export, name, "correlationId")))
            gt_collection_leave_out(
                export->collection, name,
                (uint64_t)evaluate(export,
                                   sqlite3_mprintf("SELECT count(*) FROM main.\"%w\"", name)));
    }
    for (row = prepare(export, gt_nsys_unread_rows); next_row(export, row);)
        gt_collection_leave_out(export->collection, (const char *)sqlite3_column_text(row, 0),
                                (uint64_t)sqlite3_column_int64(row, 1));
}

static void read_tables(struct export *export)
{
    sqlite3_db_config(export->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    if (has_table(export, "rocpd%"))
        gt_input_fail(export->input, "it is a rocpd database; import the file that "
                                     "`rocprofv3 --output-format json` writes");
    if (!has_table(export, "StringIds") && !has_table(export, "CUPTI_ACTIVITY_KIND_%"))
        gt_input_fail(export->input, "it is a SQLite database, but not an Nsight Systems export");
    for (const struct gt_nsys_table *table = gt_nsys_tables; table->name; table++)
        create_view(export, table);
    if (gt_input_failed(export->input) ||
        !check(export, sqlite3_exec(export->database, gt_nsys_preparation, NULL, NULL, NULL)))
        return;
    export->collection->epoch = evaluate(export, sqlite3_mprintf("%s", gt_nsys_epoch));
    run_queries(export, gt_nsys_activity);
    describe_processes(export);
    count_left_out(export);
}

void gt_read_nsys(struct gt_collection *collection)
{
    struct gt_input *input = collection->input;
    struct export export = {collection, input};
    collection->format = "nsys";
    collection->sorter.by_process = true;
    if (input->is_plain_file)
        open_database(&export, input->path);
    check_size(input, input->is_plain_file ? input->file_size : open_unpacked(&export));
    if (!gt_input_failed(input))
        read_tables(&export);
    sqlite3_close(export.database);
}
