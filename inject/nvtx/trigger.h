/* GTRACE_RANGE: opens and closes windows at a named range. */
#pragma once

#include "inject/nvtx/event.h"
#include "inject/settings.h"

/* Whether there is such a range to watch for. Set before any thread gets a ring. */
extern bool gt_nvtx_has_trigger;

void gt_nvtx_trigger_init(const struct gt_settings *settings);
/* Call before a range begins. True if gt_nvtx_trigger_end must follow its end. Ranges of that
 * name that begin meanwhile, nested or on other threads, do not count. */
bool gt_nvtx_trigger_begin(const struct gt_nvtx_details *details, uint64_t id);
/* Call after a range has ended. Any but the one being watched is ignored. */
void gt_nvtx_trigger_end(uint64_t id);
