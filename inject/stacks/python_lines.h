/* Reads a code object's co_linetable. */
#pragma once

#include "writer/base/bytes.h"

struct gt_python_line {
    bool exists;   /* some instructions belong to no line */
    int64_t delta; /* from the code's first line */
    size_t read;   /* how much of the table it took to tell */
};

/* The line of the `instruction`th two-byte unit of code, for CPython 3.`minor`. */
struct gt_python_line gt_python_line_of(unsigned minor, struct gt_view table, uint32_t instruction);
