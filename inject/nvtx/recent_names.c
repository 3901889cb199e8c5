#include "inject/nvtx/recent_names.h"

#include <stdlib.h>

struct gt_nvtx_recent_name {
    TAILQ_ENTRY(gt_nvtx_recent_name) by_use;
    uint64_t ticket;
    size_t size;
    uint8_t text[];
};

/* With malloc's share and two slots. */
static size_t footprint(size_t text_size)
{
    return sizeof(struct gt_nvtx_recent_name) + text_size + 4 * sizeof(void *);
}

/* Twice the most names that fit, so that a free one is never far. */
static size_t slot_count(const struct gt_nvtx_recent_names *names)
{
    return 2 * (names->budget / footprint(0) + 1);
}

static struct gt_nvtx_recent_name **slot_for(struct gt_nvtx_recent_names *names, uint64_t ticket)
{
    return &names->slots[ticket % slot_count(names)];
}

static void make_room(struct gt_nvtx_recent_names *names, size_t bytes)
{
    for (struct gt_nvtx_recent_name *oldest = TAILQ_FIRST(&names->by_use), *next;
         oldest && names->bytes + bytes > names->budget; oldest = next) {
        next = TAILQ_NEXT(oldest, by_use);
        TAILQ_REMOVE(&names->by_use, oldest, by_use);
        *slot_for(names, oldest->ticket) = NULL;
        names->bytes -= footprint(oldest->size);
        free(oldest);
    }
}

uint64_t gt_nvtx_recent_add(struct gt_nvtx_recent_names *names, struct gt_view text)
{
    if (!names->slots) {
        names->slots = (struct gt_nvtx_recent_name **)calloc(slot_count(names), sizeof(void *));
        TAILQ_INIT(&names->by_use);
    }
    struct gt_nvtx_recent_name *name = names->slots ? malloc(sizeof(*name) + text.size) : NULL;
    if (!name)
        return 0;
    make_room(names, footprint(text.size));
    while (*slot_for(names, ++names->last_ticket))
        continue;
    *name = (struct gt_nvtx_recent_name){.ticket = names->last_ticket, .size = text.size};
    memcpy(name->text, text.data, text.size);
    *slot_for(names, name->ticket) = name;
    TAILQ_INSERT_TAIL(&names->by_use, name, by_use);
    names->bytes += footprint(text.size);
    return name->ticket;
}

struct gt_view gt_nvtx_recent_use(struct gt_nvtx_recent_names *names, uint64_t ticket)
{
    struct gt_nvtx_recent_name *name = names->slots ? *slot_for(names, ticket) : NULL;
    if (!name || name->ticket != ticket)
        return (struct gt_view){};
    TAILQ_REMOVE(&names->by_use, name, by_use);
    TAILQ_INSERT_TAIL(&names->by_use, name, by_use);
    return (struct gt_view){name->text, name->size};
}
