#include "inject/kfd/lines.h"

#include <stdckdint.h>

static bool skip(struct gt_cursor *line, char letter)
{
    bool found = gt_cursor_more(line) && *line->at == (uint8_t)letter;
    line->at += found;
    return found;
}

static void expect(struct gt_cursor *line, const char *text)
{
    for (; *text; text++)
        if (!skip(line, *text))
            gt_cursor_fail(line);
}

static unsigned digit_value(uint8_t letter)
{
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10u : 16;
}

static uint64_t number(struct gt_cursor *line, const char *before, unsigned base, uint64_t max)
{
    expect(line, before);
    const uint8_t *first = line->at;
    uint64_t value = 0;
    bool too_large = false;
    for (; gt_cursor_more(line) && digit_value(*line->at) < base; line->at++)
        too_large |= ckd_mul(&value, value, base) || ckd_add(&value, value, digit_value(*line->at));
    if (line->at == first || too_large || value > max)
        gt_cursor_fail(line);
    return value;
}

static uint32_t hex(struct gt_cursor *line, const char *before)
{
    return (uint32_t)number(line, before, 16, UINT32_MAX);
}

static uint32_t decimal(struct gt_cursor *line, const char *before)
{
    return (uint32_t)number(line, before, 10, UINT32_MAX);
}

static uint64_t pages(struct gt_cursor *line, const char *before, uint32_t page_size)
{
    return number(line, before, 16, UINT64_MAX / page_size) * page_size;
}

/* True for the first letter, false for the second. */
static bool either(struct gt_cursor *line, char first, char second)
{
    bool is_first = skip(line, first);
    if (!is_first && !skip(line, second))
        gt_cursor_fail(line);
    return is_first;
}

static void read_text(struct gt_cursor *line, struct gt_kfd_event *event)
{
    memcpy(event->text, line->at, (size_t)(line->end - line->at));
    line->at = line->end;
}

static void read_time_and_process(struct gt_cursor *line, struct gt_kfd_event *event)
{
    event->timestamp = number(line, " ", 10, INT64_MAX);
    event->process_id = decimal(line, " -");
}

static void read_range(struct gt_cursor *line, uint32_t page_size, struct gt_kfd_event *event)
{
    read_time_and_process(line, event);
    event->address = pages(line, " @", page_size);
    event->bytes = pages(line, "(", page_size);
    expect(line, ")");
}

static void read_migration(struct gt_cursor *line, uint32_t page_size, struct gt_kfd_event *event)
{
    read_range(line, page_size, event);
    event->from_gpu_id = hex(line, " ");
    event->to_gpu_id = hex(line, "->");
    if (event->type == GT_KFD_MIGRATE_START) {
        event->prefetch_gpu_id = hex(line, " ");
        event->preferred_gpu_id = hex(line, ":");
    }
    event->trigger = decimal(line, " ");
    if (event->type == GT_KFD_MIGRATE_END && skip(line, ' ')) {
        bool negative = skip(line, '-');
        int32_t magnitude = (int32_t)number(line, "", 10, INT32_MAX);
        event->error = negative && !line->failed ? -magnitude : magnitude;
    }
}

static void read_fault(struct gt_cursor *line, uint32_t page_size, struct gt_kfd_event *event)
{
    read_time_and_process(line, event);
    event->address = pages(line, " @", page_size);
    event->gpu_id = hex(line, "(");
    expect(line, ") ");
    if (event->type == GT_KFD_FAULT_START)
        event->writes = either(line, 'W', 'R');
    else
        event->migrated = either(line, 'M', 'U');
}

static void read_queue(struct gt_cursor *line, struct gt_kfd_event *event)
{
    read_time_and_process(line, event);
    event->gpu_id = hex(line, " ");
    if (event->type == GT_KFD_QUEUE_EVICTION)
        event->trigger = decimal(line, " ");
    /* A restore that did happen ends with nothing, a NUL or a zero, by the kernel's age. */
    else if (skip(line, ' ') && !skip(line, '\0'))
        event->rescheduled = either(line, 'R', '0');
}

static bool read_dropped(struct gt_cursor *line, struct gt_kfd_event *event)
{
    struct gt_cursor rest = *line;
    struct gt_kfd_event dropped = {GT_KFD_DROPPED};
    read_time_and_process(&rest, &dropped);
    dropped.count = decimal(&rest, " ");
    if (rest.failed || gt_cursor_more(&rest))
        return false;
    *line = rest;
    *event = dropped;
    return true;
}

static void read_body(struct gt_cursor *line, uint32_t page_size, struct gt_kfd_event *event)
{
    switch (event->type) {
    case GT_KFD_VM_FAULT:
        event->process_id = hex(line, " ");
        expect(line, ":");
        read_text(line, event);
        break;
    case GT_KFD_THROTTLE:
        event->reasons = number(line, " ", 16, UINT64_MAX);
        event->count = number(line, ":", 16, UINT64_MAX);
        break;
    case GT_KFD_BEFORE_RESET:
    case GT_KFD_AFTER_RESET:
        event->count = hex(line, " ");
        if (skip(line, ' '))
            read_text(line, event);
        break;
    case GT_KFD_MIGRATE_START:
    case GT_KFD_MIGRATE_END:
        read_migration(line, page_size, event);
        break;
    case GT_KFD_FAULT_START:
    case GT_KFD_FAULT_END:
        read_fault(line, page_size, event);
        break;
    case GT_KFD_QUEUE_EVICTION:
    case GT_KFD_QUEUE_RESTORE:
        read_queue(line, event);
        break;
    case GT_KFD_UNMAP:
        read_range(line, page_size, event);
        event->gpu_id = hex(line, " ");
        event->trigger = decimal(line, " ");
        break;
    case GT_KFD_PROCESS_START:
    case GT_KFD_PROCESS_END:
        /* For a while, the number of a process's start was that of dropped events. */
        if (event->type == GT_KFD_PROCESS_START && read_dropped(line, event))
            break;
        event->process_id = hex(line, " ");
        expect(line, " ");
        read_text(line, event);
        break;
    default:
        if (event->type != GT_KFD_DROPPED || !read_dropped(line, event))
            gt_cursor_fail(line);
    }
}

static void parse(const struct gt_kfd_lines *lines, struct gt_kfd_event *event)
{
    struct gt_view text = {lines->line, GT_MIN(lines->size, sizeof(lines->line))};
    struct gt_cursor line = gt_cursor_over(text);
    *event = (struct gt_kfd_event){hex(&line, "")};
    read_body(&line, lines->page_size, event);
    if (line.failed || gt_cursor_more(&line) || lines->size > text.size) {
        *event = (struct gt_kfd_event){GT_KFD_UNKNOWN};
        memcpy(event->text, text.data, text.size);
    }
}

bool gt_kfd_next_event(struct gt_kfd_lines *lines, struct gt_cursor *bytes,
                       struct gt_kfd_event *event)
{
    while (gt_cursor_more(bytes)) {
        uint8_t byte = *bytes->at++;
        if (byte == '\n') {
            parse(lines, event);
            lines->size = 0;
            return true;
        }
        if (lines->size < sizeof(lines->line))
            lines->line[lines->size] = byte;
        lines->size++;
    }
    return false;
}
