/* Compiled against one Python's headers and loaded into it, this holds our layout to them. */
#if __has_include(<Python.h>) /* the linter has none */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "inject/stacks/python_layout.h"

#define SAME(ours, theirs)          \
    if ((size_t)(ours) != (theirs)) \
    printf("%s is %zu, not %zu\n", #ours, (size_t)(theirs), (size_t)(ours))
#define PLACE(ours, type, member) SAME(layout->ours, offsetof(type, member))

static void check_frames(const struct gt_python_layout *layout)
{
#if PY_MINOR_VERSION == 10
    PLACE(thread_frame, PyThreadState, frame);
    PLACE(thread_cframe, PyThreadState, cframe);
    PLACE(cframe_previous, CFrame, previous);
    PLACE(frame_previous, PyFrameObject, f_back);
    PLACE(frame_code, PyFrameObject, f_code);
    PLACE(frame_instruction, PyFrameObject, f_lasti);
#elif PY_MINOR_VERSION <= 12
    PLACE(thread_cframe, PyThreadState, cframe);
    PLACE(cframe_frame, _PyCFrame, current_frame);
    PLACE(cframe_previous, _PyCFrame, previous);
    PLACE(frame_code, _PyInterpreterFrame, f_code);
    PLACE(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
    PLACE(thread_frame, PyThreadState, current_frame);
    PLACE(frame_code, _PyInterpreterFrame, f_executable);
    PLACE(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 11
    PLACE(frame_previous, _PyInterpreterFrame, previous);
    PLACE(frame_owner, _PyInterpreterFrame, owner);
    SAME(GT_PY_FIRST_SHIM_OWNER, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
}

static void check_code(const struct gt_python_layout *layout)
{
    PLACE(code_file, PyCodeObject, co_filename);
    PLACE(code_lines, PyCodeObject, co_linetable);
    PLACE(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 10
    PLACE(code_name, PyCodeObject, co_name);
    SAME(layout->code_size, sizeof(PyCodeObject));
#else
    PLACE(code_name, PyCodeObject, co_qualname);
    PLACE(code_size, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 12
    PLACE(code_version, PyCodeObject, co_version);
#endif
}

#define STATE_WITH(member) ((const uint8_t *)&(PyASCIIObject){.state.member = 1})[GT_PY_STR_STATE]

static void check_objects(const struct gt_python_layout *layout)
{
    SAME(GT_PY_OBJECT_TYPE, offsetof(PyObject, ob_type));
    SAME(GT_PY_OBJECT_LENGTH, offsetof(PyVarObject, ob_size));
    SAME(GT_PY_OBJECT_LENGTH, offsetof(PyASCIIObject, length));
    SAME(GT_PY_TYPE_BASIC_SIZE, offsetof(PyTypeObject, tp_basicsize));
    SAME(GT_PY_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
    SAME(1 << GT_PY_STR_WIDTH_SHIFT, STATE_WITH(kind));
    SAME(GT_PY_STR_COMPACT, STATE_WITH(compact));
    SAME(GT_PY_STR_ASCII, STATE_WITH(ascii));
    SAME(layout->ascii_size, sizeof(PyASCIIObject));
    SAME(layout->str_size, sizeof(PyCompactUnicodeObject));
    PLACE(str_size, PyUnicodeObject, data);
}

void check(void);

/* Prints each difference, and then "checked". */
void check(void)
{
    struct gt_python_layout layout;
    if (!gt_python_layout_find(&layout, PY_MINOR_VERSION, &_PyRuntime))
        return;
    check_frames(&layout);
    check_code(&layout);
    check_objects(&layout);
    puts("checked");
}
#endif
