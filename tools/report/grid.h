/* Tables for people: readable units, in aligned columns or as Markdown. Used by table.c. */
#pragma once

#include "tools/report/table.h"

void gt_grid_row(struct gt_printer *printer, const struct gt_cell *cells);
void gt_grid_end(struct gt_printer *printer);
/* Users' text may be in it. */
void gt_grid_paragraph(struct gt_printer *printer, struct gt_view text);
