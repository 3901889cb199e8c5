/* Loads libunwind for ourselves alone. It defines the C++ runtime's _Unwind functions too, and
 * would take them over if it were linked or global. Hold no lock: these enter the dynamic linker.
 */
#pragma once

#include "inject/session.h"

enum gt_libunwind_interface {
    GT_LIBUNWIND_LOCAL,  /* libunwind.so.8, to unwind the calling thread */
    GT_LIBUNWIND_REMOTE, /* libunwind-ARCH.so.8, to unwind through accessors */
};

struct gt_symbol {
    const char *name;
    void *pointer; /* to the variable that gets its address */
};

/* libunwind's public names are macros for its symbols. */
#define GT_LIBUNWIND_SYMBOL(name, variable) {GT_LIBUNWIND_QUOTE(name), (void *)&(variable)}
#define GT_LIBUNWIND_QUOTE(name) #name

/* False if `library`, a handle for dlsym, lacks one. */
bool gt_find_symbols(void *library, const struct gt_symbol *symbols, size_t count);

/* Looks where the system does, and then beside the file `neighbour`. NULL if it is not found. */
void *gt_libunwind_open(enum gt_libunwind_interface interface, const char *neighbour);
/* Opens it with libgtinject.so as the neighbour, and finds the symbols. On failure it warns in one
 * line, which ends with `consequence`. */
bool gt_libunwind_load(struct gt_session *session, enum gt_libunwind_interface interface,
                       const struct gt_symbol *symbols, size_t count, const char *consequence);
