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
        cmocka_unit_test(the_walk_stops_at_an_unknown_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
