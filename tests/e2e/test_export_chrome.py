"""Kineto's dialect, read by HolisticTraceAnalysis and by our importer."""

import gzip
import json
import sys
from collections import Counter

import pytest
from support import harness, jobs, workloads
from support.exports import call, export, kernel, span, write

CARRIED = """kind name start end device_id context_id stream_id correlation_id graph_id
graph_node_id thread_id domain style grid_x grid_y grid_z block_x block_y block_z bytes copy_kind
registers_per_thread src_kind dst_kind memory_kind return_value type cuda_event_id src_device_id
dst_device_id num_multiprocessors global_memory_size"""
KINDS = "kernel,memcpy,memset,graph_trace,runtime,driver,range,mark,synchronization,thread_name"
KINDS += ",device"
ANALYSE = """import json, sys
from hta.trace_analysis import TraceAnalysis
table = TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False)
print(table.to_json(orient="records"))"""


def counted(records):
    return Counter(repr(sorted(record.items())) for record in records)


def carried(work, trace):
    def essence(record):
        shared = record.get("static_shared_memory", 0) + record.get("dynamic_shared_memory", 0)
        return {key: record[key] for key in CARRIED.split() if record.get(key)} | {"shared": shared}

    kinds = {*KINDS.split(","), "concurrent_kernel", "memcpy2"}
    return counted(essence(r) for r in work.decode(trace=trace) if r["kind"] in kinds)


def round_trip(work, source):
    work.run(harness.GTRACE, "import", export(work, "chrome", source=source), "-o", "back.gtrace")
    return work.folder / "back.gtrace"


def breakdown(work, folder):
    output = work.run(sys.executable, "-c", ANALYSE, folder, HOME=work.folder)
    return sorted(json.loads(output.stdout.splitlines()[-1]), key=lambda row: row["rank"])


def test_a_capture_comes_back(work):
    records = workloads.training(steps=2, launches=120, threads=2)
    graph = {"kind": "graph_trace", "graphId": 3, "streamId": 7, "contextId": 1}
    records.append(graph | {"start": records[1]["start"] + 5, "end": records[-1]["end"]})
    work.capture(records, GTRACE_KINDS="default,graph_trace", GTRACE_OUTPUT=work.trace, RANK=3)
    back = round_trip(work, work.trace)
    assert carried(work, back) == carried(work, work.trace)
    assert len(work.decode(trace=back)) >= len(records)
    for key in ("rank", "host", "pid", "program"):
        assert work.info(back)["metadata"][key] == work.info()["metadata"][key]


def test_ranges_that_overlap_or_never_end_come_back(work):
    ranges = [span(0, 50, "a"), span(20, 70, "b\udcff"), span(30, None, "c"), span(5, 6, "d")]
    domains = ["nccl", "operator", "x", "x"]
    ranges = [each | {"domain": domain} for each, domain in zip(ranges, domains, strict=True)]
    write(work, ranges, pid="1")
    back = work.decode(trace=round_trip(work, work.trace))
    assert counted(back) == counted(each | {"style": "push_pop"} for each in ranges)


@pytest.mark.parametrize("name", ["a100_graphs", "h100_qwen", "amd_vllm_graph", "ranks_1"])
def test_published_kineto_traces_come_back_unchanged(work, real_data, unsanitized, name):
    source = real_data.data_folder() / "kineto" / f"{name}.json.gz"
    work.run(harness.GTRACE, "import", source, "-o", work.trace)
    before, after = work.decode(), work.decode(trace=round_trip(work, work.trace))
    # Kineto names some threads twice.
    repeats = counted(jobs.of_kind(before, "thread_name"))
    repeats.subtract(set(repeats))
    assert counted(after) == counted(before) - repeats


@pytest.mark.parametrize("name", ["gpt_graph", "power_iteration"])
def test_published_nsys_traces_come_back(work, real_data, unsanitized, name):
    source = real_data.data_folder() / "nsys" / f"{name}.sqlite.xz"
    work.run(harness.GTRACE, "import", source, "-o", work.trace)
    assert carried(work, round_trip(work, work.trace)) == carried(work, work.trace)


def test_hta_finds_the_planted_breakdown_of_each_rank(work, unsanitized):
    for rank in range(2):
        records = [call(1000 * i, 1000 * i + 500, i) for i in (1, 2, 3)]
        records += [
            kernel(10_000, 40_000 + 10_000 * rank, "gemm", correlation=1),
            kernel(60_000, 80_000, "ncclKernel_AllReduce", stream=8, correlation=2),
            kernel(90_000, 110_000, "gemm", correlation=3),
        ]
        write(work, records, name=f"job/{rank}.gtrace", rank=str(rank + 4), pid="900")
    rows = breakdown(work, export(work, "chrome", source="job", out="json"))
    keys = ["rank", "idle_time(us)", "compute_time(us)", "non_compute_time(us)"]
    # It rounds each slice inwards to whole microseconds.
    assert [[row[key] for key in keys] for row in rows] == [
        pytest.approx([4, 30, 50, 20], abs=2),
        pytest.approx([5, 20, 60, 20], abs=2),
    ]
    assert [row["rank"] for row in rows] == [4, 5]


def test_hta_says_the_same_of_an_export_as_of_its_source(work, real_data, unsanitized):
    (work.folder / "source").mkdir()
    for name in ("ranks_0", "ranks_1"):
        source = real_data.data_folder() / "kineto" / f"{name}.json.gz"
        (work.folder / "source" / f"{name}.json").write_bytes(gzip.decompress(source.read_bytes()))
        work.run(harness.GTRACE, "import", source, "-o", f"job/{name}.gtrace")
    ours = breakdown(work, export(work, "chrome", "--no-align", source="job", out="json"))
    assert len(ours) == 2 and ours == breakdown(work, "source")
