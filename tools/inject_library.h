/* Where libgtinject.so is. */
#pragma once

#include <limits.h>

/* Finds the library from where this program is, installed or in the build folder, or dies. */
void gt_find_inject_library(char path[PATH_MAX]);
