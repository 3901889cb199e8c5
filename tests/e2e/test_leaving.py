"""Kills, _exit, exec, forks and stuck jobs: what is in the trace afterwards."""

import csv
import json
import os
import random
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support import clock, harness, workloads
from support.harness import GTRACE, HOST, HOST_STATUS, INJECTED

KILLED = -signal.SIGKILL
PERIOD = 10**9
EXECS = ["execve", "execv", "execvp", "execvpe", "execl", "execle", "execlp", "fexecve"]

WORKERS = """
import ctypes, multiprocessing, sys

def work(number):
    cuda = ctypes.CDLL("libcuda.so.1")
    cuda.cuInit(0)
    for _ in range(number + 1):
        cuda.cuCtxSynchronize()

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    if sys.argv[2] == "pool":
        pool = context.Pool(4, maxtasksperchild=1)
        pool.map(work, range(8), chunksize=1)
        pool.close()
        pool.join()
    else:
        workers = [context.Process(target=work, args=[n]) for n in range(8)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
"""


def record(work, steps, status=HOST_STATUS, **variables):
    return work.run(GTRACE, "record", HOST, *steps.split(), status=status, **variables)


def count(work, kind, trace=None):
    return work.info(trace)["kinds"].get(kind, 0)


@contextmanager
def running(work, *command, **variables):
    popen = {"stdin": subprocess.PIPE, "start_new_session": True}
    popen["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with work.start(*command, popen=popen, **INJECTED, **variables) as process:
        try:
            yield process
        finally:
            process.kill()


def unfinished_info(work):
    output = work.start(GTRACE, "info", "-f", "json", work.trace).communicate()[0]
    return json.loads(output) if output else {"records": 0, "kinds": {}}


@pytest.mark.parametrize("way", ["_exit", "_Exit", "quick_exit", "signal_handler", *EXECS])
def test_leaving_without_exit_handlers_completes_the_trace(work, unsanitized, way):
    record(work, f"init push=outer ranges=10 launch=100 leave={way}")
    assert work.traces() == ["trace.gtrace"]
    assert (count(work, "concurrent_kernel"), count(work, "range")) == (100, 11)


def test_an_exit_handler_that_calls_exit_itself(work, unsanitized):
    record(work, "exit_from_handler init ranges=10 launch=100")
    assert (count(work, "concurrent_kernel"), count(work, "range")) == (100, 10)


def test_after_a_failed_exec_recording_goes_on(work, unsanitized):
    ran = record(work, "init launch=1 try_exec=/missing launch=2 try_exec=/dev/null launch=4")
    assert ran.stdout == "No such file or directory\nPermission denied\n"
    assert [count(work, "concurrent_kernel", name) for name in work.traces()] == [4, 3]


def test_the_child_of_a_vfork_leaves_its_parents_trace_alone(work, unsanitized):
    record(work, "init launch=1 vfork=/bin/true launch=1 vfork=/missing launch=1")
    assert work.traces() == ["trace.gtrace"] and count(work, "concurrent_kernel") == 3


def test_a_daemon_and_its_parent_get_a_file_each(work, unsanitized):
    record(work, "ranges=3 daemon close_files chdir=/ ranges=5", status=0)
    assert [count(work, "range", name) for name in work.traces()] == [5, 3]


def test_a_program_ends_with_its_last_thread(work, unsanitized):
    command = [GTRACE, "record", harness.HOST, "ranges=3", "say=main", "leave=pthread_exit"]
    with work.start(*command, popen={"stdin": subprocess.PIPE}) as process:
        assert process.stdout.readline() == "main\n"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.6)
        assert process.communicate(timeout=60)[0] == "the last thread ends\n"
    assert process.returncode == 0 and count(work, "range") == 8


def test_forking_in_mid_chunk(work, unsanitized):
    record(work, "init push=parent fork_often=200", GTRACE_FLUSH_PERIOD="10ms", SIM_LEDGER=None)
    kinds = [work.info(name)["kinds"] for name in work.traces()]
    [parent] = [k for k in kinds if k != {"mark": 1}]
    assert len(kinds) == 5 and parent["concurrent_kernel"] == 1000 and "mark" not in parent


@pytest.mark.parametrize("style", ["processes", "pool"])
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_each_python_worker_gets_a_complete_file(work, unsanitized, method, style):
    (work.folder / "job.py").write_text(WORKERS)
    work.run(GTRACE, "record", sys.executable, "job.py", method, style)
    assert sorted(count(work, "driver", name) for name in work.traces()) == list(range(1, 9))


def test_processes_that_want_one_name_at_once(work):
    """As do those with equal pids, on hosts that share a folder."""
    hosts = [work.start(HOST, f"ranges={n}", **INJECTED) for n in range(1, 9)]
    for host in hosts:
        host.communicate()
    assert sorted(count(work, "range", name) for name in work.traces()) == list(range(1, 9))


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_a_kill_after_idling_loses_nothing(work, unsanitized, fatal):
    launches = random.Random(fatal).randrange(1, 500)
    steps = ["init", "push=idle", "ranges=3", f"launch={launches}", "await_input"]
    with running(work, HOST, *steps, GTRACE_FLUSH_PERIOD="50ms") as host:
        harness.wait_until(lambda: unfinished_info(work)["records"] == 2 * launches + 10)
        host.send_signal(fatal)
        assert host.wait() == -fatal
    records = work.decode(status=3)
    assert sum(r["kind"] == "concurrent_kernel" for r in records) == launches
    assert [r["end"] for r in records if r.get("name") == "idle"] == [0]


@pytest.mark.parametrize("habit", ["say=plain", "reraise", "stubborn_child"])
def test_ctrl_c_under_record_ends_the_program_as_untraced(work, unsanitized, habit):
    command = [GTRACE, "record", HOST, "init", habit, "say=ready", "launch_every_us=1000"]
    with running(work, *command, GTRACE_FLUSH_PERIOD="50ms") as job:
        assert "ready\n" in job.stdout
        harness.wait_until(lambda: unfinished_info(work)["records"] > 100)
        os.killpg(job.pid, signal.SIGINT)
        assert job.wait(timeout=60) == -signal.SIGINT
    assert len(work.decode(status=3)) > 100


def surviving(work, trace, kind):
    if not trace.stat().st_size:
        return []
    table = work.run(harness.GTDECODE, "-f", "csv", "--kind", kind, trace, status=3).stdout
    return list(csv.DictReader(table.splitlines()))


@pytest.mark.parametrize(
    ("steps", "kind"),
    [("init launch=5", "concurrent_kernel"), ("push=idle ranges=4", "range")],
)
def test_an_idle_programs_records_are_written_within_the_period(work, unsanitized, steps, kind):
    work.host(f"{steps} sleep_ms=4000", status=KILLED, **clock.stepped(step_ms=5, kill_ms=990))
    assert len(surviving(work, work.trace, kind)) == 5


@pytest.mark.parametrize("burst", [0, 3000])
def test_at_200_records_a_second_with_a_kernel_always_in_flight(work, unsanitized, burst):
    """After a burst too, which must not leave a buffer that takes many seconds to fill."""
    steps = f"init launch={burst} launch_every_us=10000"
    work.host(steps, status=KILLED, **clock.stepped(step_ms=10, kill_ms=4000))
    start = clock.moments(work)[0].time
    for time, trace in clock.worst_kills(work):
        ids = sorted(int(k["grid_id"]) for k in surviving(work, trace, "concurrent_kernel"))
        # The first kernel after the burst takes two turns, and each later one takes one.
        turns = (time - PERIOD - start) // 10_000_000
        due = burst + max(turns - 1, 0) if turns >= 0 else 0
        assert ids[:due] == list(range(1, due + 1)), time - start
    assert due > burst + 250


def test_at_a_million_records_a_second_with_a_kernel_always_in_flight(work, unsanitized):
    runs_for, loop = 20_000_000, workloads.training(steps=1)
    loop = [r | {"runs_for": runs_for} if "gridId" in r else r for r in loop]
    options = ["--rate", 10**6, "--records", 10**9]
    work.capture(loop, *options, status=KILLED, **clock.stepped(step_ms=10, kill_ms=2500))
    start = clock.moments(work)[0].time
    # Every hundredth record is a copy, so they show any buffer that is missing.
    copies = [r["correlationId"] for r in loop if r["kind"] == "memcpy"]
    ids_per_loop = loop[-1]["correlationId"]
    for time, trace in clock.worst_kills(work):
        loops = max(time - PERIOD - runs_for - start, 0) // 1000 // len(loop)
        due = {n * ids_per_loop + copy for n in range(loops) for copy in copies}
        found = surviving(work, trace, "memcpy") if due else []
        assert due <= {int(copy["correlation_id"]) for copy in found}, time - start
    info = work.info(status=3)
    assert len(due) > 14_000 and (info["lost"], info["untimed"]) == (0, 0)


@pytest.mark.parametrize("armed", [0, 1])
def test_a_forced_stop_takes_the_kernel_that_never_ends(work, armed):
    with harness.Program(work, harness.NVTX / "steps", **INJECTED, GTRACE_ARMED=armed) as job:
        job.do("init")
        if armed:
            work.run(GTRACE, "start")
        else:
            assert "gtrace stop --force" in work.run(GTRACE, "stop", status=2).stderr
        job.do("push stuck", "launch 1", "launch_endless")
        assert work.run(GTRACE, "stop", "--force", timeout=20).stdout == f"{work.trace}\n"
        kernels = work.decode("--kind", "concurrent_kernel")
        assert [(k["name"], k["end"] > 0) for k in kernels] == [("work", True), ("work", False)]
        assert [(r["name"], r["end"]) for r in work.annotations("range")] == [("stuck", 0)]
        job.do("launch 1")
    assert work.traces() == ["trace.gtrace"]


def test_without_preloading_exit_keeps_what_was_flushed(work):
    steps = ["init", "launch=50", "await_input", "leave=_exit"]
    with running(work, HOST, *steps, GTRACE_FLUSH_PERIOD="50ms") as host:
        harness.wait_until(lambda: unfinished_info(work)["records"] == 106)
        host.communicate()
    assert host.returncode == HOST_STATUS and len(work.decode(status=3)) == 106
