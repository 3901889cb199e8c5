"""gtrace record."""

import os
import re
import signal
import sys

import pytest
from support.harness import GTRACE, HOST, HOST_STATUS, LIBRARY, SAMPLE

# A sanitized library cannot be preloaded into a shell.
pytestmark = pytest.mark.usefixtures("unsanitized")

# Reports each SIGINT until SIGUSR1 comes, which record passes on after any SIGINT.
COUNT_INTERRUPTS = """
import signal
signals = {signal.SIGINT, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
print("ready", flush=True)
while signal.sigwait(signals) == signal.SIGINT:
    print("interrupt", flush=True)
raise SystemExit(7)
"""


def test_it_records_and_summarises(work):
    ran = work.run(GTRACE, "record", "--", SAMPLE, TMPDIR=work.folder)
    assert ran.stdout == "sample: ran 1000 steps on gtrace simulator\n"
    assert re.fullmatch(r"gtrace: trace\.gtrace: 4,036 records over .*s, in .* KiB\n", ran.stderr)
    assert sorted(path.name for path in work.folder.iterdir()) == ["ledger.json", "trace.gtrace"]


def test_flags_become_settings(work):
    work.run(GTRACE, "record", "-o", "out/x.gtrace", "--kinds=memset", "--arguments", SAMPLE, "-o")
    info = work.info("out/x.gtrace")
    assert info["kinds"] == {"memset": 1} and info["metadata"]["arguments"] == f"{SAMPLE} -o"


def test_each_process_gets_a_file_where_the_user_is(work):
    ran = work.run(GTRACE, "record", "sh", "-c", 'mkdir deep; cd deep; "$0"; "$0"', SAMPLE)
    assert work.traces() == ["trace.2.gtrace", "trace.gtrace"]
    assert ran.stderr.count("4,036 records") == 2


def test_the_injection_variables(work):
    printed = work.run(GTRACE, "record", "env", LD_PRELOAD="libm.so.6").stdout.splitlines()
    assert {f"CUDA_INJECTION64_PATH={LIBRARY}", f"LD_PRELOAD=libm.so.6:{LIBRARY}"} <= set(printed)
    assert "LD_PRELOAD" not in work.run(GTRACE, "record", "--no-preload", "env").stdout


@pytest.mark.parametrize(
    ("command", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -SEGV $$", -signal.SIGSEGV)]
)
def test_it_exits_as_the_program_did(work, command, status):
    ran = work.run(GTRACE, "record", "sh", "-c", command, status=status)
    assert "no trace was written" in ran.stderr


def test_an_incomplete_trace_is_reported_but_the_status_is_the_programs(work):
    ran = work.run(GTRACE, "record", SAMPLE, SIM_FATAL_AFTER_BUFFERS=1)
    assert "trace.gtrace is not complete" in ran.stderr


@pytest.mark.parametrize(("program", "status"), [("./missing", 127), ("/dev/null", 126)])
def test_a_program_that_cannot_run(work, program, status):
    ran = work.run(GTRACE, "record", program, status=status)
    assert ran.stderr.startswith(f"gtrace: cannot run {program}: ") and ran.stderr.count("\n") == 1


def test_a_wrong_flag_value_stops_before_the_program_runs(work):
    ran = work.run(GTRACE, "record", "--flush-period", "5", "echo", "ran", status=2)
    assert ran.stdout == "" and "--flush-period is '5'" in ran.stderr


def test_a_wrong_kind_stops_before_the_program_runs(work):
    ran = work.run(GTRACE, "record", "-k", "kernels,memcpy", "echo", "ran", status=2)
    assert ran.stdout == "" and "'kernels' is not a kind" in ran.stderr
    assert work.run(GTRACE, "record", "-k", "all, -kind_5,", "echo", "ran").stdout == "ran\n"


def test_why_there_is_no_trace(work):
    ran = work.run(GTRACE, "record", "-k", "memset", HOST, "init", status=HOST_STATUS)
    assert ran.stderr == "gtrace: no trace was written: no GPU or NVTX activity was recorded\n"
    ran = work.run(GTRACE, "record", "-o", "/proc/version/x", SAMPLE)
    assert "Not a directory" in ran.stderr and "writing failed" in ran.stderr
    command = [GTRACE, "record", "--flush-period", "1h", HOST, "init", "launch=5", "leave=kill"]
    ran = work.run(*command, status=-signal.SIGKILL)
    assert "capture had started" in ran.stderr and work.traces() == []


def test_a_rotated_trace_gets_one_line(work):
    ran = work.run(GTRACE, "record", "--rotate-time", "1ns", "--keep-last", "2", SAMPLE)
    assert re.fullmatch(r"gtrace: .*\.gtrace is the last of \d+ parts: .*\n", ran.stderr)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_exactly_once(work, send):
    command = [GTRACE, "record", sys.executable, "-c", COUNT_INTERRUPTS]
    with work.start(*command, popen={"start_new_session": True}) as process:
        assert process.stdout.readline() == "ready\n"
        for _ in range(20):
            send(process.pid, signal.SIGINT)
            assert process.stdout.readline() == "interrupt\n"
        os.kill(process.pid, signal.SIGUSR1)
        assert process.stdout.read() == ""
    assert process.returncode == 7


def test_the_program_inherits_signal_state_and_descriptors_unchanged(work):
    def state(*prefix):
        probe = "grep ^Sig[BI] /proc/self/status; ls /proc/self/fd"
        ignoring = ["env", "--ignore-signal=HUP", "--block-signal=TERM"]
        return work.run(*ignoring, *prefix, "bash", "-c", probe).stdout

    assert state(GTRACE, "record") == state()
