/* Whatever happens to a file, the reader gives no wrong record, loses no more than it must, and
 * does not call the result complete. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decode/reader.h"
#include "tests/sim/sim.h"
#include "tests/unit/unit.h"
#include "writer/base/hash.h"

enum {
    MAX_CHUNKS = 32,
    FLIPS = 10000,
    STRETCHES = 1000,
    MINOR_VERSION = offsetof(struct gt_file_header, minor),
};

/* Sets of chunks are bits, by sequence number. */
static struct {
    struct gt_bytes bytes;
    struct chunk {
        size_t first, end;
        struct gt_chunk_header header;
        uint64_t digest;
    } chunks[MAX_CHUNKS];
    unsigned count;
    uint32_t with_records;
} golden;

struct outcome {
    bool opened, complete;
    uint32_t chunks;
    uint64_t digests[MAX_CHUNKS];
};

static uint64_t digest_record(const struct gt_reader *reader, const struct gt_layout *layout,
                              const uint8_t *record, uint64_t digest)
{
    const struct gt_field *name = gt_layout_find(layout, "name");
    struct gt_view text = name ? gt_names_given(&reader->names, name, record) : (struct gt_view){0};
    digest = gt_hash(layout->name, strlen(layout->name), gt_hash(record, layout->size, digest));
    return text.size ? gt_hash(text.data, text.size, digest) : digest;
}

static uint64_t digest_block(const struct gt_reader *reader, struct gt_block *block)
{
    uint64_t digest = gt_hash(block->sequence, block->count * sizeof(*block->sequence), 0);
    for (struct gt_group *group = block->groups; group < block->groups + block->group_count;
         group++) {
        assert_true(gt_group_unpack(block, group));
        for (size_t row = 0; row < group->rows.count; row++) {
            uint8_t record[GT_MAX_RECORD_BYTES];
            gt_group_rebuild(block, group, row, record);
            digest = digest_record(reader, group->layout, record, digest);
        }
    }
    return digest;
}

static void read_blocks(struct gt_reader *reader, struct outcome *outcome)
{
    for (struct gt_block *block; (block = gt_reader_next(reader));) {
        uint32_t sequence = reader->scanner.header.sequence;
        if (sequence >= MAX_CHUNKS || outcome->chunks >> sequence) {
            fail_msg("chunk %u is out of order", sequence);
            return;
        }
        outcome->chunks |= 1u << sequence;
        outcome->digests[sequence] = digest_block(reader, block);
    }
}

static struct outcome read_bytes(struct gt_view bytes, bool by_segment)
{
    struct gt_trace trace;
    struct gt_error error;
    int file = memfd_create("trace", 0);
    assert_int_equal(write(file, bytes.data, bytes.size), bytes.size);
    struct outcome outcome = {.opened = gt_trace_adopt(&trace, "damaged", file, &error)};
    if (!outcome.opened)
        return outcome;
    struct gt_reader *reader = gt_reader_create(&trace);
    for (size_t i = 0; i < (by_segment ? gt_trace_segment_count(&trace) : 1); i++) {
        if (by_segment)
            gt_reader_seek_segment(reader, i);
        read_blocks(reader, &outcome);
    }
    outcome.complete = gt_trace_is_complete(&trace, gt_reader_damaged_places(reader));
    gt_reader_destroy(reader);
    gt_trace_close(&trace);
    return outcome;
}

/* The records chunks that neither lie in these bytes nor need definitions that do. */
static uint32_t chunks_outside(size_t first, size_t end)
{
    uint32_t kept = golden.with_records;
    for (unsigned i = 0; i < golden.count; i++) {
        const struct chunk *hit = &golden.chunks[i];
        if (hit->first >= end || hit->end <= first)
            continue;
        kept &= ~(1u << i);
        for (unsigned later = i; hit->header.type == GT_CHUNK_DEFINITIONS && later < golden.count;
             later++)
            if (golden.chunks[later].header.segment == hit->header.segment)
                kept &= ~(1u << later);
    }
    return kept;
}

/* Reports read a segment at a time, so trials take turns at reading each way. */
static struct outcome expect(struct gt_view bytes, uint32_t at_least, bool complete)
{
    static unsigned trial;
    struct outcome outcome = read_bytes(bytes, trial++ % 2);
    assert_int_equal(outcome.chunks & at_least, at_least);
    assert_int_equal(outcome.complete, complete);
    for (unsigned i = 0; i < MAX_CHUNKS; i++)
        if (outcome.chunks >> i & 1)
            assert_int_equal(outcome.digests[i], golden.chunks[i].digest);
    return outcome;
}

static void every_cut_keeps_the_whole_chunks(void **state)
{
    for (size_t size = 1; size < golden.bytes.size; size++) {
        struct gt_view cut = {golden.bytes.data, size};
        assert_true(expect(cut, chunks_outside(size, SIZE_MAX), false).opened);
    }
}

static void flip(size_t bit)
{
    size_t at = bit / 8;
    bool harmless = at == MINOR_VERSION || at == MINOR_VERSION + 1;
    golden.bytes.data[at] ^= 1 << bit % 8;
    expect(gt_view_of(&golden.bytes), chunks_outside(at, at + 1), harmless);
    golden.bytes.data[at] ^= 1 << bit % 8;
}

static void a_flipped_bit_costs_its_chunk_or_segment(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < FLIPS; i++)
        flip(sim_random(&seed) % (8 * golden.bytes.size));
}

static void a_flipped_bit_in_the_file_header_costs_nothing(void **state)
{
    for (size_t bit = 0; bit < 8 * sizeof(struct gt_file_header); bit++)
        flip(bit);
}

/* Half of these are ends of chunks, where a careless reader would notice nothing. */
static size_t pick_offset(uint64_t *seed)
{
    uint64_t dice = sim_random(seed);
    return dice & 1 ? golden.chunks[dice / 2 % golden.count].end
                    : dice / 2 % (golden.bytes.size + 1);
}

/* Puts `copies` of a stretch in its place, or as many zeros if that is 1. */
static void spoil_stretches(unsigned copies)
{
    const uint8_t *whole = golden.bytes.data;
    struct gt_bytes spoilt = {0};
    uint64_t seed = copies;
    for (int i = 0; i < STRETCHES; i++) {
        size_t a = pick_offset(&seed), b = pick_offset(&seed);
        size_t first = GT_MIN(a, b), end = GT_MAX(a, b);
        gt_bytes_clear(&spoilt);
        gt_bytes_put(&spoilt, whole, first);
        for (unsigned copy = 0; copy < copies; copy++)
            gt_bytes_put(&spoilt, whole + first, end - first);
        if (copies == 1)
            memset(spoilt.data + first, 0, end - first);
        gt_bytes_put(&spoilt, whole + end, golden.bytes.size - end);
        /* A chunk is sealed with its offset, so what has moved is lost too. */
        if (spoilt.size != golden.bytes.size || memcmp(spoilt.data, whole, spoilt.size) != 0)
            expect(gt_view_of(&spoilt), chunks_outside(first, copies == 1 ? end : SIZE_MAX), false);
    }
    gt_bytes_free(&spoilt);
}

static void a_missing_stretch_is_noticed(void **state)
{
    spoil_stretches(0);
}

static void a_zeroed_stretch_costs_what_it_touches(void **state)
{
    spoil_stretches(1);
}

static void a_repeated_stretch_is_noticed(void **state)
{
    spoil_stretches(2);
}

static int load_golden(void **state)
{
    struct gt_trace trace;
    struct gt_error error;
    assert_true(gt_trace_open(&trace, getenv("GOLDEN_TRACE"), &error));
    assert_true(gt_trace_segment_count(&trace) >= 3);
    assert_true(
        gt_read_at(trace.storage, gt_bytes_extend(&golden.bytes, trace.size), trace.size, 0));
    struct outcome whole = read_bytes(gt_view_of(&golden.bytes), false);
    struct gt_scanner scanner = {trace.storage, sizeof(struct gt_file_header), trace.size};
    for (; gt_scanner_next(&scanner); golden.count++) {
        golden.chunks[golden.count] = (struct chunk){scanner.header_offset, scanner.offset,
                                                     scanner.header, whole.digests[golden.count]};
        golden.with_records |= (uint32_t)(scanner.header.type == GT_CHUNK_RECORDS) << golden.count;
    }
    assert_true(whole.complete && whole.chunks && whole.chunks == golden.with_records);
    gt_trace_close(&trace);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_keeps_the_whole_chunks),
        cmocka_unit_test(a_flipped_bit_costs_its_chunk_or_segment),
        cmocka_unit_test(a_flipped_bit_in_the_file_header_costs_nothing),
        cmocka_unit_test(a_missing_stretch_is_noticed),
        cmocka_unit_test(a_zeroed_stretch_costs_what_it_touches),
        cmocka_unit_test(a_repeated_stretch_is_noticed),
    };
    return cmocka_run_group_tests(tests, load_golden, NULL);
}
