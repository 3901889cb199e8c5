"""Jobs whose names or shapes never repeat, or that are sparse. Answers come from the records."""

import csv
import json
from collections import Counter

import pytest
from bench import features
from support import harness, import_samples, package, reports
from support.harness import GTDECODE, GTRACE

LIMIT = 100_000
NOTE = "--all-range-names"


def import_ranges(work, names):
    events = [import_samples.event("user_annotation", n, 2 + 2 * i, 1) for i, n in enumerate(names)]
    events += [import_samples.event("user_annotation", "step 1", 1, 2 * len(events) + 2)]
    events += [import_samples.event("user_annotation", "wait 7", 10**7, 0, unended=1)]
    (work.folder / "source.json").write_text(json.dumps(events))
    work.run(GTRACE, "import", "source.json", "-o", work.trace)


def counts(work, report, *options):
    ran = work.run(GTRACE, "report", "-f", "json", "-r", report, *options, work.trace)
    return {r["name"]: r["count"] for r in json.loads(ran.stdout)["rows"]}, NOTE in ran.stderr


def test_range_names_up_to_the_limit_stay_apart(work):
    names = [f"load id{n}" for n in range(LIMIT - 2)]
    import_ranges(work, names)
    assert counts(work, "ranges") == (Counter([*names, "step"]), False)


def test_past_the_limit_range_names_lose_their_numbers(work):
    names = [f"{'load' if n % 3 else 'save'} id{n}.bin" for n in range(LIMIT + 2)]
    import_ranges(work, names)
    assert counts(work, "ranges") == ({"load *.bin": 66_668, "save *.bin": 33_334, "step": 1}, True)
    assert counts(work, "ranges", "--name", "id7777?.") == (
        {"load *.bin": 7, "save *.bin": 3},
        True,
    )
    assert counts(work, "ranges", NOTE) == (Counter([*names, "step"]), False)
    assert len(reports.text(work, "nvtx_sum", "-f", "csv").splitlines()) == len(names) + 2
    assert "wait 7" in reports.text(work, "hang")


def test_names_that_differ_in_more_than_numbers_share_a_row(work):
    letters = str.maketrans("0123456789", "ghijklmnop")
    import_ranges(work, [str(n).translate(letters) for n in range(LIMIT + 2)])
    assert counts(work, "ranges") == ({"(others)": LIMIT + 2, "step": 1}, True)


def test_ever_new_shapes_change_no_total(work, unsanitized):
    work.run(features.PLAYER, "sizes", 3 * LIMIT, "cuda", **harness.INJECTED, SIM_CALM=1)
    table = work.run(GTDECODE, "-f", "csv", "-k", "kernel", work.trace).stdout
    kernels = list(csv.DictReader(table.splitlines()))
    times = Counter()
    for kernel in kernels:
        times[kernel["demangled"]] += int(kernel["end"]) - int(kernel["start"])
    assert dict(reports.rows(work, "kernels", "name total_ns")) == times
    shapes = Counter((k["demangled"], f"{k['grid_x']}x{k['grid_y']}x1") for k in kernels)
    assert len(shapes) > LIMIT
    assert {(n, g): c for n, g, c in reports.rows(work, "shapes", "name grid count")} == shapes
    baseline = json.loads(work.run(GTRACE, "baseline", work.trace).stdout)
    assert len(baseline["kernels"]) == len(times)


@pytest.mark.parametrize("shape", ["sizes", "ranges"])
def test_a_summary_of_twice_the_job_takes_little_more_memory(tmp_path, shape, unsanitized):
    summary = features.reading(GTRACE, "report")
    small, large = (summary(features.Job(tmp_path, shape, n * LIMIT)).peak_mib for n in (12, 24))
    assert large < small + 100  # a trait for each would add over 300


def test_a_sparse_trace_gives_few_batches_with_the_same_cells(work, unsanitized):
    work.run(features.PLAYER, "month", 6000, "cuda", **harness.INJECTED, SIM_CALM=1)
    assert len(work.decode("--kind", "clock")) > 30  # one for each chunk
    job = package.load().open(work.trace)
    for kind in ("concurrent_kernel", "range", "memcpy"):
        table, records = job.table(kind), [r for r in work.decode() if r["kind"] == kind]
        assert len(table.to_batches()) == 1
        for column in {"start", "end", "name", "domain", "grid_x", "bytes"} & {*table.column_names}:
            assert table[column].to_pylist() == [record[column] for record in records]
