"""Size and opening time of the page of a 100M-record simulator trace."""

import os
import time

from support import workloads
from support.browser import Browser
from support.harness import GTRACE

from bench import measure
from bench.measure import row, table, target

RECORDS = int(os.environ.get("GTRACE_BENCH_RECORDS", "100000000").split(",")[-1])


def size_and_opening(work):
    measure.capture(
        work, work.script(workloads.training(steps=10, threads=2)), "--records", RECORDS
    )
    page = work.folder / "page.html"
    with page.open("w") as output:
        made = measure.timed(work, GTRACE, "report", "-f", "html", work.trace, stdout=output)
    with Browser() as browser:
        began = time.perf_counter()
        browser.open(page)  # until two frames are drawn
        opening = time.perf_counter() - began
        notes = browser.texts("#timeline .note")
    size = page.stat().st_size / 1e6
    table("Records", "Made in (s)", "CPU (s)", "MB", "Opens in (s)")
    row(f"{RECORDS:,}", made.seconds, made.cpu_seconds, size, opening)
    return [
        target(f"under 10 MB: {size:.1f} MB", size < 10),
        target(f"opens within 2 s: {opening:.2f} s", opening < 2),
        target("says that it is aggregated", any("aggregated" in note for note in notes)),
    ]


if __name__ == "__main__":
    measure.main({"page": size_and_opening})
