/* Kineto files GPU work under its device, so with several processes its owner must be found. */
#include "tools/import/lookup.h"
#include "tools/import/readers.h"

enum group {
    BY_CORRELATION,
    BY_DEVICE,
    SEVERAL = -2, /* in place of a process */
};

struct search {
    struct gt_collection *collection;
    struct gt_lookup owners;
    uint32_t last_resort;
};

static void note_call(struct search *search, const struct gt_imported *call)
{
    int64_t known = gt_lookup_get(&search->owners, BY_CORRELATION, call->correlation_id).number;
    struct gt_lookup_value owner = {call->process_id};
    if (known != -1 && known != owner.number)
        owner.number = SEVERAL;
    gt_lookup_put(&search->owners, BY_CORRELATION, call->correlation_id, owner);
    search->last_resort = call->process_id;
}

/* Work whose call was not traced goes where the device's other work went. */
static uint32_t owner_of(struct search *search, const struct gt_imported *work)
{
    struct gt_lookup_value owner =
        gt_lookup_get(&search->owners, BY_CORRELATION, work->correlation_id);
    if (owner.number == SEVERAL)
        gt_input_fail(search->collection->input,
                      "it merges processes that use the same correlation ids, so their GPU work "
                      "cannot be told apart; import each process's own trace");
    if (owner.number >= 0)
        gt_lookup_put(&search->owners, BY_DEVICE, work->device_id, owner);
    else
        owner = gt_lookup_get(&search->owners, BY_DEVICE, work->device_id);
    return owner.number >= 0 ? (uint32_t)owner.number : search->last_resort;
}

static void note_calls(void *context, struct gt_imported *record, struct gt_imported_text text)
{
    struct search *search = context;
    if (gt_imported_layout(record)->category == GT_CATEGORY_CALL)
        note_call(search, record);
    gt_sorter_add(&search->collection->sorter, record, text);
}

static void assign_work(void *context, struct gt_imported *record, struct gt_imported_text text)
{
    struct search *search = context;
    if (record->process_id == GT_UNKNOWN_PROCESS)
        record->process_id = owner_of(search, record);
    gt_sorter_add(&search->collection->sorter, record, text);
}

static void sort_again(struct search *search, gt_record_visitor *visit)
{
    struct gt_sorter before = search->collection->sorter;
    search->collection->sorter = (struct gt_sorter){before.budget, .by_process = true};
    gt_sorter_drain(&before, visit, search);
    gt_sorter_free(&before);
}

void gt_find_owners(struct gt_collection *collection)
{
    struct search search = {collection};
    if (!collection->active_count)
        gt_collection_activate(collection,
                               gt_collection_process(collection, gt_view_of_text(""), -1));
    while (!gt_process_at(collection, search.last_resort)->active)
        search.last_resort++;
    if (collection->active_count == 1)
        return;
    gt_lookup_open(&search.owners);
    sort_again(&search, note_calls);
    sort_again(&search, assign_work);
    gt_lookup_close(&search.owners);
}
