#include "decode/export/look.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "decode/analysis/naming.h"
#include "decode/export/survey.h"
#include "decode/print/value.h"
#include "decode/stacks/frames.h"

#define OF(figure) (1u << GT_FIGURE_##figure)

static enum gt_figure figure_of(const struct gt_layout *layout)
{
    static const struct {
        const char *kind;
        enum gt_figure figure;
    } kinds[] = {
        {"range", GT_FIGURE_RANGE},
        {"range_open", GT_FIGURE_RANGE},
        {"mark", GT_FIGURE_MARK},
        {"driver", GT_FIGURE_DRIVER},
        {"graph_trace", GT_FIGURE_GRAPH},
        {"memcpy", GT_FIGURE_COPY},
        {"memcpy2", GT_FIGURE_COPY},
        {"memset", GT_FIGURE_MEMSET},
        {"synchronization", GT_FIGURE_WAIT},
        {"cpu_sample", GT_FIGURE_SAMPLE},
        {"memory2", GT_FIGURE_ALLOCATION},
        {"environment", GT_FIGURE_POWER},
    };
    if (!gt_layout_find_role(layout, GT_ROLE_START))
        return GT_FIGURE_NONE;
    for (size_t i = 0; i < GT_COUNT(kinds); i++)
        if (!strcmp(kinds[i].kind, layout->name))
            return kinds[i].figure;
    if (layout->category == GT_CATEGORY_CALL)
        return GT_FIGURE_RUNTIME;
    if (gt_layout_symbol(layout) && layout->category == GT_CATEGORY_WORK)
        return GT_FIGURE_KERNEL;
    return gt_layout_find_role(layout, GT_ROLE_END) ? GT_FIGURE_OTHER : GT_FIGURE_NONE;
}

void gt_sketch_layout(struct gt_sketch *sketch, const struct gt_layout *layout)
{
    enum {
        CALLS = OF(RUNTIME) | OF(DRIVER),
        HOST = CALLS | OF(RANGE) | OF(MARK),
        WORK = OF(KERNEL) | OF(GRAPH) | OF(COPY) | OF(MEMSET),
    };
    static const struct {
        unsigned detail, figures;
        const char *field;
    } sources[] = {
        {GT_DETAIL_NAME, HOST | OF(KERNEL) | OF(OTHER), "name"},
        {GT_DETAIL_NAME, OF(OTHER), "counter_kind"},
        {GT_DETAIL_NAME, OF(OTHER), "overhead_kind"},
        {GT_DETAIL_DOMAIN, HOST, "domain"},
        {GT_DETAIL_VARIANT, OF(RANGE), "style"},
        {GT_DETAIL_VARIANT, OF(COPY), "copy_kind"},
        {GT_DETAIL_VARIANT, OF(WAIT), "type"},
        {GT_DETAIL_VARIANT, OF(ALLOCATION), "memory_operation_type"},
        {GT_DETAIL_VARIANT, OF(POWER), "environment_kind"},
        {GT_DETAIL_SOURCE_KIND, OF(COPY), "src_kind"},
        {GT_DETAIL_MEMORY_KIND, OF(COPY), "dst_kind"},
        {GT_DETAIL_MEMORY_KIND, OF(MEMSET) | OF(ALLOCATION), "memory_kind"},
        {GT_DETAIL_STACK, OF(SAMPLE), "stack"},
        {GT_DETAIL_THREAD, HOST | OF(SAMPLE), "thread_id"},
        {GT_DETAIL_DEVICE, WORK | OF(ALLOCATION) | OF(POWER), "device_id"},
        {GT_DETAIL_CONTEXT, WORK | OF(WAIT), "context_id"},
        {GT_DETAIL_STREAM, WORK | OF(WAIT), "stream_id"},
        {GT_DETAIL_GRAPH, WORK, "graph_id"},
        {GT_DETAIL_GRAPH_NODE, WORK, "graph_node_id"},
        {GT_DETAIL_GRID, OF(KERNEL), "grid_x"},
        {GT_DETAIL_GRID + 1, OF(KERNEL), "grid_y"},
        {GT_DETAIL_GRID + 2, OF(KERNEL), "grid_z"},
        {GT_DETAIL_BLOCK, OF(KERNEL), "block_x"},
        {GT_DETAIL_BLOCK + 1, OF(KERNEL), "block_y"},
        {GT_DETAIL_BLOCK + 2, OF(KERNEL), "block_z"},
        {GT_DETAIL_REGISTERS, OF(KERNEL), "registers_per_thread"},
        {GT_DETAIL_SHARED, OF(KERNEL), "static_shared_memory"},
        {GT_DETAIL_DYNAMIC_SHARED, OF(KERNEL), "dynamic_shared_memory"},
        {GT_DETAIL_RESULT, CALLS, "return_value"},
        {GT_DETAIL_FROM_DEVICE, OF(COPY), "src_device_id"},
        {GT_DETAIL_FROM_CONTEXT, OF(COPY), "src_context_id"},
        {GT_DETAIL_TO_DEVICE, OF(COPY), "dst_device_id"},
        {GT_DETAIL_TO_CONTEXT, OF(COPY), "dst_context_id"},
        {GT_DETAIL_ID, CALLS | WORK | OF(WAIT) | OF(OTHER), "correlation_id"},
        {GT_DETAIL_ID, OF(ALLOCATION), "address"},
        {GT_DETAIL_AMOUNT, OF(COPY) | OF(MEMSET) | OF(ALLOCATION), "bytes"},
        {GT_DETAIL_AMOUNT, OF(WAIT), "cuda_event_id"},
        {GT_DETAIL_AMOUNT, OF(OTHER), "value"},
        {GT_DETAIL_AMOUNT, OF(POWER), "power"},
    };
    *sketch = (struct gt_sketch){layout, figure_of(layout)};
    for (size_t i = 0; i < GT_COUNT(sources); i++) {
        const struct gt_field **field = &sketch->fields[sources[i].detail];
        if (!*field && sources[i].figures >> sketch->figure & 1)
            *field = gt_layout_find(layout, sources[i].field);
    }
}

static const char *word_of(const struct gt_sketch *sketch, unsigned detail, const uint8_t *record)
{
    const struct gt_field *field = sketch->fields[detail];
    const char *word = field && field->type == GT_TYPE_ENUM
                           ? gt_words_find(field->words, gt_field_value(field, record))
                           : NULL;
    return word ? word : "unknown";
}

/* "Device Static" for "device_static". */
static void put_capitalized(struct gt_bytes *out, const char *word)
{
    for (const char *at = word; *at; at++) {
        uint8_t letter = *at == '_' ? ' ' : (uint8_t)*at;
        gt_bytes_put_byte(out, at == word || at[-1] == '_' ? (uint8_t)toupper(letter) : letter);
    }
}

static void put_copy_title(struct gt_bytes *out, const struct gt_sketch *sketch,
                           const uint8_t *record)
{
    const char *way = word_of(sketch, GT_DETAIL_VARIANT, record);
    if (strlen(way) == 4)
        gt_bytes_printf(out, "Memcpy %cto%c (", toupper((uint8_t)way[0]), toupper((uint8_t)way[3]));
    else
        gt_bytes_put_text(out, "Memcpy Unknown (");
    put_capitalized(out, word_of(sketch, GT_DETAIL_SOURCE_KIND, record));
    gt_bytes_put_text(out, " -> ");
    put_capitalized(out, word_of(sketch, GT_DETAIL_MEMORY_KIND, record));
    gt_bytes_put_byte(out, ')');
}

/* Copies, memsets and waits get the titles that Kineto gives them, which its readers parse. */
static void put_title(struct gt_bytes *out, const struct gt_sketch *sketch, const uint8_t *record,
                      struct gt_names *names)
{
    const struct gt_field *name = sketch->fields[GT_DETAIL_NAME];
    if (sketch->figure == GT_FIGURE_COPY) {
        put_copy_title(out, sketch, record);
    } else if (sketch->figure == GT_FIGURE_MEMSET) {
        gt_bytes_put_text(out, "Memset (");
        put_capitalized(out, word_of(sketch, GT_DETAIL_MEMORY_KIND, record));
        gt_bytes_put_byte(out, ')');
    } else if (sketch->figure == GT_FIGURE_ALLOCATION) {
        gt_bytes_put_text(out, word_of(sketch, GT_DETAIL_MEMORY_KIND, record));
    } else if (sketch->figure == GT_FIGURE_WAIT) {
        const char *type = word_of(sketch, GT_DETAIL_VARIANT, record);
        put_capitalized(out, type);
        const char *tail = strstr(type, "synchronize");
        out->size -= tail && !out->failed ? strlen(tail) - strlen("sync") : 0;
    } else if (sketch->figure == GT_FIGURE_GRAPH) {
        const struct gt_field *graph = sketch->fields[GT_DETAIL_GRAPH];
        gt_bytes_printf(out, "Graph %" PRIu64, gt_value_or_zero(graph, record));
    } else if (!name) {
        gt_bytes_put_text(out, sketch->layout->name);
    } else if (name->type == GT_TYPE_ENUM) {
        gt_put_value(out, GT_SYNTAX_PLAIN, names, name, record);
    } else {
        struct gt_view text = sketch->figure == GT_FIGURE_KERNEL
                                  ? gt_names_demangled(names, name, record)
                                  : gt_names_given(names, name, record);
        gt_bytes_put(out, text.data, text.size);
    }
}

static struct gt_view given(const struct gt_sketch *sketch, unsigned detail, const uint8_t *record,
                            const struct gt_names *names)
{
    const struct gt_field *field = sketch->fields[detail];
    return field ? gt_names_given(names, field, record) : (struct gt_view){0};
}

/* Copies `text` and a NUL to `*room`, and moves that on. */
static struct gt_view keep(uint8_t **room, struct gt_view text)
{
    if (!text.data)
        return text;
    struct gt_view kept = {memcpy(*room, text.data, text.size), text.size};
    *room += text.size + 1;
    return kept;
}

struct gt_look *gt_look_create(const struct gt_sketch *sketch, const uint8_t *record,
                               struct gt_names *names, struct gt_bytes *scratch)
{
    gt_bytes_clear(scratch);
    gt_bytes_reserve(scratch, 0);
    struct gt_view stack = gt_definitions_string(
        names->definitions, gt_value_or_zero(sketch->fields[GT_DETAIL_STACK], record));
    if (stack.size > 1)
        gt_put_leaf_name(scratch, names->trace, stack);
    else
        put_title(scratch, sketch, record, names);
    size_t title_size = scratch->size;
    if (stack.data)
        gt_put_stack_text(scratch, names->trace, stack);
    if (scratch->failed)
        return NULL;
    struct gt_view title = {scratch->data, title_size},
                   kind = gt_view_of_text(sketch->layout->name);
    stack = (struct gt_view){scratch->data + title_size, scratch->size - title_size};
    struct gt_view domain = given(sketch, GT_DETAIL_DOMAIN, record, names);
    struct gt_view symbol = given(sketch, GT_DETAIL_NAME, record, names);
    if (sketch->figure != GT_FIGURE_KERNEL || !symbol.data ||
        (symbol.size == title.size && !memcmp(symbol.data, title.data, title.size)))
        symbol = (struct gt_view){0};
    if (sketch->figure == GT_FIGURE_RANGE)
        kind = gt_view_of_text("range");
    struct gt_look *look =
        calloc(1, sizeof(*look) + scratch->size + kind.size + domain.size + symbol.size + 5);
    if (!look)
        return NULL;
    uint8_t *room = look->text;
    look->title = keep(&room, title);
    look->kind = keep(&room, kind);
    look->domain = keep(&room, domain);
    look->stack = keep(&room, stack);
    look->symbol = keep(&room, symbol);
    for (unsigned detail = 0; detail < GT_DETAIL_COUNT; detail++) {
        const struct gt_field *field = sketch->fields[detail];
        if (field && gt_field_present(sketch->layout, field, record)) {
            look->present |= 1u << detail;
            look->details[detail] = gt_field_value(field, record);
        }
    }
    look->details[GT_DETAIL_SHARED] += look->details[GT_DETAIL_DYNAMIC_SHARED];
    const char *variant = word_of(sketch, GT_DETAIL_VARIANT, record);
    look->figure = sketch->figure;
    look->floats = !strcmp(variant, "start_end");
    look->frees = !strcmp(variant, "release");
    look->launches = (look->figure == GT_FIGURE_RUNTIME || look->figure == GT_FIGURE_DRIVER) &&
                     gt_call_flags((const char *)look->title.data) & GT_LAUNCHES;
    return look;
}

void gt_looks_free(struct gt_look *look)
{
    for (struct gt_look *next; look; look = next) {
        next = look->next;
        gt_bytes_free(&look->rendered);
        free(look);
    }
}
