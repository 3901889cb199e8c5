#include "inject/api_choice.h"

#include <fnmatch.h>
#include <stdio.h>

/* cuMemAlloc also stands for cuMemAlloc_v2 and the like. */
static bool fits(const char *pattern, const char *call)
{
    char stem[GT_MAX_NAME_BYTES + 1];
    size_t lead = strspn(call, "_");
    snprintf(stem, sizeof(stem), "%.*s", (int)(lead + strcspn(call + lead, "_")), call);
    return !fnmatch(pattern, call, FNM_CASEFOLD) || !fnmatch(pattern, stem, FNM_CASEFOLD);
}

/* False if no call fits. */
static bool set_calls(const struct gt_api *api, const char *pattern, bool muted)
{
    bool any = false;
    for (size_t side = 0; side < api->group_count; side++) {
        const struct gt_words *calls = api->groups[side].calls;
        for (size_t i = 0; i < calls->count; i++) {
            /* Most calls differ from a plain name at once, and this runs inside cuInit. */
            const char *call = calls->items[i].name;
            if (!strncasecmp(pattern, call, strcspn(pattern, "*?[\\")) && fits(pattern, call)) {
                api->groups[side].muted[calls->items[i].value] = muted;
                any = true;
            }
        }
    }
    return any;
}

static bool apply_item(const struct gt_api *api, const char *item, bool muted)
{
    bool is_default = !strcasecmp(item, "default");
    if (!is_default && strcasecmp(item, "all") != 0)
        return set_calls(api, item, muted);
    set_calls(api, "*", muted);
    for (size_t i = 0; is_default && api->chatty[i]; i++)
        set_calls(api, api->chatty[i], !muted);
    return true;
}

static void parse(const struct gt_api *api, struct gt_session *session)
{
    static const char separators[] = ", \t\r\n";
    const char *list = session->settings.api + strspn(session->settings.api, separators);
    bool understood = *list == '-';
    apply_item(api, understood ? "default" : "all", !understood);
    for (size_t size; (size = strcspn(list, separators));
         list += size + strspn(list + size, separators)) {
        char item[GT_MAX_NAME_BYTES + 1];
        bool muted = *list == '-';
        snprintf(item, sizeof(item), "%.*s", (int)GT_MIN(size - muted, sizeof(item)), list + muted);
        if (apply_item(api, item, muted))
            understood = true;
        else
            gt_session_warn(session, "GTRACE_API: no %s call is named '%s'; skipping it", api->name,
                            item);
    }
    if (!understood)
        apply_item(api, "default", false);
}

/* Lists the muted calls, or the others where those are fewer. */
static void describe(const struct gt_api *api, struct gt_session *session)
{
    struct gt_string_set names[2] = {0}; /* recorded, muted */
    struct gt_bytes text = {0};
    for (size_t side = 0; side < api->group_count; side++) {
        const struct gt_words *calls = api->groups[side].calls;
        for (size_t i = 0; api->groups[side].recorded && i < calls->count; i++) {
            const char *call = calls->items[i].name;
            size_t lead = strspn(call, "_");
            gt_string_set_add(&names[api->groups[side].muted[calls->items[i].value]], call,
                              lead + strcspn(call + lead, "_"), NULL);
        }
    }
    uint32_t muted = gt_string_list_count(&names[1].list);
    bool lists_muted = muted <= gt_string_list_count(&names[0].list);
    const struct gt_string_list *listed = &names[lists_muted].list;
    gt_bytes_put_text(&text, lists_muted ? "" : gt_string_list_count(listed) ? "all but " : "all");
    for (uint32_t i = 0; i < gt_string_list_count(listed); i++)
        gt_bytes_printf(&text, "%s%s", i ? "," : "",
                        (const char *)gt_string_list_get(listed, i).data);
    gt_bytes_put_byte(&text, '\0');
    if (muted && !text.failed)
        gt_session_describe(session, "muted_api", (const char *)text.data);
    gt_bytes_free(&text);
    gt_string_set_free(&names[0]);
    gt_string_set_free(&names[1]);
}

void gt_api_choose(const struct gt_api *api, struct gt_session *session)
{
    parse(api, session);
    describe(api, session);
}
