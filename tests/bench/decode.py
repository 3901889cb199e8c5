"""Speed and memory of gtdecode and gtrace info."""

import subprocess

from support.harness import GTDECODE, GTRACE

from bench import measure
from bench.measure import row, table, target

RECORDS = 5_000_000


def through_pipe(work, *command):
    reader = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with reader:
        return measure.timed(work, *command, stdout=reader.stdin).seconds


def peak_mib(work, *command):
    options = {"stdout": subprocess.DEVNULL}
    return int(work.run("time", "--format=%M", *command, popen=options).stderr) / 1024


def decode(work):
    slowest = slowest_piped = float("inf")
    table("Workload", "jsonl", "jsonl into a pipe", "csv", "text", "info")
    for name, path in measure.scripts(work).items():
        measure.capture(work, path, "--records", RECORDS)
        jsonl, csv, text = ([GTDECODE, "-f", form, work.trace] for form in ("jsonl", "csv", "text"))
        seconds = [measure.timed(work, *jsonl).seconds, through_pipe(work, *jsonl)]
        seconds += [
            measure.timed(work, *c).seconds for c in (csv, text, [GTRACE, "info", work.trace])
        ]
        row(name, *(f"{RECORDS / 1e6 / each:.1f}" for each in seconds))
        slowest = min(slowest, RECORDS / 1e6 / seconds[0])
        slowest_piped = min(slowest_piped, RECORDS / 1e6 / seconds[1])
    small = peak_mib(work, *jsonl)
    measure.capture(work, path, "--records", 10 * RECORDS)
    large = peak_mib(work, *jsonl)
    from_pipe = peak_mib(work, "sh", "-c", 'cat "$1" | "$0" -f jsonl -', GTDECODE, work.trace)
    return [
        target(f"jsonl at 3M records/s or more: {slowest:.1f}M at worst", slowest >= 3),
        target(f"the same into a pipe: {slowest_piped:.1f}M at worst", slowest_piped >= 3),
        target(f"flat memory from a pipe: {from_pipe:.1f} MiB", from_pipe < small + 2),
        target(f"flat memory: {small:.1f} MiB, and {large:.1f} for 10x as much", large < small + 2),
    ]


if __name__ == "__main__":
    measure.main({"decode": decode})
