#include "inject/cupti/kinds.h"

#include <strings.h>

#include "inject/log.h"

#define MINIMAL "concurrent_kernel,memcpy,memcpy2,memset,device"

/* `all` leaves out `kernel`, which runs kernels one at a time and excludes concurrent_kernel. */
static const struct {
    const char *name, *list;
} presets[] = {
    {"minimal", MINIMAL},
    {"default", MINIMAL ",runtime,driver,context,stream,nvtx"},
    {"all", MINIMAL ",runtime,driver,context,stream,nvtx"},
};

static bool equals(struct gt_view name, const char *word)
{
    return strlen(word) == name.size && !strncasecmp((const char *)name.data, word, name.size);
}

/* The next item of a comma list, without the spaces around it. */
static struct gt_view take_item(const char **list)
{
    const char *start = *list + strspn(*list, " ");
    size_t size = strcspn(start, ",");
    *list = start + size + (start[size] == ',');
    while (size && start[size - 1] == ' ')
        size--;
    return (struct gt_view){(const uint8_t *)start, size};
}

static bool set_kind(struct gt_kind_set *set, struct gt_view name, bool wanted)
{
    if (equals(name, "nvtx")) {
        set->nvtx = wanted;
        return true;
    }
    for (size_t i = 0; i < gt_cupti_kind_names.count; i++) {
        if (equals(name, gt_cupti_kind_names.items[i].name)) {
            set->has[gt_cupti_kind_names.items[i].value] = wanted;
            return true;
        }
    }
    return false;
}

static bool set_preset(struct gt_kind_set *set, struct gt_view name, bool wanted)
{
    for (size_t i = 0; i < GT_COUNT(presets); i++) {
        if (equals(name, presets[i].name)) {
            for (const char *list = presets[i].list; *list;)
                set_kind(set, take_item(&list), wanted);
            return true;
        }
    }
    return false;
}

struct gt_kind_set gt_kinds_parse(const char *list)
{
    struct gt_kind_set set = {0};
    if (list[strspn(list, " ")] == '-')
        set_preset(&set, gt_view_of_text("default"), true);
    while (*list) {
        struct gt_view item = take_item(&list);
        bool wanted = !item.size || item.data[0] != '-';
        struct gt_view name = {item.data + !wanted, item.size - !wanted};
        if (item.size && !set_preset(&set, name, wanted) && !set_kind(&set, name, wanted))
            gt_log(GT_LOG_WARNING, "GTRACE_KINDS: '%.*s' is not a kind or preset; skipping it",
                   (int)GT_MIN(name.size, 100), name.data);
    }
    if (!set.nvtx && !memchr(set.has, true, sizeof(set.has))) {
        gt_log(GT_LOG_WARNING, "GTRACE_KINDS selects nothing; using default");
        set_preset(&set, gt_view_of_text("default"), true);
    }
    return set;
}
