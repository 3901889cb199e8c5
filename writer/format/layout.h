/* Layouts describe records, so that capture, the codec and the decoder need no code per kind. */
#pragma once

#include "writer/base/bytes.h"
#include "writer/format/limits.h"

/* The numbers of these three enums are stored in files. */
enum gt_type {
    GT_TYPE_UINT,
    GT_TYPE_INT,
    GT_TYPE_FLOAT,
    GT_TYPE_ENUM,
    GT_TYPE_FLAGS,
    GT_TYPE_ADDRESS,
    GT_TYPE_STRING, /* a pointer to text; once captured, 0 for NULL or a string id + 1 */
    GT_TYPE_BLOB,   /* the same, for bytes */
    GT_TYPE_BYTES,  /* `count` bytes inside the record */
    GT_TYPE_CHARS,  /* text inside the record, up to a NUL or `count` bytes */
    GT_TYPE_COUNT,
};

enum gt_role {
    GT_ROLE_NONE,
    GT_ROLE_START,
    GT_ROLE_END,
    GT_ROLE_TIME,        /* any other timestamp */
    GT_ROLE_CORRELATION, /* ties a call to the work that it launched */
    GT_ROLE_COUNTER,     /* an id that rises from record to record */
    GT_ROLE_LANE,        /* names the thread or stream on which records follow each other */
    GT_ROLE_RESERVED,    /* the source's private pointer: stored as zero, never shown */
    GT_ROLE_COUNT,
};

enum gt_category {
    GT_CATEGORY_OTHER,
    GT_CATEGORY_WORK,        /* ran on a GPU */
    GT_CATEGORY_CALL,        /* an API call on the host */
    GT_CATEGORY_DESCRIPTION, /* of a device, stream and so on: not activity in itself */
    GT_CATEGORY_NOTE,        /* gtrace's own remark about the capture */
    GT_CATEGORY_COUNT,
};

struct gt_word {
    uint64_t value;
    const char *name;
};

/* The names of an enum's values, or of single flag bits, sorted by value. */
struct gt_words {
    const struct gt_word *items;
    size_t count;
};

/* For a blob that is not simply `blob_size` bytes. The offsets are of a uint32_t in the record,
 * or 0 for none. */
struct gt_blob_rule {
    uint16_t count_offset; /* the blob is that many times `blob_size` */
    uint16_t case_offset;  /* the size is known, and the blob kept, only if that is `case_value` */
    uint32_t case_value;
    /* The bytes end with a 64-bit size, and are followed by a pointer to that many more, which
     * have the same owner. */
    bool has_tail;
    bool may_be_gone; /* its owner may have unmapped it by now */
};

struct gt_field {
    const char *name;
    uint16_t offset;
    uint8_t size;        /* of one element: 1, 2, 4 or 8 */
    uint8_t type;        /* enum gt_type */
    uint8_t role;        /* enum gt_role */
    uint8_t shift, bits; /* a bit field, when `bits` is not 0 */
    uint16_t count;      /* an array, when not 0 */
    /* A union member: `selector` is another field's index + 1, and this one is present when bit
     * (that field's value) is set in `selected_by`. */
    uint16_t selector;
    uint64_t selected_by;
    const struct gt_words *words;

    /* For capture only; not in the file. */
    uint16_t blob_size;
    bool owned; /* the pointer is ours to free */
    const struct gt_blob_rule *blob_rule;
};

/* A record starts with its kind as a uint32_t, and its size is a multiple of 8. */
struct gt_layout {
    const char *name;
    uint16_t size;
    uint8_t category; /* enum gt_category */
    uint16_t field_count;
    const struct gt_field *fields;
};

#define GT_FIELDS(array) .field_count = GT_COUNT(array), .fields = (array)
/* Describes a member of a C struct, for sources that define their own records. */
#define GT_MEMBER(record, member) \
    .name = #member, .offset = offsetof(record, member), .size = sizeof(((record *)0)->member)

/* One producer's layouts, indexed by kind. It must outlive the writer. */
struct gt_source {
    const struct gt_layout *const *layouts;
    uint32_t kind_count;
    /* The layouts were not generated from this producer's headers, so pointers may be wrong. */
    bool unverified;
};

static inline uint32_t gt_record_kind(const uint8_t *record)
{
    return (uint32_t)gt_load(record, 4);
}

/* The layout of the record at `at`, or NULL if its kind is unknown or it runs past `end`. */
static inline const struct gt_layout *gt_source_layout_at(const struct gt_source *source,
                                                          const uint8_t *at, const uint8_t *end)
{
    if (end - at < 8 || gt_record_kind(at) >= source->kind_count)
        return NULL;
    const struct gt_layout *layout = source->layouts[gt_record_kind(at)];
    return layout && layout->size <= end - at ? layout : NULL;
}

static inline bool gt_field_is_pointer(const struct gt_field *field)
{
    return field->type == GT_TYPE_STRING || field->type == GT_TYPE_BLOB;
}

static inline unsigned gt_field_extent(const struct gt_field *field)
{
    return field->size * GT_MAX(field->count, 1u);
}

static inline bool gt_field_overlaps(const struct gt_field *field, unsigned offset, unsigned size)
{
    return field->offset < offset + size && offset < field->offset + gt_field_extent(field);
}

/* One element's value; GT_TYPE_INT is sign-extended. */
static inline uint64_t gt_field_element(const struct gt_field *field, const uint8_t *record,
                                        size_t index)
{
    uint64_t value = gt_load(record + field->offset + index * field->size, field->size);
    unsigned unused = 64 - (field->bits ? field->bits : field->size * 8u);
    value = value >> field->shift << unused;
    return field->type == GT_TYPE_INT ? (uint64_t)((int64_t)value >> unused) : value >> unused;
}

static inline uint64_t gt_field_value(const struct gt_field *field, const uint8_t *record)
{
    return gt_field_element(field, record, 0);
}

/* False for a union member that this record does not select. */
static inline bool gt_field_present(const struct gt_layout *layout, const struct gt_field *field,
                                    const uint8_t *record)
{
    if (!field->selector)
        return true;
    uint64_t value = gt_field_value(&layout->fields[field->selector - 1], record);
    return value < 64 && (field->selected_by >> value & 1);
}

/* These return NULL when there is no such field or word. */
const struct gt_field *gt_layout_find(const struct gt_layout *layout, const char *name);
const struct gt_field *gt_layout_find_role(const struct gt_layout *layout, enum gt_role role);
const char *gt_words_find(const struct gt_words *words, uint64_t value);
/* How many words have a smaller value. */
size_t gt_words_rank(const struct gt_words *words, uint64_t value);

/* True if every field lies inside the record and the layout is within the format's limits. */
bool gt_layout_is_valid(const struct gt_layout *layout);
