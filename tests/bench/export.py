"""Each export format, from start to exit, into a file."""

import os

from support import harness

from bench import measure
from bench.measure import row, table, target

RECORDS = int(os.environ.get("GTRACE_BENCH_RECORDS", 3_000_000))
REPEATS = 2
TARGETS = {"perfetto": 5.0, "chrome": 3.0, "sqlite": 1.5}


def export(work):
    out = work.folder / "exported"
    rates = {form: {} for form in TARGETS}
    table("Workload", "Format", "M records/s", "CPU ns/record", "Bytes/record")
    for workload, path in measure.scripts(work).items():
        records = measure.capture(work, path, "--records", RECORDS).ledger["emitted"]
        for form in TARGETS:
            usages = []
            for _ in range(REPEATS):
                command = [harness.GTRACE, "export", work.trace, "-f", form, "-o", out]
                usages.append(measure.timed(work, *command))
                size = out.stat().st_size
                out.unlink()
            rates[form][workload] = records / 1e6 / min(usage.seconds for usage in usages)
            cost = min(usage.cpu_seconds for usage in usages) * 1e9 / records
            row(workload, form, rates[form][workload], cost, size / records)
    means = {form: measure.published_mean(each) for form, each in rates.items()}
    return [
        target(
            f"{form} at least {least}M records/s: {means[form]:.2f}M, "
            f"slowest {min(rates[form].values()):.2f}M",
            means[form] >= least,
        )
        for form, least in TARGETS.items()
    ]


if __name__ == "__main__":
    measure.main({"export": export})
