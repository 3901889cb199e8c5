#include "decode/print/print.h"
#include "tools/cli.h"
#include "tools/filter_options.h"

struct arguments {
    const char *path;
    struct gt_print_options print;
    struct gt_filter_options filter;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    static const char *const formats[] = {
        [GT_PRINT_TEXT] = "text", [GT_PRINT_JSONL] = "jsonl", [GT_PRINT_CSV] = "csv", NULL};
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->filter;
    else if (key == 'f')
        arguments->print.format = gt_choose("--format", argument, formats);
    else if (key == 'a')
        arguments->print.all_fields = true;
    else
        return gt_parse_trace_argument(key, argument, &arguments->path);
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"format", 'f', "FORMAT", 0, "text (the default), jsonl or csv"},
            {"all-fields", 'a', NULL, 0, "In text, show every field of each record"},
            {0},
        },
    .parser = parse,
    .args_doc = "TRACE",
    .doc = "Print the records of a .gtrace file.\v"
           "Examples:\n"
           "  gtdecode trace.gtrace | less -S\n"
           "  gtdecode --kind kernel --name gemm --from 2s --to 3s trace.gtrace\n"
           "  gtdecode --format csv --kind memcpy trace.gtrace > copies.csv\n\n"
           "Exit status: 0 fine, 2 bad usage or input, 3 the trace is not complete.",
    .children = (const struct argp_child[]){{&gt_filter_argp, 0, "Choosing records:", 0}, {0}},
};

/* A mistyped kind would otherwise look like a program that did no such work. */
static void mention_absent_kinds(const struct gt_trace *trace, const struct gt_filter *filter)
{
    uint32_t absent = gt_string_list_count(&filter->kinds);
    struct gt_reader *reader = gt_reader_create(trace);
    struct gt_bytes seen = {0};
    gt_check_memory(reader && gt_bytes_zeroed(&seen, absent));
    while (absent && gt_reader_next_definitions(reader)) {
        for (uint32_t kind = 0; kind < seen.size; kind++) {
            const char *name = (const char *)gt_string_list_get(&filter->kinds, kind).data;
            for (unsigned i = 0; !seen.data[kind] && i < reader->definitions.layout_count; i++) {
                seen.data[kind] = gt_kind_matches(name, reader->definitions.layouts[i]);
                absent -= seen.data[kind];
            }
        }
    }
    for (uint32_t kind = 0; kind < seen.size; kind++)
        if (!seen.data[kind])
            gt_say("note: the trace has no '%s' records; `gtrace info` lists its kinds",
                   (const char *)gt_string_list_get(&filter->kinds, kind).data);
    gt_bytes_free(&seen);
    gt_reader_destroy(reader);
}

int main(int argc, char **argv)
{
    struct arguments arguments = {.print.filter = &arguments.filter.filter};
    struct gt_trace trace;
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    gt_open_or_die(&trace, arguments.path);
    gt_filter_options_resolve(&arguments.filter, trace.index.time.first);

    setvbuf(stdout, NULL, _IONBF, 0); /* the printer writes large pieces */
    struct gt_print_result result = gt_print_trace(&trace, &arguments.print, stdout);
    if (result.error)
        gt_die("cannot write the output: %s", strerror(result.error));
    mention_absent_kinds(&trace, &arguments.filter.filter);
    int status = gt_judge(&trace, result.damaged_places);
    gt_filter_free(&arguments.filter.filter);
    gt_trace_close(&trace);
    return status;
}
