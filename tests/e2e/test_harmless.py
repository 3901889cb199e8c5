"""Whatever goes wrong for gtrace, the program runs as it would untraced."""

import os
import subprocess

import pytest
from support import clock, harness, script, workloads
from support.harness import HOST, HOST_STATUS, INJECTED, LIBRARY
from test_kinds import headers_of, round_trip

FAULTS = f"{harness.BUILD / 'tests' / 'e2e' / 'libfaults.so'}:{LIBRARY}"
UNTRACED = dict.fromkeys(INJECTED)
QUICK = {"GTRACE_FLUSH_PERIOD": "10ms"}
WORK = "set_errno ranges=300 launch=300 state"
STORY = f"init push=all {WORK} sleep_ms=40 await_signal {WORK}"


def assert_unchanged(work, steps, **variables):
    traced = work.host(steps, **QUICK, **variables)
    assert traced.stdout == work.host(steps, **UNTRACED).stdout
    return traced.stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "records in"),
        ({"GTRACE_OUTPUT": "/dev/full"}, "No space left on device"),
        ({"GTRACE_OUTPUT": "/proc/version/trace.gtrace"}, "Not a directory"),
        ({"GTRACE_OUTPUT": "/proc/missing/x", "GTRACE_KEEP_LAST": 2}, "No such file"),
        ({"GTRACE_OUTPUT": "/sys/trace.gtrace"}, "cannot write /sys/trace.gtrace"),
        ({"GTRACE_OUTPUT": "x" * 5000}, "gtrace: cannot write"),
        ({"SIM_VERSION": 17}, "older than CUDA 12.0"),
        ({"SIM_OTHER_TOOL": 1}, "another profiler"),
        ({"SIM_REFUSE_ALL": 1}, "CUPTI refuses to record concurrent_kernel"),
        ({"GTRACE_LIBCUPTI": "libm.so.6"}, "not a libcupti"),
        ({"GTRACE_LIBCUPTI": "/missing.so"}, "cannot load GTRACE_LIBCUPTI"),
    ],
)
def test_output_status_errno_signals_and_descriptors_are_unchanged(work, variables, message):
    assert message in assert_unchanged(work, STORY, **variables)


def test_an_io_error_ends_the_file_and_the_rest_is_counted(work, unsanitized):
    stderr = assert_unchanged(work, STORY, LD_PRELOAD=FAULTS, FAULT_WRITE=8)
    assert "Input/output error" in stderr and "lost; the trace is not complete" in stderr
    assert work.info(status=3)["records"] > 0


def test_a_file_size_limit_raises_no_signal(work):
    stderr = assert_unchanged(work, f"limit_files=1000 {STORY}", SIM_LEDGER=None)
    assert "File too large" in stderr and work.trace.stat().st_size == 1000


def test_a_closed_pipe_raises_no_signal(work):
    reader, writer = os.pipe()
    popen = {"stdin": subprocess.PIPE, "pass_fds": [writer]}
    settings = INJECTED | QUICK | {"GTRACE_OUTPUT": f"/dev/fd/{writer}"}
    with work.start(HOST, "ranges=9", "await_input", "ranges=9", popen=popen, **settings) as host:
        os.close(writer)
        assert os.read(reader, 1)
        os.close(reader)
        assert "Broken pipe" in host.communicate()[1]
    assert host.returncode == HOST_STATUS


@pytest.mark.parametrize("state", ["closed", "full"])
def test_a_stderr_that_nobody_reads_neither_kills_nor_holds_the_program(work, state):
    reader, writer = os.pipe2(os.O_NONBLOCK)
    os.write(writer, bytes(1 << 22))
    os.set_blocking(writer, True)
    with open(reader) as unread, open(writer) as stderr:
        if state == "closed":
            unread.close()
        work.host("ranges=1", popen={"stderr": stderr}, timeout=30)
    assert work.info()["records"] == 1


def test_a_program_that_closes_every_descriptor_and_changes_folder(work):
    (work.folder / "elsewhere").mkdir()
    assert_unchanged(work, f"{STORY} close_files chdir=elsewhere {WORK}")
    assert work.traces() == ["trace.gtrace"]
    assert work.info()["kinds"]["concurrent_kernel"] == 900


def test_nothing_is_printed_to_a_file_that_took_descriptor_2(work):
    work.host("ranges=1 reuse_stderr=results.txt ranges=1")
    assert (work.folder / "results.txt").read_text() == "" and work.info()["records"] == 2


def test_preloaded_that_holds_from_the_programs_start(work, unsanitized):
    work.host("reuse_stderr=results.txt ranges=1", LD_PRELOAD=LIBRARY)
    assert (work.folder / "results.txt").read_text() == "" and work.info()["records"] == 1


def test_opening_files_never_takes_the_descriptor_that_the_program_expects(work, unsanitized):
    kernel = tuple(int(number) for number in os.uname().release.split(".")[:2])
    if kernel < (5, 9):
        pytest.skip("needs close_range")
    settings = {"GTRACE_ROTATE_TIME": "1ns", "GTRACE_BUFFER_SIZE": "16K", "GTRACE_KEEP_LAST": 2}
    ran = work.host("ranges=1 expect_lowest=200000", **settings)
    assert ran.stdout == "0 surprises\n" and work.traces()[0] > "trace.part000500"


def test_a_pending_dlerror_survives(work):
    steps = f"init ranges=1 fail_dlopen {WORK}"
    assert_unchanged(work, steps)
    assert "/no/such/library" in work.host(steps).stdout


@pytest.mark.parametrize("failures", [1, 10**9])
def test_any_allocation_may_fail(work, unsanitized, failures):
    """Requests for memory or a thread fail in turn, alone or with all that follow."""
    steps = "init ranges=100 launch=100 say=done"
    settings = {"LD_PRELOAD": FAULTS, "FAULT_COUNT": failures, "GTRACE_LOG": "warning"}
    whole = {"range": 100, "concurrent_kernel": 100, "driver": 103}
    whole |= {"device": 1, "context": 1, "stream": 1}
    # Start-up in full; then a thousand or so that each copy a call's name; then the encoder's.
    first = 0
    while True:
        first += 1 if first < 40 else 97 if first < 1000 else 7
        work.trace.unlink(missing_ok=True)
        ran = work.host(steps, FAULT_ALLOCATION=first, timeout=60, **settings)
        assert ran.stdout.startswith("done\n")
        if not ran.stderr:
            assert work.info()["kinds"] == whole, first
        if "fault" not in ran.stdout:
            break
    assert first > 100


@pytest.mark.parametrize(
    ("hangs", "messages"),
    [
        (["cupti"], ["last flush hangs"]),
        (["cupti", "disk"], ["last flush hangs", "gave up waiting for the disk"]),
    ],
)
def test_exit_is_bounded_when_cupti_or_the_disk_hangs(work, hangs, messages):
    if "disk" in hangs:
        os.mkfifo(work.trace)
    # A sanitizer allows no preloading, so there the wait is real and not timed.
    stepped = clock.stepped(step_ms=50) if harness.SANITIZER == "none" else {}
    stderr = work.host("init ranges=5 launch=5", SIM_FLUSH_HANGS=1, timeout=60, **stepped).stderr
    assert all(message in stderr for message in messages)
    assert not stepped or 1000 < clock.cost_of_exit(work).waited_ms <= 5000
    if "disk" not in hangs:
        assert work.info(status=3)["kinds"]["range"] == 5


def test_exit_is_as_quick_after_50_million_records_as_after_10_000(work, unsanitized):
    costs = []
    for count in (10_000, 50_000_000):
        options = ["--records", count, "--linger", 1]
        work.capture(workloads.training(), *options, SIM_CALM=1, **clock.stepped(step_ms=1))
        costs.append(clock.cost_of_exit(work))
    few, many = costs
    assert work.info("trace.2.gtrace")["records"] == 50_000_000
    assert many.waited_ms + many.cpu_ms < 100
    # Up to a chunk is left to pack; a nanosecond for each record would make 50 ms.
    assert many.waited_ms + many.cpu_ms < few.waited_ms + few.cpu_ms + 25


def test_a_buffer_that_cupti_completes_after_exit(work):
    ran = work.host("init launch=200", SIM_COMPLETE_AFTER_EXIT=1)
    assert ran.stdout == "completed a buffer late\n" and "CUPTI kept 1 buffers" in ran.stderr
    assert not work.info(status=3)["complete"]


def test_a_second_profiler_takes_cupti_over(work):
    ran = work.host("init launch=200", SIM_TAKEN_OVER_AFTER_BUFFERS=2)
    assert "another profiler" in ran.stderr and not work.info(status=3)["complete"]


def test_launches_without_kernels_are_diagnosed(work):
    calls = [r for r in workloads.training(steps=1, launches=20) if r["kind"] == "runtime"]
    assert "kernel launches but no kernels" in work.capture(calls).stderr
    assert "no kernels" not in work.capture(calls, GTRACE_KINDS="runtime").stderr


def test_exit_while_threads_still_launch(work):
    work.host("init ranges=1 launch_on_threads=4 sleep_ms=100")
    info = work.start(harness.GTRACE, "info", "-f", "json", work.trace).communicate()[0]
    assert '"finished":true' in info.replace(" ", "")


def test_the_library_cannot_finalise_cupti_abort_or_handle_signals(work, unsanitized):
    assert b"cuptiFinalize" not in LIBRARY.read_bytes()
    used = work.run("nm", "-D", "--undefined-only", "--format=just-symbols", LIBRARY).stdout
    forbidden = {"dlclose", "abort", "sigaction", "signal", "stdout", "printf", "puts"}
    assert not forbidden & {name.split("@")[0] for name in used.split()}
    archives = [*LIBRARY.parent.glob("*.a"), *(harness.BUILD / "writer").glob("*.a")]
    uses = work.run(
        "nm", "-A", "-u", *archives, *LIBRARY.parent.glob("libgtinject.so.p/*.o")
    ).stdout
    (only_exit,) = [line for line in uses.splitlines() if line.endswith(" U exit")]
    assert "last_thread" in only_exit


@pytest.mark.parametrize("overflow", ["wait", "drop"])
def test_sixteen_threads_under_a_cupti_that_locks_and_aborts_on_null(work, overflow):
    records = workloads.training(steps=1, launches=100, threads=16)
    settings = {
        "GTRACE_MEMORY_CAP": "64K",
        "GTRACE_BUFFER_SIZE": "64K",
        "GTRACE_OVERFLOW": overflow,
    }
    options = ["--threads", "--records", 64_000]
    work.capture(
        records, *options, release=harness.RELEASES[0], SIM_DROP_EVERY=100, **settings, **QUICK
    )
    info = work.info(status=3)
    assert info["records"] + info["lost"] == work.ledger()["emitted"] == 64_000
    assert info["losses"]["source"] == 640 and (overflow == "drop" or info["lost"] == 640)


@pytest.mark.parametrize("release", [harness.RELEASES[0], harness.RELEASES[-1]])
def test_each_pointer_of_each_kind_may_be_null(work, release):
    """Strings in turn; other pointers are null in all of these records."""
    records = []
    for kind, declaration in headers_of(release)[1].items():
        strings = [name for name, declared in declaration.members.items() if "char" in declared]
        for null in [*strings, None] if kind != "kernel" else []:
            records.append({"kind": kind} | {s: None if s == null else "text" for s in strings})
    for record, decoded in round_trip(work, records, release):
        assert any(script.expected(record).items() <= d.items() for d in decoded), record
