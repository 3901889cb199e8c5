#include "inject/nvtx/records.h"

#include "inject/nvtx/abi.h"
#include "writer/base/hash.h"

enum kind {
    RANGE = 1,
    RANGE_OPEN,
    MARK,
    THREAD_NAME,
    KIND_COUNT
};

enum style {
    PUSH_POP,
    START_END
};

/* Every kind uses this, and leaves the members that it lacks zero. */
struct record {
    uint32_t kind, thread_id;
    uint64_t start, end;
    uint64_t name, domain, category_name;
    uint64_t payload;
    uint32_t category, color, end_thread_id;
    uint16_t style, payload_type;
};

static const struct gt_word style_names[] = {{PUSH_POP, "push_pop"}, {START_END, "start_end"}};
static const struct gt_words styles = {style_names, GT_COUNT(style_names)};

static const struct gt_word payload_names[] = {
    {0, "none"},
    {GT_NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, "uint64"},
    {GT_NVTX_PAYLOAD_TYPE_INT64, "int64"},
    {GT_NVTX_PAYLOAD_TYPE_DOUBLE, "double"},
    {GT_NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, "uint32"},
    {GT_NVTX_PAYLOAD_TYPE_INT32, "int32"},
    {GT_NVTX_PAYLOAD_TYPE_FLOAT, "float"},
};
static const struct gt_words payload_types = {payload_names, GT_COUNT(payload_names)};

#define MEMBER(member) GT_MEMBER(struct record, member)
#define PAYLOAD(label, kind, selector_index, wide, narrow) \
    {label,                                                \
     offsetof(struct record, payload),                     \
     sizeof(uint64_t),                                     \
     GT_TYPE_##kind,                                       \
     .selector = (selector_index) + 1,                     \
     .selected_by = 1 << GT_NVTX_PAYLOAD_TYPE_##wide | 1 << GT_NVTX_PAYLOAD_TYPE_##narrow}
/* `first` is how many fields come before these. */
#define ANNOTATION_FIELDS(first)                                                       \
    {MEMBER(thread_id), .role = GT_ROLE_LANE}, {MEMBER(name), .type = GT_TYPE_STRING}, \
        {MEMBER(domain), .type = GT_TYPE_STRING}, {MEMBER(category)},                  \
        {MEMBER(category_name), .type = GT_TYPE_STRING}, {MEMBER(color)},              \
        {MEMBER(payload_type), .type = GT_TYPE_ENUM, .words = &payload_types},         \
        PAYLOAD("payload_uint", UINT, (first) + 6, UNSIGNED_INT64, UNSIGNED_INT32),    \
        PAYLOAD("payload_int", INT, (first) + 6, INT64, INT32),                        \
        PAYLOAD("payload_float", FLOAT, (first) + 6, DOUBLE, FLOAT)

static const struct gt_field range_fields[] = {
    {MEMBER(start), .role = GT_ROLE_START},
    {MEMBER(end), .role = GT_ROLE_END},
    ANNOTATION_FIELDS(2),
    {MEMBER(style), .type = GT_TYPE_ENUM, .words = &styles},
    {MEMBER(end_thread_id), .selector = 13, .selected_by = 1 << START_END},
};

static const struct gt_field range_open_fields[] = {
    {MEMBER(start), .role = GT_ROLE_START},
    ANNOTATION_FIELDS(1),
    {MEMBER(style), .type = GT_TYPE_ENUM, .words = &styles},
};

static const struct gt_field mark_fields[] = {
    {MEMBER(start), .role = GT_ROLE_START},
    ANNOTATION_FIELDS(1),
};

static const struct gt_field thread_name_fields[] = {
    {MEMBER(thread_id)},
    {MEMBER(name), .type = GT_TYPE_STRING},
};

#define LAYOUT(name, category)                                                      \
    &(const struct gt_layout){#name, sizeof(struct record), GT_CATEGORY_##category, \
                              GT_FIELDS(name##_fields)}

static const struct gt_layout *const layouts[KIND_COUNT] = {
    [RANGE] = LAYOUT(range, OTHER),
    [RANGE_OPEN] = LAYOUT(range_open, OTHER),
    [MARK] = LAYOUT(mark, OTHER),
    [THREAD_NAME] = LAYOUT(thread_name, DESCRIPTION),
};
static const struct gt_source source = {layouts, KIND_COUNT};

void gt_nvtx_records_init(struct gt_nvtx_records *records, struct gt_writer *writer)
{
    records->filler = (struct gt_filler){writer, &source, .is_rationed = true};
}

/* Names repeat, so most are in the buffer already. */
static uint64_t string_id(struct gt_nvtx_records *records, struct gt_view text)
{
    if (!text.data || records->filler.failed)
        return 0;
    const struct gt_string_list *strings = &records->filler.buffer->strings;
    uint32_t *seen = &records->seen[gt_hash(text.data, text.size, 0) >> (64 - GT_NVTX_SEEN_BITS)];
    if (*seen < gt_string_list_count(strings)) {
        struct gt_view held = gt_string_list_get(strings, *seen);
        if (held.size == text.size && !memcmp(held.data, text.data, text.size))
            return *seen + 1;
    }
    *seen = (uint32_t)gt_filler_string(&records->filler, text) - 1;
    return *seen + 1;
}

/* The upper half of a 32-bit payload is whatever the program's stack held. */
static uint64_t widened_payload(const struct gt_nvtx_details *details)
{
    uint64_t payload = details->payload;
    if (details->payload_type == GT_NVTX_PAYLOAD_TYPE_UNSIGNED_INT32)
        return (uint32_t)payload;
    if (details->payload_type == GT_NVTX_PAYLOAD_TYPE_INT32)
        return (uint64_t)(int64_t)(int32_t)payload;
    if (details->payload_type == GT_NVTX_PAYLOAD_TYPE_FLOAT) {
        float single;
        memcpy(&single, &payload, sizeof(single));
        double wide = single;
        memcpy(&payload, &wide, sizeof(payload));
    }
    return payload;
}

static void put(struct gt_nvtx_records *records, enum kind kind,
                const struct gt_nvtx_annotation *annotation, uint32_t thread_id, uint64_t end,
                uint32_t end_thread_id)
{
    const struct gt_nvtx_details *details = &annotation->details;
    const struct gt_nvtx_name *category =
        details->category ? gt_nvtx_category(details->domain, details->category) : NULL;
    bool start_end = annotation->event.id & GT_NVTX_START_END;
    gt_filler_begin(&records->filler, kind);
    struct record record = {
        .kind = kind,
        .thread_id = thread_id,
        .start = annotation->event.time,
        .end = end,
        .payload = widened_payload(details),
        .category = details->category,
        .color = details->color,
        .end_thread_id = start_end ? end_thread_id : 0,
        .style = start_end ? START_END : PUSH_POP,
        .payload_type = details->payload_type,
    };
    record.name = string_id(records, (struct gt_view){details->text, details->text_size});
    if (details->domain)
        record.domain = string_id(records, details->domain->text);
    if (category)
        record.category_name = string_id(records, category->text);
    gt_filler_end(&records->filler, &record);
}

void gt_nvtx_put_range(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *begin,
                       uint32_t thread_id, uint64_t end, uint32_t end_thread_id)
{
    put(records, RANGE, begin, thread_id, end, end_thread_id);
}

void gt_nvtx_put_open_range(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *begin,
                            uint32_t thread_id)
{
    put(records, RANGE_OPEN, begin, thread_id, 0, 0);
}

void gt_nvtx_put_mark(struct gt_nvtx_records *records, const struct gt_nvtx_annotation *mark,
                      uint32_t thread_id)
{
    put(records, MARK, mark, thread_id, 0, 0);
}

void gt_nvtx_put_thread_name(struct gt_nvtx_records *records, uint32_t thread_id,
                             struct gt_view name)
{
    gt_filler_begin(&records->filler, THREAD_NAME);
    gt_filler_end(&records->filler,
                  &(struct record){THREAD_NAME, thread_id, .name = string_id(records, name)});
}
