/* Parses the driver's event stream, in every form that its lines have had. */
#pragma once

#include "inject/kfd/event.h"
#include "writer/base/bytes.h"

struct gt_kfd_lines {
    uint32_t page_size; /* the driver counts in pages */
    size_t size;        /* of the unfinished line; of a longer one, only the start is kept */
    uint8_t line[GT_KFD_MAX_LINE];
};

/* Takes bytes up to the end of the next line, and gives its event, with the driver's time or none.
 * False if the bytes end first. A line that is not understood is GT_KFD_UNKNOWN. */
bool gt_kfd_next_event(struct gt_kfd_lines *lines, struct gt_cursor *bytes,
                       struct gt_kfd_event *event);
