/* Prints a comparison on the standard output, or dies. */
#pragma once

#include "tools/diff/wording.h"

/* A terminal's tables or Markdown, as `printer` is set up. Its limit applies to the kernels. */
void gt_print_comparison_tables(struct gt_comparison *comparison, struct gt_printer *printer);
void gt_print_comparison_json(struct gt_comparison *comparison);
void gt_print_comparison_junit(struct gt_comparison *comparison);
void gt_print_comparison_html(struct gt_comparison *comparison);
