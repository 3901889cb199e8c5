"""Timelines, as Perfetto's own trace processor reads them."""

from collections import Counter

import pytest
from support import harness, workloads
from support.exports import EPOCH, call, export, kernel, load, span, write

TRACKS = """SELECT s.name, coalesce(thread.name, track.name), s.depth FROM slice s
JOIN track ON s.track_id = track.id LEFT JOIN thread_track t ON t.id = track.id
LEFT JOIN thread USING (utid)"""
ARROWS = """SELECT a.ts, b.ts FROM flow JOIN slice a ON a.id = slice_out
JOIN slice b ON b.id = slice_in"""


def counter(trace, name):
    sql = f"""SELECT ts - {EPOCH}, value FROM counter JOIN counter_track t ON t.id = track_id
    WHERE t.name = '{name}' ORDER BY ts, counter.id"""
    return trace.query(sql)


def test_tracks_nesting_and_arguments(work):
    shape = {"grid_x": 4, "grid_y": 5, "grid_z": 6, "block_x": 32, "block_y": 1, "block_z": 1}
    records = [
        span(0, 100, "step"),
        span(0, 50, "forward"),
        call(10, 50, 1),
        span(60, None, "hung", thread=12),
        {"kind": "mark", "start": EPOCH + 70, "thread_id": 11, "name": "now"},
        {"kind": "thread_name", "thread_id": 11, "name": "main"},
        {"kind": "overhead", "start": EPOCH + 5, "end": EPOCH + 6},
        kernel(60, 90, workloads.kernel_name("gemm", 4), correlation=1) | shape,
        kernel(70, 80, "inside") | shape,
        kernel(70, 80, "elsewhere", stream=9, device=1) | shape,
    ]
    write(work, records)
    gemm = "void net::gemm<4, float>(float*, float const*, int)"
    with load(export(work, "perfetto")) as trace:
        assert set(trace.query(TRACKS)) == {
            ("step", "main", 0),
            ("forward", "main", 1),
            ("cudaLaunchKernel", "main", 2),
            ("now", "main", 1),
            ("hung", "thread 12", 0),
            ("overhead", "overhead", 0),
            (gemm, "GPU 0 stream 7", 0),
            ("inside", "GPU 0 stream 7", 0),
            ("elsewhere", "GPU 1 stream 9", 0),
        }
        arguments = "SELECT s.name, key, display_value FROM slice s JOIN args USING (arg_set_id)"
        assert set(trace.query(arguments)) >= {
            (gemm, "debug.grid", "4, 5, 6"),
            (gemm, "debug.block", "32, 1, 1"),
            (gemm, "debug.correlation_id", "1"),
            ("hung", "debug.unended", "1"),
        }


def test_a_wait_finds_its_gpu_without_records_of_contexts(work):
    wait = {"kind": "synchronization", "start": EPOCH, "end": EPOCH + 9, "stream_id": 7}
    write(work, [wait | {"context_id": 2}, kernel(20, 30, device=3) | {"context_id": 2}])
    with load(export(work, "perfetto")) as trace:
        tracks = {track for _, track, _ in trace.query(TRACKS)}
    assert tracks == {"GPU 3 stream 7", "GPU 3 stream 7 waits"}


def test_queue_depth(work):
    records = [call(10 * i, 10 * i + 5, i) for i in (1, 2, 3, 50)]
    records += [kernel(100 * i, 100 * i + 50, correlation=i) for i in (1, 2, 3)]
    records += [kernel(600, 610, correlation=50), kernel(620, 630, correlation=50)]
    write(work, records)
    with load(export(work, "perfetto")) as trace:
        depths = counter(trace, "GPU 0 stream 7 queue depth")
    times = [10, 20, 30, 100, 200, 300, 500, 600, 620]
    assert depths == list(zip(times, [1, 2, 3, 2, 1, 0, 2, 1, 0], strict=True))


def test_memory_and_power(work):
    def memory(time, operation, address, size):
        record = {"kind": "memory2", "timestamp": EPOCH + time, "memoryOperationType": operation}
        return record | {"memoryKind": 3, "address": address, "bytes": size, "deviceId": 1}

    def power(time, kind, milliwatts):
        record = {"kind": "environment", "timestamp": EPOCH + time, "environmentKind": kind}
        return record | {"deviceId": 1, "data.power.power": milliwatts}

    records = [memory(10, 1, 0x1000, 500), memory(20, 1, 0x2000, 70), memory(25, 2, 0x9000, 9999)]
    records += [memory(30, 2, 0x1000, 500), power(15, 3, 250_500), power(16, 2, 61)]
    work.capture(records, GTRACE_KINDS="default,memory2,environment")
    with load(export(work, "perfetto")) as trace:
        assert counter(trace, "GPU 1 memory") == [(10, 500), (20, 570), (30, 70)]
        assert counter(trace, "GPU 1 power") == [(15, 250.5)]
    with load(export(work, "perfetto", "--from", f"@{EPOCH + 22}")) as trace:
        assert counter(trace, "GPU 1 memory") == [(22, 570), (30, 70)]


@pytest.mark.parametrize("form", ["perfetto", "chrome"])
def test_each_launch_has_its_arrow(work, form):
    records = workloads.training(steps=2, launches=150, threads=2)
    work.capture(records)
    first = min(record["start"] for record in records)
    with load(export(work, form)) as trace:
        [(base,)] = trace.query(f"SELECT {first} - min(ts) FROM slice")
        arrows = sorted((a + base, b + base) for a, b in trace.query(ARROWS))
    starts = [record["start"] for record in records]
    assert arrows == sorted(zip(starts[::2], starts[1::2], strict=True))


def test_processes_with_the_same_pid_and_ids_stay_apart(work):
    for rank in range(3):
        records = [call(rank, 10, 1), kernel(20 + rank, 30, correlation=1)]
        write(work, records, name=f"job/{rank}.gtrace", rank=str(rank), pid="11", host=f"h{rank}")
    with load(export(work, "perfetto", source="job")) as trace:
        assert sorted(trace.query(ARROWS)) == [(EPOCH + r, EPOCH + 20 + r) for r in range(3)]
        owners = """SELECT process.name, ts FROM slice JOIN thread_track t ON t.id = track_id
        JOIN thread USING (utid) JOIN process USING (upid) ORDER BY ts"""
        assert trace.query(owners) == [(f"rank {r} on h{r}", EPOCH + r) for r in range(3)]


@pytest.mark.parametrize(
    "name", ["nsys/two_gpu_before.sqlite.xz", "nsys/gpt_graph.sqlite.xz", "kineto/ranks_0.json.gz"]
)
def test_published_traces(work, real_data, unsanitized, name):
    work.run(harness.GTRACE, "import", real_data.data_folder() / name, "-o", "job/")
    records = [r for path in work.traces() for r in work.decode(trace=path)]
    timed = [r for r in records if r.get("start") and r["kind"] != "memory2"]
    last = max(r.get("end", 0) for r in timed)
    with load(export(work, "perfetto", "--no-align", source="job")) as trace:
        found = trace.query("SELECT category, ts, ts + dur FROM slice")
    assert Counter(found) == Counter(
        (r["kind"], r["start"], r.get("end", r["start"]) or last) for r in timed
    )
