/* The words and numbers that all of a comparison's formats share. */
#pragma once

#include "tools/diff/comparison.h"
#include "writer/base/units.h"

extern const char *const gt_status_words[], *const gt_cause_words[], *const gt_verdict_words[];

struct gt_shown gt_show_amount(double amount, enum gt_unit unit);
struct gt_shown gt_show_change(double fraction); /* "+5.2%", or "new" */
const char *gt_item_name(const struct gt_item *item);
enum gt_unit gt_item_unit(const struct gt_item *item);
/* Whether statuses mean anything: they do not where the sides could not be compared. */
bool gt_was_weighed(const struct gt_comparison *comparison);
/* For people; NULL where there is nothing to say. */
const char *gt_notable_status(const struct gt_comparison *comparison, const struct gt_item *item);

/* The verdict in a sentence, and on what it rests. */
const char *gt_headline(struct gt_comparison *comparison);
const char *gt_footing(struct gt_comparison *comparison);
