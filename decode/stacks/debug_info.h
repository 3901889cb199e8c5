/* Functions, files and lines from DWARF. Only the units that are asked about are read. */
#pragma once

#include "decode/stacks/libdw.h"
#include "decode/stacks/source.h"

/* Zero is the state without any. */
struct gt_debug_info {
    Dwarf *dwarf;
    struct gt_bytes units, unit_extents;
};

/* False, with `info` left empty, if the file has no usable DWARF. */
bool gt_debug_info_open(struct gt_debug_info *info, Elf *elf);
void gt_debug_info_close(struct gt_debug_info *info);
/* Appends the address's places, if anything is known. `symbol` is the symbol table's name for it,
 * or NULL. */
void gt_debug_info_explain(struct gt_debug_info *info, uint64_t address, const char *symbol,
                           struct gt_bytes *places);
