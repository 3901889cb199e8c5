#include "inject/kfd/records.h"

/* An event's kind is its type. */
enum kind {
    MEMORY_SPAN = GT_KFD_TYPE_END,
    QUEUE_SPAN,
    GAPS,
    KIND_COUNT
};

/* CUPTI's numbers and words, which puts both vendors in one report. */
enum counter {
    HTOD = 1,
    DTOH = 2,
    GPU_FAULT = 4,
    DTOD = 8,
    QUEUE_EVICTION = 100 /* CUPTI has none */
};

struct span {
    uint32_t kind, device_id;
    uint64_t start, end, address, value;
    uint32_t process_id, from_gpu_id, to_gpu_id, trigger;
    int32_t error;
    uint16_t counter_kind;
    uint8_t writes, migrated;
};

struct gaps {
    uint64_t kind, timestamp, unknown_lines, unmatched_starts, unmatched_ends;
};

/* clang-format off */
#define WORDS(...) \
    {(const struct gt_word[]){__VA_ARGS__}, GT_COUNT(((const struct gt_word[]){__VA_ARGS__}))}

static const struct gt_words counters = WORDS(
    {HTOD, "bytes_transfer_htod"}, {DTOH, "bytes_transfer_dtoh"}, {GPU_FAULT, "gpu_page_fault"},
    {DTOD, "bytes_transfer_dtod"});
static const struct gt_words queue_counters = WORDS({QUEUE_EVICTION, "queue_eviction"});
static const struct gt_words migration_triggers = WORDS(
    {0, "prefetch"}, {1, "gpu_fault"}, {2, "cpu_fault"}, {3, "ttm_eviction"});
static const struct gt_words eviction_triggers = WORDS(
    {0, "svm"}, {1, "userptr"}, {2, "ttm"}, {3, "suspend"}, {4, "criu_checkpoint"},
    {5, "criu_restore"});
static const struct gt_words unmap_triggers = WORDS(
    {0, "mmu_notify"}, {1, "mmu_notify_migrate"}, {2, "unmap_from_cpu"});
static const struct gt_words accesses = WORDS({0, "read"}, {1, "write"});
static const struct gt_words resolutions = WORDS({0, "updated"}, {1, "migrated"});

#define AS(text, member, ...) \
    {.name = text, .offset = offsetof(RECORD, member), .size = sizeof(((RECORD *)0)->member), \
     __VA_ARGS__}
#define NUMBER(member) AS(#member, member)
#define ROLE(member, of) AS(#member, member, .role = GT_ROLE_##of)
#define WORD(text, member, list, ...) \
    AS(text, member, .type = GT_TYPE_ENUM, .words = &(list), __VA_ARGS__)
#define TEXT(name) {name, offsetof(RECORD, text), 1, GT_TYPE_CHARS, .count = GT_KFD_MAX_LINE}
#define ADDRESS AS("address", address, .type = GT_TYPE_ADDRESS, .role = GT_ROLE_COUNTER)
#define LAYOUT(name, size, ...) \
    &(const struct gt_layout){name, size, GT_CATEGORY_OTHER, \
        GT_COUNT(((const struct gt_field[]){__VA_ARGS__})), (const struct gt_field[]){__VA_ARGS__}}

#define STAMP ROLE(timestamp, START), ROLE(device_id, LANE)
#define EVENT(type, name, ...) [GT_KFD_##type] = LAYOUT("kfd_" name, offsetof(RECORD, text), \
                                                        STAMP, __VA_ARGS__)
#define EVENT_WITH_TEXT(type, name, ...) [GT_KFD_##type] = LAYOUT("kfd_" name, sizeof(RECORD), \
                                                                  STAMP, __VA_ARGS__)
#define MIGRATION NUMBER(process_id), ADDRESS, NUMBER(bytes), NUMBER(from_gpu_id), \
    NUMBER(to_gpu_id), WORD("trigger", trigger, migration_triggers)
#define SPAN ROLE(start, START), ROLE(end, END), ROLE(device_id, LANE), NUMBER(process_id)
#define FOR_MIGRATIONS .selector = 1, .selected_by = 1 << HTOD | 1 << DTOH | 1 << DTOD
#define FOR_FAULTS .selector = 1, .selected_by = 1 << GPU_FAULT

static const struct gt_layout *const layouts[KIND_COUNT] = {
#define RECORD struct gt_kfd_event
    EVENT_WITH_TEXT(VM_FAULT, "vm_fault", NUMBER(process_id), TEXT("task")),
    EVENT(THROTTLE, "throttle", NUMBER(reasons), NUMBER(count)),
    EVENT_WITH_TEXT(BEFORE_RESET, "reset_start", AS("sequence", count), TEXT("cause")),
    EVENT_WITH_TEXT(AFTER_RESET, "reset_end", AS("sequence", count), TEXT("cause")),
    EVENT(MIGRATE_START, "migrate_start",
          MIGRATION, NUMBER(prefetch_gpu_id), NUMBER(preferred_gpu_id)),
    EVENT(MIGRATE_END, "migrate_end", MIGRATION, AS("error", error, .type = GT_TYPE_INT)),
    EVENT(FAULT_START, "fault_start",
          NUMBER(process_id), ADDRESS, NUMBER(gpu_id), WORD("access_type", writes, accesses)),
    EVENT(FAULT_END, "fault_end",
          NUMBER(process_id), ADDRESS, NUMBER(gpu_id), WORD("resolution", migrated, resolutions)),
    EVENT(QUEUE_EVICTION, "queue_evict",
          NUMBER(process_id), NUMBER(gpu_id), WORD("trigger", trigger, eviction_triggers)),
    EVENT(QUEUE_RESTORE, "queue_restore", NUMBER(process_id), NUMBER(gpu_id), NUMBER(rescheduled)),
    EVENT(UNMAP, "unmap", NUMBER(process_id), ADDRESS, NUMBER(bytes), NUMBER(gpu_id),
          WORD("trigger", trigger, unmap_triggers)),
    EVENT_WITH_TEXT(PROCESS_START, "process_start", NUMBER(process_id), TEXT("task")),
    EVENT_WITH_TEXT(PROCESS_END, "process_end", NUMBER(process_id), TEXT("task")),
    EVENT(DROPPED, "dropped", NUMBER(process_id), NUMBER(count)),
    EVENT_WITH_TEXT(UNKNOWN, "unknown", TEXT("line")),
#undef RECORD
#define RECORD struct span
    [MEMORY_SPAN] = LAYOUT("unified_memory_counter", sizeof(RECORD),
        WORD("counter_kind", counter_kind, counters), NUMBER(value), SPAN, ADDRESS,
        AS("from_gpu_id", from_gpu_id, FOR_MIGRATIONS), AS("to_gpu_id", to_gpu_id, FOR_MIGRATIONS),
        WORD("migration_cause", trigger, migration_triggers, FOR_MIGRATIONS),
        AS("error", error, .type = GT_TYPE_INT, FOR_MIGRATIONS),
        WORD("access_type", writes, accesses, FOR_FAULTS),
        WORD("resolution", migrated, resolutions, FOR_FAULTS)),
    [QUEUE_SPAN] = LAYOUT("queue_eviction", sizeof(RECORD),
        WORD("counter_kind", counter_kind, queue_counters), SPAN,
        WORD("trigger", trigger, eviction_triggers)),
#undef RECORD
#define RECORD struct gaps
    [GAPS] = LAYOUT("kfd_gaps", sizeof(RECORD), ROLE(timestamp, START),
        NUMBER(unknown_lines), NUMBER(unmatched_starts), NUMBER(unmatched_ends)),
#undef RECORD
};
/* clang-format on */

const struct gt_source gt_kfd_source = {layouts, KIND_COUNT};

static void put(struct gt_filler *filler, const void *record)
{
    gt_filler_begin(filler, gt_record_kind(record));
    gt_filler_end(filler, record);
}

void gt_kfd_put_event(struct gt_filler *filler, const struct gt_kfd_event *event)
{
    put(filler, event);
}

static enum counter direction_of(const struct gt_kfd_event *migration)
{
    if (!migration->from_gpu_id)
        return HTOD;
    return migration->to_gpu_id ? DTOD : DTOH;
}

void gt_kfd_put_span(struct gt_filler *filler, const struct gt_kfd_start *start,
                     const struct gt_kfd_event *end)
{
    struct span span = {
        .kind = start->type == GT_KFD_QUEUE_EVICTION ? QUEUE_SPAN : MEMORY_SPAN,
        .device_id = end->device_id,
        .start = start->timestamp,
        .end = end->timestamp,
        .address = end->address,
        .process_id = end->process_id,
        .from_gpu_id = end->from_gpu_id,
        .to_gpu_id = end->to_gpu_id,
        .trigger = start->trigger,
        .error = end->error,
        .writes = start->writes,
        .migrated = end->migrated,
    };
    if (start->type == GT_KFD_MIGRATE_START) {
        span.counter_kind = direction_of(end);
        span.value = end->error ? 0 : end->bytes;
    } else if (start->type == GT_KFD_FAULT_START) {
        span.counter_kind = GPU_FAULT;
        span.value = 1;
    } else {
        span.counter_kind = QUEUE_EVICTION;
    }
    put(filler, &span);
}

void gt_kfd_put_gaps(struct gt_filler *filler, const struct gt_kfd_gaps *gaps, uint64_t time)
{
    put(filler, &(struct gaps){GAPS, time, gaps->unknown_lines, gaps->unmatched_starts,
                               gaps->unmatched_ends});
}
