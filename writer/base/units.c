#include "writer/base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "writer/base/macros.h"

__extension__ typedef unsigned __int128 wide;

struct unit {
    const char *name;
    uint64_t scale;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool parse_scaled(const char *text, const struct unit *units, size_t count, uint64_t *value)
{
    wide digits = 0, divisor = 1;
    bool any_digit = false, after_point = false;
    for (text += strspn(text, " "); is_digit(*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        digits = digits * 10 + (unsigned)(*text - '0');
        divisor *= after_point ? 10 : 1;
        any_digit = true;
        if (digits > UINT64_MAX || divisor > UINT64_MAX)
            return false;
    }
    text += strspn(text, " ");
    for (size_t i = 0; any_digit && i < count; i++) {
        wide scaled = digits * units[i].scale / divisor;
        if ((!strcasecmp(text, units[i].name) || (!digits && !*text)) && scaled <= UINT64_MAX) {
            *value = (uint64_t)scaled;
            return true;
        }
    }
    return false;
}

bool gt_parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1},
        {"us", GT_MICROSECOND},
        {"µs", GT_MICROSECOND},
        {"ms", GT_MILLISECOND},
        {"s", GT_SECOND},
        {"m", 60 * GT_SECOND},
        {"min", 60 * GT_SECOND},
        {"h", 3600 * GT_SECOND},
        {"d", 86400 * GT_SECOND},
    };
    return parse_scaled(text, units, GT_COUNT(units), nanoseconds);
}

bool gt_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30},
    };
    return parse_scaled(text, units, GT_COUNT(units), bytes);
}

bool gt_parse_count(const char *text, uint64_t *count)
{
    static const struct unit plain = {"", 1};
    return !strchr(text, '.') && parse_scaled(text, &plain, 1, count);
}

/* Three significant digits in the largest unit that fits; the smallest unit is exact. */
static struct gt_shown show_scaled(uint64_t value, const struct unit *units, size_t count)
{
    struct gt_shown shown;
    const struct unit *unit = units;
    while (unit + 1 < units + count && value >= unit[1].scale)
        unit++;
    uint64_t hundredths = (uint64_t)(((wide)value * 100 + unit->scale / 2) / unit->scale);
    uint64_t tenths = (uint64_t)(((wide)value * 10 + unit->scale / 2) / unit->scale);
    if (unit == units || tenths >= 1000)
        snprintf(shown.text, sizeof(shown.text), "%" PRIu64 " %s",
                 (uint64_t)(((wide)value + unit->scale / 2) / unit->scale), unit->name);
    else if (hundredths >= 1000)
        snprintf(shown.text, sizeof(shown.text), "%u.%u %s", (unsigned)tenths / 10,
                 (unsigned)tenths % 10, unit->name);
    else
        snprintf(shown.text, sizeof(shown.text), "%u.%02u %s", (unsigned)hundredths / 100,
                 (unsigned)hundredths % 100, unit->name);
    return shown;
}

struct gt_shown gt_show_duration(uint64_t nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1}, {"us", GT_MICROSECOND}, {"ms", GT_MILLISECOND}, {"s", GT_SECOND}};
    return show_scaled(nanoseconds, units, GT_COUNT(units));
}

struct gt_shown gt_show_size(uint64_t bytes)
{
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1ull << 40}};
    return show_scaled(bytes, units, GT_COUNT(units));
}

struct gt_shown gt_show_count(uint64_t count)
{
    struct gt_shown shown;
    char digits[24], *out = shown.text;
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return shown;
}
