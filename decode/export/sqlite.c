/* Records into the tables of an SQLite export, in the order recorded. */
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
    bool is_string_id;
    const uint64_t *values; /* a column that needs no conversion, or NULL */
    bool varies;            /* between the rows of one template */
    struct cell bound;
};

/* A group's rows on their way into its table. Most of a row is as the last one, or as the last of
 * its template, and SQLite keeps what is bound, so only changes are bound. */
struct insertion {
    struct gt_database *database;
    const struct gt_block *block;
    const struct gt_group *group;
    sqlite3_stmt *statement;
    struct parameter *parameters;
    unsigned count;
    bool needs_record;
    struct gt_bytes first_cell; /* uint32_t by template: an index into `cells`, + 1 */
    struct gt_bytes cells;
};

struct loading {
    struct gt_database database;
    size_t process;
    uint64_t last_size;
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
        parameter->values = is_plain ? gt_group_values(group, field) : NULL;
        insertion->needs_record |= parameter->varies && !parameter->values;
        insertion->count++;
    }
}

static void prepare(struct insertion *insertion, size_t process)
{
    const struct gt_layout *layout = insertion->group->layout;
    bool lacks_end = gt_layout_is_range_open(layout);
    struct gt_bytes sql = {0};
    gt_bytes_put_text(&sql, "INSERT INTO ");
    gt_put_identifier(&sql, gt_table_name(layout));
    gt_bytes_put_text(&sql, lacks_end ? "(trace, \"end\"" : "(trace");
    for (unsigned i = 0; i < insertion->count; i++) {
        gt_bytes_put_byte(&sql, ',');
        gt_put_column(&sql, insertion->parameters[i].source.column);
        insertion->parameters[i].bound = (struct cell){0};
        gt_bytes_clear(&insertion->parameters[i].string_ids);
    }
    gt_bytes_printf(&sql, ") VALUES (%zu%s", process, lacks_end ? ", 0" : "");
    for (unsigned i = 0; i < insertion->count; i++)
        gt_bytes_put_text(&sql, ",?");
    gt_bytes_put_byte(&sql, ')');
    insertion->statement = gt_database_prepare(insertion->database, &sql);
    gt_bytes_free(&sql);
}

static struct cell read_cell(const struct insertion *insertion, struct parameter *parameter,
                             const uint8_t *record)
{
    struct cell cell;
    cell.present = gt_cell_read(&parameter->source, record, &cell.value);
    gt_export_has_memory(insertion->database->export, !parameter->dictionary.failed);
    return cell;
}

/* NULL when memory runs out. */
static const struct cell *template_cells(struct insertion *insertion, uint32_t template)
{
    uint32_t *first = &GT_ITEMS(&insertion->first_cell, uint32_t)[template];
    if (GT_UNLIKELY(!*first)) {
        const uint8_t *record = gt_definitions_template(insertion->block->definitions, template);
        size_t index = GT_ITEM_COUNT(&insertion->cells, struct cell);
        struct cell *cells = gt_bytes_extend(&insertion->cells, insertion->count * sizeof(*cells));
        if (!cells)
            return NULL;
        for (unsigned i = 0; i < insertion->count; i++)
            if (!insertion->parameters[i].varies)
                cells[i] = read_cell(insertion, &insertion->parameters[i], record);
        *first = (uint32_t)index + 1;
    }
    return GT_ITEMS(&insertion->cells, struct cell) + *first - 1;
}

static int bind_word(struct insertion *insertion, struct parameter *parameter, int index,
                     uint32_t word)
{
    struct gt_view text = gt_string_list_get(&parameter->dictionary.words.list, word);
    if (!parameter->is_string_id)
        return sqlite3_bind_text(insertion->statement, index, (const char *)text.data,
                                 (int)text.size, SQLITE_TRANSIENT);
    uint64_t *ids = gt_bytes_cover(&parameter->string_ids, (word + 1) * sizeof(*ids));
    if (!ids)
        return SQLITE_NOMEM;
    if (!ids[word])
        ids[word] = gt_database_string(insertion->database, text);
    return sqlite3_bind_int64(insertion->statement, index, (int64_t)ids[word]);
}

static int bind_cell(struct insertion *insertion, unsigned position, struct cell cell)
{
    struct parameter *parameter = &insertion->parameters[position];
    enum gt_cell_type type = parameter->source.column->type;
    int index = (int)position + 1;
    double real;
    parameter->bound = cell;
    if (!cell.present)
        return sqlite3_bind_null(insertion->statement, index);
    if (type <= GT_CELL_INT)
        return sqlite3_bind_int64(insertion->statement, index, (int64_t)cell.value);
    if (type == GT_CELL_TEXT)
        return bind_word(insertion, parameter, index, (uint32_t)cell.value);
    memcpy(&real, &cell.value, sizeof(real));
    return sqlite3_bind_double(insertion->statement, index, real);
}

static void insert(struct insertion *insertion, size_t row)
{
    uint8_t record[GT_MAX_RECORD_BYTES];
    const struct cell *usual =
        template_cells(insertion, insertion->group->rows.items[row].template);
    bool fine = usual;
    if (insertion->needs_record)
        gt_group_rebuild(insertion->block, insertion->group, row, record);
    for (unsigned i = 0; fine && i < insertion->count; i++) {
        struct parameter *parameter = &insertion->parameters[i];
        struct cell cell = !parameter->varies  ? usual[i]
                           : parameter->values ? (struct cell){parameter->values[row], true}
                                               : read_cell(insertion, parameter, record);
        if (cell.value != parameter->bound.value || cell.present != parameter->bound.present)
            fine = bind_cell(insertion, i, cell) == SQLITE_OK;
    }
    gt_export_has_memory(insertion->database->export, fine);
    gt_database_run(insertion->database, insertion->statement);
}

/* SQLite cannot take a row back, so a part ends while it has room for twice its latest growth. */
static bool part_is_full(struct loading *loading)
{
    const struct gt_export *export = loading->database.export;
    if (!export->part_size || !export->records || export->records % ROWS_BETWEEN_CHECKS)
        return false;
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
    prepare(insertion, loading->process);
    for (size_t row = 0; row < insertion->group->rows.count && !export->failed; row++) {
        if (!chosen[row])
            continue;
        if (GT_UNLIKELY(part_is_full(loading))) {
            sqlite3_finalize(insertion->statement);
            begin_part(loading);
            gt_database_describe(&loading->database, loading->process);
            prepare(insertion, loading->process);
        }
        insert(insertion, row);
        export->records++;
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
    size_t templates = gt_definitions_template_count(&reader->definitions);
    struct insertion insertion = {&loading->database, &reader->block, group};
    insertion.parameters =
        calloc(GT_ITEM_COUNT(&table->columns, struct gt_table_column), sizeof(struct parameter));
    if (gt_export_has_memory(choice->export, insertion.parameters &&
                                                 gt_bytes_zeroed(&insertion.first_cell,
                                                                 templates * sizeof(uint32_t)))) {
        choose_parameters(&insertion, table, &reader->names);
        insert_rows(loading, &insertion, chosen);
    }
    for (unsigned i = 0; i < insertion.count; i++) {
        gt_dictionary_free(&insertion.parameters[i].dictionary);
        gt_bytes_free(&insertion.parameters[i].string_ids);
    }
    free(insertion.parameters);
    gt_bytes_free(&insertion.first_cell);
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
