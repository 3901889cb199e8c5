/* Stands between this process and its clocks, so that capture sees the job's times. */
#pragma once

#include <stdint.h>

/* While not 0, this is what the calling thread reads from the wall clock. */
extern thread_local uint64_t warp_wall_time;

/* Lets this long pass at once, after capture has done what it would in such a pause. */
void warp_pause(uint64_t nanoseconds);
