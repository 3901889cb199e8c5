"""Native launch stacks, on the simulator. glibc's backtrace() and binutils give the answers."""

import bisect
import collections
import json
import platform
import re
import shutil
import signal
from pathlib import Path

import pytest
from support import harness, second_reader
from support.stacks import CAPTURING, PROGRAMS, Native, Trace

CALLERS = PROGRAMS / "callers"
FAULTS = f"{harness.BUILD / 'tests' / 'e2e' / 'libfaults.so'}:{harness.LIBRARY}"
LIBUNWIND = Path(f"/usr/lib/{platform.machine()}-linux-gnu/libunwind.so.8")
IN_ASSEMBLY = pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is x86-64's")


def run(work, steps, **variables):
    return work.run(CALLERS, *steps.split(), **(CAPTURING | variables))


def witnessed(ran):
    """The callers of each function that launched, as the program itself found them."""
    stacks = []
    for line in ran.stdout.splitlines():
        frames = [Native(Path(path).name, address) for path, address in json.loads(line)]
        stacks.append(frames[[frame.module for frame in frames].index("callers") + 1 :])
    return stacks


def callers_in(stack):
    modules = [frame.module for frame in stack.frames]
    first = modules.index("callers")
    assert set(modules[:first]) == {"libcuda.so.1"}, "only the API's own frames come first"
    return stack.frames[first + 1 :]


def assert_as_witnessed(ran, path):
    assert witnessed(ran) and [callers_in(s) for s in Trace(path).stacks] == witnessed(ran)


def test_stacks_are_what_glibc_finds(work):
    ran = run(work, "init deep=0 deep=30 deep=0 deep=900")
    assert ran.stderr == ""
    assert_as_witnessed(ran, work.trace)
    trace = Trace(work.trace)
    assert trace.file.complete and not any(stack.cut for stack in trace.stacks)
    leaf = next(frame for frame in trace.stacks[0].frames if frame.module == "callers")
    assert work.run("addr2line", "-fe", CALLERS, hex(leaf.address)).stdout.startswith("witnessed")


def test_a_deep_stack_keeps_its_leaf_end_and_says_so(work):
    ran = run(work, "init deep=3000")
    (stack,) = Trace(work.trace).stacks
    assert stack.cut and len(stack.frames) == 1024
    assert callers_in(stack) == witnessed(ran)[0][: len(callers_in(stack))]


def test_off_by_default(work):
    run(work, "init launch", GTRACE_STACKS=None)
    trace = Trace(work.trace)
    assert trace.of("concurrent_kernel") and not trace.of("launch_stack", "host_module")


def test_launches_copies_syncs_and_allocations_get_one_stack_each(work):
    run(work, "init every_call", GTRACE_API="all")
    trace = Trace(work.trace)
    calls = trace.of("driver", "runtime")
    others = {"cuCtxGetCurrent", "cuModuleLoadData", "cuModuleGetFunction"}
    assert {call["name"] for call in calls} >= others | {"cudaLaunchKernel", "cuLaunchKernel"}
    expected = {(c["correlation_id"], c["thread_id"]) for c in calls if c["name"] not in others}
    found = [(r["correlation_id"], r["thread_id"]) for r in trace.of("launch_stack")]
    assert len(found) == 8 and sorted(found) == sorted(expected)


def test_modules_have_their_build_ids_and_places(work):
    run(work, "init launch")
    modules = {Path(record["path"]).name: record for record in Trace(work.trace).of("host_module")}
    for name in ("callers", "libc.so.6"):
        module = modules[name]
        notes = work.run("readelf", "-n", module["path"]).stdout
        assert module["build_id"] == re.search(r"Build ID: (\w+)", notes)[1]
        headers = work.run("readelf", "-lW", module["path"]).stdout
        address, size = re.findall(r"LOAD +\w+ (\w+) \w+ \w+ (\w+)", headers)[-1]
        assert module["end_address"] - module["bias"] == int(address, 16) + int(size, 16)


@IN_ASSEMBLY
def test_a_library_loaded_where_another_was(work):
    names = ["libframed.so", "libframed.so", "libframeless.so", "libframed.so"]
    ran = run(work, "init " + " ".join(f"plugin={PROGRAMS / name}" for name in names) + " deep=0")
    assert_as_witnessed(ran, work.trace)
    trace = Trace(work.trace)
    plugins = [r for r in trace.of("host_module") if Path(r["path"]).name in names]
    assert {r["module_id"] for r in trace.of("host_module_unload")} == {
        r["module_id"] for r in plugins
    }
    for plugin in plugins:
        facts = Path(plugin["path"]).stat()
        assert (plugin["build_id"], plugin["file_size"]) == (None, facts.st_size)
        assert plugin["file_time"] == facts.st_mtime_ns
    if harness.SANITIZER == "none":
        assert len({r["bias"] for r in plugins}) == 1, "the address was not used again"


@IN_ASSEMBLY
def test_a_library_is_the_file_that_was_loaded(work):
    for name in "moved.so", "old.so", "rebuilt.so":
        shutil.copy(PROGRAMS / "libframed.so", work.folder / name)
    old = work.folder / "old.so"
    steps = f"load=./moved.so load={old} rebuild={old} cd=/ init plugin=./moved.so plugin={old}"
    run(work, steps, GTRACE_OUTPUT=work.trace)
    moved, rebuilt = (
        next(frame for frame in record["stack"] if frame["module"].endswith(("moved.so", "old.so")))
        for record in work.decode("--kind", "launch_stack")
    )
    assert (moved["function"], moved["module"]) == ("call_through", f"{work.folder}/moved.so")
    assert (rebuilt["function"], rebuilt["module"]) == (None, str(old))


@IN_ASSEMBLY
def test_a_stack_that_ends_in_generated_code_is_cut_and_holds_no_data(work):
    run(work, "init jit")
    (stack,) = Trace(work.trace).stacks
    outside = [frame.address for frame in stack.frames if not frame.module]
    assert stack.cut and len(outside) == 1 and outside[0] < 1 << 47


@IN_ASSEMBLY
def test_modules_outlast_an_overflow(work):
    plugins = [shutil.copy(PROGRAMS / "libframed.so", work.folder / f"{n}.so") for n in range(30)]
    steps = "init " + " ".join(f"load={path} repeat=3000" for path in plugins)
    settings = {"GTRACE_OVERFLOW": "drop", "GTRACE_MEMORY_CAP": "64K", "GTRACE_BUFFER_SIZE": "64K"}
    ran = run(work, steps, SIM_CALM=1, **settings)
    modules = work.decode("--kind", "host_module", status=3 if " lost" in ran.stderr else 0)
    assert {record["path"] for record in modules} >= set(map(str, plugins))


def test_every_launch_of_busy_threads_has_its_stack(work):
    run(work, "init four_threads=10000", GTRACE_KINDS="concurrent_kernel", SIM_CALM=1)
    kinds = work.info()["kinds"]
    assert kinds["launch_stack"] == kinds["concurrent_kernel"] == 40000


def test_a_thread_that_never_repeats_itself(work):
    """Its cache is emptied once on the way."""
    run(work, "init distinct=1600", GTRACE_KINDS="concurrent_kernel")
    trace = Trace(work.trace)
    assert trace.ids("launch_stack") == trace.ids("concurrent_kernel")
    assert len({id(stack) for stack in trace.stacks}) == 1600


def test_megabytes_of_stacks_are_stored_once(work):
    sizes = []
    for rounds in 2, 4:
        run(
            work,
            "init" + " distinct=2000" * rounds,
            GTRACE_KINDS="memset",
            GTRACE_FLUSH_PERIOD="1h",
        )
        sizes.append(work.trace.stat().st_size)
        assert work.info()["kinds"]["launch_stack"] == 2000 * rounds
        work.trace.unlink()
    assert sizes[1] - sizes[0] <= 2 * 4000


def test_stacks_lost_for_want_of_memory_are_counted(work, unsanitized):
    """Each of our last requests for memory fails in turn."""
    faults = {"LD_PRELOAD": FAULTS, "FAULT_COUNT": 1, "GTRACE_KINDS": "memset"}

    def failing(request):
        work.trace.unlink(missing_ok=True)
        steps = "init launch distinct=3 idle_thread"
        return run(work, steps, FAULT_ALLOCATION=request, timeout=20, **faults)

    requests = bisect.bisect(
        range(1, 1 << 13), False, key=lambda request: "fault" not in failing(request).stdout
    )
    failing(1 << 30)
    stacks, modules = 5, work.info()["kinds"]["host_module"]
    losses = []
    for request in range(max(requests - 60, 1), requests + 1):
        said = failing(request).stderr
        if said and "not complete" not in said:
            continue  # capture could not start, and a line says so
        trace = second_reader.read(work.trace.read_bytes())
        kinds = collections.Counter(record["kind"] for record in trace.records)
        assert trace.flagged or kinds["launch_stack"] + trace.lost >= stacks, request
        assert kinds["launch_stack"] + kinds["host_module"] + trace.lost <= stacks + modules
        losses.append(trace.lost)
    assert 1 in losses


@pytest.mark.parametrize("ending", ["", "_exit"])
def test_an_idle_thread_s_stack_is_written_at_exit(work, ending):
    preload = harness.LIBRARY if ending else None
    if ending and harness.SANITIZER != "none":
        pytest.skip("preloading needs a build without sanitizers")
    run(work, f"init idle_thread {ending}", GTRACE_FLUSH_PERIOD="1000s", LD_PRELOAD=preload)
    trace = Trace(work.trace)
    assert trace.file.complete and len(trace.stacks) == 1


def test_an_idle_thread_s_stack_survives_a_kill(work):
    variables = CAPTURING | {"GTRACE_FLUSH_PERIOD": "50ms"}
    with work.start(CALLERS, "init", "idle_thread", "rest=100000", **variables) as process:
        try:
            harness.wait_until(lambda: any(r["kind"] == "launch_stack" for r in work.peek()))
        finally:
            process.kill()
    assert len(Trace(work.trace).stacks) == 1


def test_each_window_stands_alone(work):
    steps = "init launch start repeat=3 stop launch start repeat=2 idle_thread stop launch"
    run(work, steps, GTRACE_PROFILER_API=1)
    traces = [Trace(work.folder / name) for name in work.traces()]
    assert [len(trace.stacks) for trace in traces] == [3, 3]
    assert all(trace.ids("launch_stack") == trace.ids("concurrent_kernel") for trace in traces)


def test_each_part_stands_alone(work):
    run(work, "init" + " launch rest=60" * 6, GTRACE_ROTATE_TIME="50ms", GTRACE_FLUSH_PERIOD="10ms")
    counts = [len(Trace(work.folder / name).stacks) for name in work.traces()]
    assert sum(counts) == 6 and max(counts) < 6


def test_libunwind_does_not_take_over_cpp_unwinding(work, unsanitized):
    source = harness.ROOT / "tests" / "stacks" / "thread_exit.cpp"
    work.run("c++", "-shared", "-fPIC", "-o", "cpp.so", source)
    steps = ["init", "plugin=./cpp.so"]
    with work.start(CALLERS, *steps, LD_PRELOAD=LIBUNWIND) as careless:
        assert careless.wait() in (-signal.SIGSEGV, -signal.SIGABRT)
    assert_as_witnessed(run(work, " ".join(steps), LD_PRELOAD=harness.LIBRARY), work.trace)


def test_a_child_forked_under_the_loader_s_lock_does_not_hang(work):
    run(work, "init launch fork_under_loader_lock launch")
    assert len(Trace(work.trace).stacks) == 2


def test_a_child_never_inherits_the_loader_s_lock_from_us(work, unsanitized):
    run(work, "init fork_amid_launches=100", GTRACE_KINDS="memset")
    assert work.info()["kinds"]["launch_stack"]


def test_a_child_of_a_parent_that_left_the_gpu_alone_has_stacks(work, unsanitized):
    assert_as_witnessed(run(work, "child", LD_PRELOAD=harness.LIBRARY), work.trace)


def hide_libunwind(work):
    """The dynamic linker gives up at the first file of that name."""
    (work.folder / LIBUNWIND.name).write_text("not a library")
    return {"LD_LIBRARY_PATH": f"{work.folder}:{harness.SIM}"}


def test_without_libunwind_one_line_and_the_same_stacks(work):
    ran = run(work, "init deep=30 deep=2", **hide_libunwind(work))
    assert ran.stderr.count("\n") == 1 and "cannot load libunwind.so.8" in ran.stderr
    assert_as_witnessed(ran, work.trace)


def test_libunwind_is_found_beside_the_library(work):
    (work.folder / "lib").mkdir()
    library, _ = (shutil.copy(file, work.folder / "lib") for file in (harness.LIBRARY, LIBUNWIND))
    ran = run(work, "init deep=3", CUDA_INJECTION64_PATH=library, **hide_libunwind(work))
    assert ran.stderr == ""
    assert_as_witnessed(ran, work.trace)
