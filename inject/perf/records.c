#include "inject/perf/records.h"

#include "inject/perf/event.h"

enum kind {
    SAMPLE = 1,
    BRANCH,
    SWITCH,
    THREAD,
    KIND_COUNT
};

/* A record ends after the last field that was chosen. */
struct sample {
    uint32_t kind, thread_id;
    uint64_t time, period;
    uint32_t cpu, in_kernel;
    uint64_t stack;
    uint64_t ip, address, event_id, event_stream_id;
    uint64_t count, time_enabled, time_running;
    uint64_t callchain, raw, stack_memory;
    uint64_t weight;
    uint32_t weight2, weight3;
    uint64_t data_source, transaction, physical_address, data_page_size, code_page_size, cgroup;
    uint64_t registers[GT_CPU_REGISTER_COUNT], interrupt_registers[GT_CPU_REGISTER_COUNT];
};

struct branch {
    uint32_t kind, thread_id;
    uint64_t time, from_address, to_address, counters;
    uint16_t age, cycles;
    uint8_t type, mispredicted, predicted, in_transaction, aborted, speculation, privilege;
    uint8_t padding[5];
};

struct context_switch {
    uint32_t kind, thread_id;
    uint64_t time;
    uint32_t cpu;
    uint16_t direction, preempted;
};

struct thread {
    uint32_t kind, thread_id;
    uint64_t name;
};

#define WHEN_AND_WHO(record)                               \
    {GT_MEMBER(record, time), .role = GT_ROLE_START},      \
    {                                                      \
        GT_MEMBER(record, thread_id), .role = GT_ROLE_LANE \
    }
#define WORDS(array)                                        \
    .type = GT_TYPE_ENUM, .words = &(const struct gt_words) \
    {                                                       \
        array, GT_COUNT(array)                              \
    }
#define MEMBER(member) GT_MEMBER(struct sample, member)
#define REGISTERS(member)                                                  \
    .name = #member, .offset = offsetof(struct sample, member), .size = 8, \
    .count = GT_CPU_REGISTER_COUNT

static const struct gt_field constant_sample_fields[] = {
    WHEN_AND_WHO(struct sample),
    {MEMBER(cpu)},
    {MEMBER(period)},
    {MEMBER(in_kernel)},
};

static const struct optional_field {
    unsigned chosen_by;
    struct gt_field field;
} optional_sample_fields[] = {
    {GT_CPU_STACK, {MEMBER(stack), .type = GT_TYPE_BLOB}},
    {GT_CPU_IP, {MEMBER(ip), .type = GT_TYPE_ADDRESS}},
    {GT_CPU_ADDRESS, {MEMBER(address), .type = GT_TYPE_ADDRESS}},
    {GT_CPU_IDS, {MEMBER(event_id)}},
    {GT_CPU_IDS, {MEMBER(event_stream_id)}},
    {GT_CPU_READ, {MEMBER(count), .role = GT_ROLE_COUNTER}},
    {GT_CPU_READ, {MEMBER(time_enabled), .role = GT_ROLE_COUNTER}},
    {GT_CPU_READ, {MEMBER(time_running), .role = GT_ROLE_COUNTER}},
    {GT_CPU_CALLCHAIN, {MEMBER(callchain), .type = GT_TYPE_BLOB}},
    {GT_CPU_RAW, {MEMBER(raw), .type = GT_TYPE_BLOB}},
    {GT_CPU_STACK_MEMORY, {MEMBER(stack_memory), .type = GT_TYPE_BLOB}},
    {GT_CPU_WEIGHT | GT_CPU_WEIGHTS, {MEMBER(weight)}},
    {GT_CPU_WEIGHTS, {MEMBER(weight2)}},
    {GT_CPU_WEIGHTS, {MEMBER(weight3)}},
    {GT_CPU_DATA_SOURCE, {MEMBER(data_source)}},
    {GT_CPU_TRANSACTION, {MEMBER(transaction)}},
    {GT_CPU_PHYSICAL_ADDRESS, {MEMBER(physical_address), .type = GT_TYPE_ADDRESS}},
    {GT_CPU_PAGE_SIZES, {MEMBER(data_page_size)}},
    {GT_CPU_PAGE_SIZES, {MEMBER(code_page_size)}},
    {GT_CPU_CGROUP, {MEMBER(cgroup)}},
    {GT_CPU_REGISTERS, {REGISTERS(registers)}},
    {GT_CPU_INTERRUPT_REGISTERS, {REGISTERS(interrupt_registers)}},
};

static const struct gt_word branch_types[] = {
    {PERF_BR_UNKNOWN, "unknown"},
    {PERF_BR_COND, "conditional"},
    {PERF_BR_UNCOND, "unconditional"},
    {PERF_BR_IND, "indirect"},
    {PERF_BR_CALL, "call"},
    {PERF_BR_IND_CALL, "indirect_call"},
    {PERF_BR_RET, "return"},
    {PERF_BR_SYSCALL, "system_call"},
    {PERF_BR_SYSRET, "system_return"},
    {PERF_BR_COND_CALL, "conditional_call"},
    {PERF_BR_COND_RET, "conditional_return"},
    {PERF_BR_ERET, "exception_return"},
    {PERF_BR_IRQ, "interrupt"},
    {PERF_BR_SERROR, "system_error"},
    {PERF_BR_NO_TX, "not_in_transaction"},
    {PERF_BR_MAX + PERF_BR_NEW_FAULT_ALGN, "alignment_fault"},
    {PERF_BR_MAX + PERF_BR_NEW_FAULT_DATA, "data_fault"},
    {PERF_BR_MAX + PERF_BR_NEW_FAULT_INST, "instruction_fault"},
};

static const struct gt_field branch_fields[] = {
    WHEN_AND_WHO(struct branch),
    {GT_MEMBER(struct branch, age)},
    {GT_MEMBER(struct branch, from_address), .type = GT_TYPE_ADDRESS},
    {GT_MEMBER(struct branch, to_address), .type = GT_TYPE_ADDRESS},
    {GT_MEMBER(struct branch, type), WORDS(branch_types)},
    {GT_MEMBER(struct branch, cycles)},
    {GT_MEMBER(struct branch, mispredicted)},
    {GT_MEMBER(struct branch, predicted)},
    {GT_MEMBER(struct branch, in_transaction)},
    {GT_MEMBER(struct branch, aborted)},
    {GT_MEMBER(struct branch, speculation)},
    {GT_MEMBER(struct branch, privilege)},
    {GT_MEMBER(struct branch, counters)},
};

static const struct gt_word directions[] = {{0, "in"}, {1, "out"}};

static const struct gt_field context_switch_fields[] = {
    WHEN_AND_WHO(struct context_switch),
    {GT_MEMBER(struct context_switch, cpu)},
    {GT_MEMBER(struct context_switch, direction), WORDS(directions)},
    {GT_MEMBER(struct context_switch, preempted)},
};

static const struct gt_field thread_fields[] = {
    {GT_MEMBER(struct thread, thread_id)},
    {GT_MEMBER(struct thread, name), .type = GT_TYPE_STRING},
};

#define LAYOUT(name, record, category) \
    {name, sizeof(struct record), GT_CATEGORY_##category, GT_FIELDS(record##_fields)}

static const struct gt_layout branch_layout = LAYOUT("cpu_branch", branch, OTHER);
static const struct gt_layout switch_layout = LAYOUT("context_switch", context_switch, OTHER);
static const struct gt_layout thread_layout = LAYOUT("cpu_thread", thread, DESCRIPTION);

static void add_sample_field(struct gt_cpu_records *records, const struct gt_field *field)
{
    struct gt_layout *layout = &records->sample_layout;
    records->sample_fields[layout->field_count++] = *field;
    layout->size =
        (uint16_t)GT_MAX(layout->size, (field->offset + gt_field_extent(field) + 7) & ~7u);
}

void gt_cpu_records_init(struct gt_cpu_records *records, struct gt_writer *writer, unsigned chosen)
{
    static_assert(GT_COUNT(constant_sample_fields) + GT_COUNT(optional_sample_fields) <=
                  GT_COUNT(records->sample_fields));
    *records = (struct gt_cpu_records){
        .filler = {writer, &records->source},
        .chosen = chosen,
        .sample_layout = {.name = "cpu_sample", .fields = records->sample_fields},
        .layouts = {[SAMPLE] = &records->sample_layout,
                    [BRANCH] = &branch_layout,
                    [SWITCH] = &switch_layout,
                    [THREAD] = &thread_layout},
        .source = {records->layouts, KIND_COUNT},
    };
    for (size_t i = 0; i < GT_COUNT(constant_sample_fields); i++)
        add_sample_field(records, &constant_sample_fields[i]);
    for (size_t i = 0; i < GT_COUNT(optional_sample_fields); i++)
        if (chosen & optional_sample_fields[i].chosen_by)
            add_sample_field(records, &optional_sample_fields[i].field);
}

static void put_branch(struct gt_cpu_records *records, const struct gt_perf_sample *sample,
                       uint16_t age)
{
    struct gt_perf_branch branch = gt_perf_branch_at(&sample->branches, age);
    gt_filler_begin(&records->filler, BRANCH);
    gt_filler_end(&records->filler, &(struct branch){.kind = BRANCH,
                                                     .thread_id = sample->tid,
                                                     .time = sample->time + records->clock_offset,
                                                     .from_address = branch.from,
                                                     .to_address = branch.to,
                                                     .counters = branch.counters,
                                                     .age = age,
                                                     .cycles = branch.cycles,
                                                     .type = branch.type,
                                                     .mispredicted = branch.mispredicted,
                                                     .predicted = branch.predicted,
                                                     .in_transaction = branch.in_transaction,
                                                     .aborted = branch.aborted,
                                                     .speculation = branch.speculation,
                                                     .privilege = branch.privilege});
}

static uint64_t blob_if(struct gt_cpu_records *records, enum gt_cpu_field field,
                        struct gt_view bytes)
{
    return records->chosen & field ? gt_filler_string(&records->filler, bytes) : 0;
}

static void copy_registers(uint64_t *into, struct gt_perf_words values)
{
    for (size_t i = 0; i < GT_MIN(values.count, GT_CPU_REGISTER_COUNT); i++)
        into[i] = gt_perf_word(values, i);
}

void gt_put_cpu_sample(struct gt_cpu_records *records, const struct gt_perf_sample *sample,
                       struct gt_view stack)
{
    struct sample record = {
        .kind = SAMPLE,
        .thread_id = sample->tid,
        .time = sample->time + records->clock_offset,
        .period = sample->period,
        .cpu = sample->cpu,
        .in_kernel = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .ip = sample->ip,
        .address = sample->address,
        .event_id = sample->id,
        .event_stream_id = sample->stream_id,
        .count = sample->reading.first.value,
        .time_enabled = sample->reading.time_enabled,
        .time_running = sample->reading.time_running,
        .weight = sample->weight,
        .weight2 = sample->weight2,
        .weight3 = sample->weight3,
        .data_source = sample->data_source,
        .transaction = sample->transaction,
        .physical_address = sample->physical_address,
        .data_page_size = sample->data_page_size,
        .code_page_size = sample->code_page_size,
        .cgroup = sample->cgroup,
    };
    /* Unwinding needs the registers and the stack's memory, which may hold secrets. */
    if (records->chosen & GT_CPU_REGISTERS)
        copy_registers(record.registers, sample->user_registers.values);
    copy_registers(record.interrupt_registers, sample->interrupt_registers.values);
    gt_filler_begin(&records->filler, SAMPLE);
    record.stack_memory = blob_if(records, GT_CPU_STACK_MEMORY, sample->user_stack);
    record.stack = blob_if(records, GT_CPU_STACK, stack);
    record.raw = blob_if(records, GT_CPU_RAW, sample->raw);
    record.callchain =
        blob_if(records, GT_CPU_CALLCHAIN,
                (struct gt_view){sample->callchain.data, 8 * sample->callchain.count});
    gt_filler_end(&records->filler, &record);
    for (size_t age = 0; age < sample->branches.count; age++)
        put_branch(records, sample, (uint16_t)age);
}

void gt_put_context_switch(struct gt_cpu_records *records, const struct gt_perf_sample *identity)
{
    struct context_switch record = {
        .kind = SWITCH,
        .thread_id = identity->tid,
        .time = identity->time + records->clock_offset,
        .cpu = identity->cpu,
        .direction = !!(identity->misc & PERF_RECORD_MISC_SWITCH_OUT),
        .preempted = !!(identity->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT),
    };
    gt_filler_begin(&records->filler, SWITCH);
    gt_filler_end(&records->filler, &record);
}

void gt_put_cpu_thread(struct gt_cpu_records *records, uint32_t thread_id, struct gt_view name)
{
    gt_filler_begin(&records->filler, THREAD);
    gt_filler_end(&records->filler,
                  &(struct thread){THREAD, thread_id, gt_filler_string(&records->filler, name)});
}
