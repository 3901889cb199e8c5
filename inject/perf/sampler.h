/* CPU samples: when they are taken, and the thread that collects them. */
#pragma once

#include <stdint.h>

/* If the environment asks for samples, starts taking them, here and in every forked child. It
 * tries only once, and says why if it cannot. */
void gt_sampler_start(void);
/* At exit: hands the writer what is left. */
void gt_sampler_finish(uint64_t deadline);
