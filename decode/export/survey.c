#include "decode/export/survey.h"

#include <stdlib.h>

#include "decode/analysis/replay.h"
#include "decode/open_ranges.h"

const struct gt_device_property gt_device_properties[] = {
    {"warpSize", "num_threads_per_warp"},
    {"maxThreadsPerMultiprocessor", "max_warps_per_multiprocessor"},
    {"totalGlobalMem", "global_memory_size"},
    {"computeMajor", "compute_capability_major"},
    {"computeMinor", "compute_capability_minor"},
    {"maxThreadsPerBlock", "max_threads_per_block"},
    {"regsPerBlock", "max_registers_per_block"},
    {"regsPerMultiprocessor", "max_registers_per_multiprocessor"},
    {"sharedMemPerBlock", "max_shared_memory_per_block"},
    {"sharedMemPerMultiprocessor", "max_shared_memory_per_multiprocessor"},
    {"numSms", "num_multiprocessors"},
};

struct surveyor {
    struct gt_export *export;
    struct gt_table_set *tables;
    struct gt_survey *survey;
    struct gt_loader loader;
    struct gt_open_ranges open_ranges;
    uint64_t chunk_offset;
    bool has_contexts; /* the process has records of them */
};

struct gt_block *gt_open_place(struct gt_export *export, struct gt_loader *loader,
                               const struct gt_process *process, struct gt_place *place)
{
    loader->job = export->job; /* with no classes to load, it only opens the block */
    bool opened = !export->failed && !place->damaged &&
                  gt_export_has_memory(export, gt_load_chunk(loader, process, place));
    return opened && !place->damaged ? &loader->reader->block : NULL;
}

static void describe(struct surveyor *surveyor, struct gt_keyed *keyed, const char *key,
                     const struct gt_group *group, const uint8_t *record)
{
    uint64_t id = gt_number_named(group->layout, key, record);
    struct gt_described *item = gt_keyed_item(keyed, id, sizeof(*item));
    if (!gt_export_has_memory(surveyor->export, item))
        return;
    const struct gt_field *field = gt_layout_find(group->layout, "name");
    struct gt_view name = gt_view_of_text("");
    if (field && gt_names_given(&surveyor->loader.reader->names, field, record).data)
        name = gt_names_given(&surveyor->loader.reader->names, field, record);
    *item = (struct gt_described){id, gt_catalog_label(&surveyor->export->job->catalog, name)};
    gt_export_has_memory(surveyor->export, item->name);
    for (size_t i = 0; i < GT_COUNT(gt_device_properties); i++)
        item->properties[i] = gt_number_named(group->layout, gt_device_properties[i].field, record);
    item->properties[1] *= item->properties[0];
}

static void note_context(struct surveyor *surveyor, uint64_t context, uint64_t device)
{
    uint64_t *owner = gt_keyed_item(&surveyor->survey->contexts, context, sizeof(*owner));
    if (gt_export_has_memory(surveyor->export, owner))
        *owner = device;
}

/* A wait names only its context. Without records of contexts, the work beside it tells the GPU. */
static bool infer_contexts(struct surveyor *surveyor, struct gt_block *block,
                           struct gt_group *group)
{
    const struct gt_field *context = gt_layout_find(group->layout, "context_id");
    const struct gt_field *device = gt_layout_find(group->layout, "device_id");
    if (group->layout->category != GT_CATEGORY_WORK || !context || !device)
        return true;
    if (!gt_group_unpack(block, group))
        return false;
    for (size_t row = 0; row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(block, group, row, record);
        note_context(surveyor, gt_field_value(context, record), gt_field_value(device, record));
    }
    return true;
}

static bool read_descriptions(struct surveyor *surveyor, struct gt_block *block,
                              struct gt_group *group)
{
    struct gt_survey *survey = surveyor->survey;
    const char *kind = group->layout->name;
    bool is_system_name = !strcmp(kind, "cpu_thread");
    if (!is_system_name && strcmp(kind, "thread_name") != 0 && strcmp(kind, "device") != 0 &&
        strcmp(kind, "context") != 0)
        return true;
    if (!gt_group_unpack(block, group))
        return false;
    for (size_t row = 0; row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES];
        gt_group_rebuild(block, group, row, record);
        if (is_system_name) {
            describe(surveyor, &survey->system_threads, "thread_id", group, record);
        } else if (!strcmp(kind, "thread_name")) {
            describe(surveyor, &survey->threads, "thread_id", group, record);
        } else if (!strcmp(kind, "device")) {
            describe(surveyor, &survey->devices, "id", group, record);
        } else {
            note_context(surveyor, gt_number_named(group->layout, "context_id", record),
                         gt_number_named(group->layout, "device_id", record));
            surveyor->has_contexts = true;
        }
    }
    return true;
}

static void save_open_range(void *context, const struct gt_group *group, size_t row,
                            struct gt_bytes *out)
{
    struct surveyor *surveyor = context;
    uint8_t record[GT_MAX_RECORD_BYTES];
    gt_group_rebuild(&surveyor->loader.reader->block, group, row, record);
    uint64_t key[] = {gt_number_named(group->layout, "thread_id", record),
                      gt_number_named(group->layout, "start", record), surveyor->chunk_offset};
    gt_bytes_put(out, key, sizeof(key));
}

static void note_unended(void *context, struct gt_view key)
{
    struct surveyor *surveyor = context;
    uint32_t id = gt_string_set_add(&surveyor->survey->unended, key.data, key.size, NULL);
    gt_export_has_memory(surveyor->export, id != GT_NO_ID);
}

static bool measure(const struct gt_trace *trace, struct gt_block *block, struct gt_group *group,
                    struct gt_time_range *time)
{
    struct gt_group_times times;
    if (!gt_group_unpack_times(block, group, &times))
        return false;
    bool may_be_open = gt_layout_is_range(group->layout);
    bool is_open = gt_layout_is_range_open(group->layout);
    for (size_t row = 0; times.starts && row < group->rows.count; row++) {
        struct gt_time_range span = {times.starts[row], times.ends[row]};
        if (is_open || (may_be_open && !span.last))
            span.last = GT_MAX(span.first, trace->index.time.last);
        if (span.first)
            gt_time_range_widen(time,
                                (struct gt_time_range){span.first, GT_MAX(span.first, span.last)});
    }
    return true;
}

/* False if the block is malformed. */
static bool survey_block(struct surveyor *surveyor, struct gt_block *block, struct gt_place *place)
{
    struct gt_survey *survey = surveyor->survey;
    struct gt_stop ranges = {.place = place, .portions = GT_PORTION_RANGES};
    struct gt_stop rest = {.place = place, .portions = GT_PORTION_REST};
    bool has_ranges = false, has_waits = false;
    surveyor->chunk_offset = place->offset;
    for (unsigned i = 0; i < block->group_count; i++) {
        struct gt_group *group = &block->groups[i];
        has_ranges |= gt_layout_is_range(group->layout);
        has_waits |= !strcmp(group->layout->name, "synchronization");
        rest.allocates |= gt_layout_is_allocation(group->layout);
        if (surveyor->tables)
            gt_export_has_memory(surveyor->export,
                                 gt_table_set_add(surveyor->tables, group->layout));
        if (!read_descriptions(surveyor, block, group))
            return false;
    }
    for (unsigned i = 0; has_waits && !surveyor->has_contexts && i < block->group_count; i++)
        if (!infer_contexts(surveyor, block, &block->groups[i]))
            return false;
    for (unsigned i = 0; has_ranges && i < block->group_count; i++)
        if (!measure(&survey->process->trace, block, &block->groups[i],
                     gt_layout_is_range(block->groups[i].layout) ? &ranges.time : &rest.time))
            return false;
    if (has_ranges)
        gt_bytes_put(&survey->stops, &ranges, sizeof(ranges));
    else
        rest.time = place->time;
    gt_bytes_put(&survey->stops, &rest, sizeof(rest));
    if (!survey->process->trace.wrong_clock)
        gt_time_range_widen(&survey->time, ranges.time);
    return gt_open_ranges_read(&surveyor->open_ranges, block);
}

static int compare_stops(const void *left, const void *right)
{
    const struct gt_stop *a = left, *b = right;
    int order = gt_order(a->time.first, b->time.first);
    order = order ? order : gt_order(a->place->offset, b->place->offset);
    return order ? order : gt_order(a->portions, b->portions);
}

static void survey_process(struct surveyor *surveyor)
{
    struct gt_survey *survey = surveyor->survey;
    struct gt_bytes *places = &survey->process->places;
    survey->time = survey->process->trace.index.time;
    surveyor->has_contexts = false;
    surveyor->open_ranges = (struct gt_open_ranges){save_open_range, note_unended, surveyor};
    for (size_t i = 0; i < GT_ITEM_COUNT(places, struct gt_place); i++) {
        struct gt_place *place = &GT_ITEMS(places, struct gt_place)[i];
        struct gt_block *block =
            gt_open_place(surveyor->export, &surveyor->loader, survey->process, place);
        place->damaged |= block && !survey_block(surveyor, block, place);
    }
    gt_open_ranges_finish(&surveyor->open_ranges);
    if (gt_export_has_memory(surveyor->export, !survey->stops.failed) && survey->stops.size)
        qsort(survey->stops.data, GT_ITEM_COUNT(&survey->stops, struct gt_stop),
              sizeof(struct gt_stop), compare_stops);
}

struct range_finder {
    struct gt_observer observer;
    struct gt_survey *surveys;
};

static void note_launch(void *self, const struct gt_call *call)
{
    struct range_finder *finder = self;
    uint64_t id = call->event->id;
    uint64_t *bits =
        gt_keyed_item(&finder->surveys[finder->observer.process].launches, id / 64, sizeof(*bits));
    finder->observer.failed |= !bits;
    if (bits && id)
        *bits |= (uint64_t)1 << id % 64;
}

static void note_stretch(void *self, const struct gt_event *range)
{
    struct range_finder *finder = self;
    if (!(range->trait->flags & GT_CHOSEN_RANGE))
        return;
    struct gt_bytes *list = gt_keyed_item(&finder->surveys[finder->observer.process].stretches,
                                          range->trait->thread, sizeof(*list));
    struct gt_time_range stretch = {range->start, range->end}, *last = NULL;
    if (list && list->size)
        last = (struct gt_time_range *)(void *)(list->data + list->size) - 1;
    if (last && last->last >= stretch.first)
        gt_time_range_widen(last, stretch);
    else if (list)
        gt_bytes_put(list, &stretch, sizeof(stretch));
    finder->observer.failed |= !list || list->failed;
}

static uint64_t on_own_clock(const struct gt_clock_fit *clock, uint64_t time)
{
    if (time > INT64_MAX)
        return time;
    uint64_t guess = time - (uint64_t)clock->offset;
    int64_t own = (int64_t)(time - (gt_aligned_time(clock, guess) - guess));
    return time && own > 0 ? (uint64_t)own : 0;
}

struct gt_survey *gt_survey_job(struct gt_export *export, struct gt_table_set *tables)
{
    size_t count = gt_job_size(export->job);
    struct gt_survey *surveys = calloc(count, sizeof(*surveys));
    if (!gt_export_has_memory(export, surveys))
        return NULL;
    struct surveyor surveyor = {export, tables};
    for (size_t i = 0; i < count; i++) {
        surveys[i].process = gt_job_process(export->job, i);
        surveys[i].window.first = on_own_clock(&export->clocks[i], export->filter.window.first);
        surveys[i].window.last = on_own_clock(&export->clocks[i], export->filter.window.last);
        surveyor.survey = &surveys[i];
        survey_process(&surveyor);
    }
    gt_loader_free(&surveyor.loader);
    struct range_finder finder = {
        {GT_RANGES | GT_CALLS, .call = note_launch, .range_begins = note_stretch}, surveys};
    if (gt_has_patterns(&export->job->query->ranges))
        gt_export_has_memory(export, gt_replay_for(export->job, &finder.observer));
    if (!export->failed)
        return surveys;
    gt_surveys_free(surveys, count);
    return NULL;
}

void gt_surveys_free(struct gt_survey *surveys, size_t count)
{
    for (size_t i = 0; surveys && i < count; i++) {
        struct gt_survey *survey = &surveys[i];
        struct gt_keyed *tables[] = {&survey->threads,  &survey->system_threads, &survey->devices,
                                     &survey->contexts, &survey->stretches,      &survey->launches};
        for (size_t j = 0; j < GT_ITEM_COUNT(&survey->stretches.items, struct gt_bytes); j++)
            gt_bytes_free(&GT_ITEMS(&survey->stretches.items, struct gt_bytes)[j]);
        for (size_t j = 0; j < GT_COUNT(tables); j++)
            gt_keyed_free(tables[j]);
        gt_bytes_free(&survey->stops);
        gt_string_set_free(&survey->unended);
    }
    free(surveys);
}

const void *gt_survey_find(const struct gt_keyed *keyed, uint64_t key, size_t size)
{
    uint32_t id = gt_string_set_find(&keyed->keys, &key, sizeof(key));
    return id == GT_NO_ID ? NULL : keyed->items.data + id * size;
}

bool gt_survey_holds_launch(const struct gt_survey *survey, uint64_t correlation_id)
{
    const uint64_t *bits = gt_survey_find(&survey->launches, correlation_id / 64, sizeof(*bits));
    return bits && *bits >> correlation_id % 64 & 1;
}

static int place_moment(const void *key, const void *item)
{
    const struct gt_time_range *stretch = item;
    uint64_t time = *(const uint64_t *)key;
    return time < stretch->first ? -1 : time >= stretch->last && time > stretch->first;
}

bool gt_survey_holds_moment(const struct gt_survey *survey, uint64_t thread, uint64_t time)
{
    const struct gt_bytes *list = gt_survey_find(&survey->stretches, thread, sizeof(*list));
    return list && bsearch(&time, list->data, GT_ITEM_COUNT(list, struct gt_time_range),
                           sizeof(struct gt_time_range), place_moment);
}
