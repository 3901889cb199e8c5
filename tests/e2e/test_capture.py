"""libgtinject.so inside a program, on the simulator."""

import json
import re
import signal
import time

import pytest
from support import harness, script, workloads
from support.harness import GTRACE, LIBRARY, SAMPLE

SMALL = workloads.training(steps=1, launches=100)
HOUR = 3600 * 10**9


def activity(records):
    return [r for r in records if r["kind"] not in ("loss", "stall", "warning")]


def test_the_two_commands(work):
    ran = work.run(
        SAMPLE,
        CUDA_INJECTION64_PATH="libgtinject.so",
        LD_LIBRARY_PATH=f"{harness.SIM}:{LIBRARY.parent}",
    )
    assert ran.stdout == "sample: ran 1000 steps on gtrace simulator\n"
    assert re.fullmatch(r"gtrace: .*/trace\.gtrace: 4,036 records in [\d.]+ KiB\n", ran.stderr)
    text = work.run(harness.GTDECODE, "trace.gtrace").stdout
    assert text.count("sample::scale(float*, float)  grid=4096x1x1") == 1000


def test_preloading_is_enough(work, unsanitized):
    work.run(SAMPLE, LD_PRELOAD=LIBRARY)
    assert work.info()["kinds"]["concurrent_kernel"] == 2000


def test_preloading_costs_a_program_without_gpu_no_file_and_no_thread(work, unsanitized):
    ran = work.run("cat", "/proc/self/status", LD_PRELOAD=LIBRARY)
    assert "\nThreads:\t1\n" in ran.stdout
    assert (ran.stderr, list(work.folder.iterdir())) == ("", [])
    assert "libgtinject" in work.run("cat", "/proc/self/maps", LD_PRELOAD=LIBRARY).stdout


def test_the_library_needs_only_libc_and_exports_only_entry_points(work, unsanitized):
    dynamic = work.run("readelf", "--dynamic", LIBRARY).stdout
    needed = set(re.findall(r"NEEDED.*\[(\w+)", dynamic))
    assert "libc" in needed and needed <= {"libc", "libdl", "libpthread"}
    assert "NODELETE" in dynamic
    exported = work.run("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout
    ways_in = "InitializeInjection InitializeInjectionNvtx2 acc_register_library ompt_start_tool"
    ways_in += " rocprofiler_configure rocprofiler_set_api_table"
    ways_in += " InitializeInjectionNvtxExtension"
    ways_out = "_Exit _exit daemon execl execle execlp execv execve execvp execvpe fexecve"
    assert set(exported.split()) == {*ways_in.split(), *ways_out.split()}


def test_a_process_that_only_initialises_cuda_takes_no_name(work):
    ran = work.capture([], SIM_NO_DEVICE=None)
    assert (work.ledger()["delivered"], ran.stderr, work.traces()) == ({"device": 1}, "", [])


def test_descriptions_are_written_when_nothing_else_was_asked_for(work):
    work.capture([], SIM_NO_DEVICE=None, GTRACE_KINDS="device")
    assert [r["name"] for r in work.decode()] == ["gtrace simulator"]


def test_a_warm_request_allocates_locks_and_calls_nothing(work, unsanitized):
    probe = harness.BUILD / "tests" / "e2e" / "probe-request"
    careless = work.run(probe, "careless", CUDA_INJECTION64_PATH=LIBRARY).stdout
    assert careless == "allocations=1 locks=1 system_calls=1 faults=1\n"
    ours = work.run(probe, CUDA_INJECTION64_PATH=LIBRARY).stdout
    assert ours == "allocations=0 locks=0 system_calls=0 faults=0\n"


def test_calls_carry_the_kernels_thread_ids(work):
    with work.start(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY) as process:
        process.communicate()
    assert {r["thread_id"] for r in work.decode("--kind", "driver")} == {process.pid}


def test_work_still_running_at_exit_is_waited_for(work):
    records = [r | {"runs_for": 100_000_000} if "gridId" in r else r for r in SMALL]
    work.capture(records)
    script.assert_same(work.decode(), records)


def test_work_that_never_ends_is_kept_and_counted(work):
    ran = work.capture([*SMALL[:-1], SMALL[-1] | {"runs_for": HOUR}], GTRACE_FLUSH_PERIOD="10ms")
    script.assert_same(work.decode(), [*SMALL[:-1], SMALL[-1] | {"start": 0, "end": 0}])
    assert "1 without valid times" in ran.stderr
    assert work.ledger()["forced_flushes"] == 1
    info = work.info()
    assert (info["untimed"], info["start"]) == (1, SMALL[0]["start"])


def test_a_device_reset_flushes(work):
    flushes = []
    for options in ([], ["--reset"]):
        work.capture(SMALL, *options, GTRACE_FLUSH_PERIOD="1h", SIM_CALM=1)
        flushes.append(work.ledger()["flushes"])
    assert flushes[1] == flushes[0] + 1


def wait_for_records(work, count):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with work.start(GTRACE, "info", "-f", "json", work.trace) as info:
            output = info.communicate()[0]
        if output and json.loads(output)["records"] >= count:
            return
        time.sleep(0.05)
    pytest.fail(f"{count} records never reached the file")


def start_player(work, records, *options):
    variables = {"CUDA_INJECTION64_PATH": LIBRARY, "SIM_NO_DEVICE": 1}
    return work.start(harness.player(), work.script(records), *options, **variables)


def test_the_timer_flushes_an_idle_program_so_a_kill_loses_nothing(work):
    with start_player(work, SMALL, "--linger", 120_000) as process:
        try:
            wait_for_records(work, len(SMALL))
        finally:
            process.send_signal(signal.SIGKILL)
    script.assert_same(work.decode(status=3), SMALL)


def test_records_arrive_although_a_kernel_is_always_in_flight(work):
    records = [r | {"runs_for": 300_000_000} if "gridId" in r else r for r in SMALL]
    # Without a limit on its records, one buffer would last the whole run, and never be finished.
    options = ["--rate", 50, "--records", 1900]
    with start_player(work, records, *options) as process:
        try:
            wait_for_records(work, 100)
        finally:
            process.kill()
    assert work.info(status=3)["records"] < 1900


def test_cuptis_own_drops_are_counted(work):
    ran = work.capture(SMALL, SIM_DROP_EVERY=10)
    info = work.info(status=3)
    assert (info["records"], info["lost"], info["losses"]) == (180, 20, {"source": 20})
    assert "180 records" in ran.stderr and "20 lost; the trace is not complete" in ran.stderr


def flood(work, **variables):
    """Plays ever-new names, which the writer cannot keep up with, under a tiny memory cap."""
    launch = next(r for r in SMALL if "gridId" in r)
    records = [launch | {"name": f"{hash((n, 1)):x}" * 8, "gridX": n} for n in range(40_000)]
    settings = {"GTRACE_MEMORY_CAP": "64K", "GTRACE_BUFFER_SIZE": "64K", "SIM_CALM": 1}
    work.capture(records, "--records", 200_000, **settings, **variables)


def test_at_the_memory_cap_the_program_waits_and_that_is_recorded(work):
    flood(work)
    info = work.info()
    assert (info["records"], info["lost"]) == (200_000, 0)
    assert info["stalls"] > 0 and info["stalled_ns"] > 0


def test_with_overflow_drop_every_lost_record_is_counted(work):
    flood(work, GTRACE_OVERFLOW="drop")
    info = work.info(status=3)
    assert info["records"] + info["lost"] == work.ledger()["emitted"] == 200_000
    assert info["losses"] == {"overflow": info["lost"]} and info["stalls"] == 0


def test_a_fatal_cupti_error_leaves_a_trace_that_is_not_called_complete(work):
    ran = work.capture(workloads.training(), SIM_FATAL_AFTER_BUFFERS=1, SIM_CALM=1)
    assert "simulated fault" in ran.stderr
    info = work.info(status=3)
    assert (info["finished"], info["complete"]) == (True, False)
    assert info["kinds"] == work.ledger()["delivered"]
    assert any("simulated fault" in warning for warning in info["warnings"])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SIM_INIT_ERROR": 39}, "another profiler or debugger is using it"),
        ({"SIM_INIT_ERROR": 15}, "no usable GPU"),
        ({"SIM_VERSION": 17}, "older than CUDA 12.0"),
    ],
)
def test_when_cupti_is_unusable_one_line_says_why(work, variables, cause):
    ran = work.run(SAMPLE, CUDA_INJECTION64_PATH=LIBRARY, **variables)
    assert cause in ran.stderr and ran.stderr.count("\n") == 1
    assert "ran 1000 steps" in ran.stdout and work.traces() == []


def test_a_refused_kind_is_named_and_the_others_run(work):
    ran = work.capture(SMALL, SIM_REFUSE_KIND=5)
    assert "CUPTI refuses to record runtime" in ran.stderr
    script.assert_same(activity(work.decode()), [r for r in SMALL if r["kind"] != "runtime"])


def test_a_newer_cupti_keeps_known_fields_and_the_rest_as_bytes(work):
    newest = harness.RELEASES[-1]
    ran = work.capture(SMALL, release=newest, SIM_VERSION=150000, SIM_KERNEL_EXTRA_BYTES=16)
    assert "150000" in ran.stderr
    extra = {"expect": {"unknown_bytes": "ee" * 16}}
    script.assert_same(activity(work.decode()), [r | extra if "gridId" in r else r for r in SMALL])
