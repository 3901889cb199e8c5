"""gtrace report on the published traces, against SQL and published results."""

import csv
import gzip
import json
import lzma
import re
import sqlite3

import pytest
from support import reports
from support.harness import GTRACE
from support.reports import data, rows


def import_export(work, real_data, name):
    plain = work.folder / f"{name}.sqlite"
    plain.write_bytes(
        lzma.decompress((real_data.data_folder() / f"nsys/{name}.sqlite.xz").read_bytes())
    )
    work.run(GTRACE, "import", plain, "-o", work.trace)
    return sqlite3.connect(plain)


@pytest.mark.parametrize("name", ["gpt_run_b", "solver_run_a", "power_iteration", "two_gpu_before"])
def test_sums_equal_sql(work, real_data, name):
    database = import_export(work, real_data, name)
    figures = "count(*), sum(end - start), min(end - start), max(end - start)"
    keys = "count total_ns min_ns max_ns"

    def ask(columns, table, rest):
        return sorted(database.execute(f"SELECT {columns} FROM CUPTI_ACTIVITY_KIND_{table} {rest}"))

    kernels = ask(figures, "KERNEL", "GROUP BY coalesce(mangledName, demangledName)")
    assert sorted(rows(work, "kernels", keys, "--names", "mangled")) == kernels
    assert sorted(rows(work, "api", keys)) == ask(figures, "RUNTIME", "GROUP BY nameId")
    copies = ask(f"{figures}, sum(bytes)", "MEMCPY", "GROUP BY copyKind, srcKind, dstKind")
    assert sorted(rows(work, "copies", f"{keys} bytes", "-n", "memcpy")) == copies
    [joined] = ask(
        "count(*), sum(max(k.start - r.end, 0))",
        "KERNEL",
        "k JOIN CUPTI_ACTIVITY_KIND_RUNTIME r ON k.correlationId = r.correlationId "
        "AND k.globalPid >> 24 = r.globalTid >> 24",
    )
    found = rows(work, "launches", "count queue_ns", "-k", "kernel")
    assert tuple(map(sum, zip(*found, strict=True))) == joined


@pytest.mark.parametrize(
    ("name", "total", "calls"), [("two_gpu_before", 535.20, 68), ("two_gpu_after", 488.84, 60)]
)
def test_two_gpu_figures(work, real_data, name, total, calls):
    import_export(work, real_data, name).close()
    kernels = rows(work, "kernels", "name count total_ns", "--names", "short")
    assert round(sum(time for *_, time in kernels) / 1e6, 2) == total
    assert kernels[0][:2] == ("flash_fwd_kernel", calls)
    assert len(rows(work, "ranges", "name")) < 100


def test_graph_records_are_work(work, real_data):
    import_export(work, real_data, "gpt_graph").close()
    assert data(work, "timeline")["computation_ns"] // 10**6 == 7811
    for name in reports.NAMES:
        assert data(work, name)["complete"]


@pytest.mark.parametrize("name", ["h100_qwen", "mi300_qwen", "amd_vllm_graph"])
def test_timeline_matches_tracelens(work, real_data, name):
    folder = real_data.data_folder()
    source = gzip.decompress((folder / f"kineto/{name}.json.gz").read_bytes())
    # Decimals pass through as text, as a double would lose their nanoseconds.
    trace = json.loads(source, parse_float=lambda digits: f"<<{digits}>>")
    events = trace["traceEvents"]
    calls = [e for e in events if e.get("cat") in ("cuda_runtime", "cuda_driver")]
    linked = {e["args"].get("correlation") for e in calls}
    on_gpu = ("kernel", "gpu_memcpy", "gpu_memset")
    trace["traceEvents"] = [
        e for e in events if e.get("cat") not in on_gpu or e["args"].get("correlation") in linked
    ]
    (work.folder / "linked.json").write_text(re.sub(r'"<<(.*?)>>"', r"\1", json.dumps(trace)))
    work.run(GTRACE, "import", "linked.json", "-o", work.trace)
    found = data(work, "timeline")
    with open(folder / f"expected/{name}.timeline.csv") as table:
        expected = {row["type"]: float(row["time ms"]) * 1e6 for row in csv.DictReader(table)}
    for key in ("computation", "exposed_comm", "exposed_memcpy", "busy", "idle", "total"):
        assert found[f"{key}_ns"] == pytest.approx(expected[f"{key}_time"], abs=2000), key


@pytest.mark.parametrize(
    ("name", "steps", "kernels"),
    [
        ("gpt_forward", 10, 1832),
        ("gpt_run_a", 4, 1832),
        ("resnet_run_a", 6, 1462),
        ("v100_training", 5, 870),
        ("a100_nccl", 3, 900),
    ],
)
def test_steps_are_inferred_without_ranges(work, real_data, name, steps, kernels):
    work.capture(real_data.read(name))
    found = data(work, "steps")
    assert found["inferred"]
    assert [r["kernels"] for r in found["rows"] if r["phase"] == "step"] == [kernels] * steps


@pytest.mark.parametrize("name", ["solver_run_a", "solver_run_b"])
def test_a_solvers_step_is_its_outer_loop_in_each_run(work, real_data, name):
    records = real_data.read(name)
    # The solver checks for convergence once after each run of its inner loop.
    checks = sum("check_Rk" in record.get("name", "") for record in records)
    work.capture(records)
    found = data(work, "steps")
    assert found["marker"].startswith("compute_B")
    assert found["steps"] == checks > 300


def test_the_layers_in_one_graph_launch_are_not_steps(work, real_data):
    source = real_data.data_folder() / "kineto/amd_vllm_graph.json.gz"
    work.run(GTRACE, "import", source, "-o", work.trace)
    assert data(work, "steps")["steps"] == 0


@pytest.mark.parametrize("name", ["a100_nccl", "v100_training"])
def test_a_backward_range_holds_the_autograd_threads_kernels(work, real_data, name):
    source = real_data.data_folder() / f"kineto/{name}.json.gz"
    events = json.loads(gzip.decompress(source.read_bytes()))["traceEvents"]
    passes = [
        e for e in events if (e.get("cat"), e["name"]) == ("user_annotation", "## backward ##")
    ]
    inside = {
        e["args"]["correlation"]
        for e in events
        if e.get("cat") in ("cuda_runtime", "cuda_driver")
        and any(p["ts"] <= e["ts"] < p["ts"] + p["dur"] for p in passes)
    }
    expected = sum(e.get("cat") == "kernel" and e["args"]["correlation"] in inside for e in events)
    assert expected > 1000
    work.run(GTRACE, "import", source, "-o", work.trace)
    found = rows(work, "kernels", "count", "--range", "## backward ##")
    assert sum(count for (count,) in found) == expected
