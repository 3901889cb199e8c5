#include "inject/boot_clock.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "writer/base/thread.h"
#include "writer/base/units.h"

struct reading {
    uint64_t offset, doubt;
};

/* The best of a few tries, as any one may be interrupted. */
static struct reading read_clocks(void)
{
    struct reading best = {.doubt = UINT64_MAX};
    for (int tries = 0; tries < 4; tries++) {
        uint64_t before = gt_clock(CLOCK_BOOTTIME);
        uint64_t real = gt_clock(CLOCK_REALTIME);
        uint64_t doubt = gt_clock(CLOCK_BOOTTIME) - before;
        if (doubt < best.doubt)
            best = (struct reading){real - before - doubt / 2, doubt};
    }
    return best;
}

uint64_t gt_boot_clock_offset(void)
{
    static _Atomic uint64_t offset;
    struct reading now = read_clocks();
    uint64_t held = offset;
    uint64_t change = (uint64_t)llabs((int64_t)(now.offset - held));
    if (change > now.doubt + GT_MILLISECOND)
        atomic_compare_exchange_strong(&offset, &held, now.offset);
    return offset;
}
