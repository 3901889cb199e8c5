#include "inject/rocm/delivery.h"

#include "inject/boot_clock.h"
#include "inject/rocm/symbols.h"

static struct delivery {
    pthread_mutex_t lock; /* guards the rest; may be held while waiting for the writer */
    struct gt_rocm_converter converter;
    _Atomic uint64_t delivered;
} delivery = {PTHREAD_MUTEX_INITIALIZER};

/* Laid out like a tag: the epoch, or 0 between them, above a count of the work launched in it. */
alignas(64) static _Atomic uint64_t launches;
/* A child goes on from its parent's. */
static uint16_t last_epoch;
static uint64_t dropped_before;

static uint64_t epoch_of(uint64_t tag)
{
    return tag & ~GT_ROCM_STREAM_MASK;
}

void gt_rocm_delivery_start(const struct gt_rocm_converter *converter)
{
    pthread_mutex_lock(&delivery.lock);
    delivery.converter = *converter;
    pthread_mutex_unlock(&delivery.lock);
}

void gt_rocm_delivery_after_fork(void)
{
    delivery = (struct delivery){PTHREAD_MUTEX_INITIALIZER};
    launches = 0;
}

void gt_rocm_begin_epoch(void)
{
    last_epoch = last_epoch % UINT16_MAX + 1;
    launches = (uint64_t)last_epoch << GT_ROCM_STREAM_BITS;
}

bool gt_rocm_in_epoch(void)
{
    return epoch_of(launches);
}

uint64_t gt_rocm_tag(uint64_t stream, bool is_work)
{
    return epoch_of(is_work ? launches++ : launches) | (stream & GT_ROCM_STREAM_MASK);
}

bool gt_rocm_work_is_due(void)
{
    uint64_t delivered = delivery.delivered, launched = launches;
    return epoch_of(launched) && (launched & GT_ROCM_STREAM_MASK) > delivered;
}

static void count_loss(enum gt_loss_cause cause, uint64_t count)
{
    gt_notebook_loss(gt_writer_notebook(delivery.converter.filler.writer), cause, count);
}

uint64_t gt_rocm_end_epoch(void)
{
    pthread_mutex_lock(&delivery.lock);
    uint64_t launched = atomic_exchange(&launches, 0);
    uint64_t work = epoch_of(launched) ? launched & GT_ROCM_STREAM_MASK : 0;
    uint64_t missing = work - GT_MIN(work, delivery.delivered);
    delivery.delivered = 0;
    count_loss(GT_LOSS_SOURCE, missing);
    pthread_mutex_unlock(&delivery.lock);
    return missing;
}

static void convert_all(const struct gt_rocp_header *const *headers, size_t count, uint64_t epoch)
{
    uint64_t work = 0, unreadable = 0;
    delivery.converter.clock_offset = gt_boot_clock_offset();
    for (size_t i = 0; i < count; i++) {
        const struct gt_rocp_record *record = headers[i]->payload;
        if (headers[i]->category != GT_ROCP_CATEGORY_TRACING || record->size < sizeof(*record)) {
            unreadable++;
        } else if (epoch_of(record->tag) == epoch) {
            work += record->kind == GT_ROCP_BUFFER_DISPATCH || record->kind == GT_ROCP_BUFFER_COPY;
            unreadable += !gt_rocm_convert(&delivery.converter, record);
        }
    }
    gt_filler_submit(&delivery.converter.filler);
    count_loss(GT_LOSS_UNREADABLE, unreadable);
    delivery.delivered += work;
}

void gt_rocm_deliver(uint64_t context, uint64_t buffer, const struct gt_rocp_header *const *headers,
                     size_t count, void *data, uint64_t dropped_so_far)
{
    pthread_mutex_lock(&delivery.lock);
    uint64_t epoch = epoch_of(launches);
    if (epoch) {
        convert_all(headers, count, epoch);
        /* A lossless buffer should drop nothing. What it does drop may be counted twice. */
        count_loss(GT_LOSS_SOURCE, dropped_so_far - GT_MIN(dropped_so_far, dropped_before));
    }
    dropped_before = dropped_so_far;
    pthread_mutex_unlock(&delivery.lock);
}

void gt_rocm_tidy(void)
{
    pthread_mutex_lock(&delivery.lock);
    gt_kernel_symbols_sweep();
    pthread_mutex_unlock(&delivery.lock);
}
