"""A kernel table into pyarrow, beside pyarrow reading the same columns from zstd Parquet."""

import os
import time

import pyarrow.parquet as pq
from support import package

from bench import measure
from bench.measure import Usage, row, table, target

RECORDS = int(os.environ.get("GTRACE_BENCH_RECORDS", 10_000_000))
REPEATS = 3
SELECTIONS = {
    "all": None,
    "8 usual": [
        "start",
        "end",
        "name",
        "device_id",
        "stream_id",
        "correlation_id",
        "grid_x",
        "block_x",
    ],
    "start, end, name": ["start", "end", "name"],
}


def best_of(*readers):
    """Each reader's quickest run, taking turns."""
    runs = [[] for _ in readers]
    for _ in range(REPEATS):
        for usages, read in zip(runs, readers, strict=True):
            began, cpu_began = time.perf_counter(), time.process_time()
            result = read()
            usages.append(Usage(time.perf_counter() - began, time.process_time() - cpu_began))
            del result
    return [Usage(min(u.seconds for u in us), min(u.cpu_seconds for u in us)) for us in runs]


def compare(trace, parquet, columns):
    def ours():
        return package.load().open(trace).table("concurrent_kernel", columns)

    def theirs():
        return pq.read_table(parquet, columns=columns)

    mine, other = ours(), theirs()
    for name in ("end", "name"):
        assert mine[name][-1000:].to_pylist() == other[name][-1000:].to_pylist()
    assert mine.shape == other.shape
    del mine, other
    return best_of(ours, theirs)


def library(work):
    """The Parquet file has pyarrow's defaults, and gives its strings back as dictionaries."""
    parquet = work.folder / "kernels.parquet"
    ratios = {name: [] for name in SELECTIONS}
    table("Workload", "Columns", "M rows/s", "Parquet", "Ratio", "CPU ns/row", "Parquet")
    for workload, path in measure.scripts(work).items():
        measure.capture(work, path, "--records", RECORDS)
        kernels = package.load().open(work.trace).table("concurrent_kernel")
        pq.write_table(kernels, parquet, compression="zstd")
        rows = kernels.num_rows
        del kernels
        for name, columns in SELECTIONS.items():
            usages = compare(work.trace, parquet, columns)
            ratios[name].append(usages[1].seconds / usages[0].seconds)
            rates = [rows / 1e6 / usage.seconds for usage in usages]
            costs = [usage.cpu_seconds * 1e9 / rows for usage in usages]
            row(workload, name, *rates, ratios[name][-1], *costs)
    return [
        target(f"{name} as fast as Parquet: {min(each):.2f} to {max(each):.2f}x", min(each) >= 1)
        for name, each in ratios.items()
    ]


if __name__ == "__main__":
    measure.main({"library": library})
