/* Names for a trace's native frames, from the binaries on this machine or from the trace itself.
 * Nothing is read before it is needed. Threads may share a trace. */
#pragma once

#include "decode/reader.h"

/* The variable that lists more folders to search, with colons between. */
#define GT_SYMBOL_PATH "GTRACE_SYMBOL_PATH"

constexpr size_t GT_MAX_BUILD_ID = 64;

enum gt_module_state {
    GT_MODULE_FOUND,
    GT_MODULE_MISSING,
    GT_MODULE_REBUILT,
    GT_MODULE_NO_LIBDW,
};

/* It lasts as long as its trace. */
struct gt_host_module {
    const char *path;
    struct gt_view build_id;
    uint64_t file_size, file_time;
};

/* Takes note of the modules in the reader's block. Only a reader of a pipe, which cannot go back
 * for them, needs to. */
void gt_symbols_learn(struct gt_reader *reader);
/* Replaces `places` with the address's list (source.h). Returns its module, or NULL. */
const struct gt_host_module *gt_symbols_explain(const struct gt_trace *trace, uint32_t module_id,
                                                uint64_t address, struct gt_bytes *places);
/* Whether a frame in this module has lacked a name for want of a file. */
bool gt_symbols_were_missed(const struct gt_trace *trace, uint32_t module_id);
/* Appends a sentence on the modules whose frames so far lack names for want of a file. False if
 * there are none. */
bool gt_symbols_say_missing(const struct gt_trace *trace, struct gt_bytes *out);
