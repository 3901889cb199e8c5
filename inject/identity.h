/* What a trace's metadata says of the process that it came from. */
#pragma once

#include "writer/base/bytes.h"

void gt_describe_process(struct gt_bytes *metadata);
/* Apart from the rest, as they may hold secrets. */
void gt_describe_arguments(struct gt_bytes *metadata);
