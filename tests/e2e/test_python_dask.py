"""gtdecode.dask, on a cluster of worker processes on loopback."""

import json
import os
from collections import defaultdict

import pytest
from support import exports, harness, jobs, package

KERNEL = "concurrent_kernel"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    if harness.SANITIZER != "none":
        pytest.skip("needs a build without sanitizers")
    import distributed

    package.load()
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def read(client):
    return package.load("gtdecode.dask").read


def plain(frame):
    """Its rows, with None for every sort of null."""
    return [tuple(row) for row in frame.astype(object).where(frame.notna(), None).values]


def test_the_kernel_summary_of_64_ranks(work, client, read):
    durations = defaultdict(list)
    for kernel in sum(jobs.ranks(work, 64), []):
        durations[kernel["name"]].append(kernel["end"] - kernel["start"])
    expected = {name: (len(d), sum(d), min(d), max(d)) for name, d in durations.items()}

    kernels = read(work.folder / "job", KERNEL)
    assert kernels.npartitions == 64

    def summary(key):
        grouped = kernels.groupby(key, observed=True).duration
        frame = grouped.agg(["count", "sum", "min", "max"], split_out=1).compute()
        return dict(zip(frame.index, plain(frame), strict=True))

    assert summary("name") == expected
    report = work.run(harness.GTRACE, "report", "-r", "kernels", "--format", "json", "job")
    assert summary("demangled") == {
        row["name"]: (row["count"], row["total_ns"], row["min_ns"], row["max_ns"])
        for row in json.loads(report.stdout)["rows"]
    }
    readers = kernels[["start"]].map_partitions(
        lambda frame: frame.assign(pid=os.getpid()), meta={"start": "Int64", "pid": "int64"}
    )
    assert set(readers.pid.compute()) <= set(client.run(os.getpid).values()) - {os.getpid()}


def test_a_partition_per_segment_still_pairs_ranges_across_them(work, read):
    ranges = read(jobs.scripted(work, jobs.RANGES), "range", ["name", "start", "end", "duration"])
    assert ranges.npartitions == 3
    assert sorted(plain(ranges.compute())) == jobs.RANGE_ROWS
    assert len(ranges) == len(jobs.RANGE_ROWS)


def test_files_with_different_fields_and_kinds_make_one_frame(work, read):
    old = f"old which=1 count={2**32 - 1} label=12"
    jobs.scripted(work, [old, "segment", "range start=1 end=2"], "a.gtrace", rank=1)
    jobs.scripted(work, [f"new count=-1 label=word added={2**64 - 1}"], "b.gtrace", rank=0)
    jobs.scripted(work, ["range start=1 end=2"], "c.gtrace", rank=2)
    frame = read(work.folder, "odd")
    assert plain(frame.compute()[["rank", "which", "count", "label", "added"]]) == [
        (0, None, -1, "word", 2**64 - 1),
        (1, "one", 2**32 - 1, "12", None),
    ]
    assert plain(frame[["added"]].compute()) == [(2**64 - 1,), (None,)]


def test_the_conversions_that_the_manual_gives(work, read):
    """More names than Dask's own guess at a category's codes can number."""
    import pyarrow.parquet as pq

    rows = [(f"k{i}", i + 1) for i in range(201)]
    exports.write(work, [exports.kernel(0, duration, name) for name, duration in rows])
    kernels = read(work.trace, KERNEL)
    assert kernels.duration.astype("float64").describe().compute()["50%"] == 101
    out = work.folder / "out"
    kernels[["name", "duration"]].astype({"name": "string"}).to_parquet(out)
    assert plain(pq.read_table(out, columns=["name", "duration"]).to_pandas()) == rows


def test_problems_reach_the_client(work, read):
    gtdecode = package.load()
    path = jobs.scripted(work, jobs.RANGES)
    with pytest.raises(gtdecode.TraceError, match="kind 'kernel'; there are: range"):
        read(path, "kernel")
    with pytest.raises(gtdecode.TraceError, match="no column 'nam'"):
        read(path, "range", ["nam"])
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.warns(gtdecode.IncompleteTraceWarning, match="unfinished"):
        read(path, "range")
