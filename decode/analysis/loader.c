#include "decode/analysis/loader.h"

enum {
    MAX_VARIANTS = 1 << 17
};

/* Reads a segment's definitions, at most `limit` chunks of them. */
static uint32_t read_definitions(struct gt_reader *reader, uint32_t segment, uint32_t limit)
{
    uint32_t count = 0;
    gt_reader_seek_segment(reader, segment);
    while (count < limit && gt_reader_next_definitions(reader))
        count++;
    return count;
}

static bool enter_segment(struct gt_loader *loader, const struct gt_trace *trace, uint32_t segment)
{
    if (loader->reader && loader->reader->trace == trace && loader->segment == segment)
        return true;
    if (!loader->reader || loader->reader->trace != trace) {
        gt_reader_destroy(loader->reader);
        loader->reader = gt_reader_create(trace);
    }
    struct gt_reader *reader = loader->reader;
    if (!reader)
        return false;
    uint64_t damage = gt_reader_damaged_places(reader);
    loader->segment = segment;
    loader->sound_definitions = read_definitions(reader, segment, UINT32_MAX);
    /* A chunk that failed may have left half of its definitions behind. */
    loader->segment_is_sound = gt_reader_damaged_places(reader) == damage;
    if (!loader->segment_is_sound)
        read_definitions(reader, segment, loader->sound_definitions);

    const struct gt_definitions *definitions = &reader->definitions;
    gt_string_set_clear(&loader->variants);
    gt_bytes_clear(&loader->by_variant);
    struct gt_binding *bindings =
        gt_bytes_zeroed(&loader->bindings, definitions->layout_count * sizeof(*bindings));
    for (unsigned i = 0; bindings && i < definitions->layout_count; i++)
        gt_bind(&bindings[i], definitions->layouts[i], &loader->job->catalog);
    return bindings && gt_bytes_zeroed(&loader->by_template,
                                       gt_definitions_template_count(definitions) * sizeof(void *));
}

static bool open_block(struct gt_loader *loader, const struct gt_place *place)
{
    struct gt_reader *reader = loader->reader;
    struct gt_scanner scanner = gt_trace_scanner(reader->trace, place->offset);
    const struct gt_binding *bindings = GT_ITEMS(&loader->bindings, struct gt_binding);
    bool wanted[GT_MAX_LAYOUTS];
    for (unsigned i = 0; i < reader->definitions.layout_count; i++)
        wanted[i] = GT_ONLY(bindings[i].class) & loader->classes;
    const bool *some = loader->only_for_sink ? wanted : NULL;
    return gt_scanner_next(&scanner) && scanner.header.segment == reader->segment &&
           scanner.header.definitions <= loader->sound_definitions &&
           gt_scanner_payload(&scanner, &reader->payload) &&
           gt_block_open_some(&reader->block, &reader->definitions, reader->zstd,
                              gt_view_of(&reader->payload), some);
}

/* What precedes a window is read for the window's sake alone, and a whole segment may lack the
 * kinds that are wanted. */
static bool can_skip(const struct gt_loader *loader, const struct gt_place *place)
{
    const struct gt_binding *bindings = GT_ITEMS(&loader->bindings, struct gt_binding);
    for (unsigned i = 0; i < loader->reader->definitions.layout_count; i++)
        if (GT_ONLY(bindings[i].class) & loader->classes)
            return false;
    return loader->only_for_sink && loader->segment_is_sound &&
           !gt_query_overlaps(loader->job->query, place->time.first, place->time.last);
}

static const struct gt_field *wanted_field(const struct gt_loader *loader,
                                           const struct gt_binding *binding, unsigned slot)
{
    return slot != GT_SLOT_ID || loader->with_ids ? binding->fields[slot] : NULL;
}

static bool unpack(struct gt_loader *loader, const struct gt_binding *binding,
                   struct gt_group *group)
{
    gt_group_unpack_rows(&loader->reader->block, group);
    for (unsigned slot = 0; slot < GT_SLOT_COUNT; slot++) {
        const struct gt_field *field = wanted_field(loader, binding, slot);
        if (field && !gt_group_unpack_field(&loader->reader->block, group, field))
            return false;
    }
    return true;
}

static const struct gt_trait *bind_row(struct gt_loader *loader, const struct gt_binding *binding,
                                       const struct gt_group *group, size_t row)
{
    uint8_t record[GT_MAX_RECORD_BYTES];
    gt_group_rebuild(&loader->reader->block, group, row, record);
    return gt_binding_trait(binding, record, &loader->reader->names, &loader->job->catalog,
                            &loader->scratch);
}

/* A column that holds part of a trait. Values from `ceiling` up all give the same one. */
struct varying {
    const uint64_t *values;
    uint64_t ceiling;
};

static uint64_t ceiling_of(const struct gt_loader *loader, const struct gt_binding *binding,
                           const struct gt_group *group, const uint64_t *values)
{
    for (unsigned axis = 0; loader->job->catalog.without_shapes && axis < 3; axis++) {
        const struct gt_field *field = binding->fields[GT_SLOT_GRID + axis];
        if (field && gt_group_values(group, field) == values)
            return GT_MANY_BLOCKS;
    }
    return UINT64_MAX;
}

static unsigned find_varying(const struct gt_loader *loader, const struct gt_binding *binding,
                             const struct gt_group *group, struct varying *varying)
{
    unsigned count = 0;
    for (unsigned i = 0; i < group->column_count; i++) {
        struct gt_column column = group->columns[i].column;
        bool matters = false;
        for (unsigned slot = 0; slot < GT_TRAIT_SLOTS; slot++)
            matters |= binding->fields[slot] &&
                       gt_field_overlaps(binding->fields[slot], column.offset, column.size);
        const uint64_t *values = group->columns[i].values;
        if (matters)
            varying[count++] = (struct varying){values, ceiling_of(loader, binding, group, values)};
    }
    return count;
}

/* Where the trait of a row with varying columns is remembered. */
static const struct gt_trait **variant_of(struct gt_loader *loader, const uint64_t *key,
                                          unsigned length)
{
    if (gt_string_list_count(&loader->variants.list) >= MAX_VARIANTS) {
        gt_string_set_clear(&loader->variants);
        gt_bytes_clear(&loader->by_variant);
    }
    uint32_t id = gt_string_set_add(&loader->variants, key, length * sizeof(*key), NULL);
    if (id == GT_NO_ID || !gt_bytes_cover(&loader->by_variant, (id + 1) * sizeof(void *)))
        return NULL;
    return &GT_ITEMS(&loader->by_variant, const struct gt_trait *)[id];
}

static const struct gt_trait *const *
find_traits(struct gt_loader *loader, const struct gt_binding *binding, struct gt_group *group)
{
    struct varying varying[GT_MAX_COLUMNS];
    uint64_t key[GT_MAX_COLUMNS + 1];
    unsigned varying_count = find_varying(loader, binding, group, varying);
    const struct gt_trait **by_template = GT_ITEMS(&loader->by_template, const struct gt_trait *);
    const struct gt_trait **traits =
        gt_bytes_cover(&loader->traits, group->rows.count * sizeof(void *));
    const struct gt_row *rows = group->rows.items;
    for (size_t row = 0, count = group->rows.count; traits && row < count; row++) {
        const struct gt_trait **known = &by_template[rows[row].template];
        if (GT_UNLIKELY(varying_count)) {
            key[0] = rows[row].template;
            for (unsigned i = 0; i < varying_count; i++)
                key[i + 1] = GT_MIN(varying[i].values[row], varying[i].ceiling);
            known = variant_of(loader, key, varying_count + 1);
            if (!known)
                return NULL;
        }
        if (GT_UNLIKELY(!*known)) {
            *known = bind_row(loader, binding, group, row);
            if (!*known)
                return NULL;
        }
        traits[row] = *known;
    }
    return traits;
}

static const uint64_t *find_values(struct gt_loader *loader, const struct gt_binding *binding,
                                   const struct gt_group *group, unsigned slot)
{
    const struct gt_field *field = wanted_field(loader, binding, slot);
    size_t size = group->rows.count * sizeof(uint64_t);
    if (!field)
        return gt_bytes_cover(&loader->zeros, size);
    const uint64_t *column = gt_group_values(group, field);
    if (column)
        return column;
    uint64_t *values = gt_bytes_cover(&loader->values[slot - GT_TRAIT_SLOTS], size);
    bool varies = gt_group_field_varies(group, field);
    const struct gt_block *block = &loader->reader->block;
    for (size_t row = 0; values && row < group->rows.count; row++) {
        uint8_t rebuilt[GT_MAX_RECORD_BYTES];
        if (varies)
            gt_group_rebuild(block, group, row, rebuilt);
        uint16_t template = group->rows.items[row].template;
        values[row] = gt_field_value(
            field, varies ? rebuilt : gt_definitions_template(block->definitions, template));
    }
    return values;
}

static bool deliver(struct gt_loader *loader, const struct gt_binding *binding,
                    struct gt_group *group, uint32_t *untimed_work)
{
    struct gt_columns columns = {
        .class = binding->class,
        .count = group->rows.count,
        .traits = find_traits(loader, binding, group),
        .starts = find_values(loader, binding, group, GT_SLOT_START),
        .ends = find_values(loader, binding, group, GT_SLOT_END),
        .ids = find_values(loader, binding, group, GT_SLOT_ID),
        .amounts = find_values(loader, binding, group, GT_SLOT_AMOUNT),
    };
    if (!columns.traits || !columns.starts || !columns.ends || !columns.ids || !columns.amounts)
        return false;
    /* Untimed work is rare, and always sets the top bit in this loop, which vectorises. */
    uint64_t doubt = 0;
    for (size_t row = 0; GT_ONLY(columns.class) & GT_WORK && row < columns.count; row++)
        doubt |= (columns.starts[row] - 1) | (columns.ends[row] - columns.starts[row]) |
                 columns.starts[row];
    for (size_t row = 0; doubt >> 63 && row < columns.count; row++)
        *untimed_work += !gt_times_are_believable(columns.starts[row], columns.ends[row]);
    return loader->sink(loader->context, &columns);
}

bool gt_load_chunk(struct gt_loader *loader, const struct gt_process *process,
                   struct gt_place *place)
{
    if (!enter_segment(loader, &process->trace, place->segment))
        return false;
    if (can_skip(loader, place))
        return true;
    struct gt_block *block = &loader->reader->block;
    const struct gt_binding *bindings = GT_ITEMS(&loader->bindings, struct gt_binding);
    struct gt_group *wanted[GT_MAX_LAYOUTS];
    unsigned count = 0;
    bool sound = open_block(loader, place);
    for (unsigned i = 0; sound && i < block->group_count; i++) {
        struct gt_group *group = &block->groups[i];
        if (GT_ONLY(bindings[group->layout_number].class) & loader->classes) {
            wanted[count++] = group;
            sound = unpack(loader, &bindings[group->layout_number], group);
        }
    }
    place->damaged |= !sound;
    uint32_t untimed_work = 0;
    for (unsigned i = 0; sound && i < count; i++)
        if (!deliver(loader, &bindings[wanted[i]->layout_number], wanted[i], &untimed_work))
            return false;
    place->untimed_work = GT_MAX(place->untimed_work, untimed_work);
    return true;
}

void gt_loader_free(struct gt_loader *loader)
{
    struct gt_bytes *owned[] = {&loader->bindings, &loader->by_template, &loader->by_variant,
                                &loader->traits,   &loader->zeros,       &loader->scratch};
    for (size_t i = 0; i < GT_COUNT(owned); i++)
        gt_bytes_free(owned[i]);
    for (size_t i = 0; i < GT_COUNT(loader->values); i++)
        gt_bytes_free(&loader->values[i]);
    gt_string_set_free(&loader->variants);
    gt_reader_destroy(loader->reader);
}
