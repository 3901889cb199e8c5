#include "inject/rocm/markers.h"

#include <unistd.h>

#include "inject/nvtx/nvtx.h"
#include "inject/window.h"

/* A range begins as its call returns, and ends as its call is entered. */
void gt_roctx_annotate(const struct gt_rocp_event *event)
{
    const struct gt_rocp_marker *marker = event->payload;
    bool entering = event->phase == GT_ROCP_ENTER;
    if (event->operation == GT_ROCP_MARK && entering)
        gt_nvtx_annotator.mark(marker->text);
    else if (event->operation == GT_ROCP_PUSH && !entering)
        gt_nvtx_annotator.push(marker->text);
    else if (event->operation == GT_ROCP_POP && entering)
        gt_nvtx_annotator.pop();
    else if (event->operation == GT_ROCP_RANGE_START && !entering)
        gt_nvtx_annotator.start(marker->result, marker->text);
    else if (event->operation == GT_ROCP_RANGE_STOP && entering)
        gt_nvtx_annotator.end(marker->range_id);
}

void gt_roctx_name(const struct gt_rocp_event *event)
{
    const struct gt_rocp_marker *marker = event->payload;
    if (event->operation == GT_ROCP_NAME_THREAD && event->phase == GT_ROCP_ENTER)
        gt_nvtx_annotator.name_thread((uint32_t)gettid(), marker->text);
}

void gt_roctx_control(const struct gt_rocp_event *event)
{
    if (event->operation == GT_ROCP_RESUME && event->phase == GT_ROCP_EXIT)
        gt_window_open(0);
    else if (event->operation == GT_ROCP_PAUSE && event->phase == GT_ROCP_ENTER)
        gt_window_close();
}
