#include "decode/profile/tree.h"

constexpr size_t MAX_RECORDED_BYTES = GT_MIB(16);

static const struct gt_label *label_of(struct gt_tree *tree, struct gt_view text)
{
    struct gt_catalog *catalog = &tree->job->catalog;
    pthread_mutex_lock(&catalog->lock);
    const struct gt_label *label = gt_catalog_label(catalog, text);
    pthread_mutex_unlock(&catalog->lock);
    tree->failed |= !label;
    return label;
}

static const struct gt_label *label_of_text(struct gt_tree *tree)
{
    tree->failed |= tree->text.failed;
    const struct gt_label *label =
        label_of(tree, tree->text.size ? gt_view_of(&tree->text) : gt_view_of_text("[unknown]"));
    gt_bytes_clear(&tree->text);
    return label;
}

static const char *text_of(const struct gt_label *label)
{
    return label ? label->text : "";
}

/* `frame.whole` is GT_NO_ID for a frame that is its own. */
static uint32_t add_frame(struct gt_tree *tree, struct gt_tree_frame frame)
{
    /* A compiled function may have lines in several files. */
    const struct gt_label *file = frame.whole == GT_NO_ID && frame.module ? NULL : frame.file;
    const uintptr_t key[] = {(uintptr_t)frame.name, (uintptr_t)file, (uintptr_t)frame.module,
                             (uintptr_t)frame.work, frame.line};
    bool is_new = false;
    uint32_t id =
        tree->failed ? GT_NO_ID : gt_string_set_add(&tree->frame_keys, key, sizeof(key), &is_new);
    if (is_new) {
        frame.whole = frame.whole == GT_NO_ID ? id : frame.whole;
        frame.standing =
            frame.work ? GT_PLUMBING
                       : gt_standing_of(frame.is_named ? frame.name->text : "", text_of(frame.file),
                                        text_of(frame.module), tree->skipped);
        gt_bytes_put(&tree->frames, &frame, sizeof(frame));
    }
    tree->failed |= id == GT_NO_ID || tree->frames.failed;
    return tree->failed ? 0 : id;
}

static uint32_t add_remark(struct gt_tree *tree, const char *text)
{
    return add_frame(
        tree, (struct gt_tree_frame){label_of(tree, gt_view_of_text(text)), .whole = GT_NO_ID});
}

static void expand(void *context, const struct gt_named_frame *named)
{
    struct gt_tree *tree = context;
    struct gt_tree_frame frame = {
        .file = named->place.file.size ? label_of(tree, named->place.file) : NULL,
        .module = named->module ? label_of(tree, gt_view_of_text(named->module->path)) : NULL,
        .is_named = named->place.function.size,
        .whole = GT_NO_ID};
    /* Addresses outside any module mean nothing in another process, and have no bound. */
    if (frame.is_named)
        gt_put_frame_name(&tree->text, named);
    else if (named->module)
        gt_bytes_printf(&tree->text, "[%s]", basename(named->module->path));
    frame.name = label_of_text(tree);
    frame.whole = add_frame(tree, frame);
    frame.line = named->place.line;
    if (!frame.is_named && named->module) {
        gt_put_frame_name(&tree->text, named);
        frame.name = label_of_text(tree);
    }
    uint32_t id = add_frame(tree, frame);
    gt_bytes_put(&tree->expansion, &id, sizeof(id));
}

static void add_to_path(struct gt_tree *tree, const struct gt_frame *frame)
{
    struct gt_bytes *key = &tree->key;
    const uint64_t numbers[] = {(uint64_t)frame->module_id << 1 | frame->kind,
                                frame->address | frame->line};
    gt_bytes_clear(key);
    gt_bytes_put(key, numbers, sizeof(numbers));
    if (frame->kind == GT_FRAME_PYTHON) {
        gt_bytes_put_sized(key, frame->function.data, frame->function.size);
        gt_bytes_put(key, frame->file.data, frame->file.size);
    }
    bool is_new = false;
    uint32_t id = gt_string_set_add(&tree->recorded, key->data, key->size, &is_new);
    if (is_new) {
        gt_bytes_clear(&tree->expansion);
        gt_name_frame(tree->trace, frame, &tree->places, expand, tree);
        id = gt_string_list_add(&tree->expansions, tree->expansion.data, tree->expansion.size);
    }
    tree->failed |= id == GT_NO_ID || key->failed || tree->expansion.failed;
    if (tree->failed)
        return;
    struct gt_view frames = gt_string_list_get(&tree->expansions, id);
    gt_bytes_put(&tree->path, frames.data, frames.size);
}

static uint32_t child_of(struct gt_tree *tree, uint32_t parent, uint32_t frame)
{
    const uint32_t key[] = {parent, frame};
    bool is_new = false;
    uint32_t id =
        tree->failed ? GT_NO_ID : gt_string_set_add(&tree->node_keys, key, sizeof(key), &is_new);
    if (is_new) {
        uint32_t caller = gt_tree_node(tree, parent)->caller;
        if (gt_tree_frame(tree, frame)->standing >= gt_frame_at(tree, caller)->standing)
            caller = id;
        bool is_cut = parent == GT_TREE_ROOT
                          ? !strcmp(gt_tree_frame(tree, frame)->name->text, GT_CUT_FRAME)
                          : gt_tree_node(tree, parent)->is_cut;
        gt_bytes_put(&tree->nodes, &(struct gt_tree_node){parent, frame, caller, is_cut},
                     sizeof(struct gt_tree_node));
    }
    tree->failed |= id == GT_NO_ID || tree->nodes.failed;
    return tree->failed ? GT_TREE_ROOT : id;
}

bool gt_tree_start(struct gt_tree *tree)
{
    add_remark(tree, "all");
    tree->failed |= !gt_bytes_zeroed(&tree->nodes, sizeof(struct gt_tree_node)) ||
                    gt_string_set_add(&tree->node_keys, "root", 4, NULL) == GT_NO_ID;
    return !tree->failed;
}

static uint32_t shorten(struct gt_tree *tree, const uint32_t *path, size_t length)
{
    size_t caller = 0;
    for (size_t i = 1; i < length; i++)
        if (gt_tree_frame(tree, path[i])->standing > gt_tree_frame(tree, path[caller])->standing)
            caller = i;
    tree->overflowed = true;
    uint32_t node = child_of(tree, GT_TREE_ROOT, add_remark(tree, "[too many stacks]"));
    return child_of(tree, caller ? child_of(tree, node, path[caller]) : node, *path);
}

static uint32_t follow_path(struct gt_tree *tree)
{
    const uint32_t *path = GT_ITEMS(&tree->path, uint32_t);
    size_t length = GT_ITEM_COUNT(&tree->path, uint32_t);
    bool is_full = gt_tree_size(tree) >= GT_MAX_TREE_NODES;
    uint32_t node = GT_TREE_ROOT;
    for (size_t i = length; i-- && node != GT_NO_ID;)
        node = is_full ? gt_string_set_find(&tree->node_keys, (uint32_t[]){node, path[i]},
                                            2 * sizeof(uint32_t))
                       : child_of(tree, node, path[i]);
    return node == GT_NO_ID ? shorten(tree, path, length) : node;
}

uint32_t gt_tree_stack(struct gt_tree *tree, const struct gt_trace *trace, struct gt_view stack)
{
    if (tree->trace != trace || tree->recorded.list.text.size > MAX_RECORDED_BYTES) {
        gt_string_set_clear(&tree->recorded);
        gt_string_list_clear(&tree->expansions);
        tree->trace = trace;
    }
    struct gt_stack_reader reader = gt_stack_read(stack);
    gt_bytes_clear(&tree->path);
    for (struct gt_frame frame; !tree->failed && gt_stack_next(&reader, &frame);)
        add_to_path(tree, &frame);
    if (!tree->path.size || reader.cut || reader.cursor.failed) {
        uint32_t remark = add_remark(tree, tree->path.size ? GT_CUT_FRAME : "[no stack]");
        gt_bytes_put(&tree->path, &remark, sizeof(remark));
    }
    tree->failed |= tree->path.failed;
    return tree->failed ? GT_TREE_ROOT : follow_path(tree);
}

uint32_t gt_tree_work(struct gt_tree *tree, uint32_t parent, const struct gt_trait *work)
{
    struct gt_tree_frame frame = {work->name, .work = work, .is_named = true, .whole = GT_NO_ID};
    if (!frame.name)
        frame.name = label_of_text(tree);
    return child_of(tree, parent, add_frame(tree, frame));
}

bool gt_tree_by_function(const struct gt_tree *tree, bool by_module, struct gt_bytes *nodes)
{
    struct gt_string_set keys = {};
    struct gt_bytes images = {};
    uint32_t *image = gt_bytes_zeroed(&images, gt_tree_size(tree) * sizeof(*image));
    bool fine = image && gt_bytes_zeroed(nodes, sizeof(struct gt_tree_node));
    for (uint32_t id = 1; fine && id < gt_tree_size(tree); id++) {
        const struct gt_tree_node *node = gt_tree_node(tree, id);
        const struct gt_tree_frame *frame = gt_frame_at(tree, id);
        const uint32_t key[] = {image[node->parent],
                                frame->is_named || by_module ? frame->whole : node->frame};
        bool is_new = false;
        image[id] = gt_string_set_add(&keys, key, sizeof(key), &is_new) + 1;
        if (is_new)
            gt_bytes_put(nodes, &(struct gt_tree_node){key[0], key[1]}, sizeof(*node));
        fine = image[id] && !nodes->failed;
        if (fine) {
            GT_ITEMS(nodes, struct gt_tree_node)[image[id]].count += node->count;
            GT_ITEMS(nodes, struct gt_tree_node)[image[id]].weight += node->weight;
        }
    }
    gt_string_set_free(&keys);
    gt_bytes_free(&images);
    return fine;
}

uint64_t gt_tree_cut_weight(const struct gt_tree *tree)
{
    uint64_t weight = 0;
    for (uint32_t id = 1; id < gt_tree_size(tree); id++)
        weight += gt_tree_node(tree, id)->is_cut ? gt_tree_node(tree, id)->weight : 0;
    return weight;
}

void gt_tree_free(struct gt_tree *tree)
{
    struct gt_bytes *owned[] = {&tree->frames,    &tree->nodes, &tree->key,   &tree->path,
                                &tree->expansion, &tree->text,  &tree->places};
    for (size_t i = 0; i < GT_COUNT(owned); i++)
        gt_bytes_free(owned[i]);
    gt_string_set_free(&tree->frame_keys);
    gt_string_set_free(&tree->node_keys);
    gt_string_set_free(&tree->recorded);
    gt_string_list_free(&tree->expansions);
}

void gt_put_tree_frame(struct gt_bytes *out, const struct gt_tree_frame *frame)
{
    gt_put_frame_text(
        out, &(struct gt_named_frame){
                 {gt_label_view(frame->name),
                  frame->file ? gt_label_view(frame->file) : (struct gt_view){}, frame->line}});
}
