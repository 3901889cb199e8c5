#include "writer/filler.h"

void gt_filler_submit(struct gt_filler *filler)
{
    struct gt_buffer *buffer = filler->buffer;
    if (!buffer)
        return;
    buffer->source = filler->source;
    buffer->is_essential = filler->is_essential;
    gt_writer_submit_captured(filler->writer, gt_writer_take_back(filler->writer, buffer->data),
                              filler->count);
    filler->buffer = NULL;
    filler->count = 0;
}

void gt_filler_discard(struct gt_filler *filler)
{
    filler->count = 0;
    gt_filler_submit(filler);
}

void gt_filler_begin(struct gt_filler *filler, uint32_t kind)
{
    const struct gt_buffer *buffer = filler->buffer;
    if (!buffer || buffer->used + filler->source->layouts[kind]->size > buffer->capacity ||
        buffer->strings.text.size >= buffer->capacity) {
        gt_filler_submit(filler);
        filler->buffer =
            (filler->is_rationed ? gt_writer_lend_rationed : gt_writer_lend)(filler->writer);
        filler->buffers_begun++;
    }
    filler->failed = !filler->buffer;
}

uint64_t gt_filler_string(struct gt_filler *filler, struct gt_view string)
{
    uint32_t id = filler->failed
                      ? GT_NO_ID
                      : gt_string_list_add(&filler->buffer->strings, string.data, string.size);
    filler->failed = id == GT_NO_ID;
    return filler->failed ? 0 : id + 1;
}

void gt_filler_end(struct gt_filler *filler, const void *record)
{
    if (filler->failed) {
        gt_notebook_loss(gt_writer_notebook(filler->writer), GT_LOSS_MEMORY, 1);
        return;
    }
    size_t size = filler->source->layouts[gt_record_kind(record)]->size;
    memcpy(filler->buffer->data + filler->buffer->used, record, size);
    filler->buffer->used += size;
    filler->count++;
}
