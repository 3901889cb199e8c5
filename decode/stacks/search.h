/* Finds a module's files on this machine, and only ones that are provably of the same build. */
#pragma once

#include "decode/stacks/libdw.h"
#include "decode/stacks/symbols.h"

/* Gets each such file, and takes it over. Returns true if no more are needed. The file's
 * descriptor is open only during the call. */
typedef bool gt_elf_taker(void *context, Elf *elf);

/* Returns whether it also met a file of the module's name from another build. */
bool gt_search_module(const struct gt_host_module *module, gt_elf_taker *take, void *context);
