/* Chunks and their index are written rightly past 4 GiB. Most of the file is chunks of a type that
 * readers skip, whose zeros are turned into holes at once, so that it needs little disk. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode/reader.h"
#include "tests/unit/unit.h"
#include "writer/base/units.h"
#include "writer/file.h"
#include "writer/format/encoder.h"

enum {
    SEGMENTS = 3,
    UNKNOWN_TYPE = 77
};

struct mark {
    uint32_t kind;
    uint64_t start;
};

static const struct gt_field fields[] = {{GT_MEMBER(struct mark, start), .role = GT_ROLE_START}};
static const struct gt_layout layout = {"mark", sizeof(struct mark), GT_CATEGORY_OTHER,
                                        GT_FIELDS(fields)};
static const struct gt_layout *const layouts[] = {NULL, &layout};
static const struct gt_source source = {layouts, GT_COUNT(layouts)};

static void append(void *file, const struct gt_chunk_header *header, const void *payload)
{
    gt_file_append(file, header, payload);
}

static void fill_to_4_gib(struct gt_file *file)
{
    static uint8_t zeros[GT_MIB(4)];
    struct gt_chunk_header header = {.type = UNKNOWN_TYPE, .payload_size = sizeof(zeros)};
    while (file->size <= UINT32_MAX) {
        gt_file_append(file, &header, zeros);
        assert_int_equal(file->error, 0);
        /* Where that is refused, the file just takes its size. */
        (void)!fallocate(file->handle.number, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         (off_t)(file->size - sizeof(zeros)), sizeof(zeros));
    }
}

/* Segment n holds one mark, at time n + 1. All but the first lie past the filling. */
static void write_segments(struct gt_file *file)
{
    struct gt_encoder *encoder = gt_encoder_create(append, file);
    for (uint64_t i = 0; i < SEGMENTS; i++) {
        struct mark mark = {1, i + 1};
        gt_encoder_add(encoder, &(struct gt_batch){&source, (uint8_t *)&mark, sizeof(mark)});
        gt_encoder_end_segment(encoder);
        fill_to_4_gib(file);
    }
    gt_encoder_destroy(encoder);
}

static void segments_past_4_gib_are_found_by_the_index(void **state)
{
    struct gt_file file;
    struct gt_trace trace;
    struct gt_error error;
    gt_file_create(&file, "large.gtrace", (struct gt_view){});
    int descriptor = open(file.path, O_RDONLY | O_CLOEXEC);
    unlink(file.path);
    write_segments(&file);
    gt_file_close(&file, false);
    assert_int_equal(file.error, 0);

    assert_true(gt_trace_adopt(&trace, "large", descriptor, &error));
    assert_true(trace.size == file.size && trace.size > UINT32_MAX);
    assert_int_equal(gt_trace_segment_count(&trace), SEGMENTS);
    struct gt_reader *reader = gt_reader_create(&trace);
    for (size_t i = 1; i < SEGMENTS; i++) {
        struct mark mark;
        gt_reader_seek_segment(reader, i);
        struct gt_block *block = gt_reader_next(reader);
        assert_true(block && block->count == 1 && gt_group_unpack(block, block->groups));
        assert_true(reader->scanner.header_offset > UINT32_MAX);
        gt_group_rebuild(block, block->groups, 0, (uint8_t *)&mark);
        assert_int_equal(mark.start, i + 1);
    }
    assert_true(gt_trace_is_complete(&trace, gt_reader_damaged_places(reader)));
    gt_reader_destroy(reader);
    gt_trace_close(&trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_past_4_gib_are_found_by_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
