/* Records' names, with each C++ name demangled once per segment. */
#pragma once

#include "writer/format/definitions.h"

struct gt_names {
    const struct gt_trace *trace; /* for its stacks' symbols */
    const struct gt_definitions *definitions;
    struct gt_string_list demangled;
    struct gt_bytes by_string; /* uint32_t per string id: see names.c */
    struct gt_bytes scratch;
};

/* Appends the demangled form. False, with nothing appended, if `name` has none. */
bool gt_demangle(const char *name, struct gt_bytes *out);
/* The same with no return type or parameters, as a stack shows a function. */
bool gt_demangle_without_parameters(const char *name, struct gt_bytes *out);

/* The text of a string field or the word of an enum field; `data` is NULL if it has none. */
struct gt_view gt_names_given(const struct gt_names *names, const struct gt_field *field,
                              const uint8_t *record);
/* The same, demangled where it can be. Valid until the next call. */
struct gt_view gt_names_demangled(struct gt_names *names, const struct gt_field *field,
                                  const uint8_t *record);
void gt_names_forget(struct gt_names *names);
void gt_names_free(struct gt_names *names);

/* The `name` field of a layout whose names are compiled symbols, or NULL. */
const struct gt_field *gt_layout_symbol(const struct gt_layout *layout);
