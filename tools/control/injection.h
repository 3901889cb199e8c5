/* Sets up this process's environment so that its children load libgtinject.so. */
#pragma once

void gt_set_injection_variables(const char *library, bool preload);
/* setenv, or dies. */
void gt_set_variable(const char *name, const char *value);
