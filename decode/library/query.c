#include "decode/library/query.h"

#include "writer/base/text.h"

static bool refuse(struct gt_bytes *message, const char *what, const char *given,
                   const struct gt_string_list *choices)
{
    gt_bytes_printf(message, "no %s '", what);
    gt_put_plain_text(message, gt_view_of_text(given));
    gt_bytes_put_text(message,
                      gt_string_list_count(choices) ? "'; there are" : "'; there are none");
    for (uint32_t i = 0; i < gt_string_list_count(choices); i++)
        gt_bytes_printf(message, "%s %s", i ? "," : ":", gt_string_list_get(choices, i).data);
    return false;
}

/* What people look for first comes first, and what says where a record is from comes last. */
static unsigned precedence(const struct gt_table_column *column)
{
    static const char *const leading[] = {"start", "end", "duration", "name", "demangled"};
    for (unsigned i = 0; i < GT_COUNT(leading); i++)
        if (!strcmp(column->name, leading[i]))
            return i;
    return GT_COUNT(leading) + column->origin;
}

static void put_every_column(const struct gt_table *table, struct gt_bytes *columns)
{
    const struct gt_table_column *all = GT_ITEMS(&table->columns, struct gt_table_column);
    size_t count = GT_ITEM_COUNT(&table->columns, struct gt_table_column);
    for (size_t level = 0, done = 0; done < count; level++) {
        for (size_t i = 0; i < count; i++) {
            if (precedence(&all[i]) == level) {
                gt_bytes_put(columns, &all[i], sizeof(*all));
                done++;
            }
        }
    }
}

bool gt_query_columns(const struct gtdecode_query *query, const struct gt_table_set *tables,
                      struct gt_bytes *columns, struct gt_bytes *message)
{
    if (query->size != sizeof(*query) || !query->kind) {
        gt_bytes_put_text(message, "a query needs its size and a kind");
        return false;
    }
    const struct gt_table *table = gt_table_set_find(tables, query->kind);
    if (!table)
        return refuse(message, "records of kind", query->kind, &tables->kinds.list);
    if (!query->columns)
        put_every_column(table, columns);
    for (const char *const *name = query->columns; name && *name; name++) {
        const struct gt_table_column *column = gt_table_find(table, *name);
        if (!column)
            return refuse(message, "column", *name, &table->names.list);
        gt_bytes_put(columns, column, sizeof(*column));
    }
    return !columns->failed;
}
