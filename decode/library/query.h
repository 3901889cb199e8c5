/* The columns that a query asks for. */
#pragma once

#include "decode/library/gtdecode.h"
#include "decode/library/tables.h"

/* Appends each as a struct gt_table_column. False if there is no such kind or column, with the
 * cause in `message`, or when memory runs out. */
bool gt_query_columns(const struct gtdecode_query *query, const struct gt_table_set *tables,
                      struct gt_bytes *columns, struct gt_bytes *message);
