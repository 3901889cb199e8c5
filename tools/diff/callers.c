#include "tools/diff/callers.h"

#include "decode/profile/hotspots.h"
#include "decode/profile/weights.h"
#include "tools/cli.h"

constexpr size_t MAX_CALLER_BYTES = 300;

static const char *describe(struct gt_side *side, const struct gt_tree_frame *caller)
{
    struct gt_bytes text = {};
    gt_put_tree_frame(&text, caller);
    gt_check_memory(!text.failed);
    const char *kept = gt_heap_copy(&side->heap, text.data, GT_MIN(text.size, MAX_CALLER_BYTES));
    gt_bytes_free(&text);
    return kept;
}

void gt_name_callers(struct gt_side *side, struct gt_job *run)
{
    struct gt_tree tree = {run};
    struct gt_bytes rows = {};
    struct gt_string_set names = {};
    gt_check_memory(gt_weigh_launches(&tree) && gt_list_launched(&tree, &rows));
    struct gt_hotspot *works = GT_ITEMS(&rows, struct gt_hotspot);
    for (size_t i = 0; i < GT_ITEM_COUNT(&rows, struct gt_hotspot); i++) {
        const struct gt_label *name = gt_tree_frame(&tree, works[i].frame)->name;
        bool is_new;
        uint32_t id = gt_string_set_add(&names, name->text, name->size, &is_new);
        gt_check_memory(id != GT_NO_ID);
        if (is_new)
            works[id] = works[i];
    }
    for (size_t i = 0; rows.size && i < side->kernel_count; i++) {
        struct gt_kernel *kernel = &side->kernels[i];
        uint32_t id = gt_string_set_find(&names, kernel->full, strlen(kernel->full));
        const struct gt_tree_frame *caller =
            id == GT_NO_ID ? NULL : gt_tree_frame(&tree, works[id].detail);
        if (caller && caller->standing != GT_PLUMBING)
            kernel->caller = describe(side, caller);
    }
    gt_string_set_free(&names);
    gt_bytes_free(&rows);
    gt_tree_free(&tree);
}
