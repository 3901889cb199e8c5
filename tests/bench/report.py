"""Speed and memory of gtrace report, on the trace of a generated training loop, beside DuckDB."""

import json
import os
import time

import duckdb
from support import reports
from support.harness import BUILD, GTDECODE, GTRACE

from bench import measure
from bench.measure import row, table, target

GENERATOR = BUILD / "tools" / "import" / "training-trace"
SIZES = [int(n) for n in os.environ.get("GTRACE_BENCH_RECORDS", "20000000,200000000").split(",")]
RECORDS_PER_SECOND = 44_000  # of the generated program
LISTINGS = ["gpu_trace", "api_trace", "gaps"]
SUMMARIES = [name for name in reports.NAMES if name not in LISTINGS]
# On the largest trace, one report for each way of reading it.
SAMPLE = ["summary", "kernels", "api", "timeline", "range_kernels", "memory"]
# These fit the clocks to the whole trace, whatever the window.
ACROSS_RANKS = ["ranks", "collectives"]
QUERY = """SELECT name, count(*), sum(d), avg(d), median(d), min(d), max(d), stddev_samp(d)
FROM (SELECT name, "end" - start AS d FROM read_parquet(?)) GROUP BY name"""


def report(work, name, *options):
    """Its usage and peak MiB."""
    peak = work.folder / "peak"
    command = [GTRACE, "report", "-f", "csv", "-r", name, *options, work.trace]
    usage = measure.timed(work, "time", "--format=%M", "-o", peak, *command)
    return usage, int(peak.read_text()) / 1024


def write_parquet(work, database):
    path = str(work.folder / "kernels.parquet")
    command = [GTDECODE, "-f", "csv", "-k", "kernel", work.trace]
    with work.start(*command) as decoder:
        source = f"read_csv('/dev/fd/{decoder.stdout.fileno()}', header=true)"
        database.execute(
            f"""COPY (SELECT name, start::BIGINT AS start, "end"::BIGINT AS "end" FROM {source})
            TO '{path}' (FORMAT parquet, COMPRESSION zstd)"""
        )
    return path


def against_duckdb(work, records):
    database = duckdb.connect(config={"threads": 2})
    path = write_parquet(work, database)
    ours, theirs = [], []
    for _ in range(5 if records == SIZES[0] else 2):
        wall, cpu = time.perf_counter(), time.process_time()
        answer = database.execute(QUERY, [path]).fetchall()
        theirs.append((time.perf_counter() - wall, time.process_time() - cpu))
        usage = report(work, "kernels")[0]
        ours.append((usage.seconds, usage.cpu_seconds))
    command = [GTRACE, "report", "-f", "json", "-r", "kernels", "--names", "mangled", work.trace]
    rows = json.loads(work.run(*command).stdout)["rows"]
    found = {r["name"]: (r["count"], r["total_ns"], r["median_ns"]) for r in rows}
    del found["[graph 4]"]  # the Parquet file has only kernels
    assert found == {r[0]: (r[1], r[2], r[4]) for r in answer}, "the two tables differ"
    (wall, cpu), (their_wall, their_cpu) = min(ours), min(theirs)
    return target(
        f"kernels at 2x DuckDB on {records:,} records: {wall:.3f} s against {their_wall:.3f} s "
        f"({cpu:.3f} and {their_cpu:.3f} s of CPU)",
        2 * wall <= their_wall,
    )


def speed(work):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    verdicts, rates = [], {}
    for records in SIZES:
        work.trace.unlink(missing_ok=True)
        measure.timed(work, GENERATOR, work.trace, records)
        verdicts.append(against_duckdb(work, records))
        table(f"{records:,} records", "M records/s", "CPU ns per record", "Peak MiB")
        peaks = []
        for name in SUMMARIES + LISTINGS + ACROSS_RANKS if records == SIZES[0] else SAMPLE:
            usage, peak = report(work, name)
            rates[name, records] = records / 1e6 / usage.seconds
            peaks.append(peak)
            row(name, rates[name, records], usage.cpu_seconds * 1e9 / records, peak)
        slowest = min((rate, name) for (name, size), rate in rates.items() if size == records)
        verdicts += [
            target(f"10M records/s or more: {slowest[0]:.1f}M for {slowest[1]}", slowest[0] >= 10),
            target(f"under 256 MiB: {max(peaks):.0f} MiB at most", max(peaks) < 256),
        ]
    kept = min(rates[name, SIZES[-1]] / rates[name, SIZES[0]] for name in SAMPLE)
    middle = SIZES[-1] // RECORDS_PER_SECOND // 2
    window = ["--from", f"{middle}s", "--to", f"{middle + 1}s"]
    waits = {
        name: min(report(work, name, *window)[0].seconds for _ in range(3)) * 1000
        for name in SUMMARIES
    }
    longest = sorted(waits, key=waits.get, reverse=True)
    shown = ", ".join(f"{waits[name]:.0f} ms for {name}" for name in longest[:3])
    return [
        *verdicts,
        target(f"linear: the large trace keeps {kept:.0%} of the rate at worst", kept >= 0.8),
        target(f"a 1 s window in 50 ms: {shown}", waits[longest[0]] < 50),
    ]


if __name__ == "__main__":
    measure.main({"report": speed})
