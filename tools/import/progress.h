/* A line on the terminal, if stderr is one, that counts the records of a large import. */
#pragma once

#include <stdint.h>

void gt_import_progress(const char *verb, uint64_t records);
