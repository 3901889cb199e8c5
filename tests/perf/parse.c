/* Reads a perf_event_attr and then that event's records from the standard input, and prints what
 * the parser makes of each as a line of JSON. Given a file's name, it also writes the samples to
 * that trace, as capture would with every field chosen. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "inject/perf/records.h"
#include "writer/base/units.h"

#define NUMBER(from, member) printf("\"" #member "\":%" PRIu64 ",", (uint64_t)(from).member)

static void print_bytes(const char *name, struct gt_view bytes)
{
    printf("\"%s\":\"", name);
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", bytes.data[i]);
    printf("\",");
}

static void print_words(const char *name, struct gt_perf_words words)
{
    printf("\"%s\":[", name);
    for (size_t i = 0; i < words.count; i++)
        printf("%s%" PRIu64, i ? "," : "", gt_perf_word(words, i));
    printf("],");
}

static void print_reading(const struct perf_event_attr *event, struct gt_perf_reading reading)
{
    NUMBER(reading, time_enabled);
    NUMBER(reading, time_running);
    printf("\"counters\":[");
    for (size_t i = 0; i < reading.count; i++) {
        struct gt_perf_counter counter = gt_perf_counter_at(event, &reading, i);
        printf("%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", i ? "," : "", counter.value, counter.id,
               counter.lost);
    }
    printf("],");
}

static void print_branches(struct gt_perf_branches branches)
{
    NUMBER(branches, hardware_index);
    printf("\"branches\":[");
    for (size_t i = 0; i < branches.count; i++) {
        struct gt_perf_branch branch = gt_perf_branch_at(&branches, i);
        printf("%s{", i ? "," : "");
        NUMBER(branch, from), NUMBER(branch, to), NUMBER(branch, counters);
        NUMBER(branch, cycles), NUMBER(branch, mispredicted), NUMBER(branch, predicted);
        NUMBER(branch, in_transaction), NUMBER(branch, aborted), NUMBER(branch, speculation);
        NUMBER(branch, privilege);
        printf("\"type\":%u}", branch.type);
    }
    printf("],");
}

static void print_sample(const struct perf_event_attr *event, struct gt_perf_sample sample)
{
    NUMBER(sample, id), NUMBER(sample, stream_id), NUMBER(sample, ip), NUMBER(sample, time);
    NUMBER(sample, address), NUMBER(sample, period), NUMBER(sample, pid), NUMBER(sample, tid);
    NUMBER(sample, cpu), NUMBER(sample, misc), NUMBER(sample, weight), NUMBER(sample, weight2);
    NUMBER(sample, weight3), NUMBER(sample, data_source), NUMBER(sample, transaction);
    NUMBER(sample, physical_address), NUMBER(sample, cgroup), NUMBER(sample, data_page_size);
    NUMBER(sample, code_page_size), NUMBER(sample, user_registers.abi);
    NUMBER(sample, interrupt_registers.abi);
    print_reading(event, sample.reading);
    print_branches(sample.branches);
    print_words("callchain", sample.callchain);
    print_words("user_registers", sample.user_registers.values);
    print_words("interrupt_registers", sample.interrupt_registers.values);
    print_bytes("raw", sample.raw);
    print_bytes("user_stack", sample.user_stack);
    print_bytes("aux", sample.aux);
}

static void ignore_file(const struct gt_file *)
{
}

int main(int argc, char **argv)
{
    static struct gt_cpu_records records;
    struct perf_event_attr event;
    struct perf_event_header header;
    struct gt_writer_options options = {.output = {.path = argv[1], .on_create = ignore_file},
                                        .buffer_size = GT_KIB(64),
                                        .memory_cap = GT_MIB(8),
                                        .flush_period = GT_SECOND};
    struct gt_writer *writer = argc > 1 ? gt_writer_start(&options) : NULL;
    gt_cpu_records_init(&records, writer, ~0u);
    if (fread(&event, PERF_ATTR_SIZE_VER7, 1, stdin) != 1)
        return 2;
    while (fread(&header, sizeof(header), 1, stdin) == 1 && header.size >= sizeof(header)) {
        /* Of the exact size, so that the address sanitizer sees any read beyond. */
        uint8_t *record = malloc(header.size);
        memcpy(record, &header, sizeof(header));
        size_t size = sizeof(header);
        size += fread(record + size, 1, header.size - size, stdin);
        struct gt_perf_sample sample;
        struct gt_view whole = {record, size}, body = {};
        bool is_sample = header.type == PERF_RECORD_SAMPLE;
        bool parsed = is_sample ? gt_perf_parse_sample(&event, whole, &sample)
                                : gt_perf_parse_other(&event, whole, &sample, &body);
        printf("{");
        if (parsed)
            print_sample(&event, sample);
        printf("\"type\":%u,\"parsed\":%s}\n", header.type, parsed ? "true" : "false");
        if (parsed && is_sample && writer)
            gt_put_cpu_sample(&records, &sample, (struct gt_view){(const uint8_t *)"", 1});
        free(record);
    }
    gt_filler_submit(&records.filler);
    return writer && !gt_writer_close(writer, GT_NEVER, &(struct gt_writer_totals){});
}
