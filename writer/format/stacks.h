/* Call stacks, in both directions. A stack is one blob, which the codec stores once per segment.
 * docs/format.md has the encoding, and the records that hold stacks and modules. */
#pragma once

#include "writer/base/bytes.h"

constexpr unsigned GT_MAX_STACK_FRAMES = 1024;
constexpr unsigned GT_MAX_FRAME_TEXT = 1024; /* bytes of a function's or a file's name */

enum gt_frame_kind {
    GT_FRAME_NATIVE,
    GT_FRAME_PYTHON,
};

struct gt_frame {
    enum gt_frame_kind kind;

    /* The `module_id` of a `host_module` record. 0 for code outside any, such as a JIT's. */
    uint32_t module_id;
    /* As in the module's ELF file, or as in the process if there is no module. It lies inside the
     * instruction that was running, so 1 has been taken off a return address already. */
    uint64_t address;

    struct gt_view function, file;
    uint32_t line; /* 0 if unknown */
};

/* Appends one stack to `out`, whose `failed` tells if memory ran out. */
struct gt_stack_writer {
    struct gt_bytes *out;
    size_t start;
    unsigned frames;
};

struct gt_stack_writer gt_stack_begin(struct gt_bytes *out);
/* Leaf first. Beyond GT_MAX_STACK_FRAMES it only marks the stack as cut. */
void gt_stack_put(struct gt_stack_writer *writer, const struct gt_frame *frame);
/* Says that the outermost frames are missing. */
void gt_stack_mark_cut(struct gt_stack_writer *writer);

/* Reads an untrusted blob, which the frames' texts point into. */
struct gt_stack_reader {
    struct gt_view blob;
    struct gt_cursor cursor; /* `failed` once the blob has proved malformed */
    unsigned frames;
    bool cut;
};

struct gt_stack_reader gt_stack_read(struct gt_view blob);
/* Leaf first. False after the last good frame. */
bool gt_stack_next(struct gt_stack_reader *reader, struct gt_frame *frame);
