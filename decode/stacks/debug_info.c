#include "decode/stacks/debug_info.h"

#include <dwarf.h>

#include "decode/names.h"
#include "decode/stacks/extents.h"

constexpr unsigned MAX_NESTING = 128;

struct unit {
    Dwarf_Die head;            /* has the line table */
    Dwarf_Die body;            /* has the functions; with -gsplit-dwarf it is in another file */
    struct gt_bytes functions; /* struct entry_extent */
    bool indexed;
};

struct entry_extent {
    struct gt_extent extent;
    union {
        Dwarf_Die function;
        size_t unit;
    };
};

static void add_extents(struct gt_bytes *list, Dwarf_Die *entry, struct entry_extent item)
{
    Dwarf_Addr base;
    for (ptrdiff_t at = 0;
         (at = gt_libdw.dwarf_ranges(entry, at, &base, &item.extent.start, &item.extent.end)) > 0;)
        /* The linker leaves the code that it dropped at 0 or 1. */
        if (item.extent.start > 1 && item.extent.start < item.extent.end)
            gt_bytes_put(list, &item, sizeof(item));
}

/* dwz moves names into a shared file, which libdw takes by its path alone. */
static bool shared_part_matches(Dwarf *dwarf)
{
    const char *path;
    const void *wanted, *found;
    ssize_t size = gt_libdw.dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &wanted);
    Dwarf *shared = size > 0 ? gt_libdw.dwarf_getalt(dwarf) : NULL;
    return !shared ||
           (gt_libdw.dwelf_elf_gnu_build_id(gt_libdw.dwarf_getelf(shared), &found) == size &&
            !memcmp(wanted, found, (size_t)size));
}

bool gt_debug_info_open(struct gt_debug_info *info, Elf *elf)
{
    info->dwarf = gt_libdw.dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    bool usable = info->dwarf && shared_part_matches(info->dwarf);
    struct unit unit = {};
    uint8_t type;
    /* Clang writes no .debug_aranges, so the units' own ranges are the index. */
    for (Dwarf_CU *at = NULL; usable && !gt_libdw.dwarf_get_units(info->dwarf, at, &at, NULL, &type,
                                                                  &unit.head, &unit.body);) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        if (!unit.body.addr)
            unit.body = unit.head;
        add_extents(&info->unit_extents, &unit.head,
                    (struct entry_extent){.unit = GT_ITEM_COUNT(&info->units, struct unit)});
        gt_bytes_put(&info->units, &unit, sizeof(unit));
    }
    gt_extents_sort(&info->unit_extents, sizeof(struct entry_extent));
    if (!info->unit_extents.size || info->units.failed)
        gt_debug_info_close(info);
    return info->dwarf;
}

void gt_debug_info_close(struct gt_debug_info *info)
{
    for (size_t i = 0; i < GT_ITEM_COUNT(&info->units, struct unit); i++)
        gt_bytes_free(&GT_ITEMS(&info->units, struct unit)[i].functions);
    gt_bytes_free(&info->units);
    gt_bytes_free(&info->unit_extents);
    if (info->dwarf)
        gt_libdw.dwarf_end(info->dwarf);
    *info = (struct gt_debug_info){};
}

/* Functions may lie anywhere in the tree: in namespaces, classes and other functions. */
static void index_functions(struct unit *unit)
{
    Dwarf_Die path[MAX_NESTING];
    unsigned depth = !gt_libdw.dwarf_child(&unit->body, path);
    while (depth) {
        Dwarf_Die *entry = &path[depth - 1];
        if (gt_libdw.dwarf_tag(entry) == DW_TAG_subprogram)
            add_extents(&unit->functions, entry, (struct entry_extent){.function = *entry});
        if (depth < MAX_NESTING && !gt_libdw.dwarf_child(entry, &path[depth]))
            depth++;
        else
            while (depth && gt_libdw.dwarf_siblingof(&path[depth - 1], &path[depth - 1]))
                depth--;
    }
    gt_extents_sort(&unit->functions, sizeof(struct entry_extent));
    unit->indexed = true;
}

/* Fills `chain` from the function inwards, and returns its length. */
static size_t find_chain(struct unit *unit, uint64_t address, Dwarf_Die chain[GT_MAX_INLINED])
{
    if (!unit->indexed)
        index_functions(unit);
    struct entry_extent *outer = gt_extents_find(&unit->functions, sizeof(*outer), address);
    if (!outer)
        return 0;
    size_t length = 0;
    Dwarf_Die entry = chain[length++] = outer->function;
    for (bool more = !gt_libdw.dwarf_child(&entry, &entry); more && length < GT_MAX_INLINED;) {
        bool holds = gt_libdw.dwarf_haspc(&entry, address) > 0;
        if (holds && gt_libdw.dwarf_tag(&entry) == DW_TAG_inlined_subroutine)
            chain[length++] = entry;
        more = !(holds ? gt_libdw.dwarf_child : gt_libdw.dwarf_siblingof)(&entry, &entry);
    }
    return length;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return gt_libdw.dwarf_formstring(gt_libdw.dwarf_attr_integrate(entry, name, &attribute));
}

static bool number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return !gt_libdw.dwarf_formudata(gt_libdw.dwarf_attr(entry, name, &attribute), number);
}

/* GCC gives a local C++ function no linkage name, so its scope is only in its symbol. */
static const char *name_of(Dwarf_Die *function, const char *symbol)
{
    const char *name = text_of(function, DW_AT_linkage_name);
    name = name ? name : text_of(function, DW_AT_MIPS_linkage_name);
    if (!name && !(symbol && !strncmp(symbol, "_Z", 2)))
        name = text_of(function, DW_AT_name);
    return name ? name : symbol;
}

struct position {
    const char *file;
    Dwarf_Word line;
};

static struct position position_of_address(struct unit *unit, uint64_t address)
{
    Dwarf_Line *row = gt_libdw.dwarf_getsrc_die(&unit->head, address);
    int line;
    if (!row || gt_libdw.dwarf_lineno(row, &line))
        return (struct position){};
    return (struct position){gt_libdw.dwarf_linesrc(row, NULL, NULL), (unsigned)line};
}

static struct position position_of_call(struct unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (!number_of(inlined, DW_AT_call_file, &file) ||
        !number_of(inlined, DW_AT_call_line, &line) ||
        gt_libdw.dwarf_getsrcfiles(&unit->head, &files, NULL))
        return (struct position){};
    return (struct position){gt_libdw.dwarf_filesrc(files, file, NULL, NULL), line};
}

static void put_place(struct gt_bytes *places, struct unit *unit, const char *name,
                      struct position position)
{
    struct gt_bytes function = {}, file = {};
    const char *folder = unit ? text_of(&unit->head, DW_AT_comp_dir) : NULL;
    if (name && !gt_demangle_without_parameters(name, &function))
        gt_bytes_put_text(&function, name);
    if (position.file && *position.file != '/' && folder && *folder == '/')
        gt_bytes_printf(&file, "%s/", folder);
    if (position.file)
        gt_bytes_put_text(&file, position.file);
    gt_put_source_place(places, (struct gt_source_place){gt_view_of(&function), gt_view_of(&file),
                                                         (uint32_t)position.line});
    places->failed |= function.failed || file.failed;
    gt_bytes_free(&function);
    gt_bytes_free(&file);
}

void gt_debug_info_explain(struct gt_debug_info *info, uint64_t address, const char *symbol,
                           struct gt_bytes *places)
{
    struct entry_extent *extent = gt_extents_find(&info->unit_extents, sizeof(*extent), address);
    struct unit *unit = extent ? &GT_ITEMS(&info->units, struct unit)[extent->unit] : NULL;
    Dwarf_Die chain[GT_MAX_INLINED];
    size_t length = unit ? find_chain(unit, address, chain) : 0;
    struct position position = unit ? position_of_address(unit, address) : (struct position){};
    for (; length > 1; length--) {
        put_place(places, unit, name_of(&chain[length - 1], NULL), position);
        position = position_of_call(unit, &chain[length - 1]);
    }
    const char *name = length ? name_of(chain, symbol) : symbol;
    if (name || position.file || places->size)
        put_place(places, unit, name, position);
}
