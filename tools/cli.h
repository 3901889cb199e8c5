/* What all commands share: exit statuses, messages, and opening and judging a trace. */
#pragma once

#include <argp.h>

#include "decode/trace.h"

enum gt_exit {
    GT_EXIT_OK = 0,
    GT_EXIT_REGRESSION = 1,
    GT_EXIT_CANNOT_CAPTURE = 1,
    GT_EXIT_BAD_INPUT = 2,  /* bad usage, unreadable input or unwritable output */
    GT_EXIT_INCOMPLETE = 3, /* the output is whole but the trace is not */
    GT_EXIT_CANNOT_JUDGE = 4,
};

/* One line on stderr, after the command's name, with no control codes. */
void gt_say(const char *format, ...) GT_PRINTF(1);
/* Says that, and exits with GT_EXIT_BAD_INPUT. */
[[noreturn]] void gt_die(const char *format, ...) GT_PRINTF(1);

static inline void gt_check_memory(bool fine)
{
    if (GT_UNLIKELY(!fine))
        gt_die("out of memory");
}

/* argp_parse, with our exit status, version and messages. */
void gt_parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags,
                        void *input);
/* The index of `word` in a NULL-terminated list; dies naming `option` if it is not there. */
int gt_choose(const char *option, const char *word, const char *const *choices);
/* For a command whose only option is --format, with the key 'f': that, and its argument's sense. */
extern const struct argp_option gt_text_or_json_options[];
bool gt_chooses_json(const char *format);
/* For an argp parser: takes the one trace file that a command reads. */
error_t gt_parse_trace_argument(int key, char *argument, const char **path);

/* For a trace just opened: mentions a newer sibling, which a later run would have written, deleted
 * parts, and records on a wrong clock, which it takes out of the trace's time range. */
void gt_inspect(struct gt_trace *trace);
/* Opens and inspects every trace that `path` means, or dies. The caller closes each, and frees
 * the array. */
struct gt_trace *gt_open_all_or_die(const char *path, size_t *count);
/* The exit status that the trace's state calls for, with a line on stderr if it is not whole or
 * if its stacks lacked symbols. */
enum gt_exit gt_judge(const struct gt_trace *trace, uint64_t damaged_places);
/* Writes to stdout and frees `text`, or dies. */
void gt_print_and_free(struct gt_bytes *text);
/* COLUMNS, or else the width of the standard output; 0 if that is no terminal. */
size_t gt_terminal_width(void);
