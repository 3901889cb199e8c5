/* Finds the process's Python interpreter, if it has one. These enter the dynamic linker. */
#pragma once

#include "inject/stacks/modules.h"
#include "inject/stacks/python_layout.h"

struct gt_python {
    struct gt_python_layout layout;
    /* Neither of these needs the GIL. */
    const uint8_t *(*this_thread)(void);
    int (*is_finalizing)(void);
    const uint8_t *code_type;
};

/* NULL until an interpreter that we can read has been found. */
extern const struct gt_python *_Atomic gt_python;

/* Looks in the program and its global libraries. One that we cannot read gets a warning. */
void gt_python_look(struct gt_session *session);
/* Looks in a module that is on the stack, as a program may load libpython late, or privately.
 * True if that has set `gt_python`. */
bool gt_python_look_in(const struct gt_module *module);
