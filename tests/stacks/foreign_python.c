/* Preloaded, this passes for an interpreter of the version in FOREIGN_PYTHON. Its objects are not
 * CPython's, and its thread state cannot be read. */
#include <stdint.h>
#include <stdlib.h>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming)
const char *Py_GetVersion(void);
void *PyGILState_GetThisThreadState(void);
int Py_IsFinalizing(void);
[[gnu::alias("Py_IsFinalizing")]] int _Py_IsFinalizing(void);

uint64_t _PyRuntime[128], PyCode_Type[8], PyUnicode_Type[8];

const char *Py_GetVersion(void)
{
    return getenv("FOREIGN_PYTHON");
}

void *PyGILState_GetThisThreadState(void)
{
    return (void *)8;
}

int Py_IsFinalizing(void)
{
    return 0;
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming)
