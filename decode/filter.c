#include "decode/filter.h"

#include <fnmatch.h>
#include <strings.h>

#include "decode/numbers.h"
#include "decode/open_ranges.h"

enum verdict {
    UNKNOWN,
    FAILS,
    PASSES
};

bool gt_filter_add_name(struct gt_filter *filter, const char *pattern)
{
    struct gt_bytes glob = {0};
    gt_bytes_put_byte(&glob, '*');
    for (; *pattern; pattern++) {
        /* Brackets are common in C++ names, so they stand for themselves. */
        if (*pattern == '[' || *pattern == '\\')
            gt_bytes_put_byte(&glob, '\\');
        gt_bytes_put_byte(&glob, (uint8_t)*pattern);
    }
    gt_bytes_put_byte(&glob, '*');
    bool added = !glob.failed &&
                 gt_string_list_add(&filter->name_patterns, glob.data, glob.size) != GT_NO_ID;
    gt_bytes_free(&glob);
    return added;
}

bool gt_matches_patterns(const struct gt_filter *filter, const char *name)
{
    const struct gt_string_list *patterns = &filter->name_patterns;
    for (uint32_t i = 0; i < gt_string_list_count(patterns); i++)
        if (!fnmatch((const char *)gt_string_list_get(patterns, i).data, name, FNM_CASEFOLD))
            return true;
    return false;
}

void gt_filter_free(struct gt_filter *filter)
{
    gt_string_list_free(&filter->kinds);
    gt_string_list_free(&filter->name_patterns);
    gt_bytes_free(&filter->streams);
}

/* The fields that a filter looks at; NULL where that test is not set or the layout lacks it. */
struct tested_fields {
    const struct gt_field *name, *stream, *start;
};

static struct tested_fields tested_fields(const struct gt_filter *filter,
                                          const struct gt_layout *layout)
{
    struct tested_fields fields = {0};
    if (gt_has_patterns(filter))
        fields.name = gt_layout_find(layout, "name");
    if (filter->streams.size)
        fields.stream = gt_layout_find(layout, "stream_id");
    if (filter->has_window)
        fields.start = gt_layout_find_role(layout, GT_ROLE_START);
    return fields;
}

static bool kind_matches(const char *kind, const struct gt_layout *layout)
{
    /* Nobody who asks for kernels, copies or ranges means to leave these variants out. */
    return !strcasecmp(kind, layout->name) ||
           (!strcasecmp(kind, "kernel") && !strcmp(layout->name, "concurrent_kernel")) ||
           (!strcasecmp(kind, "memcpy") && !strcmp(layout->name, "memcpy2")) ||
           (!strcasecmp(kind, "range") && !strcmp(layout->name, "range_open"));
}

static const char *kind_at(const struct gt_filter *filter, uint32_t index)
{
    return (const char *)gt_string_list_get(&filter->kinds, index).data;
}

bool gt_filter_names_kind(const struct gt_filter *filter, const char *kind)
{
    for (uint32_t i = 0; i < gt_string_list_count(&filter->kinds); i++)
        if (!strcasecmp(kind_at(filter, i), kind))
            return true;
    return false;
}

void gt_filter_find_kinds(const struct gt_filter *filter, const struct gt_layout *layout,
                          bool *found)
{
    for (uint32_t i = 0; i < gt_string_list_count(&filter->kinds); i++)
        found[i] |= kind_matches(kind_at(filter, i), layout);
}

bool gt_matches_kinds(const struct gt_filter *filter, const struct gt_layout *layout)
{
    for (uint32_t i = 0; i < gt_string_list_count(&filter->kinds); i++)
        if (kind_matches(kind_at(filter, i), layout))
            return true;
    return false;
}

static bool admits_kind(const struct gt_filter *filter, const struct gt_layout *layout)
{
    if (gt_string_list_count(&filter->kinds))
        return gt_matches_kinds(filter, layout);
    return layout->category != GT_CATEGORY_NOTE || strcmp(layout->name, "clock") != 0;
}

bool gt_filter_admits_layout(const struct gt_filter *filter, const struct gt_layout *layout)
{
    struct tested_fields fields = tested_fields(filter, layout);
    return admits_kind(filter, layout) && (fields.name || !gt_has_patterns(filter)) &&
           (fields.stream || !filter->streams.size) && (fields.start || !filter->has_window);
}

void gt_selection_start(struct gt_selection *selection, const struct gt_filter *filter,
                        struct gt_reader *reader)
{
    *selection = (struct gt_selection){.filter = filter, .reader = reader};
    reader->has_window = filter->has_window;
    reader->window = filter->window;
    reader->keeps_ranges =
        filter->has_window && !filter->streams.size &&
        (!gt_string_list_count(&filter->kinds) || gt_filter_names_kind(filter, "range") ||
         gt_filter_names_kind(filter, "range_open"));
}

void gt_selection_free(struct gt_selection *selection)
{
    gt_bytes_free(&selection->by_template);
    gt_bytes_free(&selection->by_string);
    gt_bytes_free(&selection->passed);
}

static bool text_matches(const struct gt_filter *filter, struct gt_view name)
{
    /* Only text inside a record can lack its NUL. */
    char copy[GT_MAX_RECORD_BYTES + 1];
    const char *text = (const char *)name.data;
    if (text && name.size < sizeof(copy)) {
        text = memcpy(copy, name.data, name.size);
        copy[name.size] = '\0';
    }
    return text && gt_matches_patterns(filter, text);
}

static bool name_passes(struct gt_selection *selection, const struct gt_field *field,
                        const uint8_t *record)
{
    struct gt_names *names = &selection->reader->names;
    uint64_t id = gt_field_value(field, record) - 1;
    uint8_t uncached = UNKNOWN, *verdict = &uncached;
    if (field->type == GT_TYPE_STRING && id < selection->by_string.size)
        verdict = &selection->by_string.data[id];
    if (*verdict == UNKNOWN)
        *verdict = text_matches(selection->filter, gt_names_given(names, field, record)) ||
                           text_matches(selection->filter, gt_names_demangled(names, field, record))
                       ? PASSES
                       : FAILS;
    return *verdict == PASSES;
}

static bool identity_passes(struct gt_selection *selection, const struct gt_layout *layout,
                            struct tested_fields fields, const uint8_t *record)
{
    if (fields.stream &&
        (!gt_field_present(layout, fields.stream, record) ||
         !gt_is_listed(&selection->filter->streams, gt_field_value(fields.stream, record))))
        return false;
    return !fields.name || (gt_field_present(layout, fields.name, record) &&
                            name_passes(selection, fields.name, record));
}

static bool select_by_identity(struct gt_selection *selection, struct gt_group *group,
                               struct tested_fields fields, uint8_t *passed)
{
    struct gt_block *block = &selection->reader->block;
    const struct gt_field *tested[] = {fields.name, fields.stream};
    bool varies = false;
    for (size_t i = 0; i < GT_COUNT(tested); i++) {
        if (tested[i] && !gt_group_unpack_field(block, group, tested[i]))
            return false;
        varies |= tested[i] && gt_group_field_varies(group, tested[i]);
    }
    for (size_t row = 0; row < group->rows.count; row++) {
        uint8_t record[GT_MAX_RECORD_BYTES], uncached = UNKNOWN;
        uint8_t *verdict =
            varies ? &uncached : &selection->by_template.data[group->rows.items[row].template];
        if (*verdict == UNKNOWN) {
            gt_group_rebuild(block, group, row, record);
            *verdict = identity_passes(selection, group->layout, fields, record) ? PASSES : FAILS;
        }
        passed[row] = *verdict == PASSES;
    }
    return true;
}

static bool select_by_time(struct gt_selection *selection, struct gt_group *group, uint8_t *passed)
{
    struct gt_group_times times;
    struct gt_time_range window = selection->filter->window;
    bool is_range = gt_layout_is_range(group->layout);
    bool all_open = gt_layout_is_range_open(group->layout);
    if (!gt_group_unpack_times(&selection->reader->block, group, &times))
        return false;
    for (size_t row = 0; row < group->rows.count; row++) {
        uint64_t end = all_open || (is_range && !times.ends[row]) ? UINT64_MAX : times.ends[row];
        passed[row] &= gt_times_are_believable(times.starts[row], end) &&
                       times.starts[row] <= window.last && end >= window.first;
    }
    return true;
}

const uint8_t *gt_selection_rows(struct gt_selection *selection, struct gt_group *group)
{
    const struct gt_definitions *definitions = &selection->reader->definitions;
    if (selection->generation != selection->reader->generation) {
        selection->generation = selection->reader->generation;
        gt_bytes_clear(&selection->by_template);
        gt_bytes_clear(&selection->by_string);
    }
    uint8_t *passed = gt_bytes_cover(&selection->passed, group->rows.count);
    if (!passed ||
        !gt_bytes_cover(&selection->by_template, gt_definitions_template_count(definitions)) ||
        !gt_bytes_cover(&selection->by_string, gt_string_list_count(&definitions->strings)))
        return NULL;
    if (gt_reader_is_outside_window(selection->reader) && !gt_layout_is_range(group->layout))
        return memset(passed, 0, group->rows.count);
    memset(passed, 1, group->rows.count);
    struct tested_fields fields = tested_fields(selection->filter, group->layout);
    if ((fields.name || fields.stream) && !select_by_identity(selection, group, fields, passed))
        return NULL;
    return !fields.start || select_by_time(selection, group, passed) ? passed : NULL;
}
