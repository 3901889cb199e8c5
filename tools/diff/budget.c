/* Not inih: it silently cuts section names at 49 bytes, and ours hold kernel names. */
#include "tools/diff/budget.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/cli.h"
#include "writer/base/units.h"

#define MISTAKE(parser, format, ...) \
    gt_die("%s:%zu: " format, (parser)->path, (parser)->line, __VA_ARGS__)

enum {
    MAX_BUDGET_BYTES = 1 << 20
};

enum key {
    THRESHOLD,
    SINGLE_RUN_THRESHOLD,
    MIN_SHARE,
    LIMIT,
    GATE,
    IGNORE,
    KEY_COUNT
};

static const char *const key_names[] = {
    "threshold", "single_run_threshold", "min_share", "limit", "gate", "ignore"};

struct parser {
    struct gt_budget *budget;
    const char *path;
    size_t line;
    /* The open section. `rule` is NULL in [defaults]. */
    struct gt_rule *rule;
    enum gt_unit unit;
    unsigned allowed, *seen;
    unsigned seen_in_defaults, seen_in_metrics[GT_METRIC_COUNT], seen_in_kernel;
};

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text + strspn(text, " \t");
}

static char *unquoted(char *text)
{
    text = trimmed(text);
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = 0;
    return text + 1;
}

static char *without_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if (strchr("#;", *at) && (at == line || isspace((unsigned char)at[-1]))) {
            *at = 0;
            break;
        }
    }
    return trimmed(line);
}

static void open_kernel(struct parser *parser, const char *pattern)
{
    struct gt_bytes *rules = &parser->budget->kernels;
    if (!*pattern)
        MISTAKE(parser, "%s", "the section needs a pattern, as in [kernel gemm]");
    struct gt_kernel_rule *rule = gt_bytes_extend(rules, sizeof(*rule));
    gt_check_memory(rule);
    *rule = (struct gt_kernel_rule){.pattern = pattern};
    gt_check_memory(gt_filter_add_name(&rule->filter, pattern));
    parser->rule = &rule->rule;
    parser->unit = GT_UNIT_TIME;
    parser->allowed |= 1 << IGNORE;
    parser->seen_in_kernel = 0;
    parser->seen = &parser->seen_in_kernel;
}

static void open_section(struct parser *parser, char *name)
{
    enum gt_metric metric = gt_find_metric(name);
    parser->allowed = 1 << THRESHOLD | 1 << LIMIT | 1 << GATE;
    if (!strcasecmp(name, "defaults")) {
        parser->rule = NULL;
        parser->allowed = 1 << THRESHOLD | 1 << SINGLE_RUN_THRESHOLD | 1 << MIN_SHARE;
        parser->seen = &parser->seen_in_defaults;
    } else if (metric < GT_METRIC_COUNT) {
        parser->rule = &parser->budget->metrics[metric];
        parser->unit = gt_metrics[metric].unit;
        parser->seen = &parser->seen_in_metrics[metric];
    } else if (!strncasecmp(name, "kernel", 6) && strchr(" \t", name[6])) {
        open_kernel(parser, unquoted(name + 6));
    } else {
        const char *known = "defaults, kernel PATTERN";
        for (metric = 0; metric < GT_METRIC_COUNT; metric++)
            known = gt_heap_printf(&parser->budget->heap, "%s, %s", known, gt_metrics[metric].key);
        MISTAKE(parser, "[%s] is not a section; use one of: %s", name, known);
    }
}

/* The sign is required: 0.05 could mean either 5% or 0.05%. */
static double parse_percent(const struct parser *parser, enum key key, const char *value)
{
    char *end;
    double percent = strtod(value, &end);
    if (end == value || end != value + strspn(value, "0123456789.") ||
        strcmp(end + strspn(end, " "), "%") != 0)
        MISTAKE(parser, "%s is '%s' but must be a percentage such as 2.5%%", key_names[key], value);
    return percent / 100;
}

static bool parse_switch(const struct parser *parser, enum key key, const char *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < GT_COUNT(words); i++)
        if (!strcasecmp(value, words[i]))
            return i % 2;
    MISTAKE(parser, "%s is '%s' but must be yes or no", key_names[key], value);
}

static uint64_t parse_limit(const struct parser *parser, const char *value)
{
    uint64_t limit = 0;
    if (parser->unit == GT_UNIT_TIME && !gt_parse_duration(value, &limit))
        MISTAKE(parser, "limit is '%s' but must be a time such as 1.5ms", value);
    if (parser->unit == GT_UNIT_BYTES && !gt_parse_size(value, &limit))
        MISTAKE(parser, "limit is '%s' but must be a size such as 1.5GiB", value);
    if (parser->unit == GT_UNIT_COUNT && !gt_parse_count(value, &limit))
        MISTAKE(parser, "limit is '%s' but must be a whole number, in digits alone", value);
    return limit;
}

static enum key find_key(const struct parser *parser, const char *name)
{
    const char *known = NULL;
    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (!(parser->allowed & 1 << key))
            continue;
        if (!strcasecmp(name, key_names[key]))
            return key;
        known = known ? gt_heap_printf(&parser->budget->heap, "%s, %s", known, key_names[key])
                      : key_names[key];
    }
    MISTAKE(parser, "'%s' is not a key of this section; use one of: %s", name, known);
}

static void set(struct parser *parser, const char *name, const char *value)
{
    struct gt_budget *budget = parser->budget;
    struct gt_rule *rule = parser->rule;
    if (!parser->seen)
        MISTAKE(parser, "'%s' comes before any section, such as [defaults]", name);
    enum key key = find_key(parser, name);
    if (*parser->seen & 1 << key)
        MISTAKE(parser, "%s is set twice in this section", key_names[key]);
    *parser->seen |= 1 << key;
    if (!rule) {
        double *target = key == THRESHOLD   ? &budget->threshold
                         : key == MIN_SHARE ? &budget->min_share
                                            : &budget->single_run_threshold;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no rule does not mean no budget
        *target = parse_percent(parser, key, value);
    } else if (key == THRESHOLD) {
        rule->threshold = parse_percent(parser, key, value);
        rule->has_threshold = true;
    } else if (key == LIMIT) {
        rule->limit = parse_limit(parser, value);
        rule->has_limit = true;
    } else if (key == GATE) {
        rule->gate = parse_switch(parser, key, value) ? GT_GATE_YES : GT_GATE_NO;
    } else {
        rule->ignore = parse_switch(parser, key, value);
    }
}

static void parse_line(struct parser *parser, char *line)
{
    size_t length = strlen(line), split = strcspn(line, "=:");
    if (*line == '[' && line[length - 1] == ']') {
        line[length - 1] = 0;
        open_section(parser, trimmed(line + 1));
    } else if (*line != '[' && line[split]) {
        line[split] = 0;
        set(parser, trimmed(line), unquoted(line + split + 1));
    } else if (*line) {
        MISTAKE(parser, "'%.60s' is neither a [section] nor a key = value", line);
    }
}

void gt_budget_read(struct gt_budget *budget, const char *path)
{
    char *text = gt_heap_zeroed(&budget->heap, MAX_BUDGET_BYTES + 1, 1);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_BUDGET_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        gt_die("%s: %s", path, strerror(errno));
    fclose(file);
    if (size > MAX_BUDGET_BYTES)
        gt_die("%s: a budget may have at most %s", path, gt_show_size(MAX_BUDGET_BYTES).text);
    if (strlen(text) < size)
        gt_die("%s:1: the file is not UTF-8 text; save it as that", path);
    text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    for (struct parser parser = {budget, path, 1}; *text; parser.line++) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        // NOLINTBEGIN(clang-analyzer-security.ArrayBound): strcspn stops at the text's end
        text = end + (strncmp(end, "\r\n", 2) ? !!*end : 2);
        *end = 0;
        // NOLINTEND(clang-analyzer-security.ArrayBound)
        parse_line(&parser, without_comment(line));
    }
}

void gt_budget_free(struct gt_budget *budget)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&budget->kernels, struct gt_kernel_rule); i++)
        gt_filter_free(&GT_ITEMS(&budget->kernels, struct gt_kernel_rule)[i].filter);
    gt_bytes_free(&budget->kernels);
    gt_heap_free(&budget->heap);
}
