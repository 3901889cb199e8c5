/* Seeded property tests: whatever the layouts and values, decoding gives back what was encoded. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode/library/gtdecode.h"
#include "tests/sim/sim.h"
#include "tests/unit/unit.h"
#include "writer/file.h"
#include "writer/format/encoder.h"

enum {
    KINDS = 5,
    FIELDS = 24,
    BATCH_STRINGS = 40
};

/* How one field's values are drawn. */
enum habit {
    CONSTANT,
    FEW,
    RISING,
    TICKING,
    ANY_LENGTH,
    EXTREME,
    NOISE,
    HABITS
};

struct world {
    uint64_t seed;
    struct gt_field fields[KINDS][FIELDS];
    char names[FIELDS][8];
    enum habit habits[KINDS][FIELDS];
    uint64_t last[KINDS][FIELDS];
    bool noisy_padding[KINDS];
    struct gt_layout layouts[KINDS];
    const struct gt_layout *by_kind[KINDS];
    struct gt_source source;
    struct gt_string_list strings;
};

static uint64_t below(struct world *world, uint64_t limit)
{
    return sim_random(&world->seed) % limit;
}

static void invent_layout(struct world *world, unsigned kind)
{
    unsigned count = (unsigned)below(world, FIELDS + 1), offset = 4;
    for (unsigned i = 0; i < count; i++) {
        struct gt_field *field = &world->fields[kind][i];
        snprintf(world->names[i], sizeof(world->names[i]), "f%u", i);
        *field = (struct gt_field){.name = world->names[i], .size = 1 << below(world, 4)};
        field->role = below(world, 2) ? GT_ROLE_NONE : below(world, GT_ROLE_COUNT);
        if (field->role == GT_ROLE_NONE && !below(world, 6))
            field->type = GT_TYPE_STRING;
        if (field->type || field->role == GT_ROLE_START || field->role == GT_ROLE_END)
            field->size = 8;
        field->offset = offset += below(world, 4) ? 0 : below(world, 9);
        offset += field->size;
        world->habits[kind][i] = below(world, 2) && !field->role ? CONSTANT : below(world, HABITS);
    }
    world->noisy_padding[kind] = !below(world, 4);
    world->layouts[kind] = (struct gt_layout){
        "invented", (offset + 7) & ~7u, below(world, GT_CATEGORY_NOTE), count, world->fields[kind]};
    world->by_kind[kind] = &world->layouts[kind];
    assert_true(gt_layout_is_valid(&world->layouts[kind]));
}

static void invent_world(struct world *world, uint64_t seed)
{
    *world = (struct world){.seed = seed, .source = {world->by_kind, KINDS}};
    for (unsigned kind = 0; kind < KINDS; kind++)
        invent_layout(world, kind);
}

static uint64_t draw(struct world *world, enum habit habit, uint64_t last)
{
    static const uint64_t extremes[] = {0, 1, INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX};
    switch (habit) {
    case CONSTANT:
        return 0x0123456789abcdef;
    case FEW:
        return below(world, 3);
    case RISING:
        return last + below(world, 5000);
    case TICKING:
        return below(world, 50) ? last / 32 * 32 + below(world, 99) * 32 + below(world, 2)
                                : sim_random(&world->seed) / 32 * 32 + 16;
    case ANY_LENGTH:
        return sim_random(&world->seed) >> below(world, 64);
    case EXTREME:
        return extremes[below(world, GT_COUNT(extremes))];
    default:
        return sim_random(&world->seed);
    }
}

static void invent_record(struct world *world, struct gt_bytes *batch)
{
    unsigned kind = (unsigned)below(world, KINDS);
    const struct gt_layout *layout = &world->layouts[kind];
    uint8_t *record = gt_bytes_extend(batch, layout->size);
    for (unsigned i = 0; i < layout->size; i++)
        record[i] = world->noisy_padding[kind] ? (uint8_t)below(world, 256) : 0;
    gt_store(record, 4, kind);
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        uint64_t *last = &world->last[kind][i];
        *last = draw(world, world->habits[kind][i], *last);
        gt_store(record + field->offset, field->size,
                 field->type == GT_TYPE_STRING ? *last % (BATCH_STRINGS + 1) : *last);
    }
}

static size_t invent_batch(struct world *world, struct gt_bytes *batch)
{
    gt_string_list_clear(&world->strings);
    for (int i = 0; i < BATCH_STRINGS; i++) {
        char text[32];
        int size = snprintf(text, sizeof(text), "%.*lu", (int)below(world, 20),
                            (unsigned long)below(world, i % 2 ? 4 : 1000000));
        gt_string_list_add(&world->strings, text, (size_t)size);
    }
    size_t count = 1 + below(world, below(world, 4) ? 3000 : 3);
    gt_bytes_clear(batch);
    for (size_t i = 0; i < count; i++)
        invent_record(world, batch);
    return count;
}

static void expect_record(struct world *world, struct gtdecode *trace, uint8_t *wanted)
{
    const struct gt_layout *layout = &world->layouts[gt_record_kind(wanted)];
    size_t size;
    const uint8_t *got = gtdecode_bytes(trace, &size);
    assert_int_equal(size, layout->size);
    for (unsigned i = 0; i < layout->field_count; i++) {
        const struct gt_field *field = &layout->fields[i];
        uint64_t value = gt_field_value(field, wanted);
        if (field->role == GT_ROLE_RESERVED)
            gt_store(wanted + field->offset, field->size, 0);
        if (field->type == GT_TYPE_STRING && value) {
            assert_string_equal(gtdecode_text(trace, field->name),
                                (const char *)gt_string_list_get(&world->strings, value - 1).data);
            memcpy(wanted + field->offset, got + field->offset, field->size);
        }
    }
    if (memcmp(got, wanted, size) != 0)
        assert_memory_equal(got, wanted, size);
}

static void append_to_file(void *file, const struct gt_chunk_header *header, const void *payload)
{
    gt_file_append(file, header, payload);
}

static void round_trip(uint64_t seed, size_t records, const char *path)
{
    static struct world world;
    struct gt_bytes batch = {0};
    struct gt_file file;
    uint64_t interruptions = seed;
    gt_file_create(&file, path, (struct gt_view){0});
    struct gt_encoder *encoder = gt_encoder_create(append_to_file, &file);
    invent_world(&world, seed);
    for (size_t done = 0; done < records;) {
        done += invent_batch(&world, &batch);
        gt_encoder_add(encoder,
                       &(struct gt_batch){&world.source, batch.data, batch.size, &world.strings});
        uint64_t dice = sim_random(&interruptions) % (records / 500 + 8);
        if (dice < 2)
            (dice ? gt_encoder_flush : gt_encoder_end_segment)(encoder);
    }
    gt_encoder_flush(encoder);
    gt_encoder_destroy(encoder);
    gt_file_close(&file, false);
    assert_int_equal(file.error, 0);
    gt_string_list_free(&world.strings);

    struct gtdecode *trace = gtdecode_open(file.path, NULL, 0);
    assert_non_null(trace);
    unlink(file.path);
    invent_world(&world, seed);
    for (size_t done = 0; done < records;) {
        done += invent_batch(&world, &batch);
        for (uint8_t *at = batch.data, *end = at + batch.size; at < end;) {
            assert_true(gtdecode_next(trace));
            expect_record(&world, trace, at);
            at += world.layouts[gt_record_kind(at)].size;
            assert_int_equal(gtdecode_ends_buffer(trace), at == end);
        }
    }
    assert_false(gtdecode_next(trace));
    assert_true(gtdecode_is_complete(trace));
    gtdecode_close(trace);
    gt_string_list_free(&world.strings);
    gt_bytes_free(&batch);
}

static void short_traces_round_trip(void **state)
{
    for (uint64_t seed = 1; seed <= 120; seed++)
        round_trip(seed, 1 + seed * seed / 4, "codec-short.gtrace");
}

static void long_traces_round_trip(void **state)
{
    for (uint64_t seed = 1001; seed <= 1003; seed++)
        round_trip(seed, 200000, "codec-long.gtrace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_traces_round_trip),
        cmocka_unit_test(long_traces_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
