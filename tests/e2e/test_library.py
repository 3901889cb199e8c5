"""libgtdecode's tables, from C. These also run under the sanitizers, which Python cannot."""

import pytest
from support import harness, jobs, workloads

SUM_TABLE = harness.BUILD / "tests" / "library" / "sum-table"
EXAMPLE = harness.BUILD / "decode" / "library" / "example"


def sums(work, kind, *traces, threads=0, batches=256):
    lines = work.run(SUM_TABLE, kind, threads, batches, *traces).stdout.splitlines()
    return {name: (int(count), int(total)) for name, count, total in map(str.split, lines)}


def sum_of(values):
    numbers = [sum(v.encode()) if isinstance(v, str) else v for v in values if v is not None]
    return len(numbers), sum(numbers) % 2**64


def test_columns_outlive_their_batch_stream_and_job(work):
    by_rank = jobs.ranks(work, 6)
    kernels = sum(by_rank, [])
    got = sums(work, "concurrent_kernel", *work.traces(), threads=1)
    for threads in (2, 1000):
        assert sums(work, "concurrent_kernel", *work.traces(), threads=threads) == got
    for column, member in [("end", "end"), ("name", "name"), ("grid_x", "gridX")]:
        assert got[column] == sum_of(kernel[member] for kernel in kernels)
    assert got["duration"] == sum_of(kernel["end"] - kernel["start"] for kernel in kernels)
    assert got["rank"] == sum_of(rank for rank, own in enumerate(by_rank) for _ in own)
    assert got["access_policy_window"] == (0, 0)


@pytest.mark.parametrize("batches", [0, 1, 5])
def test_a_stream_can_be_released_part_way(work, batches):
    lines = [line for i in range(1, 41) for line in (f"range start={i} end=50", "segment")]
    got = sums(work, "range", jobs.scripted(work, lines), threads=3, batches=batches)
    assert got["start"] == sum_of(range(1, batches + 1))


def test_a_table_of_full_blocks_spans_several_slabs(work):
    records = workloads.training(steps=1, launches=100)
    work.capture(records, "--records", 300_000, SIM_CALM=1)
    kernels = jobs.of_kind(records) * 1500
    got = sums(work, "concurrent_kernel", work.trace, work.trace, threads=2)
    assert got["grid_x"] == sum_of(kernel["gridX"] for kernel in kernels * 2)
    assert got["grid_y"] == (2 * len(kernels), 2 * len(kernels))


def test_ranges_that_never_ended_are_in_the_range_table(work):
    got = sums(work, "range", jobs.scripted(work, jobs.RANGES), threads=2)
    columns = zip(*jobs.RANGE_ROWS, strict=True)
    for name, values in zip(["name", "start", "end", "duration"], columns, strict=True):
        assert got[name] == sum_of(values)


def test_fields_that_vary_in_every_record(work):
    rows = range(1, 4000)
    lines = [f"old which={1 + i % 2} if_one={i} small={-i} label={i} blob=x{i}" for i in rows]
    got = sums(work, "odd", jobs.scripted(work, [*lines, "new small=-5 label=é"]))
    assert got["small"] == sum_of([-5, *(-i for i in rows)])
    assert got["if_one"] == sum_of(i for i in rows if i % 2 == 0)
    assert got["label"] == sum_of(["é", *map(str, rows)])
    assert got["blob"] == sum_of(f"x{i}".encode().hex() for i in rows)


def test_errors_name_their_cause(work):
    jobs.scripted(work, jobs.RANGES)
    (work.folder / "notes.txt").write_text("These are not the bytes of a trace.\n")

    def error(kind, *traces):
        return work.run(SUM_TABLE, kind, 0, 1, *traces, status=2).stderr

    assert error("rang", work.trace) == "no records of kind 'rang'; there are: range\n"
    assert error("range", work.trace, "notes.txt", work.trace) == "notes.txt: not a gtrace file\n"
    assert error("range", "absent") == "absent: No such file or directory\n"
    assert error("range", "/dev/null") == "/dev/null: not a regular file\n"


def test_the_example_adds_up_each_rank_and_mentions_a_cut_trace(work):
    by_rank = jobs.ranks(work, 3)
    cut = work.folder / "job" / "1.gtrace"
    cut.write_bytes(cut.read_bytes()[:-1])
    result = work.run(EXAMPLE, *reversed(work.traces()))
    assert result.stdout.splitlines() == [
        f"rank {rank}: {len(own)} kernels, {sum(k['end'] - k['start'] for k in own)} ns"
        for rank, own in enumerate(by_rank)
    ]
    assert result.stderr.startswith(f"{cut} is not complete: unfinished")
