"""Each check traces a program with known GPU work, and compares the trace with it."""

import json
import os
import subprocess
import time
from collections import Counter

from host import Skipped, expect, fetched_libcupti

# GPU times are interpolated onto the host's clock.
CLOCK_SLACK_NS = 100_000


def kernels_of(kinds, count):
    """Checks the count, and that each kernel has valid times and follows its launch call."""
    kernels = kinds.get("concurrent_kernel", [])
    expect("kernels", len(kernels), count)
    expect("kernels without valid times", sum(not 0 < k["start"] < k["end"] for k in kernels), 0)
    calls = {c["correlation_id"]: c for c in kinds.get("driver", []) + kinds.get("runtime", [])}
    for kernel in kernels:
        call = kernel["call"] = calls.get(kernel["correlation_id"], {"name": None})
        expect(f"is {call['name']} a launch", "Launch" in str(call["name"]), True)
        expect("starts after its launch", kernel["start"] > call["start"] - CLOCK_SLACK_NS, True)
    return kernels


def tally(records, *fields):
    return Counter(tuple(record[field] for field in fields) for record in records)


def check_sample(host):
    printed, kinds = host.trace("sample", [host.build / "tests" / "sample"])
    wanted = {
        ("sample::scale(float*, float)", 4096): 1000,
        ("sample::shift(float*, float)", 1024): 1000,
    }
    expect("kernels", tally(kernels_of(kinds, 2000), "demangled", "grid_x"), wanted)
    expect(
        "copies",
        tally(kinds["memcpy"], "copy_kind", "bytes"),
        {("htod", 4 << 20): 1, ("dtoh", 4): 10},
    )
    expect("the device is named", any(d["name"] in printed for d in kinds["device"]), True)


def check_streams(host):
    _, kinds = host.trace("streams")
    by_stream = tally(kernels_of(kinds, 1000), "stream_id", "grid_x")
    expect("kernels per stream", list(by_stream.values()), [250] * 4)
    streams = {stream for stream, _ in by_stream}
    expect("streams", len(streams), 4)
    expect("undescribed streams", streams - {s["stream_id"] for s in kinds["stream"]}, set())
    copies = {("htod", "pinned", 1 << 20): 4, ("dtoh", "device", 1 << 20): 4}
    expect("copies", tally(kinds["memcpy"], "copy_kind", "src_kind", "bytes"), copies)
    expect("fills", tally(kinds["memset"], "bytes", "memory_kind"), {(1 << 20, "device"): 4})


def check_threads(host):
    printed, kinds = host.trace("threads")
    launchers = Counter(kernel["call"]["thread_id"] for kernel in kernels_of(kinds, 4000))
    expect("launches per thread", launchers, dict.fromkeys(json.loads(printed), 500))


def check_graphs(host):
    kernels = kernels_of(host.trace("graphs")[1], 1000)
    expect("kernels per launch", list(tally(kernels, "correlation_id").values()), [20] * 50)
    expect("kernels per node", list(tally(kernels, "graph_node_id", "grid_x").values()), [50] * 20)


def check_launchers(host):
    """The other two ways to load the library."""
    program = host.cuda_program("threads")
    host.run([host.gtrace, "record", "-o", host.traced("record")["GTRACE_OUTPUT"], *program])
    output = host.traced("preload")["GTRACE_OUTPUT"]
    host.run(program, LD_PRELOAD=host.library, GTRACE_OUTPUT=output)
    for name in ("record", "preload"):
        kernels_of(host.decode(name), 4000)


def check_reset(host):
    kernels_of(host.trace("reset")[1], 200)


def check_busy_reset(host):
    kernels_of(host.trace("busy_reset")[1], 100)


def check_unsynchronised(host):
    kernels_of(host.trace("unsynchronised")[1], 100)


def check_durations(host):
    printed, kinds = host.trace("durations")
    measured = [
        k for k in kernels_of(kinds, 25) if "spin<1>" in k["demangled"] and k["grid_x"] == 1
    ]
    measured.sort(key=lambda kernel: kernel["start"])
    for kernel, between_events in zip(measured, json.loads(printed), strict=True):
        duration = kernel["end"] - kernel["start"]
        close = abs(between_events - duration) < 15_000 + between_events / 100
        expect(f"is {duration} ns close to the events' {between_events}", close, True)


def expect_training(kinds, steps):
    """The work of those steps of `training`, whose side kernels have their step in their grid."""
    kernels = kernels_of(kinds, 30 * len(steps))
    side = [kernel for kernel in kernels if "spin<1>" in kernel["demangled"]]
    expect("side kernels by step", tally(side, "grid_x"), {(step + 1,): 10 for step in steps})
    directions = dict.fromkeys([("htod",), ("dtod",), ("dtoh",)], len(steps))
    expect("copies", tally(kinds["memcpy"], "copy_kind"), directions)
    expect("fills", len(kinds["memset"]), len(steps))
    expect(
        "ranges", tally(kinds["range"], "name"), {("step",): len(steps), ("forward",): len(steps)}
    )


def check_training(host):
    """NVTX's clock is ours and the calls' is CUPTI's, so this shows that the two agree."""
    kinds = host.trace("training")[1]
    expect_training(kinds, range(20))
    muted = {"cudaGetLastError", "cuCtxGetCurrent", "cuDeviceGetAttribute"}
    expect("muted calls", muted & {c["name"] for c in kinds["runtime"] + kinds["driver"]}, set())
    in_ranges = Counter()
    for row in host.report("training", "range_kernels"):
        in_ranges[row["range"]] += row["count"]
    expect("kernels in ranges", in_ranges, {"step": 600, "forward": 400})


def check_all_kinds(host):
    kinds = host.trace("all_kinds", host.cuda_program("training"), GTRACE_KINDS="all")[1]
    expect_training(kinds, range(20))
    changes = tally([m for m in kinds["memory2"] if m["bytes"] == 1 << 16], "memory_operation_type")
    expect("allocations", changes, {("allocation",): 21, ("release",): 21})


def check_releases(host):
    if not fetched_libcupti():
        raise Skipped("there is no libcupti in .deps/cupti")
    for library in fetched_libcupti():
        name = f"cupti_{library.parents[1].name}"
        kinds = host.trace(name, host.cuda_program("training"), GTRACE_LIBCUPTI=library)[1]
        expect_training(kinds, range(20))


def check_windows(host):
    triggers = {
        "profiler_api": {"GTRACE_PROFILER_API": 1},
        "range": {"GTRACE_RANGE": "step", "GTRACE_RANGE_SKIP": 5, "GTRACE_RANGE_COUNT": 3},
    }
    for name, variables in triggers.items():
        expect_training(host.trace(name, host.cuda_program("training"), **variables)[1], [5, 6, 7])


def check_whole_graphs(host):
    kinds = host.trace("whole_graphs", host.cuda_program("graphs"), GTRACE_GRAPHS="graph")[1]
    expect("timed launches", sum(0 < g["start"] < g["end"] for g in kinds["graph_trace"]), 50)
    expect("kernels", kinds.get("concurrent_kernel"), None)


def check_forks(host):
    kernels_of(host.trace("forks")[1], 200)
    expect("files", len(list(host.keep.glob("forks*"))), 1)


def check_fault(host):
    untraced = host.run(host.cuda_program("fault")).stdout
    printed, kinds = host.trace("fault")
    expect("the program's error", printed, untraced)
    timed = [k for k in kinds["concurrent_kernel"] if "empty" in k["name"] and k["end"]]
    expect("timed kernels before the fault", len(timed), 100)


def check_stuck(host):
    command, environment = host.cuda_program("stuck"), os.environ | host.traced("stuck")
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        host.run([host.gtrace, "stop", "--force", str(process.pid)])
        expect("the program's status after the stop", process.poll(), None)
        expect("the program's status in the end", process.wait(), 0)
    kinds = host.decode("stuck")
    kernels = Counter((k["grid_x"], k["end"] > 0) for k in kinds["concurrent_kernel"])
    expect("kernels by grid, and whether they ended", kernels, {(1, True): 10, (2, False): 1})
    expect("open ranges", tally(kinds["range"], "name", "end"), {("waiting", 0): 1})


def check_kill(host):
    """Whatever finished over a flush period before SIGKILL must be in the file."""
    command, environment = host.cuda_program("endless"), os.environ | host.traced("killed")
    reports = []
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            reports.append((time.monotonic(), int(line)))
            if reports[-1][0] - reports[0][0] > 4:
                break
        process.kill()
    due = max(finished for when, finished in reports if when < reports[-1][0] - 1.2)
    found = sum("spin" in k["name"] for k in host.decode("killed", status=3)["concurrent_kernel"])
    expect(f"are the {found} kernels in the file at least {due}", found >= due, True)


def between_markers(events):
    events = sorted(events, key=lambda event: event["start"])
    first, last = (i for i, event in enumerate(events) if "spin_kernel" in event["name"])
    return events[first + 1 : last]


def check_pytorch(host):
    """CUPTI serves one profiler at a time, so these are two runs of one program."""
    theirs = between_markers(json.loads(host.run(host.torch_program("train", "profile")).stdout))
    # torch.profiler leaves very long names mangled.
    names = {event["name"] for event in theirs}
    ours = between_markers(
        {"name": k["name"] if k["name"] in names else k["demangled"]}
        | {"start": k["start"], "duration": k["end"] - k["start"]}
        for k in host.trace("pytorch", host.torch_program("train"))[1]["concurrent_kernel"]
    )
    expect("kernels by name", tally(ours, "name"), tally(theirs, "name"))
    ratio = sum(e["duration"] for e in ours) / sum(e["duration"] for e in theirs)
    print(f"{len(ours)} kernels in both; total time {ratio:.4f} of torch.profiler's")
    expect("total kernel time within 5%", abs(ratio - 1) < 0.05, True)
