#include "decode/profile/hotspots.h"

#include <stdlib.h>

#include "decode/analysis/keyed.h"

/* A template's arguments are spelt otherwise on the device, but alike in its stub's callee. */
static bool is_wrapped_by(const struct gt_label *function, const char *callee)
{
    static const char prefix[] = "__wrapper__device_stub_";
    const char *at = strstr(callee, prefix);
    size_t scope = at ? (size_t)(at - callee) : 0;
    return at && !strncmp(function->text, callee, scope) &&
           !strcmp(function->text + scope, at + strlen(prefix));
}

/* nvcc launches through a host function that has the kernel's name. */
static bool is_stub_of(const struct gt_label *function, const char *callee, const char *kernel)
{
    const char *at = strstr(kernel, function->text);
    if (at && (at == kernel || at[-1] == ' ') && at[function->size] == '(')
        return true;
    if (!strcmp(kernel, function->text)) /* extern "C" */
        return strstr(callee, "__device_stub_");
    return is_wrapped_by(function, callee);
}

static uint32_t launcher_of(const struct gt_tree *tree, uint32_t leaf)
{
    uint32_t id = gt_tree_node(tree, gt_tree_node(tree, leaf)->parent)->caller, callee = leaf;
    while (gt_tree_node(tree, callee)->parent != id)
        callee = gt_tree_node(tree, callee)->parent;
    const struct gt_tree_node *caller = gt_tree_node(tree, id);
    const struct gt_tree_frame *frame = gt_frame_at(tree, id);
    if (caller->parent != GT_TREE_ROOT && frame->module &&
        is_stub_of(frame->name, gt_frame_at(tree, callee)->name->text,
                   gt_frame_at(tree, leaf)->name->text))
        caller = gt_tree_node(tree, gt_tree_node(tree, caller->parent)->caller);
    return caller->frame;
}

struct pair {
    uint32_t row, detail;
};

static struct pair by_caller(const struct gt_tree *tree, uint32_t node)
{
    return (struct pair){launcher_of(tree, node), gt_tree_node(tree, node)->frame};
}

static struct pair by_work(const struct gt_tree *tree, uint32_t node)
{
    return (struct pair){gt_tree_node(tree, node)->frame, launcher_of(tree, node)};
}

static struct pair by_function(const struct gt_tree *tree, uint32_t node)
{
    return (struct pair){gt_frame_at(tree, node)->whole, gt_tree_node(tree, node)->frame};
}

/* Leaves a row for every frame, in order. */
static bool add_up(const struct gt_tree *tree, struct gt_bytes *rows,
                   struct pair (*pair_of)(const struct gt_tree *, uint32_t))
{
    struct gt_hotspot *all = gt_bytes_zeroed(rows, gt_tree_frame_count(tree) * sizeof(*all));
    struct gt_keyed pairs = {};
    bool fine = all;
    for (uint32_t frame = 0; fine && frame < gt_tree_frame_count(tree); frame++)
        all[frame] = (struct gt_hotspot){frame, GT_NO_ID};
    for (uint32_t id = 1; fine && id < gt_tree_size(tree); id++) {
        const struct gt_tree_node *node = gt_tree_node(tree, id);
        if (!node->count)
            continue;
        struct pair pair = pair_of(tree, id);
        struct gt_hotspot *row = &all[pair.row];
        uint64_t *sum = gt_keyed_item(&pairs, (uint64_t)pair.row << 32 | pair.detail, sizeof(*sum));
        fine = sum;
        row->count += node->count;
        row->weight += node->weight;
        if (sum && (*sum += node->weight) >= row->detail_weight) {
            row->detail = pair.detail;
            row->detail_weight = *sum;
        }
    }
    gt_keyed_free(&pairs);
    return fine;
}

static int heaviest_first(const void *left, const void *right, void *tree)
{
    const struct gt_hotspot *a = left, *b = right;
    const struct gt_tree_frame *x = gt_tree_frame(tree, a->frame),
                               *y = gt_tree_frame(tree, b->frame);
    int order = gt_order(b->weight, a->weight);
    order = order ? order : gt_order(b->with_callees, a->with_callees);
    order = order ? order : strcmp(x->name->text, y->name->text);
    return order ? order : gt_order(x->line, y->line);
}

static bool rank(const struct gt_tree *tree, struct gt_bytes *rows)
{
    struct gt_hotspot *all = GT_ITEMS(rows, struct gt_hotspot);
    size_t kept = 0;
    for (size_t i = 0; i < GT_ITEM_COUNT(rows, struct gt_hotspot); i++)
        if (all[i].count || all[i].with_callees)
            all[kept++] = all[i];
    rows->size = kept * sizeof(*all);
    qsort_r(all, kept, sizeof(*all), heaviest_first, (void *)tree);
    return true;
}

bool gt_list_callers(const struct gt_tree *tree, struct gt_bytes *rows)
{
    return add_up(tree, rows, by_caller) && rank(tree, rows);
}

bool gt_list_launched(const struct gt_tree *tree, struct gt_bytes *rows)
{
    return add_up(tree, rows, by_work) && rank(tree, rows);
}

/* A function that recurses counts once in each stack. */
static bool add_callees(const struct gt_tree *tree, struct gt_hotspot *rows)
{
    struct gt_bytes marks = {};
    uint32_t *last_leaf = gt_bytes_zeroed(&marks, gt_tree_frame_count(tree) * sizeof(*last_leaf));
    if (!last_leaf)
        return false;
    for (uint32_t leaf = 1; leaf < gt_tree_size(tree); leaf++) {
        uint64_t weight = gt_tree_node(tree, leaf)->weight;
        for (uint32_t id = leaf; weight && id != GT_TREE_ROOT;
             id = gt_tree_node(tree, id)->parent) {
            uint32_t function = gt_frame_at(tree, id)->whole;
            rows[function].with_callees += last_leaf[function] == leaf ? 0 : weight;
            last_leaf[function] = leaf;
        }
    }
    gt_bytes_free(&marks);
    return true;
}

bool gt_list_functions(const struct gt_tree *tree, struct gt_bytes *rows)
{
    return add_up(tree, rows, by_function) &&
           add_callees(tree, GT_ITEMS(rows, struct gt_hotspot)) && rank(tree, rows);
}
