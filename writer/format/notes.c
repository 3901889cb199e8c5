#include "writer/format/notes.h"

static const struct gt_word cause_names[GT_LOSS_CAUSE_COUNT] = {
    {GT_LOSS_OVERFLOW, "overflow"},
    {GT_LOSS_SOURCE, "source"},
    {GT_LOSS_MEMORY, "out_of_memory"},
    {GT_LOSS_UNREADABLE, "unreadable"},
};
static const struct gt_words causes = {cause_names, GT_COUNT(cause_names)};

/* No note has a START field, so notes never move a trace's time range. */
static const struct gt_field loss_fields[] = {
    {GT_MEMBER(struct gt_loss_note, cause), .type = GT_TYPE_ENUM, .words = &causes},
    {GT_MEMBER(struct gt_loss_note, count)},
    {GT_MEMBER(struct gt_loss_note, from), .role = GT_ROLE_TIME},
    {GT_MEMBER(struct gt_loss_note, to), .role = GT_ROLE_TIME},
};

static const struct gt_field stall_fields[] = {
    {GT_MEMBER(struct gt_stall_note, count)},
    {GT_MEMBER(struct gt_stall_note, waited_ns)},
    {GT_MEMBER(struct gt_stall_note, from), .role = GT_ROLE_TIME},
    {GT_MEMBER(struct gt_stall_note, to), .role = GT_ROLE_TIME},
};

static const struct gt_field warning_fields[] = {
    {GT_MEMBER(struct gt_warning_note, time), .role = GT_ROLE_TIME},
    {GT_MEMBER(struct gt_warning_note, message), .type = GT_TYPE_STRING},
};

static const struct gt_field clock_fields[] = {
    {GT_MEMBER(struct gt_clock_note, realtime), .role = GT_ROLE_TIME},
    {GT_MEMBER(struct gt_clock_note, monotonic), .role = GT_ROLE_COUNTER},
    {GT_MEMBER(struct gt_clock_note, boottime), .role = GT_ROLE_COUNTER},
};

static const struct gt_layout loss_layout = {"loss", sizeof(struct gt_loss_note), GT_CATEGORY_NOTE,
                                             GT_FIELDS(loss_fields)};
static const struct gt_layout stall_layout = {"stall", sizeof(struct gt_stall_note),
                                              GT_CATEGORY_NOTE, GT_FIELDS(stall_fields)};
static const struct gt_layout warning_layout = {"warning", sizeof(struct gt_warning_note),
                                                GT_CATEGORY_NOTE, GT_FIELDS(warning_fields)};
static const struct gt_layout clock_layout = {"clock", sizeof(struct gt_clock_note),
                                              GT_CATEGORY_NOTE, GT_FIELDS(clock_fields)};

static const struct gt_layout *const layouts[GT_NOTE_KIND_COUNT] = {
    [GT_NOTE_LOSS] = &loss_layout,
    [GT_NOTE_STALL] = &stall_layout,
    [GT_NOTE_WARNING] = &warning_layout,
    [GT_NOTE_CLOCK] = &clock_layout,
};

const struct gt_source gt_note_source = {.layouts = layouts, .kind_count = GT_COUNT(layouts)};
