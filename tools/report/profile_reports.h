/* The tables that the page shares with the reports on stacks. They leave the table open. */
#pragma once

#include "decode/profile/weights.h"
#include "tools/report/reports.h"

/* The caller frees the tree. */
void gt_weigh_for_report(struct gt_reporter *reporter, bool (*weigh)(struct gt_tree *),
                         struct gt_tree *tree);
void gt_print_callers(struct gt_reporter *reporter, const struct gt_tree *tree);
void gt_print_functions(struct gt_reporter *reporter, const struct gt_tree *tree);
