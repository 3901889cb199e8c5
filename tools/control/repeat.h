/* gtrace record --repeat: several runs of one program, each in a folder of its own. */
#pragma once

#include <stdint.h>

/* Records the program once, where GTRACE_OUTPUT says, and returns its wait status. */
typedef int gt_recorder(void *context);

/* Dies unless it is a number of runs. */
uint64_t gt_parse_repeat(const char *text);
/* Records into run-1, run-2... under GTRACE_OUTPUT, which must be empty or absent. Stops at a run
 * that fails, and returns the last status. */
int gt_repeat(uint64_t runs, gt_recorder *record, void *context);
