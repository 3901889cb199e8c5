/* The public interface: a record at a time, over the block reader. */
#include "decode/library/gtdecode.h"

#include <stdio.h>
#include <stdlib.h>

#include "decode/reader.h"
#include "decode/stacks/frames.h"

struct gtdecode {
    struct gt_trace trace;
    struct gt_reader *reader;

    struct gt_block *block;
    size_t position, buffer_end;
    struct gt_cursor buffer_lengths;
    uint32_t next_rows[GT_MAX_LAYOUTS];

    const struct gt_layout *layout; /* NULL when not at a record */
    alignas(8) uint8_t record[GT_MAX_RECORD_BYTES];
    char inline_text[GT_MAX_RECORD_BYTES + 1];
    struct gt_bytes stack_text;
};

struct gtdecode *gtdecode_open(const char *path, char *error, size_t error_size)
{
    struct gt_error cause = {"out of memory"};
    struct gtdecode *trace = calloc(1, sizeof(*trace));
    if (trace && gt_trace_open(&trace->trace, path, &cause))
        trace->reader = gt_reader_create(&trace->trace);
    if (trace && trace->reader)
        return trace;
    gtdecode_close(trace);
    if (error)
        snprintf(error, error_size, "%s", cause.text);
    return NULL;
}

void gtdecode_close(struct gtdecode *trace)
{
    if (!trace)
        return;
    gt_reader_destroy(trace->reader);
    gt_trace_close(&trace->trace);
    gt_bytes_free(&trace->stack_text);
    free(trace);
}

const char *gtdecode_metadata(const struct gtdecode *trace, const char *key)
{
    return gt_metadata_find(&trace->trace.metadata, key);
}

uint64_t gtdecode_lost(const struct gtdecode *trace)
{
    return trace->trace.index.lost;
}

bool gtdecode_is_complete(const struct gtdecode *trace)
{
    return gt_trace_is_complete(&trace->trace, gt_reader_damaged_places(trace->reader));
}

static bool next_block(struct gtdecode *trace)
{
    while ((trace->block = gt_reader_next(trace->reader))) {
        bool sound = true;
        for (unsigned i = 0; sound && i < trace->block->group_count; i++)
            sound = gt_group_unpack(trace->block, &trace->block->groups[i]);
        if (sound)
            break;
        gt_reader_reject_block(trace->reader);
    }
    if (!trace->block)
        return false;
    trace->position = trace->buffer_end = 0;
    trace->buffer_lengths = gt_cursor_over(gt_view_of(&trace->block->buffer_lengths));
    memset(trace->next_rows, 0, sizeof(trace->next_rows));
    return true;
}

bool gtdecode_next(struct gtdecode *trace)
{
    trace->layout = NULL;
    while (!trace->block || trace->position == trace->block->count)
        if (!next_block(trace))
            return false;
    if (trace->position == trace->buffer_end)
        trace->buffer_end += gt_cursor_varint(&trace->buffer_lengths);
    struct gt_group *group = gt_block_group_at(trace->block, trace->position++);
    gt_group_rebuild(trace->block, group, trace->next_rows[group->layout_number]++, trace->record);
    trace->layout = group->layout;
    return true;
}

const char *gtdecode_kind(const struct gtdecode *trace)
{
    return trace->layout ? trace->layout->name : NULL;
}

bool gtdecode_is_note(const struct gtdecode *trace)
{
    return trace->layout && trace->layout->category == GT_CATEGORY_NOTE;
}

static const struct gt_field *find(const struct gtdecode *trace, const char *name)
{
    const struct gt_field *field = trace->layout ? gt_layout_find(trace->layout, name) : NULL;
    return field && gt_field_present(trace->layout, field, trace->record) ? field : NULL;
}

bool gtdecode_number(const struct gtdecode *trace, const char *name, uint64_t *value)
{
    const struct gt_field *field = find(trace, name);
    if (!field || field->count || gt_field_is_pointer(field) || field->type == GT_TYPE_FLOAT)
        return false;
    *value = gt_field_value(field, trace->record);
    return true;
}

static const char *terminated(struct gtdecode *trace, const struct gt_field *field,
                              struct gt_view text)
{
    if (field->type != GT_TYPE_CHARS)
        return (const char *)text.data;
    trace->inline_text[text.size] = '\0';
    return memcpy(trace->inline_text, text.data, text.size);
}

static const char *stack_text(struct gtdecode *trace, const struct gt_field *field)
{
    struct gt_bytes *text = &trace->stack_text;
    struct gt_view stack =
        gt_definitions_string(&trace->reader->definitions, gt_field_value(field, trace->record));
    if (!stack.data)
        return NULL;
    gt_bytes_clear(text);
    gt_put_stack_text(text, &trace->trace, stack);
    gt_bytes_put_byte(text, 0);
    return text->failed ? NULL : (const char *)text->data;
}

const char *gtdecode_text(struct gtdecode *trace, const char *name)
{
    const struct gt_field *field = find(trace, name);
    if (!field)
        return NULL;
    if (gt_field_is_stack(field))
        return stack_text(trace, field);
    return terminated(trace, field, gt_names_given(&trace->reader->names, field, trace->record));
}

const char *gtdecode_demangled(struct gtdecode *trace)
{
    const struct gt_field *field = find(trace, "name");
    if (!field)
        return NULL;
    return terminated(trace, field,
                      gt_names_demangled(&trace->reader->names, field, trace->record));
}

const void *gtdecode_bytes(const struct gtdecode *trace, size_t *size)
{
    *size = trace->layout ? trace->layout->size : 0;
    return trace->layout ? trace->record : NULL;
}

bool gtdecode_ends_buffer(const struct gtdecode *trace)
{
    return trace->layout && trace->position == trace->buffer_end;
}
