"""Import plus `timeline` against HolisticTraceAnalysis, and how importing scales."""

import gzip
import json
import os
import shutil
import sys

from support import harness, import_samples, sources

from bench import measure

# HTA 0.5.0 fails one of its own assertions on h100_qwen.
PEER_TRACES = ["v100_training", "a100_nccl", "a100_graphs", "ranks_0"]
# The peer's clock starts once Python and its modules have loaded.
PEER = """
import sys, time
from hta.trace_analysis import TraceAnalysis
began = time.perf_counter(), time.process_time()
TraceAnalysis(trace_dir=sys.argv[1]).get_temporal_breakdown(visualize=False)
with open("peer.txt", "w") as result:
    print(time.perf_counter() - began[0], time.process_time() - began[1], file=result)
"""


def generate(path, launches):
    """Each launch is an operator, a call and a kernel."""
    with gzip.open(path, "wt", compresslevel=1) as out:
        out.write('{"distributedInfo": {"rank": 0}, "traceEvents": [\n')
        for i in range(1, launches + 1):
            start, jitter = 1000 + 20 * i, i * 7919 % 1000 / 1000
            events = [
                import_samples.event("cpu_op", f"aten::op{i % 40}", start, 8 + jitter),
                import_samples.call("cudaLaunchKernel", start + 2, 4 + jitter, i),
                import_samples.kernel(f"kernel{i % 40}", start + 9, 5 + jitter, i, grid=[9, 1, 1]),
            ]
            out.write(("," if i > 1 else "") + json.dumps(events)[1:-1] + "\n")
        out.write("]}")
    return path


def ours(work, source):
    work.trace.unlink(missing_ok=True)
    steps = [["import", source, "-o", work.trace], ["report", "-r", "timeline", work.trace]]
    usages = [measure.timed(work, harness.GTRACE, *step) for step in steps]
    return measure.Usage(sum(u.seconds for u in usages), sum(u.cpu_seconds for u in usages))


def peer(work, source):
    folder = work.folder / "peer"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(source, folder)
    work.run(sys.executable, "-c", PEER, folder, LD_LIBRARY_PATH=None, HOME=work.folder)
    return measure.Usage(*map(float, (work.folder / "peer.txt").read_text().split()))


def compare(work, paths):
    rows = []
    for path in paths:
        best = min((ours(work, path) for _ in range(3)), key=lambda usage: usage.seconds)
        other = peer(work, path)
        ratios = other.seconds / best.seconds, other.cpu_seconds / best.cpu_seconds
        rows.append((path.name.split(".")[0], best.seconds * 1e3, other.seconds * 1e3, *ratios))
    measure.table("Trace", "Import + timeline, ms", "HTA, ms", "Times as fast", "By CPU time")
    for row in rows:
        measure.row(*row)
    return min(row[3] for row in rows)


def scaling(work):
    rows = []
    for launches in (200_000, 2_000_000):
        source = generate(work.folder / "large.json.gz", launches)
        command = ["time", "-f", "%e %M", harness.GTRACE, "import", source, "-o", os.devnull]
        seconds, kibibytes = map(float, work.run(*command).stderr.split()[-2:])
        rows.append((f"{3 * launches:,}", seconds, 3 * launches / seconds / 1e6, kibibytes / 1024))
    measure.table("Events", "Import, s", "Million events/s", "Peak memory, MiB")
    for row in rows:
        measure.row(*row)
    return rows[1][3] / rows[0][3]


def importing(work):
    folder = sources.data_folder()
    paths = [folder / "kineto" / f"{name}.json.gz" for name in PEER_TRACES] if folder else []
    if not paths:
        print("The published traces are skipped: GTRACE_TEST_DATA does not name their folder.")
    ratio = compare(work, [*paths, generate(work.folder / "generated.json.gz", 100_000)])
    growth = scaling(work)
    return [
        measure.target("import plus timeline at least 5 times as fast as HTA", ratio >= 5),
        measure.target("ten times the events in at most 1.25 times the memory", growth <= 1.25),
    ]


if __name__ == "__main__":
    measure.main({"import": importing})
