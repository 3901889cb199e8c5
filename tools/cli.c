#include "tools/cli.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/clocks.h"
#include "decode/folder.h"
#include "decode/set.h"
#include "tools/symbol_options.h"
#include "writer/base/text.h"
#include "writer/base/units.h"
#include "writer/format/file_name.h"

static void say(const char *format, va_list arguments)
{
    char message[2 * PATH_MAX];
    struct gt_bytes line = {0};
    vsnprintf(message, sizeof(message), format, arguments);
    gt_put_plain_text(&line, gt_view_of_text(message));
    fprintf(stderr, "%s: %.*s\n", program_invocation_short_name, (int)line.size,
            line.data ? (char *)line.data : "");
    gt_bytes_free(&line);
}

void gt_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void gt_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(GT_EXIT_BAD_INPUT);
}

void gt_parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    argp_program_version = "gtrace " GT_VERSION;
    argp_err_exit_status = GT_EXIT_BAD_INPUT;
    gt_check_memory(!argp_parse(argp, argc, argv, flags, NULL, input));
}

int gt_choose(const char *option, const char *word, const char *const *choices)
{
    char list[512] = "";
    for (int i = 0; choices[i]; i++) {
        if (!strcasecmp(word, choices[i]))
            return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "", choices[i]);
    }
    gt_die("%s is '%s' but must be one of: %s", option, word, list);
}

const struct argp_option gt_text_or_json_options[] = {
    {"format", 'f', "FORMAT", 0, "text (the default) or json"}, {}};

bool gt_chooses_json(const char *format)
{
    return gt_choose("--format", format, (const char *const[]){"text", "json", NULL}) == 1;
}

error_t gt_parse_trace_argument(int key, char *argument, const char **path)
{
    if (key == ARGP_KEY_NO_ARGS)
        gt_die("no trace file given; see --help");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (*path)
        gt_die("give one trace file, not both '%s' and '%s'", *path, argument);
    *path = argument;
    return 0;
}

static bool is_newer(const struct stat *a, const struct stat *b)
{
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec > b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec >= b->st_mtim.tv_nsec;
}

static void mention_newer_sibling(const struct gt_trace *trace)
{
    char sibling[PATH_MAX];
    struct stat newest, status;
    unsigned newest_number = 0;
    if (!gt_trace_stat(trace, &newest))
        return;
    for (unsigned number = 2; gt_sibling_name(trace->path, number, sibling, sizeof(sibling)) &&
                              gt_stat_trace(sibling, &status);
         number++) {
        if (is_newer(&status, &newest)) {
            newest = status;
            newest_number = number;
        }
    }
    if (newest_number && gt_sibling_name(trace->path, newest_number, sibling, sizeof(sibling)))
        gt_say("note: %s is newer than %s", sibling, trace->path);
}

static void inspect_contents(struct gt_trace *trace)
{
    if (trace->set && trace->set->deleted)
        gt_say("note: %s starts at part %" PRIu64 "; the earlier ones were deleted", trace->path,
               trace->set->deleted + 1);
    gt_check_memory(gt_trace_settle_clock(trace));
    if (trace->wrong_clock)
        gt_say("note: %s has %s record%s on a wrong clock, over a year from the rest (@%" PRIu64
               " to @%" PRIu64 ")",
               trace->path, gt_show_count(trace->wrong_clock).text,
               trace->wrong_clock == 1 ? "" : "s", trace->index.time.first, trace->index.time.last);
}

void gt_inspect(struct gt_trace *trace)
{
    mention_newer_sibling(trace);
    inspect_contents(trace);
}

/* Looks for `path`'s first `size` bytes, followed by what `pattern` matches. */
static bool find_beside(const char *path, size_t size, const char *pattern, char found[PATH_MAX])
{
    glob_t matches = {};
    bool any = snprintf(found, PATH_MAX, "%.*s%s", (int)size, path, pattern) < PATH_MAX &&
               !glob(found, 0, NULL, &matches);
    if (any)
        snprintf(found, PATH_MAX, "%s", matches.gl_pathv[0]);
    globfree(&matches);
    return any;
}

/* Dies of a trace that did not open, with what the user may have meant. */
[[noreturn]] static void refuse_trace(const char *path, const struct gt_error *error)
{
    char found[PATH_MAX];
    const char *name = basename(path), *extension = strstr(name, ".gtrace");
    size_t size = strlen(path);
    if (gt_is_folder(path) &&
        find_beside(path, size - (path[size - 1] == '/'), "/*/*.gtrace", found))
        gt_die("%s: %s; name folders inside it, such as %.*s", path, error->text,
               (int)(basename(found) - found), found);
    bool exists = !access(path, F_OK);
    if (!exists && extension &&
        find_beside(path, (size_t)(extension - path), ".rank*.gtrace", found))
        gt_die("%s: %s; each rank has its own, such as %s, and their folder stands for all", path,
               error->text, found);
    if (exists && !extension && (strstr(name, ".json") || strstr(name, ".sqlite")))
        gt_die("%s: %s; `gtrace import` converts other profilers' traces", path, error->text);
    gt_die("%s: %s", path, error->text);
}

struct gt_trace *gt_open_all_or_die(const char *path, size_t *count)
{
    /* Static, so that what is open when we die is no leak. */
    static struct gt_string_list paths;
    static struct gt_trace *traces;
    struct gt_error error;
    /* Each trace stays open, and a job may have more ranks than the usual 1,024 descriptors. */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files) && files.rlim_cur < files.rlim_max)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (!gt_list_traces(path, &paths, &error))
        refuse_trace(path, &error);
    *count = gt_string_list_count(&paths);
    traces = calloc(*count, sizeof(*traces));
    gt_check_memory(traces);
    auto open_trace = *count > 1 ? gt_trace_open_member : gt_trace_open;
    for (uint32_t i = 0; i < *count; i++) {
        if (!open_trace(&traces[i], gt_listed_path(&paths, i), &error))
            refuse_trace(gt_listed_path(&paths, i), &error);
        (gt_is_folder(path) ? inspect_contents : gt_inspect)(&traces[i]);
    }
    gt_string_list_free(&paths);
    return traces;
}

enum gt_exit gt_judge(const struct gt_trace *trace, uint64_t damaged_places)
{
    gt_mention_missing_symbols(trace);
    if (gt_trace_is_complete(trace, damaged_places))
        return GT_EXIT_OK;
    struct gt_bytes reasons = {0};
    gt_trace_explain(trace, damaged_places, &reasons);
    gt_check_memory(!reasons.failed);
    gt_say("%s is not complete: %.*s", trace->path, (int)reasons.size, (char *)reasons.data);
    gt_bytes_free(&reasons);
    return GT_EXIT_INCOMPLETE;
}

void gt_print_and_free(struct gt_bytes *text)
{
    gt_check_memory(!text->failed);
    if ((text->size && fwrite(text->data, text->size, 1, stdout) != 1) || fflush(stdout))
        gt_die("cannot write the output: %s", strerror(errno));
    gt_bytes_free(text);
}

size_t gt_terminal_width(void)
{
    struct winsize size;
    uint64_t columns;
    const char *variable = getenv("COLUMNS");
    if (variable && gt_parse_count(variable, &columns))
        return GT_MIN(columns, UINT16_MAX);
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}
