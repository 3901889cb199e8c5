#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "decode/census.h"
#include "decode/set.h"
#include "tools/cli.h"
#include "tools/commands.h"
#include "writer/base/text.h"
#include "writer/base/units.h"

struct arguments {
    const char *path;
    bool json;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key != 'f')
        return gt_parse_trace_argument(key, argument, &arguments->path);
    arguments->json = gt_chooses_json(argument);
    return 0;
}

static const struct argp argp = {
    .options = gt_text_or_json_options,
    .parser = parse,
    .args_doc = "TRACE",
    .doc = "Say what a trace holds, and whether it is complete. TRACE may be a rotated set, a "
           "folder of traces, a pipe, or - for the standard input.\v"
           "Example:\n  gtrace info trace.gtrace --format json\n\n"
           "Exit status: 0 fine, 2 bad usage or input, 3 the trace is not complete.",
};

static void put_label(struct gt_bytes *out, const char *indent, struct gt_view label)
{
    enum {
        WIDTH = 21
    };
    size_t began = out->size;
    gt_bytes_put_text(out, indent);
    gt_put_plain_text(out, label);
    gt_bytes_printf(out, "%*s", (int)(WIDTH - GT_MIN(out->size - began, WIDTH - 1)), "");
}

static void put_row(struct gt_bytes *out, const char *label, struct gt_view value)
{
    put_label(out, "", gt_view_of_text(label));
    gt_put_plain_text(out, value);
    gt_bytes_put_byte(out, '\n');
}

static void put_rows(struct gt_bytes *out, const char *label, const struct gt_string_set *values)
{
    for (uint32_t i = 0; i < gt_string_list_count(&values->list); i++)
        put_row(out, label, gt_string_list_get(&values->list, i));
}

static void put_breakdown(struct gt_bytes *out, const char *label, uint64_t total,
                          const struct gt_name_counts *parts)
{
    struct gt_shown shown = gt_show_count(total);
    put_row(out, label, gt_view_of_text(shown.text));
    for (uint32_t i = 0; i < gt_string_list_count(&parts->names.list); i++) {
        put_label(out, "  ", gt_string_list_get(&parts->names.list, i));
        gt_bytes_printf(out, "%*s\n", (int)strlen(shown.text),
                        gt_show_count(GT_ITEMS(&parts->counts, uint64_t)[i]).text);
    }
}

static void put_times(struct gt_bytes *out, struct gt_time_range range)
{
    char text[64];
    struct tm parts;
    time_t seconds = (time_t)(range.first / GT_SECOND);
    if (!range.first || !gmtime_r(&seconds, &parts))
        return;
    strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S UTC", &parts);
    put_row(out, "start", gt_view_of_text(text));
    put_row(out, "duration", gt_view_of_text(gt_show_duration(range.last - range.first).text));
}

static struct gt_view metadata_value(const struct gt_census *census, uint32_t index)
{
    return gt_view_of(&GT_ITEMS(&census->metadata_values, struct gt_bytes)[index]);
}

static void put_text(struct gt_bytes *out, const struct gt_trace *trace,
                     const struct gt_census *census)
{
    put_row(out, "file", gt_view_of_text(trace->path));
    if (trace->set) {
        put_label(out, "", gt_view_of_text("parts"));
        gt_bytes_printf(out, "%" PRIu64 " to %" PRIu64 "\n", trace->set->deleted + 1,
                        gt_chain_last(&trace->set->parts)->number);
    }
    put_label(out, "", gt_view_of_text("size"));
    gt_bytes_put_text(out, gt_show_size(trace->size).text);
    if (census->records)
        gt_bytes_printf(out, ", %.2f bytes per record",
                        (double)trace->size / (double)census->records);
    gt_bytes_put_byte(out, '\n');
    put_label(out, "", gt_view_of_text("complete"));
    gt_bytes_put_text(out, gt_trace_is_complete(trace, census->damaged_places) ? "yes" : "no: ");
    gt_trace_explain(trace, census->damaged_places, out);
    gt_bytes_put_byte(out, '\n');
    put_times(out, trace->index.time);
    put_breakdown(out, "records", census->records, &census->kinds);
    put_breakdown(out, "lost", trace->index.lost, &census->losses);
    if (census->untimed_work)
        put_row(out, "without valid times",
                gt_view_of_text(gt_show_count(census->untimed_work).text));
    if (trace->wrong_clock)
        put_row(out, "on a wrong clock", gt_view_of_text(gt_show_count(trace->wrong_clock).text));
    if (census->clock_steps.count) {
        put_label(out, "", gt_view_of_text("clock steps"));
        gt_bytes_printf(out, "%s, of up to %s\n", gt_show_count(census->clock_steps.count).text,
                        gt_show_duration(census->clock_steps.largest_ns).text);
    }
    if (census->stalls) {
        put_label(out, "", gt_view_of_text("program waited"));
        gt_bytes_printf(out, "%s, in %s stalls\n", gt_show_duration(census->stalled_ns).text,
                        gt_show_count(census->stalls).text);
    }
    put_rows(out, "warning", &census->warnings.names);
    put_rows(out, "device", &census->devices);
    const struct gt_string_list *keys = &census->metadata_keys.list;
    for (uint32_t i = 0; i < gt_string_list_count(keys); i++)
        put_row(out, (const char *)gt_string_list_get(keys, i).data, metadata_value(census, i));
}

/* An object of names and counts, or without `counts` an array of the names. */
static void put_json_list(struct gt_bytes *out, const char *key, const struct gt_string_set *names,
                          const struct gt_bytes *counts)
{
    gt_bytes_printf(out, "  \"%s\": %c", key, counts ? '{' : '[');
    for (uint32_t i = 0; i < gt_string_list_count(&names->list); i++) {
        gt_bytes_put_text(out, i ? ", " : "");
        gt_put_json_string(out, gt_string_list_get(&names->list, i));
        if (counts)
            gt_bytes_printf(out, ": %" PRIu64, GT_ITEMS(counts, uint64_t)[i]);
    }
    gt_bytes_printf(out, "%c,\n", counts ? '}' : ']');
}

static void put_json(struct gt_bytes *out, const struct gt_trace *trace,
                     const struct gt_census *census)
{
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"records", census->records},
        {"lost", trace->index.lost},
        {"untimed", census->untimed_work},
        {"wrong_clock", trace->wrong_clock},
        {"clock_steps", census->clock_steps.count},
        {"damaged_places", trace->damaged_places + census->damaged_places},
        {"stalls", census->stalls},
        {"stalled_ns", census->stalled_ns},
        {"start", trace->index.time.first},
        {"end", trace->index.time.last},
        {"bytes", trace->size},
        {"parts", trace->set ? gt_chain_count(&trace->set->parts) : 1},
        {"deleted_parts", trace->set ? trace->set->deleted : 0},
        {"format_version", trace->major},
    };
    gt_bytes_put_text(out, "{\n  \"file\": ");
    gt_put_json_string(out, gt_view_of_text(trace->path));
    gt_bytes_printf(out, ",\n  \"complete\": %s,\n  \"finished\": %s,\n",
                    gt_trace_is_complete(trace, census->damaged_places) ? "true" : "false",
                    trace->finished ? "true" : "false");
    for (size_t i = 0; i < GT_COUNT(numbers); i++)
        gt_bytes_printf(out, "  \"%s\": %" PRIu64 ",\n", numbers[i].key, numbers[i].value);
    put_json_list(out, "kinds", &census->kinds.names, &census->kinds.counts);
    put_json_list(out, "losses", &census->losses.names, &census->losses.counts);
    put_json_list(out, "warnings", &census->warnings.names, NULL);
    put_json_list(out, "devices", &census->devices, NULL);
    gt_bytes_put_text(out, "  \"metadata\": {");
    for (uint32_t i = 0; i < gt_string_list_count(&census->metadata_keys.list); i++) {
        gt_bytes_put_text(out, i ? ",\n    " : "\n    ");
        gt_put_json_string(out, gt_string_list_get(&census->metadata_keys.list, i));
        gt_bytes_put_text(out, ": ");
        gt_put_json_string(out, metadata_value(census, i));
    }
    gt_bytes_put_text(out, "\n  }\n}");
}

static enum gt_exit describe(const struct gt_trace *trace, bool json, size_t position, size_t count)
{
    struct gt_census census = {0};
    struct gt_bytes out = {0};
    bool is_last = position + 1 == count;
    gt_check_memory(gt_census_take(&census, trace));
    if (json) {
        gt_bytes_put_text(&out, count > 1 && !position ? "[" : "");
        put_json(&out, trace, &census);
        gt_bytes_put_text(&out, !is_last ? ",\n" : position ? "]\n" : "\n");
    } else {
        put_text(&out, trace, &census);
        gt_bytes_put_text(&out, is_last ? "" : "\n");
    }
    gt_print_and_free(&out);
    enum gt_exit status = gt_judge(trace, census.damaged_places);
    gt_census_free(&census);
    return status;
}

int gt_command_info(int argc, char **argv)
{
    struct arguments arguments = {0};
    enum gt_exit status = GT_EXIT_OK;
    size_t count;
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    struct gt_trace *traces = gt_open_all_or_die(arguments.path, &count);
    for (size_t i = 0; i < count; i++) {
        if (describe(&traces[i], arguments.json, i, count))
            status = GT_EXIT_INCOMPLETE;
        gt_trace_close(&traces[i]);
    }
    free(traces);
    return status;
}
