/* The input is a GPU's event stream. It is read whole and in pieces, with the same result. What is
 * understood must read the same when printed as the kernel would, and every half must be counted.
 */
#include <inttypes.h>

#include "inject/kfd/lines.h"
#include "inject/kfd/pairing.h"
#include "tests/fuzz/fuzz.h"

constexpr uint32_t PAGE = 4096;

static struct gt_bytes read_events(const uint8_t *data, size_t size, size_t piece)
{
    struct gt_kfd_lines lines = {PAGE};
    struct gt_bytes events = {};
    for (size_t at = 0; at < size; at += piece) {
        struct gt_cursor bytes =
            gt_cursor_over((struct gt_view){data + at, GT_MIN(piece, size - at)});
        for (struct gt_kfd_event event; gt_kfd_next_event(&lines, &bytes, &event);)
            gt_bytes_put(&events, &event, sizeof(event));
    }
    return events;
}

/* False for the types that have no time. */
static bool print(struct gt_bytes *out, const struct gt_kfd_event *event)
{
    uint32_t type = event->type;
    gt_bytes_printf(out, "%x %" PRIu64 " -%u", type, event->timestamp, event->process_id);
    if (type == GT_KFD_MIGRATE_START || type == GT_KFD_MIGRATE_END || type == GT_KFD_UNMAP)
        gt_bytes_printf(out, " @%" PRIx64 "(%" PRIx64 ")", event->address / PAGE,
                        event->bytes / PAGE);
    if (type == GT_KFD_MIGRATE_START)
        gt_bytes_printf(out, " %x->%x %x:%x %u\n", event->from_gpu_id, event->to_gpu_id,
                        event->prefetch_gpu_id, event->preferred_gpu_id, event->trigger);
    else if (type == GT_KFD_MIGRATE_END)
        gt_bytes_printf(out, " %x->%x %u %d\n", event->from_gpu_id, event->to_gpu_id,
                        event->trigger, event->error);
    else if (type == GT_KFD_FAULT_START || type == GT_KFD_FAULT_END)
        gt_bytes_printf(out, " @%" PRIx64 "(%x) %c\n", event->address / PAGE, event->gpu_id,
                        type == GT_KFD_FAULT_START ? "RW"[event->writes] : "UM"[event->migrated]);
    else if (type == GT_KFD_QUEUE_EVICTION || type == GT_KFD_UNMAP)
        gt_bytes_printf(out, " %x %u\n", event->gpu_id, event->trigger);
    else if (type == GT_KFD_QUEUE_RESTORE)
        gt_bytes_printf(out, " %x%s\n", event->gpu_id, event->rescheduled ? " R" : "");
    else if (type == GT_KFD_DROPPED)
        gt_bytes_printf(out, " %" PRIu64 "\n", event->count);
    else
        return false;
    return true;
}

static void check_round_trip(const struct gt_kfd_event *event)
{
    struct gt_bytes line = {};
    /* A migration's end may have gained its error, and with that be too long. */
    if (print(&line, event) && line.size <= GT_KFD_MAX_LINE) {
        struct gt_bytes again = read_events(line.data, line.size, line.size);
        REQUIRE(again.size == sizeof(*event) && !memcmp(again.data, event, sizeof(*event)));
        gt_bytes_free(&again);
    }
    gt_bytes_free(&line);
}

static void check_pairs(const struct gt_kfd_event *events, size_t count)
{
    struct gt_kfd_pairing pairing = {};
    struct gt_kfd_start start;
    uint64_t starts = 0, ends = 0, spans = 0;
    for (const struct gt_kfd_event *event = events; count--; event++) {
        uint32_t type = event->type;
        starts += type == GT_KFD_MIGRATE_START || type == GT_KFD_FAULT_START ||
                  type == GT_KFD_QUEUE_EVICTION;
        ends += type == GT_KFD_MIGRATE_END || type == GT_KFD_FAULT_END ||
                (type == GT_KFD_QUEUE_RESTORE && !event->rescheduled);
        if (!gt_kfd_pair(&pairing, event, &start))
            continue;
        REQUIRE(start.type + 1 == type && start.timestamp <= event->timestamp);
        spans++;
    }
    gt_kfd_pairing_give_up(&pairing);
    REQUIRE(starts == spans + pairing.unmatched_starts && ends == spans + pairing.unmatched_ends);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gt_bytes whole = read_events(data, size, size);
    struct gt_bytes split = read_events(data, size, size % 13 + 1);
    const struct gt_kfd_event *events = GT_ITEMS(&whole, struct gt_kfd_event);
    size_t count = GT_ITEM_COUNT(&whole, *events), line_ends = 0;
    for (size_t i = 0; i < size; i++)
        line_ends += data[i] == '\n';
    REQUIRE(count == line_ends && whole.size == split.size);
    REQUIRE(!count || !memcmp(whole.data, split.data, whole.size));
    for (size_t i = 0; i < count; i++) {
        REQUIRE(events[i].type && events[i].type < GT_KFD_TYPE_END);
        check_round_trip(&events[i]);
    }
    check_pairs(events, count);
    gt_bytes_free(&whole);
    gt_bytes_free(&split);
    return 0;
}
