"""The seeded study of the gate. tests/diff/study.c runs the trials."""

import math
import random
import statistics
from dataclasses import dataclass

from support import gate
from support.harness import BUILD, GTRACE

STUDY = BUILD / "tools" / "diff" / "diff-study"
PAIRS = ["gpt_run", "resnet_run", "solver_run"]
DEVIATION = 0.0034


@dataclass
class Case:
    title: str
    runs: int
    slowdown: float = 0
    levels: str = "one"
    target: float = 0.01  # the most false alarms, or the fewest catches

    def is_met(self, rate):
        return rate >= self.target if self.slowdown else rate <= self.target


CASES = [
    Case("Same code", 1),
    Case("Same code", 3),
    Case("Same code", 5),
    Case("Same code, all kernels at two levels", 5, levels="all"),
    Case("Same code, the largest kernel at two levels", 5, levels="largest"),
    Case("One kernel 5% slower", 5, 0.05, target=0.99),
    Case("One kernel 3% slower", 5, 0.03, target=0.90),
    Case("One kernel 10% slower", 1, 0.10, target=0.95),
]


def real_residuals(work, data_folder):
    """Each large kernel's change in log time per call, less its pair's median. They deviate by
    0.22%, and are widened to err on the noisy side."""
    residuals = []
    for pair in PAIRS:
        sides = [gate.import_published(work, data_folder, f"{pair}_{side}") for side in "ab"]
        kernels = gate.diff(work, *sides, status=0)["kernels"]
        total = sum(k["base"] for k in kernels)
        changes = [
            math.log(k["head"] / k["head_calls"] / (k["base"] / k["base_calls"]))
            for k in kernels
            if k["base"] >= 0.009 * total
        ]
        residuals += [change - statistics.median(changes) for change in changes]
    widening = max(DEVIATION / statistics.pstdev(residuals), 1)
    return [residual * widening for residual in residuals]


def normal_residuals():
    rng = random.Random(1)
    return [rng.gauss(0, DEVIATION) for _ in range(200)]


def baseline_of(work, run):
    work.run(GTRACE, "baseline", run, "-o", f"{run}.json")
    return f"{run}.json"


def many_kernels(work):
    """500 kernels, of which 80 hold about 1% of the time each: close to the most tests possible."""
    kernels = [gate.Kernel(f"kernel{n}", 110 + n % 9 if n < 80 else 2) for n in range(500)]
    return baseline_of(work, gate.write_side(work, "many", [gate.Program(kernels, steps=2)]))


def rates(work, baseline, case, residuals, trials):
    """Of gtrace, a 5% threshold on the total, and Mann-Whitney for each kernel."""
    path = work.folder / "residuals.txt"
    path.write_text("".join(f"{residual}\n" for residual in residuals))
    seed = random.Random(f"{baseline} {case}").getrandbits(31)
    command = [STUDY, baseline, case.runs, trials, case.slowdown, case.levels, seed]
    with path.open() as stdin:
        failed, first, *others = map(int, work.run(*command, popen={"stdin": stdin}).stdout.split())
    return [count / trials for count in (first if case.slowdown else failed, *others)]
