/* The kernels that are loaded, by id. It takes no lock, so it is whole after a fork. */
#pragma once

#include "inject/rocm/abi.h"

struct gt_kernel_symbol {
    struct gt_kernel_symbol *next_retired;
    uint64_t id;
    uint32_t sgpr_count, vgpr_count, accum_vgpr_count;
    bool is_retired;
    char name[];
};

/* Without memory, the kernel stays unnamed. */
void gt_kernel_symbol_add(const struct gt_rocp_symbol *loaded);
/* For a kernel that was unloaded. It can still be found, as its records may be on their way. */
void gt_kernel_symbol_retire(uint64_t id);
/* NULL if unknown. The result lasts until the next sweep. */
const struct gt_kernel_symbol *gt_kernel_symbol_find(uint64_t id);
/* Frees those that were retired before the last sweep. One caller at a time. */
void gt_kernel_symbols_sweep(void);
