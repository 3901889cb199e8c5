/* Every format of export. The first is the default. */
#pragma once

enum gt_export_quirk {
    GT_FILE_PER_PROCESS = 1,
    GT_DATABASE = 2, /* it needs a regular file, and keeps each process's own clock */
    GT_OF_STACKS = 4,
    GT_PLAIN_TEXT = 8, /* fit for a terminal */
};

/* A row declares the format's function, and gives its name, its quirks, and up to three extensions.
 * The first of those is the one that we give. */
/* clang-format off */
#define GT_EXPORT_FORMATS(X)                                                             \
    X(gt_export_perfetto, "perfetto", 0, ".pftrace", ".perfetto-trace", ".perfetto")     \
    X(gt_export_chrome, "chrome", GT_FILE_PER_PROCESS, ".json")                          \
    X(gt_export_sqlite, "sqlite", GT_DATABASE, ".sqlite", ".sqlite3", ".db")             \
    X(gt_export_folded, "folded", GT_OF_STACKS | GT_PLAIN_TEXT, ".folded", ".collapsed") \
    X(gt_export_pprof, "pprof", GT_OF_STACKS, ".pprof", ".pb.gz")
/* clang-format on */
