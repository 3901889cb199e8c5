"""Adds up the test results in the build folders given. Fails if any failed or is missing."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


counts = Counter()
for folder in map(Path, sys.argv[1:]):
    for report in (folder / "meson-logs" / "testlog.junit.xml", folder / "e2e.xml"):
        if not report.exists():
            counts["failed"] += 1
            continue
        for case in ElementTree.parse(report).iter("testcase"):
            # Meson lists all of pytest's cases as one.
            if case.get("name") != "e2e" or outcome(case) == "failed":
                counts[outcome(case)] += 1
print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
sys.exit(counts["failed"] > 0)
