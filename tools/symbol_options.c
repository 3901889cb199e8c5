#include "tools/symbol_options.h"

#include <stdlib.h>

#include "decode/folder.h"
#include "decode/stacks/symbols.h"
#include "tools/cli.h"

enum {
    OPTION_SYMBOLS = 0x180
};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    if (key != OPTION_SYMBOLS)
        return ARGP_ERR_UNKNOWN;
    if (!gt_is_folder(argument) || strchr(argument, ':'))
        gt_die("--symbols is '%s' but must be one folder, with no colon in its name", argument);
    const char *before = getenv(GT_SYMBOL_PATH);
    char *both;
    gt_check_memory(asprintf(&both, "%s:%s", before ? before : "", argument) >= 0 &&
                    !setenv(GT_SYMBOL_PATH, both, true));
    free(both);
    return 0;
}

const struct argp gt_symbols_argp = {
    (const struct argp_option[]){
        {"symbols", OPTION_SYMBOLS, "FOLDER", 0,
         "Also look here for the binaries and debug files behind stacks. May be repeated"},
        {},
    },
    parse};

void gt_mention_missing_symbols(const struct gt_trace *trace)
{
    static bool said;
    struct gt_bytes sentence = {};
    if (!said && gt_symbols_say_missing(trace, &sentence) && !sentence.failed) {
        gt_say("note: %.*s", (int)sentence.size, sentence.data);
        said = true;
    }
    gt_bytes_free(&sentence);
}
