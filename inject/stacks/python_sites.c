#include "inject/stacks/python_sites.h"

#include "inject/stacks/python_lines.h"
#include "writer/base/cpu.h"
#include "writer/base/text.h"

/* Objects are copied from after their reference count. */
constexpr size_t SKIPPED = GT_PY_OBJECT_TYPE;

typedef uint64_t lanes __attribute__((vector_size(32)));

/* A copy of a str, with its header, so that one comparison tells if another is the same. */
struct text {
    uint16_t size, characters_at, width;
};

/* A site is this, the name and the file. Line tables can be far too long to compare at every
 * launch, so it has only the stretch that ends at its own entry. */
struct site {
    uint64_t table_size;
    uint32_t first_line, line;
    uint32_t sample_start;
    struct text name, file;
    uint8_t sample[sizeof(lanes)];
    uint8_t bytes[];
};
static_assert(sizeof(struct site) == offsetof(struct site, bytes));

static inline void add_difference(lanes *any, const uint8_t *a, const uint8_t *b)
{
    lanes left, right;
    memcpy(&left, a, sizeof(left));
    memcpy(&right, b, sizeof(right));
    *any |= left ^ right;
}

/* `size` is at least that of `lanes`. */
static inline void add_differences(lanes *any, const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t at = 0, last = size - sizeof(lanes);
    do
        add_difference(any, a + at, b + at);
    while ((at += sizeof(lanes)) < last);
    add_difference(any, a + last, b + last);
}

/* So that it is safe to compare the rest. */
static inline bool is_as_long(const uint8_t *copy, const uint8_t *str)
{
    return gt_load(copy + GT_PY_OBJECT_LENGTH - SKIPPED, 8) ==
               gt_load(str + GT_PY_OBJECT_LENGTH, 8) &&
           copy[GT_PY_STR_STATE - SKIPPED] == str[GT_PY_STR_STATE];
}

static inline const struct site *site_in(const struct gt_python_sites *sites, uint32_t offset)
{
    return (const void *)(sites->contents.list.text.data + offset);
}

static uint32_t offset_of(const struct gt_python_sites *sites, uint32_t id)
{
    return GT_ITEMS(&sites->contents.list.places, struct gt_string_place)[id].offset;
}

static const struct site *site_at(const struct gt_python_sites *sites, uint32_t id)
{
    return site_in(sites, offset_of(sites, id));
}

static bool matches(const struct site *site, const struct gt_python_layout *layout,
                    const uint8_t *code)
{
    const uint8_t *name = gt_python_pointer(code, layout->code_name);
    const uint8_t *file = gt_python_pointer(code, layout->code_file);
    const uint8_t *table = gt_python_pointer(code, layout->code_lines);
    const uint8_t *file_copy = site->bytes + site->name.size;
    if (site->first_line != gt_load(code + layout->code_first_line, 4) ||
        site->table_size != gt_load(table + GT_PY_OBJECT_LENGTH, 8) ||
        !is_as_long(site->bytes, name) || !is_as_long(file_copy, file))
        return false;
    lanes any = {};
    add_differences(&any, site->bytes, name + SKIPPED, site->name.size);
    add_differences(&any, file_copy, file + SKIPPED, site->file.size);
    add_difference(&any, site->sample, table + site->sample_start);
    return !(any[0] | any[1] | any[2] | any[3]);
}

static struct text copy_str(struct gt_bytes *out, const struct gt_python_layout *layout,
                            const uint8_t *str)
{
    /* An instance of a subclass has its characters elsewhere, so its copy must match nothing. */
    static const uint8_t no_header[sizeof(lanes)] = {};
    uint8_t state = str[GT_PY_STR_STATE], width = state >> GT_PY_STR_WIDTH_SHIFT & 7;
    size_t size = GT_MIN(gt_load(str + GT_PY_OBJECT_LENGTH, 8), GT_MAX_FRAME_TEXT) * width;
    size_t header = sizeof(no_header);
    if (state & GT_PY_STR_COMPACT) {
        header = (state & GT_PY_STR_ASCII ? layout->ascii_size : layout->str_size) - SKIPPED;
        gt_bytes_put(out, str + SKIPPED, header + size);
    } else {
        gt_bytes_put(out, no_header, header);
        gt_bytes_put(out, gt_python_pointer(str, layout->str_size), size);
    }
    return (struct text){(uint16_t)(header + size), (uint16_t)header, width};
}

static uint32_t add_site(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                         const uint8_t *code, uint32_t instruction)
{
    const uint8_t *table = gt_python_pointer(code, layout->code_lines);
    struct site site = {.table_size = gt_load(table + GT_PY_OBJECT_LENGTH, 8),
                        .first_line = (uint32_t)gt_load(code + layout->code_first_line, 4)};
    struct gt_python_line line = gt_python_line_of(
        layout->minor, (struct gt_view){table + GT_PY_BYTES_DATA, site.table_size}, instruction);
    /* A tiny table is read to the end of its first word. */
    size_t sample_end = GT_PY_BYTES_DATA + GT_MAX(line.read, 8);
    site.line = line.exists ? (uint32_t)(site.first_line + line.delta) : 0;
    site.sample_start = (uint32_t)(sample_end - sizeof(site.sample));
    memcpy(site.sample, table + site.sample_start, sizeof(site.sample));

    struct gt_bytes *content = &sites->scratch;
    gt_bytes_zeroed(content, sizeof(site));
    site.name = copy_str(content, layout, gt_python_pointer(code, layout->code_name));
    site.file = copy_str(content, layout, gt_python_pointer(code, layout->code_file));
    if (content->failed)
        return GT_NO_ID;
    memcpy(content->data, &site, sizeof(site));
    return gt_string_set_add(&sites->contents, content->data, content->size, NULL);
}

/* Corrects the guess. False if memory has run out. */
GT_NOINLINE static bool look_up(struct gt_python_sites *sites,
                                const struct gt_python_layout *layout, struct gt_python_place place,
                                struct gt_site_guess *guess)
{
    uint32_t number = gt_string_set_add(&sites->places, &place, sizeof(place), NULL);
    if (number == GT_NO_ID || !gt_bytes_cover(&sites->by_place, (number + 1) * sizeof(uint32_t)))
        return false;
    uint32_t *known = &GT_ITEMS(&sites->by_place, uint32_t)[number];
    if (!*known || (!place.version && !matches(site_at(sites, *known - 1), layout, place.code)))
        *known = add_site(sites, layout, place.code, place.instruction) + 1;
    if (!*known)
        return false;
    *guess = (struct gt_site_guess){place, *known - 1, offset_of(sites, *known - 1)};
    return true;
}

static bool identify(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                     const struct gt_python_place *places, unsigned count, uint32_t *ids)
{
    for (const struct gt_python_place *place = places; place < places + count; place++) {
        uint64_t hash = ((uintptr_t)place->code + place->instruction) * GT_HASH_MULTIPLIER;
        struct gt_site_guess *guess = &sites->guesses[hash >> (64 - GT_SITE_GUESS_BITS)];
        bool is_right =
            !memcmp(&guess->place, place, sizeof(*place)) &&
            (place->version || matches(site_in(sites, guess->offset), layout, place->code));
        if (GT_UNLIKELY(!is_right) && !look_up(sites, layout, *place, guess))
            return false;
        *ids++ = guess->id;
    }
    return true;
}

GT_FOR_MODERN_CPU static bool identify_fast(struct gt_python_sites *sites,
                                            const struct gt_python_layout *layout,
                                            const struct gt_python_place *places, unsigned count,
                                            uint32_t *ids)
{
    return identify(sites, layout, places, count, ids);
}

bool gt_python_sites_identify(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                              const struct gt_python_place *places, unsigned count, uint32_t *ids)
{
    return (gt_cpu_is_modern() ? identify_fast : identify)(sites, layout, places, count, ids);
}

/* Appends whole characters, for as long as they fit a frame. `out` has room for them. */
static struct gt_view as_utf8(struct gt_bytes *out, const uint8_t *copy, struct text text)
{
    size_t start = out->size;
    for (size_t at = text.characters_at;
         at < text.size && out->size - start + 4 <= GT_MAX_FRAME_TEXT; at += text.width)
        gt_put_utf8(out, (uint32_t)gt_load(copy + at, text.width));
    return (struct gt_view){out->data + start, out->size - start};
}

static bool is_init(struct gt_view text)
{
    return text.size == strlen("__init__") && !memcmp(text.data, "__init__", text.size);
}

void gt_python_site_put(struct gt_python_sites *sites, uint32_t id, struct gt_stack_writer *writer)
{
    const struct site *site = site_at(sites, id);
    struct gt_frame frame = {.kind = GT_FRAME_PYTHON, .line = site->line};
    gt_bytes_clear(&sites->scratch);
    if (!gt_bytes_reserve(&sites->scratch, 2 * (size_t)GT_MAX_FRAME_TEXT)) {
        writer->out->failed = true;
        return;
    }
    frame.function = as_utf8(&sites->scratch, site->bytes, site->name);
    frame.file = as_utf8(&sites->scratch, site->bytes + site->name.size, site->file);
    /* Since 3.13, a call of a class may go through a frame of this name and file. */
    if (!is_init(frame.function) || !is_init(frame.file))
        gt_stack_put(writer, &frame);
}

void gt_python_sites_clear(struct gt_python_sites *sites)
{
    gt_string_set_free(&sites->contents);
    gt_string_set_free(&sites->places);
    gt_bytes_free(&sites->by_place);
    gt_bytes_free(&sites->scratch);
    memset(sites->guesses, 0, sizeof(sites->guesses));
}
