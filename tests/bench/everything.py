"""Times every feature on every shape of job, at three sizes: everything [SHAPE|GROUP|FEATURE...]

All figures are CPU time, so a busy machine changes them little.
"""

import itertools
import os
import statistics
import sys
from dataclasses import dataclass, field

from bench import features, measure
from bench.measure import row, table, target

SMALL = 1000
LARGE = int(os.environ.get("GTRACE_BENCH_RECORDS", "1000000").split(",")[0]) // 10
SIZES = [SMALL, LARGE, 10 * LARGE]
# Of the cost per record. Caches and sorting stay under it, and a square would give 10.
MOST_GROWTH = 2
MOST_SLOWNESS = 10
MOST_PEAK_MIB = 256
RETRIES = 2
EVERY_RANGE = ["report nvtx_sum", "report gpu_trace", "report api_trace", "report gaps"]
EVERY_SHAPE = ["report shapes", "report gpu_trace"]
KEEPS_EACH = "it shows each name or shape as recorded, so it keeps them all"
# By feature or group, and shape: why it may be ten times slower than its neighbours in the group,
SLOWER_THAN_GROUP = {
    **dict.fromkeys([(name, "sizes") for name in EVERY_SHAPE], KEEPS_EACH),
    ("source cpu_samples", "ordinary"): "the kernel copies a stack for each, and we unwind it",
}
# why it may be ten times slower than on the ordinary shape (None is any feature or shape),
SLOWER_THAN_ORDINARY = {
    (None, "names"): "each of 50,000 names is demangled and has a row, which misses the caches",
    (None, "month"): "each burst of about 100 records is a chunk, and capture wakes its threads",
    ("report", "ranges"): "each range has a name of its own to unpack and look at",
    ("diff", "ranges"): "each range has a name of its own to unpack and look at",
    ("baseline", "ranges"): "each range has a name of its own to unpack and look at",
    ("library C open", "ranges"): "it checks the names, which are most of the file",
    **dict.fromkeys([(name, "sizes") for name in EVERY_SHAPE], KEEPS_EACH),
}
# and why it may take more memory.
LARGER = {
    **dict.fromkeys([(name, "ranges") for name in EVERY_RANGE], KEEPS_EACH),
    **dict.fromkeys([(name, "sizes") for name in EVERY_SHAPE], KEEPS_EACH),
    **dict.fromkeys([("diff", "names"), ("diff", "ranges")], "it holds two runs' names at once"),
}


@dataclass
class Timing:
    group: str
    feature: str
    shape: str
    costs: list = field(default_factory=list)
    failure: str = ""

    @property
    def name(self):
        return f"{self.group} {self.feature}"

    @property
    def ns(self):
        return self.costs[-1].ns

    @property
    def growth(self):
        return self.ns / self.costs[-2].ns

    @property
    def is_linear(self):
        return 0 < self.growth <= MOST_GROWTH

    def reason(self, reasons):
        keys = itertools.product((self.name, self.group, None), (self.shape, None))
        return next((reasons[key] for key in keys if key in reasons), None)


def take(timing, feature, jobs):
    try:
        timing.costs = [feature(job) for job in jobs]
        for _ in range(RETRIES):
            if not timing.is_linear:
                timing.costs[1:] = [feature(job) for job in jobs[1:]]
    except AssertionError as error:
        timing.failure = str(error).strip().splitlines()[0][-200:] if str(error) else "wrong answer"
    return timing


def chosen(names, words):
    return [name for name in names if name in words] or names


def take_all(work, words):
    """The timings, and each shape's file sizes."""
    groups, shapes = features.groups(), features.shapes()
    known = {*shapes, *groups, *(name for group in groups.values() for name in group)}
    if unknown := set(words) - known:
        sys.exit(f"{', '.join(unknown)}: must be among {', '.join(sorted(known))}")
    pairs = [(group, name) for group in chosen(groups, words) for name in groups[group]]
    pairs = [pair for pair in pairs if pair[1] in words] or pairs
    timings, sizes = [], {}
    for shape in chosen(shapes, words):
        jobs = [features.Job(work.folder, shape, records) for records in SIZES]
        timings += [
            take(Timing(group, name, shape), groups[group][name], jobs)
            for group, name in pairs
            if features.has_shape(groups[group][name], shape)
        ]
        if shape != features.WITH_STACKS and any(group == "source" for group, _ in pairs):
            sizes[shape] = [(job.plain[1]["bytes"], job.zstd_bytes()) for job in jobs]
    return timings, sizes


def grouped(timings, key):
    groups = {}
    for timing in timings:
        groups.setdefault(key(timing), []).append(timing)
    return groups


def show(title, timings, key):
    """Where a row has several features, a cell is their median and their slowest."""
    shapes = list(grouped(timings, lambda t: t.shape))
    table(title, "Small, ms", *shapes, "Growth", "Peak, MiB")
    for name, ours in grouped(timings, key).items():
        cells = []
        for shape in shapes:
            costs = [t.ns for t in ours if t.shape == shape]
            figures = [statistics.median(costs), max(costs)] if len(costs) > 1 else costs
            cells.append(" / ".join(f"{ns:,.0f}" for ns in figures))
        small = statistics.median(t.costs[0].cpu_seconds for t in ours)
        peak = max(t.costs[-1].peak_mib for t in ours)
        growth = max(t.growth for t in ours)
        row(name, f"{small * 1e3:.0f}", *cells, f"{growth:.1f}", f"{peak:.0f}" if peak else "")


def none_of(text, offenders):
    lines = [f"\n         {t.name} on {t.shape}: {fault}" for t, fault in offenders]
    return target(text + "".join(lines), not lines)


def unexplained(offenders, reasons):
    """Prints the others, each under its reason."""
    by_reason = grouped(offenders, lambda offender: offender[0].reason(reasons))
    for reason, explained in by_reason.items():
        if reason:
            listed = "; ".join(f"{t.name} on {t.shape}, {fault}" for t, fault in explained)
            print(f"\nBecause {reason}: {listed}.")
    return by_reason.get(None, [])


def slower_than(what, timings, usual):
    ratios = [(t, t.ns / usual(t)) for t in timings]
    return [(t, f"{ratio:.0f}x {what}") for t, ratio in ratios if ratio > MOST_SLOWNESS]


def judge_timings(timings):
    groups = grouped(timings, lambda t: (t.group, t.shape))
    medians = {key: statistics.median(t.ns for t in group) for key, group in groups.items()}
    ordinary = {t.name: t.ns for t in timings if t.shape == "ordinary"}
    in_group = slower_than("its group", timings, lambda t: medians[t.group, t.shape])
    by_shape = slower_than("ordinary", timings, lambda t: ordinary.get(t.name, t.ns))
    slow = unexplained(in_group, SLOWER_THAN_GROUP) + unexplained(by_shape, SLOWER_THAN_ORDINARY)
    peaks = [(t, t.costs[-1].peak_mib) for t in timings]
    large = unexplained([(t, f"{mib:.0f} MiB") for t, mib in peaks if mib >= MOST_PEAK_MIB], LARGER)
    growing = [(t, f"{t.growth:.1f}x") for t in timings if not t.is_linear]
    return [
        none_of(f"ten times the input costs at most {MOST_GROWTH}x as much a record", growing),
        none_of(f"nothing is {MOST_SLOWNESS}x slower than its neighbours without a reason", slow),
        none_of(f"nothing takes {MOST_PEAK_MIB} MiB without a reason", large),
    ]


def judge_sizes(sizes):
    table("Bytes per record: gtrace / zstd", *sizes)
    for index, records in enumerate(SIZES):
        cells = [" / ".join(f"{n / records:.1f}" for n in each[index]) for each in sizes.values()]
        row(f"{records:,} records", *cells)
    worst = max(ours / theirs for each in sizes.values() for ours, theirs in each)
    return target(f"no file is larger than zstd level 1 makes it: {worst:.2f}x at most", worst <= 1)


def judge_commands(work, timings):
    costs = features.fixed_costs(work)
    print("With no input:", ", ".join(f"{name} {s * 1e3:.0f} ms" for name, s in costs.items()))
    untimed = set(features.commands()) - {*costs, *(t.group for t in timings)}
    return target(" ".join(["every command is timed", *untimed]), not untimed)


def everything(work):
    words = sys.argv[2:]
    timings, sizes = take_all(work, words)
    failed, timings = [t for t in timings if t.failure], [t for t in timings if not t.failure]
    print(f"CPU ns per record, of {SIZES[-1]:,}; growth is from {LARGE:,}, and small is {SMALL:,}")
    show("Feature", timings, lambda t: t.name)
    if not words:
        show("Median / slowest", timings, lambda t: t.name if t.group == "source" else t.group)
    verdicts = [judge_sizes(sizes)] if sizes else []
    verdicts += [] if words else [judge_commands(work, timings)]
    verdicts += judge_timings(timings)
    return [*verdicts, none_of("everything runs", [(t, t.failure) for t in failed])]


if __name__ == "__main__":
    measure.main({"everything": everything})
