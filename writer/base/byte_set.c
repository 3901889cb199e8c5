#include "writer/base/byte_set.h"

#include "writer/base/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Returns how many bytes it has covered. */
GT_FOR_MODERN_CPU static size_t mark_in_bulk(const struct gt_byte_set *set, struct gt_view bytes,
                                             uint64_t *marks)
{
    __m256i lower = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->bits[0]));
    __m256i upper = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->bits[1]));
    __m256i powers_of_two = _mm256_set1_epi64x((long long)0x8040201008040201);
    size_t size = bytes.size / 32 * 32;
    for (size_t at = 0; at < size; at += 32) {
        __m256i some = _mm256_loadu_si256((const void *)(bytes.data + at));
        /* A shuffle looks up the low nibble, and gives 0 where the top bit is set. */
        __m256i bits = _mm256_shuffle_epi8(lower, some) |
                       _mm256_shuffle_epi8(upper, some ^ _mm256_set1_epi8(INT8_MIN));
        __m256i bit =
            _mm256_shuffle_epi8(powers_of_two, _mm256_srli_epi16(some, 4) & _mm256_set1_epi8(7));
        uint64_t found = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bits & bit, bit));
        marks[at / 64] |= found << at % 64;
    }
    return size;
}
#else
#define mark_in_bulk(set, bytes, marks) 0
#endif

void gt_byte_set_mark(const struct gt_byte_set *set, struct gt_view bytes, uint64_t *marks)
{
    if (!memcmp(set, &(struct gt_byte_set){}, sizeof(*set)))
        return;
    for (size_t at = gt_cpu_is_modern() ? mark_in_bulk(set, bytes, marks) : 0; at < bytes.size;
         at++) {
        uint8_t byte = bytes.data[at];
        uint64_t found = set->bits[byte >> 7][byte & 15] >> (byte >> 4 & 7) & 1;
        marks[at / 64] |= found << at % 64;
    }
}
