#include "decode/census.h"

#include <inttypes.h>

#include "decode/fields.h"
#include "decode/reader.h"

/* A trace can hold any number of distinct texts, and a summary cannot. */
enum {
    MAX_NAMES = 4096,
    MAX_NAME_BYTES = 1024
};

static uint32_t name_id(struct gt_string_set *names, struct gt_view name)
{
    name.size = GT_MIN(name.size, MAX_NAME_BYTES);
    if (gt_string_list_count(&names->list) >= MAX_NAMES &&
        gt_string_set_find(names, name.data, name.size) == GT_NO_ID)
        name = gt_view_of_text("(others)");
    return gt_string_set_add(names, name.data, name.size, NULL);
}

static bool tally(struct gt_name_counts *tally, struct gt_view name, uint64_t count)
{
    uint32_t id = name_id(&tally->names, name);
    if (id == GT_NO_ID || !gt_bytes_cover(&tally->counts, (id + 1) * sizeof(uint64_t)))
        return false;
    GT_ITEMS(&tally->counts, uint64_t)[id] += count;
    return true;
}

static struct gt_view text(const struct gt_reader *reader, const struct gt_layout *layout,
                           const char *name, const uint8_t *record)
{
    const struct gt_field *field = gt_layout_find(layout, name);
    struct gt_view given =
        field ? gt_names_given(&reader->names, field, record) : (struct gt_view){0};
    return given.data ? given : gt_view_of_text("unknown");
}

static bool note_device(struct gt_census *census, uint64_t id, struct gt_view name)
{
    struct gt_bytes line = {0};
    gt_bytes_printf(&line, "%" PRIu64 ": ", id);
    gt_bytes_put(&line, name.data, GT_MIN(name.size, MAX_NAME_BYTES));
    bool noted = !line.failed && name_id(&census->devices, gt_view_of(&line)) != GT_NO_ID;
    gt_bytes_free(&line);
    return noted;
}

static bool note_metadata(struct gt_census *census, struct gt_view key, struct gt_view value)
{
    uint32_t id = name_id(&census->metadata_keys, key);
    if (id == GT_NO_ID ||
        !gt_bytes_cover(&census->metadata_values, (id + 1) * sizeof(struct gt_bytes)))
        return false;
    struct gt_bytes *kept = &GT_ITEMS(&census->metadata_values, struct gt_bytes)[id];
    gt_bytes_clear(kept);
    gt_bytes_put(kept, value.data, value.size);
    return !kept->failed;
}

static bool look_at_record(struct gt_census *census, const struct gt_reader *reader,
                           const struct gt_layout *layout, const uint8_t *record)
{
    if (!strcmp(layout->name, "device"))
        return note_device(census, gt_number_named(layout, "id", record),
                           text(reader, layout, "name", record));
    if (!strcmp(layout->name, "metadata")) {
        struct gt_view value = text(reader, layout, "value", record);
        value.size = GT_MIN(value.size, MAX_NAME_BYTES);
        return note_metadata(census, text(reader, layout, "key", record), value);
    }
    if (!strcmp(layout->name, "loss"))
        return tally(&census->losses, text(reader, layout, "cause", record),
                     gt_number_named(layout, "count", record));
    if (!strcmp(layout->name, "warning"))
        return tally(&census->warnings, text(reader, layout, "message", record), 1);
    if (!strcmp(layout->name, "stall")) {
        census->stalls += gt_number_named(layout, "count", record);
        census->stalled_ns += gt_number_named(layout, "waited_ns", record);
    }
    return true;
}

static bool needs_records(const struct gt_layout *layout)
{
    return layout->category == GT_CATEGORY_NOTE || !strcmp(layout->name, "device") ||
           !strcmp(layout->name, "metadata");
}

static bool unpack_needed(struct gt_block *block, struct gt_group *group,
                          struct gt_group_times *work_times)
{
    *work_times = (struct gt_group_times){0};
    if (needs_records(group->layout))
        return gt_group_unpack(block, group);
    return group->layout->category != GT_CATEGORY_WORK ||
           gt_group_unpack_times(block, group, work_times);
}

static uint64_t count_untimed(struct gt_group_times times, size_t rows)
{
    uint64_t untimed = 0;
    for (size_t row = 0; times.starts && row < rows; row++)
        untimed += !gt_times_are_believable(times.starts[row], times.ends[row]);
    return untimed;
}

static bool look_at_group(struct gt_census *census, const struct gt_reader *reader,
                          const struct gt_group *group, struct gt_group_times work_times)
{
    const struct gt_layout *layout = group->layout;
    for (size_t row = 0; needs_records(layout) && row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(&reader->block, group, row, record);
        if (!look_at_record(census, reader, layout, record))
            return false;
    }
    if (layout->category == GT_CATEGORY_NOTE)
        return true;
    census->untimed_work += count_untimed(work_times, group->rows.count);
    census->records += group->rows.count;
    return tally(&census->kinds, gt_view_of_text(layout->name), group->rows.count);
}

bool gt_census_take(struct gt_census *census, const struct gt_trace *trace)
{
    struct gt_reader *reader = gt_reader_create(trace);
    if (!reader)
        return false;
    bool fine = true;
    for (size_t i = 0; fine && i < gt_metadata_count(&trace->metadata); i++)
        fine = note_metadata(census, gt_view_of_text(gt_metadata_key(&trace->metadata, i)),
                             gt_view_of_text(gt_metadata_value(&trace->metadata, i)));
    for (struct gt_block *block; fine && (block = gt_reader_next(reader));) {
        struct gt_group_times times[GT_MAX_LAYOUTS];
        bool sound = gt_clock_steps_read(&census->clock_steps, block);
        for (unsigned i = 0; sound && i < block->group_count; i++)
            sound = unpack_needed(block, &block->groups[i], &times[i]);
        if (!sound)
            gt_reader_reject_block(reader);
        for (unsigned i = 0; sound && fine && i < block->group_count; i++)
            fine = look_at_group(census, reader, &block->groups[i], times[i]);
    }
    census->damaged_places = gt_reader_damaged_places(reader);
    gt_reader_destroy(reader);
    return fine;
}

void gt_census_free(struct gt_census *census)
{
    struct gt_name_counts *tallies[] = {&census->kinds, &census->losses, &census->warnings};
    for (size_t i = 0; i < GT_COUNT(tallies); i++) {
        gt_string_set_free(&tallies[i]->names);
        gt_bytes_free(&tallies[i]->counts);
    }
    gt_string_set_free(&census->devices);
    gt_string_set_free(&census->metadata_keys);
    for (size_t i = 0; i < GT_ITEM_COUNT(&census->metadata_values, struct gt_bytes); i++)
        gt_bytes_free(&GT_ITEMS(&census->metadata_values, struct gt_bytes)[i]);
    gt_bytes_free(&census->metadata_values);
}
