"""The Python package: tables, their consumers, and Parquet."""

import json
import os
import pickle
import resource
import struct
import subprocess
from collections import Counter

import duckdb
import polars
import pyarrow as pa
import pytest
from support import harness, jobs, package, script, workloads

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
KERNEL = "concurrent_kernel"


@pytest.fixture
def gtdecode(unsanitized):
    return package.load()


def rows(table, *columns):
    table.validate(full=True)
    return list(zip(*(table[name].to_pylist() for name in columns), strict=True))


def as_json_has_them(job):
    """Every record, in the form that support.script expects of gtdecode's JSON."""
    for kind in set(job.kinds) - {"clock", "stall", "warning"}:
        table = job.table(kind)
        table.validate(full=True)
        for record in table.to_pylist():
            for derived in ("duration", "rank", "trace"):
                record.pop(derived, None)
            if "flags" in record:
                record["flags"] = record["flags"].split("|") if record["flags"] else []
            yield {"kind": kind} | record


def time_by_name(kernels):
    totals = Counter()
    for kernel in kernels:
        totals[kernel["name"]] += kernel["end"] - kernel["start"]
    return dict(totals)


@pytest.mark.parametrize("count", [300, 12000])
def test_every_member_of_the_usual_kinds_arrives(work, gtdecode, count):
    """The longer run makes the encoder move fields from templates into columns."""
    members = {}
    for line in work.run(harness.player(), "--members").stdout.splitlines():
        kind, member, size = line.split()
        if kind in (KERNEL, "memcpy", "memcpy2", "memset", "runtime"):
            members.setdefault(kind, {})[member] = int(size)
    records = workloads.arbitrary(members, count, seed=count)
    work.capture(records, SIM_CALM=1, GTRACE_API="all")
    script.assert_same(list(as_json_has_them(gtdecode.open(work.trace))), records)


@pytest.mark.parametrize("name", ["power_iteration", "a100_nccl"])
def test_published_workloads_arrive(work, gtdecode, real_data, name):
    records = real_data.read(name)
    work.capture(records, GTRACE_API="all")
    script.assert_same(list(as_json_has_them(gtdecode.open(work.trace))), records)


def test_every_kind_has_the_columns_that_gtdecode_prints(work, gtdecode):
    listed = work.run(harness.player(), "--members").stdout.splitlines()
    kinds = {line.split()[0] for line in listed}
    work.capture([{"kind": kind} for kind in kinds], GTRACE_KINDS="all")
    job = gtdecode.open(work.trace)
    printed = work.decode()
    assert len({record["kind"] for record in printed}) > 15
    for record in printed:
        table = job.table(record.pop("kind"))
        table.validate(full=True)
        assert set(record) <= set(table.column_names)
    job.to_parquet(work.folder / "set")
    for kind in job.kinds:
        files = f"{work.folder}/set/kind={kind}/*/*"
        assert duckdb.read_parquet(files).shape[0] == job.table(kind).num_rows


def test_a_table_goes_straight_into_pyarrow_pandas_polars_and_duckdb(work, gtdecode):
    expected = time_by_name(sum(jobs.ranks(work, 3), []))
    job = gtdecode.open(work.folder / "job")
    table = job.table(KERNEL)
    grouped = table.group_by("name").aggregate([("duration", "sum")])
    assert dict(rows(grouped, "name", "duration_sum")) == expected
    assert table.to_pandas().groupby("name", observed=True).duration.sum().to_dict() == expected
    for source in (table, job.stream(KERNEL)):
        frame = polars.DataFrame(source).group_by("name").agg(polars.col("duration").sum())
        assert dict(frame.rows()) == expected
    for source in (table, job.stream(KERNEL)):
        query = duckdb.from_arrow(source).aggregate('name, sum("end" - start)')
        assert dict(query.fetchall()) == expected


def test_a_folder_is_one_job_in_order_of_rank(work, gtdecode):
    by_rank = jobs.ranks(work, 12, launches=5)
    (work.folder / "job" / "log.txt").write_text("not a trace")
    (work.folder / "job" / "._0.gtrace").write_text("what macOS leaves in an archive")
    job = gtdecode.open([work.folder / "job", str(work.folder / "job" / "3.gtrace")])
    assert [(t.rank, t.metadata["rank"]) for t in job.traces] == [(i, str(i)) for i in range(12)]
    assert [t.records for t in job.traces] == [4 * (5 + rank) for rank in range(12)]
    assert job.complete
    expected = [
        (rank, str(work.folder / "job" / f"{rank}.gtrace"), kernel["start"])
        for rank, kernels in enumerate(by_rank)
        for kernel in kernels
    ]
    for threads in (1, 5):
        assert rows(job.table(KERNEL, threads=threads), "rank", "trace", "start") == expected
    assert pickle.loads(pickle.dumps(job)).table(KERNEL) == job.table(KERNEL)


def test_a_job_can_have_more_files_than_a_process_may_open(work, gtdecode):
    data = jobs.scripted(work, ["range start=1 end=3"]).read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = max(map(int, os.listdir("/proc/self/fd"))) + 40
    for number in range(2 * limit):
        (work.folder / f"{number}.gtrace").write_bytes(data)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limits[1]))
    try:
        assert gtdecode.open(work.folder).table("range").num_rows == 2 * limit + 1
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_chosen_columns_come_in_the_order_asked_and_with_exact_types(work, gtdecode):
    start = workloads.EPOCH + 1
    name = workloads.kernel_name("gemm", 4)
    work.capture(
        [
            {"kind": KERNEL, "start": start, "end": start + 200, "name": name},
            {"kind": KERNEL, "start": start + 900, "end": start + 800, "name": None},
        ]
    )
    job = gtdecode.open(work.trace)
    table = job.table(KERNEL, ["demangled", "duration", "start", "stream_id"])
    text = pa.dictionary(pa.int32(), pa.string())
    assert table.schema.types == [text, pa.int64(), pa.int64(), pa.uint32()]
    assert rows(table, "demangled", "duration", "start") == [
        ("void net::gemm<4, float>(float*, float const*, int)", 200, start),
        (None, None, start + 900),
    ]
    assert job.table(KERNEL, "start").column_names == ["start"]
    assert job.table(KERNEL, []).shape == (2, 0)


def test_odd_names_stay_text_and_stay_distinct(work, gtdecode):
    raw = [bytes([byte]) + b"x" for byte in range(1, 256)]
    raw += ["é\u2028\u202e\x85😀".encode(), "😀".encode()[:3], b"\xed\xa0\x80", b"\xc0\x80"]
    raw += [b"\xe2A\xc3\xa9", b"", b"n" * 2**20]
    names = [name.decode("utf-8", "surrogateescape") for name in raw]
    kernels = [{"kind": KERNEL, "start": 1, "end": 2, "name": name} for name in names]
    work.capture(kernels, SIM_CALM=1)  # so that buffers keep their order
    expected = [(name.encode("utf-8", "backslashreplace").decode(),) for name in names]
    assert rows(gtdecode.open(work.trace).table(KERNEL), "name") == expected


def test_versions_of_a_kind_share_one_table(work, gtdecode):
    half = struct.unpack("I", struct.pack("f", 0.5))[0]
    old = f"old which=1 bits=13 small=-2 count={2**32 - 1} ratio={half} if_one=7 label=12"
    old += f" pair={3 + (4 << 32)} blob=AB tag={0x6968} rank=9"
    jobs.scripted(work, [old, "old which=2 if_two=-7", "old which=3"], "a.gtrace", rank=1)
    new = f"new count=-1 small={2**40} ratio=3 label=word added={2**64 - 1}"
    jobs.scripted(work, [new], "b.gtrace", rank=2)
    table = gtdecode.open(work.folder).table("odd").drop_columns("trace")
    table.validate(full=True)
    assert table.to_pydict() == {
        "which": ["one", "two", "3", None],
        "bits": ["one|four|8", "", "", None],
        "small": [-2, 0, 0, 2**40],
        "count": [2**32 - 1, 0, 0, -1],
        "ratio": [0.5, 0, 0, 3],
        "if_one": [7, None, None, None],
        "if_two": [None, -7, None, None],
        "label": ["12", "0", "0", "word"],
        "pair": ["3 4", "0 0", "0 0", None],
        "blob": ["4142", None, None, None],
        "tag": ["hi", "", "", None],
        "added": [None, None, None, 2**64 - 1],
        "rank_": [9, 0, 0, None],
        "rank": [1, 1, 1, 2],
    }


def test_the_range_table_shows_each_open_range_once(work, gtdecode):
    columns = "name", "start", "end", "duration"
    job = gtdecode.open(jobs.scripted(work, jobs.RANGES))
    assert job.kinds == ("range",)
    assert sorted(rows(job.table("range"), *columns)) == jobs.RANGE_ROWS
    only_open = gtdecode.open(jobs.scripted(work, jobs.RANGES[:1], "killed.gtrace"))
    assert rows(only_open.table("range"), *columns) == [("epoch", 100, 0, None)]


def test_a_killed_programs_open_nvtx_range_is_in_the_table(work, gtdecode):
    def both_are_written():
        seen = {(record["kind"], record.get("name")) for record in work.peek()}
        return {("range", "done"), ("range", "stuck")} <= seen

    program = harness.BUILD / "tests" / "nvtx" / "annotate"
    options = {"NVTX_INJECTION64_PATH": harness.LIBRARY, "GTRACE_FLUSH_PERIOD": "20ms"}
    with work.start(program, "idle", popen={"stdin": subprocess.PIPE}, **options) as process:
        try:
            harness.wait_until(both_are_written)
        finally:
            process.kill()
    with pytest.warns(gtdecode.IncompleteTraceWarning):
        ranges = gtdecode.open(work.trace).table("range")
    ended = sorted((name, end > 0) for name, end in rows(ranges, "name", "end"))
    assert ended == [("done", True), ("stuck", False)]


def ten_chunks(work):
    chunks = [
        [f"range start={1 + i * 1000 + j} end={j**5 % 99991}" for j in range(500)]
        for i in range(10)
    ]
    return jobs.scripted(work, [line for chunk in chunks for line in (*chunk, "flush")])


def test_a_cut_trace_warns_and_gives_what_is_whole(work, gtdecode):
    data = ten_chunks(work).read_bytes()
    work.trace.write_bytes(data[: len(data) * 55 // 100])
    with pytest.warns(gtdecode.IncompleteTraceWarning, match="trace.gtrace.*unfinished") as caught:
        job = gtdecode.open(work.trace)
    assert caught[0].filename == __file__
    assert not job.complete
    # As if its program still ran: the job keeps to what it opened.
    work.trace.write_bytes(data)
    assert job.table("range").num_rows == 2500


def test_damage_is_known_as_soon_as_the_trace_is_open(work, gtdecode):
    jobs.damage(ten_chunks(work), 0.55)
    with pytest.warns(gtdecode.IncompleteTraceWarning, match="damaged in 1 place"):
        job = gtdecode.open(work.trace)
    assert job.table("range").num_rows == 4500


@pytest.mark.parametrize(
    "change",
    [os.remove, lambda path: jobs.damage(path, 0.55), lambda path: os.truncate(path, 999)],
    ids=["removed", "damaged", "cut"],
)
def test_a_change_after_opening_is_an_error_and_leaves_no_parquet(work, gtdecode, change):
    job = gtdecode.open(ten_chunks(work))
    change(work.trace)
    before = set(work.folder.iterdir())
    with pytest.raises(OSError, match="trace.gtrace: .*since it was opened"):
        job.table("range")
    with pytest.raises(OSError, match="since it was opened"):
        job.to_parquet(work.folder / "set")
    assert set(work.folder.iterdir()) == before


def test_bad_input_names_its_cause(work, gtdecode):
    with pytest.raises(gtdecode.TraceError, match="holds no .gtrace file"):
        gtdecode.open(work.folder)
    with pytest.raises(gtdecode.TraceError, match="absent: No such file"):
        gtdecode.open(work.folder / "absent")
    with pytest.raises(gtdecode.TraceError, match="not a gtrace file"):
        gtdecode.open(__file__)
    job = gtdecode.open(jobs.scripted(work, jobs.RANGES))
    with pytest.raises(gtdecode.TraceError, match="kind 'kernel'; there are: range$"):
        job.table("kernel")
    with pytest.raises(gtdecode.TraceError, match="column 'nam'; there are: .*thread_id, name"):
        job.table("range", ["start", "nam"])


def test_duckdb_and_polars_read_the_parquet_set(work, gtdecode):
    by_rank = jobs.ranks(work, 3)
    # A second process of one rank, on an older CUPTI with fewer fields.
    extra = {"kind": KERNEL, "start": 5, "end": 12, "name": "helper"}
    work.capture([extra], release=harness.RELEASES[0], RANK=1, GTRACE_OUTPUT="job/z.gtrace")
    by_rank[1].append(extra)
    out = work.folder / "new" / "set"
    gtdecode.open(work.folder / "job").to_parquet(out)
    files = sorted(str(path.relative_to(out)) for path in out.glob("kind=memcpy/*/*"))
    assert files == [f"kind=memcpy/rank={rank}/part-0.parquet" for rank in range(3)]
    assert [t["rank"] for t in json.loads((out / "_traces.json").read_text())] == [0, 1, 1, 2]

    expected = {
        (rank, name, time)
        for rank, kernels in enumerate(by_rank)
        for name, time in time_by_name(kernels).items()
    }
    query = 'SELECT rank, name, sum("end" - start) FROM read_parquet(?) GROUP BY ALL'
    assert set(duckdb.execute(query, [f"{out}/kind={KERNEL}/*/*"]).fetchall()) == expected
    frame = polars.scan_parquet(out / f"kind={KERNEL}", hive_partitioning=True)
    totals = frame.group_by("rank", "name").agg(polars.col("duration").sum())
    assert set(totals.collect().rows()) == expected


def test_parquet_goes_into_an_empty_folder_but_replaces_nothing(work, gtdecode):
    job = gtdecode.open(jobs.scripted(work, [*jobs.RANGES, "old which=1"]))
    out = work.folder / "set"
    out.mkdir()
    job.to_parquet(out, "range")
    assert sorted(path.name for path in out.iterdir()) == ["_traces.json", "kind=range"]
    for taken in (out, work.trace):
        with pytest.raises(FileExistsError):
            job.to_parquet(taken)
    query = 'SELECT name, start, "end", duration FROM read_parquet(?) ORDER BY name'
    assert duckdb.execute(query, [f"{out}/*/*/*"]).fetchall() == jobs.RANGE_ROWS
