#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/import/output.h"
#include "tools/import/readers.h"
#include "writer/base/units.h"

#define SORT_BUDGET GT_MIB(16)

struct arguments {
    const char *source, *output;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 'o' && !*argument)
        gt_die("-o needs a name");
    else if (key == 'o')
        arguments->output = argument;
    else if (key == ARGP_KEY_ARG && !arguments->source)
        arguments->source = argument;
    else if (key == ARGP_KEY_ARG)
        gt_die("import one file at a time; name the output with -o");
    else if (key == ARGP_KEY_NO_ARGS)
        gt_die("name the file to import");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"output", 'o', "OUT", 0,
                                             "The trace to write, or the folder for a source with "
                                             "several processes (default: FILE's name with "
                                             ".gtrace, in this folder)"},
                                            {0}},
    .parser = parse,
    .args_doc = "FILE",
    .doc = "Convert another profiler's trace: an Nsight Systems SQLite export, PyTorch/Kineto JSON "
           "or rocprofv3 JSON, plain or packed with gzip, xz or zstd.\v"
           "Example:\n  gtrace import worker0.pt.trace.json.gz -o worker0.gtrace\n\n"
           "Exit status: 0 fine, 2 bad usage or input, or the output exists.",
};

static void name_after(const char *source, char name[PATH_MAX])
{
    static const char *const endings[] = {".gz", ".xz", ".zst", ".json", ".sqlite"};
    const char *file = basename(source);
    size_t stem = strlen(file);
    for (size_t i = 0; i < GT_COUNT(endings); i++) {
        size_t size = strlen(endings[i]);
        if (stem > size && !memcmp(file + stem - size, endings[i], size))
            stem -= size;
    }
    snprintf(name, PATH_MAX, "%.*s.gtrace", (int)stem, file);
}

static int largest_first(const void *first, const void *second)
{
    const struct gt_left_out *a = first, *b = second;
    return a->count == b->count ? strcmp(a->what, b->what) : a->count > b->count ? -1 : 1;
}

static void say_left_out(struct gt_collection *collection)
{
    struct gt_bytes line = {0};
    qsort(collection->left_out, collection->left_out_count, sizeof(struct gt_left_out),
          largest_first);
    for (unsigned i = 0; i < collection->left_out_count; i++)
        gt_bytes_printf(&line, "%s%s %s", i ? "; " : "",
                        gt_show_count(collection->left_out[i].count).text,
                        collection->left_out[i].what);
    gt_check_memory(!line.failed);
    if (line.size)
        gt_say("left out: %.*s", (int)line.size, line.data);
    gt_bytes_free(&line);
}

int gt_command_import(int argc, char **argv)
{
    struct arguments arguments = {0};
    struct gt_input input;
    struct gt_collection collection;
    char default_name[PATH_MAX];
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    name_after(arguments.source, default_name);
    const char *output = arguments.output ? arguments.output : default_name;
    gt_refuse_existing(output);

    gt_input_open(&input, strcmp(arguments.source, "-") ? arguments.source : "/dev/stdin");
    gt_collection_start(&collection, &input, SORT_BUDGET);
    gt_read_source(&collection);
    gt_input_close(&input);
    if (gt_input_failed(&input)) {
        gt_say("cannot import %s: %s", arguments.source, input.error);
    } else {
        int64_t moved = gt_collection_move_off_zero(&collection);
        gt_write_collection(&collection, output);
        if (moved)
            gt_say("the source's clock starts at 0, so every time is %d s later here", (int)moved);
        say_left_out(&collection);
    }
    gt_collection_free(&collection);
    return gt_input_failed(&input) ? GT_EXIT_BAD_INPUT : GT_EXIT_OK;
}
