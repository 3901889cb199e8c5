#include "decode/export/views.h"

enum {
    MAX_LISTED = 16
};

/* One row per record of any of its kinds, with these columns after those that all views have. */
static const struct view {
    const char *name;
    const char *kinds[MAX_LISTED], *columns[MAX_LISTED];
} views[] = {
    {"kernels",
     {"concurrent_kernel", "kernel"},
     {"device_id", "stream_id", "correlation_id", "graph_id", "grid_x", "grid_y", "grid_z",
      "block_x", "block_y", "block_z", "registers_per_thread", "static_shared_memory",
      "dynamic_shared_memory"}},
    {"copies",
     {"memcpy", "memcpy2"},
     {"device_id", "stream_id", "correlation_id", "bytes", "copy_kind", "src_kind", "dst_kind"}},
    {"gpu_work",
     {"concurrent_kernel", "kernel", "graph_trace", "memcpy", "memcpy2", "memset"},
     {"device_id", "stream_id", "correlation_id", "bytes"}},
    {"api_calls", {"runtime", "driver"}, {"thread_id", "correlation_id", "return_value"}},
    {"ranges", {"range"}, {"thread_id", "domain", "style"}},
};

/* A driver call may share the id of the runtime call around it, which is the one that counts. */
static const char launches[] =
    "CREATE VIEW launches AS SELECT w.trace, w.kind, w.name, w.start, w.end, w.duration,"
    " w.device_id, w.stream_id, w.correlation_id, c.name AS call, c.thread_id,"
    " c.start AS call_start, c.end AS call_end, max(w.start - c.end, 0) AS queued"
    " FROM gpu_work w JOIN (SELECT trace, correlation_id, name, thread_id, min(start) AS start,"
    " \"end\" FROM api_calls WHERE correlation_id GROUP BY trace, correlation_id) c"
    " USING (trace, correlation_id);\n";

static void put_source(struct gt_bytes *sql, const struct view *view, const char *kind,
                       const struct gt_table *table)
{
    const char *name = gt_table_find(table, "demangled") ? "demangled"
                       : gt_table_find(table, "name")    ? "name"
                                                         : NULL;
    gt_bytes_printf(sql, "SELECT trace, '%s', ", kind);
    if (name)
        gt_bytes_printf(sql, "(SELECT text FROM strings WHERE strings.id = %s_id)", name);
    else if (!strcmp(kind, "graph_trace") && gt_table_find(table, "graph_id"))
        gt_bytes_put_text(sql, "'[graph ' || graph_id || ']'");
    else
        gt_bytes_printf(sql, "'%s'", kind);
    gt_bytes_put_text(sql, ", start, \"end\", CASE WHEN start > 0 AND \"end\" >= start"
                           " THEN \"end\" - start END");
    for (const char *const *column = view->columns; *column; column++)
        gt_bytes_printf(sql, ", %s", gt_table_find(table, *column) ? *column : "NULL");
    gt_bytes_printf(sql, " FROM \"%s\"", kind);
}

static void put_view(struct gt_bytes *sql, const struct view *view,
                     const struct gt_table_set *tables)
{
    unsigned sources = 0;
    gt_bytes_printf(sql, "CREATE VIEW %s(trace, kind, name, start, \"end\", duration", view->name);
    for (const char *const *column = view->columns; *column; column++)
        gt_bytes_printf(sql, ", %s", *column);
    gt_bytes_put_text(sql, ") AS ");
    for (const char *const *kind = view->kinds; *kind; kind++) {
        const struct gt_table *table = gt_table_set_find(tables, *kind);
        if (table && gt_table_find(table, "start") && gt_table_find(table, "end")) {
            gt_bytes_put_text(sql, sources++ ? " UNION ALL " : "");
            put_source(sql, view, *kind, table);
        }
    }
    if (!sources) {
        gt_bytes_put_text(sql, "SELECT NULL, NULL, NULL, NULL, NULL, NULL");
        for (const char *const *column = view->columns; *column; column++)
            gt_bytes_put_text(sql, ", NULL");
        gt_bytes_put_text(sql, " WHERE 0");
    }
    gt_bytes_put_text(sql, ";\n");
}

static void put_summary(struct gt_bytes *sql, const char *name, const char *source)
{
    gt_bytes_printf(sql,
                    "CREATE VIEW %s AS SELECT name, count(*) AS count, sum(duration) AS total,"
                    " avg(duration) AS mean, min(duration) AS min, max(duration) AS max FROM %s"
                    " WHERE duration IS NOT NULL GROUP BY name ORDER BY total DESC, name;\n",
                    name, source);
}

void gt_put_views(struct gt_bytes *sql, const struct gt_table_set *tables)
{
    for (size_t i = 0; i < GT_COUNT(views); i++)
        put_view(sql, &views[i], tables);
    gt_bytes_put_text(sql, launches);
    put_summary(sql, "kernel_summary", "(SELECT * FROM gpu_work WHERE kind NOT LIKE 'mem%')");
    put_summary(sql, "api_summary", "api_calls");
    put_summary(sql, "range_summary", "ranges");
}
