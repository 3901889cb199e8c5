/* The rocprofiler-sdk source. The SDK takes tools when HIP is loaded, which may be long before a
 * GPU is used and before a fork. So services are set up then, and each process starts its session
 * at its own first callback. */
#pragma once

#include "inject/rocm/abi.h"
#include "inject/session.h"

/* Answers rocprofiler_configure. NULL declines, and a line on stderr says why if that is news. */
const struct gt_rocp_tool *gt_rocm_configure(struct gt_session *session, uint32_t version,
                                             const char *version_text);
/* At exit, whether or not the SDK has finalised its tools yet. It is not called afterwards. */
void gt_rocm_finish(void);
/* For the child of a fork, which starts afresh unless its parent has launched work. */
void gt_rocm_after_fork(void);
