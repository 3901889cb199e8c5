#include "decode/export/choice.h"

#include "decode/open_ranges.h"

struct gt_block *gt_choice_open(struct gt_choice *choice, struct gt_place *place)
{
    struct gt_block *block =
        gt_open_place(choice->export, &choice->loader, choice->survey->process, place);
    choice->place = place;
    if (block && !choice->selection.reader) {
        /* The window is applied here, where a range that never ended reaches into it. */
        choice->timeless = choice->export->filter;
        choice->timeless.has_window = false;
        gt_selection_start(&choice->selection, &choice->timeless, choice->loader.reader);
    }
    return block;
}

static void keep_window(struct gt_choice *choice, struct gt_group *group, uint8_t *chosen)
{
    struct gt_time_range window = choice->survey->window;
    struct gt_group_times times = {0};
    bool is_range = gt_layout_is_range(group->layout);
    bool lasts = gt_layout_is_range_open(group->layout) ||
                 (choice->keeps_earlier_allocations && gt_layout_is_allocation(group->layout));
    gt_group_unpack_times(&choice->loader.reader->block, group, &times);
    for (size_t row = 0; row < group->rows.count; row++) {
        uint64_t start = times.starts ? times.starts[row] : 0;
        uint64_t end = times.starts ? times.ends[row] : 0;
        end = lasts || (is_range && !end) ? UINT64_MAX : GT_MAX(start, end);
        chosen[row] &= start && start <= window.last && end >= window.first;
    }
}

/* The tests that need a whole record. */
static void keep_by_fields(struct gt_choice *choice, struct gt_group *group, uint8_t *chosen)
{
    const struct gt_export *export = choice->export;
    const struct gt_survey *survey = choice->survey;
    const struct gt_layout *layout = group->layout;
    const struct gt_field *device =
        export->devices.size ? gt_layout_find(layout, "device_id") : NULL;
    const struct gt_field *correlation = gt_layout_find(layout, "correlation_id");
    const struct gt_field *thread = gt_layout_find(layout, "thread_id");
    const struct gt_field *start = gt_layout_find_role(layout, GT_ROLE_START);
    bool is_open = gt_layout_is_range_open(layout);
    bool by_range = gt_has_patterns(&export->job->query->ranges);
    for (size_t row = 0; (device || is_open || by_range) && row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(&choice->loader.reader->block, group, row, record);
        uint64_t moment[] = {gt_value_or_zero(thread, record), gt_value_or_zero(start, record),
                             choice->place->offset};
        if (device)
            chosen[row] &= gt_is_listed(&export->devices, gt_field_value(device, record));
        if (is_open)
            chosen[row] &= gt_string_set_find(&survey->unended, moment, sizeof(moment)) != GT_NO_ID;
        if (by_range)
            chosen[row] &= (correlation &&
                            gt_survey_holds_launch(survey, gt_field_value(correlation, record))) ||
                           (thread && gt_survey_holds_moment(survey, moment[0], moment[1]));
    }
}

const uint8_t *gt_choice_rows(struct gt_choice *choice, struct gt_group *group)
{
    const struct gt_layout *layout = group->layout;
    const struct gt_filter *filter = &choice->export->filter;
    struct gt_filter by_name = {.kinds = filter->kinds, .name_patterns = filter->name_patterns};
    bool explains =
        layout->category == GT_CATEGORY_DESCRIPTION || layout->category == GT_CATEGORY_NOTE;
    if (!explains && !gt_filter_admits_layout(&by_name, layout))
        return NULL;
    size_t count = group->rows.count;
    uint8_t *chosen = gt_bytes_cover(&choice->chosen, count);
    if (!gt_export_has_memory(choice->export, chosen))
        return NULL;
    bool sound = gt_group_unpack(&choice->loader.reader->block, group);
    if (sound && explains)
        return memset(chosen, 1, count);
    const uint8_t *named = sound ? gt_selection_rows(&choice->selection, group) : NULL;
    if (!named) {
        choice->place->damaged = true;
        return NULL;
    }
    memcpy(chosen, named, count);
    if (filter->has_window)
        keep_window(choice, group, chosen);
    keep_by_fields(choice, group, chosen);
    return chosen;
}

void gt_choice_free(struct gt_choice *choice)
{
    gt_selection_free(&choice->selection);
    gt_loader_free(&choice->loader);
    gt_bytes_free(&choice->chosen);
}
