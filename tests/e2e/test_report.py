"""gtrace report on traces whose answers are known by construction."""

import csv
import io
import random
import shutil
import statistics

import numpy
import pyarrow
import pytest
from support import forge, package, reports, workloads
from support.harness import GTRACE
from support.reports import call, copy, data, kernel, launched, rows, span, text, timed, write
from support.workloads import EPOCH

PROGRAM = [
    span("outer #1", 0, 900),
    span("inner, seq = 4, op_id = 9", 5, 30),
    span("load", 40, 390),
    *launched("gemm", 1, 10, 20, 100),
    *launched("ncclAllGather", 2, 14, 60, 150, stream_id=8),
    call("cudaMemcpyAsync", 32, 34, 3),
    copy(140, 170, 3),
    *launched("gemm", 4, 400, 405, 445),
    *launched("relu", 5, 403, 448, 450),
    *launched("relu", 6, 406, 700, 704),
]


def test_timeline(work):
    write(work.trace, PROGRAM)
    found = data(work, "timeline")
    keys = [
        "computation",
        "exposed_comm",
        "exposed_memcpy",
        "busy",
        "idle",
        "total",
        "comm_overlap",
    ]
    assert [found[f"{key}_ns"] / 1000 for key in keys] == [126, 50, 20, 196, 488, 684, 40]
    assert data(work, "timeline", "--comm", "relu")["exposed_comm_ns"] == 6000
    assert data(work, "timeline", "--from", "90us", "--to", "410us")["busy_ns"] == 85_000


def test_joins(work):
    write(work.trace, PROGRAM)
    assert rows(work, "gaps", "duration_ns cause range") == [
        (235_000, "late host", "load"),
        (3000, "launch latency", "outer"),
        (250_000, "wait", "outer"),
    ]
    projected = rows(work, "gpu_ranges", "name total_ns operations")
    assert projected == [("outer", 684_000, 6), ("inner", 130_000, 2)]
    by_range = rows(work, "range_kernels", "range name count")
    assert {("outer", "gemm", 2), ("inner", "gemm", 1)} <= set(by_range)
    assert rows(work, "launches", "call_ns queue_ns run_ns", "-n", "gemm") == [(4e3, 11e3, 120e3)]
    assert rows(work, "gpu_trace", "grid range", "-n", "gemm") == [
        ("1000x1x1", "inner"),
        ("1000x1x1", "outer"),
    ]
    assert "outer #1" in text(work, "nvtx_sum")


def test_filters(work):
    write(work.trace, [*PROGRAM, kernel("other", 1, 2, device_id=1)])
    assert rows(work, "kernels", "total_ns", "--range", "inner") == [(90_000,), (80_000,)]
    assert rows(work, "kernels", "name", "-s", "8") == [("ncclAllGather",)]
    assert rows(work, "kernels", "name", "-d", "1") == [("other",)]
    assert rows(work, "launches", "name", "--from", "600us") == [("relu",)]
    refused = work.run(GTRACE, "report", "-r", "api", "-s", "8", work.trace, status=2)
    assert "--stream does not apply" in refused.stderr
    refused = work.run(GTRACE, "report", "-r", "cpu", "-k", "kernel", work.trace, status=2)
    assert "--kind does not apply" in refused.stderr


def test_ranges_that_do_not_nest(work):
    items = [span("a", 0, 20), span("b", 10, 40)]
    write(work.trace, items + launched("k", 1, 12, 50, 60) + launched("k", 2, 30, 60, 65))
    assert rows(work, "gpu_ranges", "name total_ns") == [("b", 15_000), ("a", 10_000)]


@pytest.mark.parametrize("name", reports.NAMES)
def test_order_and_untimed_work_change_nothing(work, name):
    write(work.trace, PROGRAM)
    expected = text(work, name, "-f", "csv")
    items = [*PROGRAM, kernel("gemm", 300, 200)]
    if name != "hang":
        items += [kernel("gemm", None, None), kernel("gemm", -500, None)]
    random.Random(1).shuffle(items)
    write(work.trace, items[:5], items[5:9], items[9:])
    assert text(work, name, "-f", "csv") == expected


def test_graph_nodes_share_a_launch(work):
    items = [call("cudaGraphLaunch", i, i + 0.5, i + 1) for i in range(100)]
    for i in range(50_000):
        items.append(kernel("node", 200 + i, 201 + i, i // 500 + 1, graph_id=3))
    write(work.trace, items)
    assert rows(work, "graphs", "graph count operations median_ns") == [(3, 100, 50_000, 500_000)]
    assert rows(work, "launches", "count") == [(50_000,)]
    assert rows(work, "api", "count") == [(100,)]


def test_a_launch_outlives_many_later_calls(work):
    polls = [call("cudaEventQuery", 10 + i, 10.5 + i, 2 + i) for i in range(40_000)]
    write(work.trace, launched("late", 1, 0, 90_000, 90_001) + polls)
    assert rows(work, "launches", "queue_ns") == [(89_998_000,)]


def test_processes_are_never_joined(work):
    write(work.folder / "a.gtrace", [call("cudaLaunchKernel", 0, 2, 1), kernel("k", 5, 6, 9)])
    write(work.folder / "b.gtrace", [kernel("k", 5, 6, 1)])
    assert rows(work, "kernels", "count", trace=".") == [(2,)]
    assert rows(work, "gpu_trace", "process call_ns", trace=".") == [
        ("a.gtrace", None),
        ("b.gtrace", None),
    ]


def test_hang(work):
    items = [span("done", 1, None, "range_open"), span("done", 1, 4)]
    items += [span("step #7", 5, None, "range_open"), *launched("ncclBcast", 1, 6, 10, 20)]
    items += [*launched("stuck", 2, 9, 21, None), call("cudaLaunchKernel", 12, 13, 3)]
    write(work.trace, items, finished=False)
    assert rows(work, "hang", "what name", status=3) == [
        ("last collective", "ncclBcast"),
        ("last GPU work", "ncclBcast"),
        ("last call", "cudaLaunchKernel"),
        ("open range", "step #7"),
        ("unfinished", "stuck"),
        ("unfinished", "cudaLaunchKernel"),
    ]


def change(at, operation, address, size):
    kinds = {"memory_operation_type": operation, "memory_kind": "device"}
    return timed("memory2", at, at, address=address, bytes=size, **kinds)


def test_memory_in_a_window_depends_on_every_earlier_segment(work):
    segments = []
    for i in range(30):
        segments.append([kernel("k", 10 * i + 2, 10 * i + 3)])
        if i % 3 == 0:
            segments[-1].append(change(10 * i, "allocation", 100 + i, 1 << i))
        if i % 6 == 0:
            segments[-1].append(change(10 * i + 1, "release", 100 + i - 6, 0))
    write(work.trace, *segments)
    window = ["--from", "250us", "--to", "260us"]
    assert rows(work, "leaks", "bytes", *window) == [(1 << i,) for i in (24, 21, 15, 9, 3)]
    held = sum(1 << i for i in (24, 21, 15, 9, 3))
    assert rows(work, "memory", "peak_bytes allocations", *window) == [(held, 0)]


def test_memory(work):
    items = [change(1, "allocation", 16, 100), change(2, "allocation", 32, 50)]
    items += [change(3, "release", 16, 100), change(4, "allocation", 16, 7)]
    fault = {"counter_kind": "gpu_page_fault", "address": 4096, "value": 9}
    items += [timed("unified_memory_counter", 5, 6, **fault)]
    write(work.trace, items)
    assert rows(work, "memory", "peak_bytes peak_at never_freed_bytes") == [(150, EPOCH + 2000, 57)]
    assert rows(work, "memory", "peak_bytes", "--from", "2500ns") == [(57,)]
    assert rows(work, "leaks", "address bytes") == [("0x20", 50), ("0x10", 7)]
    assert rows(work, "unified", "faults total_ns") == [(9, 1000)]


def test_advice(work):
    items = [{"kind": "device", "id": 0, "name": "GPU", "num_multiprocessors": 100}]
    for i in range(50):
        items += launched("tiny", i + 1, 10 * i, 10 * i + 4, 10 * i + 8, grid_x=25)
    items += [call("cudaDeviceSynchronize", t, t + 20) for t in (500, 530)]
    items += [call("cudaMemcpy", 560, 690, 60), copy(598, 690, 60), copy(690, 760, 0, "pageable")]
    for i in range(5):
        at = 2000 + 200 * i
        items += [call("cudaMalloc", at, at + 10), call("cudaFree", at + 30, at + 35)]
        items += launched("big", 70 + i, at + 15, at + 20, at + 220)
    write(work.trace, items)
    assert dict(rows(work, "advice", "finding cost_ns")) == {
        "long_gaps": 1_260_000,
        "launch_bound": 49 * 6000,
        "small_grids": 50 * 3000,
        "draining_syncs": 100_000,
        "blocking_copies": 92_000,
        "pageable_copies": 70_000,
        "loop_allocation": 45_000,
        "redundant_syncs": 20_000,
    }


def test_statistics_of_a_simulated_capture(work):
    records = workloads.training(steps=6, launches=200)
    work.capture(records)
    times = {}
    for record in records:
        if record["kind"] == "concurrent_kernel":
            times.setdefault(record["name"], []).append(record["end"] - record["start"])
    keys = "name total_ns median_ns min_ns max_ns stddev_ns"
    assert sorted(rows(work, "kernels", keys, "--names", "mangled")) == sorted(
        (n, sum(t), statistics.median(t), min(t), max(t), round(statistics.stdev(t), 1))
        for n, t in times.items()
    )
    assert {n for (n,) in rows(work, "kernels", "name", "--names", "short")} == set(
        workloads.OPERATORS
    )
    assert rows(work, "steps", "phase kernels")[1:] == [("step", 196)] * 6
    assert max(map(len, text(work, "summary", COLUMNS=80).splitlines())) <= 80


def test_threads_and_many_chunks_lose_nothing(work):
    work.capture(workloads.training(steps=2), "--records", 1_200_000, SIM_CALM=1)
    kernels = work.info()["kinds"]["concurrent_kernel"]
    summed = rows(work, "kernels", "name count total_ns")
    assert sum(count for _, count, _ in summed) == kernels
    assert set(summed) < set(rows(work, "launches", "name count run_ns"))


def test_rare_kinds_are_found_among_many_templates(work):
    """With 700 names, template numbers take two bytes."""
    records = workloads.training(steps=1, launches=1500)
    kernels = [record for record in records if record["kind"] == "concurrent_kernel"]
    for number, record in enumerate(kernels):
        record["name"] = f"k{number % 700}"
    work.capture(records, SIM_CALM=1)
    copies = [r["end"] - r["start"] for r in records if r["kind"] in ("memcpy", "memset")]
    found = rows(work, "copies", "count total_ns")
    assert tuple(map(sum, zip(*found, strict=True))) == (len(copies), sum(copies))
    found = rows(work, "kernels", "total_ns")
    assert len(found) == 700
    assert sum(time for (time,) in found) == sum(r["end"] - r["start"] for r in kernels)


def test_medians_stay_exact_past_the_memory_budget(work, unsanitized):
    """Six million distinct durations are twice what the tables hold."""
    calls = [
        {
            "kind": "runtime",
            "api": "cudaFree_v3020",
            "start": EPOCH,
            "end": EPOCH + 10**9 + 7**8 * i,
        }
        for i in range(400)
    ]
    work.capture(calls, "--records", 7_000_000, SIM_CALM=1)
    table = pyarrow.table(package.load().open(work.trace).table("runtime"))
    times = table["end"].to_numpy() - table["start"].to_numpy()
    assert numpy.count_nonzero(numpy.diff(numpy.sort(times))) > 6_000_000
    assert rows(work, "api", "count median_ns") == [(len(times), numpy.median(times))]
    shutil.copy(work.trace, work.folder / "second.gtrace")
    [row] = data(work, "summary", trace=".")["api"]
    assert (row["count"], row["median_ns"]) == (2 * len(times), numpy.median(times))


def test_names_stay_text(work):
    name = '=1+1,"|<b>\x1b[2J\n'
    write(work.trace, [kernel(name, 0, 1)])
    assert rows(work, "kernels", "name") == [(name,)]
    assert "\x1b" not in text(work, "kernels")
    assert r"\|\<b\>" in text(work, "kernels", "-f", "markdown")
    assert list(csv.reader(io.StringIO(text(work, "kernels", "-f", "csv"))))[1][-1][:2] == "'="


def test_columns_that_scripts_parse(work):
    write(work.trace, PROGRAM)
    spread = "Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns)"
    assert text(work, "cuda_gpu_kern_sum", "-f", "csv").splitlines()[:2] == [
        f"Time (%),Total Time (ns),Instances,{spread},Name",
        "55.6,120000,2,60000.0,60000.0,40000,80000,28284.3,gemm",
    ]
    assert text(work, "cuda_gpu_mem_time_sum", "-f", "csv").splitlines() == [
        f"Time (%),Total Time (ns),Count,{spread},Operation",
        "100.0,30000,1,30000.0,30000.0,30000,30000,0.0,[CUDA memcpy Host-to-Device]",
    ]
    assert text(work, "nvtx_gpu_proj_sum", "-f", "csv").splitlines()[1] == (
        "outer,PushPop,684000,900000,1,684000.0,684000.0,684000,684000,0.0,6,6.0,0.0,2.0"
    )


def test_damage_is_reported(work):
    first, second = forge.segment([kernel("a", 0, 1)]), forge.segment([kernel("b", 2, 3)])
    whole = bytearray(forge.trace(*first, *second))
    whole[whole.index(second[1].payload) + 2] ^= 1
    work.trace.write_bytes(whole)
    for name in ("kernels", "gpu_trace"):
        assert rows(work, name, "name", status=3) == [("a",)]


def test_shares_do_not_count_nested_ranges_twice(work):
    write(work.trace, PROGRAM)
    assert rows(work, "ranges", "percent", "-n", "outer") == [(100.0,)]
    assert rows(work, "ranges", "percent", "-n", "load") == [(round(100 * 350 / 900, 1),)]
    assert rows(work, "gpu_ranges", "percent")[0] == (76.0,)
    assert rows(work, "range_kernels", "percent range name")[0] == (55.6, "outer", "gemm")


def test_a_narrow_terminal_keeps_what_tells_names_apart(work):
    node = "operator:autograd::engine::evaluate_function: ConvolutionBackward0"
    name = "void (anonymous namespace)::softmax<float>(float*)"
    write(work.trace, [span(node, 0, 9), copy(1, 2, source="pageable"), kernel(name, 3, 4)])
    assert "autograd: ConvolutionBackward0" in text(work, "ranges", COLUMNS=80)
    assert "memcpy HtoD  pageable to device" in text(work, "copies", COLUMNS=80)
    assert rows(work, "kernels", "name", "--names", "short") == [("softmax",)]


def test_the_profilers_step_may_be_an_operator(work):
    write(work.trace, [span("operator:ProfilerStep#5", 0, 9), *launched("k", 1, 1, 4, 5)])
    assert rows(work, "steps", "phase duration_ns kernels") == [("step", 9000, 1)]
