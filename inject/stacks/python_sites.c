#include "inject/stacks/python_sites.h"

#include "inject/stacks/python_lines.h"
#include "writer/base/text.h"

/* Generated code has line tables far too long to compare at every launch. */
constexpr size_t SAMPLE_BYTES = 128;

/* What must be equal before contents are compared. */
struct outline {
    uint64_t table_size;
    uint32_t instruction, first_line;
    uint16_t name_size, name_width, file_size, file_width;
};

/* A site is this, the name, the file, and the stretch of the line table that ends at its entry. */
struct site {
    struct outline outline;
    uint32_t line, sample_start, sample_size;
    uint8_t bytes[];
};

/* What a live code object says. */
struct facts {
    struct outline outline;
    const uint8_t *name, *file, *table;
};

static inline const uint8_t *read_str(const struct gt_python_layout *layout, const uint8_t *str,
                                      uint16_t *size, uint16_t *width)
{
    uint8_t state = str[GT_PY_STR_STATE];
    *width = state >> GT_PY_STR_WIDTH_SHIFT & 7;
    *size = (uint16_t)(GT_MIN(gt_load(str + GT_PY_OBJECT_LENGTH, 8), GT_MAX_FRAME_TEXT) * *width);
    if (GT_UNLIKELY(!(state & GT_PY_STR_COMPACT)))
        return *size ? gt_python_pointer(str, layout->str_size) : str;
    return str + (state & GT_PY_STR_ASCII ? layout->ascii_size : layout->str_size);
}

static inline struct facts read_code(const struct gt_python_layout *layout, const uint8_t *code,
                                     uint32_t instruction)
{
    const uint8_t *table = gt_python_pointer(code, layout->code_lines);
    struct facts facts = {
        .outline = {.table_size = gt_load(table + GT_PY_OBJECT_LENGTH, 8),
                    .instruction = instruction,
                    .first_line = (uint32_t)gt_load(code + layout->code_first_line, 4)},
        .table = table + GT_PY_BYTES_DATA};
    facts.name = read_str(layout, gt_python_pointer(code, layout->code_name),
                          &facts.outline.name_size, &facts.outline.name_width);
    facts.file = read_str(layout, gt_python_pointer(code, layout->code_file),
                          &facts.outline.file_size, &facts.outline.file_width);
    return facts;
}

static inline const struct site *site_at(const struct gt_python_sites *sites, uint32_t id)
{
    return (const void *)gt_string_list_get(&sites->contents.list, id).data;
}

static inline bool matches(const struct site *site, const struct facts *facts)
{
    const struct outline *was = &site->outline, *is = &facts->outline;
    const uint8_t *file = site->bytes + is->name_size, *sample = file + is->file_size;
    return was->table_size == is->table_size && was->instruction == is->instruction &&
           was->first_line == is->first_line && was->name_size == is->name_size &&
           was->name_width == is->name_width && was->file_size == is->file_size &&
           was->file_width == is->file_width && !memcmp(site->bytes, facts->name, is->name_size) &&
           !memcmp(file, facts->file, is->file_size) &&
           !memcmp(sample, facts->table + site->sample_start, site->sample_size);
}

static uint32_t add_site(struct gt_python_sites *sites, unsigned minor, const struct facts *facts)
{
    const struct outline *outline = &facts->outline;
    struct gt_python_line line = gt_python_line_of(
        minor, (struct gt_view){facts->table, outline->table_size}, outline->instruction);
    size_t sample_size = GT_MIN(line.read, SAMPLE_BYTES);
    struct site site = {.outline = *outline,
                        .line = line.exists ? (uint32_t)(outline->first_line + line.delta) : 0,
                        .sample_start = (uint32_t)(line.read - sample_size),
                        .sample_size = (uint32_t)sample_size};
    struct gt_bytes *content = &sites->scratch;
    gt_bytes_clear(content);
    gt_bytes_put(content, &site, offsetof(struct site, bytes));
    gt_bytes_put(content, facts->name, outline->name_size);
    gt_bytes_put(content, facts->file, outline->file_size);
    gt_bytes_put(content, facts->table + site.sample_start, sample_size);
    return content->failed ? GT_NO_ID
                           : gt_string_set_add(&sites->contents, content->data, content->size, NULL);
}

GT_NOINLINE static uint32_t look_up(struct gt_python_sites *sites,
                                    const struct gt_python_layout *layout, const uint8_t *code,
                                    uint32_t instruction)
{
    const uintptr_t key[] = {(uintptr_t)code, instruction};
    uint32_t place = gt_string_set_add(&sites->places, key, sizeof(key), NULL);
    if (place == GT_NO_ID || !gt_bytes_cover(&sites->by_place, (place + 1) * sizeof(uint32_t)))
        return GT_NO_ID;
    struct facts facts = read_code(layout, code, instruction);
    uint32_t *known = &GT_ITEMS(&sites->by_place, uint32_t)[place];
    if (!*known || !matches(site_at(sites, *known - 1), &facts))
        *known = add_site(sites, layout->minor, &facts) + 1;
    return *known - 1;
}

uint32_t gt_python_site(struct gt_python_sites *sites, const struct gt_python_layout *layout,
                        const uint8_t *code, uint32_t instruction)
{
    uint64_t hash = ((uintptr_t)code + instruction) * GT_HASH_MULTIPLIER;
    uint32_t *guess = &sites->guesses[hash >> (64 - GT_SITE_GUESS_BITS)];
    struct facts facts = read_code(layout, code, instruction);
    if (GT_UNLIKELY(!*guess || !matches(site_at(sites, *guess - 1), &facts)))
        *guess = look_up(sites, layout, code, instruction) + 1;
    return *guess - 1;
}

/* Whole characters, for as long as they fit a frame. */
static void put_as_utf8(struct gt_bytes *out, const uint8_t *text, size_t size, unsigned width)
{
    size_t start = out->size;
    for (size_t at = 0; at < size && out->size - start + 4 <= GT_MAX_FRAME_TEXT; at += width)
        gt_put_utf8(out, (uint32_t)gt_load(text + at, width));
}

/* Since 3.13, a call of a class may go through a frame of this name and file, with no line. */
static bool is_shim(const struct site *site)
{
    static const char name_and_file[] = "__init____init__";
    size_t size = (size_t)site->outline.name_size + site->outline.file_size;
    return !site->line && size == strlen(name_and_file) && !memcmp(site->bytes, name_and_file, size);
}

void gt_python_site_put(struct gt_python_sites *sites, uint32_t id, struct gt_stack_writer *writer)
{
    const struct site *site = site_at(sites, id);
    const struct outline *outline = &site->outline;
    struct gt_bytes *text = &sites->scratch;
    if (is_shim(site))
        return;
    gt_bytes_clear(text);
    if (!gt_bytes_reserve(text, 2 * (size_t)GT_MAX_FRAME_TEXT)) {
        writer->out->failed = true;
        return;
    }
    put_as_utf8(text, site->bytes, outline->name_size, outline->name_width);
    size_t name_size = text->size;
    put_as_utf8(text, site->bytes + outline->name_size, outline->file_size, outline->file_width);
    gt_stack_put(writer, &(struct gt_frame){.kind = GT_FRAME_PYTHON,
                                            .function = {text->data, name_size},
                                            .file = {text->data + name_size, text->size - name_size},
                                            .line = site->line});
}

void gt_python_sites_clear(struct gt_python_sites *sites)
{
    gt_string_set_free(&sites->contents);
    gt_string_set_free(&sites->places);
    gt_bytes_free(&sites->by_place);
    gt_bytes_free(&sites->scratch);
    memset(sites->guesses, 0, sizeof(sites->guesses));
}
