#include "inject/perf/rings.h"

#include <dirent.h>
#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/perf/event.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"
#include "writer/descriptor.h"

/* A ring should ride out a delay of its reader, but the kernel pins its memory. */
constexpr uint64_t NEEDED_FILL_TIME = 100 * GT_MILLISECOND;
constexpr uint64_t AMPLE_FILL_TIME = GT_SECOND;
constexpr size_t SMALLEST_RING = GT_KIB(64);
constexpr size_t USUAL_RING = GT_KIB(512); /* what any user may have for each CPU */
constexpr size_t CHEAP_RING = GT_MIB(4);
constexpr size_t LARGEST_RING = GT_MIB(16);
constexpr size_t ALL_RINGS = GT_MIB(64);
constexpr unsigned OPENING_ATTEMPTS = 4;

struct ring {
    int cpu, descriptor;
    struct perf_event_mmap_page *page; /* the data follows it */
    uint64_t head, tail;
    struct gt_bytes unwrapped; /* the next record, if it runs over the ring's end */
    struct gt_ring_record next;
    size_t next_size; /* 0 if there is none */
};

#define FOR_EACH(type, item, bytes)          \
    for (type *item = GT_ITEMS(bytes, type); \
         item && item < GT_ITEMS(bytes, type) + GT_ITEM_COUNT(bytes, type); item++)

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

uint64_t gt_rings_fill_time(const struct gt_rings *rings)
{
    const struct perf_event_attr *event = rings->event;
    uint64_t other_fields = event->sample_type & PERF_SAMPLE_BRANCH_STACK ? 1500 : 500;
    return rings->size * GT_SECOND /
           ((event->sample_stack_user + other_fields) * event->sample_freq);
}

/* The descriptor's number, or -1 with errno set. */
static int open_event(struct gt_rings *rings, pid_t thread_id, int cpu)
{
    struct gt_descriptor *room = gt_bytes_reserve(&rings->descriptors, sizeof(*room));
    errno = ENOMEM;
    if (!room || !gt_descriptor_adopt(room, gt_cpu_event_open(rings->event, thread_id, cpu)))
        return -1;
    rings->descriptors.size += sizeof(*room);
    return room->number;
}

static void unmap_rings(struct gt_rings *rings)
{
    FOR_EACH(struct ring, ring, &rings->rings)
    {
        if (ring->page)
            munmap(ring->page, page_size() + rings->size);
        ring->page = NULL;
    }
}

static bool map_rings_at_size(struct gt_rings *rings)
{
    FOR_EACH(struct ring, ring, &rings->rings)
    {
        void *page = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                          ring->descriptor, 0);
        if (page == MAP_FAILED) {
            rings->error = errno;
            unmap_rings(rings);
            return false;
        }
        ring->page = page;
    }
    return true;
}

static bool may_pin(uint64_t bytes)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {};
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= bytes ||
           (!syscall(SYS_capget, &header, held) && held[0].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

/* How much a user may pin depends on what their other processes have, so only trying tells. */
static bool map_rings(struct gt_rings *rings)
{
    size_t count = GT_ITEM_COUNT(&rings->rings, struct ring);
    size_t share = GT_MIN(ALL_RINGS / count, LARGEST_RING);
    /* With no allowance of their own, a shell and its children must share the user's. */
    bool must_share = !may_pin(count * (SMALLEST_RING + page_size()));
    rings->size = must_share ? USUAL_RING / 2 : USUAL_RING;
    while (!must_share && 2 * rings->size <= share &&
           gt_rings_fill_time(rings) <
               (rings->size < CHEAP_RING ? AMPLE_FILL_TIME : NEEDED_FILL_TIME))
        rings->size *= 2;
    for (; rings->size >= SMALLEST_RING; rings->size /= 2)
        if (map_rings_at_size(rings))
            return true;
    return false;
}

/* An inherited event can have a ring only if it is for one CPU. */
static bool open_first_thread(struct gt_rings *rings, pid_t thread_id)
{
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        struct ring ring = {.cpu = cpu, .descriptor = open_event(rings, thread_id, cpu)};
        if (ring.descriptor >= 0) {
            gt_bytes_put(&rings->rings, &ring, sizeof(ring));
            continue;
        }
        rings->error = errno;
        if (errno != ENODEV && errno != ENOENT) /* offline, or of a kind without the event */
            return false;
    }
    return rings->rings.size && !rings->rings.failed && map_rings(rings);
}

static void close_descriptors_from(struct gt_rings *rings, size_t kept)
{
    while (rings->descriptors.size > kept) {
        rings->descriptors.size -= sizeof(struct gt_descriptor);
        gt_descriptor_close((void *)(rings->descriptors.data + rings->descriptors.size));
    }
}

static void open_other_thread(struct gt_rings *rings, pid_t thread_id)
{
    size_t kept = rings->descriptors.size;
    FOR_EACH(struct ring, ring, &rings->rings)
    {
        int descriptor = open_event(rings, thread_id, ring->cpu);
        if (descriptor >= 0 && !ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor))
            continue;
        if (errno != ESRCH) {
            rings->threads_missed++;
            rings->error = errno;
        }
        close_descriptors_from(rings, kept);
        return;
    }
}

void gt_rings_close(struct gt_rings *rings)
{
    unmap_rings(rings);
    close_descriptors_from(rings, 0);
    FOR_EACH(struct ring, ring, &rings->rings)
    gt_bytes_free(&ring->unwrapped);
    gt_bytes_free(&rings->rings);
    gt_bytes_free(&rings->descriptors);
}

/* Oldest first. Without /proc, only the main thread can be found. */
static void list_threads(struct gt_bytes *thread_ids)
{
    DIR *folder = opendir("/proc/self/task");
    pid_t id = getpid();
    gt_bytes_clear(thread_ids);
    gt_bytes_put(thread_ids, &id, sizeof(id));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        id = (pid_t)strtol(entry->d_name, NULL, 10);
        /* A /proc of another pid namespace names threads that are not this process's. */
        if (id > 0 && id != getpid() && !tgkill(getpid(), id, 0) && !gt_thread_is_ours(id))
            gt_bytes_put(thread_ids, &id, sizeof(id));
    }
    if (folder)
        closedir(folder);
}

static bool open_threads(struct gt_rings *rings, const struct gt_bytes *thread_ids)
{
    rings->error = ENOMEM;
    FOR_EACH(pid_t, id, thread_ids)
    {
        if (rings->rings.size) {
            open_other_thread(rings, *id);
        } else if (!open_first_thread(rings, *id)) {
            gt_rings_close(rings);
            if (rings->error != ESRCH)
                break;
        }
    }
    return rings->rings.size;
}

static bool has_newcomer(const struct gt_bytes *before, const struct gt_bytes *after)
{
    if (!after->size)
        return false;
    pid_t newest = GT_ITEMS(after, pid_t)[GT_ITEM_COUNT(after, pid_t) - 1];
    FOR_EACH(pid_t, id, before)
    if (*id == newest)
        return false;
    return true;
}

bool gt_rings_open(struct gt_rings *rings, const struct perf_event_attr *event)
{
    struct gt_bytes before = {}, after = {};
    bool opened;
    /* A thread that starts meanwhile inherits all, some or none of its creator's events. */
    for (unsigned attempt = 1;; attempt++) {
        *rings = (struct gt_rings){.event = event};
        list_threads(&before);
        opened = open_threads(rings, &before);
        list_threads(&after);
        if (!opened || attempt == OPENING_ATTEMPTS || !has_newcomer(&before, &after))
            break;
        gt_rings_close(rings);
    }
    gt_bytes_free(&before);
    gt_bytes_free(&after);
    return opened;
}

void gt_rings_enable(struct gt_rings *rings, bool enabled)
{
    FOR_EACH(struct gt_descriptor, descriptor, &rings->descriptors)
    if (gt_descriptor_is_ours(descriptor))
        ioctl(descriptor->number, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t gt_rings_lost(const struct gt_rings *rings)
{
    uint64_t lost = 0, words[4];
    FOR_EACH(struct gt_descriptor, descriptor, &rings->descriptors)
    {
        if (!(rings->event->read_format & PERF_FORMAT_LOST) || !gt_descriptor_is_ours(descriptor))
            continue;
        ssize_t size = read(descriptor->number, words, sizeof(words));
        if (size >= 16)
            lost += words[size / 8 - 1];
    }
    return lost;
}

static const uint8_t *data_at(const struct gt_rings *rings, const struct ring *ring,
                              uint64_t position)
{
    return (const uint8_t *)ring->page + page_size() + (position & (rings->size - 1));
}

/* Its size is 0 at the ring's head. */
static struct perf_event_header header_at(const struct gt_rings *rings, const struct ring *ring,
                                          uint64_t position)
{
    struct perf_event_header header = {};
    if (position < ring->head)
        memcpy(&header, data_at(rings, ring, position), sizeof(header));
    return header;
}

static void parse_next(const struct gt_rings *rings, struct ring *ring, uint64_t position)
{
    struct perf_event_header header = header_at(rings, ring, position);
    struct gt_view record = {data_at(rings, ring, position), header.size};
    size_t to_end = rings->size - (position & (rings->size - 1));
    ring->next_size = header.size;
    if (!header.size)
        return;
    if (header.size > to_end) {
        gt_bytes_clear(&ring->unwrapped);
        gt_bytes_put(&ring->unwrapped, record.data, to_end);
        gt_bytes_put(&ring->unwrapped, data_at(rings, ring, 0), header.size - to_end);
        record = gt_view_of(&ring->unwrapped);
    }
    struct gt_ring_record *next = &ring->next;
    next->type = header.type;
    if (!(header.type == PERF_RECORD_SAMPLE
              ? gt_perf_parse_sample(rings->event, record, &next->sample)
              : gt_perf_parse_other(rings->event, record, &next->sample, &next->body)))
        *next = (struct gt_ring_record){};
}

static void find_head(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static struct ring *earliest(struct gt_rings *rings)
{
    struct ring *found = NULL;
    FOR_EACH(struct ring, ring, &rings->rings)
    if (ring->next_size && (!found || ring->next.sample.time < found->next.sample.time))
        found = ring;
    return found;
}

void gt_rings_read(struct gt_rings *rings, uint64_t until, gt_ring_visitor *visit, void *context)
{
    FOR_EACH(struct ring, ring, &rings->rings)
    {
        find_head(ring);
        parse_next(rings, ring, ring->tail);
    }
    for (struct ring *ring; (ring = earliest(rings)) && ring->next.sample.time <= until;) {
        visit(context, &ring->next);
        ring->tail += ring->next_size;
        __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
        parse_next(rings, ring, ring->tail);
    }
}

void gt_rings_peek(struct gt_rings *rings, uint32_t type, gt_ring_visitor *visit, void *context)
{
    FOR_EACH(struct ring, ring, &rings->rings)
    {
        struct perf_event_header header;
        find_head(ring);
        for (uint64_t at = ring->tail; (header = header_at(rings, ring, at)).size;
             at += header.size) {
            if (header.type != type)
                continue;
            parse_next(rings, ring, at);
            if (ring->next.type == type)
                visit(context, &ring->next);
        }
    }
}
