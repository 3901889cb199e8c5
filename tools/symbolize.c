/* gtrace symbolize. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "decode/folder.h"
#include "decode/stacks/embedder.h"
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/symbol_options.h"
#include "writer/base/units.h"

/* Static, so that all of it stays reachable when the command dies. */
static struct {
    struct gt_string_list traces, files;
    const char *output;
    char draft[PATH_MAX + 16];
    /* The one before stays open, so that the binaries which they share are read once. */
    struct gt_trace trace, previous;
} chosen = {.trace.storage.file = -1, .previous.storage.file = -1};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    struct gt_error error;
    if (key == ARGP_KEY_NO_ARGS)
        gt_die("no trace file given; see --help");
    if (key == 'o')
        chosen.output = argument;
    else if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    else if (!gt_list_traces(argument, &chosen.traces, &error))
        gt_die("%s: %s", argument, error.text);
    return 0;
}

static void list_files(void)
{
    for (uint32_t i = 0; i < gt_string_list_count(&chosen.traces); i++) {
        const char *path = gt_listed_path(&chosen.traces, i);
        gt_check_memory(gt_is_set(path)
                            ? gt_list_parts(path, &chosen.files)
                            : gt_string_list_add(&chosen.files, path, strlen(path)) != GT_NO_ID);
    }
    if (chosen.output && gt_string_list_count(&chosen.files) > 1)
        gt_die("-o takes the copy of one file; without it, each is changed in place");
}

static void discard_draft(void)
{
    if (*chosen.draft)
        unlink(chosen.draft);
}

static FILE *create_copy(void)
{
    FILE *out = fopen(chosen.output, "wxe");
    if (!out)
        gt_die("cannot write %s: %s", chosen.output, strerror(errno));
    snprintf(chosen.draft, sizeof(chosen.draft), "%s", chosen.output);
    return out;
}

static FILE *create_replacement(const char *path, char target[PATH_MAX])
{
    struct stat status;
    if (!realpath(path, target) || stat(target, &status) || !S_ISREG(status.st_mode))
        gt_die("%s is no regular file; name a copy with -o", path);
    snprintf(chosen.draft, sizeof(chosen.draft), "%s.XXXXXX", target);
    int file = mkostemp(chosen.draft, O_CLOEXEC);
    FILE *out = file < 0 || fchmod(file, status.st_mode & ACCESSPERMS) ? NULL : fdopen(file, "w");
    if (!out)
        gt_die("cannot write beside %s: %s", path, strerror(errno));
    return out;
}

static enum gt_exit symbolize(const char *path)
{
    struct gt_trace *trace = &chosen.trace;
    struct gt_embedding result = {};
    struct gt_error error;
    char target[PATH_MAX];
    gt_trace_close(&chosen.previous);
    chosen.previous = *trace;
    if (!gt_trace_open(trace, path, &error))
        gt_die("%s: %s", path, error.text);
    if (!trace->finished && !chosen.output) {
        gt_say("%s is left as it is: it is unfinished, so its program may still be writing to it; "
               "name a copy with -o",
               path);
        return GT_EXIT_INCOMPLETE;
    }
    FILE *out = chosen.output ? create_copy() : create_replacement(path, target);
    if (!gt_embed_symbols(trace, out, &result, &error))
        gt_die("%s: %s", path, error.text);
    if (fsync(fileno(out)) || fclose(out) || (!chosen.output && rename(chosen.draft, target)))
        gt_die("cannot write %s: %s", chosen.output ? chosen.output : path, strerror(errno));
    *chosen.draft = 0;
    gt_say("%s: names for %s of %s addresses", chosen.output ? chosen.output : path,
           gt_show_count(result.named).text, gt_show_count(result.addresses).text);
    return gt_judge(trace, 0);
}

int gt_command_symbolize(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "OUT", 0, "Write a new file, and leave FILE as it is"}, {}};
    static const struct argp_child children[] = {{&gt_symbols_argp}, {}};
    static const struct argp argp = {
        options, parse, "FILE...",
        "Stores the functions, files and lines of a trace's stacks in the trace, so that it needs "
        "no binaries. FILE may also be a rotated set or a folder.\v"
        "Examples:\n"
        "  gtrace symbolize trace.gtrace\n"
        "  gtrace symbolize --symbols debug/ trace.gtrace -o named.gtrace",
        children};
    enum gt_exit status = GT_EXIT_OK;
    gt_parse_arguments(&argp, argc, argv, 0, NULL);
    list_files();
    atexit(discard_draft);
    for (uint32_t i = 0; i < gt_string_list_count(&chosen.files); i++)
        if (symbolize(gt_listed_path(&chosen.files, i)) != GT_EXIT_OK)
            status = GT_EXIT_INCOMPLETE;
    return status;
}
