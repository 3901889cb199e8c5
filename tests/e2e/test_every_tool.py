"""Promises that hold for every command which reads a trace."""

import csv
import re

import pytest
from support import reports, workloads
from support.harness import GTDECODE, GTRACE

RECORDS = workloads.training(steps=3, launches=100)
HOSTILE = "=1+1\x1b]0;title\x07\r\u009b2J"
CONTROL_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printed(work, *command, status=0):
    """Unlike a text pipe, this keeps carriage returns."""
    with open(work.folder / "printed", "wb") as file:
        work.run(*command, status=status, popen={"stdout": file, "stderr": file})
    return (work.folder / "printed").read_bytes().decode()


@pytest.fixture
def lossy(work):
    work.capture(RECORDS, SIM_DROP_EVERY=7)
    lost = work.ledger()["dropped"]
    assert lost > 80
    return re.compile(rf"\b{lost}\b.*lost|lost\b.*\b{lost}\b", re.IGNORECASE)


def test_each_tool_that_prints_shows_losses_and_exits_3(work, lossy):
    commands = [[GTDECODE, "-f", form] for form in ("text", "jsonl")] + [[GTRACE, "info"]]
    commands += [[GTRACE, "report"], *([GTRACE, "report", "-r", n] for n in reports.NAMES)]
    for command in commands:
        assert lossy.search(printed(work, *command, work.trace, status=3)), command


@pytest.mark.parametrize("form", ["perfetto", "chrome", "sqlite"])
def test_each_export_shows_losses_and_exits_3(work, lossy, form):
    command = [GTRACE, "export", work.trace, "-f", form, "-o", "out"]
    assert lossy.search(printed(work, *command, status=3))


def test_the_page_shows_losses_and_exits_3(work, lossy):
    assert lossy.search(work.run(GTRACE, "report", "-f", "html", work.trace, status=3).stdout)


def test_the_gate_names_losses_and_gives_no_verdict(work, lossy):
    assert lossy.search(printed(work, GTRACE, "diff", work.trace, work.trace, status=4))


def test_no_name_reaches_a_terminal_or_a_spreadsheet_as_code(work):
    work.capture([r | {"name": HOSTILE} if "name" in r else r for r in RECORDS])
    work.capture(RECORDS)
    shown = [printed(work, GTDECODE, work.trace), printed(work, GTRACE, "report", work.trace)]
    with work.start(GTRACE, "diff", "trace.2.gtrace", work.trace) as diff:
        shown.append("".join(diff.communicate()))
    assert all("title" in text for text in shown)
    cells = []
    for name in reports.NAMES:
        shown.append(printed(work, GTRACE, "report", "-r", name, work.trace))
        shown.append(printed(work, GTRACE, "report", "-r", name, "-f", "csv", work.trace))
        cells += [cell for row in csv.reader(shown[-1].splitlines()) for cell in row]
    assert [text for text in shown if CONTROL_CODE.search(text)] == []
    assert any("=1+1" in cell for cell in cells) and not any(c.startswith("=") for c in cells)
