"""AMD GPUs, on the stand-in rocprofiler-sdk."""

import json
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from support import harness, rocm
from support.harness import GTRACE, LIBRARY
from support.rocm import BOOT, CPU, GPU_0, GPU_1, START, dispatch, line, play

FAULTS = f"{harness.BUILD}/tests/e2e/libfaults.so:{LIBRARY}"
EVERYTHING = [
    line("call", 1, "hipMalloc"),
    line("allocate", 1, 1, GPU_1, 0x7000, 4096, stream=2),
    line("call", 2, "hipGetLastError"),
    line("call", 3, "hipMemcpyAsync", stream=2),
    line("copy", 3, CPU, GPU_1, 4096, stream=2),
    line("copy", 4, GPU_0, GPU_1, 100, stream=5),
    line("copy", 5, GPU_1, CPU, 8),
    "push step",
    line("call", 6, "hipLaunchKernel", stream=2, thread=77),
    dispatch(6, agent=GPU_1, block=(64, 2, 1), items=(130, 8, 3), stream=2, thread=77),
    "pop",
    line("allocate", 7, 3, 0, 0x7000, 0),
]


def pick(records, *keys):
    return [tuple(record[key] for key in keys) for record in records]


def ids(work, trace=None, status=0):
    kernels = work.decode("--kind", "kernel", trace=trace, status=status)
    return sorted(kernel["correlation_id"] for kernel in kernels)


@pytest.mark.parametrize("release", rocm.VERSIONS)
def test_every_kind_in_every_release(work, release):
    has_streams = release >= "7.0"
    no_agent = 0 if release >= "7.2" else 2**64 - 1
    lines = [*START, *EVERYTHING[:-1], line("allocate", 7, 3, no_agent, 0x7000, 0)]
    play(work, lines, release, GTRACE_KINDS="default,memory2")
    [kernel] = work.decode("--kind", "kernel")
    assert kernel.pop("end") - kernel.pop("start") == 500
    assert kernel == {
        **{"kind": "concurrent_kernel", "name": "_Z4gemmPf", "demangled": "gemm(float*)"},
        **{"device_id": 1, "stream_id": 2 if has_streams else 3, "queue_id": 3},
        **{"correlation_id": 6, "dispatch_id": 6, "thread_id": 77},
        **{"grid_x": 3, "grid_y": 4, "grid_z": 3, "block_x": 64, "block_y": 2, "block_z": 1},
        **{"shortfall_x": 62, "shortfall_y": 0, "shortfall_z": 0},
        **{"registers_per_thread": 24, "accumulator_registers": 4, "scalar_registers": 32},
        **{"static_shared_memory": 2048, "local_memory_per_thread": 16},
    }
    copies = sorted(work.decode("--kind", "memcpy"), key=lambda copy: copy["start"])
    assert pick(copies, "kind", "copy_kind", "device_id", "bytes", "stream_id") == [
        ("memcpy", "htod", 1, 4096, 2 * has_streams),
        ("memcpy2", "ptop", 0, 100, 5 * has_streams),
        ("memcpy", "dtoh", 1, 8, 0),
    ]
    assert pick(copies[1:2], "src_device_id", "dst_device_id") == [(0, 1)]
    calls = work.decode("--kind", "runtime")
    assert pick(calls, "name", "correlation_id") == [
        ("hipMalloc", 1),
        ("hipMemcpyAsync", 3),
        ("hipLaunchKernel", 6),
    ]
    assert calls[2]["thread_id"] == 77 and calls[2]["end"] - calls[0]["start"] == 5500
    memory = [record for record in work.decode() if record["kind"] == "memory2"]
    wanted = [("allocation", "device", 1, 4096, 2 * has_streams), ("release", "unknown", 0, 0, 0)]
    keys = ("memory_operation_type", "memory_kind", "device_id", "bytes", "stream_id")
    assert pick(memory, *keys) == (wanted if release >= "6.4" else [])
    assert {record["address"] for record in memory} <= {0x7000}
    keys = ("id", "name", "architecture", "gpu_id", "num_multiprocessors", "global_memory_size")
    assert pick(work.decode("--kind", "device"), *keys) == [
        (number, "AMD Instinct MI350X", "gfx950", gpu_id, 256, 309220868096)
        for number, gpu_id in enumerate(rocm.GPU_IDS)
    ]
    assert pick(work.annotations("range"), "name") == [("step",)]
    info = work.info()
    assert info["complete"] and "librocprofiler-sdk" in info["metadata"]["rocprofiler_path"]


def test_times_land_on_the_clock_of_ranges(work):
    with rocm.running(work) as program:
        program.do(*START, "push step")
        now = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        program.do(line("call", 1, "hipLaunchKernel", start=now), dispatch(1, start=now), "pop")
    [step], [kernel] = work.annotations("range"), work.decode("--kind", "kernel")
    assert step["start"] < kernel["start"] < step["end"]
    assert (
        "gemm" in work.run(GTRACE, "report", "-r", "kernels", "--range", "step", work.trace).stdout
    )


def test_the_tools_need_nothing_of_their_own(work):
    play(work, START + EVERYTHING, GTRACE_KINDS="default,memory2")
    text = work.run(GTRACE, "report", "-r", "summary", work.trace).stdout
    assert all(word in text for word in ("gemm", "Host-to-Device", "hipLaunchKernel", "MI350X"))
    work.run(GTRACE, "export", "-o", "out.sqlite", work.trace)
    database = sqlite3.connect(work.folder / "out.sqlite")
    assert database.execute("select device_id, grid_x from kernels").fetchall() == [(1, 3)]
    database.close()
    work.run(GTRACE, "export", "-o", "out.json", work.trace)
    events = json.loads((work.folder / "out.json").read_text())["traceEvents"]
    assert {"kernel", "gpu_memcpy", "cuda_runtime"} <= {event.get("cat") for event in events}
    assert "gemm" in work.run(GTRACE, "report", "-f", "html", work.trace).stdout


def test_the_gate_finds_a_slower_kernel(work):
    for name, lasts in (("old", 10**6), ("new", 2 * 10**6)):
        kernels = [dispatch(i, start=BOOT + i * 3 * 10**6, lasts=lasts + i) for i in range(200)]
        play(work, START + kernels, GTRACE_OUTPUT=f"{name}.gtrace")
    assert "gemm" in work.run(GTRACE, "diff", "old.gtrace", "new.gtrace", status=1).stdout


def test_published_dispatches_come_back_exactly(work, real_data):
    process = rocm.published()
    play(work, rocm.script_of(process))
    given = process["buffer_records"]["kernel_dispatch"]
    kernels = work.decode("--kind", "kernel")
    assert len(kernels) == len(given) == 43_915
    symbols = {symbol["kernel_id"]: symbol for symbol in process["kernel_symbols"]}
    gpus = {agent["id"]["handle"]: agent["gpu_index"] for agent in process["agents"]}
    offset = kernels[0]["start"] - given[0]["start_timestamp"]
    for kernel, record in zip(kernels, given, strict=True):
        info = record["dispatch_info"]
        symbol = symbols[info["kernel_id"]]
        wanted = {
            "name": symbol["kernel_name"].removesuffix(".kd"),
            "registers_per_thread": symbol["arch_vgpr_count"],
            "start": record["start_timestamp"] + offset,
            "end": record["end_timestamp"] + offset,
            "thread_id": record["thread_id"],
            "correlation_id": record["correlation_id"]["internal"],
            "stream_id": record["stream_id"]["handle"],
            "device_id": gpus[info["agent_id"]["handle"]],
            "queue_id": info["queue_id"]["handle"],
            "dispatch_id": info["dispatch_id"],
            "static_shared_memory": info["group_segment_size"],
            "local_memory_per_thread": info["private_segment_size"],
        }
        assert wanted.items() <= kernel.items()
        for axis in "xyz":
            block = kernel[f"block_{axis}"]
            items = kernel[f"grid_{axis}"] * block - kernel[f"shortfall_{axis}"]
            assert (block, items) == (info["workgroup_size"][axis], info["grid_size"][axis])
    work.run(GTRACE, "import", "-o", "imported.gtrace", rocm.published_path())
    captured, imported = (
        work.run(GTRACE, "report", "-f", "csv", "-r", "kernels", trace).stdout
        for trace in (work.trace, "imported.gtrace")
    )
    assert captured == imported and captured.count("\n") > 50


def test_roctx_is_paired_like_nvtx(work):
    calls = ["name loader", "start 1 epoch", "push outer", "start 2 fetch", "push inner", "pop"]
    calls += ["stop 1", "mark here", "pop", "pop", "stop 9", "push unended"]
    play(work, START + calls)
    ranges = {record["name"]: record for record in work.annotations("range")}
    assert {name: (found["style"], bool(found["end"])) for name, found in ranges.items()} == {
        "epoch": ("start_end", True),
        "fetch": ("start_end", False),
        "outer": ("push_pop", True),
        "inner": ("push_pop", True),
        "unended": ("push_pop", False),
    }
    assert ranges["inner"]["end"] <= ranges["epoch"]["end"] <= ranges["outer"]["end"]
    named = pick(work.decode("--kind", "mark,thread_name"), "kind", "name")
    assert sorted(named) == [("mark", "here"), ("thread_name", "loader")]


@pytest.mark.parametrize(
    ("variables", "kinds"),
    [
        ({"GTRACE_KINDS": "concurrent_kernel"}, {"concurrent_kernel"}),
        ({"GTRACE_KINDS": "memcpy2,memory2"}, {"memcpy2", "memory2"}),
        ({"GTRACE_KINDS": "nvtx,runtime"}, {"range", "runtime"}),
        ({"GTRACE_KINDS": "device"}, {"device"}),
        ({"GTRACE_KINDS": "memcpy,runtime", "GTRACE_API": "-all"}, {"memcpy"}),
    ],
)
def test_kinds_are_chosen(work, variables, kinds):
    play(work, START + EVERYTHING, **variables)
    assert {record["kind"] for record in work.decode()} - {"clock", "range_open"} == kinds


def test_calls_are_chosen(work):
    ran = play(work, START + EVERYTHING, GTRACE_API="hipGet*,hipmalloc,hipNothing")
    assert "no HIP call is named 'hipNothing'" in ran.stderr
    assert pick(work.decode("--kind", "runtime"), "name") == [("hipMalloc",), ("hipGetLastError",)]


def test_launches_get_stacks(work):
    play(work, START + EVERYTHING, GTRACE_STACKS=1, GTRACE_API="all")
    stacks = work.decode("--kind", "launch_stack")
    assert sorted(stack["correlation_id"] for stack in stacks) == [1, 3, 4, 5, 6]


def test_a_kernel_keeps_its_name_when_unloaded(work):
    play(work, [*START, dispatch(1), "unload 1", dispatch(2, kernel=99)])
    assert pick(work.decode("--kind", "kernel"), "name") == [("_Z4gemmPf",), (None,)]


def test_an_unloaded_kernel_is_forgotten_in_time(work):
    with rocm.running(work, GTRACE_FLUSH_PERIOD="10ms") as program:
        program.do(*START, "unload 1", "unload 1")

        def has_no_name():
            program.do(dispatch(1))
            return any("grid_x" in record and record["name"] is None for record in work.peek())

        harness.wait_until(has_no_name)


@pytest.mark.parametrize(
    ("variables", "opens", "closes"),
    [
        ({"GTRACE_RANGE": "step"}, "push step", "pop"),
        ({"GTRACE_RANGE": "step"}, "start 4 step", "stop 4"),
        ({"GTRACE_PROFILER_API": 1}, "resume", "pause"),
    ],
)
def test_roctx_opens_windows(work, variables, opens, closes):
    lines = [dispatch(1), opens, dispatch(2), closes, dispatch(3), opens, dispatch(4), closes]
    play(work, [*START, *lines, dispatch(5)], GTRACE_WINDOWS=2, **variables)
    assert [ids(work, trace) for trace in work.traces()] == [[4], [2]]
    assert all(len(work.decode("--kind", "device", trace=trace)) == 2 for trace in work.traces())


def test_a_window_waits_for_its_work(work):
    with rocm.running(work, GTRACE_PROFILER_API=1) as program:
        program.do(*START, "resume", "hold", dispatch(1), "pause", dispatch(2), "release")
    assert ids(work) == [1] and work.info()["complete"]


def test_work_that_outlasts_its_window_is_counted_and_kept_out_of_the_next(work):
    lines = ["resume", dispatch(1), "hold", dispatch(2), "pause", "resume", "release", dispatch(3)]
    ran = play(work, START + lines, GTRACE_PROFILER_API=1)
    assert "1 kernels or copies are missing" in ran.stderr
    assert ids(work, status=3) == [1] and work.info(status=3)["lost"] == 1
    assert ids(work, "trace.2.gtrace") == [3]


def test_start_and_stop_commands(work):
    with rocm.running(work, GTRACE_ARMED=1) as program:
        program.do(*START, dispatch(1))
        work.run(GTRACE, "start", program.process.pid)
        program.do(dispatch(2))
        work.run(GTRACE, "stop", program.process.pid)
        program.do(dispatch(3))
    assert ids(work) == [2]


def test_rotated_parts_stand_alone(work):
    with rocm.running(work, GTRACE_ROTATE_TIME="1s", GTRACE_FLUSH_PERIOD="20ms") as program:
        program.do(*START)
        for count in range(1, 10_000):
            program.do(dispatch(count))
            time.sleep(0.02)
            if len(work.traces()) > 1:
                break
    found = []
    for part in work.traces():
        kernels = work.decode("--kind", "kernel", trace=part)
        assert {kernel["name"] for kernel in kernels} == {"_Z4gemmPf"}
        assert len(work.decode("--kind", "device", trace=part)) == 2
        found += [kernel["correlation_id"] for kernel in kernels]
    assert found == list(range(1, count + 1))


def test_a_kill_leaves_what_was_flushed(work):
    options = {"stdin": subprocess.PIPE}
    with work.start(rocm.PLAYER, popen=options, GTRACE_FLUSH_PERIOD="20ms", **rocm.AS_TOOL) as app:
        print(*START, "push hung", dispatch(1), dispatch(2), sep="\n", file=app.stdin, flush=True)
        seen = {1, 2, "hung"}
        harness.wait_until(
            lambda: seen <= {r.get("correlation_id", r.get("name")) for r in work.peek()}
        )
        app.kill()
    assert app.returncode == -signal.SIGKILL and not work.info(status=3)["complete"]
    assert ids(work, status=3) == [1, 2]


@pytest.mark.parametrize(
    "parent", [[], ["slow", line("call", 1, "hipFree"), "await"]], ids=["idle", "flushing"]
)
def test_a_forked_child_has_a_trace_of_its_own(work, parent):
    rocm.write(work, ["load 2 8 in_child.kd", dispatch(2, kernel=2)], "child.txt")
    rocm.write(work, [], "idle.txt")
    lines = [*START[:-1], *parent, "fork idle.txt", "fork child.txt", START[-1], dispatch(3)]
    play(work, lines, GTRACE_OUTPUT="%p.gtrace", GTRACE_FLUSH_PERIOD="10ms", **rocm.MAY_FORK)
    assert sorted(ids(work, trace) for trace in work.traces()) == [[2], [3]]


def test_a_child_forked_while_the_sdk_delivers_can_still_call_hip(work):
    rocm.write(work, [line("call", 500, "hipFree")], "child.txt")
    lines = [*START, "slow", *map(dispatch, range(1, 101)), "await", "fork child.txt"]
    variables = {"GTRACE_BUFFER_SIZE": "16K", "GTRACE_FLUSH_PERIOD": "1000s"} | rocm.MAY_FORK
    play(work, [*lines, dispatch(101)], GTRACE_OUTPUT="%p.gtrace", **variables)
    assert [ids(work, trace) for trace in work.traces()] == [list(range(1, 102))]


def launches_by_stream(work, trace):
    """Checks what the player's `threads 5000` left in a file, and returns its correlation ids."""
    found = {stream: [] for stream in range(1, 5)}
    for kernel in work.decode("--kind", "kernel", trace=trace):
        assert kernel["name"] == f"kernel{kernel['stream_id']}"
        found[kernel["stream_id"]].append(kernel["correlation_id"] - 5000 * kernel["stream_id"])
    return found


def test_threads_start_and_launch_at_once(work):
    play(work, [*START[:-1], "threads 5000", "join"], GTRACE_FLUSH_PERIOD="10ms")
    wanted = {stream: list(range(1, 5001)) for stream in range(1, 5)}
    assert launches_by_stream(work, work.trace) == wanted
    assert work.info()["kinds"]["runtime"] == 20_000


def test_the_sdk_s_thread_takes_none_of_the_program_s_signals(work):
    def blocks_term(task):
        mask = (task / "status").read_text().partition("SigBlk:")[2].split()[0]
        return bool(int(mask, 16) >> (signal.SIGTERM - 1) & 1)

    with rocm.running(work) as program:
        program.do(*START[:-1])
        tasks = list(Path(f"/proc/{program.process.pid}/task").iterdir())
        # A thread has every signal blocked until it first runs.
        harness.wait_until(lambda: all("(sleeping)" in (t / "status").read_text() for t in tasks))
        takers = [int(task.name) for task in tasks if not blocks_term(task)]
    assert len(tasks) > 1 and takers == [program.process.pid]


def test_the_sdk_s_buffer_stays_small(work, unsanitized):
    with rocm.running(work, GTRACE_BUFFER_SIZE="4M") as program:
        program.do(*START[:-1])
        status = Path(f"/proc/{program.process.pid}/status").read_text()
    assert int(status.partition("RssAnon:")[2].split()[0]) < 12 * 1024


WAYS_IN = {
    "record": [GTRACE, "record", "./hip-program"],
    "not preloaded": [GTRACE, "record", "--no-preload", "./hip-program"],
    "preloaded": ["env", f"LD_PRELOAD={LIBRARY}", "./hip-program"],
    "opened": ["./hip-program", LIBRARY],
}


def run_hip_program(work, way, **variables):
    shutil.copy(rocm.HIP_PROGRAM, work.folder)
    return work.run(*WAYS_IN[way], **({"LD_LIBRARY_PATH": None} | rocm.MAY_PRELOAD | variables))


@pytest.mark.parametrize("way", WAYS_IN)
def test_hip_without_the_sdk_runs_untraced(work, way):
    ran = run_hip_program(work, way)
    assert ran.stdout == "2 tables were refused\n" and not work.traces()
    assert ran.stderr.count("cannot load librocprofiler-sdk.so") == 1


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("place", ["beside", "on the path", "named"])
def test_hip_gets_the_sdk(work, way, place):
    sdk = harness.SIM / "librocprofiler-sdk.so.1"
    variables = {
        "on the path": {"LD_LIBRARY_PATH": harness.SIM},
        "named": {"ROCPROFILER_REGISTER_LIBRARY": sdk},
    }
    if place == "beside":
        (work.folder / sdk.name).symlink_to(sdk)
    ran = run_hip_program(work, way, **variables.get(place, {}))
    assert ran.stdout == "0 tables were refused\n" and ids(work) == [1]


def test_a_full_disk_leaves_the_program_running(work, unsanitized):
    lines = [*START, *(dispatch(number) for number in range(1, 100)), "repeat 2000"]
    assert "No space left on device" in play(work, lines, GTRACE_OUTPUT="/dev/full").stderr
    ran = play(work, lines, LD_PRELOAD=FAULTS, FAULT_WRITE=4)
    assert "records are lost from here on" in ran.stderr
    assert not work.info(status=3)["complete"]


def test_memory_may_run_out_anywhere(work, unsanitized):
    for number in range(1, 500, 2):
        work.trace.unlink(missing_ok=True)
        variables = {"LD_PRELOAD": FAULTS, "FAULT_ALLOCATION": number, "FAULT_COUNT": 2}
        ran = play(work, START + EVERYTHING, GTRACE_LOG="warning", **variables)
        assert ran.stderr or ids(work) == [6], number
        if "fault" not in ran.stdout:
            break
    assert 10 < number < 490


@pytest.mark.parametrize("start", ["init", "init late"])
def test_exit_hands_over_the_rest(work, start):
    play(work, [*rocm.AGENTS, start, dispatch(1)], LD_PRELOAD=LIBRARY, GTRACE_FLUSH_PERIOD="1000s")
    assert ids(work) == [1]


def test_exit_takes_the_work_that_the_sdk_waits_for(work):
    play(work, [*START, "hold", dispatch(1), dispatch(2)])
    assert ids(work) == [1, 2]


def test_leaving_without_exit_handlers(work):
    play(work, [*START, dispatch(1), "_exit"], LD_PRELOAD=LIBRARY, GTRACE_FLUSH_PERIOD="1000s")
    assert ids(work) == [1]


def test_a_process_that_only_loads_hip_starts_nothing(work):
    with rocm.running(work) as program:
        program.do(*START[:-1])
        tasks = Path(f"/proc/{program.process.pid}/task").iterdir()
        assert not any("gtrace" in (task / "comm").read_text() for task in tasks)
    assert not work.traces()


def test_a_short_record_is_counted(work):
    play(work, [*START, "cut 120", dispatch(1), dispatch(2)])
    assert ids(work, status=3) == [2] and work.info(status=3)["lost"] == 1


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"SIM_ROCM": 300}, "rocprofiler-sdk 0.3.0 is not supported"),
        ({"SIM_ROCM": 20000}, "rocprofiler-sdk 2.0.0 is not supported"),
        ({"SIM_ROCM_REFUSE": "create_buffer"}, "cannot make a buffer"),
        ({"SIM_ROCM_REFUSE": "configure_buffer_tracing_service"}, "cannot record kernels"),
        ({"SIM_ROCM_REFUSE": "start_context"}, "cannot start"),
    ],
)
def test_a_refusal_is_one_line(work, variables, message):
    ran = work.run(rocm.PLAYER, rocm.write(work, START + EVERYTHING), **rocm.AS_TOOL, **variables)
    assert message in ran.stderr and ran.stderr.count("\n") == 1 and not work.traces()


@pytest.mark.parametrize("others", ["{0}", "{0}:", "{0}:{1}", "{1}:{0}:"])
@pytest.mark.parametrize("preloads", [False, True])
def test_other_tools_are_kept(work, others, preloads):
    script = rocm.write(work, [*START, dispatch(1)])
    variables = {"ROCP_TOOL_LIBRARIES": others.format(rocm.OTHER_TOOL, LIBRARY)} | rocm.MAY_PRELOAD
    if preloads:
        ran = work.run(rocm.PLAYER, script, LD_PRELOAD=LIBRARY, **variables)
    else:
        ran = work.run(GTRACE, "record", "--no-preload", rocm.PLAYER, script, **variables)
    assert ran.stdout == "the other tool was asked\n" and ids(work) == [1]


def test_the_list_of_tools_is_offered_once(work, unsanitized):
    command = ["env", "env", "printenv", "ROCP_TOOL_LIBRARIES"]
    assert work.run(*command, LD_PRELOAD=LIBRARY).stdout == f"{LIBRARY}\n"
    ran = work.run(*command, LD_PRELOAD=LIBRARY, ROCP_TOOL_LIBRARIES="a.so")
    assert ran.stdout == f"a.so:{LIBRARY}:\n"


@pytest.mark.parametrize(
    ("variables", "state", "found"),
    [
        ({}, "ok", "librocprofiler-sdk.so, version 1.0.0"),
        ({"SIM_ROCM": 300}, "problem", "version 0.3.0: not supported"),
        ({"SIM_KFD": None}, "untested", "no AMD GPU, as there is no /dev/kfd"),
        ({"ROCM_PATH": "nowhere"}, "problem", "no rocprofiler-sdk"),
    ],
)
def test_doctor_says_what_there_is_of_rocm(work, variables, state, found):
    (work.folder / "lib").symlink_to(harness.SIM)
    machine = {"LD_PRELOAD": rocm.KFD, "SIM_KFD": ".", "ROCM_PATH": ".", "LD_LIBRARY_PATH": None}
    machine |= rocm.MAY_PRELOAD
    ran = work.run(GTRACE, "doctor", "-f", "json", status=state != "ok", **(machine | variables))
    finding = json.loads(ran.stdout)["rocm"]
    assert finding["state"] == state and found in finding["found"]


def test_a_path_with_a_colon_is_not_listed(work):
    (work.folder / "a:b").mkdir()
    for path in (GTRACE, LIBRARY):
        shutil.copy(path, work.folder / "a:b")
    printed = work.run("a:b/gtrace", "record", "env").stdout
    assert "a:b/libgtinject.so" in printed and "ROCP_TOOL_LIBRARIES" not in printed
