#include "decode/names.h"

#include <setjmp.h>
#include <stdlib.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

enum {
    /* The demangler's stack use grows with its input, and its output can grow exponentially. */
    MAX_MANGLED = 8 << 10,
    MAX_DEMANGLED = 256 << 10,
    MAX_CACHE_BYTES = 16 << 20,
    /* The default recursion limit rejects real kernel names of little over 1,000 characters. */
    OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

/* Values of `by_string`; others are FIRST_DEMANGLED + an id in `demangled`. */
enum {
    NOT_TRIED,
    NOT_MANGLED,
    FIRST_DEMANGLED
};

struct demangling {
    struct gt_bytes *out;
    size_t began_at;
    jmp_buf too_long;
};

static void collect(const char *text, size_t size, void *argument)
{
    struct demangling *demangling = argument;
    /* Safe to leave: this form of the demangler keeps everything on the stack. */
    if (demangling->out->size - demangling->began_at > MAX_DEMANGLED)
        longjmp(demangling->too_long, 1);
    gt_bytes_put(demangling->out, text, size);
}

/* A parsed name: an array of nodes, two for each character, in which subtrees are shared. */
struct tree {
    const struct demangle_component *nodes;
    size_t count;
    uint32_t sizes[2 * MAX_MANGLED];
};

/* About how long the subtree is when written out; 0 for what is no node. Which kinds of node have
 * children depends on the library's version, so the addresses decide. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the name is long, like the parser */
static uint32_t expanded_size(struct tree *tree, const struct demangle_component *node)
{
    size_t distance = (uintptr_t)node - (uintptr_t)tree->nodes, index = distance / sizeof(*node);
    if (index >= tree->count || distance % sizeof(*node))
        return 0;
    if (tree->sizes[index])
        return tree->sizes[index];
    tree->sizes[index] = 1;
    uint32_t size = node->type == DEMANGLE_COMPONENT_NAME
                        ? (uint32_t)node->u.s_name.len
                        : expanded_size(tree, node->u.s_binary.left);
    if ((size && node->type != DEMANGLE_COMPONENT_NAME) ||
        node->type == DEMANGLE_COMPONENT_FUNCTION_TYPE ||
        node->type == DEMANGLE_COMPONENT_ARRAY_TYPE || node->type == DEMANGLE_COMPONENT_ARGLIST ||
        node->type == DEMANGLE_COMPONENT_INITIALIZER_LIST)
        size += expanded_size(tree, node->u.s_binary.right);
    return tree->sizes[index] = GT_MIN(size, MAX_DEMANGLED) + 1;
}

/* Looking for a parameter pack, the demangler walks a whole subtree before it writes anything, so
 * a limit on its output alone would let a name of 400 characters take hours. */
static bool explodes(const char *name, size_t length)
{
    void *memory;
    const struct demangle_component *root = cplus_demangle_v3_components(name, OPTIONS, &memory);
    if (!root)
        return false;
    struct tree tree;
    tree.nodes = memory;
    tree.count = 2 * length;
    memset(tree.sizes, 0, tree.count * sizeof(*tree.sizes));
    bool too_large = expanded_size(&tree, root) > MAX_DEMANGLED;
    free(memory);
    return too_large;
}

static bool demangle(const char *name, int options, struct gt_bytes *out)
{
    struct demangling demangling = {.out = out, .began_at = out->size};
    size_t length = strnlen(name, MAX_MANGLED + 1);
    if (strncmp(name, "_Z", 2) != 0 || length > MAX_MANGLED || explodes(name, length))
        return false;
    if (!setjmp(demangling.too_long))
        if (cplus_demangle_v3_callback(name, options, collect, &demangling) && !out->failed)
            return true;
    out->size = demangling.began_at;
    return false;
}

bool gt_demangle(const char *name, struct gt_bytes *out)
{
    return demangle(name, OPTIONS, out);
}

bool gt_demangle_without_parameters(const char *name, struct gt_bytes *out)
{
    return demangle(name, OPTIONS & ~DMGL_PARAMS, out);
}

struct gt_view gt_names_given(const struct gt_names *names, const struct gt_field *field,
                              const uint8_t *record)
{
    uint64_t value = gt_field_value(field, record);
    const uint8_t *bytes = record + field->offset;
    if (field->type == GT_TYPE_STRING)
        return gt_definitions_string(names->definitions, value);
    if (field->type == GT_TYPE_CHARS)
        return (struct gt_view){bytes, strnlen((const char *)bytes, gt_field_extent(field))};
    const char *word = gt_words_find(field->words, value);
    return word ? gt_view_of_text(word) : (struct gt_view){0};
}

struct gt_view gt_names_demangled(struct gt_names *names, const struct gt_field *field,
                                  const uint8_t *record)
{
    struct gt_view given = gt_names_given(names, field, record);
    if (field->type != GT_TYPE_STRING || !given.data)
        return given;
    if (names->demangled.text.size > MAX_CACHE_BYTES)
        gt_names_forget(names);
    size_t id = gt_field_value(field, record) - 1;
    if (!gt_bytes_cover(&names->by_string, (id + 1) * sizeof(uint32_t)))
        return given;
    uint32_t *state = &GT_ITEMS(&names->by_string, uint32_t)[id];
    if (*state == NOT_TRIED) {
        gt_bytes_clear(&names->scratch);
        uint32_t cached =
            gt_demangle((const char *)given.data, &names->scratch)
                ? gt_string_list_add(&names->demangled, names->scratch.data, names->scratch.size)
                : GT_NO_ID;
        *state = cached == GT_NO_ID ? NOT_MANGLED : FIRST_DEMANGLED + cached;
    }
    return *state == NOT_MANGLED ? given
                                 : gt_string_list_get(&names->demangled, *state - FIRST_DEMANGLED);
}

void gt_names_forget(struct gt_names *names)
{
    gt_string_list_clear(&names->demangled);
    gt_bytes_clear(&names->by_string);
}

void gt_names_free(struct gt_names *names)
{
    gt_string_list_free(&names->demangled);
    gt_bytes_free(&names->by_string);
    gt_bytes_free(&names->scratch);
}

const struct gt_field *gt_layout_symbol(const struct gt_layout *layout)
{
    const struct gt_field *name = gt_layout_find(layout, "name");
    return name && name->type == GT_TYPE_STRING && layout->category == GT_CATEGORY_WORK ? name
                                                                                        : NULL;
}
