#include "inject/stacks/unwinder.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <unwind.h>

#include "inject/stacks/fork_gate.h"
#include "inject/stacks/libunwind.h"

// NOLINTBEGIN(readability-redundant-parentheses): typeof needs them
static struct {
    bool loaded;
    typeof(unw_backtrace) *backtrace;
    typeof(unw_flush_cache) *flush_cache;
    unw_addr_space_t *address_space;
} libunwind;

static struct {
    bool loaded;
    typeof(_Unwind_Backtrace) *backtrace;
    typeof(_Unwind_GetIP) *return_address;
    typeof(_Unwind_GetCFA) *stack_pointer;
} libgcc;
// NOLINTEND(readability-redundant-parentheses)

bool gt_unwinders_load(struct gt_session *session)
{
    const struct gt_symbol of_libgcc[] = {
        GT_LIBUNWIND_SYMBOL(_Unwind_Backtrace, libgcc.backtrace),
        GT_LIBUNWIND_SYMBOL(_Unwind_GetIP, libgcc.return_address),
        GT_LIBUNWIND_SYMBOL(_Unwind_GetCFA, libgcc.stack_pointer),
    };
    const struct gt_symbol of_libunwind[] = {
        GT_LIBUNWIND_SYMBOL(unw_backtrace, libunwind.backtrace),
        GT_LIBUNWIND_SYMBOL(unw_flush_cache, libunwind.flush_cache),
        GT_LIBUNWIND_SYMBOL(unw_local_addr_space, libunwind.address_space),
    };
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_LOCAL);
    libgcc.loaded = library && gt_find_symbols(library, of_libgcc, GT_COUNT(of_libgcc));
    libunwind.loaded = gt_libunwind_load(
        session, GT_LIBUNWIND_LOCAL, of_libunwind, GT_COUNT(of_libunwind),
        libgcc.loaded ? "launch stacks cost ten times as much" : "launch stacks are not recorded");
    return libunwind.loaded || libgcc.loaded;
}

bool gt_unwinder_catch_up(struct gt_unwinder *unwinder)
{
    uint64_t departures = gt_modules_refresh(), changes = gt_modules_changes();
    if (!departures || changes == unwinder->module_changes)
        return false;
    unwinder->module_changes = changes;
    /* This reaches the cache that threads share, but not each one's own. */
    if (libunwind.loaded)
        libunwind.flush_cache(*libunwind.address_space, 0, 0);
    bool outdated = unwinder->crossed.failed;
    const struct gt_module **crossed = GT_ITEMS(&unwinder->crossed, const struct gt_module *);
    for (size_t i = 0; i < GT_ITEM_COUNT(&unwinder->crossed, void *) && !outdated; i++)
        outdated = crossed[i] && gt_module_is_displaced(crossed[i]);
    if (outdated) {
        unwinder->avoids_libunwind = true;
        gt_bytes_clear(&unwinder->crossed);
    }
    return outdated;
}

static _Unwind_Reason_Code note_return(struct _Unwind_Context *context, void *argument)
{
    struct gt_unwinder *unwinder = argument;
    uintptr_t address = libgcc.return_address(context);
    if (address) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        unwinder->returns[unwinder->count++] = (void *)address;
    return unwinder->count < GT_UNWOUND_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void gt_unwind(struct gt_unwinder *unwinder)
{
    unwinder->count = 0;
    gt_fork_gate_enter();
    if (libunwind.loaded && !unwinder->avoids_libunwind) {
        int count = libunwind.backtrace(unwinder->returns, GT_UNWOUND_FRAMES);
        unwinder->count = (unsigned)GT_MAX(count, 0);
    } else if (libgcc.loaded) {
        libgcc.backtrace(note_return, unwinder);
    }
    gt_fork_gate_leave();
}

const struct gt_module *gt_unwinder_cross(struct gt_unwinder *unwinder, unsigned frame)
{
    const struct gt_module *module = gt_module_at((uintptr_t)unwinder->returns[frame] - 1);
    if (module && gt_bytes_cover(&unwinder->crossed, module->id * sizeof(void *)))
        GT_ITEMS(&unwinder->crossed, const struct gt_module *)[module->id - 1] = module;
    return module;
}

struct search {
    const struct gt_unwinder *unwinder;
    unsigned first, next;
    uintptr_t *floors;
};

static _Unwind_Reason_Code note_floor(struct _Unwind_Context *context, void *argument)
{
    struct search *search = argument;
    /* Some releases of libunwind have taken 1 off. */
    if (libgcc.return_address(context) - (uintptr_t)search->unwinder->returns[search->next] <= 1)
        search->floors[search->next++] = libgcc.stack_pointer(context);
    else if (search->next > search->first)
        return _URC_END_OF_STACK;
    return search->next < search->unwinder->count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

unsigned gt_unwinder_locate(const struct gt_unwinder *unwinder, unsigned first, uintptr_t *floors)
{
    struct search search = {unwinder, first, first, floors};
    gt_fork_gate_enter();
    if (libgcc.loaded && first < unwinder->count)
        libgcc.backtrace(note_floor, &search);
    gt_fork_gate_leave();
    return search.next;
}

void gt_unwinder_free(struct gt_unwinder *unwinder)
{
    gt_bytes_free(&unwinder->crossed);
}
