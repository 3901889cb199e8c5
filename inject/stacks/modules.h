/* The program and its shared libraries, as they come and go. Launch stacks and CPU samples share
 * this table. Everything is thread-safe, and nothing is fit for a signal handler. */
#pragma once

#include "inject/session.h"
#include "writer/format/stacks.h"

/* Never changed or freed. The same file at the same place is the same module, however often it
 * is loaded; anything else has another id. */
struct gt_module {
    uint32_t id; /* from 1 */
    uintptr_t bias, start, end;
    /* Where its PT_GNU_EH_FRAME segment is mapped, or 0. A dlclose may unmap it at any time. */
    uintptr_t eh_frame_header;
    const char *path;
    uint8_t build_id[64], build_id_size;
    uint64_t file_size, file_time; /* without a build id, these tell if the file was rebuilt */
};

/* Catches up with the dynamic linker, in some 30 ns if nothing has changed. Returns a number that
 * rises whenever a module goes, which outdates anything remembered by address. It takes the
 * dynamic linker's lock, so hold none of your own. */
uint64_t gt_modules_refresh(void);
/* A number that rises whenever a refresh finds that a module has come or gone. */
uint64_t gt_modules_changes(void);
/* Whether another module lay at any of this one's addresses at the last refresh. */
bool gt_module_is_displaced(const struct gt_module *module);
/* The module that held `address` at the last refresh, or NULL. */
const struct gt_module *gt_module_at(uintptr_t address);
/* The frame for an address inside an instruction, as of the last refresh. */
struct gt_frame gt_native_frame(uintptr_t address);

/* Records the modules that the session's current file lacks. Call it before submitting a buffer
 * with stacks, so that each file stands alone. It may wait for the writer. */
void gt_modules_publish(struct gt_session *session);
void gt_modules_after_fork(void);
