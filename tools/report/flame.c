#include "tools/report/flame.h"

#include <stdlib.h>

#include "tools/cli.h"
#include "tools/report/lanes.h"
#include "writer/base/units.h"

constexpr size_t MAX_BOXES = 6000;
constexpr size_t NAME_LIMIT = 160;

static int descending(const void *a, const void *b)
{
    return gt_order(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* Boxes must weigh more than this. A parent weighs at least what its child does, so it stays. */
static uint64_t lightest_left_out(const struct gt_tree_node *nodes, size_t count)
{
    if (count <= MAX_BOXES)
        return 0;
    uint64_t *weights = calloc(count, sizeof(*weights));
    gt_check_memory(weights);
    for (size_t i = 0; i < count; i++)
        weights[i] = nodes[i].weight;
    qsort(weights, count, sizeof(*weights), descending);
    uint64_t limit = weights[MAX_BOXES];
    free(weights);
    return limit;
}

static void put_frame(struct gt_page *page, const struct gt_tree_frame *frame)
{
    static const char *const standings[] = {"runtime", "framework", "user", "user"};
    struct gt_bytes text = {};
    const struct gt_label *home = frame->file ? frame->file : frame->module;
    gt_page_open(page, '[');
    gt_page_text(page,
                 gt_page_label(&text, frame->work ? frame->work : &(struct gt_trait){frame->name},
                               true, NAME_LIMIT));
    /* Only a file's name, as pages get passed around. */
    gt_page_text(page, home ? basename(home->text) : NULL);
    gt_page_text(page, frame->work ? "gpu" : home ? standings[frame->standing] : "remark");
    gt_page_close(page, ']');
    gt_bytes_free(&text);
}

/* Each box is its parent's number, its frame's and its weight. Returns how many there are. */
static uint32_t put_boxes(struct gt_page *page, struct gt_tree_node *nodes, size_t count,
                          struct gt_string_set *frames)
{
    uint64_t limit = lightest_left_out(nodes, count);
    uint32_t *numbers = calloc(count, sizeof(*numbers)), boxes = 0;
    gt_check_memory(numbers);
    gt_page_key(page, "boxes");
    gt_page_open(page, '[');
    for (size_t i = 0; i < count; i++) {
        if (i && nodes[i].weight <= limit)
            continue;
        uint32_t frame = gt_string_set_add(frames, &nodes[i].frame, sizeof(uint32_t), NULL);
        gt_check_memory(frame != GT_NO_ID);
        numbers[i] = boxes++;
        gt_page_number(page, numbers[nodes[i].parent]);
        gt_page_number(page, frame);
        gt_page_number(page, (double)nodes[i].weight);
    }
    gt_page_close(page, ']');
    free(numbers);
    return boxes;
}

void gt_page_flame(struct gt_page *page, const struct gt_tree *tree, enum gt_page_unit unit)
{
    struct gt_bytes merged = {};
    struct gt_string_set frames = {};
    if (!tree->weight)
        return;
    gt_check_memory(gt_tree_by_function(tree, true, &merged));
    struct gt_tree_node *nodes = GT_ITEMS(&merged, struct gt_tree_node);
    size_t count = GT_ITEM_COUNT(&merged, struct gt_tree_node), weighty = 1;
    for (size_t i = count; --i;) {
        nodes[nodes[i].parent].weight += nodes[i].weight;
        weighty += nodes[i].weight != 0;
    }
    gt_page_block(page, "flame");
    gt_page_key(page, "unit");
    gt_page_text(page, unit == GT_PAGE_TIME ? "time" : "count");
    size_t boxes = put_boxes(page, nodes, count, &frames);
    gt_page_key(page, "frames");
    gt_page_open(page, '[');
    for (uint32_t i = 0; i < gt_string_list_count(&frames.list); i++)
        put_frame(page, gt_tree_frame(
                            tree, (uint32_t)gt_load(gt_string_list_get(&frames.list, i).data, 4)));
    gt_page_close(page, ']');
    gt_page_close(page, '}');
    if (boxes < weighty)
        gt_page_note(page, GT_PAGE_WARNING,
                     "The graph holds the widest %s of %s boxes. gtrace export has them all.",
                     gt_show_count(boxes).text, gt_show_count(weighty).text);
    gt_string_set_free(&frames);
    gt_bytes_free(&merged);
}
