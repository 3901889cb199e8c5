#include "decode/library/tables.h"

#include <stdio.h>

#include "decode/names.h"
#include "decode/open_ranges.h"

static const struct gt_table_column derived[GT_ORIGIN_COUNT] = {
    [GT_ORIGIN_DURATION] = {"duration", "", GT_ORIGIN_DURATION, GT_CELL_INT, 8},
    [GT_ORIGIN_DEMANGLED] = {"demangled", "", GT_ORIGIN_DEMANGLED, GT_CELL_TEXT, 4},
    [GT_ORIGIN_RANK] = {"rank", "", GT_ORIGIN_RANK, GT_CELL_INT, 4},
    [GT_ORIGIN_TRACE] = {"trace", "", GT_ORIGIN_TRACE, GT_CELL_TEXT, 4},
};

const char *gt_table_name(const struct gt_layout *layout)
{
    return gt_layout_is_range_open(layout) ? "range" : layout->name;
}

static void set_type(struct gt_table_column *column, enum gt_cell_type type, unsigned size)
{
    column->type = type;
    column->size = type == GT_CELL_TEXT ? 4 : type == GT_CELL_DOUBLE ? 8 : size;
}

static enum gt_cell_type type_of(const struct gt_field *field)
{
    if (field->count)
        return GT_CELL_TEXT;
    if (field->type == GT_TYPE_FLOAT)
        return GT_CELL_DOUBLE;
    /* Signed, so that the difference of two times is right in either order. */
    bool is_time = field->size == 8 && (field->role == GT_ROLE_START ||
                                        field->role == GT_ROLE_END || field->role == GT_ROLE_TIME);
    if (field->type == GT_TYPE_INT || (field->type == GT_TYPE_UINT && is_time))
        return GT_CELL_INT;
    return field->type == GT_TYPE_UINT || field->type == GT_TYPE_ADDRESS ? GT_CELL_UINT
                                                                         : GT_CELL_TEXT;
}

static struct gt_table_column column_of(const struct gt_field *field)
{
    struct gt_table_column column = {0};
    bool name_is_taken = false;
    for (int origin = GT_ORIGIN_FIELD + 1; origin < GT_ORIGIN_COUNT; origin++)
        name_is_taken |= !strcmp(field->name, derived[origin].name);
    snprintf(column.field, sizeof(column.field), "%s", field->name);
    snprintf(column.name, sizeof(column.name), "%s%s", field->name, name_is_taken ? "_" : "");
    set_type(&column, type_of(field), field->size);
    return column;
}

static unsigned size_as(const struct gt_table_column *column, enum gt_cell_type type)
{
    return column->type == type ? column->size : GT_MIN(2 * column->size, 8);
}

/* Each cell type can stand for those before it. */
static void widen(struct gt_table_column *column, const struct gt_table_column *other)
{
    enum gt_cell_type type = GT_MAX(column->type, other->type);
    set_type(column, type, GT_MAX(size_as(column, type), size_as(other, type)));
}

static bool add_column(struct gt_table *table, const struct gt_table_column *column)
{
    bool added;
    uint32_t id = gt_string_set_add(&table->names, column->name, strlen(column->name), &added);
    if (id == GT_NO_ID)
        return false;
    if (added)
        gt_bytes_put(&table->columns, column, sizeof(*column));
    else
        widen(&GT_ITEMS(&table->columns, struct gt_table_column)[id], column);
    return !table->columns.failed;
}

static struct gt_table *table_for(struct gt_table_set *set, struct gt_view kind)
{
    uint32_t id = gt_string_set_add(&set->kinds, kind.data, kind.size, NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(&set->items, (id + 1) * sizeof(struct gt_table)))
        return NULL;
    return &GT_ITEMS(&set->items, struct gt_table)[id];
}

bool gt_table_set_add(struct gt_table_set *set, const struct gt_layout *layout)
{
    const char *kind = gt_table_name(layout);
    struct gt_table *table = table_for(set, gt_view_of_text(kind));
    bool fine = table;
    for (unsigned i = 0; fine && i < layout->field_count; i++) {
        struct gt_table_column column = column_of(&layout->fields[i]);
        fine = layout->fields[i].role == GT_ROLE_RESERVED || add_column(table, &column);
    }
    bool is_open_range = gt_layout_is_range_open(layout);
    if (fine && is_open_range)
        fine = add_column(table, &(struct gt_table_column){"end", "end", 0, GT_CELL_INT, 8});
    if (fine && (is_open_range || gt_layout_find_role(layout, GT_ROLE_END)))
        fine = add_column(table, &derived[GT_ORIGIN_DURATION]);
    if (fine && gt_layout_symbol(layout))
        fine = add_column(table, &derived[GT_ORIGIN_DEMANGLED]);
    return fine && add_column(table, &derived[GT_ORIGIN_RANK]) &&
           add_column(table, &derived[GT_ORIGIN_TRACE]);
}

bool gt_table_set_merge(struct gt_table_set *set, const struct gt_table_set *other)
{
    for (size_t id = 0; id < GT_ITEM_COUNT(&other->items, struct gt_table); id++) {
        const struct gt_bytes *columns = &GT_ITEMS(&other->items, struct gt_table)[id].columns;
        struct gt_table *table = table_for(set, gt_string_list_get(&other->kinds.list, id));
        for (size_t i = 0; i < GT_ITEM_COUNT(columns, struct gt_table_column); i++)
            if (!table || !add_column(table, &GT_ITEMS(columns, struct gt_table_column)[i]))
                return false;
    }
    return true;
}

void gt_table_set_free(struct gt_table_set *set)
{
    for (size_t id = 0; id < GT_ITEM_COUNT(&set->items, struct gt_table); id++) {
        gt_string_set_free(&GT_ITEMS(&set->items, struct gt_table)[id].names);
        gt_bytes_free(&GT_ITEMS(&set->items, struct gt_table)[id].columns);
    }
    gt_bytes_free(&set->items);
    gt_string_set_free(&set->kinds);
}

const struct gt_table *gt_table_set_find(const struct gt_table_set *set, const char *kind)
{
    uint32_t id = gt_string_set_find(&set->kinds, kind, strlen(kind));
    return id == GT_NO_ID ? NULL : &GT_ITEMS(&set->items, struct gt_table)[id];
}

const struct gt_table_column *gt_table_find(const struct gt_table *table, const char *name)
{
    uint32_t id = gt_string_set_find(&table->names, name, strlen(name));
    return id == GT_NO_ID ? NULL : &GT_ITEMS(&table->columns, struct gt_table_column)[id];
}
