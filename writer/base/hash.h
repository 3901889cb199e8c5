#pragma once

#include <stddef.h>
#include <stdint.h>

/* XXH3, 64 bits. */
uint64_t gt_hash(const void *data, size_t size, uint64_t seed);
