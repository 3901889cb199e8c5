/* What names mean, and their shorter forms. */
#pragma once

#include "decode/analysis/query.h"

/* These return enum gt_flag bits. `full` is the demangled name. */
uint32_t gt_kernel_flags(const struct gt_query *query, const char *given, const char *full);
uint32_t gt_call_flags(const char *name);
uint32_t gt_range_flags(const struct gt_query *query, const char *name);

/* Of `void net::gemm<4, net::Half>(float*)`, the short name is `gemm` and the compact one is
 * `gemm<4, Half>`. */
void gt_put_short_name(struct gt_bytes *out, const char *full);
void gt_put_compact_name(struct gt_bytes *out, const char *full);
/* For other names: `memcpy HtoD`, `aten::mm` without its domain, `autograd: MmBackward0`. */
void gt_put_compact_label(struct gt_bytes *out, const char *name);
/* Leaves out `#12`, `, seq = 12`, `, op_id = 12`, and the number in `step 12`. */
void gt_put_without_counters(struct gt_bytes *out, const char *name);
/* Replaces each word that has a digit with `*`. */
void gt_mask_numbers(struct gt_bytes *name);
/* "Host-to-Device" for "htod". */
void gt_put_copy_direction(struct gt_bytes *out, const char *copy_kind);
