/* What is read from an Nsight Systems export, and how it maps to records. */
#pragma once

#include "tools/import/records.h"

/* Exports leave out empty tables, and columns come and go between versions. So queries read views,
 * which have these columns whatever the file has. */
struct gt_nsys_table {
    const char *name;
    const char *required, *optional; /* column names, each followed by a space */
};

/* The first result column is the process: the top 40 bits of a global id. The others are named
 * after the fields that they fill. */
struct gt_nsys_query {
    enum gt_imported_kind kind;
    const char *sql;
};

/* Each list ends with a zero entry. */
extern const struct gt_nsys_table gt_nsys_tables[];
extern const struct gt_nsys_query gt_nsys_activity[];
/* These may also read `traced`: the `process` and `pid` of each process with activity. */
extern const struct gt_nsys_query gt_nsys_descriptions[];

/* Makes the helper tables. */
extern const char gt_nsys_preparation[];
/* Gives the epoch time at which the export's clock is 0. */
extern const char gt_nsys_epoch[];
/* Gives each traced process with its program, host and rank. */
extern const char gt_nsys_processes[];
/* Gives a label and a count for the rows of those tables that no query takes. */
extern const char gt_nsys_unread_rows[];
