/* Takes the SDK's buffers, and accounts for every piece of work in them.
 *
 * The SDK reports work only when it has finished, to whoever has the buffer by then. So each record
 * is tagged at its launch with an epoch, which is new for every window and process. That keeps it
 * out of a later window's file or a forked child's, and shows how much never came. */
#pragma once

#include "inject/rocm/records.h"

/* `converter` is copied. Call once per process, before the rest. */
void gt_rocm_delivery_start(const struct gt_rocm_converter *converter);
void gt_rocm_delivery_after_fork(void);

void gt_rocm_begin_epoch(void);
bool gt_rocm_in_epoch(void);
/* The tag for a record that begins now. Work is a dispatch or a copy. */
uint64_t gt_rocm_tag(uint64_t stream, bool is_work);
/* Whether some of this epoch's work has not been delivered. */
bool gt_rocm_work_is_due(void);
/* Counts such work as lost, and returns how much it was. Later records are ignored. */
uint64_t gt_rocm_end_epoch(void);

gt_rocp_on_records gt_rocm_deliver;
/* Frees the names of unloaded kernels. Call after each flush. */
void gt_rocm_tidy(void);
