#include "tools/import/collection.h"

#include <stdio.h>

#include "tools/cli.h"
#include "tools/import/progress.h"

enum {
    MAX_PROCESSES = 1 << 16
};

void gt_collection_start(struct gt_collection *collection, struct gt_input *input,
                         size_t sort_budget)
{
    *collection = (struct gt_collection){input, .earliest = INT64_MAX, .world_size = -1,
                                         .sorter = {sort_budget}};
}

void gt_collection_free(struct gt_collection *collection)
{
    gt_sorter_free(&collection->sorter);
    gt_string_set_free(&collection->process_keys);
    gt_bytes_free(&collection->processes);
}

uint32_t gt_collection_process(struct gt_collection *collection, struct gt_view key, int64_t pid)
{
    bool added;
    uint32_t index = gt_string_set_add(&collection->process_keys, key.data,
                                       GT_MIN(key.size, GT_LABEL_BYTES), &added);
    if (added)
        gt_bytes_put(&collection->processes, &(struct gt_source_process){pid, -1},
                     sizeof(struct gt_source_process));
    gt_check_memory(index != GT_NO_ID && !collection->processes.failed);
    if (index >= MAX_PROCESSES)
        gt_input_fail(collection->input, "it has more than %d processes", MAX_PROCESSES);
    return index;
}

/* cudaMalloc_v3020 is cudaMalloc, but the _v2 of cuMemAlloc_v2 is part of the function's name. */
static struct gt_view without_version(struct gt_view name)
{
    size_t stem = name.size;
    while (stem && name.data[stem - 1] >= '0' && name.data[stem - 1] <= '9')
        stem--;
    if (name.size - stem >= 4 && stem > 2 && !memcmp(name.data + stem - 2, "_v", 2))
        name.size = stem - 2;
    return name;
}

void gt_collection_activate(struct gt_collection *collection, uint32_t process)
{
    collection->active_count += !gt_process_at(collection, process)->active;
    gt_process_at(collection, process)->active = true;
}

void gt_collection_add(struct gt_collection *collection, struct gt_imported *record,
                       struct gt_imported_text text)
{
    enum gt_category category = gt_imported_layout(record)->category;
    if (category == GT_CATEGORY_CALL)
        text.name = without_version(text.name);
    if (category == GT_CATEGORY_DESCRIPTION)
        record->start = record->end = GT_NO_TIME;
    else if (record->process_id != GT_UNKNOWN_PROCESS)
        gt_collection_activate(collection, record->process_id);
    if (record->start != GT_NO_TIME) {
        collection->earliest = GT_MIN(collection->earliest, record->start);
        collection->latest = GT_MAX(collection->latest, record->start);
    }
    gt_sorter_add(&collection->sorter, record, text);
    gt_import_progress("read", ++collection->record_count);
}

int64_t gt_collection_move_off_zero(struct gt_collection *collection)
{
    if (collection->epoch || collection->earliest > 0 || collection->earliest < -GT_DAY ||
        collection->latest > GT_DAY)
        return 0;
    int64_t seconds = 1 - collection->earliest / (int64_t)GT_SECOND;
    collection->epoch = seconds * (int64_t)GT_SECOND;
    return seconds;
}

void gt_collection_leave_out(struct gt_collection *collection, const char *what, uint64_t count)
{
    if (!count)
        return;
    unsigned i = 0;
    while (i < collection->left_out_count &&
           strncmp(collection->left_out[i].what, what, GT_LABEL_BYTES - 1) != 0)
        i++;
    i = GT_MIN(i, GT_MAX_LEFT_OUT_KINDS - 1);
    if (i == collection->left_out_count)
        gt_set_label(collection->left_out[collection->left_out_count++].what,
                     gt_view_of_text(i == GT_MAX_LEFT_OUT_KINDS - 1 ? "of other kinds" : what));
    collection->left_out[i].count += count;
}

void gt_set_label(char label[GT_LABEL_BYTES], struct gt_view text)
{
    snprintf(label, GT_LABEL_BYTES, "%.*s", (int)GT_MIN(text.size, GT_LABEL_BYTES),
             text.data ? (const char *)text.data : "");
}
