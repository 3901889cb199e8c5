#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "writer/pointers.h"

struct record {
    uint32_t kind;
    const char *name;
};

static const struct gt_field fields[] = {
    {GT_MEMBER(struct record, name), .type = GT_TYPE_STRING, .owned = true}};
static const struct gt_layout layout = {"named", sizeof(struct record), 0, GT_FIELDS(fields)};
static const struct gt_layout *const layouts[] = {&layout};

static void guessed_pointers_are_neither_trusted_nor_freed(void **state)
{
    enum {
        PAGE = 1 << 16
    };
    char *page = mmap(NULL, (size_t)2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
    memcpy(page + PAGE - 8, "end\0more", 8); // NOLINT(bugprone-not-null-terminated-result)
    struct record records[] = {{0, page + PAGE - 8}, {0, page + PAGE - 4}, {0, page + PAGE}, {0}};
    struct gt_buffer buffer = {.data = (uint8_t *)records,
                               .used = sizeof(records),
                               .source = &(struct gt_source){layouts, 1, .unverified = true}};

    assert_int_equal(gt_capture_pointers(&buffer).records, 4);
    assert_int_equal((uintptr_t)records[0].name, 1);
    assert_string_equal((const char *)gt_string_list_get(&buffer.strings, 0).data, "end");
    for (size_t i = 1; i < GT_COUNT(records); i++)
        assert_null(records[i].name);
    gt_string_list_free(&buffer.strings);
}

struct blob_record {
    uint32_t kind, count;
    const void *blob;
};

/* The size of the blob that is kept, or -1 for none. */
static long captured_size(struct gt_blob_rule rule, uint16_t size, struct blob_record record,
                          bool unverified)
{
    const struct gt_field field[] = {{GT_MEMBER(struct blob_record, blob), .type = GT_TYPE_BLOB,
                                      .blob_size = size, .owned = unverified, .blob_rule = &rule}};
    const struct gt_layout *table =
        &(struct gt_layout){"blob", sizeof(record), 0, GT_FIELDS(field)};
    struct gt_buffer buffer = {.data = (uint8_t *)&record,
                               .used = sizeof(record),
                               .source = &(struct gt_source){&table, 1, unverified}};
    assert_false(gt_capture_pointers(&buffer).out_of_memory);
    long kept = record.blob ? (long)gt_string_list_get(&buffer.strings, 0).size : -1;
    gt_string_list_free(&buffer.strings);
    return kept;
}

static void a_huge_blob_is_cut_and_an_unmapped_one_is_left_out(void **state)
{
    enum {
        SIZE = 2 * GT_MAX_STRING_BYTES
    };
    const struct gt_blob_rule rule = {offsetof(struct blob_record, count), .may_be_gone = true};
    void *code = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct blob_record record = {0, SIZE, code};
    assert_int_equal(captured_size(rule, 1, record, false), GT_MAX_STRING_BYTES);
    assert_int_equal(mprotect(code, SIZE, PROT_NONE), 0);
    assert_int_equal(captured_size(rule, 1, record, false), -1);
}

static void a_tail_is_followed_only_as_far_as_it_is_known(void **state)
{
    const struct gt_blob_rule rule = {.has_tail = true};
    void *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct head {
        uint64_t size;
        const void *tail;
    } whole = {3, "abc"}, absent = {3, NULL}, unsized = {UINT64_MAX, "abc"}, wrong = {3, forbidden};
    for (int unverified = 0; unverified < 2; unverified++) {
        assert_int_equal(captured_size(rule, 8, (struct blob_record){.blob = &whole}, unverified),
                         11);
        assert_int_equal(captured_size(rule, 8, (struct blob_record){.blob = &absent}, unverified),
                         8);
        assert_int_equal(captured_size(rule, 8, (struct blob_record){.blob = &unsized}, unverified),
                         8);
    }
    assert_int_equal(captured_size(rule, 8, (struct blob_record){.blob = &wrong}, true), -1);
}

static void the_walk_stops_at_an_unknown_kind(void **state)
{
    struct record records[] = {{0}, {77}, {0}};
    struct gt_buffer buffer = {.data = (uint8_t *)records,
                               .used = sizeof(records),
                               .source = &(struct gt_source){layouts, 1}};
    struct gt_walk walk = gt_capture_pointers(&buffer);
    assert_int_equal(walk.records, 1);
    assert_int_equal(walk.readable, sizeof(records[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guessed_pointers_are_neither_trusted_nor_freed),
        cmocka_unit_test(a_huge_blob_is_cut_and_an_unmapped_one_is_left_out),
        cmocka_unit_test(a_tail_is_followed_only_as_far_as_it_is_known),
        cmocka_unit_test(the_walk_stops_at_an_unknown_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
