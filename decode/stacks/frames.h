/* A recorded stack as people read it: with names, and with the functions that were inlined. */
#pragma once

#include "decode/stacks/source.h"
#include "decode/stacks/symbols.h"
#include "writer/format/stacks.h"

/* The function of a last frame that stands for the outermost ones, where those are missing. */
#define GT_CUT_FRAME "[cut]"

struct gt_named_frame {
    struct gt_source_place place;
    const struct gt_host_module *module; /* NULL for Python, and for code outside any */
    uint64_t address;
    bool is_native, is_inlined;
};

typedef void gt_frame_sink(void *context, const struct gt_named_frame *frame);

static inline bool gt_field_is_stack(const struct gt_field *field)
{
    return field->type == GT_TYPE_BLOB && !strcmp(field->name, "stack");
}

/* What one recorded frame stands for, innermost first. `scratch` holds the texts meanwhile. */
void gt_name_frame(const struct gt_trace *trace, const struct gt_frame *frame,
                   struct gt_bytes *scratch, gt_frame_sink *sink, void *context);

/* Its function, or else `libcuda.so.1+0x2f10`. */
void gt_put_frame_name(struct gt_bytes *out, const struct gt_named_frame *frame);
/* The same with its line, as in `launch (net.cu:12)`. */
void gt_put_frame_text(struct gt_bytes *out, const struct gt_named_frame *frame);
void gt_put_leaf_name(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack);
/* `launch (net.cu:12) <- main (main.c:40)`, not escaped. */
void gt_put_stack_text(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack);
void gt_put_stack_json(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack);
