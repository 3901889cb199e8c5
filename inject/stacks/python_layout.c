#include "inject/stacks/python_layout.h"

constexpr unsigned FIRST_MINOR = 10;
constexpr unsigned FIRST_MINOR_TO_PUBLISH = 13;

static const struct gt_python_layout unpublished[] = {
    {.minor = 10,
     .thread_frame = 24,
     .thread_cframe = 48,
     .cframe_previous = 8,
     .frame_previous = 24,
     .frame_code = 32,
     .frame_instruction = 96,
     .code_file = 104,
     .code_name = 112,
     .code_lines = 120,
     .code_first_line = 40,
     .code_size = 176,
     .ascii_size = 48,
     .str_size = 72},
    {.minor = 11,
     .thread_cframe = 56,
     .cframe_frame = 8,
     .cframe_previous = 16,
     .frame_previous = 48,
     .frame_code = 32,
     .frame_instruction = 56,
     .frame_owner = 69,
     .code_file = 112,
     .code_name = 128,
     .code_lines = 136,
     .code_first_line = 72,
     .code_size = 184,
     .ascii_size = 48,
     .str_size = 72},
    {.minor = 12,
     .thread_cframe = 56,
     .cframe_frame = 0,
     .cframe_previous = 8,
     .frame_previous = 8,
     .frame_code = 0,
     .frame_instruction = 56,
     .frame_owner = 70,
     .code_file = 112,
     .code_name = 128,
     .code_lines = 136,
     .code_first_line = 68,
     .code_version = 92,
     .code_size = 192,
     .ascii_size = 40,
     .str_size = 56},
};

/* _PyRuntime starts with a _Py_DebugOffsets, which is all 64-bit words. Each version has moved its
 * groups, so a later one cannot be read until it has a row here. */
static const struct groups {
    uint8_t thread, frame, code;
} published[] = {
    {19, 28, 34}, /* 3.13 */
    {22, 31, 39}, /* 3.14 */
    {22, 39, 47}, /* 3.15 */
};

static bool read_published(struct gt_python_layout *layout, unsigned minor, const uint64_t *words)
{
    struct groups groups = published[minor - FIRST_MINOR_TO_PUBLISH];
    const uint64_t *frame = words + groups.frame, *code = words + groups.code;
    bool is_free_threaded = words[2];
    if (memcmp(words, "xdebugpy", 8) != 0 || words[1] >> 16 != (3 << 8 | minor) || is_free_threaded)
        return false;
    *layout = (struct gt_python_layout){.minor = minor,
                                        .thread_frame = (uint16_t)words[groups.thread + 4],
                                        .frame_previous = (uint16_t)frame[1],
                                        .frame_code = (uint16_t)frame[2],
                                        .frame_instruction = (uint16_t)frame[3],
                                        .frame_owner = (uint16_t)frame[5],
                                        .code_file = (uint16_t)code[1],
                                        .code_name = (uint16_t)code[3],
                                        .code_lines = (uint16_t)code[4],
                                        .code_first_line = (uint16_t)code[5],
                                        /* It comes just before co_localsplusnames. */
                                        .code_version = (uint16_t)(code[7] - sizeof(uint32_t)),
                                        .code_size = (uint16_t)code[9],
                                        .ascii_size = 40,
                                        .str_size = 56};
    return true;
}

bool gt_python_layout_find(struct gt_python_layout *layout, unsigned minor, const void *runtime)
{
    if (minor < FIRST_MINOR || minor >= FIRST_MINOR_TO_PUBLISH + GT_COUNT(published))
        return false;
    if (minor >= FIRST_MINOR_TO_PUBLISH)
        return read_published(layout, minor, runtime);
    *layout = unpublished[minor - FIRST_MINOR];
    return true;
}
