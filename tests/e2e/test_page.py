"""gtrace report --format html, in headless Chromium."""

import math
import os
import pty
import re

import pytest
from support import planted, reports, workloads
from support.browser import CHROMIUM, Browser, make_page
from support.harness import GTRACE
from support.planted import Rank
from support.reports import call, kernel, span

GUTTER, RULER, LANE = 200, 22, 20
MARKUP = [
    "</script><script>window.broken = 1</script>",
    "<img src=x onerror='window.broken = 1'>",
    "<!--<script>",
    '"quoted" \\ &amp; ${window.broken = 1} é😀',
    "__proto__",
]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium")
    with Browser() as running:
        yield running


def show(browser, work, items, *options, **run):
    reports.write(work.trace, items, finished=not run)
    browser.open(make_page(work, *options, work.trace, **run))


def figures(browser):
    return {
        text.removeprefix(value): value
        for text, value in zip(browser.texts(".figure"), browser.texts(".figure b"), strict=True)
    }


def point(browser, share, lane=0):
    box = browser.box("canvas")
    return box["x"] + GUTTER + share * (box["width"] - GUTTER), box["y"] + RULER + LANE * lane + 10


def hover(browser, share, lane=0):
    browser.mouse("mouseMoved", *point(browser, share, lane))
    return browser.texts(".tip > *")


def window(browser):
    return [float(n) for n in re.findall(r"[\d.]+", browser.texts(".timeline .status")[0])]


def block(browser, kind):
    return browser.value(f"page.blocks.find(block => block.type === '{kind}')")


THREE = [kernel("a", 0, 100), kernel("b", 400, 900), kernel("a", 950, 1000)]


def test_the_summary_has_the_figures_worked_out_by_hand(browser, work):
    show(browser, work, THREE)
    assert figures(browser) == {
        "Records": "3",
        "GPU span": "1.00 ms",
        "GPU busy": "65.0%",
        "Kernels": "3",
        "In kernels": "650 µs",
    }
    keys = ["Name", "Share", "Total", "Count", "Median", "Min", "Max"]
    assert [[row[key] for key in keys] for row in browser.rows("kernels")] == [
        ["b", "76.9%", "500 µs", "1", "500 µs", "500 µs", "500 µs"],
        ["a", "23.1%", "150 µs", "2", "75.0 µs", "50.0 µs", "100 µs"],
    ]
    assert browser.rows("devices")[0]["Idle"] == "350 µs"
    assert not browser.texts(".note")


def test_advice_is_that_of_the_report(browser, work):
    show(
        browser,
        work,
        reports.launched("a", 1, 0, 5, 10) + reports.launched("a", 2, 5e3, 5005, 5010),
    )
    advice = [row["Advice"] for row in browser.rows("advice")]
    assert advice and advice == [text for (text,) in reports.rows(work, "advice", "advice")]


def test_tables_sort_search_and_grow(browser, work):
    show(browser, work, [kernel(f"k{n}", 2000 * n, 2000 * n + 50 * n) for n in range(1, 31)])

    def names():
        return [row["Name"] for row in browser.rows("kernels")]

    assert names() == [f"k{n}" for n in range(30, 18, -1)]
    browser.click("#kernels .tools button")
    assert len(names()) == 30
    for expected in (range(30, 0, -1), range(1, 31)):  # by value: 1.00 ms is more than 950 µs
        browser.click("#kernels th:nth-child(3)")
        assert names() == [f"k{n}" for n in expected]
    browser.type("#kernels input", "K2")
    assert names() == ["k2", *(f"k{n}" for n in range(20, 30))]


def test_a_row_opens_its_full_name_and_histogram(browser, work):
    name = workloads.kernel_name("gemm", 4)
    times = [10] * 5 + [110] * 3 + [1000]
    show(browser, work, [kernel(name, 2000 * i, 2000 * i + t) for i, t in enumerate(times)])
    assert browser.rows("kernels")[0]["Name"] == "gemm<4, float>"
    browser.click("#kernels td")
    assert browser.texts(".details code") == ["void net::gemm<4, float>(float*, float const*, int)"]
    box = browser.box(".details svg")
    for share, count in [(0.01, 5), (0.3, 0), (math.log(11, 100), 3), (0.99, 1)]:
        browser.mouse("mouseMoved", box["x"] + share * box["width"], box["y"] + 50)
        assert browser.texts(".tip div") == [f"Count: {count}"]


def test_the_timeline_draws_tells_zooms_and_moves(browser, work):
    show(
        browser, work, [*THREE, span("outer", 0, 800), span("inner", 100, 300), call("f", 200, 250)]
    )
    assert hover(browser, 0.5) == ["b", "kernel, 500 µs", "at 0.000400000 s"]
    assert hover(browser, 0.25) == []
    assert [hover(browser, 0.22, lane)[0] for lane in (1, 2, 3)] == ["outer", "inner", "f"]

    def is_painted(share):
        x = f"{GUTTER} + {share} * (canvas.width - {GUTTER})"
        pixel = f"canvas.getContext('2d').getImageData({x}, {RULER + 16}, 1, 1).data"
        return browser.value(f"(canvas => {pixel}[3] > 0)(document.querySelector('canvas'))")

    assert [is_painted(share) for share in (0.05, 0.27, 0.55, 0.93)] == [True, False, True, False]
    browser.mouse("mouseWheel", *point(browser, 0.5), deltaX=0, deltaY=-500)
    first, last = window(browser)
    assert 400e-6 < first < 500e-6 < last < 600e-6
    assert is_painted(0.27)
    browser.mouse("mousePressed", *point(browser, 0.1), button="left", clickCount=1)
    browser.mouse("mouseMoved", *point(browser, 0.6), button="left", buttons=1)
    browser.mouse("mouseReleased", *point(browser, 0.6), button="left", clickCount=1)
    assert window(browser)[0] == pytest.approx(first - (last - first) / 2, abs=2e-6)
    browser.click(".timeline button")
    assert window(browser) == [0, 0.001]


def test_step_times_are_charted(browser, work):
    steps = [(0, 100), (100, 400), (400, 500)]
    items = [span(f"step {i}", *times) for i, times in enumerate(steps)]
    show(browser, work, items + [kernel("k", start + 10, start + 60) for start, _ in steps])
    box = browser.box("#steps svg")
    browser.mouse("mouseMoved", box["x"] + box["width"] / 2, box["y"] + 50)
    assert browser.texts(".tip > *") == ["Step 2", "Time: 300 µs", "GPU busy: 50.0 µs"]
    assert figures(browser)["Median step"] == "100 µs"


def test_a_slow_first_step_does_not_flatten_the_rest(browser, work):
    steps = [(0, 9000), (9000, 9100), (9100, 9300), (9300, 9400)]
    items = [span(f"step {i}", *times) for i, times in enumerate(steps)]
    show(browser, work, items + [kernel("k", start + 10, start + 60) for start, _ in steps])
    assert browser.texts("#steps .axis")[0] == "300 µs (1 cut off; the longest took 9.00 ms)"


def test_the_busiest_streams_and_threads_get_the_lanes(browser, work):
    """Those that come last do the most."""
    items = [kernel("k", 100 * i, 100 * i + i, stream_id=i) for i in range(1, 41)]
    for thread in range(1, 10):
        at = 100 * thread
        items += [call("cudaFree", at + i, at + i + 1, thread=thread) for i in range(thread)]
        items.append(span("r", at, at + 50, thread=thread))
    show(browser, work, items)
    lanes = block(browser, "timeline")["lanes"]
    streams = [f"GPU 0 stream {i}" for i in range(17, 41)]
    threads = [f"thread {i}" for i in range(4, 10)]
    titled = {lane["title"]: lane["marks"] for lane in lanes if lane["title"]}
    assert list(titled) == [*streams, "other streams", *threads, "other threads"]
    assert titled["other streams"][1::5] == [1000 * i for i in range(1, 17)]
    assert sum(titled["other threads"][3::5]) == 1 + 2 + 3
    assert "Not drawn: 3 ranges" in browser.texts("#timeline .note")[0]


def test_figures_and_options_are_fit_to_read_and_to_type(browser, work):
    planted.write(work.folder / "job", [Rank("a", skip=1), Rank("b", 10**9)])
    browser.open(make_page(work, "job"))
    assert browser.texts(".timeline .status")[0].startswith("--from 0.000s ")
    assert browser.value("[999, 999700].map(show.time)") == ["999 ns", "1.00 ms"]


@pytest.mark.parametrize("options", [[], ["-r", "gpu_trace"]])
def test_markup_in_names_stays_text(browser, work, options):
    work.trace = work.folder / "<b onclick=x>&amp;.gtrace"
    items = [kernel(name, 100 * i, 100 * i + 90 - i) for i, name in enumerate(MARKUP)]
    items += [span(name, 100 * i, 100 * i + 90 - i) for i, name in enumerate(MARKUP)]
    show(browser, work, items, *options)
    assert browser.texts("h1") == [work.trace.name]
    for row in reversed(range(len(MARKUP))):
        browser.click(f"{'' if options else '#kernels'} tbody tr:nth-child({row + 1}) td")
    assert browser.texts(".details code") == MARKUP
    if not options:
        assert [row["Name"] for row in browser.rows("ranges")] == MARKUP
        assert hover(browser, 0.3, lane=1)[0] == MARKUP[1]
    assert browser.value("[window.broken, document.scripts.length, document.images.length]") == [
        None,
        2,
        0,
    ]


def test_control_codes_and_stray_bytes_are_spelled_out(browser, work):
    show(browser, work, [kernel("a\x1b\u202eb\udcff", 0, 1)])
    assert browser.rows("kernels")[0]["Name"] == r"a\x1b\u202eb\udcff"


def test_a_large_trace_is_aggregated_says_so_and_drops_nothing(browser, work):
    work.capture(workloads.training(steps=2), "--records", 400_000, SIM_CALM=1)
    page = make_page(work, work.trace)
    browser.open(page)
    assert "aggregated" in browser.texts("#timeline .note")[0]
    counts = "lanes.map(lane => sum(lane.marks.filter((_, at) => at % 5 === 3)))"
    drawn = browser.value(f"page.blocks.find(block => block.lanes).{counts}")
    assert sum(drawn) == work.ledger()["emitted"]
    assert page.stat().st_size < 4e6
    browser.open(make_page(work, "--from", "1s", "--to", "1.1s", work.trace))
    assert not browser.texts("#timeline .note")
    assert window(browser) == pytest.approx([1, 1.1], abs=1e-3)
    assert "Filters" in browser.texts(".note")[0]


@pytest.mark.parametrize("options", [[], ["-r", "kernels"]])
def test_a_flood_of_long_names_is_cut_and_says_so(browser, work, options):
    names = [f"{n}{'<>' * 500}" for n in range(3000)]
    show(browser, work, [kernel(name, n, n + 1) for n, name in enumerate(names)], *options)
    assert (work.folder / "page.html").stat().st_size < 5e6
    assert any("of 3,000 rows" in note for note in browser.texts(".note"))


def test_an_unfinished_trace_is_flagged(browser, work):
    show(browser, work, THREE, status=3)
    assert "is not complete: unfinished" in browser.texts(".note.bad")[0]


def test_a_trace_without_work_still_opens(browser, work):
    show(browser, work, [{"kind": "mark", "name": "alone"}])
    assert "No GPU work" in browser.texts(".note")[0]


def test_every_report_makes_a_page_of_its_rows(browser, work):
    work.capture(workloads.training(steps=4, launches=20))
    for name in reports.NAMES[1:]:
        browser.open(make_page(work, "-r", name, work.trace))
        rows = len(reports.data(work, name)["rows"])
        assert len(browser.texts("tbody tr")) == min(rows, 12), name


def test_ranks_share_one_timeline_with_the_straggler_in_it(browser, work):
    ranks = [Rank(f"node{i}", i * 10**10, gemm=1.3 if i == 11 else 1) for i in range(12)]
    played = planted.write(work.folder / "job", ranks)
    browser.open(make_page(work, "job"))
    assert browser.texts("#ranks .bad")[0].startswith("Straggler: rank 11,")
    assert browser.rows("ranks")[0]["Offset"] == "-110 s"
    timeline = block(browser, "timeline")
    assert [lane["title"].split(",")[0] for lane in timeline["lanes"]] == [
        f"rank {n}" for n in [*range(7), 11]
    ]
    assert timeline["span"] == pytest.approx(played[0][-1][-1][2] - played[0][0][0][1], abs=20_000)
    assert "8 of 12 processes" in browser.texts("#timeline .note")[0]


def test_a_terminal_is_not_sent_a_page(work):
    reports.write(work.trace, THREE)
    ends = pty.openpty()
    result = work.run(
        GTRACE, "report", "-f", "html", work.trace, popen={"stdout": ends[1]}, status=2
    )
    for end in ends:
        os.close(end)
    assert "-o report.html" in result.stderr


def test_a_real_pair_of_processes(browser, work, real_data):
    source = real_data.data_folder() / "nsys" / "two_gpu_before.sqlite.xz"
    work.run(GTRACE, "import", source, "-o", "job")
    browser.open(make_page(work, "job"))
    # As nsys-ai's documentation gives them.
    assert figures(browser)["In kernels"] == "535 ms"
    top = browser.rows("kernels")[0]
    assert top["Name"].startswith("flash_fwd_kernel") and top["Count"] == "68"
