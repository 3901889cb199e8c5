/* A table from a pair of numbers to a number and a text. What outgrows its cache goes to disk. */
#pragma once

#include <sqlite3.h>

#include "writer/base/bytes.h"

struct gt_lookup_value {
    int64_t number;
    struct gt_view text;
};

struct gt_lookup {
    sqlite3 *database;
    sqlite3_stmt *put, *get;
    struct gt_lookup_answer *answers; /* recent ones, as most questions come again and again */
};

/* Failures are fatal. */
void gt_lookup_open(struct gt_lookup *lookup);
void gt_lookup_close(struct gt_lookup *lookup);
void gt_lookup_put(struct gt_lookup *lookup, int64_t group, int64_t key,
                   struct gt_lookup_value value);
/* If the pair is not there, the number is -1 and the text has no data. The text is followed by a
 * NUL, and valid until the next call. */
struct gt_lookup_value gt_lookup_get(struct gt_lookup *lookup, int64_t group, int64_t key);
