"""Reports on a job of 1,024 ranks: simulator traces for speed, planted ones for alignment."""

import json
import os
import random

from support import planted, workloads
from support.harness import GTRACE

from bench import measure
from bench.measure import row, table, target

RANKS = int(os.environ.get("GTRACE_BENCH_RANKS", "1024"))
RECORDS = 100_000


def report(work, folder, *options):
    """The best of three runs, and the output."""
    path, runs = work.folder / "output", []
    for _ in range(3):
        with path.open("w") as output:
            runs.append(measure.timed(work, GTRACE, "report", *options, folder, stdout=output))
    return min(runs, key=lambda usage: usage.seconds), path.read_text()


def capture_ranks(work):
    records = workloads.training(steps=5)
    for record in records[21::200]:
        record["name"] = planted.ALL_REDUCE
    script = work.script(records)
    (work.folder / "job").mkdir()
    for rank in range(RANKS):
        measure.capture(work, script, "--records", RECORDS, RANK=rank, GTRACE_OUTPUT=work.trace)
        work.trace.rename(work.folder / "job" / f"{rank}.gtrace")


def align_hosts(work):
    """Every rank is on a host of its own, which is the most work."""
    rng, slow = random.Random(1), RANKS // 3
    ranks = [planted.Rank("reference")] + [
        planted.Rank(f"node{i}", rng.randint(-(10**9), 10**9), rng.uniform(-50e-6, 50e-6))
        for i in range(1, RANKS)
    ]
    ranks[slow].gemm = 1.1
    played = planted.write(work.folder / "planted", ranks, steps=300)
    usage, output = report(work, "planted", "-r", "ranks", "-f", "json")
    rows = {int(found["process"].split()[1]): found for found in json.loads(output)["rows"]}
    errors = [
        (planted.worst_error(found, ranks[number], played[number]), found["error_ns"])
        for number, found in rows.items()
        if found["clock"] == "collectives"
    ]
    row("ranks, on planted hosts", usage.seconds, usage.cpu_seconds)
    named = [number for number, found in rows.items() if found["verdict"]]
    return [
        target(
            f"{len(errors):,} hosts aligned within their stated errors: off by at most "
            f"{max(errors)[0] / 1e3:.1f} us, stated {max(e for _, e in errors) / 1e3:.1f} us",
            len(errors) == RANKS - 1 and all(real <= stated for real, stated in errors),
        ),
        target(f"only the planted straggler, rank {slow}, is named: {named}", named == [slow]),
    ]


def many_ranks(work):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    capture_ranks(work)
    table(f"{RANKS:,} ranks of {RECORDS:,} records", "Seconds", "CPU seconds")
    usages = {}
    for name in ("summary", "kernels", "ranks"):
        usages[name], output = report(work, "job", "-r", name, "-f", "json")
        assert name != "summary" or json.loads(output)["records"] == RANKS * RECORDS
        row(name, usages[name].seconds, usages[name].cpu_seconds)
    seconds = usages["summary"].seconds
    return [*align_hosts(work), target(f"the summary in under 5 s: {seconds:.2f} s", seconds < 5)]


if __name__ == "__main__":
    measure.main({"ranks": many_ranks})
