/* What a segment defines once for its records to refer to: layouts, words, strings, templates. */
#pragma once

#include "writer/base/strings.h"
#include "writer/format/layout.h"
#include "writer/format/stream.h"

enum gt_definition_section {
    GT_SECTION_LAYOUTS,
    GT_SECTION_WORDS,
    GT_SECTION_STRINGS,
    GT_SECTION_TEMPLATES,
    GT_SECTION_COUNT,
};

/* The definitions that have not been written out yet. */
struct gt_new_definitions {
    struct gt_bytes sections[GT_SECTION_COUNT];
};

void gt_define_layout(struct gt_new_definitions *pending, const struct gt_layout *layout);
void gt_define_word(struct gt_new_definitions *pending, unsigned layout, unsigned field,
                    struct gt_word word);
void gt_define_string(struct gt_new_definitions *pending, struct gt_view string);
/* `previous` is the layout's last template in this segment, or NULL. */
void gt_define_template(struct gt_new_definitions *pending, unsigned layout, unsigned lane,
                        struct gt_view template, const uint8_t *previous);
size_t gt_new_definitions_size(const struct gt_new_definitions *pending);
/* Appends a definitions payload, and empties `pending`. */
void gt_new_definitions_write(struct gt_new_definitions *pending, ZSTD_CCtx *zstd,
                              enum gt_stream_style style, struct gt_bytes *payload);
void gt_new_definitions_clear(struct gt_new_definitions *pending);
void gt_new_definitions_free(struct gt_new_definitions *pending);

struct gt_template_info {
    uint16_t layout;
    uint16_t lane;
};

/* A segment's definitions, as read. Layouts keep their addresses until the next reset. */
struct gt_definitions {
    const struct gt_layout *layouts[GT_MAX_LAYOUTS];
    uint16_t lane_counts[GT_MAX_LAYOUTS];
    uint32_t last_templates[GT_MAX_LAYOUTS]; /* id + 1 */
    unsigned layout_count, word_count;
    struct gt_string_list strings;
    struct gt_string_list templates;
    struct gt_bytes template_infos; /* struct gt_template_info */
    size_t unpacked_size;
};

/* Adds a definitions payload. After a failure the segment is unusable until it is reset. */
bool gt_definitions_read(struct gt_definitions *definitions, ZSTD_DCtx *zstd,
                         struct gt_view payload);
void gt_definitions_reset(struct gt_definitions *definitions);
void gt_definitions_free(struct gt_definitions *definitions);

static inline uint32_t gt_definitions_template_count(const struct gt_definitions *definitions)
{
    return gt_string_list_count(&definitions->templates);
}

static inline const uint8_t *gt_definitions_template(const struct gt_definitions *definitions,
                                                     uint32_t id)
{
    return gt_string_list_get(&definitions->templates, id).data;
}

/* The string that a captured pointer field names; `data` is NULL if it names none. */
static inline struct gt_view gt_definitions_string(const struct gt_definitions *definitions,
                                                   uint64_t value)
{
    if (value - 1 >= gt_string_list_count(&definitions->strings))
        return (struct gt_view){0};
    return gt_string_list_get(&definitions->strings, (uint32_t)value - 1);
}
