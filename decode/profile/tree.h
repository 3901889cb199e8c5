/* A job's stacks as one tree of calls, in which equal frames of all processes are one. */
#pragma once

#include "decode/analysis/job.h"
#include "decode/profile/standing.h"

constexpr uint32_t GT_TREE_ROOT = 0;
/* Beyond this many nodes, a new stack keeps only its leaf and the user's frame. */
constexpr size_t GT_MAX_TREE_NODES = 1'500'000;

struct gt_tree_frame {
    const struct gt_label *name;          /* its function, or `module+0x2f10` */
    const struct gt_label *file, *module; /* paths, or NULL */
    const struct gt_trait *work;          /* for the GPU work at a leaf, or NULL */
    uint32_t line;

    enum gt_standing standing;
    bool is_named;
    /* The frame that stands for its whole function, or without a name for its whole module. */
    uint32_t whole;
};

/* A node's parent has a smaller id. */
struct gt_tree_node {
    uint32_t parent, frame;
    uint32_t caller;        /* the innermost node of the highest standing on its path */
    bool is_cut;            /* its path lacks the outermost frames */
    uint64_t count, weight; /* of what ends here */
};

/* Set the first two members, and zero the rest. */
struct gt_tree {
    struct gt_job *job;
    const struct gt_filter *skipped; /* more that is not the user's code; may be NULL */

    struct gt_bytes frames, nodes;
    uint64_t count, weight; /* of all nodes */
    bool has_stacks;        /* of the kind that it was asked for */
    bool overflowed, failed;

    struct gt_string_set frame_keys, node_keys;
    /* The frames that each recorded one of `trace` stands for. */
    const struct gt_trace *trace;
    struct gt_string_set recorded;
    struct gt_string_list expansions;
    struct gt_bytes key, path, expansion, text, places;
};

bool gt_tree_start(struct gt_tree *tree);
/* These return a node: the root, with `failed` set, when memory runs out. `stack.data` is NULL for
 * none. */
uint32_t gt_tree_stack(struct gt_tree *tree, const struct gt_trace *trace, struct gt_view stack);
uint32_t gt_tree_work(struct gt_tree *tree, uint32_t parent, const struct gt_trait *work);
/* Fills `nodes` with the tree that has a function's lines as one frame, and with `by_module` also a
 * module's unnamed addresses. False when memory runs out. */
bool gt_tree_by_function(const struct gt_tree *tree, bool by_module, struct gt_bytes *nodes);
/* Of the stacks that lack their outermost frames. */
uint64_t gt_tree_cut_weight(const struct gt_tree *tree);
void gt_tree_free(struct gt_tree *tree);

static inline size_t gt_tree_size(const struct gt_tree *tree)
{
    return GT_ITEM_COUNT(&tree->nodes, struct gt_tree_node);
}

static inline struct gt_tree_node *gt_tree_node(const struct gt_tree *tree, uint32_t id)
{
    return &GT_ITEMS(&tree->nodes, struct gt_tree_node)[id];
}

static inline size_t gt_tree_frame_count(const struct gt_tree *tree)
{
    return GT_ITEM_COUNT(&tree->frames, struct gt_tree_frame);
}

static inline const struct gt_tree_frame *gt_tree_frame(const struct gt_tree *tree, uint32_t id)
{
    return &GT_ITEMS(&tree->frames, struct gt_tree_frame)[id];
}

static inline const struct gt_tree_frame *gt_frame_at(const struct gt_tree *tree, uint32_t node)
{
    return gt_tree_frame(tree, gt_tree_node(tree, node)->frame);
}

static inline void gt_tree_add(struct gt_tree *tree, uint32_t node, uint64_t weight)
{
    gt_tree_node(tree, node)->count++;
    gt_tree_node(tree, node)->weight += weight;
    tree->count++;
    tree->weight += weight;
}

/* `launch (net.cu:12)`, not escaped. */
void gt_put_tree_frame(struct gt_bytes *out, const struct gt_tree_frame *frame);
