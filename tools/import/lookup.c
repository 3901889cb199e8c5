#include "tools/import/lookup.h"

#include <stdlib.h>

#include "tools/cli.h"

enum {
    ANSWER_BITS = 12,
    LONGEST_KEPT_TEXT = 2048
};

struct gt_lookup_answer {
    int64_t group, key, number;
    struct gt_bytes text;
    bool is_known, has_text;
};

static int check(const struct gt_lookup *lookup, int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        gt_die("cannot use a temporary table: %s; set TMPDIR to another folder",
               sqlite3_errmsg(lookup->database));
    return result;
}

void gt_lookup_open(struct gt_lookup *lookup)
{
    lookup->answers = calloc(1 << ANSWER_BITS, sizeof(*lookup->answers));
    gt_check_memory(lookup->answers);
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
    for (size_t i = 0; i < 1 << ANSWER_BITS; i++)
        gt_bytes_free(&lookup->answers[i].text);
    free(lookup->answers);
}

static struct gt_lookup_answer *answer_to(struct gt_lookup *lookup, int64_t group, int64_t key)
{
    uint64_t hash = ((uint64_t)key + ((uint64_t)group << 32)) * GT_HASH_MULTIPLIER;
    return &lookup->answers[hash >> (64 - ANSWER_BITS)];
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
    answer_to(lookup, group, key)->is_known = false;
    aim(lookup, lookup->put, group, key);
    sqlite3_bind_int64(lookup->put, 3, value.number);
    sqlite3_bind_text(lookup->put, 4, (const char *)value.text.data, (int)value.text.size,
                      SQLITE_STATIC);
    check(lookup, sqlite3_step(lookup->put));
}

static struct gt_lookup_value query(struct gt_lookup *lookup, int64_t group, int64_t key)
{
    aim(lookup, lookup->get, group, key);
    if (check(lookup, sqlite3_step(lookup->get)) != SQLITE_ROW)
        return (struct gt_lookup_value){-1};
    const uint8_t *text = sqlite3_column_text(lookup->get, 1);
    return (struct gt_lookup_value){sqlite3_column_int64(lookup->get, 0),
                                    {text, (size_t)sqlite3_column_bytes(lookup->get, 1)}};
}

struct gt_lookup_value gt_lookup_get(struct gt_lookup *lookup, int64_t group, int64_t key)
{
    struct gt_lookup_answer *answer = answer_to(lookup, group, key);
    if (!answer->is_known || answer->group != group || answer->key != key) {
        struct gt_lookup_value value = query(lookup, group, key);
        if (value.text.size > LONGEST_KEPT_TEXT)
            return value;
        *answer = (struct gt_lookup_answer){group,        key,  value.number,
                                            answer->text, true, value.text.data};
        gt_bytes_clear(&answer->text);
        gt_bytes_put(&answer->text, value.text.data, value.text.size);
        gt_bytes_put_byte(&answer->text, '\0');
        gt_check_memory(!answer->text.failed);
    }
    return (struct gt_lookup_value){
        answer->number, {answer->has_text ? answer->text.data : NULL, answer->text.size - 1}};
}
