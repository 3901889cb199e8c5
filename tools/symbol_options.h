/* --symbols, for the commands that show stacks. */
#pragma once

#include <argp.h>

#include "decode/trace.h"

/* An argp child, with no input. */
extern const struct argp gt_symbols_argp;

/* Once a command: says which binaries the trace's frames needed and did not find. */
void gt_mention_missing_symbols(const struct gt_trace *trace);
