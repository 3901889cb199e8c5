/* The page's flame graphs. */
#pragma once

#include "decode/profile/tree.h"
#include "tools/page/page.h"

/* `unit` is that of the tree's weights. */
void gt_page_flame(struct gt_page *page, const struct gt_tree *tree, enum gt_page_unit unit);
