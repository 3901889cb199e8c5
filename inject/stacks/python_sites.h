/* The places in Python code that one thread has called from, each under a number. A code object
 * may die and another take its address, so a place is known by its content. */
#pragma once

#include "inject/stacks/python_layout.h"
#include "writer/base/strings.h"
#include "writer/format/stacks.h"

constexpr unsigned GT_SITE_GUESS_BITS = 10;

/* It starts zeroed. */
struct gt_python_sites {
    struct gt_string_set contents;
    /* The site + 1 that an address and an instruction last meant; `guesses` is the quick way. */
    struct gt_string_set places;
    struct gt_bytes by_place;
    uint32_t guesses[1 << GT_SITE_GUESS_BITS];
    struct gt_bytes scratch;
};

/* The site of an instruction in a live code object. GT_NO_ID if memory has run out. */
uint32_t gt_python_site(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                        const uint8_t *code, uint32_t instruction);
/* Adds a site's frame to a stack, unless Python's own tracebacks would hide it. */
void gt_python_site_put(struct gt_python_sites *sites, uint32_t id, struct gt_stack_writer *writer);
void gt_python_sites_clear(struct gt_python_sites *sites);

static inline size_t gt_python_sites_size(const struct gt_python_sites *sites)
{
    return sites->contents.list.text.size + sites->places.list.text.size;
}
