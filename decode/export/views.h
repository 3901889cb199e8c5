/* The ready-made views of an SQLite export. */
#pragma once

#include "decode/library/tables.h"

/* Appends their SQL. Every export has all of them, with NULL where its tables lack a column. */
void gt_put_views(struct gt_bytes *sql, const struct gt_table_set *tables);
