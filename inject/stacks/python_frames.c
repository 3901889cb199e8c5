#include "inject/stacks/python_frames.h"

#include "inject/stacks/python_interpreter.h"

/* 3.14 keeps flags in the low bits of a frame's references. */
constexpr uintptr_t TAG_BITS = 7;
constexpr size_t THREAD_STATE_BYTES = 512; /* at most, until 3.11 */

struct walk {
    const uint8_t *thread, *frame, *cframe;
};

/* As it finalizes, Python frees the states of its daemon threads, but not their frames. So what
 * was read from a state is good if that has still not begun afterwards. */
static struct walk innermost(const struct gt_python *python)
{
    const struct gt_python_layout *layout = &python->layout;
    const uint8_t *thread = python->is_finalizing() ? NULL : python->this_thread();
    struct walk walk = {.thread = thread};
    if (!thread)
        return walk;
    if (layout->thread_cframe)
        walk.cframe = gt_python_pointer(thread, layout->thread_cframe);
    if (layout->thread_frame)
        walk.frame = gt_python_pointer(thread, layout->thread_frame);
    else if (walk.cframe && !python->is_finalizing())
        walk.frame = gt_python_pointer(walk.cframe, layout->cframe_frame);
    return python->is_finalizing() ? (struct walk){} : walk;
}

/* In 3.10 every frame is an entry. In 3.11 a cframe names the frame that its entry is running. */
static void follow_cframes(const struct gt_python_layout *layout, struct walk *walk)
{
    if (layout->minor > 11 || !walk->frame || !walk->cframe)
        return;
    const uint8_t *outer = gt_python_pointer(walk->cframe, layout->cframe_previous);
    /* The last lies in the thread's state, which may have been freed by now. */
    bool is_entry = outer && (uintptr_t)outer - (uintptr_t)walk->thread >= THREAD_STATE_BYTES;
    if (is_entry &&
        (layout->minor == 10 || gt_python_pointer(outer, layout->cframe_frame) == walk->frame))
        walk->cframe = outer;
}

static uint32_t instruction_of(const struct gt_python_layout *layout, const uint8_t *frame,
                               const uint8_t *code)
{
    const uint8_t *field = frame + layout->frame_instruction;
    int64_t index = layout->minor == 10
                        ? (int32_t)gt_load(field, 4)
                        : (int64_t)(gt_load(field, 8) - (uintptr_t)(code + layout->code_size)) / 2;
    return (uint32_t)GT_MAX(index, 0); /* a frame that has not begun is at -1 */
}

bool gt_python_frames_read(struct gt_python_frames *frames, struct gt_python_sites *sites)
{
    const struct gt_python *python = gt_python;
    frames->count = 0;
    if (!python)
        return true;
    const struct gt_python_layout *layout = &python->layout;
    struct walk walk = innermost(python);
    for (unsigned anchored = 0; walk.frame && frames->count < GT_MAX_STACK_FRAMES;) {
        const uint8_t *frame = walk.frame;
        const uint8_t *code = (const uint8_t *)(gt_load(frame + layout->frame_code, 8) & ~TAG_BITS);
        if (layout->minor >= 12 && frame[layout->frame_owner] >= GT_PY_FIRST_SHIM_OWNER) {
            while (anchored < frames->count)
                frames->anchors[anchored++] = (uintptr_t)frame;
        } else if (code && gt_python_pointer(code, GT_PY_OBJECT_TYPE) == python->code_type) {
            uint32_t site = gt_python_site(sites, layout, code, instruction_of(layout, frame, code));
            if (site == GT_NO_ID)
                return false;
            frames->anchors[frames->count] = layout->minor < 12 ? (uintptr_t)walk.cframe : 0;
            frames->sites[frames->count++] = site;
        }
        walk.frame = gt_python_pointer(frame, layout->frame_previous);
        follow_cframes(layout, &walk);
    }
    return true;
}
