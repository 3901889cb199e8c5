"""What sampling at 999 Hz costs a CPU-bound program, beside `perf record --call-graph dwarf`."""

import resource
import shutil
import statistics

from support import harness, samples

from bench import measure

ROUNDS = 11
PROGRAM = [samples.BUSY, "compute=4000"]
PERF = ["perf", "record", "-q", "-o", "perf.data", "-F", 999, "--call-graph", "dwarf"]
RUNNERS = {
    "alone": [],
    "perf record": [*PERF, "-e", "cpu-clock:u", "--user-callchains", "--no-buildid", "--"],
    "gtrace": [harness.GTRACE, "record", "--cpu-hz", 999, "--cpu-event", "cpu-clock:u", "--"],
}


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(work, runner):
    """The seconds that the program's work took, and the CPU seconds of everything."""
    before = children_cpu_seconds()
    printed = work.run(*runner, *PROGRAM, HOME=work.folder).stdout
    return int(printed.split()[1]) / 1e9, children_cpu_seconds() - before


def benchmark(work):
    if not samples.allowed() or not shutil.which("perf"):
        print("Skipped: it needs perf, and perf events to be allowed.")
        return []
    runs = {name: [] for name in RUNNERS}
    for _ in range(ROUNDS):
        work.trace.unlink(missing_ok=True)
        for name, runner in RUNNERS.items():
            runs[name].append(run(work, runner))
    seconds = {name: statistics.median(wall for wall, _ in runs[name]) for name in runs}
    slowdown = {name: 100 * (seconds[name] / seconds["alone"] - 1) for name in runs}
    sizes = {"perf record": (work.folder / "perf.data").stat().st_size}
    sizes |= {"gtrace": work.trace.stat().st_size, "alone": 0}
    measure.table("Run", "Work, ms", "Slowdown, %", "CPU time of all, ms", "File, bytes")
    for name in runs:
        cpu = statistics.median(cpu for _, cpu in runs[name])
        measure.row(name, 1e3 * seconds[name], slowdown[name], 1e3 * cpu, sizes[name])

    taken = samples.Trace(work.trace).samples
    whole = sum(not sample["stack"].cut for sample in taken)
    depth = statistics.mean(len(sample["stack"].frames) for sample in taken)
    extra, ratio = (
        slowdown["gtrace"] - slowdown["perf record"],
        sizes["perf record"] / sizes["gtrace"],
    )
    print()
    return [
        measure.target(
            f"{whole} whole stacks of {depth:.0f} frames on average, for at least 95% of the work",
            whole >= 0.95 * 999 * seconds["alone"] and work.info()["complete"],
        ),
        measure.target(f"slowdown {extra:+.2f} points from perf's, at most +1", extra <= 1),
        measure.target(f"file {ratio:.0f}× smaller than perf's, at least 100×", ratio >= 100),
    ]


if __name__ == "__main__":
    measure.main({"samples": benchmark})
