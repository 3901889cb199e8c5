"""CPU samples, from this machine's real kernel, against what the sampled program says it did."""

import itertools
import json
import os
import platform
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import harness, samples, stacks, workloads
from support.harness import GTRACE, LIBRARY
from support.samples import BUSY, LINKED, PROGRAMS, Trace

NOBODY = 65534
# With these, a ring lasts through a second's stall of a busy machine.
HZ = 500
SAMPLING = {"GTRACE_CPU_HZ": HZ, "GTRACE_CPU_STACK_SIZE": "8K", "GTRACE_LOG": "warning"}
FROM_MAIN = ["main", "_start"]

pytestmark = pytest.mark.skipif(not samples.allowed(), reason="perf events are forbidden")


def sample(work, steps, program=LINKED, stderr="", **variables):
    """Returns the pieces of work that `busy` reported."""
    ran = work.run(program, *steps.split(), **(SAMPLING | variables))
    assert re.fullmatch(stderr, ran.stderr), ran.stderr
    return samples.work_in(ran.stdout)


def assert_covers(trace, piece):
    """Its samples add up to the CPU time that it measured. The sampling timer also runs while a
    hypervisor has the CPU, so only the elapsed time bounds them from above."""
    taken = trace.during(piece)
    total = sum(sample["period"] for sample in taken)
    assert 0.6 * piece.cpu_ns <= total <= piece.end - piece.start + 2 * taken[0]["period"]
    return taken


def usual_calls(taken):
    """The one way in which these samples came to `churn`, and whether their stacks are cut."""
    churning = [sample for sample in taken if sample["calls"][:1] == ["churn"]]
    assert len(churning) > len(taken) / 2
    ((calls, cut),) = {(tuple(sample["calls"]), sample["stack"].cut) for sample in churning}
    return list(calls), cut


def wait_for_line(process, expected):
    lines = list(itertools.takewhile(lambda line: line != expected + "\n", process.stdout))
    return samples.work_in("".join(lines))


def test_whole_stacks_without_frame_pointers_on_the_traces_clock(work):
    pieces = sample(work, "spin nap=10 signal realign=40")
    trace = Trace(work.trace)
    callers = [["outer"], ["on_signal", "in_handler"], ["realigned"]]
    for piece, between in zip(pieces, callers, strict=True):
        expected = ["churn", "spin", *between, *FROM_MAIN]
        assert usual_calls(assert_covers(trace, piece)) == (expected, False)
    churning = [taken for taken in trace.samples if taken["calls"][:1] == ["churn"]]
    assert all(any(p.start < taken["time"] < p.end for p in pieces) for taken in churning)
    assert {taken["period"] for taken in trace.samples} == {10**9 // HZ}
    assert {taken["cpu"] for taken in trace.samples} <= os.sched_getaffinity(0)
    info = work.info()
    assert info["complete"] and info["metadata"]["cpu_event"] in ("cpu-clock", "cpu-clock:u")


def test_stacks_are_whole_in_prologues_and_epilogues(work):
    (piece,) = sample(work, "jitter", GTRACE_CPU_HZ=4000, GTRACE_CPU_STACK_SIZE="2K")
    taken = [s for s in Trace(work.trace).during(piece) if "jittery" in s["calls"][:3]]
    assert any(s["calls"][0] == "brief" for s in taken)  # where in it is up to the processor
    full = ["churn", "brief", "jittery", "spin"]
    for calls in (s["calls"] for s in taken):
        assert calls[: len(full) - full.index(calls[0])] == full[full.index(calls[0]) :]
        assert "main" in calls


@pytest.mark.parametrize(
    ("depth", "size", "cut"),
    [(20, None, False), (20, "8K", True), (40, None, True), (40, "63K", False)],
)
def test_32_kb_are_unwound_and_deeper_stacks_are_marked(work, depth, size, cut):
    (piece,) = sample(work, f"descend={depth}", GTRACE_CPU_STACK_SIZE=size, GTRACE_CPU_HZ=200)
    calls, marked = usual_calls(Trace(work.trace).during(piece))
    whole = ["churn", "spin", *["descend"] * depth, *FROM_MAIN]
    assert marked == cut and calls == whole[: len(calls)] and (calls != whole) == cut
    assert calls.count("descend") >= min(depth, 7 if size == "8K" else 31)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is x86-64's")
def test_generated_code_is_crossed_by_its_frame_pointer_or_ends_the_stack(work):
    framed, frameless = sample(work, "jit=1 jit=0")
    trace = Trace(work.trace)
    assert usual_calls(trace.during(framed)) == (
        ["churn", "spin", "through_jit", *FROM_MAIN],
        False,
    )
    assert usual_calls(trace.during(frameless)) == (["churn", "spin"], True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is in assembly")
def test_a_wrong_table_puts_no_word_of_the_stack_in_the_file(work):
    (piece,) = sample(work, "wrong_table")
    taken = Trace(work.trace).during(piece)
    assert usual_calls(taken) == (["churn", "misdescribed"], True)
    assert all(frame.module for sample in taken for frame in sample["stack"].frames)


def test_without_libunwind_one_line_and_the_innermost_frame(work):
    (work.folder / "libunwind.so.8").write_text("not a library")
    stderr = "gtrace: cannot load libunwind.* only their innermost frame: install .*\n"
    (piece,) = sample(work, "spin", stderr=stderr, LD_LIBRARY_PATH=work.folder)
    assert usual_calls(assert_covers(Trace(work.trace), piece)) == (["churn"], True)


def test_an_interpreter_has_whole_stacks(work, unsanitized):
    source = "import json\nfor _ in range(6000): json.loads(json.dumps(list(range(200))))"
    work.run(GTRACE, "record", "--cpu-hz", HZ, "--", sys.executable, "-c", source)
    taken = Trace(work.trace).samples
    assert len(taken) > 10 and sum(s["stack"].cut for s in taken) <= 0.1 * len(taken)


PYTHON_WORK = """
import os, threading, time

def work(label):
    start, began = time.time_ns(), time.thread_time_ns()
    while time.thread_time_ns() - began < 100e6:
        sum(range(5000))
    print(label, os.getpid(), threading.get_native_id(), start, time.time_ns(), 0, flush=True)

class Loader:
    def run(self):
        work("Loader.run")

def étape():
    work("étape")

def main():
    Loader().run()
    if os.fork():
        os.wait()
    else:
        étape()

main()
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64's stubs are known")
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14", "3.15"])
def test_pythons_functions_are_named_when_it_supports_perf(work, unsanitized, version):
    if not stacks.interpreter(version).exists():
        pytest.skip(f"tools/setup has not installed Python {version}")
    (work.folder / "a:b.py").write_text(PYTHON_WORK)
    settings = {"PYTHONPERFSUPPORT": 1, "GTRACE_CPU_HZ": HZ, "GTRACE_OUTPUT": "%p.gtrace"}
    ran = work.run(GTRACE, "record", stacks.interpreter(version), "a:b.py", **settings)
    parent, child = samples.work_in(ran.stdout)
    for piece in (parent, child):
        Path(f"/tmp/perf-{piece.pid}.map").unlink()
        taken = [s["stack"] for s in Trace(work.folder / f"{piece.pid}.gtrace").during(piece)]
        names = ["work", piece.label, "main", "<module>"]
        expected = [stacks.Python(name, f"{work.folder}/a:b.py", 0) for name in names]
        assert sum(s.python == expected and not s.cut for s in taken) >= 0.9 * len(taken) > 20


def test_later_threads_are_sampled_and_named_and_ours_are_not(work):
    pieces = sample(work, "thread thread join spin", GTRACE_FLUSH_PERIOD="10ms")
    trace = Trace(work.trace)
    for piece in pieces[:2]:
        assert usual_calls(assert_covers(trace, piece)) == (["churn", "spin", "in_thread"], False)
    names = {record["thread_id"]: record["name"] for record in trace.of("cpu_thread")}
    assert [names.pop(p.thread_id) for p in pieces] == ["worker", "worker", "busy-linked"]
    if harness.SANITIZER != "thread":  # which has a thread of its own
        seen = {record["thread_id"] for record in trace.samples + trace.of("context_switch")}
        assert seen == {piece.thread_id for piece in pieces} and not names


def test_threads_that_ran_before_the_library_was_loaded_are_sampled_once(work):
    pieces = sample(work, f"thread thread load {LIBRARY} thread join", program=BUSY)
    trace = Trace(work.trace)
    assert len(pieces) == 3
    for piece in pieces:
        assert len(assert_covers(trace, piece)) < 1.7 * HZ * piece.cpu_ns / 1e9


def test_too_few_descriptors_for_the_threads_is_said(work, unsanitized):
    room = os.cpu_count() * 3
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (room + 3,) * 2)}
    stderr = r"gtrace: \d threads that ran already are not sampled .*`ulimit -n`\n"
    steps = "thread=1 " * 8 + f"load {LIBRARY} spin join"
    pieces = sample(work, steps, BUSY, stderr, popen=limit, GTRACE_CPU_FIELDS="switches")
    assert_covers(Trace(work.trace), pieces[0])


def test_context_switches_alternate_and_tell_sleep_from_preemption(work):
    before, after = sample(work, "spin=60 nap=25 spin=1")
    switches = [s for s in Trace(work.trace).of("context_switch") if s["thread_id"] == after.pid]
    napping = [s for s in switches if before.end < s["time"] < after.start]
    assert sum(s["direction"] == "out" and not s["preempted"] for s in napping) >= 25
    for earlier, later in itertools.pairwise(napping):
        assert earlier["time"] < later["time"] and earlier["direction"] != later["direction"]
        assert earlier["direction"] == "out" or earlier["cpu"] == later["cpu"]


def test_threads_that_share_a_cpu_preempt_each_other(work):
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])}
    pieces = sample(work, "thread=50 thread=50 join", popen=pinned)
    trace = Trace(work.trace)
    preempted = {s["thread_id"] for s in trace.of("context_switch") if s["preempted"]}
    assert preempted >= {piece.thread_id for piece in pieces}
    assert {s["cpu"] for s in trace.samples} == {max(os.sched_getaffinity(0))}


def test_without_privileges(unsanitized):
    """With no locked memory of its own, the program has only what the shell leaves it."""
    as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if paranoia > 2:
        pytest.skip("perf events need privileges here")
    as_nobody["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536,) * 2)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for file in (BUSY, LIBRARY, GTRACE):
            shutil.copy(file, folder)
        work = harness.Workspace(folder)
        flags = ["--cpu-hz", 100, "--cpu-fields", "default,callchain", "--cpu-stack-size", "4K"]
        script = ["sh", "-c", "./busy spin=200; true"]
        ran = work.run("./gtrace", "record", *flags, *script, popen=as_nobody)
        assert re.fullmatch(r"gtrace: trace.gtrace: [\d,]+ records .*\n", ran.stderr)
        trace = Trace(work.trace)
        taken = assert_covers(trace, *samples.work_in(ran.stdout))
        assert usual_calls(taken) == (["churn", "spin", "outer", *FROM_MAIN], False)
        assert trace.of("context_switch")
        assert paranoia < 2 or work.info()["metadata"]["cpu_event"] == "cpu-clock:u"


def test_what_a_full_ring_drops_is_counted(work):
    """`hold` keeps the dynamic linker's lock, for which the collecting thread then waits."""
    settings = {"GTRACE_CPU_HZ": 2000, "GTRACE_CPU_STACK_SIZE": "63K", "GTRACE_CPU_FIELDS": "stack"}
    (piece,) = sample(work, "hold=600", stderr=".* lost; the trace is not complete\n", **settings)
    trace, info = Trace(work.trace), work.info(status=3)
    assert info["lost"] > 100 and set(info["losses"]) == {"source"}
    accounted = (len(trace.during(piece)) + info["lost"]) * 500_000
    assert 0.8 * piece.cpu_ns <= accounted <= 1.1 * (piece.end - piece.start)


def test_stack_memory_and_registers_stay_out_unless_asked_for(work):
    sample(work, "secret")
    taken = Trace(work.trace).samples
    fields = {"kind", "time", "thread_id", "cpu", "period", "in_kernel", "stack", "calls"}
    assert set(taken[0]) == fields and work.trace.stat().st_size < 8192
    work.trace.unlink()
    (piece,) = sample(work, "secret", GTRACE_CPU_FIELDS="stack-memory")
    trace = Trace(work.trace)
    assert all(b"open sesame".hex() in s["stack_memory"] for s in trace.during(piece))
    assert "stack" not in trace.samples[0] and not trace.of("context_switch")


def test_chosen_fields_agree_with_each_other(work):
    fields = "stack,ip,ids,callchain,registers,interrupt-registers,page-sizes,weights,raw"
    (piece,) = sample(work, "spin", GTRACE_CPU_FIELDS=fields, GTRACE_CPU_EVENT="task-clock:u")
    trace = Trace(work.trace)
    (program,) = [m for m in trace.of("host_module") if m["path"].endswith("busy-linked")]
    ip_register = {"x86_64": 8, "aarch64": 32}[platform.machine()]
    churning = [s for s in assert_covers(trace, piece) if s["calls"][0] == "churn"]
    assert churning and work.info()["metadata"]["cpu_event"] == "task-clock:u"
    for taken in churning:
        ip = taken["stack"].frames[0].address + program["bias"]
        assert taken["ip"] == taken["registers"][ip_register] == ip
        assert taken["interrupt_registers"] == taken["registers"]
        assert struct.unpack_from("<qQ", bytes.fromhex(taken["callchain"])) == (-512, ip)
        assert taken["code_page_size"] % resource.getpagesize() == 0 < taken["code_page_size"]
        assert taken["event_id"] and not taken["in_kernel"]


def test_page_faults_have_their_addresses(work):
    settings = SAMPLING | {
        "GTRACE_CPU_EVENT": "page-faults:u",
        "GTRACE_CPU_FIELDS": "stack,address",
    }
    printed = work.run(LINKED, "touch=10000", "spin=60", **settings).stdout
    start, size = map(int, printed.split()[1:3])
    touching = [s for s in Trace(work.trace).samples if s["calls"][:1] == ["touch_pages"]]
    assert touching and all(start <= s["address"] < start + size for s in touching)


def test_wrong_settings_get_one_line_and_sampling_goes_on(work):
    settings = {"GTRACE_CPU_EVENT": "cyles", "GTRACE_CPU_FIELDS": "stak"}
    stderr = "gtrace: GTRACE_CPU_EVENT: 'cyles' .* using cpu-clock; .*'stak' .*; using default\n"
    (piece,) = sample(work, "spin", stderr=stderr, **settings)
    assert usual_calls(Trace(work.trace).during(piece))[0][-1] == "_start"


def test_a_field_that_the_event_lacks_is_left_out(work):
    stderr = r"gtrace: cpu-clock(:u)? cannot give the field branches here \(.*\)\n"
    (piece,) = sample(work, "spin", stderr=stderr, GTRACE_CPU_FIELDS="default,branches")
    assert_covers(Trace(work.trace), piece)
    found = work.run(GTRACE, "doctor", "-f", "json", GTRACE_CPU_FIELDS="branches").stdout
    assert json.loads(found)["samples"]["state"] == "warning"


def test_a_hardware_event_is_sampled_or_refused_by_name(work):
    ran = work.run(LINKED, "spin", **SAMPLING, GTRACE_CPU_EVENT="instructions:u")
    if list(Path("/sys/bus/event_source/devices").glob("*/events/inst*")):
        assert usual_calls(Trace(work.trace).during(*samples.work_in(ran.stdout)))[1] is False
    else:
        assert "cannot sample instructions:u; use GTRACE_CPU_EVENT=cpu-clock" in ran.stderr


@pytest.mark.skipif(harness.SANITIZER == "thread", reason="it cannot see the linker's lock")
def test_a_library_is_never_blamed_for_one_that_it_replaced(work):
    visits = [f"visit=7 {PROGRAMS}/lib{name}.so" for name in ["first", "second"] * 6 + ["first"]]
    pieces = sample(work, " ".join([*visits, f"visit=150 {PROGRAMS}/libsecond.so"]))
    trace = Trace(work.trace)
    for piece in pieces:
        blamed = {sample["stack"].frames[0].module for sample in trace.during(piece)}
        assert not blamed & ({"libfirst.so", "libsecond.so"} - {piece.label})


def test_the_program_cannot_see_or_close_our_descriptors(work, unsanitized):
    steps = ["files", "spin=30", "files", "close", "spin"]
    alone, sampled = work.run(BUSY, *steps).stdout, work.run(LINKED, *steps, **SAMPLING).stdout
    assert re.findall("files.*", sampled) == re.findall("files.*", alone)
    assert_covers(Trace(work.trace), samples.work_in(sampled)[1])


@pytest.mark.skipif(harness.SANITIZER == "thread", reason="it allows no thread after a fork")
def test_each_process_of_a_fork_and_an_exec_has_its_own_file(work):
    pieces = sample(work, "spin fork exec spin", GTRACE_OUTPUT="%p.gtrace")
    parent, child, _ = (piece.pid for piece in pieces)
    files = [f"{parent}.gtrace", f"{child}.gtrace", f"{parent}.2.gtrace"]
    assert sorted(files) == work.traces()
    for piece, file in zip(pieces, files, strict=True):
        trace = Trace(work.folder / file)
        assert usual_calls(assert_covers(trace, piece))[0][-2:] == FROM_MAIN
        assert not any(trace.during(other) for other in pieces if other is not piece)
        assert work.info(file)["complete"]


FORKING = """
import ctypes, os, threading, zlib

def compress():
    while True:
        zlib.compress(bytes(100_000))

threading.Thread(target=compress, daemon=True).start()
for _ in range(30):
    if not os.fork():
        ctypes.CDLL("libresolv.so.2")
        os._exit(0)
    assert os.wait()[1] == 0
"""


def test_children_forked_amid_sampling_can_load_libraries(work, unsanitized):
    flags = ["--cpu-hz", 2000, "--cpu-stack-size", "2K", "--log", "warning"]
    ran = work.run(GTRACE, "record", *flags, sys.executable, "-Wignore", "-c", FORKING, timeout=60)
    assert ran.stderr == ""


def test_a_shell_does_not_take_the_traces_name(work, unsanitized):
    script = f"true | cat; {BUSY} spin; true"
    ran = work.run(GTRACE, "record", "--cpu-hz", HZ, "--", "sh", "-c", script)
    assert work.traces() == ["trace.gtrace"] and work.info()["metadata"]["program"] == "busy"
    assert_covers(Trace(work.trace), *samples.work_in(ran.stdout))
    assert "50 ms of CPU time" in work.run(GTRACE, "record", "--cpu-hz", HZ, "true").stderr


def test_only_windows_are_sampled_and_each_stands_alone(work):
    steps = ["spin=60", "wait"] * 5
    pieces = []
    settings = SAMPLING | {"GTRACE_ARMED": 1, "popen": {"stdin": subprocess.PIPE}}
    with work.start(LINKED, *steps, **settings) as process:
        for command in ["start", "stop", "start", "stop", None]:
            pieces += wait_for_line(process, "waiting")
            if command:
                work.run(GTRACE, command, process.pid)
            print(file=process.stdin, flush=True)
        assert process.communicate()[1] == "" and process.returncode == 0
    for file, recorded in zip(["trace.gtrace", "trace.2.gtrace"], pieces[1::2], strict=True):
        trace = Trace(work.folder / file)
        assert usual_calls(assert_covers(trace, recorded))[0][-2:] == FROM_MAIN
        assert not any(trace.during(piece) for piece in pieces if piece is not recorded)
        assert trace.of("cpu_thread")


def test_each_part_of_a_rotated_set_stands_alone(work):
    settings = {"GTRACE_ROTATE_TIME": "50ms", "GTRACE_FLUSH_PERIOD": "20ms"}
    (piece,) = sample(work, "spin=300", **settings)
    parts = [Trace(work.folder / name) for name in work.traces()]
    assert len(parts) >= 2 and all(part.of("cpu_thread") for part in parts)
    taken = [sample for part in parts for sample in part.during(piece)]
    assert len(taken) >= 0.6 * HZ * 0.3 and usual_calls(taken)[0][-2:] == FROM_MAIN


def test_a_killed_program_keeps_its_samples(work):
    settings = SAMPLING | {"GTRACE_FLUSH_PERIOD": "20ms", "popen": {"stdin": subprocess.PIPE}}
    with work.start(LINKED, "spin", "wait", **settings) as process:
        wait_for_line(process, "waiting")
        harness.wait_until(lambda: sum(r["kind"] == "cpu_sample" for r in work.peek()) > 25)
        process.send_signal(signal.SIGKILL)
    assert len(work.decode("--kind", "cpu_sample", status=3)) > 25


def test_samples_join_gpu_work_when_only_the_driver_loads_the_library(work):
    work.capture(workloads.training(steps=2), GTRACE_CPU_HZ=5000, GTRACE_CPU_STACK_SIZE="1K")
    kinds = work.info()["kinds"]
    assert kinds["cpu_sample"] and kinds["concurrent_kernel"]


def test_the_doctor_finds_that_sampling_works(work):
    found = json.loads(work.run(GTRACE, "doctor", "-f", "json", GTRACE_CPU_HZ=999).stdout)
    assert found["captures_cpu"] and found["samples"]["state"] == "ok" and work.traces() == []
