/* With a small budget the sorter merges on several levels, which takes gigabytes otherwise. */
#include <stdio.h>

#include "tests/unit/unit.h"
#include "tools/import/sorter.h"

enum {
    PROCESSES = 3,
    TIMES = 500,
    ROUNDS = 8,
    RECORDS = PROCESSES * TIMES * ROUNDS,
};

static void check_next(void *context, struct gt_imported *record, struct gt_imported_text text)
{
    uint32_t place = (*(uint32_t *)context)++;
    char name[16];
    assert_int_equal(record->process_id, place / ROUNDS / TIMES);
    assert_int_equal(record->start, place / ROUNDS % TIMES);
    snprintf(name, sizeof(name), "round %u", place % ROUNDS);
    assert_string_equal((const char *)text.name.data, name);
    assert_null(text.domain.data);
}

static void sort_within(size_t budget)
{
    struct gt_sorter sorter = {budget, .by_process = true};
    struct gt_imported record;
    char name[16];
    uint32_t visited = 0;
    for (uint32_t i = 0; i < RECORDS; i++) {
        uint32_t scattered = i * 7919 % (PROCESSES * TIMES);
        gt_imported_start(&record, GT_IMPORTED_RANGE, scattered % PROCESSES);
        record.start = scattered / PROCESSES;
        snprintf(name, sizeof(name), "round %u", i / (PROCESSES * TIMES));
        gt_sorter_add(&sorter, &record, (struct gt_imported_text){gt_view_of_text(name)});
    }
    gt_sorter_drain(&sorter, check_next, &visited);
    assert_int_equal(visited, RECORDS);
    gt_sorter_free(&sorter);
}

static void order_is_the_same_whatever_the_budget(void **state)
{
    sort_within(GT_MIB(16));
    sort_within(GT_KIB(200));
    sort_within(GT_KIB(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(order_is_the_same_whatever_the_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
