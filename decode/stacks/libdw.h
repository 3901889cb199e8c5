/* elfutils, loaded when the first address needs a name, so that traces decode where it is absent.
 * Its libdwfl is not used, as that asks debuginfod servers for what it cannot find. */
#pragma once

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>

/* clang-format off */
#define GT_LIBDW_FUNCTIONS(X)                                                                    \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_cntl) X(elf_nextscn) X(elf_getdata)             \
    X(elf_strptr) X(gelf_getshdr) X(gelf_getsym)                                                 \
    X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) X(dwelf_dwarf_gnu_debugaltlink)         \
    X(dwarf_begin_elf) X(dwarf_end) X(dwarf_getalt) X(dwarf_getelf) X(dwarf_get_units)           \
    X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_ranges) X(dwarf_haspc)                \
    X(dwarf_attr_integrate) X(dwarf_attr) X(dwarf_formstring) X(dwarf_formudata)                 \
    X(dwarf_getsrc_die) X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_getsrcfiles) X(dwarf_filesrc)
/* clang-format on */

extern struct gt_libdw {
#define GT_DECLARE(function) typeof(function) *function;
    GT_LIBDW_FUNCTIONS(GT_DECLARE)
#undef GT_DECLARE
} gt_libdw;

/* Fills `gt_libdw`, once. False if the library is not installed. */
bool gt_libdw_load(void);
