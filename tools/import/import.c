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
    char **sources;
    int count;
    const char *output;
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 'o' && !*argument)
        gt_die("-o needs a name");
    else if (key == 'o')
        arguments->output = argument;
    else if (key == ARGP_KEY_ARGS)
        *arguments = (struct arguments){state->argv + state->next, state->argc - state->next,
                                        arguments->output};
    else if (key == ARGP_KEY_NO_ARGS)
        gt_die("name the file to import");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"output", 'o', "OUT", 0,
                                             "The trace to write, or the folder for several "
                                             "sources or processes (default: FILE's name with "
                                             ".gtrace, in this folder)"},
                                            {0}},
    .parser = parse,
    .args_doc = "FILE...",
    .doc = "Convert another profiler's trace: an Nsight Systems SQLite export, PyTorch/Kineto JSON "
           "or rocprofv3 JSON, plain or packed with gzip, xz or zstd.\v"
           "Examples:\n  gtrace import worker0.pt.trace.json.gz -o worker0.gtrace\n"
           "  gtrace import worker*.pt.trace.json.gz -o job/\n\n"
           "Exit status: 0 fine, 2 bad usage or input, or the output exists.",
};

/* `folder` may be NULL. */
static void name_after(const char *source, const char *folder, char name[PATH_MAX])
{
    static const char *const endings[] = {".gz", ".xz", ".zst", ".json", ".sqlite"};
    const char *file = basename(source);
    size_t stem = strlen(file);
    for (size_t i = 0; i < GT_COUNT(endings); i++) {
        size_t size = strlen(endings[i]);
        if (stem > size && !memcmp(file + stem - size, endings[i], size))
            stem -= size;
    }
    const char *slash = folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    if (snprintf(name, PATH_MAX, "%s%s%.*s.gtrace", folder ? folder : "", slash, (int)stem, file) >=
        PATH_MAX)
        gt_die("the output's name is too long");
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

static bool import(const char *source, const char *output)
{
    struct gt_input input;
    struct gt_collection collection;
    gt_refuse_existing(output);

    gt_input_open(&input, strcmp(source, "-") ? source : "/dev/stdin");
    gt_collection_start(&collection, &input, SORT_BUDGET);
    gt_read_source(&collection);
    gt_input_close(&input);
    if (gt_input_failed(&input)) {
        gt_say("cannot import %s: %s", source, input.error);
    } else {
        int64_t moved = gt_collection_move_off_zero(&collection);
        gt_write_collection(&collection, output);
        if (moved)
            gt_say("the source's clock starts at 0, so every time is %d s later here", (int)moved);
        say_left_out(&collection);
    }
    gt_collection_free(&collection);
    return !gt_input_failed(&input);
}

int gt_command_import(int argc, char **argv)
{
    struct arguments arguments = {};
    char name[PATH_MAX];
    gt_parse_arguments(&argp, argc, argv, 0, &arguments);
    if (arguments.count == 1 && arguments.output)
        return import(*arguments.sources, arguments.output) ? GT_EXIT_OK : GT_EXIT_BAD_INPUT;
    for (int i = 0; i < arguments.count; i++) {
        name_after(arguments.sources[i], arguments.output, name);
        if (!import(arguments.sources[i], name))
            return GT_EXIT_BAD_INPUT;
    }
    return GT_EXIT_OK;
}
