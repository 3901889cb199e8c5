/* ROCTx. Its calls become NVTX's, so ranges are paired, kept open and watched for in one place. */
#pragma once

#include "inject/rocm/abi.h"

/* These take the callbacks of the kinds GT_ROCP_CALLBACK_MARKER, _MARKER_NAME and _MARKER_CONTROL.
 */
void gt_roctx_annotate(const struct gt_rocp_event *event);
void gt_roctx_name(const struct gt_rocp_event *event);
void gt_roctx_control(const struct gt_rocp_event *event);
