#include "inject/rocm/symbols.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "writer/format/limits.h"

/* Ids count up from 1. Past 16 million, new kernels take the places of the oldest. */
enum {
    PAGES = 4096,
    PAGE_SLOTS = 4096
};

typedef struct gt_kernel_symbol *_Atomic slot;

static slot *_Atomic pages[PAGES];
static slot retired;
static struct gt_kernel_symbol *doomed;

static slot *slot_of(uint64_t id)
{
    slot *page = pages[id / PAGE_SLOTS % PAGES];
    return page ? &page[id % PAGE_SLOTS] : NULL;
}

static slot *make_slot(uint64_t id)
{
    slot *none = NULL, *page = slot_of(id) ? NULL : calloc(PAGE_SLOTS, sizeof(*page));
    if (page && !atomic_compare_exchange_strong(&pages[id / PAGE_SLOTS % PAGES], &none, page))
        free(page);
    return slot_of(id);
}

void gt_kernel_symbol_add(const struct gt_rocp_symbol *loaded)
{
    static const char suffix[] = ".kd"; /* the symbol is that of the kernel's descriptor */
    if (!loaded->name)
        return;
    size_t length = strnlen(loaded->name, GT_MAX_STRING_BYTES);
    if (length > strlen(suffix) && !strcmp(loaded->name + length - strlen(suffix), suffix))
        length -= strlen(suffix);
    slot *place = make_slot(loaded->kernel_id);
    struct gt_kernel_symbol *symbol = place ? calloc(1, sizeof(*symbol) + length + 1) : NULL;
    if (!symbol)
        return;
    symbol->id = loaded->kernel_id;
    symbol->sgpr_count = loaded->sgpr_count;
    symbol->vgpr_count = loaded->arch_vgpr_count;
    symbol->accum_vgpr_count = loaded->accum_vgpr_count;
    memcpy(symbol->name, loaded->name, length);
    *place = symbol;
}

static struct gt_kernel_symbol *find(uint64_t id)
{
    slot *place = slot_of(id);
    struct gt_kernel_symbol *symbol = place ? *place : NULL;
    return symbol && symbol->id == id ? symbol : NULL;
}

const struct gt_kernel_symbol *gt_kernel_symbol_find(uint64_t id)
{
    return find(id);
}

void gt_kernel_symbol_retire(uint64_t id)
{
    struct gt_kernel_symbol *symbol = find(id);
    if (!symbol || symbol->is_retired)
        return;
    symbol->is_retired = true;
    symbol->next_retired = retired;
    while (!atomic_compare_exchange_weak(&retired, &symbol->next_retired, symbol))
        continue;
}

void gt_kernel_symbols_sweep(void)
{
    while (doomed) {
        struct gt_kernel_symbol *symbol = doomed, *expected = symbol;
        doomed = symbol->next_retired;
        atomic_compare_exchange_strong(slot_of(symbol->id), &expected, NULL);
        free(symbol);
    }
    doomed = atomic_exchange(&retired, NULL);
}
