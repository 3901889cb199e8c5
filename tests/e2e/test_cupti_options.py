"""CUPTI's options, muting, set-up calls and sharing. The simulator notes what it is asked."""

import sys

import pytest
from support import harness, script, workloads
from support.harness import LIBRARY, SAMPLE

OLDEST, NEWEST = harness.RELEASES[0], harness.RELEASES[-1]
SMALL = workloads.training(steps=1, launches=20)
CALLS = [
    ("runtime", "cudaGetDevice_v3020"),
    ("runtime", "cudaGetDeviceCount_v3020"),
    ("runtime", "cudaLaunchKernel_v7000"),
    ("driver", "cuCtxGetCurrent"),
    ("driver", "cuMemAlloc_v2"),
]
ALL_CALLS = {api.removesuffix("_v3020").removesuffix("_v7000") for _, api in CALLS}
USUAL_CALLS = ALL_CALLS - {"cudaGetDevice", "cuCtxGetCurrent"}

# Plays the part of an OpenACC or OpenMP runtime.
RUNTIME = """
import ctypes, sys
process = ctypes.CDLL(None)
process.acc_register_library(*map(ctypes.c_void_p, (0x10, 0x20, 0x30)))
initialize = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
process.ompt_start_tool.restype = ctypes.POINTER(initialize)
tool = process.ompt_start_tool(201611, b"runtime")
print(tool[0](None, 5, None) if tool else "none")
"""


def asked(work, release=harness.MAIN_RELEASE, **variables):
    """What CUPTI was asked while the sample ran, and our warnings."""
    path = work.folder / "calls"
    library = {"CUDA_INJECTION64_PATH": LIBRARY, "GTRACE_LIBCUPTI": harness.stand_in_cupti(release)}
    ran = work.run(SAMPLE, SIM_CALLS=path, GTRACE_LOG="warning", **library, **variables)
    assert work.info()["kinds"]["concurrent_kernel"] == 2000
    return path.read_text().splitlines(), ran.stderr.splitlines()


def options_in(calls):
    return [call for call in calls if not call.startswith("enable ")]


def test_our_declarations_agree_with_the_newest_headers(work):
    include = harness.DEPS / "cupti" / NEWEST / "include"
    source = harness.ROOT / "tests" / "e2e" / "check_api.c"
    work.run("cc", "-fsyntax-only", "-I", harness.ROOT, "-isystem", include, source)


def test_no_option_is_touched_by_default(work):
    calls, warnings = asked(work)
    assert (options_in(calls), warnings) == ([], []) and "enable graph_trace" not in calls


# The attributes' numbers are those of CUpti_ActivityAttribute.
@pytest.mark.parametrize("release", [harness.MAIN_RELEASE, NEWEST])
@pytest.mark.parametrize(
    ("variable", "value", "older", "shared"),
    [
        ("GTRACE_DEVICE_GRAPHS", 1, "DeviceGraph 1", "attribute 19 1"),
        ("GTRACE_LATENCY_TIMESTAMPS", 1, "LatencyTimestamps 1", "attribute 15 1"),
        ("GTRACE_LAUNCH_ATTRIBUTES", 1, "LaunchAttributes 1", "attribute 18 1"),
        ("GTRACE_SYNC_RECORDS", "all", "AllSyncRecords 1", "attribute 16 1"),
        ("GTRACE_SYNC_RECORDS", "completed", "AllSyncRecords 0", "attribute 16 0"),
        ("GTRACE_ALLOCATION_SOURCE", 1, "AllocationSource 1", "attribute 14 1"),
        ("GTRACE_EVENT_TIMESTAMPS", 1, "CudaEventDeviceTimestamps 1", "attribute 17 1"),
        ("GTRACE_HARDWARE_TRACE", 1, "HWTrace 1", None),
        ("GTRACE_DEVICE_BUFFER_SIZE", "8M", "attribute 0 8388608", None),
        ("GTRACE_CDP_BUFFER_SIZE", "1K", "attribute 1 1024", None),
        ("GTRACE_DEVICE_BUFFER_LIMIT", 500, "attribute 2 500", None),
        ("GTRACE_GRAPH_BUFFER_SIZE", "2K", "attribute 10 2048", None),
    ],
)
def test_options(work, release, variable, value, older, shared):
    calls, warnings = asked(work, release, **{variable: value})
    assert (options_in(calls), warnings) == (
        [shared if shared and release == NEWEST else older],
        [],
    )


@pytest.mark.parametrize("release", [harness.MAIN_RELEASE, NEWEST])
def test_whole_graphs(work, release):
    calls, warnings = asked(work, release, GTRACE_GRAPHS="graph")
    assert "enable graph_trace" in calls and (options_in(calls), warnings) == ([], [])


def test_a_process_wide_mode_yields_to_a_tool_that_came_first(work):
    _, (warning,) = asked(work, NEWEST, GTRACE_HARDWARE_TRACE=1, SIM_OTHER_TOOL=1)
    assert "refuses GTRACE_HARDWARE_TRACE" in warning
    assert work.info()["metadata"]["cupti_subscribers"] == "several"


def test_an_option_that_this_cupti_lacks_gets_one_line(work):
    _, (warning,) = asked(work, OLDEST, GTRACE_HARDWARE_TRACE=1)
    assert "GTRACE_HARDWARE_TRACE needs a newer CUPTI" in warning


def test_options_that_exclude_each_other_get_one_line(work):
    calls, (warning,) = asked(work, GTRACE_HARDWARE_TRACE=1, GTRACE_LATENCY_TIMESTAMPS=1)
    assert "exclude each other" in warning and options_in(calls) == ["HWTrace 1"]


@pytest.mark.parametrize(("missing", "granted"), [(0, 8), (1, 4), (5, 2)])
def test_unified_memory_counters_are_configured_and_then_enabled(work, missing, granted):
    kinds = "default,unified_memory_counter"
    calls, warnings = asked(work, GTRACE_KINDS=kinds, SIM_MISSING_COUNTERS=missing)
    assert (calls[-2:], warnings) == ([f"counters {granted}", "enable unified_memory_counter"], [])


def test_a_platform_without_unified_memory_counters(work):
    kinds = "default,unified_memory_counter"
    _, (warning,) = asked(work, GTRACE_KINDS=kinds, SIM_MISSING_COUNTERS=8)
    assert "refuses to record unified_memory_counter" in warning


def test_pc_sampling_is_configured_for_each_context(work):
    calls, _ = asked(
        work, OLDEST, GTRACE_KINDS="default,pc_sampling", GTRACE_PC_SAMPLING_PERIOD="high"
    )
    assert options_in(calls) == ["pc_sampling 4"]


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("default", []),
        ("openacc_launch", ["openacc 0x10 0x20 0x30"]),
        ("openmp", ["openmp 5"]),
        ("all,-openacc_data,-openacc_launch,-openacc_other", []),
        ("all", ["openacc 0x10 0x20 0x30", "openmp 5"]),
    ],
)
def test_the_openacc_and_openmp_hooks(work, unsanitized, kinds, expected):
    path = work.folder / "calls"
    path.touch()
    variables = {"LD_PRELOAD": LIBRARY, "GTRACE_KINDS": kinds, "SIM_CALLS": path}
    ran = work.run(sys.executable, "-c", RUNTIME, **variables)
    assert options_in(path.read_text().splitlines()) == expected
    assert ran.stdout == ("1\n" if "openmp 5" in expected else "none\n")


def test_another_tools_hooks_are_not_hidden(work, unsanitized):
    (work.folder / "tool.c").write_text(
        "static int start(void) { return 77; }\n"
        "void *ompt_start_tool(void) { static void *tool[3] = {start}; return tool; }\n"
    )
    work.run("cc", "-shared", "-fPIC", "-o", "tool.so", "tool.c")
    ran = work.run(sys.executable, "-c", RUNTIME, LD_PRELOAD=f"{LIBRARY}:./tool.so")
    assert ran.stdout == "77\n"


def record_calls(work, **variables):
    records = [{"kind": kind, "api": api, "start": 1, "end": 2} for kind, api in CALLS]
    ran = work.capture(records, SIM_MUTE_SCRIPTS=1, GTRACE_LOG="warning", **variables)
    return {r["name"] for r in work.decode("--kind", "runtime,driver")}, ran.stderr


@pytest.mark.parametrize("release", [harness.MAIN_RELEASE, NEWEST])
def test_chatty_queries_are_muted_by_default_and_the_trace_says_so(work, release):
    assert record_calls(work, release=release) == (USUAL_CALLS, "")
    muted = set(work.info()["metadata"]["muted_api"].split(","))
    assert muted & ALL_CALLS == ALL_CALLS - USUAL_CALLS


@pytest.mark.parametrize(
    ("api", "expected", "note"),
    [
        ("ALL", ALL_CALLS, None),
        ("all,-cumemalloc", ALL_CALLS - {"cuMemAlloc_v2"}, "cuMemAlloc"),
        ("cudaLaunchKernel", {"cudaLaunchKernel"}, "all but cudaLaunchKernel"),
        ("default, cudaGetDevice", USUAL_CALLS | {"cudaGetDevice"}, ...),
        ("-cuda*", {"cuMemAlloc_v2"}, ...),
    ],
)
def test_choosing_calls(work, api, expected, note):
    assert record_calls(work, GTRACE_API=api) == (expected, "")
    assert note is ... or work.info()["metadata"].get("muted_api") == note


def test_a_misspelt_call_gets_one_line_and_the_default(work):
    names, said = record_calls(work, GTRACE_API="cudaLunch")
    assert names == USUAL_CALLS and "'cudaLunch'" in said and said.count("\n") == 1


@pytest.mark.parametrize("api", [None, "cuInit"])
def test_a_cupti_that_cannot_mute_records_every_call(work, api):
    names, said = record_calls(work, release=OLDEST, GTRACE_API=api)
    assert names == ALL_CALLS and "muted_api" not in work.info()["metadata"]
    assert ("12.5 or later" in said) == bool(api)


@pytest.mark.parametrize(
    ("variables", "subscribers"),
    [
        ({"SIM_OTHER_TOOL": 1}, "several"),
        ({"SIM_CANNOT_SHARE": 1}, None),
        ({"GTRACE_SUBSCRIBERS": "one"}, None),
    ],
)
def test_cupti_is_shared_where_it_allows_that(work, variables, subscribers):
    work.capture(SMALL, release=NEWEST, **variables)
    script.assert_same(work.decode(), SMALL)
    assert work.info()["metadata"].get("cupti_subscribers") == subscribers


def test_when_another_tool_has_cupti_nvtx_is_still_recorded(work):
    lines = ["init", "push step", "launch 1", "pop"]
    said = work.steps(lines, CUDA_INJECTION64_PATH=LIBRARY, SIM_OTHER_TOOL=1)
    assert "another profiler" in said and {r["name"] for r in work.decode()} == {"step"}


def test_nvtx_alone_leaves_cupti_to_the_program(work):
    lines = ["init", "push step", "launch 1", "pop"]
    work.steps(lines, CUDA_INJECTION64_PATH=LIBRARY, GTRACE_KINDS="nvtx")
    assert {r["name"] for r in work.decode()} == {"step"}
    assert "cupti_path" not in work.info()["metadata"]


def test_nvtx_alone_still_follows_the_profiler_api(work):
    lines = ["init", "push early", "pop", "start", "push step", "pop", "stop"]
    work.steps(lines, CUDA_INJECTION64_PATH=LIBRARY, GTRACE_KINDS="nvtx", GTRACE_PROFILER_API=1)
    assert {r["name"] for r in work.decode()} == {"step"}
