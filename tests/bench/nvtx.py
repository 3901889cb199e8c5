"""What an NVTX range costs the calling thread and the file. The client is NVIDIA's real header."""

import statistics
from dataclasses import dataclass

from support import harness

from bench import measure

RUNS = 5
PAIRS = 5_000_000
RATE = 5_000_000
# Run-to-run noise in a ratio of two CPU times.
SAME_COST = 1.1


@dataclass
class Cost:
    pair_ns: float
    clocks_ns: float
    rate: float
    file_bytes: float

    @property
    def ratio(self):
        return self.pair_ns / self.clocks_ns


def run_once(work, threads, rate, style, **variables):
    work.trace.unlink(missing_ok=True)
    command = [harness.NVTX / "pairs", threads, PAIRS, rate, style]
    ran = work.run(*command, NVTX_INJECTION64_PATH=harness.LIBRARY, **variables)
    size = 0.0
    if not variables:
        ranges = work.info()["kinds"]["range"]
        assert ranges > 0.99 * PAIRS
        size = work.trace.stat().st_size / ranges
    pair_ns, clocks_ns, reached = map(float, ran.stdout.split())
    return Cost(pair_ns, clocks_ns, reached, size)


def cost(work, title, *arguments, **variables):
    runs = sorted((run_once(work, *arguments, **variables) for _ in range(RUNS)), key=ratio_of)
    median = runs[RUNS // 2]
    median.rate = statistics.median(run.rate for run in runs)
    measure.row(
        title, median.pair_ns, median.clocks_ns, median.ratio, median.rate / 1e6, median.file_bytes
    )
    return median


def ratio_of(run):
    return run.ratio


def nvtx(work):
    measure.table("Pairs", "CPU ns", "Two clock reads", "Ratio", "M pairs/s", "Bytes/range")
    alone = [cost(work, style, 1, 0, style) for style in ("plain", "nested", "registered")]
    paced = cost(work, "plain, 1 thread at 5M/s", 1, RATE, "plain")
    shared = cost(work, "plain, 8 threads at 5M/s", 8, RATE, "plain")
    cost(work, "plain, armed and idle", 1, 0, "plain", GTRACE_ARMED=1)
    print()
    return [
        measure.target(
            "a pair costs at most 2x two clock reads", all(c.ratio <= 2 for c in [*alone, shared])
        ),
        measure.target("eight threads make 5M pairs/s", shared.rate >= 0.98 * RATE),
        measure.target(
            f"and a pair costs them no more, within {SAME_COST}x",
            shared.pair_ns <= SAME_COST * paced.pair_ns,
        ),
        measure.target(
            "at most 4 bytes per range", all(c.file_bytes <= 4 for c in [*alone, paced, shared])
        ),
    ]


if __name__ == "__main__":
    measure.main({"nvtx": nvtx})
