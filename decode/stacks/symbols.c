#include "decode/stacks/symbols.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "decode/fields.h"
#include "decode/stacks/binary.h"
#include "decode/stacks/embedded.h"
#include "decode/stacks/source.h"

#define MODULE_KIND "host_module"

constexpr uint32_t MAX_MODULES = 1 << 16;
constexpr unsigned NAMED_MISSING = 3;

struct module {
    struct gt_host_module facts;
    struct gt_binary *binary;
    bool was_missed;
    uint8_t build_id[GT_MAX_BUILD_ID];
    char path[];
};

struct gt_symbols {
    struct gt_string_set ids;
    struct gt_bytes modules; /* struct module pointers, by `ids` */
    size_t next_segment;     /* to search for modules */
    uint64_t searched_size;  /* of the trace when that last came to its end */
    struct gt_embedded embedded;
    uint64_t embedded_offset;
};

/* One for all traces, as they share binaries. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define MODULES(symbols) GT_ITEMS(&(symbols)->modules, struct module *)
#define MODULE_COUNT(symbols) GT_ITEM_COUNT(&(symbols)->modules, struct module *)

static void destroy(struct gt_symbols *symbols)
{
    for (size_t i = 0; i < MODULE_COUNT(symbols); i++) {
        pthread_mutex_lock(&lock);
        gt_binary_release(MODULES(symbols)[i]->binary);
        pthread_mutex_unlock(&lock);
        free(MODULES(symbols)[i]);
    }
    gt_string_set_free(&symbols->ids);
    gt_bytes_free(&symbols->modules);
    gt_embedded_free(&symbols->embedded);
    free(symbols);
}

/* With the lock held. NULL when memory runs out. */
static struct gt_symbols *symbols_of(const struct gt_trace *trace)
{
    if (trace->slot && !trace->slot->symbols)
        *trace->slot = (struct gt_symbol_slot){calloc(1, sizeof(struct gt_symbols)), destroy};
    return trace->slot ? trace->slot->symbols : NULL;
}

static struct module *known_module(const struct gt_symbols *symbols, uint64_t id)
{
    uint32_t index = gt_string_set_find(&symbols->ids, &id, sizeof(id));
    return index < MODULE_COUNT(symbols) ? MODULES(symbols)[index] : NULL;
}

static void add_module(struct gt_symbols *symbols, const struct gt_definitions *definitions,
                       const struct gt_layout *layout, const uint8_t *record)
{
    uint64_t id = gt_number_named(layout, "module_id", record);
    struct gt_view path =
        gt_definitions_string(definitions, gt_number_named(layout, "path", record));
    struct gt_view build_id =
        gt_definitions_string(definitions, gt_number_named(layout, "build_id", record));
    if (known_module(symbols, id) || MODULE_COUNT(symbols) == MAX_MODULES || !path.size ||
        path.size >= PATH_MAX || build_id.size > GT_MAX_BUILD_ID)
        return;
    struct module *module = calloc(1, sizeof(*module) + path.size + 1);
    if (!module || !gt_bytes_reserve(&symbols->modules, sizeof(void *)) ||
        gt_string_set_add(&symbols->ids, &id, sizeof(id), NULL) == GT_NO_ID) {
        free(module);
        return;
    }
    if (build_id.size)
        memcpy(module->build_id, build_id.data, build_id.size);
    memcpy(module->path, path.data, path.size);
    module->facts = (struct gt_host_module){module->path,
                                            {module->build_id, build_id.size},
                                            gt_number_named(layout, "file_size", record),
                                            gt_number_named(layout, "file_time", record)};
    gt_bytes_put(&symbols->modules, (void *)&module, sizeof(void *));
}

static struct gt_group *unpacked_modules(struct gt_block *block, unsigned index)
{
    struct gt_group *group = &block->groups[index];
    return !strcmp(group->layout->name, MODULE_KIND) && gt_group_unpack(block, group) ? group
                                                                                      : NULL;
}

static void add_modules(const struct gt_trace *trace, struct gt_block *block,
                        const struct gt_group *group)
{
    struct gt_symbols *symbols = symbols_of(trace);
    if (!symbols)
        return;
    for (size_t row = 0; row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(block, group, row, record);
        add_module(symbols, block->definitions, group->layout, record);
    }
    symbols->embedded_offset = GT_MAX(symbols->embedded_offset, sizeof(struct gt_file_header));
    gt_embedded_read(&symbols->embedded, trace, &symbols->embedded_offset);
}

void gt_symbols_learn(struct gt_reader *reader)
{
    for (unsigned i = 0; i < reader->block.group_count; i++) {
        const struct gt_group *group = unpacked_modules(&reader->block, i);
        if (!group)
            continue;
        pthread_mutex_lock(&lock);
        add_modules(reader->trace, &reader->block, group);
        pthread_mutex_unlock(&lock);
    }
}

static void search_segment(struct gt_reader *reader, size_t segment)
{
    if (!gt_reader_segment_has(reader, segment, MODULE_KIND))
        return;
    gt_reader_seek_segment(reader, segment);
    for (struct gt_block *block; (block = gt_reader_next(reader));) {
        for (unsigned i = 0; i < block->group_count; i++) {
            const struct gt_group *group = unpacked_modules(block, i);
            if (group)
                add_modules(reader->trace, block, group);
        }
    }
}

static struct module *find_module(struct gt_symbols *symbols, const struct gt_trace *trace,
                                  uint32_t id)
{
    struct module *module = known_module(symbols, id);
    size_t segments = gt_trace_segment_count(trace);
    struct gt_reader *reader =
        module || symbols->searched_size == trace->size ? NULL : gt_reader_create(trace);
    while (reader && !module && symbols->next_segment < segments) {
        search_segment(reader, symbols->next_segment++);
        module = known_module(symbols, id);
    }
    if (reader && segments && symbols->next_segment == segments) {
        symbols->searched_size = trace->size;
        symbols->next_segment--; /* it may grow */
    }
    gt_reader_destroy(reader);
    return module;
}

static bool has_line(struct gt_view places)
{
    struct gt_cursor cursor = gt_cursor_over(places);
    return gt_take_source_place(&cursor).line;
}

/* Debug information that is at hand now may tell more than what was embedded. */
static struct gt_view best_places(struct module *module, struct gt_view embedded, uint64_t address)
{
    if (has_line(embedded))
        return embedded;
    if (!module->binary)
        module->binary = gt_binary_open(&module->facts);
    struct gt_view found =
        module->binary ? gt_binary_explain(module->binary, address) : (struct gt_view){};
    return has_line(found) || !embedded.size ? found : embedded;
}

const struct gt_host_module *gt_symbols_explain(const struct gt_trace *trace, uint32_t module_id,
                                                uint64_t address, struct gt_bytes *places)
{
    gt_bytes_clear(places);
    if (!module_id)
        return NULL;
    pthread_mutex_lock(&lock);
    struct gt_symbols *symbols = symbols_of(trace);
    struct module *module = symbols ? find_module(symbols, trace, module_id) : NULL;
    if (module) {
        struct gt_view embedded = gt_embedded_find(&symbols->embedded, module_id, address);
        struct gt_view best = best_places(module, embedded, address);
        gt_bytes_put(places, best.data, best.size);
        /* The vDSO is no file. */
        module->was_missed |= !best.size && !embedded.data && *module->path == '/' &&
                              module->binary && gt_binary_state(module->binary) != GT_MODULE_FOUND;
    }
    pthread_mutex_unlock(&lock);
    return module ? &module->facts : NULL;
}

bool gt_symbols_were_missed(const struct gt_trace *trace, uint32_t module_id)
{
    pthread_mutex_lock(&lock);
    const struct gt_symbols *symbols = symbols_of(trace);
    const struct module *module = symbols ? known_module(symbols, module_id) : NULL;
    bool missed = !module || module->was_missed;
    pthread_mutex_unlock(&lock);
    return missed;
}

bool gt_symbols_say_missing(const struct gt_trace *trace, struct gt_bytes *out)
{
    unsigned count = 0;
    bool lacks_libdw = false;
    pthread_mutex_lock(&lock);
    const struct gt_symbols *symbols = symbols_of(trace);
    for (size_t i = 0; symbols && i < MODULE_COUNT(symbols); i++) {
        const struct module *module = MODULES(symbols)[i];
        if (!module->was_missed || ++count > NAMED_MISSING)
            continue;
        enum gt_module_state state = gt_binary_state(module->binary);
        lacks_libdw |= state == GT_MODULE_NO_LIBDW;
        gt_bytes_printf(out, "%s%s%s", count == 1 ? "no names for frames in " : ", ", module->path,
                        state == GT_MODULE_REBUILT   ? " (rebuilt since)"
                        : state == GT_MODULE_MISSING ? " (not found)"
                                                     : "");
    }
    pthread_mutex_unlock(&lock);
    if (count > NAMED_MISSING)
        gt_bytes_printf(out, " and %u more", count - NAMED_MISSING);
    if (count)
        gt_bytes_put_text(out, lacks_libdw ? "; install libdw.so.1 (elfutils)"
                                           : "; give --symbols FOLDER, or run gtrace symbolize "
                                             "where the trace was recorded");
    return count;
}
