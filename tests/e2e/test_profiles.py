"""Reports and exports of stacks: on planted answers, and on programs that were really captured."""

import json
import random
import re
import shutil
import sys
from collections import Counter

import pytest
from support import forge, harness, reports, samples, stacks
from support.browser import CHROMIUM, Browser, make_page
from support.exports import export, load
from support.harness import GTRACE
from support.profiles import folded, launch_stack, launches, module, sample, stack, tool
from support.reports import kernel, launched, span

PACKAGES = "/env/lib/python3.12/site-packages"
MAIN = ("main", "/src/train.py", 40)
TORCH = [(1, 0x10), (2, 0x20), ("Linear.forward", f"{PACKAGES}/torch/nn/linear.py", 125)]
MODULES = [module(1, "/none/libcuda.so.1"), module(2, f"{PACKAGES}/torch/lib/libtorch_cuda.so")]
GEMM = "_ZN3net4gemmEPf"


def python(*names):
    return stack(*[(name, "/src/data.py", 10 + len(name)) for name in names])


@pytest.fixture
def training(work):
    def site(function, line):
        return stack(*TORCH, (function, "/src/model.py", line), MAIN)

    records = launches(
        (GEMM, 500, site("attend", 12)),
        ("softmax", 100, site("attend", 12)),
        (GEMM, 250, site("attend", 13)),
        ("relu;\n", 80, site("mlp", 30)),
        (GEMM, 40, stack(*TORCH[:2], cut=True)),
        ("lost", 30, None),
    )
    taken = [sample(t, python("decode", "load", "main")) for t in range(3)]
    taken += [sample(500, python("load", "load", "main")), sample(600, python("log"), thread=2)]
    reports.write(work.trace, MODULES + records + taken + [span("late", 300, 700)])
    return work


def test_callers_are_the_users_lines(training):
    keys = "function file line total_ns count percent main_work"
    assert reports.rows(training, "callers", keys) == [
        ("attend", "/src/model.py", 12, 600_000, 2, 60, "net::gemm(float*)"),
        ("attend", "/src/model.py", 13, 250_000, 1, 25, "net::gemm(float*)"),
        ("mlp", "/src/model.py", 30, 80_000, 1, 8, "relu;\n"),
        ("libtorch_cuda.so+0x20", None, None, 40_000, 1, 4, "net::gemm(float*)"),
        ("[no stack]", None, None, 30_000, 1, 3, "lost"),
    ]
    assert reports.rows(training, "callers", "location count", "--name", "softmax") == [
        ("model.py:12", 1)
    ]
    assert reports.rows(training, "callers", "line", "--range", "late") == [(13,), (12,)]
    skipping = reports.rows(training, "callers", "location total_ns", "--skip-frames", "model.py")
    assert skipping[0] == ("train.py:40", 930_000)


def test_a_runtime_that_is_linked_in_and_the_kernels_stub_are_passed(work):
    names = ["cudaLaunchKernel", "_Z20__device_stub__gemm_Pf", GEMM, "solve", "main"]
    (work.folder / "app.c").write_text("".join(f"int {n}() {{ return 0; }}\n" for n in names))
    tool("gcc", "-g", "-Wl,--build-id", "app.c", "-o", "app", cwd=work.folder)
    found = dict(re.findall(r"(\w+) T (\w+)", tool("nm", work.folder / "app")))
    frames = [(1, int(address, 16)) for n in names for address in found if found[address] == n]
    reports.write(
        work.trace, [module(1, work.folder / "app"), *launches((GEMM, 9, stack(*frames)))]
    )
    assert reports.rows(work, "callers", "function location") == [("solve", "app.c:4")]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_nvccs_stubs_are_passed_for_every_kind_of_kernel(work, unsanitized, optimisation):
    source = harness.ROOT / "tests" / "stacks" / "kernels.cu"
    runtime = ["-cudart=none", f"-L{stacks.PROGRAMS}", "-lcudart-sim"]
    tool("nvcc", "-g", optimisation, "--extended-lambda", source, *runtime, cwd=work.folder)
    work.run("./a.out", LD_LIBRARY_PATH=f"{harness.SIM}:{stacks.PROGRAMS}", **stacks.CAPTURING)
    lines = [n for n, line in enumerate(source.read_text().splitlines(), 1) if "<<<" in line]
    assert sorted(reports.rows(work, "callers", "function line")) == [("step", n) for n in lines]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_no_function_of_the_static_runtime_is_taken_for_the_users(work):
    (work.folder / "app.c").write_text("int cudaFree(void *); int main() { cudaFree(0); }")
    tool("nvcc", "-cudart=static", "app.c", "-o", "app", cwd=work.folder)
    sized = re.findall(r"(\w+) \w+ [Tt] (\S+)", tool("nm", "-S", work.folder / "app"))
    found = {name: (1, int(address, 16)) for address, name in sized if name != "atexit"}
    assert len(found) > 500
    blobs = [("k", 1, stack(frame, found["main"])) for frame in found.values()]
    reports.write(work.trace, [module(1, work.folder / "app"), *launches(*blobs)])
    assert reports.rows(work, "callers", "function count") == [("main", len(found))]


def test_ids_that_wrap_join_the_stack_of_their_time(work):
    """Ids 5 and 6 come again an hour later, and the second 6 has lost its stack."""
    hour = 3600 * 10**6
    runs = [(5, 0), (6, 9), (2**32 - 1, hour - 9), (5, hour), (6, hour + 9)]
    works = [kernel("k", at, at + line, launch) for line, (launch, at) in enumerate(runs, 1)]
    sites = [launch_stack(run[0], stack(("f", "f.py", n))) for n, run in enumerate(runs, 1)]
    reports.write(work.trace, sites[:2], works[:2], works[2:], sites[2:4])
    expected = [(None, 5000), (4, 4000), (3, 3000), (2, 2000), (1, 1000)]
    assert reports.rows(work, "callers", "line total_ns") == expected
    assert reports.rows(work, "callers", "line total_ns", "--from", "1s") == expected[:3]


def test_stacks_join_their_work_wherever_the_file_has_them(work):
    """Each process has the same ids, with its stacks shuffled over segments far from the work."""
    chance, expected = random.Random(1), Counter()
    for process in range(2):
        works, sites = [], []
        for launch in range(1, 3001):
            line, length = chance.randrange(1, 40), chance.randrange(1, 9)
            works.append(kernel("k", launch * 20_000, launch * 20_000 + length, launch))
            sites.append(launch_stack(launch, stack(("f", "f.py", line))))
            expected[line, launch > 2500] += 1000 * length
        chance.shuffle(sites)
        early = [*sites[:1000], kernel("k", 0, 0)]
        reports.write(
            work.folder / f"{process}.gtrace", early, works, sites[1000:2000], sites[2000:]
        )
    for options, parts in ([], (False, True)), (["--from", "50.01s"], (True,)):
        rows = dict(reports.rows(work, "callers", "line total_ns", *options, trace=work.folder))
        rows.pop(None, None)
        assert rows == {line: sum(expected[line, p] for p in parts) for line in range(1, 40)}


def test_past_the_limit_of_call_paths_the_lines_stay_exact(work, unsanitized):
    middle = stack(*[(2, 0x20)] * 1000)[1:]
    blobs = [
        stack((1, 0x10), ("f", "f.py", 1 + n % 2)) + middle + stack((2, 0x100 + n))[1:]
        for n in range(1600)
    ]
    reports.write(work.trace, MODULES + launches(*[("k", 1, blob) for blob in blobs]))
    shown = work.run(GTRACE, "report", "-r", "callers", "-f", "json", work.trace)
    assert [(r["line"], r["count"]) for r in json.loads(shown.stdout)["rows"]] == [
        (1, 800),
        (2, 800),
    ]
    assert "too many distinct stacks" in shown.stderr


def test_cpu_counts_a_recursive_function_once(training):
    keys = "function samples percent total_percent self_ns location"
    assert reports.rows(training, "cpu", keys) == [
        ("decode", 3, 60, 60, 3_000_000, "data.py:16"),
        ("load", 1, 20, 80, 1_000_000, "data.py:14"),
        ("log", 1, 20, 20, 1_000_000, "data.py:13"),
        ("main", 0, 0, 80, 0, "data.py"),
    ]
    assert reports.data(training, "cpu", "--from", "400us")["samples"] == 2
    assert reports.rows(training, "cpu", "function samples", "--range", "late") == [
        ("load", 1),
        ("main", 0),
    ]


def test_cpu_says_when_cut_stacks_lower_its_shares(work):
    taken = [sample(t, python("f", "main")) for t in range(3)]
    for more, said in ([], []), ([sample(9, stack(MAIN, MAIN, cut=True))], ["25%"]):
        reports.write(work.trace, taken + more)
        shown = work.run(GTRACE, "report", "-r", "cpu", work.trace)
        assert re.findall(r"note: (\S+) of the samples have cut", shown.stderr) == said


def test_other_events_weigh_their_periods(work):
    for name, event in ("a", "page-faults"), ("b", "cpu-clock"):
        items = [sample(1, python("f"), period=30), sample(2, python("g"), period=70)]
        chunks = [forge.metadata(cpu_event=event), *forge.segment(items)]
        (work.folder / f"{name}.gtrace").write_bytes(forge.trace(*chunks))
    rows = reports.rows(work, "cpu", "function events self_ns", trace="a.gtrace")
    assert rows == [("g", 70, None), ("f", 30, None)]
    assert folded(work, trace="a.gtrace") == {"f": 30, "g": 70}
    assert "different events" in work.run(GTRACE, "report", "-r", "cpu", ".", status=2).stderr


def test_idle_names_what_the_cpu_ran(work):
    """Thread 2 is always busy. The launching thread works in one gap, and sleeps in the next."""
    records = [span("feed", 20, 10_000), span("wait", 10_030, 20_000)]
    for launch, time in enumerate([0, 10_000, 20_000], 1):
        records += launched("k", launch, time + 1, time + 5, time + 20)
    decoding = stack(("deepcopy", "/usr/lib/python3.12/copy.py", 1), ("decode", "/src/data.py", 2))
    records += [sample(t, decoding) for t in range(500, 8000, 1000)]
    records += [sample(t, python("shuffle")) for t in (8500, 9500)]
    records += [sample(t, python("worker"), thread=2) for t in range(300, 20_000, 900)]
    records += [sample(10_010, python("while_the_gpu_ran"))]
    reports.write(work.trace, records)
    keys = "range cpu_function cpu_percent cpu_thread"
    expected = [("feed", "decode", 80, "launching"), ("wait", "worker", 100, "other")]
    assert sorted(reports.rows(work, "idle", keys)) == expected
    assert reports.rows(work, "gaps", keys) == expected


def test_folded_stacks(training):
    torch = "Linear.forward;libtorch_cuda.so+0x20;libcuda.so.1+0x10"
    assert folded(training) == {
        f"main;attend;{torch};net::gemm(float*)": 750_000,
        f"main;attend;{torch};softmax": 100_000,
        f"main;mlp;{torch};relu:\\x0a": 80_000,
        "[cut];libtorch_cuda.so+0x20;libcuda.so.1+0x10;net::gemm(float*)": 40_000,
        "[no stack];lost": 30_000,
    }
    assert folded(training, "--weight", "cpu") == {
        "main;load;decode": 3,
        "main;load;load": 1,
        "log": 1,
    }
    (path,) = folded(training, "--lines", "--name", "softmax")
    assert path.startswith("main (train.py:40);attend (model.py:12);")


@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_pprof_as_go_reads_it(training):
    def top(weight, *options):
        training.run(
            GTRACE, "export", "--weight", weight, "--force", "-o", "p.pb.gz", training.trace
        )
        command = ["go", "tool", "pprof", "-top", "-unit=us", *options, "p.pb.gz"]
        output = training.run(*command, HOME=training.folder)
        assert not output.stderr
        rows = re.findall(r"(\d+)(?:us)? +\S+% +\S+% +(\d+)(?:us)? +\S+%  (.*)", output.stdout)
        return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}

    gpu = top("gpu", "-lines")
    assert gpu["net::gemm(float*)"] == (790, 790)
    assert gpu["attend /src/model.py:12"] == (0, 600)
    assert gpu["main /src/train.py:40"] == (0, 930)
    assert top("cpu") == {
        "decode": (3000, 3000),
        "load": (1000, 4000),
        "log": (1000, 1000),
        "main": (0, 4000),
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-f folded", "record with --stacks or --cpu-hz"),
        ("-f pprof --weight gpu", "no launch stacks"),
        ("-f pprof --weight cpu", "no CPU samples"),
        ("-f folded --split 1M", "--split does not apply"),
        ("--weight cpu", "--weight does not apply"),
        ("-f folded --symbols nowhere", "must be one folder"),
    ],
)
def test_refused_exports_leave_nothing(work, options, cause):
    reports.write(work.trace, [kernel("k", 1, 2)])
    assert cause in work.run(GTRACE, "export", *options.split(), work.trace, status=2).stderr
    assert list(work.folder.iterdir()) == [work.trace]


def test_samples_on_the_perfetto_timeline(training):
    sql = """SELECT s.name, track.name, extract_arg(s.arg_set_id, 'debug.stack') FROM slice s
    JOIN track ON track.id = track_id WHERE category = 'cpu_sample' ORDER BY ts"""
    with load(export(training, "perfetto")) as trace:
        rows = trace.query(sql)
    assert [row[:2] for row in rows] == [("decode", "thread 1 samples")] * 3 + [
        ("load", "thread 1 samples"),
        ("log", "thread 2 samples"),
    ]
    assert rows[0][2] == "decode (data.py:16) <- load (data.py:14) <- main (data.py:14)"


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_flame_graphs(training):
    def widths():
        boxes = "[...document.querySelectorAll('#callers .box')]"
        return browser.value(f"{boxes}.map(b => [b.textContent, parseFloat(b.style.width)])")

    with Browser() as browser:
        browser.open(make_page(training, training.trace))
        assert ["attend", 85] in widths()
        assert ["gemm", 75] in widths()
        assert ["[libcuda.so.1]", 85] not in widths()
        browser.click("#callers .flame label input")
        assert ["[libcuda.so.1]", 85] in widths()
        assert browser.texts("#cpu .box.user") == ["log", "main", "load", "load", "decode"]
        assert browser.rows("callers")[0]["Line"] == "model.py:12"
        browser.type("#callers .flame input", "gemm")
        assert browser.texts("#callers .flame output") == ["Matches: 790 µs (79.0%)"]
        browser.click("#callers .box.user[style*='width: 8%']")
        assert {width for _, width in widths()} == {100}
        assert ["relu;\\x0a", 100] in widths()
        browser.click("#callers .flame button")
        assert ["attend", 85] in widths()


def test_diff_names_the_line_behind_a_regression(work):
    for name, length in ("old", 100), ("new", 200):
        sites = [
            stack(*TORCH, (f, "/src/model.py", line)) for f, line in (("attend", 12), ("mlp", 9))
        ]
        items = [(GEMM, length, sites[0]), (GEMM, 10, sites[1]), ("relu", 300, sites[1])] * 50
        reports.write(work.folder / f"{name}.gtrace", MODULES + launches(*items))
    work.run(GTRACE, "baseline", "new.gtrace", "-o", "new.json")
    for head in "new.gtrace", "new.json":
        verdict = work.run(GTRACE, "diff", "-f", "json", "old.gtrace", head, status=1).stdout
        assert "Launched by attend (model.py:12)." in verdict
        assert "Launched by mlp" not in verdict


def test_a_captured_c_program(work):
    work.run(stacks.PROGRAMS / "callers", "init", "deep=3", **stacks.CAPTURING)
    assert reports.rows(work, "callers", "function count") == [("witnessed", 1)]
    (path,) = folded(work)
    assert ";descend;descend;descend;descend;witnessed;" in path


@pytest.mark.skipif(not samples.allowed(), reason="perf events are forbidden here")
def test_captured_samples_agree_with_nm(work):
    work.run(samples.LINKED, "spin=150", GTRACE_CPU_HZ=999)
    taken = samples.Trace(work.trace).samples
    rows = dict(reports.rows(work, "cpu", "function total_ns"))
    assert rows["churn"] == sum(s["period"] for s in taken if "churn" in s["calls"]) > 0


def test_a_captured_python_program(work, unsanitized):
    script = harness.ROOT / "tests" / "stacks" / "callers.py"
    shown = work.run(sys.executable, script, "language", **stacks.CAPTURING).stdout
    witnessed = Counter(tuple(frames[0]) for frames in json.loads(shown))
    rows = reports.rows(work, "callers", "function file line count")
    assert {row[:3]: row[3] for row in rows} == witnessed
