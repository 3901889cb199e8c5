/* The input is offered as the value of every setting. */
#include <errno.h>

#include "inject/settings.h"
#include "tests/fuzz/fuzz.h"

static uint64_t stored(const struct gt_setting *setting, const struct gt_settings *settings)
{
    return gt_load((const char *)settings + setting->offset, 8);
}

static uint64_t parsed(const struct gt_setting *setting, const char *text)
{
    struct gt_settings settings = {0};
    REQUIRE(gt_setting_parse(setting, text, &settings));
    return stored(setting, &settings);
}

/* Plain digits are bytes, which the C library can read too. */
static void compare_with_libc(const struct gt_setting *setting, const char *text, bool accepted)
{
    if (setting->type != GT_SETTING_SIZE || !*text || text[strspn(text, "0123456789")])
        return;
    errno = 0;
    uint64_t wanted = strtoull(text, NULL, 10);
    if (accepted)
        REQUIRE(!errno && parsed(setting, text) == wanted);
    else
        REQUIRE(errno || wanted < parsed(setting, setting->min) ||
                wanted > parsed(setting, setting->max));
}

static void offer(const struct gt_setting *setting, const char *text)
{
    static const struct gt_settings untouched;
    struct gt_settings settings = {0};
    bool accepted = gt_setting_parse(setting, text, &settings);
    uint64_t value = stored(setting, &settings);
    if (accepted && value && setting->min)
        REQUIRE(value >= parsed(setting, setting->min) && value <= parsed(setting, setting->max));
    if (accepted)
        gt_store((char *)&settings + setting->offset, 8, 0);
    REQUIRE(!memcmp(&settings, &untouched, sizeof(settings)));
    compare_with_libc(setting, text, accepted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    for (size_t i = 0; i < gt_setting_count; i++)
        offer(&gt_setting_table[i], text);
    free(text);
    return 0;
}
