/* The files of a rotated set, laid end to end so that one offset names a byte of any of them. */
#pragma once

#include <sys/stat.h>

#include "writer/base/bytes.h"

struct gt_link {
    char *path;
    uint64_t number;     /* as in its name */
    uint64_t base, size; /* where it lies among the others */
    dev_t device;
    ino_t inode;
    int held; /* a descriptor, which keeps it readable if capture deletes it; or -1 */
};

/* Zero is the empty state. */
struct gt_chain {
    struct gt_bytes items; /* struct gt_link */
    size_t first_held;
};

static inline size_t gt_chain_count(const struct gt_chain *parts)
{
    return GT_ITEM_COUNT(&parts->items, struct gt_link);
}

static inline struct gt_link *gt_chain_get(const struct gt_chain *parts, size_t index)
{
    return &GT_ITEMS(&parts->items, struct gt_link)[index];
}

static inline struct gt_link *gt_chain_last(const struct gt_chain *parts)
{
    return gt_chain_get(parts, gt_chain_count(parts) - 1);
}

/* Puts an open file after the others, with a size of 0. False, with errno set, on failure. */
bool gt_chain_add(struct gt_chain *parts, const char *path, uint64_t number, int file);
/* The last one that starts at or before `offset`. */
const struct gt_link *gt_chain_find(const struct gt_chain *parts, uint64_t offset);
/* Closes those that end by `offset`. They are opened again for each read. */
void gt_chain_let_go(struct gt_chain *parts, uint64_t offset);
void gt_chain_free(struct gt_chain *parts);

/* A descriptor to hand back after use, or -1 if the file has gone. */
int gt_link_borrow(const struct gt_link *part);
void gt_link_hand_back(const struct gt_link *part, int file);
