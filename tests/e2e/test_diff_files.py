"""Baselines, budgets, arguments and output formats of gtrace diff."""

import json
import random
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support import browser
from support.gate import Kernel, Program, compare, diff, findings, item, write_side
from support.harness import GTRACE, ROOT

PLAIN = Program()
MARKUP = 'k|*x*</script><img src=x onerror=alert(1)>&"\x1b[31m\n\uffff'


@pytest.fixture
def sides(work):
    """In the head, adam is 20% slower."""
    write_side(work, "base", [PLAIN] * 3)
    write_side(work, "head", [PLAIN.where("adam", us=120)] * 3)
    work.run(GTRACE, "baseline", "base", "-o", "b.json")
    return ["b.json", "head"]


def refusal(work, *arguments):
    return work.run(GTRACE, *arguments, status=2).stderr


def test_a_baseline_stands_for_its_runs(work, sides):
    expected = diff(work, "base", "head", status=1)
    assert diff(work, *sides, status=1) == expected
    listed = [f"head/run-{n}" for n in (1, 2, 3)]
    assert diff(work, "--head", *listed, "--base", "b.json", status=1) == expected
    text = (work.folder / "b.json").read_text()
    assert work.run(GTRACE, "baseline", "base").stdout == text
    reformatted = json.dumps(json.loads(text), sort_keys=True, indent=4).replace("\n", "\r\n")
    (work.folder / "b.json").write_text("\ufeff" + reformatted)
    piped = work.run("bash", "-c", '"$0" diff -f json <(cat b.json) head', GTRACE, status=1)
    assert json.loads(piped.stdout) == expected


def test_a_baseline_of_200_kernels_is_small(work):
    rng = random.Random(1)
    arguments = ", ".join(f"ns::Argument{n}<float, 128>" for n in range(30))
    kernels = [
        Kernel(
            f"void ns::kernel_{n}<{arguments}>(float*)",
            rng.lognormvariate(5, 1),
            grid=grid,
            range="model.layers.self_attention.forward",
        )
        for n in range(200)
        for grid in (64, 4096)
    ]
    write_side(work, "base", [Program(kernels, steps=2)] * 5)
    text = work.run(GTRACE, "baseline", "base").stdout
    assert len(json.loads(text)["kernels"]) == 200 and len(text) < 100_000


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 2', "needs a newer gtrace"),
        ('"runs": 3', '"runs": 4', "another length"),
        ('"step_ns"', '"step_nz"', '"step_nz", before byte'),
        ('"step_calls": 6', '"step_calls": -6', "negative"),
        ('"metric": "api_time"', '"metric": "api"', "must name a metric"),
        ("gtrace-baseline", "other", "neither a trace nor a baseline"),
        (' "kernels"', '<<<<<<< HEAD\n "kernels"', "byte"),
        ("\n ]\n}", "", "b.json"),
    ],
)
def test_bad_baselines(work, sides, old, new, words):
    path = work.folder / "b.json"
    path.write_text(path.read_text().replace(old, new))
    assert words in refusal(work, "diff", *sides)


def test_bad_arguments_lose_nothing(work, sides):
    [trace] = (work.folder / "base" / "run-1").iterdir()
    write_side(work, "empty", [replace(PLAIN, kernels=[])])
    before = [trace.read_bytes(), (work.folder / "b.json").read_bytes()]
    for arguments, words in [
        (["diff", "base"], "give two sides"),
        (["diff", "base", "head", "b.json"], "give two sides"),
        (["diff", "base", "absent"], "No such file"),
        (["diff", "--base", "base", "base/run-1", "--head", "head"], "given twice"),
        (["diff", "--base", "base", "b.json", "--head", "head"], "must be alone"),
        (["diff", *sides, "--skip-steps", "1"], "made without --skip-steps"),
        (["diff", "base", "head", "--skip-time", "5"], "must be a time"),
        (["diff", *sides, "--gate", "speed"], "step_time"),
        (["diff", *sides, "-o", "b.json"], "is an input"),
        (["diff", *sides, "-o", "result"], "give --format"),
        (["baseline", "base", "-o", trace], "is a trace"),
        (["baseline", "empty", "-o", "b.json"], "holds no kernels"),
    ]:
        assert words in refusal(work, *arguments)
    assert [trace.read_bytes(), (work.folder / "b.json").read_bytes()] == before


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("", [("adam", "slower_calls")]),
        ("[defaults]\nthreshold = 25%", []),
        ("[defaults]\nmin_share = 10%", []),
        ("[kernel a*m]\nignore = yes", []),
        ("[kernel adam]\ngate = no", []),
        ("[kernel *]\nthreshold = 50%\n[kernel adam]\nthreshold = 15%", [("adam", "slower_calls")]),
        ('\ufeff; note\r\n[Kernel "ADAM"]  # slow\r\n  Threshold: 22.5 % ; why\r\n', []),
        ("[kernel adam]\ngate=no\n[kernel gemm]\nlimit = 0.45ms", [("gemm", "over_limit")]),
        (
            "[kernel adam]\nignore=yes\n[kernel_time]\nlimit = 1.95 ms\n[launches]\nlimit = 9",
            [("launches", "over_limit")],
        ),
        ("[kernel adam]\ngate=no\n[copied_bytes]\nlimit = 3K", [("copied_bytes", "over_limit")]),
    ],
)
def test_budgets(work, sides, text, found):
    (work.folder / "budget.ini").write_text(text)
    assert findings(diff(work, *sides, "--budget", "budget.ini", status=int(bool(found)))) == found


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("threshold = 5%", 1, "before any section"),
        ("\n[default]", 2, "not a section"),
        ("[defaults]\r\n\r\nthreshhold = 5%", 3, "not a key"),
        ("[defaults]\nthreshold = 0.05", 2, "percentage"),
        ("[defaults]\nthreshold = 2,5%", 2, "percentage"),
        ("[defaults]\nthreshold = -2%", 2, "percentage"),
        ("[syncs]\nlimit = 1\n[syncs]\nlimit = 2", 4, "twice"),
        ("[kernel x]\nlimit = 5", 2, "a time"),
        ("[kernel]", 1, "needs a pattern"),
        ("[kernel x]\nignore = maybe", 2, "yes or no"),
        ("[kernel x", 1, "neither"),
        ("[\0d\0", 1, "UTF-8"),
    ],
)
def test_a_mistake_in_a_budget_gets_its_line(work, text, line, words):
    (work.folder / "budget.ini").write_text(text)
    message = refusal(work, "diff", "a", "b", "--budget", "budget.ini")
    assert f"budget.ini:{line}: " in message and words in message


def test_the_example_budget(work, sides):
    result = diff(work, *sides, "--budget", ROOT / "docs/examples/budget.ini", status=1)
    assert result["notes"] == ["The budget's [kernel dropout] matches no kernel."]
    assert not item(result, "idle_time")["gated"]


@pytest.fixture
def outputs(work):
    base, head = (PLAIN.plus(Kernel(MARKUP, us, range=MARKUP)) for us in (100, 150))
    compare(work, base, head, runs=3, status=1)
    files = [f"--output=diff.{extension}" for extension in ("md", "json", "xml", "html")]
    return work.run(GTRACE, "diff", "base", "head", *files, status=1).stdout


def test_names_stay_text_in_every_format(work, outputs):
    assert outputs.startswith("Regression.") and "Slower calls" in outputs and "\x1b" not in outputs
    result = json.loads((work.folder / "diff.json").read_text())
    assert result["findings"][0]["full_name"] == MARKUP
    markdown = (work.folder / "diff.md").read_text()
    assert markdown.startswith("## Regression.") and r"k\|\*x\*\</script\>\<img" in markdown
    suite = ElementTree.parse(work.folder / "diff.xml").find("testsuite")
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert (len(failed), len(suite)) == (int(suite.get("failures")), int(suite.get("tests")))
    assert len(failed) == len(result["findings"]) and any("</script><img" in n for n in failed)


def test_junit_has_an_error_when_it_cannot_judge(work):
    compare(work, PLAIN, replace(PLAIN, gpu="other"), status=4)
    text = work.run(GTRACE, "diff", "base", "head", "-f", "junit", status=4).stdout
    assert "same GPUs" in ElementTree.fromstring(text).find(".//error").get("message")


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium")
def test_the_page(work, outputs, unsanitized):
    with browser.Browser() as chromium:
        chromium.open(work.folder / "diff.html")
        assert chromium.texts(".note.bad")[0].startswith("Regression.")
        assert chromium.rows("findings")[0]["What"].startswith(MARKUP[:40])
        assert chromium.value("document.images.length") == 0
        first = chromium.rows("kernels")[0]
        assert first["Status"] == "regressed" and abs(float(first["Per call"][:-1]) - 50) < 1
        # In both of its charts, all of the base lies to the left of the head.
        charts = "[...document.querySelectorAll('#kernels tbody tr:first-child svg')]"
        bars = "[...svg.children].map(path => path.getBBox()).map(b => [b.x, b.x + b.width])"
        spans = chromium.value(f"{charts}.map(svg => {bars})")
        assert [base[1] < head[0] for base, head in spans] == [True, True]
