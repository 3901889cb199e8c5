"""The study of gtrace diff's verdicts, and its speed on simulator traces."""

import os
import shutil
import statistics

from support import gate, sources, study, workloads
from support.harness import GTRACE

from bench import measure
from bench.measure import row, table, target

TRIALS = 1000
RECORDS = int(os.environ.get("GTRACE_BENCH_RECORDS", "10000000").split(",")[0])
WORKLOADS = [*sources.SIZE_WORKLOADS, "resnet_run_a", "a100_graphs", "h100_qwen", "mi350x_training"]


def verdicts(work):
    data = sources.data_folder()
    if not data:
        print("The published workloads are skipped: GTRACE_TEST_DATA does not name their folder.")
    residuals = study.real_residuals(work, data) if data else study.normal_residuals()
    print(f"{len(residuals)} residuals, with a deviation of {statistics.pstdev(residuals):.2%}")
    names = WORKLOADS if data else []
    for name in names:
        if not (work.folder / name).exists():
            gate.import_published(work, data, name)
    groups = {f"{len(names)} published": [study.baseline_of(work, name) for name in names]}
    groups["500 kernels"] = [study.many_kernels(work)]
    met = []
    table(
        "Case", "Workloads", "Runs a side", "gtrace", "at worst", "5% on the total", "Mann-Whitney"
    )
    for case in study.CASES:
        for group, baselines in groups.items():
            found = [study.rates(work, b, case, residuals, TRIALS) for b in baselines]
            if not found:
                continue
            ours, *others = (f"{statistics.mean(rates):.1%}" for rates in zip(*found, strict=True))
            worst = (min if case.slowdown else max)(rates[0] for rates in found)
            row(case.title, group, case.runs, ours, f"{worst:.1%}", *others)
            met.append(case.is_met(worst))
    return [target(f"the study: {sum(met)} of {len(met)} rows, on each workload", all(met))]


def speed(work):
    measure.capture(work, work.script(workloads.training(steps=20)), "--records", RECORDS)
    paths = [shutil.copy(work.trace, work.folder / f"{run}.gtrace") for run in range(10)]
    command = [GTRACE, "diff", "--base", *paths[:5], "--head", *paths[5:]]
    usage = min((measure.timed(work, *command) for _ in range(3)), key=lambda u: u.seconds)
    text = f"{usage.seconds:.2f} s, with {usage.cpu_seconds:.2f} s of CPU"
    return [target(f"ten traces of {RECORDS:,} records in under 3 s: {text}", usage.seconds < 3)]


if __name__ == "__main__":
    measure.main({"diff": lambda w: verdicts(w) + speed(w), "study": verdicts, "speed": speed})
