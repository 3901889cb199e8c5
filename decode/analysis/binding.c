#include "decode/analysis/binding.h"

#include <stdio.h>

#include "decode/analysis/naming.h"
#include "decode/fields.h"
#include "writer/base/text.h"

enum {
    MAX_WORD = GT_MAX_NAME_BYTES + 1
};

static enum gt_class class_of(const struct gt_layout *layout)
{
    static const struct {
        const char *kind;
        enum gt_class class;
    } known[] = {
        {"graph_trace", GT_GRAPH},  {"memcpy", GT_COPY},   {"memcpy2", GT_COPY},
        {"memset", GT_MEMSET},      {"range", GT_RANGE},   {"range_open", GT_OPEN_RANGE},
        {"memory2", GT_ALLOCATION}, {"device", GT_DEVICE}, {"queue_eviction", GT_UNIFIED},
    };
    for (size_t i = 0; i < GT_COUNT(known); i++)
        if (!strcmp(layout->name, known[i].kind))
            return known[i].class;
    if (gt_layout_find(layout, "counter_kind") && gt_layout_find(layout, "address"))
        return GT_UNIFIED;
    if (layout->category == GT_CATEGORY_CALL)
        return GT_CALL;
    return gt_layout_symbol(layout) ? GT_KERNEL : GT_CLASS_COUNT;
}

void gt_bind(struct gt_binding *binding, const struct gt_layout *layout,
             const struct gt_catalog *catalog)
{
    enum {
        ANY = GT_ONLY(GT_CLASS_COUNT) - 1,
        KERNEL = GT_ONLY(GT_KERNEL),
        ALLOCATION = GT_ONLY(GT_ALLOCATION),
    };
    static const struct {
        const char *name;
        unsigned slot, classes;
    } sources[] = {
        {"name", GT_SLOT_NAME, KERNEL | GT_CALLS | GT_RANGES | GT_ONLY(GT_DEVICE)},
        {"counter_kind", GT_SLOT_NAME, GT_ONLY(GT_UNIFIED)},
        {"memory_kind", GT_SLOT_NAME, ALLOCATION},
        {"domain", GT_SLOT_DOMAIN, GT_RANGES},
        {"copy_kind", GT_SLOT_VARIANT, GT_COPIES},
        {"style", GT_SLOT_VARIANT, GT_RANGES},
        {"memory_operation_type", GT_SLOT_VARIANT, ALLOCATION},
        {"src_kind", GT_SLOT_SOURCE, GT_COPIES},
        {"dst_kind", GT_SLOT_DESTINATION, GT_COPIES},
        {"memory_kind", GT_SLOT_DESTINATION, GT_COPIES},
        {"device_id", GT_SLOT_DEVICE, GT_WORK | ALLOCATION},
        {"id", GT_SLOT_DEVICE, GT_ONLY(GT_DEVICE)},
        {"stream_id", GT_SLOT_STREAM, GT_WORK},
        {"thread_id", GT_SLOT_THREAD, GT_CALLS | GT_RANGES},
        {"graph_id", GT_SLOT_GRAPH, GT_WORK},
        {"grid_x", GT_SLOT_GRID, KERNEL},
        {"grid_y", GT_SLOT_GRID + 1, KERNEL},
        {"grid_z", GT_SLOT_GRID + 2, KERNEL},
        {"block_x", GT_SLOT_BLOCK, KERNEL},
        {"block_y", GT_SLOT_BLOCK + 1, KERNEL},
        {"block_z", GT_SLOT_BLOCK + 2, KERNEL},
        {"registers_per_thread", GT_SLOT_REGISTERS, KERNEL},
        {"static_shared_memory", GT_SLOT_STATIC_SHARED, KERNEL},
        {"dynamic_shared_memory", GT_SLOT_DYNAMIC_SHARED, KERNEL},
        {"return_value", GT_SLOT_RESULT, GT_CALLS},
        {"num_multiprocessors", GT_SLOT_MULTIPROCESSORS, GT_ONLY(GT_DEVICE)},
        {"timestamp", GT_SLOT_START, ALLOCATION},
        {"start", GT_SLOT_START, ANY},
        {"end", GT_SLOT_END, ANY},
        {"correlation_id", GT_SLOT_ID, GT_WORK | GT_CALLS},
        {"address", GT_SLOT_ID, ALLOCATION},
        {"bytes", GT_SLOT_AMOUNT, GT_COPIES | ALLOCATION},
        {"value", GT_SLOT_AMOUNT, GT_ONLY(GT_UNIFIED)},
    };
    *binding = (struct gt_binding){.layout = layout, .class = class_of(layout)};
    for (size_t i = 0; i < GT_COUNT(sources); i++)
        if (sources[i].classes & GT_ONLY(binding->class) && !binding->fields[sources[i].slot])
            binding->fields[sources[i].slot] = gt_layout_find(layout, sources[i].name);
    unsigned slot = catalog->query->shapes == GT_SHAPES_NEVER ? GT_SLOT_GRID : GT_SLOT_BLOCK;
    for (; catalog->without_shapes && slot <= GT_SLOT_DYNAMIC_SHARED; slot++)
        binding->fields[slot] = NULL;
}

/* A record being read. */
struct reading {
    const struct gt_field *const *fields;
    const uint8_t *record;
    const struct gt_names *names;
};

static uint64_t number(struct reading reading, unsigned slot)
{
    return gt_value_or_zero(reading.fields[slot], reading.record);
}

static struct gt_view text(struct reading reading, unsigned slot)
{
    const struct gt_field *field = reading.fields[slot];
    return field ? gt_names_given(reading.names, field, reading.record) : (struct gt_view){0};
}

static const char *word(struct reading reading, unsigned slot)
{
    const struct gt_field *field = reading.fields[slot];
    /* Text inside a record may lack its NUL. */
    const uint8_t *found = field && field->type != GT_TYPE_CHARS ? text(reading, slot).data : NULL;
    return found ? (const char *)found : "unknown";
}

static void put_name(struct gt_bytes *out, enum gt_class class, struct reading reading)
{
    const struct gt_field *field = reading.fields[GT_SLOT_NAME];
    struct gt_view name = text(reading, GT_SLOT_NAME), domain = text(reading, GT_SLOT_DOMAIN);
    if (domain.size) {
        gt_bytes_put(out, domain.data, domain.size);
        gt_bytes_put_byte(out, ':');
    }
    if (class == GT_COPY) {
        gt_bytes_put_text(out, "memcpy ");
        gt_put_copy_direction(out, word(reading, GT_SLOT_VARIANT));
    } else if (class == GT_MEMSET) {
        gt_bytes_put_text(out, "memset");
    } else if (class == GT_GRAPH) {
        gt_bytes_printf(out, "[graph %u]", (unsigned)number(reading, GT_SLOT_GRAPH));
    } else if (name.data) {
        gt_bytes_put(out, name.data, name.size);
    } else if (field && field->type == GT_TYPE_ENUM) {
        gt_put_decimal(out, number(reading, GT_SLOT_NAME));
    } else {
        gt_bytes_put_text(out, "[unnamed]");
    }
    gt_bytes_put_byte(out, 0);
}

/* An empty list leaves nothing out. */
static bool allows(const struct gt_bytes *list, uint64_t value)
{
    return !list->size || gt_is_listed(list, value);
}

static bool passes(const struct gt_query *query, const struct gt_layout *layout,
                   const struct gt_trait *trait, bool name_passes)
{
    bool kind_passes =
        !gt_string_list_count(&query->filter.kinds) || gt_matches_kinds(&query->filter, layout);
    return (!gt_is(trait, query->named_classes) || (name_passes && kind_passes)) &&
           (!gt_is(trait, GT_WORK) || allows(&query->filter.streams, trait->stream)) &&
           (!gt_is(trait, GT_WORK | GT_ONLY(GT_ALLOCATION)) ||
            allows(&query->devices, trait->device));
}

static struct gt_trait read_numbers(enum gt_class class, struct reading reading)
{
    struct gt_trait trait = {
        .class = class,
        .stream = number(reading, GT_SLOT_STREAM),
        .thread = number(reading, GT_SLOT_THREAD),
        .device = number(reading, GT_SLOT_DEVICE),
        .graph = number(reading, GT_SLOT_GRAPH),
        .shape.registers = number(reading, GT_SLOT_REGISTERS),
        .shape.shared_bytes =
            number(reading, GT_SLOT_STATIC_SHARED) + number(reading, GT_SLOT_DYNAMIC_SHARED),
        .multiprocessors = number(reading, GT_SLOT_MULTIPROCESSORS),
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        trait.shape.grid[axis] = number(reading, GT_SLOT_GRID + axis);
        trait.shape.block[axis] = number(reading, GT_SLOT_BLOCK + axis);
    }
    const uint32_t *grid = trait.shape.grid;
    double blocks = (double)grid[0] * GT_MAX(grid[1], 1) * GT_MAX(grid[2], 1);
    trait.few_blocks = blocks < GT_MANY_BLOCKS ? (uint32_t)blocks : 0;
    const char *variant = word(reading, GT_SLOT_VARIANT);
    trait.flags = (number(reading, GT_SLOT_RESULT) ? GT_FAILED : 0) |
                  (class == GT_COPY ? GT_MOVES_DATA : 0) |
                  (!strcmp(variant, "start_end") ? GT_START_END : 0) |
                  (!strcmp(variant, "release") ? GT_FREES : 0);
    return trait;
}

static bool add_memory(struct gt_trait *trait, struct reading reading, struct gt_catalog *catalog)
{
    char both[2 * MAX_WORD + sizeof(" to ")];
    const char *memory = word(reading, GT_SLOT_DESTINATION);
    if (trait->class == GT_COPY) {
        snprintf(both, sizeof(both), "%s to %s", word(reading, GT_SLOT_SOURCE), memory);
        memory = both;
        trait->flags |= strstr(both, "pageable") ? GT_PAGEABLE : 0;
    }
    trait->memory = gt_catalog_label(catalog, gt_view_of_text(memory));
    return trait->memory;
}

const struct gt_trait *gt_binding_trait(const struct gt_binding *binding, const uint8_t *record,
                                        const struct gt_names *names, struct gt_catalog *catalog,
                                        struct gt_bytes *scratch)
{
    struct reading reading = {binding->fields, record, names};
    struct gt_trait wanted = read_numbers(binding->class, reading);
    if (catalog->without_shapes)
        wanted.shape = (struct gt_launch_shape){};
    gt_bytes_clear(scratch);
    put_name(scratch, binding->class, reading);
    if (scratch->failed)
        return NULL;

    const struct gt_trait *trait = NULL;
    pthread_mutex_lock(&catalog->lock);
    struct gt_meaning meaning = gt_catalog_meaning(catalog, binding->class, (char *)scratch->data,
                                                   number(reading, GT_SLOT_END));
    wanted.name = meaning.label;
    wanted.flags |= meaning.flags & ~GT_PASSES;
    if (passes(catalog->query, binding->layout, &wanted, meaning.flags & GT_PASSES))
        wanted.flags |= GT_PASSES;
    if (wanted.name && (!gt_is(&wanted, GT_COPIES) || add_memory(&wanted, reading, catalog)))
        trait = gt_catalog_trait(catalog, &wanted);
    pthread_mutex_unlock(&catalog->lock);
    return trait;
}
