"""Python frames in launch stacks: real interpreters call the simulator, and say what is right."""

import itertools
import json
import re
import shutil
from pathlib import Path

import pytest
from support import harness
from support.stacks import CAPTURING, PROGRAMS, PYTHONS, Native, Python, Trace, interpreter

SOURCES = harness.ROOT / "tests" / "stacks"


@pytest.fixture(params=PYTHONS)
def python(request):
    if not interpreter(request.param).exists():
        pytest.skip(f"tools/setup has not installed Python {request.param}")
    return interpreter(request.param)


def sanitizer_runtime(work):
    """An interpreter is not built with it, and frees little at exit."""
    if harness.SANITIZER == "none":
        return {}
    name = "libtsan.so" if harness.SANITIZER == "thread" else "libasan.so"
    path = work.run("gcc", f"-print-file-name={name}").stdout.strip()
    return {"LD_PRELOAD": path, "LSAN_OPTIONS": "detect_leaks=0"}


def play(work, *command):
    """The trace's stacks, and the frames that the interpreter saw at each launch."""
    ran = work.run(*command, timeout=120, **CAPTURING, **sanitizer_runtime(work))
    assert ran.stderr == ""
    trace = Trace(work.trace)
    ids = [record["correlation_id"] for record in trace.of("launch_stack")]
    stacks = [stack for _, stack in sorted(zip(ids, trace.stacks, strict=True), key=lambda p: p[0])]
    return stacks, [[Python(*frame) for frame in frames] for frames in json.loads(ran.stdout)]


def test_our_offsets_are_those_of_the_headers(work, python):
    include = python.parents[1] / "include" / python.name
    sources = [SOURCES / "python_headers.c", harness.ROOT / "inject/stacks/python_layout.c"]
    flags = ["-std=gnu23", "-shared", "-fPIC", "-I", harness.ROOT, "-isystem", include]
    work.run("gcc", *flags, "-o", "check.so", *sources)
    ran = work.run(python, "-c", "import ctypes; ctypes.CDLL('./check.so').check()")
    assert ran.stdout == "checked\n"


@pytest.mark.parametrize("scene", ["language", "generated", "names", "gil_held_elsewhere"])
def test_frames_are_what_the_interpreter_says(work, python, scene):
    stacks, witnessed = play(work, python, SOURCES / "callers.py", scene, PROGRAMS / "libcue.so")
    assert witnessed and [stack.python for stack in stacks] == witnessed


def test_a_deep_stack_is_cut(work, python):
    (stack,), (witnessed,) = play(work, python, SOURCES / "callers.py", "deep")
    assert stack.cut and len(stack.frames) == 1024
    assert len(stack.python) > 100 and stack.python == witnessed[: len(stack.python)]


@pytest.mark.parametrize("options", [[], ["-Xperf"]])
def test_frames_lie_in_order_among_the_native_ones(work, python, options):
    script = 'echo $$ > pid; exec "$@"'
    command = ["sh", "-c", script, "sh", python, *options, SOURCES / "callers.py", "through_libc"]
    (stack,), (witnessed,) = play(work, *command)
    Path(f"/tmp/perf-{int((work.folder / 'pid').read_text())}.map").unlink(missing_ok=True)
    assert stack.python == witnessed
    assert all(frame.module for frame in stack.frames if isinstance(frame, Native))
    if options and python.name == "python3.12":  # whose stubs keep no frame pointer
        assert stack.cut
        return

    def name(frame):
        return frame.function.split(".")[-1] if isinstance(frame, Python) else frame.module

    landmarks = [name(f) for f in stack.frames if isinstance(f, Python) or name(f) == "libc.so.6"]
    order = ["launch", "descend", "compare", "libc.so.6", "through_libc", "<module>", "libc.so.6"]
    assert [landmark for landmark, _ in itertools.groupby(landmarks)] == order

    symbols = work.run("nm", "--print-size", python).stdout
    loop = re.findall(r"(\w+) (\w+) [tT] _PyEval_EvalFrameDefault", symbols)
    runners = [
        outer
        for inner, outer in itertools.pairwise(stack.frames)
        if isinstance(inner, Python) and isinstance(outer, Native)
    ]
    in_loop = [
        frame
        for frame in stack.frames
        if name(frame) == python.name
        and any(0 <= frame.address - int(start, 16) < int(size, 16) for start, size in loop)
    ]
    assert len(runners) >= 2 and runners == in_loop


def test_daemon_threads_may_launch_as_python_finalizes(work, python, unsanitized):
    """A sanitizer would report our read of the thread's state, which we check only afterwards."""
    stacks, (witnessed,) = play(work, python, SOURCES / "callers.py", "daemons")
    assert witnessed in [stack.python for stack in stacks]


def test_an_interpreter_that_is_loaded_late(work, unsanitized):
    library = interpreter("3.12").parents[1] / "lib" / "libpython3.12.so.1.0"
    if not library.exists():
        pytest.skip("tools/setup has not installed Python 3.12")
    shutil.copy(SOURCES / "callers.py", work.folder)
    stacks, witnessed = play(work, PROGRAMS / "callers", "init", "launch", f"python={library}")
    assert [stack.python for stack in stacks] == [[], *witnessed]


@pytest.mark.parametrize("version", ["3.9.1", "3.12.0", "3.13.0", "3.99.0", "4.12.0"])
def test_an_unknown_interpreter_gets_native_frames_and_one_line(work, unsanitized, version):
    foreign = {"LD_PRELOAD": PROGRAMS / "libforeign-python.so", "FOREIGN_PYTHON": f"{version} (x)"}
    ran = work.run(PROGRAMS / "callers", "init", "every_call", **CAPTURING, **foreign)
    assert ran.stderr.count("\n") == 1 and f"frames of Python {version}, so" in ran.stderr
    stacks = Trace(work.trace).stacks
    assert len(stacks) == 8 and all(stack.frames and not stack.python for stack in stacks)
