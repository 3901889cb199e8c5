/* One thread reads every GPU's stream. The driver holds as few as 20 lines for it, so it reads
 * between windows too, and throws those lines away. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "inject/boot_clock.h"
#include "inject/kfd/kfd.h"
#include "inject/kfd/lines.h"
#include "inject/kfd/records.h"
#include "inject/window.h"
#include "writer/base/units.h"
#include "writer/descriptor.h"

/* <linux/kfd_ioctl.h> needs libdrm's headers. */
struct subscription {
    uint32_t gpu_id, descriptor;
};
#define SUBSCRIBE _IOWR('K', 0x1f, struct subscription)
static_assert(SUBSCRIBE == 0xc0084b1f);

/* No other thread has the descriptors with which to wake this one, so it looks up this often. */
constexpr int POLL_MILLISECONDS = 20;
constexpr int READS_PER_TURN = 16;
constexpr uint64_t PATIENCE = GT_SECOND;

struct stream {
    struct gt_kfd_gpu gpu;
    struct gt_descriptor descriptor;
    struct gt_kfd_lines lines;
};

struct collector {
    struct collector *parent; /* the one that a fork left behind, which is never freed */
    struct gt_session *session;
    sem_t subscribed, joined;
    int error; /* if no GPU could be subscribed to */
    atomic_bool recording;
    _Atomic uint64_t drains_asked, drains_done;

    /* The thread's own. */
    struct gt_filler filler;
    struct gt_kfd_pairing pairing;
    uint64_t unknown_lines;
    struct gt_kfd_gaps window_gaps;
    struct pollfd *polls;
    size_t count;
    struct stream streams[];
};

static struct collector *_Atomic collector;

/* Returns 0 or an errno. */
static int subscribe_to(struct stream *stream, int device)
{
    const uint64_t every_type = (1 << GT_KFD_DROPPED) - 1;
    struct subscription request = {stream->gpu.gpu_id};
    if (ioctl(device, SUBSCRIBE, &request) ||
        !gt_descriptor_adopt(&stream->descriptor, (int)request.descriptor))
        return errno;
    if (write(stream->descriptor.number, &every_type, sizeof(every_type)) > 0)
        return 0;
    int error = errno;
    gt_descriptor_close(&stream->descriptor);
    return error;
}

/* A container may hide some of the GPUs, so one is enough. */
static int subscribe(struct collector *self)
{
    struct gt_descriptor device;
    if (!gt_descriptor_adopt(&device, open(GT_KFD_DEVICE, O_RDWR | O_CLOEXEC)))
        return errno;
    int error = ENODEV;
    for (size_t i = 0; i < self->count; i++) {
        int result = subscribe_to(&self->streams[i], device.number);
        error = error ? result : 0;
    }
    gt_descriptor_close(&device);
    return error;
}

static void on_event(struct collector *self, struct gt_kfd_event *event, uint64_t clock_offset)
{
    struct gt_kfd_start start;
    event->timestamp =
        event->timestamp ? event->timestamp + clock_offset : gt_clock(CLOCK_REALTIME);
    gt_kfd_put_event(&self->filler, event);
    if (gt_kfd_pair(&self->pairing, event, &start))
        gt_kfd_put_span(&self->filler, &start, event);
    self->unknown_lines += event->type == GT_KFD_UNKNOWN;
    if (event->type == GT_KFD_DROPPED)
        gt_notebook_loss(gt_writer_notebook(self->filler.writer), GT_LOSS_SOURCE, event->count);
}

/* False if there is no more for now. */
static bool read_some(struct collector *self, struct stream *stream)
{
    uint8_t data[GT_KIB(8)];
    bool is_ours = gt_descriptor_is_ours(&stream->descriptor);
    ssize_t size = is_ours ? read(stream->descriptor.number, data, sizeof(data)) : 0;
    if (!size || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        gt_descriptor_close(&stream->descriptor);
        gt_notebook_warning(gt_writer_notebook(self->filler.writer),
                            "a GPU's KFD event stream has ended; its later events are missing");
        gt_writer_cut_off(self->filler.writer);
    }
    if (size <= 0)
        return false;
    uint64_t clock_offset = gt_boot_clock_offset();
    struct gt_cursor bytes = gt_cursor_over((struct gt_view){data, (size_t)size});
    for (struct gt_kfd_event event; gt_kfd_next_event(&stream->lines, &bytes, &event);) {
        event.device_id = stream->gpu.device_id;
        if (self->recording)
            on_event(self, &event, clock_offset);
    }
    return true;
}

static void read_streams(struct collector *self, int timeout)
{
    for (size_t i = 0; i < self->count; i++)
        self->polls[i] = (struct pollfd){self->streams[i].descriptor.number, POLLIN};
    poll(self->polls, self->count, timeout);
    for (size_t i = 0; i < self->count; i++)
        for (int reads = 0; self->polls[i].revents && reads < READS_PER_TURN; reads++)
            if (!read_some(self, &self->streams[i]))
                break;
}

static bool has_gaps(const struct gt_kfd_gaps *gaps)
{
    return gaps->unknown_lines || gaps->unmatched_starts || gaps->unmatched_ends;
}

static void flush(struct collector *self)
{
    struct gt_kfd_gaps gaps = {self->unknown_lines, self->pairing.unmatched_starts,
                               self->pairing.unmatched_ends};
    self->unknown_lines = self->pairing.unmatched_starts = self->pairing.unmatched_ends = 0;
    self->window_gaps.unknown_lines += gaps.unknown_lines;
    self->window_gaps.unmatched_starts += gaps.unmatched_starts;
    self->window_gaps.unmatched_ends += gaps.unmatched_ends;
    if (has_gaps(&gaps))
        gt_kfd_put_gaps(&self->filler, &gaps, gt_clock(CLOCK_REALTIME));
    gt_filler_submit(&self->filler);
}

static void end_window(struct collector *self)
{
    char text[GT_WARNING_BYTES];
    const struct gt_kfd_gaps *gaps = &self->window_gaps;
    read_streams(self, 0);
    self->recording = false;
    gt_kfd_pairing_give_up(&self->pairing);
    flush(self);
    snprintf(text, sizeof(text),
             "KFD events: %" PRIu64 " starts and %" PRIu64 " ends lack their other half, and "
             "%" PRIu64 " lines are not understood",
             gaps->unmatched_starts, gaps->unmatched_ends, gaps->unknown_lines);
    if (has_gaps(gaps))
        gt_notebook_warning(gt_writer_notebook(self->filler.writer), text);
    self->window_gaps = (struct gt_kfd_gaps){};
}

static void *run(void *argument)
{
    struct collector *self = argument;
    /* The writer takes the other half. */
    uint64_t period = self->session->settings.flush_period / 2, due = gt_now() + period;
    gt_descriptors_go_private();
    self->error = subscribe(self);
    sem_post(&self->subscribed);
    if (self->error)
        return NULL;
    gt_wait_until(&self->joined, GT_NEVER); /* or an open window would miss the first lines */
    for (;;) {
        read_streams(self, POLL_MILLISECONDS);
        uint64_t asked = self->drains_asked;
        if (asked != self->drains_done) {
            end_window(self);
            self->drains_done = asked;
        } else if (gt_now() >= due) {
            flush(self);
            due = gt_now() + period;
        }
    }
}

static void begin(void)
{
    collector->recording = true;
}

/* What the window's last work causes is still to come. */
static void end(void)
{
}

static void drain_until(struct collector *self, uint64_t deadline)
{
    uint64_t ticket = ++self->drains_asked;
    while (self->drains_done < ticket && gt_now() < deadline)
        gt_sleep(GT_MILLISECOND);
    if (self->drains_done < ticket)
        gt_writer_cut_off(self->filler.writer);
}

static void drain(const atomic_bool *hurry)
{
    drain_until(collector, gt_now() + (*hurry ? 1 : 10) * PATIENCE);
}

static struct collector *create(struct gt_session *session, const struct gt_kfd_gpu *gpus,
                                size_t count)
{
    struct collector *self =
        calloc(1, sizeof(*self) + count * (sizeof(*self->streams) + sizeof(*self->polls)));
    if (!self)
        return NULL;
    self->parent = collector;
    self->session = session;
    self->filler = (struct gt_filler){session->writer, &gt_kfd_source};
    self->polls = (struct pollfd *)(void *)(self->streams + count);
    self->count = count;
    for (size_t i = 0; i < count; i++)
        self->streams[i] = (struct stream){gpus[i], {-1}, {(uint32_t)getpagesize()}};
    sem_init(&self->subscribed, 0, 0);
    sem_init(&self->joined, 0, 0);
    return collector = self;
}

void gt_kfd_start(struct gt_session *session, const struct gt_kfd_gpu *gpus, size_t count)
{
    static const struct gt_window_source source = {begin, end, drain};
    struct collector *self = create(session, gpus, count);
    int error = self ? -gt_thread_start_detached("gtrace-kfd", run, self) : ENOMEM;
    if (!error)
        error =
            gt_wait_until(&self->subscribed, gt_now() + 10 * PATIENCE) ? self->error : ETIMEDOUT;
    if (error) {
        gt_session_warn(session,
                        "cannot get events from " GT_KFD_DEVICE
                        ": %s; page migrations and faults are not recorded",
                        strerror(error));
        return;
    }
    gt_window_join(session, &source);
    sem_post(&self->joined);
}

void gt_kfd_finish(uint64_t deadline)
{
    struct collector *self = collector;
    if (self && self->session->owner == getpid() && self->recording)
        drain_until(self, deadline);
}
