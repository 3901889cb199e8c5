/* Sets up this process's environment so that its children load libgtinject.so. */
#pragma once

#include <limits.h>

/* Finds the library from where this program is, installed or in the build folder, or dies. */
void gt_find_inject_library(char path[PATH_MAX]);
void gt_set_injection_variables(const char *library, bool preload);
/* setenv, or dies. */
void gt_set_variable(const char *name, const char *value);
