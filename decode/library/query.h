/* The columns that a query asks for. */
#pragma once

#include "decode/library/catalog.h"
#include "decode/library/gtdecode.h"

/* Appends each as a struct gt_table_column. False if there is no such kind or column, with the
 * cause in `message`, or when memory runs out. */
bool gt_query_columns(const struct gtdecode_query *query, const struct gt_catalog *catalog,
                      struct gt_bytes *columns, struct gt_bytes *message);
