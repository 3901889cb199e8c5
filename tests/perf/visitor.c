/* A library for `busy` to load and unload. It is built twice, to the same size. */
#include <stdint.h>

void visitor(uint64_t rounds);

void visitor(uint64_t rounds)
{
    for (; rounds; rounds--)
        __asm__ volatile("");
}
