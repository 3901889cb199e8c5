#include "inject/perf/sample.h"

#define IDENTITY_FIELDS                                                            \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
    BRANCH_WORDS = sizeof(struct perf_branch_entry) / 8
};

static uint64_t take_number(struct gt_cursor *cursor, unsigned size)
{
    struct gt_view bytes = gt_cursor_take(cursor, size);
    return cursor->failed ? 0 : gt_load(bytes.data, size);
}

static uint64_t take_word(struct gt_cursor *cursor)
{
    return take_number(cursor, 8);
}

static void take_if(struct gt_cursor *cursor, uint64_t present, uint64_t *value)
{
    if (present)
        *value = take_word(cursor);
}

static struct gt_perf_words take_array(struct gt_cursor *cursor, uint64_t count, size_t words_each)
{
    /* No record has that many bytes, and the product cannot overflow. */
    struct gt_view bytes = gt_cursor_take(cursor, GT_MIN(count, UINT32_MAX) * words_each * 8);
    return (struct gt_perf_words){bytes.data, bytes.size / 8};
}

static void take_thread(struct gt_cursor *cursor, uint64_t type, struct gt_perf_sample *sample)
{
    if (!(type & PERF_SAMPLE_TID))
        return;
    sample->pid = (uint32_t)take_number(cursor, 4);
    sample->tid = (uint32_t)take_number(cursor, 4);
}

static void take_place(struct gt_cursor *cursor, uint64_t type, struct gt_perf_sample *sample)
{
    take_if(cursor, type & PERF_SAMPLE_ID, &sample->id);
    take_if(cursor, type & PERF_SAMPLE_STREAM_ID, &sample->stream_id);
    if (type & PERF_SAMPLE_CPU)
        sample->cpu = (uint32_t)take_word(cursor); /* the upper half is reserved */
}

static size_t words_per_counter(uint64_t format)
{
    return 1u + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

static void take_counter_tail(struct gt_cursor *cursor, uint64_t format,
                              struct gt_perf_counter *counter)
{
    take_if(cursor, format & PERF_FORMAT_ID, &counter->id);
    take_if(cursor, format & PERF_FORMAT_LOST, &counter->lost);
}

struct gt_perf_counter gt_perf_counter_at(const struct perf_event_attr *event,
                                          const struct gt_perf_reading *reading, size_t index)
{
    if (!(event->read_format & PERF_FORMAT_GROUP))
        return reading->first;
    size_t size = 8 * words_per_counter(event->read_format);
    struct gt_cursor cursor =
        gt_cursor_over((struct gt_view){reading->counters.data + index * size, size});
    struct gt_perf_counter counter = {take_word(&cursor)};
    take_counter_tail(&cursor, event->read_format, &counter);
    return counter;
}

static void take_reading(struct gt_cursor *cursor, const struct perf_event_attr *event,
                         struct gt_perf_reading *reading)
{
    uint64_t format = event->read_format, value_or_count = take_word(cursor);
    take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, &reading->time_enabled);
    take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, &reading->time_running);
    if (format & PERF_FORMAT_GROUP) {
        reading->counters = take_array(cursor, value_or_count, words_per_counter(format));
        reading->count = reading->counters.count / words_per_counter(format);
        if (reading->count)
            reading->first = gt_perf_counter_at(event, reading, 0);
    } else {
        reading->count = 1;
        reading->first.value = value_or_count;
        take_counter_tail(cursor, format, &reading->first);
    }
}

static void take_branches(struct gt_cursor *cursor, uint64_t options, bool has_index,
                          struct gt_perf_branches *branches)
{
    uint64_t count = take_word(cursor);
    take_if(cursor, has_index, &branches->hardware_index);
    branches->entries = take_array(cursor, count, BRANCH_WORDS);
    branches->count = branches->entries.count / BRANCH_WORDS;
    if (options & GT_PERF_BRANCH_COUNTERS)
        branches->counters = take_array(cursor, count, 1);
}

struct gt_perf_branch gt_perf_branch_at(const struct gt_perf_branches *branches, size_t index)
{
    struct perf_branch_entry entry;
    memcpy(&entry, branches->entries.data + index * sizeof(entry), sizeof(entry));
    return (struct gt_perf_branch){
        .from = entry.from,
        .to = entry.to,
        .counters = branches->counters.count ? gt_perf_word(branches->counters, index) : 0,
        .cycles = entry.cycles,
        .mispredicted = entry.mispred,
        .predicted = entry.predicted,
        .in_transaction = entry.in_tx,
        .aborted = entry.abort,
        .type = entry.type == PERF_BR_EXTEND_ABI ? PERF_BR_MAX + entry.new_type : entry.type,
        .speculation = entry.spec,
        .privilege = entry.priv,
    };
}

static void take_registers(struct gt_cursor *cursor, uint64_t mask,
                           struct gt_perf_registers *registers)
{
    registers->abi = take_word(cursor);
    if (registers->abi != PERF_SAMPLE_REGS_ABI_NONE)
        registers->values = take_array(cursor, (uint64_t)__builtin_popcountll(mask), 1);
}

static struct gt_view take_stack(struct gt_cursor *cursor)
{
    struct gt_view room = gt_cursor_take(cursor, take_word(cursor));
    uint64_t filled = room.size ? take_word(cursor) : 0;
    if (filled > room.size)
        gt_cursor_fail(cursor);
    return (struct gt_view){room.data, GT_MIN(filled, room.size)};
}

static void take_weight(struct gt_cursor *cursor, uint64_t type, struct gt_perf_sample *sample)
{
    if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
        sample->weight = take_number(cursor, 4);
        sample->weight2 = (uint16_t)take_number(cursor, 2);
        sample->weight3 = (uint16_t)take_number(cursor, 2);
    } else {
        take_if(cursor, type & PERF_SAMPLE_WEIGHT, &sample->weight);
    }
}

static struct gt_cursor open_record(struct gt_view record, struct gt_perf_sample *sample)
{
    struct gt_cursor cursor = gt_cursor_over(record);
    take_number(&cursor, 4);
    *sample = (struct gt_perf_sample){.misc = (uint16_t)take_number(&cursor, 2)};
    if (take_number(&cursor, 2) != record.size)
        gt_cursor_fail(&cursor);
    return cursor;
}

/* In the order that the kernel writes, which puts aux last, whatever its header says. */
static bool parse(const struct perf_event_attr *event, struct gt_view record, bool has_branch_index,
                  struct gt_perf_sample *sample)
{
    struct gt_cursor whole = open_record(record, sample), *cursor = &whole;
    uint64_t type = event->sample_type;
    take_if(cursor, type & PERF_SAMPLE_IDENTIFIER, &sample->id);
    take_if(cursor, type & PERF_SAMPLE_IP, &sample->ip);
    take_thread(cursor, type, sample);
    take_if(cursor, type & PERF_SAMPLE_TIME, &sample->time);
    take_if(cursor, type & PERF_SAMPLE_ADDR, &sample->address);
    take_place(cursor, type, sample);
    take_if(cursor, type & PERF_SAMPLE_PERIOD, &sample->period);
    if (type & PERF_SAMPLE_READ)
        take_reading(cursor, event, &sample->reading);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = take_array(cursor, take_word(cursor), 1);
    if (type & PERF_SAMPLE_RAW)
        sample->raw = gt_cursor_take(cursor, take_number(cursor, 4));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        take_branches(cursor, event->branch_sample_type, has_branch_index, &sample->branches);
    if (type & PERF_SAMPLE_REGS_USER)
        take_registers(cursor, event->sample_regs_user, &sample->user_registers);
    if (type & PERF_SAMPLE_STACK_USER)
        sample->user_stack = take_stack(cursor);
    take_weight(cursor, type, sample);
    take_if(cursor, type & PERF_SAMPLE_DATA_SRC, &sample->data_source);
    take_if(cursor, type & PERF_SAMPLE_TRANSACTION, &sample->transaction);
    if (type & PERF_SAMPLE_REGS_INTR)
        take_registers(cursor, event->sample_regs_intr, &sample->interrupt_registers);
    take_if(cursor, type & PERF_SAMPLE_PHYS_ADDR, &sample->physical_address);
    take_if(cursor, type & PERF_SAMPLE_CGROUP, &sample->cgroup);
    take_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE, &sample->data_page_size);
    take_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE, &sample->code_page_size);
    if (type & PERF_SAMPLE_AUX)
        sample->aux = gt_cursor_take(cursor, take_word(cursor));
    return !cursor->failed && !gt_cursor_more(cursor);
}

bool gt_perf_parse_sample(const struct perf_event_attr *event, struct gt_view record,
                          struct gt_perf_sample *sample)
{
    bool has_index = event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
    /* When the PMU gave it no branches, the kernel writes a count of 0 and leaves the index out. */
    return parse(event, record, has_index, sample) ||
           (has_index && parse(event, record, false, sample) && !sample->branches.count);
}

bool gt_perf_parse_other(const struct perf_event_attr *event, struct gt_view record,
                         struct gt_perf_sample *identity, struct gt_view *body)
{
    struct gt_cursor cursor = open_record(record, identity);
    uint64_t type = event->sample_id_all ? event->sample_type & IDENTITY_FIELDS : 0;
    size_t size = 8 * (size_t)__builtin_popcountll(type), left = (size_t)(cursor.end - cursor.at);
    *body = gt_cursor_take(&cursor, left - GT_MIN(size, left));
    take_thread(&cursor, type, identity);
    take_if(&cursor, type & PERF_SAMPLE_TIME, &identity->time);
    take_place(&cursor, type, identity);
    take_if(&cursor, type & PERF_SAMPLE_IDENTIFIER, &identity->id);
    return !cursor.failed;
}
