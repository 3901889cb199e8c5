"""Speed and memory of the reports on stacks, and of naming addresses beside addr2line."""

import os
import re

from support import profiles, reports
from support.harness import GTDECODE, GTRACE

from bench import measure
from bench.measure import row, table, target
from bench.report import GENERATOR

SIZES = [int(n) for n in os.environ.get("GTRACE_BENCH_RECORDS", "10000000,50000000").split(",")]
COMMANDS = {
    "callers": "report -f csv -r callers",
    "cpu": "report -f csv -r cpu",
    "idle": "report -f csv -r idle",
    "folded": "export -f folded -o -",
    "pprof": "export -f pprof -o -",
}


def stack_reports(work, records):
    work.trace.unlink(missing_ok=True)
    measure.timed(work, GENERATOR, work.trace, records, "stacks")
    callers = reports.rows(work, "callers", "function main_work main_work_percent")
    unjoined = [caller for caller in callers if caller[0] != "forward"]
    assert unjoined == [("[no stack]", "[graph 4]", 100)], "only graph launches have no stack"
    assert {share for *_, share in callers} == {100}, "each line launches one kernel"
    table(f"{records:,} records", "M records/s", "CPU ns per record", "Peak MiB")
    rates, peaks, peak = [], [], work.folder / "peak"
    for name, words in COMMANDS.items():
        usage = measure.timed(work, "time", "-f%M", "-o", peak, GTRACE, *words.split(), work.trace)
        rates.append(records / 1e6 / usage.seconds)
        peaks.append(int(peak.read_text()) / 1024)
        row(name, rates[-1], usage.cpu_seconds * 1e9 / records, peaks[-1])
    return [
        target(f"10M records/s or more: {min(rates):.1f}M at worst", min(rates) >= 10),
        target(f"under 256 MiB: {max(peaks):.0f} MiB at most", max(peaks) < 256),
    ]


def symbols(work):
    """The middle of each function of the C library, with Debian's debug file if it is installed."""
    libc = os.path.realpath(profiles.tool("gcc", "-print-file-name=libc.so.6").strip())
    functions = re.findall(r"^(\w+) (\w+) [TW] ", profiles.tool("nm", "-DS", libc), re.MULTILINE)
    addresses = sorted({int(start, 16) + int(size, 16) // 2 for start, size in functions})
    stacks = [profiles.launch_stack(1, profiles.stack((1, address))) for address in addresses]
    reports.write(work.trace, [profiles.module(1, libc), *stacks])
    placed = sum(bool(r["stack"][0]["line"]) for r in work.decode("-k", "launch_stack"))
    ours, theirs = (
        min(measure.timed(work, *command).cpu_seconds for _ in range(3))
        for command in ([GTDECODE, work.trace], ["addr2line", "-fiCe", libc, *map(hex, addresses)])
    )
    return target(
        f"{len(addresses):,} addresses ({placed:,} with a line) no slower than addr2line: "
        f"{ours:.2f} s of CPU against {theirs:.2f} s",
        ours <= theirs,
    )


def speed(work):
    return [symbols(work), *(verdict for size in SIZES for verdict in stack_reports(work, size))]


if __name__ == "__main__":
    measure.main({"profiles": speed})
