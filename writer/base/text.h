/* Users' bytes as text that stays text. A byte that is not UTF-8 is shown as \udcXX in each
 * form, so that distinct names stay distinct. */
#pragma once

#include "writer/base/bytes.h"

/* A JSON string, with its quotes. */
void gt_put_json_string(struct gt_bytes *out, struct gt_view text);
/* For a terminal: control codes and direction overrides become \xNN or \uNNNN. */
void gt_put_plain_text(struct gt_bytes *out, struct gt_view text);
/* The same as a CSV field: quoted where needed, and with a ' before what a spreadsheet would run
 * as a formula. */
void gt_put_csv_text(struct gt_bytes *out, struct gt_view text);

/* Writes a code point as at most 4 bytes of UTF-8, and returns their end. U+DC80 to U+DCFF give one
 * byte, as they are how Python and gtdecode spell a byte that is not UTF-8. */
uint8_t *gt_write_utf8(uint8_t *out, uint32_t point);
void gt_put_utf8(struct gt_bytes *out, uint32_t point);

enum {
    GT_DECIMAL_MAX = 20
};

/* Writes at most GT_DECIMAL_MAX digits, and returns their end. */
uint8_t *gt_write_decimal(uint8_t *out, uint64_t value);
void gt_put_decimal(struct gt_bytes *out, uint64_t value);
/* As "%.1f" does, several times as fast. */
void gt_put_tenths(struct gt_bytes *out, double value);

/* The next item of a list with commas, without the blanks around it. */
struct gt_view gt_take_list_item(const char **list);
