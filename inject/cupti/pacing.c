#include "inject/cupti/pacing.h"

#include "writer/base/macros.h"
#include "writer/base/thread.h"
#include "writer/base/units.h"

enum {
    FIRST_LIMIT = 64,
    MIN_LIMIT = 8,
    GROWTH = 4,
    SMALLEST_COMMON_RECORD = 40,
    /* A limit grows once buffers have filled quickly for the target time, or this many have. */
    FULL_CREDIT = 256,
    /* Below the first limit, so many tiny buffers would take too much memory. */
    RECOVERY_CREDIT = FULL_CREDIT / 16,
};

union pace {
    struct {
        uint32_t since_ms; /* wraps */
        unsigned limit : 22, credit : 10;
    };
    void *stored;
};

static_assert(sizeof(union pace) == sizeof(void *), "it is kept as a thread's key value");

bool gt_pacing_init(struct gt_pacing *pacing, uint64_t flush_period)
{
    pacing->target_ms = flush_period / 2 / GT_MILLISECOND;
    return !pthread_key_create(&pacing->key, NULL);
}

/* Shrinks at once, but a short burst must not leave a large buffer for a slow phase to fill. */
static uint64_t next_limit(union pace *pace, uint64_t took_ms, uint64_t target_ms, bool crowded)
{
    uint64_t limit = pace->limit;
    bool recovering = limit < FIRST_LIMIT;
    if (took_ms * GROWTH > target_ms) {
        pace->credit = took_ms > target_ms ? 0 : pace->credit / 2u;
        return took_ms > target_ms ? limit * target_ms / took_ms : limit;
    }
    pace->credit += GT_MAX(took_ms * FULL_CREDIT / target_ms, recovering ? RECOVERY_CREDIT : 1u);
    if (pace->credit < FULL_CREDIT && !crowded)
        return limit;
    pace->credit = 0;
    return recovering ? GT_MIN(limit * GROWTH, FIRST_LIMIT) : limit * GROWTH;
}

size_t gt_pacing_next_limit(const struct gt_pacing *pacing, size_t buffer_size, bool crowded)
{
    /* The coarse clock is read without a system call whatever the machine's clock source. */
    uint32_t now_ms = (uint32_t)(gt_clock(CLOCK_MONOTONIC_COARSE) / GT_MILLISECOND);
    union pace pace = {.stored = pthread_getspecific(pacing->key)};
    uint64_t limit = pace.stored
                         ? next_limit(&pace, now_ms - pace.since_ms, pacing->target_ms, crowded)
                         : FIRST_LIMIT;
    limit = GT_MAX(GT_MIN(limit, buffer_size / SMALLEST_COMMON_RECORD), MIN_LIMIT);
    pace.since_ms = now_ms;
    pace.limit = (unsigned)limit;
    pthread_setspecific(pacing->key, pace.stored);
    return limit;
}
