/* Where CPython keeps what a stack needs. tests/stacks/python_headers.c checks it against the
 * headers of every version. */
#pragma once

#include "writer/base/bytes.h"

/* These are the same in every version, with the GIL. */
enum {
    GT_PY_OBJECT_TYPE = 8,
    GT_PY_OBJECT_LENGTH = 16, /* of bytes and of str */
    GT_PY_TYPE_BASIC_SIZE = 32,
    GT_PY_BYTES_DATA = 32,
    GT_PY_STR_STATE = 32,
    GT_PY_STR_WIDTH_SHIFT = 2, /* three bits of the state */
    GT_PY_STR_COMPACT = 1 << 5,
    GT_PY_STR_ASCII = 1 << 6,
    GT_PY_FIRST_SHIM_OWNER =
        3, /* frames with this owner or a later one only mark an entry from C */
};

/* Offsets, in bytes. An "entry" is one native call of the interpreter's loop. Until 3.12 each has
 * a `cframe` on the native stack; since 3.12, a shim frame. */
struct gt_python_layout {
    unsigned minor;
    uint16_t thread_frame, thread_cframe;
    uint16_t cframe_frame, cframe_previous;
    uint16_t frame_previous, frame_code, frame_instruction, frame_owner;
    uint16_t code_file, code_name, code_lines, code_first_line;
    uint16_t code_version;         /* 0 until 3.12 */
    uint16_t code_size;            /* since 3.11, the instructions follow */
    uint16_t ascii_size, str_size; /* a compact string's characters follow one of these */
};

static inline const uint8_t *gt_python_pointer(const uint8_t *object, unsigned offset)
{
    const uint8_t *pointer;
    memcpy((void *)&pointer, object + offset, sizeof(pointer));
    return pointer;
}

/* For CPython 3.`minor`, whose _PyRuntime is at `runtime`. False if it is not one that we know. */
bool gt_python_layout_find(struct gt_python_layout *layout, unsigned minor, const void *runtime);
