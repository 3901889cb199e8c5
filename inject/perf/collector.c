#include "inject/perf/collector.h"

#include <errno.h>
#include <stdio.h>

#include "inject/stacks/modules.h"
#include "inject/window.h"
#include "writer/base/process.h"
#include "writer/base/units.h"

/* A shell or a launcher must not take the trace's name from the program that it starts. */
constexpr uint64_t CPU_TIME_WORTH_A_FILE = 50 * GT_MILLISECOND;
constexpr uint32_t MAX_NAMED_THREADS = 1 << 14;

bool gt_cpu_collector_open(struct gt_cpu_collector *self, struct gt_session *session,
                           const struct gt_cpu_event *event)
{
    self->session = session;
    gt_cpu_records_init(&self->records, session->writer, event->fields);
    self->unwinder = gt_sample_unwinder_create(session);
    self->rings.error = ENOMEM;
    return self->unwinder && gt_rings_open(&self->rings, &event->attributes);
}

static struct gt_notebook *notebook_of(const struct gt_cpu_collector *self)
{
    return gt_writer_notebook(self->session->writer);
}

/* The two clocks run together, except when the system's is set or the machine sleeps. */
static void follow_clock(uint64_t *offset)
{
    constexpr uint64_t TOLERANCE = 2 * GT_MICROSECOND;
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t before = gt_now(), realtime = gt_clock(CLOCK_REALTIME), doubt = gt_now() - before;
        if (realtime - *offset - before + TOLERANCE > doubt + 2 * TOLERANCE || attempt)
            *offset = realtime - before - doubt / 2;
        else
            return;
        if (doubt <= TOLERANCE)
            return;
    }
}

/* True the first time in each file. */
static bool meets_thread(struct gt_cpu_collector *self, uint32_t thread_id)
{
    bool added = false;
    if (gt_string_list_count(&self->named_threads.list) == MAX_NAMED_THREADS)
        gt_string_set_clear(&self->named_threads);
    gt_string_set_add(&self->named_threads, &thread_id, sizeof(thread_id), &added);
    return added;
}

static void put_present_name(struct gt_cpu_collector *self, uint32_t thread_id)
{
    char path[64], name[64];
    snprintf(path, sizeof(path), "/proc/self/task/%u/comm", thread_id);
    size_t size = gt_read_small_file(path, name, sizeof(name));
    if (size)
        gt_put_cpu_thread(&self->records, thread_id, (struct gt_view){(uint8_t *)name, size - 1});
}

/* Our threads inherit the events like any other, and before Linux 5.13 so do forked children. */
static bool is_programs(const struct gt_cpu_collector *self, uint32_t pid, uint32_t thread_id)
{
    return (pid_t)pid == self->session->owner && !gt_thread_is_ours((pid_t)thread_id);
}

static void on_rename(struct gt_cpu_collector *self, struct gt_view body)
{
    if (body.size < 8)
        return;
    uint32_t pid = (uint32_t)gt_load(body.data, 4), thread_id = (uint32_t)gt_load(body.data + 4, 4);
    struct gt_view name = {body.data + 8, strnlen((const char *)body.data + 8, body.size - 8)};
    if (is_programs(self, pid, thread_id))
        gt_put_cpu_thread(&self->records, thread_id, name);
}

static void on_sample(struct gt_cpu_collector *self, const struct gt_perf_sample *sample)
{
    gt_bytes_clear(&self->stack);
    if (self->records.chosen & GT_CPU_STACK)
        gt_unwind_sample(self->unwinder, sample, &self->stack);
    if (self->stack.failed)
        gt_notebook_loss(notebook_of(self), GT_LOSS_MEMORY, 1);
    else
        gt_put_cpu_sample(&self->records, sample, gt_view_of(&self->stack));
}

/* The kernel has two ways to tell of the same losses, and either may be behind. */
static void count_losses(struct gt_cpu_collector *self, uint64_t total)
{
    if (total > self->lost_counted)
        gt_notebook_loss(notebook_of(self), GT_LOSS_SOURCE, total - self->lost_counted);
    self->lost_counted = GT_MAX(self->lost_counted, total);
}

static void on_activity(struct gt_cpu_collector *self, const struct gt_ring_record *record)
{
    const struct gt_perf_sample *sample = &record->sample;
    if (!is_programs(self, sample->pid, sample->tid))
        return;
    if (meets_thread(self, sample->tid))
        put_present_name(self, sample->tid);
    if (record->type == PERF_RECORD_SAMPLE)
        on_sample(self, sample);
    else
        gt_put_context_switch(&self->records, sample);
}

static void on_record(void *context, const struct gt_ring_record *record)
{
    struct gt_cpu_collector *self = context;
    uint32_t type = record->type;
    if (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH) {
        on_activity(self, record);
    } else if (type == PERF_RECORD_COMM) {
        on_rename(self, record->body);
    } else if (type == PERF_RECORD_LOST && record->body.size >= 16) {
        self->lost_as_told += gt_load(record->body.data + 8, 8);
        count_losses(self, self->lost_as_told);
    } else if (type == PERF_RECORD_LOST_SAMPLES && record->body.size >= 8) {
        gt_notebook_loss(notebook_of(self), GT_LOSS_SOURCE, gt_load(record->body.data, 8));
    } else if (type == PERF_RECORD_THROTTLE && !self->was_throttled) {
        self->was_throttled = true;
        gt_notebook_warning(notebook_of(self), "the kernel throttled CPU sampling, so there are "
                                               "fewer samples than GTRACE_CPU_HZ asks for");
    } else if (!type) {
        gt_notebook_loss(notebook_of(self), GT_LOSS_UNREADABLE, 1);
    }
}

static void on_mapping(void *context, const struct gt_ring_record *record)
{
    const struct gt_cpu_collector *self = context;
    if (record->body.size >= 24 && (pid_t)record->sample.pid == self->session->owner)
        gt_sample_unwinder_note_mapping(self->unwinder, gt_load(record->body.data + 8, 8),
                                        gt_load(record->body.data + 16, 8), record->sample.time);
}

void gt_cpu_collector_begin(struct gt_cpu_collector *self)
{
    gt_rings_enable(&self->rings, true);
}

void gt_cpu_collect(struct gt_cpu_collector *self, uint64_t until)
{
    follow_clock(&self->records.clock_offset);
    gt_sample_unwinder_refresh(self->unwinder);
    gt_modules_publish(self->session);
    gt_rings_peek(&self->rings, PERF_RECORD_MMAP, on_mapping, self);
    gt_rings_read(&self->rings, until, on_record, self);
}

void gt_cpu_collector_flush(struct gt_cpu_collector *self)
{
    if (gt_window_source_count() > 1 || gt_clock(CLOCK_PROCESS_CPUTIME_ID) >= CPU_TIME_WORTH_A_FILE)
        gt_filler_submit(&self->records.filler);
}

static void on_late_record(void *context, const struct gt_ring_record *record)
{
    if (record->type == PERF_RECORD_LOST)
        on_record(context, record);
}

void gt_cpu_collector_end(struct gt_cpu_collector *self, uint64_t until)
{
    gt_rings_enable(&self->rings, false);
    gt_cpu_collect(self, until);
    gt_rings_read(&self->rings, GT_NEVER, on_late_record, self);
    count_losses(self, gt_rings_lost(&self->rings));
    gt_cpu_collector_flush(self);
    gt_filler_discard(&self->records.filler);
    gt_string_set_clear(&self->named_threads);
}
