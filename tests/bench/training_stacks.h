/* Launch stacks and CPU samples for the made-up training loop. */
#pragma once

#include "writer/format/encoder.h"

/* Notes the stack of a launch, and the samples that were due since the last. */
void note_launch(uint32_t thread, uint64_t correlation, uint64_t time, unsigned site);
/* Encodes what was noted. Returns how many records that is. */
uint64_t add_stacks(struct gt_encoder *encoder);
