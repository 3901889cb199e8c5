#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "tests/sim/sim.h"
#include "tests/unit/unit.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

static void expect_decimal(uint64_t value)
{
    char wanted[32];
    uint8_t got[GT_DECIMAL_MAX + 1];
    snprintf(wanted, sizeof(wanted), "%" PRIu64, value);
    *gt_write_decimal(got, value) = '\0';
    assert_string_equal((char *)got, wanted);
}

static void decimals_match_printf(void **state)
{
    uint64_t seed = 1;
    for (uint64_t power = 1, digits = 0; digits < 20; digits++, power *= 10) {
        expect_decimal(power - 1);
        expect_decimal(power);
    }
    for (uint64_t value = 0; value < 10000; value++)
        expect_decimal(value * 10001);
    for (int i = 0; i < 200000; i++)
        expect_decimal(sim_random(&seed) >> i % 64);
    expect_decimal(UINT64_MAX);
}

static void expect_tenths(double value)
{
    char wanted[400];
    struct gt_bytes got = {};
    snprintf(wanted, sizeof(wanted), "%.1f", value);
    gt_put_tenths(&got, value);
    gt_bytes_put_byte(&got, '\0');
    assert_string_equal((char *)got.data, wanted);
    gt_bytes_free(&got);
}

static void tenths_match_printf(void **state)
{
    static const double edges[] = {-0.0, -1.25, 5e-324, 0x1p52 - 0.5, 0x1p52, 1e300, INFINITY, NAN};
    uint64_t seed = 1;
    for (size_t i = 0; i < GT_COUNT(edges); i++)
        expect_tenths(edges[i]);
    for (int twentieths = 0; twentieths < 20000; twentieths++)
        expect_tenths(twentieths / 20.0);
    for (int i = 0; i < 100000; i++)
        expect_tenths((double)(sim_random(&seed) >> i % 64) / 4096);
}

static void durations_and_sizes_parse(void **state)
{
    static const struct {
        bool (*parse)(const char *, uint64_t *);
        const char *text;
        uint64_t value;
    } good[] = {
        {gt_parse_duration, "0", 0},
        {gt_parse_duration, "1.5s", 1500000000},
        {gt_parse_duration, ".25 MS", 250000},
        {gt_parse_duration, "2m", 120000000000},
        {gt_parse_duration, "18446744073.709551615s", UINT64_MAX},
        {gt_parse_size, "4096", 4096},
        {gt_parse_size, "1.5MiB", 1572864},
        {gt_parse_count, "007", 7},
    };
    static const char *const bad[] = {"",     "s",      "5",    "-1s",
                                      "1,5s", "1.2.3s", "1e3s", "99999999999d"};
    uint64_t value;
    for (size_t i = 0; i < GT_COUNT(good); i++) {
        assert_true(good[i].parse(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < GT_COUNT(bad); i++)
        assert_false(gt_parse_duration(bad[i], &value));
}

static void amounts_show_three_digits(void **state)
{
    assert_string_equal(gt_show_duration(999).text, "999 ns");
    assert_string_equal(gt_show_duration(1447646).text, "1.45 ms");
    assert_string_equal(gt_show_duration(99960).text, "100 us");
    assert_string_equal(gt_show_duration(7200 * GT_SECOND).text, "7200 s");
    assert_string_equal(gt_show_size(12595).text, "12.3 KiB");
    assert_string_equal(gt_show_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_match_printf),
        cmocka_unit_test(tenths_match_printf),
        cmocka_unit_test(durations_and_sizes_parse),
        cmocka_unit_test(amounts_show_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
