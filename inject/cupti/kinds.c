#include "inject/cupti/kinds.h"

#include <stdio.h>
#include <stdlib.h>

#include "inject/cupti/api.h"
#include "inject/log.h"
#include "writer/base/text.h"

enum {
    NVTX = 0, /* CUPTI has no kind 0 */
    MAX_KEY = 64,
    MAX_SHOWN = 100
};

enum choice {
    UNSET,
    REMOVED,
    BY_PRESET,
    BY_NAME,
    BY_NUMBER
};

static const char *const preset_names[] = {
    [GT_PRESET_MINIMAL] = "minimal", [GT_PRESET_DEFAULT] = "default", [GT_PRESET_ALL] = "all"};

/* A name without its case, its separators and CUPTI's prefix. */
struct key {
    char text[MAX_KEY + 1];
    size_t size;
};

static struct key key_of(struct gt_view name)
{
    static const char prefix[] = "cuptiactivitykind";
    struct key key = {0};
    for (size_t i = 0; i < name.size && key.size < MAX_KEY; i++) {
        uint8_t c = name.data[i];
        /* Not tolower, which follows the program's locale. */
        if (!strchr(" \t\r\n_-", c))
            key.text[key.size++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
        if (!strcmp(key.text, prefix))
            key = (struct key){0};
    }
    return key;
}

/* Edits from what was typed to a name. The start of a name is one edit from it. */
static size_t distance(const struct key *typed, const struct key *name)
{
    size_t row[MAX_KEY + 1];
    if (typed->size >= 3 && !strncmp(typed->text, name->text, typed->size))
        return typed->size < name->size;
    for (size_t j = 0; j <= name->size; j++)
        row[j] = j;
    for (size_t i = 0; i < typed->size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < name->size; j++) {
            size_t replaced = diagonal + (typed->text[i] != name->text[j]);
            diagonal = row[j + 1];
            row[j + 1] = GT_MIN(replaced, GT_MIN(row[j], diagonal) + 1);
        }
    }
    return row[name->size];
}

static const char *name_of(unsigned kind)
{
    return kind == NVTX ? "nvtx" : gt_words_find(&gt_cupti_kind_names, kind);
}

/* NULL for a number that has no name. */
static const struct gt_cupti_kind_rule *rule_of(unsigned kind)
{
    static const struct gt_cupti_kind_rule nvtx = {GT_PRESET_DEFAULT};
    if (kind == NVTX)
        return &nvtx;
    return name_of(kind) ? &gt_cupti_kind_rules[kind] : NULL;
}

struct match {
    const char *name;
    size_t distance;
    unsigned number; /* a kind or a preset */
    bool is_preset;
};

static void consider(struct match *best, const struct key *typed, struct match candidate)
{
    if (!candidate.name)
        return;
    struct key key = key_of(gt_view_of_text(candidate.name));
    candidate.distance = distance(typed, &key);
    if (candidate.distance < best->distance)
        *best = candidate;
}

static struct match nearest(const struct key *typed)
{
    struct match best = {.distance = SIZE_MAX};
    for (unsigned i = 0; i < GT_COUNT(preset_names); i++)
        consider(&best, typed, (struct match){preset_names[i], .number = i, .is_preset = true});
    for (unsigned kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        consider(&best, typed, (struct match){name_of(kind), .number = kind});
    return best;
}

/* N for "kind_N", or 0. */
static unsigned number_in(const struct key *key)
{
    char *end;
    if (strncmp(key->text, "kind", 4) != 0)
        return 0;
    unsigned long number = strtoul(key->text + 4, &end, 10);
    return !*end && number < GT_CUPTI_MAX_KINDS ? (unsigned)number : 0;
}

static void choose_preset(enum choice *choices, unsigned preset, bool wanted)
{
    for (unsigned kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        if (rule_of(kind) && rule_of(kind)->preset <= preset)
            choices[kind] = wanted ? GT_MAX(choices[kind], BY_PRESET) : REMOVED;
}

static bool check_name(struct gt_view name, char *problem, size_t size)
{
    struct key key = key_of(name);
    struct match match = nearest(&key);
    snprintf(problem, size, "'%.*s' is not a kind or preset (the nearest is %s)",
             (int)GT_MIN(name.size, MAX_SHOWN), name.data, match.name);
    return number_in(&key) || !match.distance;
}

static void choose(enum choice *choices, struct gt_view name, bool wanted)
{
    char problem[2 * MAX_SHOWN];
    struct key key = key_of(name);
    struct match match = nearest(&key);
    if (!check_name(name, problem, sizeof(problem)))
        gt_log(GT_LOG_WARNING, "GTRACE_KINDS: %s; skipping it", problem);
    else if (number_in(&key))
        choices[number_in(&key)] = wanted ? BY_NUMBER : REMOVED;
    else if (match.is_preset)
        choose_preset(choices, match.number, wanted);
    else
        choices[match.number] = wanted ? BY_NAME : REMOVED;
}

static void add_needs(enum choice *choices, unsigned kind)
{
    const struct gt_cupti_kind_rule *rule = rule_of(kind);
    bool is_served = !rule->needs[0];
    for (size_t i = 0; i < GT_COUNT(rule->needs) && rule->needs[i]; i++) {
        enum choice *needed = &choices[rule->needs[i]];
        is_served |= *needed != REMOVED;
        if (*needed != REMOVED)
            *needed = GT_MAX(*needed, BY_NAME);
    }
    if (!is_served)
        gt_log(GT_LOG_WARNING, "GTRACE_KINDS: %s needs %s, which the list removes; skipping it",
               name_of(kind), name_of(rule->needs[0]));
    if (!is_served || rule->is_indirect)
        choices[kind] = UNSET;
}

static void settle_exclusion(enum choice *choices, unsigned kind)
{
    unsigned rival = rule_of(kind)->yields_to;
    if (!rival || choices[rival] < BY_PRESET)
        return;
    bool wins = choices[rival] == BY_PRESET;
    choices[wins ? rival : kind] = UNSET;
    gt_log(GT_LOG_WARNING, "GTRACE_KINDS: %s and %s exclude each other; recording %s",
           name_of(kind), name_of(rival), name_of(wins ? kind : rival));
}

static void for_each_named(enum choice *choices, void (*visit)(enum choice *, unsigned))
{
    for (unsigned kind = 0; kind < GT_CUPTI_MAX_KINDS; kind++)
        if (choices[kind] == BY_NAME)
            visit(choices, kind);
}

static struct gt_kind_set set_of(const enum choice *choices)
{
    struct gt_kind_set set = {.nvtx = choices[NVTX] >= BY_PRESET};
    for (unsigned kind = 1; kind < GT_CUPTI_MAX_KINDS; kind++) {
        set.if_known[kind] = choices[kind] == BY_PRESET && kind >= gt_cupti_releases[0].kind_count;
        set.has[kind] = choices[kind] >= BY_PRESET && !set.if_known[kind];
    }
    return set;
}

bool gt_kinds_check(const char *list, char *problem, size_t size)
{
    while (*list) {
        struct gt_view item = gt_take_list_item(&list);
        size_t sign = item.size && item.data[0] == '-';
        if (item.size &&
            !check_name((struct gt_view){item.data + sign, item.size - sign}, problem, size))
            return false;
    }
    return true;
}

struct gt_kind_set gt_kinds_parse(const char *list)
{
    enum choice choices[GT_CUPTI_MAX_KINDS] = {0};
    for (bool is_first = true; *list;) {
        struct gt_view item = gt_take_list_item(&list);
        if (!item.size)
            continue;
        bool wanted = item.data[0] != '-';
        if (is_first && !wanted)
            choose_preset(choices, GT_PRESET_DEFAULT, true);
        choose(choices, (struct gt_view){item.data + !wanted, item.size - !wanted}, wanted);
        is_first = false;
    }
    for_each_named(choices, add_needs);
    for_each_named(choices, settle_exclusion);
    if (choices[GT_CUPTI_ACTIVITY_KIND_KERNEL] == BY_NAME)
        gt_log(GT_LOG_INFO, "GTRACE_KINDS: kernel makes kernels run one at a time, which changes "
                            "their timing; concurrent_kernel does not");
    struct gt_kind_set set = set_of(choices);
    if (set.nvtx || memchr(set.has, true, sizeof(set.has)))
        return set;
    gt_log(GT_LOG_WARNING, "GTRACE_KINDS selects nothing; using default");
    choose_preset(choices, GT_PRESET_DEFAULT, true);
    return set_of(choices);
}

void gt_kinds_add_newer(struct gt_kind_set *set, const struct gt_cupti_release *release)
{
    for (unsigned kind = 0; kind < release->kind_count; kind++)
        set->has[kind] |= set->if_known[kind];
}
