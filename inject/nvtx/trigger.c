#include "inject/nvtx/trigger.h"

#include <errno.h>

#include "inject/window.h"

bool gt_nvtx_has_trigger;

static struct {
    const struct gt_settings *settings;
    struct gt_view whole, name, domain; /* `domain.data` is NULL without an @ */
    _Atomic uint64_t watched;           /* the id of the range that is running, or 0 */
    uint64_t passed;                    /* since the last window; whoever set `watched` owns it */
    atomic_bool done;
} trigger;

void gt_nvtx_trigger_init(const struct gt_settings *settings)
{
    const char *at = strrchr(settings->range, '@');
    gt_nvtx_has_trigger = gt_window_trigger(settings) == GT_TRIGGER_RANGE;
    trigger.settings = settings;
    trigger.whole = trigger.name = gt_view_of_text(settings->range);
    trigger.watched = 0;
    trigger.passed = 0;
    trigger.done = false;
    if (at) {
        trigger.name.size = (size_t)(at - settings->range);
        trigger.domain = gt_view_of_text(at + 1);
    }
}

/* Only * is special: fnmatch would misread the brackets and backslashes that names are full of. */
static bool fits(struct gt_view pattern, struct gt_view text)
{
    size_t p = 0, t = 0, after_star = 0, retry = 0;
    while (t < text.size) {
        if (p < pattern.size && pattern.data[p] == '*') {
            after_star = ++p;
            retry = t;
        } else if (p < pattern.size && pattern.data[p] == text.data[t]) {
            p++;
            t++;
        } else if (after_star) {
            p = after_star;
            t = ++retry;
        } else {
            return false;
        }
    }
    while (p < pattern.size && pattern.data[p] == '*')
        p++;
    return p == pattern.size;
}

static bool is_named(const struct gt_nvtx_details *details)
{
    struct gt_view name = {details->text, details->text_size};
    struct gt_view domain = details->domain ? details->domain->text : (struct gt_view){0};
    return fits(trigger.whole, name) ||
           (trigger.domain.data && fits(trigger.name, name) && fits(trigger.domain, domain));
}

bool gt_nvtx_trigger_begin(const struct gt_nvtx_details *details, uint64_t id)
{
    uint64_t none = 0;
    if (trigger.done || !is_named(details) || !gt_window_delay_has_passed() ||
        !atomic_compare_exchange_strong(&trigger.watched, &none, id))
        return false;
    int saved_errno = errno;
    if (trigger.passed++ == trigger.settings->range_skip)
        trigger.done = gt_window_open(0) == GT_WINDOW_NO_MORE;
    errno = saved_errno;
    return true;
}

void gt_nvtx_trigger_end(uint64_t id)
{
    if (trigger.watched != id)
        return;
    int saved_errno = errno;
    if (trigger.passed == trigger.settings->range_skip + trigger.settings->range_count) {
        trigger.passed = 0;
        gt_window_close();
    }
    trigger.watched = 0;
    errno = saved_errno;
}
