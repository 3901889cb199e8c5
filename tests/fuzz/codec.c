/* The input describes layouts and records, which must come back from the codec as they went in.
 * Each records chunk is then spoilt and decoded again, past any checksum. */
#include "tests/fuzz/fuzz.h"
#include "writer/format/block.h"
#include "writer/format/encoder.h"

enum {
    KINDS = 3,
    FIELDS = 6,
    RECORD_BYTES = 8 + 8 * FIELDS,
    MAX_RECORDS = 3000, /* enough for fields to become columns */
    SPOILERS = 3,
};

struct run {
    struct gt_field fields[KINDS][FIELDS];
    struct gt_layout layouts[KINDS];
    struct {
        uint16_t place;
        uint8_t change;
    } spoilers[SPOILERS];

    struct gt_bytes records;
    size_t checked;

    uint32_t segment;
    struct gt_definitions definitions;
    struct gt_block block;
    ZSTD_DCtx *zstd;
};

static void take_layout(struct run *run, unsigned kind, struct gt_cursor *input)
{
    for (unsigned i = 0; i < FIELDS; i++) {
        uint8_t byte = gt_cursor_byte(input), role = (byte >> 2) % GT_ROLE_RESERVED;
        bool is_bound = role == GT_ROLE_START || role == GT_ROLE_END;
        run->fields[kind][i] = (struct gt_field){
            .name = "f", .offset = 8 + 8 * i, .size = is_bound ? 8 : 1 << (byte & 3), .role = role};
    }
    run->layouts[kind] = (struct gt_layout){
        "k", RECORD_BYTES, gt_cursor_byte(input) % GT_CATEGORY_NOTE, FIELDS, run->fields[kind]};
}

/* A run of records in which each field moves by a step of its own. */
static void take_records(struct run *run, struct gt_cursor *input, uint64_t (*last)[1 + FIELDS])
{
    uint8_t head = gt_cursor_byte(input), kind = (head & 3) % KINDS;
    uint64_t steps[1 + FIELDS] = {0};
    for (unsigned i = 1; i <= FIELDS; i++)
        steps[i] = gt_unzigzag(gt_cursor_varint(input));
    for (unsigned left = 1 + (head >> 3) * (head >> 3); left; left--) {
        for (unsigned i = 0; i <= FIELDS; i++)
            last[kind][i] = i ? last[kind][i] + steps[i] : kind;
        gt_bytes_put(&run->records, last[kind], RECORD_BYTES);
    }
}

static bool decode(struct run *run, struct gt_view payload)
{
    bool sound = gt_block_open(&run->block, &run->definitions, run->zstd, payload);
    for (unsigned i = 0; sound && i < run->block.group_count; i++)
        sound = gt_group_unpack(&run->block, &run->block.groups[i]);
    return sound;
}

static void compare(struct run *run)
{
    size_t next_rows[GT_MAX_LAYOUTS] = {0};
    for (size_t position = 0; position < run->block.count; position++) {
        uint8_t record[RECORD_BYTES];
        struct gt_group *group = gt_block_group_at(&run->block, position);
        gt_group_rebuild(&run->block, group, next_rows[group->layout_number]++, record);
        REQUIRE(run->checked < run->records.size);
        REQUIRE(!memcmp(record, run->records.data + run->checked, RECORD_BYTES));
        run->checked += RECORD_BYTES;
    }
}

static void receive(void *context, const struct gt_chunk_header *header, const void *payload)
{
    struct run *run = context;
    struct gt_view view = {payload, header->payload_size};
    if (header->segment != run->segment)
        gt_definitions_reset(&run->definitions);
    run->segment = header->segment;
    if (header->type == GT_CHUNK_DEFINITIONS) {
        REQUIRE(gt_definitions_read(&run->definitions, run->zstd, view));
        return;
    }
    REQUIRE(decode(run, view));
    compare(run);
    uint8_t *spoilt = memcpy(malloc(view.size), payload, view.size);
    for (size_t i = 0; i < SPOILERS; i++)
        spoilt[run->spoilers[i].place % view.size] ^= run->spoilers[i].change;
    decode(run, (struct gt_view){spoilt, view.size});
    free(spoilt);
}

static void encode(struct run *run, struct gt_cursor *input)
{
    const struct gt_layout *by_kind[KINDS] = {run->layouts, run->layouts + 1, run->layouts + 2};
    struct gt_source source = {by_kind, KINDS};
    struct gt_encoder *encoder = gt_encoder_create(receive, run);
    uint64_t last[KINDS][1 + FIELDS] = {0};
    while (gt_cursor_more(input) && run->records.size / RECORD_BYTES < MAX_RECORDS) {
        size_t began = run->records.size;
        uint8_t then = gt_cursor_byte(input);
        take_records(run, input, last);
        gt_encoder_add(encoder, &(struct gt_batch){&source, run->records.data + began,
                                                   run->records.size - began, NULL});
        if (then >= 254)
            (then == 254 ? gt_encoder_flush : gt_encoder_end_segment)(encoder);
    }
    gt_encoder_flush(encoder);
    gt_encoder_destroy(encoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gt_cursor input = gt_cursor_over((struct gt_view){data, size});
    struct run run = {.zstd = ZSTD_createDCtx()};
    for (unsigned kind = 0; kind < KINDS; kind++)
        take_layout(&run, kind, &input);
    for (size_t i = 0; i < SPOILERS; i++) {
        run.spoilers[i].place = (uint16_t)gt_cursor_varint(&input);
        run.spoilers[i].change = gt_cursor_byte(&input);
    }
    encode(&run, &input);
    REQUIRE(run.checked == run.records.size);
    gt_bytes_free(&run.records);
    gt_definitions_free(&run.definitions);
    gt_block_free(&run.block);
    ZSTD_freeDCtx(run.zstd);
    return 0;
}
