#include "inject/cupti/pacing.h"

#include "writer/base/macros.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"

enum {
    LIMIT_BITS = 22,
    FIRST_LIMIT = 64,
    MIN_LIMIT = 8,
    MAX_GROWTH = 4,
    SMALLEST_COMMON_RECORD = 40,
};

bool gt_pacing_init(struct gt_pacing *pacing, uint64_t flush_period)
{
    pacing->target_ms = flush_period / 2 / GT_MILLISECOND;
    return !pthread_key_create(&pacing->key, NULL);
}

size_t gt_pacing_next_limit(const struct gt_pacing *pacing, size_t buffer_size)
{
    /* The coarse clock is read without a system call whatever the machine's clock source. */
    uint64_t now_ms = gt_clock(CLOCK_MONOTONIC_COARSE) / GT_MILLISECOND;
    uintptr_t state = (uintptr_t)pthread_getspecific(pacing->key);
    uint64_t limit = FIRST_LIMIT;
    if (state) {
        uint64_t previous = state & ((1u << LIMIT_BITS) - 1);
        uint64_t took_ms = now_ms - (state >> LIMIT_BITS);
        limit = GT_MIN(previous * pacing->target_ms / GT_MAX(took_ms, 1), previous * MAX_GROWTH);
    }
    limit = GT_MAX(GT_MIN(limit, buffer_size / SMALLEST_COMMON_RECORD), MIN_LIMIT);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): never dereferenced
    pthread_setspecific(pacing->key, (void *)(uintptr_t)(now_ms << LIMIT_BITS | limit));
    return limit;
}
