"""Capture windows, `gtrace start` and `gtrace stop`, on the simulator."""

import os
import shutil
import sys
import tempfile
import time

import pytest
from support import harness, script, workloads
from support.harness import GTRACE, LIBRARY, NVTX, Program

STEPS = NVTX / "steps"
LOADED = {"CUDA_INJECTION64_PATH": LIBRARY, "NVTX_INJECTION64_PATH": LIBRARY}
ARMED = LOADED | {"GTRACE_ARMED": 1}
NOBODY = 65534

# A launcher that never annotates, with three workers that do so for each line of its input.
SERVER = """
import os, sys, nvtx
pipes = []
for worker in range(3):
    orders, answers = os.pipe(), os.pipe()
    if not os.fork():
        for end in [orders[1]] + [pipe[0] for pipe in pipes]:
            os.close(end)
        while name := os.read(orders[0], 100):
            nvtx.mark(name.decode().strip())
            os.write(answers[1], b".")
        sys.exit()
    pipes.append((orders[1], answers[0]))
for line in sys.stdin:
    for orders, answers in pipes:
        os.write(orders, line.encode())
        os.read(answers, 1)
    print("ok", flush=True)
"""


def windows(work):
    """Each window's launches, by their grid, in the order of the windows' numbers."""
    found = {}
    for name in work.traces():
        records = work.decode(trace=name)
        grids = [r["grid_x"] for r in records if r["kind"] == "concurrent_kernel" and r["end"]]
        found[int(work.info(name)["metadata"]["window"])] = sorted(grids)
    return [found[number] for number in sorted(found)]


def steps(count, name="step"):
    return [line for n in range(1, count + 1) for line in (f"push {name}", f"launch {n}", "pop")]


@pytest.mark.parametrize(("limit", "expected"), [(None, [[2, 3], [5], [7]]), (2, [[2, 3], [5]])])
def test_the_profiler_api(work, limit, expected):
    lines = ["init", "stop", "launch 1", "start", "launch 2", "start", "launch 3", "stop"]
    lines += ["launch 4", "start", "launch 5", "stop", "launch 6", "start", "launch 7"]
    work.steps(lines, GTRACE_PROFILER_API=1, GTRACE_WINDOWS=limit, **LOADED)
    assert windows(work) == expected


def test_each_window_stands_alone(work):
    lines = ["name main", "init", "push before"]
    lines += ["start", "push inside", "pop", "query", "launch 1", "push cut", "stop", "pop"] * 2
    work.steps([*lines, "pop"], GTRACE_PROFILER_API=1, **LOADED)
    assert len(work.traces()) == 2
    for name in work.traces():
        kinds = work.info(name)["kinds"]
        assert {kinds[kind] for kind in ("device", "context", "stream", "thread_name")} == {1}
        ranges = work.annotations("range", trace=name)
        assert {r["name"]: r["end"] > 0 for r in ranges} == {"inside": True, "cut": False}
        calls = work.decode("--kind", "driver", trace=name)
        assert [r["name"] for r in calls] == ["cuLaunchKernel"]


def test_a_window_waits_for_the_work_that_it_launched(work):
    lines = ["init", "start", "launch 50000000", "stop", "start", "launch 1", "stop"]
    work.steps(lines, GTRACE_PROFILER_API=1, **LOADED)
    assert windows(work) == [[50_000_000], [1]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [[1]]),
        ({"GTRACE_RANGE_SKIP": 2, "GTRACE_RANGE_COUNT": 3}, [[3, 4, 5]]),
        ({"GTRACE_RANGE_SKIP": 2, "GTRACE_WINDOWS": "all"}, [[3], [6]]),
        ({"GTRACE_RANGE_COUNT": 3, "GTRACE_WINDOWS": 9}, [[1, 2, 3], [4, 5, 6], [7]]),
        ({"GTRACE_RANGE": "st*p[[]*"}, []),
        ({"GTRACE_RANGE": "s*p[0]"}, [[1]]),
        ({"GTRACE_RANGE": "step[0]@"}, [[1]]),
        ({"GTRACE_RANGE": "step[0]@other"}, []),
        ({"GTRACE_KINDS": "minimal"}, [[1]]),
    ],
)
def test_a_named_range(work, settings, expected):
    lines = ["init", "push step", "launch 99", "pop", *steps(7, "step[0]")]
    work.steps(lines, **(LOADED | {"GTRACE_RANGE": "step[0]"} | settings))
    assert windows(work) == expected


def test_the_range_itself_is_in_its_window_and_may_hold_its_namesake(work):
    lines = ["begin step", "init", "push step", "launch 1", "pop", "launch 2", "end", "launch 3"]
    work.steps(lines, GTRACE_RANGE="step", **LOADED)
    assert windows(work) == [[1, 2]]
    assert [r["end"] > 0 for r in work.annotations("range")] == [True, True]


def test_a_range_in_a_domain(work):
    work.run(NVTX / "annotate", "nesting", GTRACE_RANGE="crossing@library", **LOADED)
    assert {r["name"] for r in work.decode()} == {"crossing", "mark"}


def test_nothing_is_recorded_during_the_delay(work):
    work.steps(["init", *steps(1)], GTRACE_DELAY="1h", **LOADED)
    assert work.traces() == []


def test_timed_windows_repeat_after_the_delay(work):
    settings = {"GTRACE_DELAY": "300ms", "GTRACE_DURATION": "400ms", "GTRACE_WINDOWS": 2}
    began = time.time_ns()
    with Program(work, STEPS, **settings, **LOADED) as program:
        program.do("init")
        harness.wait_until(lambda: program.do("launch 1") or len(work.traces()) == 2)
    first, second = (work.info(name) for name in ("trace.gtrace", "trace.2.gtrace"))
    assert first["start"] - began > 280e6 and second["start"] - first["end"] > 280e6


def test_the_duration_ends_a_trace_while_the_program_runs_on(work):
    records = workloads.training(steps=1, launches=10)
    settings = {"GTRACE_DURATION": "3s", "SIM_NO_DEVICE": 1} | LOADED
    with work.start(harness.player(), work.script(records), "-l", 120_000, **settings) as process:
        assert "trace.gtrace: " in process.stderr.readline()
        process.kill()
    script.assert_same(work.decode(), records)


def test_triggers_exclude_each_other(work):
    refused = work.run(GTRACE, "record", "--armed", "--range=x", "echo", "ran", status=2)
    assert refused.stdout == "" and "only one of" in refused.stderr
    said = work.steps(
        ["init", "start", "launch 1"], GTRACE_PROFILER_API=1, GTRACE_RANGE="x", **LOADED
    )
    assert "only one of" in said and windows(work) == [[1]]


def test_start_and_stop_by_pid_and_by_folder(work):
    with Program(work, STEPS, GTRACE_OUTPUT="out/%h/", **ARMED) as program:
        program.do("init", "launch 1")
        assert "was not recording" in work.run(GTRACE, "stop", "out").stderr
        work.run(GTRACE, "start", program.process.pid)
        program.do("launch 2")
        assert "already" in work.run(GTRACE, "start", "out/").stderr
        path = work.run(GTRACE, "stop", program.process.pid).stdout.strip()
        assert work.info(path)["complete"]
        program.do("launch 3")
        work.run(GTRACE, "start", os.path.dirname(path))
        program.do("launch 4")
    assert windows(work) == [[2], [4]]


def test_start_with_a_duration(work):
    with Program(work, STEPS, GTRACE_WINDOWS=1, **ARMED) as program:
        program.do("init")
        work.run(GTRACE, "start", "--duration", "3s")
        program.do("launch 1")
        assert "trace.gtrace: " in program.process.stderr.readline()
        program.do("launch 2")
        assert "as many --windows" in work.run(GTRACE, "start", status=2).stderr
        assert work.run(GTRACE, "stop").stdout == f"{work.trace}\n"
    assert windows(work) == [[1]]


def test_armed_and_idle_enables_nothing_and_calls_nothing(work):
    calls = work.folder / "calls"
    lines = ["init", *steps(50)]
    assert work.steps(lines, SIM_CALLS=calls, GTRACE_FLUSH_PERIOD="10ms", **ARMED) == ""
    ledger = work.ledger()
    assert (ledger["emitted"], ledger["requests"], ledger["flushes"]) == (0, 0, 0)
    assert not calls.exists() and work.traces() == []


def test_a_command_reaches_every_worker_of_a_server(work, unsanitized):
    with Program(work, GTRACE, "record", "--armed", sys.executable, "-c", SERVER) as server:
        server.do("before")
        assert work.run(GTRACE, "start", server.process.pid).stderr.count("recording") == 3
        server.do("during")
        paths = work.run(GTRACE, "stop").stdout.split()
        server.do("after")
    assert len(set(paths)) == len(work.traces()) == 3
    assert [[r["name"] for r in work.decode(trace=path)] for path in paths] == [["during"]] * 3


def test_a_program_that_closes_its_descriptors_is_reached_again(work, unsanitized):
    def started():
        with work.start(GTRACE, "start") as command:
            command.communicate()
        return command.returncode == 0

    with Program(work, STEPS, **ARMED) as program:
        program.do("init", "close_files")
        harness.wait_until(started)
        program.do("launch 1")
    assert windows(work) == [[1]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no armed process writes to '.'"),
        (["missing"], "neither a process id nor a folder"),
        ([2**31], "no armed process is or descends from"),
        (["--duration", "5"], "with its unit"),
    ],
)
def test_a_command_that_reaches_nothing_says_why(work, arguments, cause):
    assert cause in work.run(GTRACE, "start", *arguments, status=2).stderr


# Connects to the socket of the given process, as `gtrace start` refuses to for another user's.
RAW_START = """
import os, socket, struct, sys
prefix = f"@gtrace/0/{int(sys.argv[1]):x}/"
name = next(word for word in open("/proc/net/unix").read().split() if word.startswith(prefix))
os.setuid(int(sys.argv[2]))
channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
channel.connect("\\0" + name[1:])
try:
    channel.send(struct.pack("IIQ", 1, 1, 0))
    print(bool(channel.recv(10000)))
except ConnectionError:
    print(False)
"""


def test_only_the_owner_is_obeyed(work, unsanitized):
    if os.geteuid():
        pytest.skip("needs root, to become another user")
    with Program(work, STEPS, **ARMED) as program, tempfile.TemporaryDirectory() as public:
        program.do("init")
        pid = program.process.pid
        os.chmod(public, 0o755)
        stranger = harness.Workspace(public)
        command = shutil.copy(GTRACE, public)
        refused = stranger.run(command, "start", pid, status=2, popen={"user": NOBODY})
        assert "belong to another user" in refused.stderr
        assert work.run(sys.executable, "-c", RAW_START, pid, NOBODY).stdout == "False\n"
        program.do("launch 1")
        assert work.run(sys.executable, "-c", RAW_START, pid, 0).stdout == "True\n"
        program.do("launch 2")
    assert windows(work) == [[2]]


@pytest.mark.parametrize("flag", ["--range-skip", "--range-count"])
def test_counting_ranges_needs_a_range(work, flag):
    ran = work.run(GTRACE, "record", flag, 5, "--", "echo", "ran", status=2)
    assert "need --range NAME" in ran.stderr and ran.stdout == ""
