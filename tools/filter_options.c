#include "tools/filter_options.h"

#include "tools/cli.h"
#include "writer/base/units.h"

#define SEPARATORS ", "

enum {
    OPTION_FROM = 0x100,
    OPTION_TO
};

static const struct argp_option options[] = {
    {"kind", 'k', "KIND,...", 0, "Only these kinds; `gtrace info` lists a trace's kinds"},
    {"name", 'n', "PATTERN", 0,
     "Only records whose name contains PATTERN, in any case; * and ? are wildcards. May be "
     "repeated"},
    {"stream", 's', "ID,...", 0, "Only records on these streams"},
    {"from", OPTION_FROM, "TIME", 0,
     "Only records that end at or after TIME: 1.5s or 200ms from the trace's start, or @ and a "
     "timestamp in nanoseconds"},
    {"to", OPTION_TO, "TIME", 0, "Only records that start at or before TIME"},
    {0},
};

static struct gt_time_option parse_time(const char *option, const char *text)
{
    struct gt_time_option time = {.given = true, .absolute = text[0] == '@'};
    if (time.absolute ? !gt_parse_count(text + 1, &time.nanoseconds)
                      : !gt_parse_duration(text, &time.nanoseconds))
        gt_die("%s is '%s' but must be a time with its unit, such as 1.5s or 200ms, or @ and a "
               "timestamp in nanoseconds",
               option, text);
    return time;
}

/* Starts on a list separated by commas or spaces; strtok_r with `rest` gives the other items. */
static char *first_item(const char *option, char *list, char **rest)
{
    char *item = strtok_r(list, SEPARATORS, rest);
    if (!item)
        gt_die("%s is empty", option);
    return item;
}

static void add_kinds(struct gt_filter *filter, char *list)
{
    for (char *rest, *item = first_item("--kind", list, &rest); item;
         item = strtok_r(NULL, SEPARATORS, &rest))
        gt_check_memory(gt_string_list_add(&filter->kinds, item, strlen(item)) != GT_NO_ID);
}

void gt_add_numbers(struct gt_bytes *numbers, const char *option, const char *noun, char *list)
{
    for (char *rest, *item = first_item(option, list, &rest); item;
         item = strtok_r(NULL, SEPARATORS, &rest)) {
        uint64_t number;
        if (!gt_parse_count(item, &number))
            gt_die("%s is '%s' but must be a %s's number", option, item, noun);
        gt_bytes_put(numbers, &number, sizeof(number));
    }
    gt_check_memory(!numbers->failed);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct gt_filter_options *chosen = state->input;
    if (key == 'k')
        add_kinds(&chosen->filter, argument);
    else if (key == 's')
        gt_add_numbers(&chosen->filter.streams, "--stream", "stream", argument);
    else if (key == 'n')
        gt_check_memory(gt_filter_add_name(&chosen->filter, argument));
    else if (key == OPTION_FROM)
        chosen->from = parse_time("--from", argument);
    else if (key == OPTION_TO)
        chosen->to = parse_time("--to", argument);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp gt_filter_argp = {.options = options, .parser = parse};

static uint64_t resolve(struct gt_time_option time, uint64_t origin, uint64_t fallback)
{
    uint64_t base = time.absolute ? 0 : origin;
    return time.given ? base + GT_MIN(time.nanoseconds, UINT64_MAX - base) : fallback;
}

void gt_filter_options_resolve(struct gt_filter_options *chosen, uint64_t origin)
{
    struct gt_filter *filter = &chosen->filter;
    filter->has_window = chosen->from.given || chosen->to.given;
    filter->window.first = resolve(chosen->from, origin, 0);
    filter->window.last = resolve(chosen->to, origin, UINT64_MAX);
    if (filter->window.first > filter->window.last)
        gt_die("--from is later than --to");
}
