#include "inject/stacks/python_interpreter.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "inject/stacks/libunwind.h"

const struct gt_python *_Atomic gt_python;

static struct gt_session *reporting_to;
static atomic_bool has_met_one;

static uint64_t basic_size(const uint8_t *type)
{
    return gt_load(type + GT_PY_TYPE_BASIC_SIZE, 8);
}

static bool recognise(struct gt_python *python, void *library, const char *version)
{
    const uint8_t *runtime, *str_type;
    unsigned minor = strncmp(version, "3.", 2) ? 0 : (unsigned)strtoul(version + 2, NULL, 10);
    const struct gt_symbol symbols[] = {
        {"PyGILState_GetThisThreadState", (void *)&python->this_thread},
        {minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing", (void *)&python->is_finalizing},
        {"PyCode_Type", (void *)&python->code_type},
        {"PyUnicode_Type", (void *)&str_type},
        {"_PyRuntime", (void *)&runtime},
    };
    /* The sizes give away a fork of CPython, or a build that has changed its objects. */
    return gt_find_symbols(library, symbols, GT_COUNT(symbols)) &&
           gt_python_layout_find(&python->layout, minor, runtime) &&
           basic_size(python->code_type) == python->layout.code_size &&
           basic_size(str_type) == python->layout.str_size + sizeof(void *);
}

static bool look_in(void *library)
{
    static struct gt_python python;
    const char *(*get_version)(void);
    const struct gt_symbol symbol = {"Py_GetVersion", (void *)&get_version};
    if (!gt_find_symbols(library, &symbol, 1) || atomic_exchange(&has_met_one, true))
        return false;
    const char *version = get_version();
    if (recognise(&python, library, version))
        gt_python = &python;
    else
        gt_session_warn(reporting_to,
                        "cannot read the frames of Python %.*s, so launch stacks have only native "
                        "ones; gtrace knows CPython 3.10 to 3.15, with the GIL",
                        (int)strcspn(version, " "), version);
    return gt_python;
}

void gt_python_look(struct gt_session *session)
{
    reporting_to = session;
    look_in(RTLD_DEFAULT);
    dlerror();
}

bool gt_python_look_in(const struct gt_module *module)
{
    if (has_met_one || strncmp(basename(module->path), "libpython", strlen("libpython")) != 0)
        return false;
    /* Never closed, as we keep pointers into it. */
    void *library = dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD);
    bool found = library && look_in(library);
    dlerror();
    return found;
}
