/* One field's value as text. */
#pragma once

#include "decode/names.h"

enum gt_syntax {
    GT_SYNTAX_PLAIN,
    GT_SYNTAX_JSON,
    GT_SYNTAX_CSV
};

/* NULL `data` is null in JSON, and nothing otherwise. */
void gt_put_string(struct gt_bytes *out, enum gt_syntax syntax, struct gt_view text);
/* Enums and flags are words, or their numbers where the trace has no word; bytes are hex. */
void gt_put_value(struct gt_bytes *out, enum gt_syntax syntax, const struct gt_names *names,
                  const struct gt_field *field, const uint8_t *record);
