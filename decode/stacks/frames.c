#include "decode/stacks/frames.h"

#include <inttypes.h>

#include "writer/base/text.h"

/* Inlining multiplies frames, and a made-up trace can give each the longest names. */
constexpr size_t MAX_STACK_TEXT = GT_MIB(1);

void gt_name_frame(const struct gt_trace *trace, const struct gt_frame *frame,
                   struct gt_bytes *scratch, gt_frame_sink *sink, void *context)
{
    if (frame->kind == GT_FRAME_PYTHON) {
        sink(context, &(struct gt_named_frame){{frame->function, frame->file, frame->line}});
        return;
    }
    struct gt_named_frame named = {
        .module = gt_symbols_explain(trace, frame->module_id, frame->address, scratch),
        .address = frame->address,
        .is_native = true};
    struct gt_cursor places = gt_cursor_over(gt_view_of(scratch));
    size_t count = 0;
    do {
        named.place = gt_take_source_place(&places);
        named.is_inlined = gt_cursor_more(&places) && ++count < GT_MAX_INLINED;
        sink(context, &named);
    } while (named.is_inlined);
}

/* A stack is cut where it is malformed, and once `out` has grown by the limit. */
static void name_stack(const struct gt_trace *trace, struct gt_view stack, gt_frame_sink *sink,
                       void *context, const struct gt_bytes *out)
{
    struct gt_stack_reader reader = gt_stack_read(stack);
    struct gt_bytes scratch = {};
    size_t limit = out->size + MAX_STACK_TEXT;
    bool is_full = false;
    for (struct gt_frame frame; !is_full && gt_stack_next(&reader, &frame);) {
        gt_name_frame(trace, &frame, &scratch, sink, context);
        is_full = out->size > limit;
    }
    if (reader.cut || reader.cursor.failed || is_full)
        sink(context, &(struct gt_named_frame){{gt_view_of_text(GT_CUT_FRAME)}});
    gt_bytes_free(&scratch);
}

static struct gt_view file_name_of(struct gt_view path)
{
    const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? (struct gt_view){slash + 1, path.size - (size_t)(slash + 1 - path.data)} : path;
}

void gt_put_frame_name(struct gt_bytes *out, const struct gt_named_frame *frame)
{
    if (frame->place.function.size || !frame->is_native)
        gt_bytes_put(out, frame->place.function.data, frame->place.function.size);
    else
        gt_bytes_printf(out, "%s+0x%" PRIx64,
                        frame->module ? basename(frame->module->path) : "[unknown]",
                        frame->address);
}

void gt_put_frame_text(struct gt_bytes *out, const struct gt_named_frame *frame)
{
    struct gt_view file = file_name_of(frame->place.file);
    gt_put_frame_name(out, frame);
    if (!file.size)
        return;
    gt_bytes_put_text(out, " (");
    gt_bytes_put(out, file.data, file.size);
    gt_bytes_printf(out, frame->place.line ? ":%u)" : ")", frame->place.line);
}

struct listing {
    struct gt_bytes *out;
    const char *separator;
};

static void put_text_frame(void *context, const struct gt_named_frame *frame)
{
    struct listing *listing = context;
    gt_bytes_put_text(listing->out, listing->separator);
    listing->separator = " <- ";
    gt_put_frame_text(listing->out, frame);
}

static void put_first_name(void *context, const struct gt_named_frame *frame)
{
    struct gt_bytes **out = context;
    if (*out)
        gt_put_frame_name(*out, frame);
    *out = NULL;
}

void gt_put_leaf_name(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack)
{
    struct gt_stack_reader reader = gt_stack_read(stack);
    struct gt_bytes scratch = {};
    struct gt_frame leaf;
    if (gt_stack_next(&reader, &leaf))
        gt_name_frame(trace, &leaf, &scratch, put_first_name, (void *)&out);
    gt_bytes_free(&scratch);
}

void gt_put_stack_text(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack)
{
    gt_bytes_reserve(out, 0); /* so that an empty stack is text too */
    name_stack(trace, stack, put_text_frame, &(struct listing){out, ""}, out);
}

static void put_json_text(struct gt_bytes *out, const char *lead, struct gt_view text)
{
    gt_bytes_put_text(out, lead);
    if (text.size)
        gt_put_json_string(out, text);
    else
        gt_bytes_put_text(out, "null");
}

static void put_json_number(struct gt_bytes *out, const char *lead, bool present, uint64_t number)
{
    gt_bytes_put_text(out, lead);
    if (present)
        gt_put_decimal(out, number);
    else
        gt_bytes_put_text(out, "null");
}

static void put_json_frame(void *context, const struct gt_named_frame *frame)
{
    struct listing *listing = context;
    struct gt_bytes *out = listing->out;
    gt_bytes_put_text(out, listing->separator);
    listing->separator = ",";
    put_json_text(out, "{\"function\":", frame->place.function);
    put_json_text(out, ",\"file\":", frame->place.file);
    put_json_number(out, ",\"line\":", frame->place.line, frame->place.line);
    put_json_text(out, ",\"module\":", gt_view_of_text(frame->module ? frame->module->path : ""));
    put_json_number(out, ",\"address\":", frame->is_native, frame->address);
    gt_bytes_put_text(out, frame->is_inlined ? ",\"inlined\":true}" : ",\"inlined\":false}");
}

void gt_put_stack_json(struct gt_bytes *out, const struct gt_trace *trace, struct gt_view stack)
{
    gt_bytes_put_byte(out, '[');
    name_stack(trace, stack, put_json_frame, &(struct listing){out, ""}, out);
    gt_bytes_put_byte(out, ']');
}
