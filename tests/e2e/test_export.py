"""What holds for every export format."""

import random
import resource
import signal
import subprocess

import pytest
from support import harness, jobs, workloads
from support.exports import EPOCH, EXTENSIONS, call, expected, export, kernel, slices, span, write

every_format = pytest.mark.parametrize("form", EXTENSIONS)


def launches(count, name="k{}"):
    records = []
    for i in range(count):
        records.append(call(100 * i, 100 * i + 20, i + 1))
        records.append(kernel(100 * i + 30, 100 * i + 90, name.format(i % 9), correlation=i + 1))
    return records


def contents(work):
    return sorted(path.name for path in work.folder.iterdir())


@every_format
def test_odd_names_and_short_kernels_at_the_epoch_arrive_whole(work, form):
    names = [bytes([b]).decode("utf-8", "surrogateescape") + "x" for b in range(1, 256)]
    names += ["cut \udce2\udc82", "two\nlines\r\n", '"}],\\', "'); DROP TABLE strings;--", "é😀"]
    names += ["w" * 2**20, "v" * 2**20, "u" * 2**20, "after the long ones"]
    records = [kernel(1000 * i + 1, 1000 * i + 201, name) for i, name in enumerate(names)]
    records += [span(1000 * i, 1000 * i + 333, name) for i, name in enumerate(names)]
    write(work, records, host='a"é', program="p\n")
    assert slices(export(work, form)) == expected(records)


@every_format
def test_overlapping_slices_all_arrive_whatever_their_order(work, form):
    rng = random.Random(23)
    records = [span(i, 5000 - i, f"nested {i}", thread=12) for i in range(300)]
    for i in range(600):
        start = rng.randrange(300)
        end = start + rng.choice([0, 1, 5, 40, 200])
        records.append(
            rng.choice(
                [kernel(start, end, f"k{i}"), span(start, end, f"r{i}"), call(start, end, i)]
            )
        )
    rng.shuffle(records)
    write(work, records[:300], records[300:600], records[600:])
    assert slices(export(work, form)) == expected(records)


STEP = [
    span(0, 100, "forward"),
    span(10, 50, "layer"),
    call(20, 30, 1),
    kernel(150, 200, "gemm", correlation=1),
    span(100, 300, "backward"),
    call(110, 120, 2),
    kernel(210, 260, "grad", stream=8, device=1, correlation=2),
    call(40, 45, 3, "cudaMalloc", thread=12),
]


@pytest.mark.parametrize("form", ["chrome", "sqlite"])
def test_filters(work, form):
    write(work, STEP)
    for options, kept in {
        "--kind kernel": [3, 6],
        "--name ward --name GEM": [0, 3, 4],
        "--stream 8": [0, 1, 2, 4, 5, 6, 7],
        "--device 0": [0, 1, 2, 3, 4, 5, 7],
        "--range forward": [0, 1, 2, 3],
        "--range back --kind kernel": [6],
        "--from 115ns --to 150ns": [3, 4, 5],
        f"--from @{EPOCH + 201}": [4, 6],
        "--name nothing": [],
    }.items():
        assert slices(export(work, form, *options.split())) == expected(STEP[i] for i in kept)


def test_an_empty_export_says_so(work):
    write(work, STEP)
    command = [harness.GTRACE, "export", work.trace, "--force", "--range"]
    assert "nothing passes the filters" in work.run(*command, "froward").stderr
    assert "nothing passes the filters" not in work.run(*command, "forward").stderr


@every_format
def test_parts_add_up(work, form):
    records = launches(6000) + [span(0, 600_000, "all of it")]
    write(work, records[:5000], records[5000:])
    parts = sorted(export(work, form, "--split", "400K", out="parts").iterdir())
    assert len(parts) > 1 and max(part.stat().st_size for part in parts) <= 400 * 1024
    assert slices(*parts) == expected(records)


@every_format
def test_windows_add_up(work, form):
    records = launches(100)
    write(work, records[:120], records[120:])
    early = slices(export(work, form, "--to", "4995ns"))
    assert len(early) == 100
    assert early + slices(export(work, form, "--from", "4996ns")) == expected(records)


@every_format
def test_a_killed_programs_open_ranges_arrive_once(work, form):
    jobs.scripted(work, jobs.RANGES)
    still_open = 0 if form == "sqlite" else 200
    rows = [(name, start, end or still_open) for name, start, end, _ in jobs.RANGE_ROWS]
    assert sorted(slices(export(work, form)).elements()) == rows
    later = slices(export(work, form, "--from", "@146"))
    assert sorted(later.elements()) == [row for row in rows if row[2] not in (120, 145)]


@every_format
def test_a_damaged_trace_gives_the_rest_and_says_so(work, form):
    records = launches(300)
    jobs.damage(write(work, records[:200], records[200:400], records[400:]), 0.5)
    assert slices(export(work, form, status=3)) == expected(records[:200] + records[400:])


@pytest.mark.parametrize("form", ["perfetto", "chrome"])
def test_work_without_times_is_counted(work, form):
    write(work, [kernel(0, 5), kernel(10, -EPOCH), kernel(30, 20)])
    output = work.run(harness.GTRACE, "export", work.trace, "-f", form)
    assert "no usable times: 2" in output.stderr
    assert slices(work.trace.with_suffix(EXTENSIONS[form])) == expected([kernel(0, 5)])


@pytest.mark.parametrize("form", ["perfetto", "chrome"])
def test_hosts_are_put_on_one_clock(work, form):
    rng = random.Random(1)
    ends = [2_000_000 * i + rng.randrange(900_000) for i in range(1, 60)]
    ranks = []
    for rank, ahead in enumerate([0, 700_000]):
        name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
        ranks.append([kernel(end - 90_000 + ahead, end + ahead, name) for end in ends])
        facts = {"rank": str(rank), "host": f"node{rank}", "pid": "5"}
        write(work, ranks[-1], name=f"job/{rank}.gtrace", **facts)

    def exported(name, *options):
        (work.folder / name).mkdir()
        folder = export(work, form, *options, source="job", out=name)
        return slices(*folder.iterdir())

    assert exported("aligned") == expected(ranks[0] * 2)
    assert exported("window", "--from", f"@{EPOCH + ends[9] + 1}") == expected(ranks[0][10:] * 2)
    assert exported("recorded", "--no-align") == expected(ranks[0] + ranks[1])


@every_format
@pytest.mark.parametrize("options", [[], ["--split", "1M"]])
def test_a_failed_export_leaves_nothing(work, form, options):
    write(work, launches(6000))
    (work.folder / "old").write_text("precious")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))}
    out = ["-o", "new"] if options else ["-o", "old", "--force"]
    command = [harness.GTRACE, "export", work.trace, "-f", form, *out, *options]
    assert f"cannot write {out[1]}" in work.run(*command, status=2, popen=limit).stderr
    assert contents(work) == ["old", "trace.gtrace"]
    assert (work.folder / "old").read_text() == "precious"


def test_an_interrupted_export_leaves_nothing(work, unsanitized):
    work.capture(workloads.training(), "--records", 3_000_000, SIM_CALM=1)
    before = contents(work)
    with work.start(harness.GTRACE, "export", work.trace, "-f", "sqlite") as process:
        harness.wait_until(lambda: list(work.folder.glob(".gtrace-export-*/*")))
        process.terminate()
    assert process.returncode == -signal.SIGTERM and contents(work) == before


def test_nothing_is_overwritten_unasked_and_an_input_never(work):
    original = write(work, STEP).read_bytes()
    (work.folder / "link").symlink_to(work.trace)
    (work.folder / "trace.pftrace").write_text("precious")
    for options, cause in {
        "": "trace.pftrace exists already",
        "-o trace.gtrace --force -f chrome": "one of the traces",
        "-o link --force": "one of the traces",
        "-o . --force": "exists already; -o needs a file's name",
        "-o trace.pftrace --force --split 1M": "exists already",
        "-o missing/out": "No such file",
        "-o - -f sqlite": "database",
        "-o - --split 1M": "folder",
        "-o out.json.gz": "not compressed",
        "-o out.parquet": "to_parquet",
        "-o out.csv": "--format csv",
        "-o out.gtrace": "not a trace",
        "--split 5": "256K or more",
        "--device x": "GPU's number",
        "--format csv": "perfetto",
    }.items():
        output = work.run(harness.GTRACE, "export", work.trace, *options.split(), status=2)
        assert cause in output.stderr
    assert contents(work) == ["link", "trace.gtrace", "trace.pftrace"]
    assert work.trace.read_bytes() == original
    assert (work.folder / "trace.pftrace").read_text() == "precious"


def test_the_extension_chooses_the_format_and_a_pipe_gets_the_same(work):
    write(work, STEP)
    work.run(harness.GTRACE, "export", work.trace, "-o", "a.json")
    piped = work.run(harness.GTRACE, "export", work.trace, "-f", "chrome", "-o", "-")
    assert piped.stdout == (work.folder / "a.json").read_text()
    assert slices(work.folder / "a.json") == expected(STEP)


@every_format
def test_memory_is_far_smaller_than_the_trace(work, form, unsanitized):
    work.capture(workloads.training(), "--records", 1_500_000, SIM_CALM=1)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))}
    out = "out.sqlite" if form == "sqlite" else "-"
    command = [harness.GTRACE, "export", work.trace, "-f", form, "-o", out]
    output = work.run(*command, popen=limit | {"stdout": subprocess.DEVNULL})
    (work.folder / "out.sqlite").unlink(missing_ok=True)
    assert int(output.stderr.split()[-2].replace(",", "")) >= 1_500_000
