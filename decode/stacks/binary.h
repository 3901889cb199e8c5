/* A program or library on this machine, with its symbol table and debug information. The traces
 * of a job share one. The caller serialises all calls. */
#pragma once

#include "decode/stacks/symbols.h"

struct gt_binary;

/* NULL when memory runs out; one whose file is not found explains nothing. */
struct gt_binary *gt_binary_open(const struct gt_host_module *module);
/* Accepts NULL. */
void gt_binary_release(struct gt_binary *binary);

enum gt_module_state gt_binary_state(const struct gt_binary *binary);
/* The address's list of places (source.h), valid until the next call. Empty if none is known. */
struct gt_view gt_binary_explain(struct gt_binary *binary, uint64_t address);
