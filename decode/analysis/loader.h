/* Loads chunks, in any order, as columns of the model. One thread uses a loader at a time. */
#pragma once

#include "decode/analysis/binding.h"
#include "decode/analysis/job.h"

/* A chunk's events of one kind, as recorded: their times may not be believable. */
struct gt_columns {
    enum gt_class class;
    size_t count;
    const struct gt_trait *const *traits;
    const uint64_t *starts, *ends, *ids, *amounts;
};

/* Returns false when memory runs out. */
typedef bool gt_columns_sink(void *context, const struct gt_columns *columns);

/* Set the first six members and zero the rest. */
struct gt_loader {
    struct gt_job *job;
    unsigned classes;
    bool with_ids; /* without it, `ids` are all 0 */
    gt_columns_sink *sink;
    void *context;
    bool only_for_sink; /* faster, but other groups of `reader->block` cannot be unpacked */

    struct gt_reader *reader;
    uint32_t segment, sound_definitions;
    bool segment_is_sound;
    struct gt_bytes bindings;    /* struct gt_binding, by layout */
    struct gt_bytes by_template; /* traits */
    struct gt_string_set variants;
    struct gt_bytes by_variant; /* traits, where a template alone does not settle them */
    struct gt_bytes traits, zeros, scratch, values[GT_SLOT_COUNT - GT_TRAIT_SLOTS];
};

/* Damage is noted in `place`; false means that memory ran out. */
bool gt_load_chunk(struct gt_loader *loader, const struct gt_process *process,
                   struct gt_place *place);
void gt_loader_free(struct gt_loader *loader);
