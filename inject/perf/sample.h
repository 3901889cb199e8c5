/* Parses the records of a perf event, for any choice of fields. Input is not trusted. */
#pragma once

#include <linux/perf_event.h>

#include "writer/base/bytes.h"

/* PERF_SAMPLE_BRANCH_COUNTERS, which headers before Linux 6.8 lack. */
#define GT_PERF_BRANCH_COUNTERS (1u << 19)

/* An array of 64-bit words inside the record. */
struct gt_perf_words {
    const uint8_t *data;
    size_t count;
};

struct gt_perf_registers {
    uint64_t abi;                /* PERF_SAMPLE_REGS_ABI_NONE if there are no values */
    struct gt_perf_words values; /* one for each bit of the event's mask, lowest first */
};

struct gt_perf_counter {
    uint64_t value, id, lost;
};

struct gt_perf_reading {
    uint64_t time_enabled, time_running;
    size_t count;                  /* of counters: 1, unless the event leads a group */
    struct gt_perf_counter first;  /* the event's own */
    struct gt_perf_words counters; /* for gt_perf_counter_at */
};

struct gt_perf_branch {
    uint64_t from, to;
    uint64_t counters; /* packed as the PMU's branch_counter_width says */
    uint16_t cycles;
    uint8_t mispredicted, predicted, in_transaction, aborted;
    uint8_t type; /* PERF_BR_*, or PERF_BR_MAX + PERF_BR_NEW_* */
    uint8_t speculation, privilege;
};

struct gt_perf_branches {
    size_t count;
    uint64_t hardware_index;
    struct gt_perf_words entries, counters; /* for gt_perf_branch_at */
};

/* What the event does not sample is zero. Views point into the record. */
struct gt_perf_sample {
    uint64_t id, stream_id;
    uint64_t ip, time, address, period;
    uint32_t pid, tid, cpu;
    uint16_t misc;
    struct gt_perf_reading reading;
    struct gt_perf_words callchain; /* addresses, and PERF_CONTEXT_* marks between them */
    struct gt_view raw;
    struct gt_perf_branches branches;
    struct gt_perf_registers user_registers, interrupt_registers;
    struct gt_view user_stack; /* the part that was filled, from the stack pointer up */
    uint64_t weight;           /* of the form with three parts, the first */
    uint16_t weight2, weight3;
    uint64_t data_source, transaction, physical_address;
    uint64_t cgroup, data_page_size, code_page_size;
    struct gt_view aux;
};

static inline uint64_t gt_perf_word(struct gt_perf_words words, size_t index)
{
    return gt_load(words.data + 8 * index, 8);
}

/* `record` is a whole PERF_RECORD_SAMPLE. False unless its fields fill it exactly. */
bool gt_perf_parse_sample(const struct perf_event_attr *event, struct gt_view record,
                          struct gt_perf_sample *sample);
/* For any other record of an event with `sample_id_all`: reads who, where and when from its end,
 * and sets `body` to what lies between that and the header. */
bool gt_perf_parse_other(const struct perf_event_attr *event, struct gt_view record,
                         struct gt_perf_sample *identity, struct gt_view *body);

struct gt_perf_counter gt_perf_counter_at(const struct perf_event_attr *event,
                                          const struct gt_perf_reading *reading, size_t index);
/* The newest branch is the first. */
struct gt_perf_branch gt_perf_branch_at(const struct gt_perf_branches *branches, size_t index);
