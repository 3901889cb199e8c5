#include "inject/cupti/launch_check.h"

/* A few launches may all have failed, or have been captured in a graph that never ran. */
enum {
    ENOUGH_LAUNCHES = 16
};

static bool is_launch(const struct gt_layout *layout, const uint8_t *record)
{
    const struct gt_field *field = gt_layout_find(layout, "name");
    const char *name =
        field && field->words ? gt_words_find(field->words, gt_field_value(field, record)) : NULL;
    return name && strstr(name, "LaunchKernel");
}

void gt_launch_check_look(struct gt_launch_check *check, const struct gt_buffer *buffer)
{
    const uint8_t *at = buffer->data, *end = at + buffer->used;
    for (const struct gt_layout *layout;
         !check->saw_work && (layout = gt_source_layout_at(buffer->source, at, end));
         at += layout->size) {
        if (layout->category == GT_CATEGORY_WORK)
            check->saw_work = true;
        else if (layout->category == GT_CATEGORY_CALL && check->launches < ENOUGH_LAUNCHES &&
                 is_launch(layout, at))
            check->launches++;
    }
}

bool gt_launch_check_failed(const struct gt_launch_check *check)
{
    return check->launches >= ENOUGH_LAUNCHES && !check->saw_work;
}
