/* Folded stacks, as flame graph tools read them: `main;step;gemm 1200`. */
#include "decode/export/profile.h"
#include "writer/base/text.h"

/* The format has no escapes, so a separator inside a name becomes a colon. */
static bool list_names(const struct gt_profile *profile, struct gt_string_list *names)
{
    struct gt_bytes raw = {}, plain = {};
    bool fine;
    uint32_t id = 0;
    do {
        struct gt_tree_frame frame = *gt_tree_frame(&profile->tree, id);
        frame.file = profile->export->with_lines ? frame.file : NULL;
        raw.size = plain.size = 0;
        gt_put_tree_frame(&raw, &frame);
        gt_put_plain_text(&plain, gt_view_of(&raw));
        for (size_t i = 0; i < plain.size; i++)
            plain.data[i] = plain.data[i] == ';' ? ':' : plain.data[i];
        fine = !raw.failed && !plain.failed &&
               gt_string_list_add(names, plain.data, plain.size) != GT_NO_ID;
    } while (fine && ++id < gt_tree_frame_count(&profile->tree));
    gt_bytes_free(&raw);
    gt_bytes_free(&plain);
    return fine;
}

/* From the end, as a node knows only its parent. */
static void put_path(struct gt_bytes *out, const struct gt_tree_node *nodes, uint32_t leaf,
                     const struct gt_string_list *names)
{
    size_t size = 0;
    for (uint32_t id = leaf; id != GT_TREE_ROOT; id = nodes[id].parent)
        size += gt_string_list_get(names, nodes[id].frame).size + 1;
    uint8_t *room = gt_bytes_extend(out, size);
    for (uint32_t id = leaf; room && id != GT_TREE_ROOT; id = nodes[id].parent) {
        struct gt_view name = gt_string_list_get(names, nodes[id].frame);
        room[--size] = id == leaf ? ' ' : ';';
        size -= name.size;
        memcpy(room + size, name.data, name.size);
    }
}

static void put_lines(struct gt_profile *profile, const struct gt_bytes *list,
                      const struct gt_string_list *names)
{
    const struct gt_tree_node *nodes = GT_ITEMS(list, struct gt_tree_node);
    bool counts = profile->of_samples && profile->event.is_time;
    for (uint32_t id = 1; id < GT_ITEM_COUNT(list, struct gt_tree_node); id++) {
        if (!nodes[id].count || profile->export->failed)
            continue;
        put_path(&profile->out, nodes, id, names);
        gt_put_decimal(&profile->out, counts ? nodes[id].count : nodes[id].weight);
        gt_bytes_put_byte(&profile->out, '\n');
        gt_profile_offer(profile);
    }
}

void gt_export_folded(struct gt_export *export)
{
    struct gt_profile profile;
    struct gt_string_list names = {};
    struct gt_bytes merged = {};
    if (gt_profile_begin(&profile, export, false) &&
        gt_export_has_memory(
            export, list_names(&profile, &names) &&
                        (export->with_lines || gt_tree_by_function(&profile.tree, false, &merged))))
        put_lines(&profile, export->with_lines ? &profile.tree.nodes : &merged, &names);
    gt_bytes_free(&merged);
    gt_string_list_free(&names);
    gt_profile_end(&profile);
}
