/* The functions that a program's NVTX calls reach. They leave errno alone, and an annotation takes
 * no lock unless its name is a ticket (names.h). */
#include <errno.h>
#include <stdlib.h>

#include "inject/nvtx/collector.h"
#include "inject/nvtx/nvtx.h"
#include "inject/nvtx/trigger.h"
#include "inject/window.h"

/* So that each entry point keeps only the branches that its arguments leave possible. */
#define SPECIALISED [[gnu::always_inline]] static inline

typedef const struct gt_nvtx_name *handle;
typedef const struct gt_nvtx_attributes *attributes;

#define NARROW(text) \
    &(struct gt_nvtx_attributes){.message_type = GT_NVTX_MESSAGE_TYPE_ASCII, .message = (text)}
#define WIDE(text) \
    &(struct gt_nvtx_attributes){.message_type = GT_NVTX_MESSAGE_TYPE_UNICODE, .message = (text)}

static atomic_bool attached;

static struct gt_view narrow_text(const char *text)
{
    return (struct gt_view){(const uint8_t *)(text ? text : ""),
                            text ? strnlen(text, GT_MAX_STRING_BYTES) : 0};
}

static struct gt_view wide_text(struct gt_bytes *room, const wchar_t *text)
{
    int saved_errno = errno;
    gt_bytes_clear(room);
    if (text)
        gt_nvtx_put_wide(room, text);
    errno = saved_errno;
    return room->size ? gt_view_of(room) : narrow_text(NULL);
}

static struct gt_view ticket_text(struct gt_bytes *room, const void *ticket)
{
    int saved_errno = errno;
    struct gt_view text = gt_nvtx_redeem(ticket, room);
    errno = saved_errno;
    return text;
}

SPECIALISED struct gt_nvtx_details details_of(struct gt_nvtx_thread *thread, handle domain,
                                              attributes given)
{
    struct gt_nvtx_details details = {.domain = domain};
    if (!given)
        return details;
    details.category = given->category;
    details.color = given->color_type == GT_NVTX_COLOR_ARGB ? given->color : 0;
    if (given->payload_type > 0 && given->payload_type <= GT_NVTX_PAYLOAD_TYPE_FLOAT) {
        details.payload_type = (uint8_t)given->payload_type;
        details.payload = given->payload;
    }
    struct gt_view text = {0};
    if (!given->message)
        return details;
    bool registered = given->message_type == GT_NVTX_MESSAGE_TYPE_REGISTERED;
    bool lasting = registered && !gt_nvtx_is_ticket(given->message);
    if (lasting)
        text = ((handle)given->message)->text;
    else if (registered)
        text = ticket_text(&thread->name, given->message);
    else if (given->message_type == GT_NVTX_MESSAGE_TYPE_ASCII)
        text = narrow_text(given->message);
    else if (given->message_type == GT_NVTX_MESSAGE_TYPE_UNICODE)
        text = wide_text(&thread->name, given->message);
    details.text = text.data;
    details.text_size = (uint32_t)text.size;
    if (text.data && !lasting)
        details.text_place = GT_NVTX_TEXT_COPIED;
    return details;
}

static const uint8_t *copy_long_text(const uint8_t *text, size_t size)
{
    int saved_errno = errno;
    uint8_t *copy = malloc(size);
    errno = saved_errno;
    return copy ? memcpy(copy, text, size) : NULL;
}

SPECIALISED void write_annotation(struct gt_nvtx_thread *thread, struct gt_nvtx_event event,
                                  struct gt_nvtx_details details)
{
    /* A long name takes up room too, which bounds how many can wait for the collector. */
    uint32_t room = details.text_place == GT_NVTX_TEXT_COPIED ? details.text_size : 0;
    if (GT_UNLIKELY(room > GT_NVTX_MAX_COPIED)) {
        room = GT_NVTX_MAX_COPIED;
        details.text_place = GT_NVTX_TEXT_OWNED;
        if (!(details.text = copy_long_text(details.text, details.text_size))) {
            gt_nvtx_collector_count_loss();
            return;
        }
    }
    event.size = sizeof(struct gt_nvtx_annotation) + (room + 7) / 8 * 8;
    struct gt_nvtx_annotation *annotation = gt_nvtx_reserve(thread, event.size);
    if (details.text_place == GT_NVTX_TEXT_COPIED)
        details.text = memcpy(annotation + 1, details.text, details.text_size);
    annotation->details = details;
    annotation->event = event;
    annotation->event.time = gt_clock(CLOCK_REALTIME); /* last, so that our time is not in it */
    gt_nvtx_commit(thread, event.size);
}

/* True if this is the range that opens and closes windows. */
SPECIALISED bool annotate(struct gt_nvtx_thread *thread, enum gt_nvtx_event_type type, uint64_t id,
                          handle domain, attributes given)
{
    bool may_trigger = type == GT_NVTX_BEGIN && gt_nvtx_has_trigger;
    if (!gt_nvtx_window() && !may_trigger)
        return false;
    struct gt_nvtx_details details = details_of(thread, domain, given);
    bool triggers = false;
    if (GT_UNLIKELY(may_trigger)) {
        struct gt_nvtx_details copy = details; /* so that `details` can stay in registers */
        triggers = gt_nvtx_trigger_begin(&copy, id);
    }
    uint16_t window = gt_nvtx_window();
    if (window)
        write_annotation(thread, (struct gt_nvtx_event){0, window, type, .id = id}, details);
    return triggers;
}

SPECIALISED void write_end(struct gt_nvtx_thread *thread, uint64_t id)
{
    uint16_t window = gt_nvtx_window();
    if (!window)
        return;
    uint64_t now = gt_clock(CLOCK_REALTIME);
    struct gt_nvtx_event *event = gt_nvtx_reserve(thread, sizeof(*event));
    *event = (struct gt_nvtx_event){sizeof(*event), window, GT_NVTX_END, now, id};
    gt_nvtx_commit(thread, sizeof(*event));
}

SPECIALISED struct gt_nvtx_thread *enter(void)
{
    if (gt_nvtx_is_idle())
        return NULL;
    struct gt_nvtx_thread *thread = gt_nvtx_this_thread();
    if (GT_UNLIKELY(!thread || thread->busy))
        return NULL;
    thread->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

SPECIALISED void leave(struct gt_nvtx_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (thread)
        thread->busy = false;
}

/* Push and pop return the range's depth from 0, or a negative number: while idle, the one
 * that they return untraced. */
SPECIALISED int push(handle domain, attributes given)
{
    struct gt_nvtx_thread *thread = enter();
    if (!thread)
        return GT_NVTX_NO_PUSH_POP_TRACKING;
    struct gt_nvtx_stack *stack = gt_nvtx_stack(thread, domain);
    int level = stack ? (int)stack->depth++ : -1;
    if (stack && annotate(thread, GT_NVTX_BEGIN, stack->base_id + stack->depth, domain, given))
        stack->trigger_depth = stack->depth;
    leave(thread);
    return level;
}

SPECIALISED int pop(handle domain)
{
    struct gt_nvtx_thread *thread = enter();
    if (!thread)
        return GT_NVTX_NO_PUSH_POP_TRACKING;
    struct gt_nvtx_stack *stack = gt_nvtx_stack(thread, domain);
    int level = -1;
    if (stack && stack->depth) {
        write_end(thread, stack->base_id + stack->depth);
        if (GT_UNLIKELY(stack->trigger_depth == stack->depth)) {
            stack->trigger_depth = 0;
            gt_nvtx_trigger_end(stack->base_id + stack->depth);
        }
        level = (int)--stack->depth;
    }
    leave(thread);
    return level;
}

static int on_DomainRangePushEx(handle domain, attributes given)
{
    return push(domain, given);
}

static int on_RangePushEx(attributes given)
{
    return on_DomainRangePushEx(NULL, given);
}

static int on_RangePushA(const char *text)
{
    return push(NULL, NARROW(text));
}

static int on_RangePushW(const wchar_t *text)
{
    return on_DomainRangePushEx(NULL, WIDE(text));
}

static int on_DomainRangePop(handle domain)
{
    return pop(domain);
}

static int on_RangePop(void)
{
    return pop(NULL);
}

static uint64_t on_DomainRangeStartEx(handle domain, attributes given)
{
    struct gt_nvtx_thread *thread = enter();
    uint64_t id = thread ? gt_nvtx_new_range_id(thread) : 0;
    if (thread)
        annotate(thread, GT_NVTX_BEGIN, id, domain, given);
    leave(thread);
    return id;
}

static uint64_t on_RangeStartEx(attributes given)
{
    return on_DomainRangeStartEx(NULL, given);
}

static uint64_t on_RangeStartA(const char *text)
{
    return on_DomainRangeStartEx(NULL, NARROW(text));
}

static uint64_t on_RangeStartW(const wchar_t *text)
{
    return on_DomainRangeStartEx(NULL, WIDE(text));
}

static void on_RangeEnd(uint64_t id)
{
    struct gt_nvtx_thread *thread = id & GT_NVTX_START_END ? enter() : NULL;
    if (thread)
        write_end(thread, id);
    if (thread && gt_nvtx_has_trigger)
        gt_nvtx_trigger_end(id);
    leave(thread);
}

static void on_DomainRangeEnd(handle domain, uint64_t id)
{
    on_RangeEnd(id);
}

/* Either half of a range may be one of these and the other a core call, so they must be followed
 * even though their payloads are not read. */
static int on_RangePushPayload(handle domain, const void *payloads, size_t count)
{
    return on_DomainRangePushEx(domain, NULL);
}

static int on_RangePopPayload(handle domain, const void *payloads, size_t count)
{
    return on_DomainRangePop(domain);
}

static uint64_t on_RangeStartPayload(handle domain, const void *payloads, size_t count)
{
    return on_DomainRangeStartEx(domain, NULL);
}

static void on_RangeEndPayload(handle domain, uint64_t id, const void *payloads, size_t count)
{
    on_RangeEnd(id);
}

static void on_DomainMarkEx(handle domain, attributes given)
{
    struct gt_nvtx_thread *thread = enter();
    if (thread)
        annotate(thread, GT_NVTX_MARK, 0, domain, given);
    leave(thread);
}

static void on_MarkEx(attributes given)
{
    on_DomainMarkEx(NULL, given);
}

static void on_MarkA(const char *text)
{
    on_DomainMarkEx(NULL, NARROW(text));
}

static void on_MarkW(const wchar_t *text)
{
    on_DomainMarkEx(NULL, WIDE(text));
}

/* The calls that give names are rare, and may lock and allocate. */
enum naming {
    DOMAIN,
    STRING,
    CATEGORY,
    THREAD
};

static const void *give_name(enum naming what, handle domain, uint32_t number, const char *narrow,
                             const wchar_t *wide)
{
    int saved_errno = errno;
    /* An annotation from a signal handler or malloc must not wait for a lock that we hold. */
    struct gt_nvtx_thread *thread = pthread_getspecific(gt_nvtx_thread_key);
    bool was_busy = thread && thread->busy;
    if (thread)
        thread->busy = true;
    struct gt_bytes room = {0};
    struct gt_view text = wide ? wide_text(&room, wide) : narrow_text(narrow);
    const void *name = NULL;
    if (what == DOMAIN && (narrow || wide))
        name = gt_nvtx_domain(text);
    else if (what == STRING)
        name = gt_nvtx_register(text);
    else if (what == CATEGORY)
        gt_nvtx_name_category(domain, number, text);
    else if (what == THREAD)
        gt_nvtx_name_thread(number, text);
    gt_bytes_free(&room);
    if (!was_busy)
        leave(thread);
    /* Naming a thread may be a GPU program's only NVTX call, so it starts the collector. */
    if (what == THREAD)
        gt_nvtx_this_thread();
    errno = saved_errno;
    return name;
}

static handle on_DomainCreateA(const char *text)
{
    return give_name(DOMAIN, NULL, 0, text, NULL);
}

static handle on_DomainCreateW(const wchar_t *text)
{
    return give_name(DOMAIN, NULL, 0, NULL, text);
}

static const void *on_DomainRegisterStringA(handle domain, const char *text)
{
    return give_name(STRING, domain, 0, text, NULL);
}

static const void *on_DomainRegisterStringW(handle domain, const wchar_t *text)
{
    return give_name(STRING, domain, 0, NULL, text);
}

static void on_DomainNameCategoryA(handle domain, uint32_t category, const char *text)
{
    give_name(CATEGORY, domain, category, text, NULL);
}

static void on_DomainNameCategoryW(handle domain, uint32_t category, const wchar_t *text)
{
    give_name(CATEGORY, domain, category, NULL, text);
}

static void on_NameCategoryA(uint32_t category, const char *text)
{
    give_name(CATEGORY, NULL, category, text, NULL);
}

static void on_NameCategoryW(uint32_t category, const wchar_t *text)
{
    give_name(CATEGORY, NULL, category, NULL, text);
}

static void on_NameOsThreadA(uint32_t thread_id, const char *text)
{
    give_name(THREAD, NULL, thread_id, text, NULL);
}

static void on_NameOsThreadW(uint32_t thread_id, const wchar_t *text)
{
    give_name(THREAD, NULL, thread_id, NULL, text);
}

static void prepare(void)
{
    gt_nvtx_names_guard_fork();
    attached = gt_nvtx_threads_init();
}

bool gt_nvtx_prepare(const struct gt_session *session)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!session->kinds.nvtx && gt_window_trigger(&session->settings) != GT_TRIGGER_RANGE)
        return false;
    pthread_once(&once, prepare);
    return attached;
}

bool gt_nvtx_attach(const struct gt_session *session, gt_nvtx_get_table *get_table)
{
    static const struct {
        int module;
        unsigned number;
        gt_nvtx_function *function;
    } calls[] = {
#define ENTRY(module, name, number) \
    {GT_NVTX_CB_MODULE_##module, number, (gt_nvtx_function *)on_##name},
        GT_NVTX_CALLS(ENTRY)
#undef ENTRY
    };
    const struct gt_nvtx_callbacks *callbacks = get_table(GT_NVTX_ETID_CALLBACKS);
    if (!callbacks || callbacks->size < sizeof(*callbacks) || !gt_nvtx_prepare(session))
        return false;
    for (size_t i = 0; i < GT_COUNT(calls); i++) {
        gt_nvtx_function ***places = NULL;
        unsigned last = 0;
        if (callbacks->get_module(calls[i].module, &places, &last) && calls[i].number <= last &&
            places[calls[i].number])
            *places[calls[i].number] = calls[i].function;
    }
    return attached;
}

bool gt_nvtx_attach_extension(const struct gt_nvtx_extension *extension)
{
    if (!attached || extension->module != GT_NVTX_EXT_PAYLOAD_MODULEID || !extension->segment_count)
        return attached;
    const struct gt_nvtx_segment *segment = extension->segments;
#define FILL(name, slot)              \
    if ((slot) < segment->slot_count) \
        segment->slots[slot] = (intptr_t)on_##name;
    GT_NVTX_PAYLOAD_CALLS(FILL)
#undef FILL
    return true;
}

/* NVTX's own ids count up from zero, and never come this far. */
static uint64_t foreign_id(uint64_t id)
{
    return id | GT_NVTX_START_END | GT_NVTX_START_END >> 1;
}

static void on_foreign_start(uint64_t id, const char *text)
{
    struct gt_nvtx_thread *thread = enter();
    if (thread)
        annotate(thread, GT_NVTX_BEGIN, foreign_id(id), NULL, NARROW(text));
    leave(thread);
}

static void on_foreign_end(uint64_t id)
{
    on_RangeEnd(foreign_id(id));
}

const struct gt_annotator gt_nvtx_annotator = {on_MarkA,         on_RangePushA,  on_RangePop,
                                               on_foreign_start, on_foreign_end, on_NameOsThreadA};

void gt_nvtx_after_fork(void)
{
    if (!attached)
        return;
    gt_nvtx_thread_after_fork();
    gt_nvtx_collector_after_fork();
    gt_nvtx_forget_thread_names();
}
