#include "writer/format/stacks.h"

constexpr uint8_t CUT = 1;

struct gt_stack_writer gt_stack_begin(struct gt_bytes *out)
{
    struct gt_stack_writer writer = {.out = out, .start = out->size};
    gt_bytes_put_byte(out, 0);
    return writer;
}

void gt_stack_mark_cut(struct gt_stack_writer *writer)
{
    if (!writer->out->failed)
        writer->out->data[writer->start] |= CUT;
}

/* A Python stack names the same few files again and again. */
static void put_text(struct gt_stack_writer *writer, struct gt_view text)
{
    struct gt_bytes *out = writer->out;
    size_t size = GT_MIN(text.size, GT_MAX_FRAME_TEXT);
    if (out->failed)
        return;
    const uint8_t *blob = out->data + writer->start;
    const uint8_t *earlier = size ? memmem(blob, out->size - writer->start, text.data, size) : NULL;
    size_t offset = earlier ? (size_t)(earlier - blob) : 0;
    gt_bytes_put_varint(out, size << 1 | (earlier != NULL));
    if (earlier)
        gt_bytes_put_varint(out, offset);
    else
        gt_bytes_put(out, text.data, size);
}

void gt_stack_put(struct gt_stack_writer *writer, const struct gt_frame *frame)
{
    if (writer->frames == GT_MAX_STACK_FRAMES) {
        gt_stack_mark_cut(writer);
        return;
    }
    writer->frames++;
    if (frame->kind == GT_FRAME_NATIVE) {
        gt_bytes_put_varint(writer->out, (uint64_t)frame->module_id << 1);
        gt_bytes_put_varint(writer->out, frame->address);
    } else {
        gt_bytes_put_varint(writer->out, (uint64_t)frame->line << 1 | 1);
        put_text(writer, frame->function);
        put_text(writer, frame->file);
    }
}

struct gt_stack_reader gt_stack_read(struct gt_view blob)
{
    struct gt_stack_reader reader = {.blob = blob, .cursor = gt_cursor_over(blob)};
    reader.cut = gt_cursor_byte(&reader.cursor) & CUT;
    return reader;
}

static struct gt_view take_text(struct gt_stack_reader *reader)
{
    struct gt_cursor *cursor = &reader->cursor;
    uint32_t head = gt_cursor_bounded(cursor, GT_MAX_FRAME_TEXT << 1 | 1), size = head >> 1;
    if (!(head & 1))
        return gt_cursor_take(cursor, size);
    uint64_t offset = gt_cursor_varint(cursor);
    if (offset <= reader->blob.size && size <= reader->blob.size - offset)
        return (struct gt_view){reader->blob.data + offset, size};
    gt_cursor_fail(cursor);
    return (struct gt_view){};
}

bool gt_stack_next(struct gt_stack_reader *reader, struct gt_frame *frame)
{
    struct gt_cursor *cursor = &reader->cursor;
    if (!gt_cursor_more(cursor))
        return false;
    uint64_t head = gt_cursor_varint(cursor);
    if (head & 1) {
        *frame = (struct gt_frame){.kind = GT_FRAME_PYTHON, .line = (uint32_t)(head >> 1)};
        frame->function = take_text(reader);
        frame->file = take_text(reader);
    } else {
        *frame = (struct gt_frame){.module_id = (uint32_t)(head >> 1),
                                   .address = gt_cursor_varint(cursor)};
    }
    if (head >> 1 > UINT32_MAX || ++reader->frames > GT_MAX_STACK_FRAMES)
        gt_cursor_fail(cursor);
    return !cursor->failed;
}
