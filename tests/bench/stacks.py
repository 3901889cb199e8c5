"""What a launch stack costs in CPU time and in the file, on the simulator."""

import statistics

from support import harness
from support.stacks import CAPTURING, PROGRAMS, PYTHONS, Trace, interpreter

from bench import measure

RUNS = 5
FRAMES = 30
CALLBACKS = 1_000_000
LAUNCHES = 200_000
COST = PROGRAMS / "cost"
WITH, WITHOUT = CAPTURING | {"SIM_CALM": 1}, CAPTURING | {"SIM_CALM": 1, "GTRACE_STACKS": 0}


def run(work, *command, **variables):
    work.trace.unlink(missing_ok=True)
    return work.run(*command, **variables).stdout


def native_costs(work):
    """Ours is the whole process's extra CPU time, so it includes compressing and writing."""
    frames, glibc_ns = run(work, COST, "backtrace", CALLBACKS // 10).split()
    assert int(frames) == FRAMES
    without = measure.timed(work, COST, "callbacks", CALLBACKS, **WITHOUT)
    work.trace.unlink(missing_ok=True)
    with_stacks = measure.timed(work, COST, "callbacks", CALLBACKS, **WITH)
    assert work.info()["kinds"]["launch_stack"] == CALLBACKS
    ours_ns = (with_stacks.cpu_seconds - without.cpu_seconds) * 1e9 / CALLBACKS
    return ours_ns, float(glibc_ns), ours_ns / float(glibc_ns)


def native(work):
    run(work, COST, "callbacks", 1, **WITH)
    assert len(Trace(work.trace).stacks[0].frames) == FRAMES
    median = sorted((native_costs(work) for _ in range(RUNS)), key=lambda row: row[2])[RUNS // 2]
    measure.table(f"A stack of {FRAMES} frames", "Stored, ns", "backtrace(), ns", "Ratio")
    measure.row("native", *median)
    return median[2]


def bytes_per_launch(work, order, variables):
    """Of the launches after the first tenth, by when every stack has been seen."""
    sizes = []
    for count in (LAUNCHES // 10, LAUNCHES):
        run(work, COST, order, count, **variables)
        sizes.append(work.trace.stat().st_size)
    return (sizes[1] - sizes[0]) / (LAUNCHES * 0.9)


def added_bytes(work, order):
    with_stacks, without = (bytes_per_launch(work, order, v) for v in (WITH, WITHOUT))
    measure.row(order, with_stacks, without, with_stacks - without)
    return with_stacks - without


def python_frames(work, version):
    command = [interpreter(version), harness.ROOT / "tests/stacks/cost.py", PROGRAMS / "libcost.so"]
    run(work, *command, 1, 0, **WITH)
    shallow, *_, deep = Trace(work.trace).stacks
    assert len(deep.python) - len(shallow.python) == 20
    # In 3.10 each Python call is made of native ones, which a stack would have in any case.
    brought = len(deep.frames) - len(shallow.frames) - 20
    lines = run(work, *command, 21, brought, **WITH).splitlines()
    rounds = [[float(word) for word in line.split()] for line in lines]
    added = statistics.median(python - native for _, native, python in rounds)
    in_all = statistics.median(python - neither for neither, _, python in rounds)
    measure.row(version, added, brought, in_all)
    return added


def stacks(work):
    ratio = native(work)
    measure.table("256 stacks", "Bytes per launch", "Without stacks", "Added")
    sizes = [added_bytes(work, order) for order in ("loop", "random")]
    measure.table("Python", "20 frames add, ns", "Native frames that they bring", "With those")
    versions = [version for version in PYTHONS if interpreter(version).exists()]
    added = [python_frames(work, version) for version in versions]
    print()
    return [
        measure.target("a stored stack costs at most a quarter of backtrace()", ratio <= 0.25),
        measure.target("a known stack adds at most 2 bytes per launch", max(sizes) <= 2),
        measure.target("20 Python frames add under 500 ns", bool(added) and max(added) < 500),
    ]


if __name__ == "__main__":
    measure.main({"stacks": stacks})
