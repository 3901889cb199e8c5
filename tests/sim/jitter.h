/* What keeps a repeated script from compressing better than a real run. */
#pragma once

#include <stdint.h>

/* splitmix64 */
static inline uint64_t sim_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

/* Moves a span later by `shift` and a little more, and makes it a little longer. */
static inline void sim_shift_span(uint64_t *start, uint64_t *end, uint64_t shift, bool on_gpu,
                                  uint64_t *seed)
{
    uint64_t noise = sim_random(seed);
    uint64_t spread = (*end - *start) / (on_gpu ? 128 : 4) + 128;
    uint64_t tick_mask = on_gpu ? ~(uint64_t)31 : ~(uint64_t)0;
    uint64_t late = ((noise & 0xffff) * (on_gpu ? 128 : 1024) >> 16) & tick_mask;
    *start += shift + late;
    *end += shift + late + (((noise >> 48) * spread >> 16) & tick_mask);
}
