/* Turns a command's arguments into sides: finds the runs, measures them, and notes their flaws. */
#pragma once

#include <argp.h>

#include "tools/diff/side.h"

/* The options that leave part of a run out. Its input is a zeroed array of GT_CHOICE_COUNT texts.
 */
extern const struct argp gt_choices_argp;

struct gt_side_request {
    struct gt_bytes paths; /* const char *: one baseline, or traces and folders */
    struct gt_side side;
};

/* Traces are measured with a baseline's choices, if a side is one. Dies on bad input. */
void gt_load_sides(struct gt_side_request *requests, size_t count, const char **choices);
void gt_side_request_free(struct gt_side_request *request);
