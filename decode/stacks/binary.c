#include "decode/stacks/binary.h"

#include <stdlib.h>

#include "decode/stacks/debug_info.h"
#include "decode/stacks/extents.h"
#include "decode/stacks/search.h"

constexpr size_t MAX_CACHED_BYTES = GT_MIB(8);

struct symbol {
    struct gt_extent extent;
    const char *name;
};

struct gt_binary {
    struct gt_binary *next;
    struct gt_bytes identity;
    size_t users;
    enum gt_module_state state;

    Elf *symbol_file, *debug_file; /* they may be the same */
    struct gt_bytes symbols;       /* struct symbol */
    struct gt_debug_info debug_info;

    struct gt_string_set addresses;
    struct gt_string_list answers; /* by address */
    struct gt_bytes scratch;
};

static struct gt_binary *all;

/* Of aliases, `read` is better known than `__libc_read`. */
static uint32_t merit_of(const GElf_Sym *symbol, const char *name)
{
    return (*name != '_') * 2 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static void read_symbols(Elf *elf, struct gt_bytes *symbols)
{
    for (Elf_Scn *section = NULL; (section = gt_libdw.elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;
        if (!gt_libdw.gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = gt_libdw.elf_getdata(section, NULL);
        for (int i = 0; gt_libdw.gelf_getsym(table, i, &symbol); i++) {
            unsigned type = GELF_ST_TYPE(symbol.st_info);
            const char *name = gt_libdw.elf_strptr(elf, header.sh_link, symbol.st_name);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
                !symbol.st_size || !name || !*name)
                continue;
            struct symbol item = {
                {symbol.st_value, symbol.st_value + symbol.st_size, merit_of(&symbol, name)}, name};
            gt_bytes_put(symbols, &item, sizeof(item));
        }
    }
}

/* Keeps the fullest symbol table, and the first debug information. */
static bool take_file(void *context, Elf *elf)
{
    struct gt_binary *binary = context;
    struct gt_bytes symbols = {};
    Elf *unneeded = elf;
    binary->state = GT_MODULE_FOUND;
    read_symbols(elf, &symbols);
    if (symbols.size > binary->symbols.size) {
        unneeded = binary->symbol_file;
        gt_bytes_free(&binary->symbols);
        binary->symbols = symbols;
        binary->symbol_file = elf;
    } else {
        gt_bytes_free(&symbols);
    }
    if (gt_debug_info_open(&binary->debug_info, elf))
        binary->debug_file = elf;
    if (unneeded != binary->debug_file)
        gt_libdw.elf_end(unneeded);
    return binary->debug_file;
}

static void find_files(struct gt_binary *binary, const struct gt_host_module *module)
{
    binary->state = gt_libdw_load() ? GT_MODULE_MISSING : GT_MODULE_NO_LIBDW;
    if (binary->state == GT_MODULE_MISSING && gt_search_module(module, take_file, binary) &&
        binary->state == GT_MODULE_MISSING)
        binary->state = GT_MODULE_REBUILT;
    gt_extents_sort(&binary->symbols, sizeof(struct symbol));
}

struct gt_binary *gt_binary_open(const struct gt_host_module *module)
{
    struct gt_bytes identity = {};
    gt_bytes_put_sized(&identity, module->build_id.data, module->build_id.size);
    gt_bytes_put_varint(&identity, module->file_size);
    gt_bytes_put_varint(&identity, module->file_time);
    gt_bytes_put_text(&identity, module->path);
    struct gt_binary *binary = identity.failed ? NULL : all;
    while (binary && (binary->identity.size != identity.size ||
                      memcmp(binary->identity.data, identity.data, identity.size) != 0))
        binary = binary->next;
    if (!binary && !identity.failed && (binary = malloc(sizeof(*binary)))) {
        *binary = (struct gt_binary){all, identity};
        all = binary;
        find_files(binary, module);
    } else {
        gt_bytes_free(&identity);
    }
    if (binary)
        binary->users++;
    return binary;
}

void gt_binary_release(struct gt_binary *binary)
{
    if (!binary || --binary->users)
        return;
    struct gt_binary **link = &all;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    gt_debug_info_close(&binary->debug_info);
    if (binary->debug_file)
        gt_libdw.elf_end(binary->debug_file);
    if (binary->symbol_file && binary->symbol_file != binary->debug_file)
        gt_libdw.elf_end(binary->symbol_file);
    gt_bytes_free(&binary->identity);
    gt_bytes_free(&binary->symbols);
    gt_bytes_free(&binary->scratch);
    gt_string_set_free(&binary->addresses);
    gt_string_list_free(&binary->answers);
    free(binary);
}

enum gt_module_state gt_binary_state(const struct gt_binary *binary)
{
    return binary->state;
}

struct gt_view gt_binary_explain(struct gt_binary *binary, uint64_t address)
{
    struct gt_bytes *places = &binary->scratch;
    uint32_t id = gt_string_set_find(&binary->addresses, &address, sizeof(address));
    if (id != GT_NO_ID)
        return gt_string_list_get(&binary->answers, id);
    if (binary->state != GT_MODULE_FOUND)
        return (struct gt_view){};
    const struct symbol *symbol = gt_extents_find(&binary->symbols, sizeof(*symbol), address);
    gt_bytes_clear(places);
    gt_debug_info_explain(&binary->debug_info, address, symbol ? symbol->name : NULL, places);
    if (places->failed)
        return (struct gt_view){};
    if (binary->answers.text.size > MAX_CACHED_BYTES ||
        gt_string_set_add(&binary->addresses, &address, sizeof(address), NULL) == GT_NO_ID ||
        gt_string_list_add(&binary->answers, places->data, places->size) == GT_NO_ID) {
        gt_string_set_clear(&binary->addresses);
        gt_string_list_clear(&binary->answers);
    }
    return gt_view_of(places);
}
