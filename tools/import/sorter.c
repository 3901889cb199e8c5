#include "tools/import/sorter.h"

#include <stdlib.h>

#include "decode/numbers.h"
#include "tools/cli.h"
#include "tools/import/scratch.h"

enum {
    FAN_IN = 16,
    BLOCK_BYTES = 64 << 10,
};

struct key {
    int64_t start, end;
    uint32_t process, kind;
    size_t offset;
};

/* A file of blocks, each a bundle of its own, so that reading it needs only one in memory. */
struct run {
    FILE *file;
    unsigned level; /* how many merges made it */
    struct gt_bundle block;
    struct key next; /* in `block` */
};

static struct key key_at(const struct gt_sorter *sorter, const struct gt_bundle *bundle,
                         size_t offset)
{
    const uint8_t *record = bundle->records.data + offset;
    uint64_t process = gt_load(record + offsetof(struct gt_imported, process_id), 4);
    return (struct key){(int64_t)gt_load(record + offsetof(struct gt_imported, start), 8),
                        (int64_t)gt_load(record + offsetof(struct gt_imported, end), 8),
                        sorter->by_process ? (uint32_t)process : 0, gt_record_kind(record), offset};
}

static int compare_records(const struct key *a, const struct key *b)
{
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static int compare_held(const void *first, const void *second)
{
    const struct key *a = first, *b = second;
    int order = compare_records(a, b);
    return order ? order : gt_order(a->offset, b->offset);
}

static void drain_held(struct gt_sorter *sorter, gt_record_visitor *visit, void *context)
{
    struct key *keys = GT_ITEMS(&sorter->keys, struct key);
    size_t count = GT_ITEM_COUNT(&sorter->keys, struct key);
    struct gt_imported record;
    if (count)
        qsort(keys, count, sizeof(*keys), compare_held);
    for (size_t i = 0; i < count; i++)
        visit(context, &record, gt_bundle_get(&sorter->held, keys[i].offset, &record));
    gt_bytes_clear(&sorter->keys);
    gt_bundle_clear(&sorter->held);
}

/* A block that is read back has its strings as a list only; nothing is added to it. */
#define PARTS(block) {&(block).records, &(block).strings.list.text, &(block).strings.list.places}

static void write_block(struct run *run)
{
    struct gt_bytes *parts[] = PARTS(run->block);
    for (size_t i = 0; i < GT_COUNT(parts); i++) {
        gt_scratch_write(run->file, &parts[i]->size, sizeof(size_t));
        gt_scratch_write(run->file, parts[i]->data, parts[i]->size);
    }
    gt_bundle_clear(&run->block);
}

static bool read_block(const struct gt_sorter *sorter, struct run *run)
{
    struct gt_bytes *parts[] = PARTS(run->block);
    for (size_t i = 0, size; i < GT_COUNT(parts); i++) {
        gt_bytes_clear(parts[i]);
        if (!gt_scratch_read(run->file, &size, sizeof(size)))
            return false;
        gt_check_memory(gt_bytes_extend(parts[i], size));
        gt_scratch_read(run->file, parts[i]->data, size);
    }
    run->next = key_at(sorter, &run->block, 0);
    return true;
}

static void add_to_run(void *context, struct gt_imported *record, struct gt_imported_text text)
{
    struct run *run = context;
    if (gt_bundle_size(&run->block) >= BLOCK_BYTES)
        write_block(run);
    gt_bundle_add(&run->block, record, text);
}

static void keep_run(struct gt_sorter *sorter, struct run *run)
{
    write_block(run);
    gt_bundle_free(&run->block);
    gt_scratch_rewind(run->file);
    struct run kept = {run->file, run->level};
    gt_bytes_put(&sorter->runs, &kept, sizeof(kept));
    gt_check_memory(!sorter->runs.failed);
}

static void close_run(struct run *run)
{
    fclose(run->file);
    gt_bundle_free(&run->block);
}

/* Visits and removes the newest `count` runs. */
static void merge(struct gt_sorter *sorter, size_t count, gt_record_visitor *visit, void *context)
{
    sorter->runs.size -= count * sizeof(struct run);
    struct run *runs =
        GT_ITEMS(&sorter->runs, struct run) + GT_ITEM_COUNT(&sorter->runs, struct run);
    struct gt_imported record;
    for (size_t i = 0; i < count; i++)
        read_block(sorter, &runs[i]);
    while (count) {
        struct run *first = runs;
        for (struct run *run = runs + 1; run < runs + count; run++)
            if (compare_records(&run->next, &first->next) < 0)
                first = run;
        struct gt_imported_text text = gt_bundle_get(&first->block, first->next.offset, &record);
        size_t following = first->next.offset + gt_imported_layout(&record)->size;
        visit(context, &record, text);
        if (following < first->block.records.size) {
            first->next = key_at(sorter, &first->block, following);
        } else if (!read_block(sorter, first)) {
            close_run(first);
            memmove(first, first + 1, (size_t)(runs + --count - first) * sizeof(*runs));
        }
    }
}

static bool level_is_full(const struct gt_sorter *sorter, unsigned level)
{
    size_t count = GT_ITEM_COUNT(&sorter->runs, struct run);
    return count >= FAN_IN && GT_ITEMS(&sorter->runs, struct run)[count - FAN_IN].level == level;
}

static void spill(struct gt_sorter *sorter)
{
    struct run run = {gt_scratch_create()};
    drain_held(sorter, add_to_run, &run);
    keep_run(sorter, &run);
    while (level_is_full(sorter, run.level)) {
        run = (struct run){gt_scratch_create(), run.level + 1};
        merge(sorter, FAN_IN, add_to_run, &run);
        keep_run(sorter, &run);
    }
}

void gt_sorter_add(struct gt_sorter *sorter, const struct gt_imported *record,
                   struct gt_imported_text text)
{
    size_t offset = sorter->held.records.size;
    gt_bundle_add(&sorter->held, record, text);
    struct key key = key_at(sorter, &sorter->held, offset);
    gt_bytes_put(&sorter->keys, &key, sizeof(key));
    gt_check_memory(!sorter->keys.failed);
    if (gt_bundle_size(&sorter->held) >= sorter->budget)
        spill(sorter);
}

void gt_sorter_drain(struct gt_sorter *sorter, gt_record_visitor *visit, void *context)
{
    if (!sorter->runs.size) {
        drain_held(sorter, visit, context);
        return;
    }
    if (sorter->keys.size)
        spill(sorter);
    gt_bundle_free(&sorter->held);
    gt_bytes_free(&sorter->keys);
    merge(sorter, GT_ITEM_COUNT(&sorter->runs, struct run), visit, context);
}

void gt_sorter_free(struct gt_sorter *sorter)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&sorter->runs, struct run); i++)
        close_run(&GT_ITEMS(&sorter->runs, struct run)[i]);
    gt_bytes_free(&sorter->runs);
    gt_bytes_free(&sorter->keys);
    gt_bundle_free(&sorter->held);
}
