"""What the benchmarks share: measured runs, and a table with targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from support import harness, script, sources, workloads

BASELINE = harness.BUILD / "tests" / "bench" / "libbaseline.so"


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float


def timed(work, *command, stdout=subprocess.DEVNULL, **variables):
    began = time.perf_counter()
    process = work.start(*command, popen={"stdout": stdout, "stderr": None}, **variables)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, command
    return Usage(time.perf_counter() - began, usage.ru_utime + usage.ru_stime)


@dataclass
class Capture:
    seconds: float
    client_cpu_ns: float
    file_bytes: int
    ledger: dict

    def per_record(self, amount):
        return amount / self.ledger["emitted"]


def capture(work, path, *options, baseline=False, **variables):
    """Plays a script for one client. Its CPU time is the whole process's less the simulator's."""
    work.trace.unlink(missing_ok=True)
    usage = timed(
        work,
        harness.player(),
        path,
        *options,
        CUDA_INJECTION64_PATH=BASELINE if baseline else harness.LIBRARY,
        BASELINE_OUTPUT=work.trace,
        GTRACE_LOG="warning",
        **({"SIM_CALM": 1, "SIM_NO_DEVICE": 1} | variables),
    )
    ledger = work.ledger()
    client_cpu_ns = usage.cpu_seconds * 1e9 - ledger["simulator_cpu_ns"]
    return Capture(usage.seconds, client_cpu_ns, work.trace.stat().st_size, ledger)


def scripts(work):
    """The size workloads where their data is at hand, and always the generated one."""
    names = sources.SIZE_WORKLOADS if sources.data_folder() else []
    if not names:
        print("The published workloads are skipped: GTRACE_TEST_DATA does not name their folder.")
    found = {name: script.write(work.folder / name, sources.read(name)) for name in names}
    return found | {"generated": work.script(workloads.training(steps=20))}


def published_mean(values):
    """The geometric mean over the published workloads, or else the generated one's value."""
    published = [value for name, value in values.items() if name != "generated"]
    return statistics.geometric_mean(published or values.values())


def row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |")


def table(*headings):
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def target(text, met):
    print(f"{'met   ' if met else 'MISSED'} {text}")
    return met


def main(benchmarks):
    """Runs the benchmark named on the command line; fails if it misses a target."""
    with tempfile.TemporaryDirectory() as folder:
        verdicts = benchmarks[sys.argv[1]](harness.Workspace(folder))
    sys.exit(0 if all(verdicts) else 1)
