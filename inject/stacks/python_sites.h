/* The places in Python code that one thread has called from, each under a number. A code object
 * may die and another take its address. Since 3.12 its version tells; before, its content must. */
#pragma once

#include "inject/stacks/python_layout.h"
#include "writer/base/strings.h"
#include "writer/format/stacks.h"

constexpr unsigned GT_SITE_GUESS_BITS = 10;

struct gt_python_place {
    const uint8_t *code;
    uint32_t version; /* 0 if it has none */
    uint32_t instruction;
};

struct gt_site_guess {
    struct gt_python_place place;
    uint32_t id, offset; /* of the site, in `contents` */
};

/* It starts zeroed. */
struct gt_python_sites {
    struct gt_string_set contents;
    /* The site + 1 that each place last meant; `guesses` is the quick way. */
    struct gt_string_set places;
    struct gt_bytes by_place;
    struct gt_site_guess guesses[1 << GT_SITE_GUESS_BITS];
    struct gt_bytes scratch;
};

/* Finds the site of each place, whose code is alive. False if memory has run out. */
bool gt_python_sites_identify(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                              const struct gt_python_place *places, unsigned count, uint32_t *ids);
/* Adds a site's frame to a stack, unless Python's own tracebacks would hide it. */
void gt_python_site_put(struct gt_python_sites *sites, uint32_t id, struct gt_stack_writer *writer);
void gt_python_sites_clear(struct gt_python_sites *sites);

static inline size_t gt_python_sites_size(const struct gt_python_sites *sites)
{
    return sites->contents.list.text.size + sites->places.list.text.size;
}
