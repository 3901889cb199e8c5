"""Traces programs with known GPU work, checks the traces, and measures the cost per launch."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

from host import HERE, Host, Skipped, expect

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


def print_overhead(host, program, command, runs, more_clients=()):
    gtrace = {"CUDA_INJECTION64_PATH": host.library, "GTRACE_OUTPUT": host.keep / "overhead.gtrace"}
    clients = [
        ("untraced", [], {}),
        ("do-nothing CUPTI client", [], {"CUDA_INJECTION64_PATH": host.null_client}),
        ("gtrace", [], gtrace),
        *more_clients,
    ]
    times = {name: [] for name, _, _ in clients}
    for name, arguments, variables in clients * runs:
        times[name].append(float(host.run(command + arguments, **variables).stdout))
        if variables is gtrace:
            gtrace["GTRACE_OUTPUT"].unlink()  # fails if nothing was traced
    print(f"| {program} | ns per launch | added |\n|---|---|---|")
    for name, samples in times.items():
        median = statistics.median(samples)
        print(f"| {name} | {median:.0f} | {median - statistics.median(times['untraced']):+.0f} |")


def check_overhead(host):
    print_overhead(host, "CUDA C, empty kernel", host.cuda_program("launches"), 5)


def check_pytorch_overhead(host):
    profiled = [("torch.profiler", ["profile"], {})]
    print_overhead(host, "PyTorch, add_", host.torch_program("launches"), 3, profiled)


def check_no_remarks(host):
    """Last, so that a warning or a loss in an earlier trace does not hide that check's result."""
    expect("warnings and incomplete traces", host.remarks, [])


def outcome(check, host):
    try:
        check(host)
    except Skipped as reason:
        print(reason)
        return "skipped"
    except Exception:
        traceback.print_exc(limit=-2, file=sys.stdout)
        return "failed"
    return "passed"


def main():
    checks = {name[6:]: check for name, check in globals().items() if name.startswith("check_")}
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--keep", type=Path, help="folder for the traces (BUILD/gpu-traces)")
    parser.add_argument("--only", nargs="+", choices=checks, default=checks)
    options = parser.parse_args()
    host = Host(options.build, options.keep or options.build / "gpu-traces")
    host.preflight()
    counts = Counter()
    for name in options.only:
        print(f"\n== {name}", flush=True)
        result = outcome(checks[name], host)
        counts[result] += 1
        print(result, flush=True)
    print(f"\nThe traces are in {host.keep}.")
    print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
    sys.exit(counts["failed"] > 0)


main()
