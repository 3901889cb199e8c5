/* The options that choose records, for any command to take as an argp child. */
#pragma once

#include <argp.h>

#include "decode/filter.h"

struct gt_time_option {
    bool given, absolute;
    uint64_t nanoseconds;
};

struct gt_filter_options {
    struct gt_filter filter;
    struct gt_time_option from, to;
};

/* Its input is a zeroed struct gt_filter_options. */
extern const struct argp gt_filter_argp;

/* Appends a list such as "0,2" as uint64_t, or dies naming the option and what it numbers. */
void gt_add_numbers(struct gt_bytes *numbers, const char *option, const char *noun, char *list);

/* Sets the filter's window, counting relative times from `origin`. */
void gt_filter_options_resolve(struct gt_filter_options *options, uint64_t origin);
