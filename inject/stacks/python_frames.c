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

static struct gt_python_place place_of(const struct gt_python_layout *layout, const uint8_t *frame,
                                       const uint8_t *code)
{
    const uint8_t *field = frame + layout->frame_instruction;
    int64_t index = layout->minor == 10
                        ? (int32_t)gt_load(field, 4)
                        : (int64_t)(gt_load(field, 8) - (uintptr_t)(code + layout->code_size)) >> 1;
    return (struct gt_python_place){
        .code = code,
        .version = layout->code_version ? (uint32_t)gt_load(code + layout->code_version, 4) : 0,
        .instruction = (uint32_t)GT_MAX(index, 0), /* a frame that has not begun is at -1 */
    };
}

static bool is_shim(const struct gt_python_layout *layout, const uint8_t *frame)
{
    return layout->minor >= 12 && frame[layout->frame_owner] >= GT_PY_FIRST_SHIM_OWNER;
}

/* NULL for a frame that runs none of the program's. */
static inline const uint8_t *code_of(const struct gt_python *python, const uint8_t *frame)
{
    uintptr_t reference = gt_load(frame + python->layout.frame_code, 8);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const uint8_t *code = (const uint8_t *)(reference & ~TAG_BITS);
    if (is_shim(&python->layout, frame) || !code)
        return NULL;
    return gt_python_pointer(code, GT_PY_OBJECT_TYPE) == python->code_type ? code : NULL;
}

bool gt_python_frames_read(struct gt_python_frames *frames, struct gt_python_sites *sites)
{
    const struct gt_python *python = gt_python;
    unsigned count = frames->count = 0;
    if (!python)
        return true;
    const struct gt_python_layout *layout = &python->layout;
    for (const uint8_t *frame = innermost(python).frame; frame && count < GT_MAX_STACK_FRAMES;
         frame = gt_python_pointer(frame, layout->frame_previous)) {
        const uint8_t *code = code_of(python, frame);
        if (code)
            frames->places[count++] = place_of(layout, frame, code);
    }
    frames->count = count;
    return gt_python_sites_identify(sites, layout, frames->places, count, frames->sites);
}

void gt_python_frames_anchor(struct gt_python_frames *frames)
{
    const struct gt_python *python = gt_python;
    const struct gt_python_layout *layout = &python->layout;
    unsigned count = 0, anchored = 0;
    for (struct walk walk = innermost(python); walk.frame && anchored < frames->count;) {
        count += code_of(python, walk.frame) && count < frames->count;
        const uint8_t *anchor = layout->minor < 12 ? walk.cframe : walk.frame;
        while (anchored < count && (layout->minor < 12 || is_shim(layout, walk.frame)))
            frames->anchors[anchored++] = (uintptr_t)anchor;
        walk.frame = gt_python_pointer(walk.frame, layout->frame_previous);
        follow_cframes(layout, &walk);
    }
    while (anchored < frames->count)
        frames->anchors[anchored++] = UINTPTR_MAX;
}
