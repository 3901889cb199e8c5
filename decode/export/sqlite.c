/* Records into the tables of an SQLite export, in the order recorded. */
#include <inttypes.h>
#include <stdlib.h>

#include "decode/export/choice.h"
#include "decode/export/database.h"
#include "decode/open_ranges.h"

enum {
    ROWS_BETWEEN_CHECKS = 128 /* of a part's size */
};

struct cell {
    uint64_t value;
    bool present;
};

struct parameter {
    struct gt_cell_source source;
    struct gt_dictionary dictionary;
    struct gt_bytes string_ids; /* uint64_t by word; 0 until it is in this part */
    struct gt_bytes by_place;   /* uint64_t: an integer that each template holds */
    bool is_string_id;
    bool varies;      /* between the rows of one template */
    bool is_constant; /* in the whole group, so that it can be part of the statement */
};

/* A group's rows on their way into its table. */
struct insertion {
    struct gt_database *database;
    const struct gt_block *block;
    const struct gt_group *group;
    const struct gt_table *table;
    sqlite3_stmt *statement;
    struct parameter *parameters; /* the table's columns that the layout has */
    unsigned count;
    struct gt_feed_integers integers[GT_MAX_FIELDS + 1]; /* by parameter */
    /* The templates in use have places, in order of appearance. */
    struct gt_bytes template_places; /* uint16_t place + 1 */
    struct gt_bytes row_places;      /* uint16_t */
    size_t place_count;
    struct gt_bytes cells; /* by place and parameter */
    size_t rebuilt_row;    /* + 1 */
    uint8_t record[GT_MAX_RECORD_BYTES];
};

struct loading {
    struct gt_database database;
    size_t process;
    uint64_t last_size, checked_records;
};

static void choose_parameters(struct insertion *insertion, const struct gt_table *table,
                              struct gt_names *names)
{
    const struct gt_group *group = insertion->group;
    for (size_t i = 0; i < GT_ITEM_COUNT(&table->columns, struct gt_table_column); i++) {
        const struct gt_table_column *column =
            &GT_ITEMS(&table->columns, struct gt_table_column)[i];
        struct parameter *parameter = &insertion->parameters[insertion->count];
        parameter->source = (struct gt_cell_source){column, group->layout, .names = names,
                                                    .dictionary = &parameter->dictionary};
        if (!gt_column_is_stored(column) || !gt_cell_source_bind(&parameter->source))
            continue;
        const struct gt_field *field = parameter->source.field;
        bool is_plain =
            column->type <= GT_CELL_INT && field->type != GT_TYPE_INT && !field->selector;
        parameter->is_string_id = gt_column_is_string_id(column);
        parameter->varies = gt_group_field_varies(group, field);
        insertion->integers[insertion->count].values =
            is_plain ? gt_group_values(group, field) : NULL;
        parameter->is_constant = !parameter->varies;
        insertion->count++;
    }
}

static struct cell read_cell(const struct insertion *insertion, struct parameter *parameter,
                             const uint8_t *record)
{
    struct cell cell;
    cell.present = gt_cell_read(&parameter->source, record, &cell.value);
    gt_export_has_memory(insertion->database->export, !parameter->dictionary.failed);
    return cell;
}

/* False when memory runs out. */
static bool read_templates(struct insertion *insertion)
{
    const struct gt_rows *rows = &insertion->group->rows;
    uint16_t *known =
        gt_bytes_zeroed(&insertion->template_places, rows->template_count * sizeof(*known));
    uint16_t *places = gt_bytes_zeroed(&insertion->row_places, rows->count * sizeof(*places));
    if (!known || !places)
        return false;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t template = rows->items[row].template;
        bool is_new = !known[template];
        if (is_new)
            known[template] = (uint16_t)++insertion->place_count;
        places[row] = known[template] - 1;
        if (!is_new)
            continue;
        const uint8_t *record = gt_definitions_template(insertion->block->definitions, template);
        struct cell *cells = gt_bytes_extend(&insertion->cells, insertion->count * sizeof(*cells));
        if (!cells)
            return false;
        const struct cell *earliest = GT_ITEMS(&insertion->cells, struct cell);
        for (unsigned i = 0; i < insertion->count; i++) {
            struct parameter *parameter = &insertion->parameters[i];
            cells[i] =
                parameter->varies ? (struct cell){0} : read_cell(insertion, parameter, record);
            parameter->is_constant &=
                cells[i].value == earliest[i].value && cells[i].present == earliest[i].present;
        }
    }
    return true;
}

static struct cell template_cell(const struct insertion *insertion, size_t place, unsigned index)
{
    return GT_ITEMS(&insertion->cells, struct cell)[place * insertion->count + index];
}

/* Most cells are integers from templates, which the feed can then look up by itself. */
static void tabulate_integers(struct insertion *insertion, unsigned index)
{
    struct parameter *parameter = &insertion->parameters[index];
    if (parameter->varies || parameter->is_constant || parameter->source.column->type > GT_CELL_INT)
        return;
    for (size_t place = 0; place < insertion->place_count; place++) {
        struct cell cell = template_cell(insertion, place, index);
        gt_bytes_put(&parameter->by_place, &cell.value, sizeof(cell.value));
        if (!cell.present || parameter->by_place.failed)
            return;
    }
    insertion->integers[index] = (struct gt_feed_integers){
        GT_ITEMS(&parameter->by_place, uint64_t), GT_ITEMS(&insertion->row_places, uint16_t)};
}

static struct gt_view word_of(const struct parameter *parameter, struct cell cell)
{
    return gt_string_list_get(&parameter->dictionary.words.list, (uint32_t)cell.value);
}

static void put_value(struct gt_bytes *sql, const struct insertion *insertion, unsigned index)
{
    const struct parameter *parameter = &insertion->parameters[index];
    struct cell cell = GT_ITEMS(&insertion->cells, struct cell)[index];
    enum gt_cell_type type = parameter->source.column->type;
    if (!parameter->is_constant || parameter->is_string_id || type == GT_CELL_DOUBLE)
        gt_bytes_printf(sql, ", c%u", index);
    else if (!cell.present)
        gt_bytes_put_text(sql, ", NULL");
    else if (type == GT_CELL_TEXT)
        gt_bytes_printf(sql, ", :%u", index);
    else
        gt_bytes_printf(sql, ", %" PRId64, (int64_t)cell.value);
}

static void prepare(struct insertion *insertion, size_t process)
{
    const struct gt_layout *layout = insertion->group->layout;
    const struct gt_bytes *columns = &insertion->table->columns;
    struct gt_bytes sql = {0};
    gt_bytes_put_text(&sql, "INSERT INTO ");
    gt_put_identifier(&sql, gt_table_name(layout));
    gt_bytes_printf(&sql, " SELECT %zu", process);
    for (unsigned i = 0, next = 0; i < GT_ITEM_COUNT(columns, struct gt_table_column); i++) {
        const struct gt_table_column *column = &GT_ITEMS(columns, struct gt_table_column)[i];
        if (next < insertion->count && insertion->parameters[next].source.column == column)
            put_value(&sql, insertion, next++);
        else if (gt_layout_is_range_open(layout) && !strcmp(column->name, "end"))
            gt_bytes_put_text(&sql, ", 0");
        else if (gt_column_is_stored(column))
            gt_bytes_put_text(&sql, ", NULL");
    }
    gt_bytes_put_text(&sql, " FROM \"gtrace feed\"");
    sqlite3_stmt *statement = insertion->statement = gt_database_prepare(insertion->database, &sql);
    gt_bytes_free(&sql);
    for (int i = 1; statement && i <= sqlite3_bind_parameter_count(statement); i++) {
        size_t index = strtoul(sqlite3_bind_parameter_name(statement, i) + 1, NULL, 10);
        struct gt_view word =
            word_of(&insertion->parameters[index], GT_ITEMS(&insertion->cells, struct cell)[index]);
        sqlite3_bind_text(statement, i, (const char *)word.data, (int)word.size, SQLITE_STATIC);
    }
    for (unsigned i = 0; i < insertion->count; i++)
        gt_bytes_clear(&insertion->parameters[i].string_ids);
}

static uint64_t string_id(struct insertion *insertion, struct parameter *parameter,
                          struct cell cell)
{
    size_t size = (cell.value + 1) * sizeof(uint64_t);
    if (size > parameter->string_ids.size &&
        !gt_export_has_memory(insertion->database->export,
                              gt_bytes_cover(&parameter->string_ids, size)))
        return 0;
    uint64_t *id = &GT_ITEMS(&parameter->string_ids, uint64_t)[cell.value];
    if (!*id)
        *id = gt_database_string(insertion->database, word_of(parameter, cell));
    return *id;
}

static struct cell cell_at(struct insertion *insertion, size_t row, unsigned index)
{
    struct parameter *parameter = &insertion->parameters[index];
    if (!parameter->varies)
        return template_cell(insertion, GT_ITEMS(&insertion->row_places, uint16_t)[row], index);
    if (insertion->rebuilt_row != row + 1)
        gt_group_rebuild(insertion->block, insertion->group, row, insertion->record);
    insertion->rebuilt_row = row + 1;
    return read_cell(insertion, parameter, insertion->record);
}

static void give(void *source, size_t row, unsigned index, sqlite3_context *result)
{
    struct insertion *insertion = source;
    struct parameter *parameter = &insertion->parameters[index];
    struct cell cell = cell_at(insertion, row, index);
    double real;
    if (!cell.present) {
        sqlite3_result_null(result);
    } else if (parameter->source.column->type <= GT_CELL_INT) {
        sqlite3_result_int64(result, (int64_t)cell.value);
    } else if (parameter->is_string_id) {
        sqlite3_result_int64(result, (int64_t)string_id(insertion, parameter, cell));
    } else if (parameter->source.column->type == GT_CELL_TEXT) {
        /* A dictionary may move as it grows, but only between rows. */
        struct gt_view word = word_of(parameter, cell);
        sqlite3_result_text(result, (const char *)word.data, (int)word.size, SQLITE_STATIC);
    } else {
        memcpy(&real, &cell.value, sizeof(real));
        sqlite3_result_double(result, real);
    }
}

/* SQLite cannot take a row back, so a part ends while it has room for twice its latest growth. */
static bool part_is_full(struct loading *loading)
{
    const struct gt_export *export = loading->database.export;
    if (!export->part_size || export->records == loading->checked_records)
        return false;
    loading->checked_records = export->records;
    uint64_t size = gt_database_size(&loading->database);
    uint64_t room = GT_MAX(2 * gt_after(size, loading->last_size), export->part_size / 16);
    loading->last_size = size;
    return size + room > export->part_size;
}

static void begin_part(struct loading *loading)
{
    gt_database_begin(&loading->database);
    loading->last_size = gt_database_size(&loading->database);
}

static void insert_rows(struct loading *loading, struct insertion *insertion, const uint8_t *chosen)
{
    struct gt_export *export = loading->database.export;
    for (unsigned i = 0; i < insertion->count; i++)
        tabulate_integers(insertion, i);
    prepare(insertion, loading->process);
    size_t count = insertion->group->rows.count;
    size_t step = export->part_size ? ROWS_BETWEEN_CHECKS : count;
    for (size_t row = 0; row < count && !export->failed; row += step) {
        size_t end = GT_MIN(row + step, count), wanted = 0;
        for (size_t i = row; i < end; i++)
            wanted += chosen[i] != 0;
        if (wanted && part_is_full(loading)) {
            sqlite3_finalize(insertion->statement);
            begin_part(loading);
            gt_database_describe(&loading->database, loading->process);
            prepare(insertion, loading->process);
        }
        loading->database.feed =
            (struct gt_feed){row, end, chosen, give, insertion, insertion->integers};
        gt_database_run(&loading->database, insertion->statement);
        export->records += wanted;
    }
    sqlite3_finalize(insertion->statement);
}

static void load_group(struct loading *loading, struct gt_choice *choice, struct gt_group *group)
{
    struct gt_reader *reader = choice->loader.reader;
    const struct gt_table *table =
        gt_table_set_find(&loading->database.tables, gt_table_name(group->layout));
    const uint8_t *chosen = table ? gt_choice_rows(choice, group) : NULL;
    if (!chosen)
        return;
    struct insertion insertion = {&loading->database, &reader->block, group, table};
    insertion.parameters =
        calloc(GT_ITEM_COUNT(&table->columns, struct gt_table_column), sizeof(struct parameter));
    if (gt_export_has_memory(choice->export, insertion.parameters)) {
        choose_parameters(&insertion, table, &reader->names);
        if (group->rows.count && gt_export_has_memory(choice->export, read_templates(&insertion)))
            insert_rows(loading, &insertion, chosen);
    }
    for (unsigned i = 0; i < insertion.count; i++) {
        gt_dictionary_free(&insertion.parameters[i].dictionary);
        gt_bytes_free(&insertion.parameters[i].string_ids);
        gt_bytes_free(&insertion.parameters[i].by_place);
    }
    free(insertion.parameters);
    gt_bytes_free(&insertion.template_places);
    gt_bytes_free(&insertion.row_places);
    gt_bytes_free(&insertion.cells);
}

static void load_process(struct loading *loading, const struct gt_survey *survey)
{
    struct gt_choice choice = {loading->database.export, survey};
    struct gt_bytes *places = &survey->process->places;
    size_t count = GT_ITEM_COUNT(places, struct gt_place);
    gt_database_describe(&loading->database, loading->process);
    for (size_t i = 0; i < count; i++) {
        gt_export_progress(choice.export, loading->process, i, count);
        struct gt_block *block = gt_choice_open(&choice, &GT_ITEMS(places, struct gt_place)[i]);
        for (unsigned j = 0; block && j < block->group_count; j++)
            load_group(loading, &choice, &block->groups[j]);
    }
    gt_choice_free(&choice);
}

void gt_export_sqlite(struct gt_export *export)
{
    struct loading loading = {{export}};
    size_t count = gt_job_size(export->job);
    struct gt_survey *surveys = gt_survey_job(export, &loading.database.tables);
    begin_part(&loading);
    for (; surveys && loading.process < count && !export->failed; loading.process++)
        load_process(&loading, &surveys[loading.process]);
    gt_database_finish(&loading.database);
    gt_table_set_free(&loading.database.tables);
    gt_surveys_free(surveys, count);
}
