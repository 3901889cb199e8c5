"""Capture under load, on the simulator: long runs, many threads, a stalled disk and exit."""

import os
import shutil
import statistics
import time

from support import harness, workloads
from support.harness import HOST, INJECTED, LIBRARY

from bench import measure
from bench.measure import capture, target

MIB = 2**20
STALL_SECONDS = 10


def is_exact(work, records, trace=None):
    info = work.info(trace)
    return info["records"] == work.ledger()["emitted"] == records and not info["lost"]


def long_run(work, loop, records=10**9):
    short = capture(work, loop, "--records", records // 50).ledger["peak_resident_bytes"] / MIB
    run = capture(work, loop, "--records", records)
    peak = run.ledger["peak_resident_bytes"] / MIB
    text = f"{records:,} records in {run.seconds:.0f} s and {run.file_bytes / MIB:,.0f} MiB"
    return [
        target(f"{text}, counted exactly", is_exact(work, records)),
        # The buffers that wait for the writer may reach the memory cap at any time.
        target(f"flat memory: {peak:.0f} MiB, and {short:.0f} for a 50th", peak < short + 32),
    ]


def many_threads(work, records=32 * 10**6):
    path = work.script(workloads.training(steps=1, launches=100, threads=64))
    run = capture(work, path, "--threads", "--records", records)
    peak = run.ledger["peak_resident_bytes"] / MIB
    text = f"64 threads: {records:,} records in {run.seconds:.1f} s and {peak:.0f} MiB of memory"
    return [target(f"{text}, counted exactly", is_exact(work, records))]


def stalled_disk(work, loop, rate=10**6):
    """A pipe stands for the disk, and its reader stops for a while."""
    pipe, copy = work.folder / "pipe", work.folder / "copy.gtrace"
    records = (STALL_SECONDS + 3) * rate
    os.mkfifo(pipe)
    command = [harness.player(), loop, "--rate", rate, "--records", records]
    settings = {"GTRACE_OUTPUT": pipe, "SIM_NO_DEVICE": 1}
    with (
        work.start(*command, CUDA_INJECTION64_PATH=LIBRARY, **settings),
        pipe.open("rb") as source,
        copy.open("wb") as sink,
    ):
        sink.write(source.read(MIB))
        time.sleep(STALL_SECONDS)
        shutil.copyfileobj(source, sink)
    waits = work.info(copy)["stalls"]
    text = f"a disk stalled for {STALL_SECONDS} s at 1M records/s loses nothing; {waits} waits"
    return [target(text, is_exact(work, records, copy))]


def exit_ms(work, loop, records):
    work.trace.unlink(missing_ok=True)
    command = [harness.player(), loop, "--records", records, "--linger", 1]
    with work.start(*command, CUDA_INJECTION64_PATH=LIBRARY, SIM_CALM=1) as player:
        player.stdout.readline()
        began = time.perf_counter()
        player.wait()
    return (time.perf_counter() - began) * 1000


def exit_time(work, loop, many=50 * 10**6):
    times = [statistics.median(exit_ms(work, loop, n) for _ in range(3)) for n in (10_000, many)]
    text = f"{times[0]:.1f} ms after 10,000 records, {times[1]:.1f} ms after {many:,}"
    return [target(f"exit under 100 ms: {text}", max(times) < 100)]


def new_strings(work, many=100 * 10**6):
    peaks = []
    for count in (many // 100, many):
        work.trace.unlink(missing_ok=True)
        ran = work.run(HOST, f"ranges={count}", "peak", status=harness.HOST_STATUS, **INJECTED)
        peaks.append(int(ran.stdout) / MIB)
    exact = work.info()["kinds"]["range"] == many
    text = f"{peaks[0]:.0f} MiB for {many // 100:,} ranges, {peaks[1]:.0f} MiB for {many:,}"
    return [target(f"ever-new NVTX names: {text}", exact and peaks[1] < peaks[0] + 6)]


def large_file(work, names=4200):
    """Marks with names of 1 MiB that do not compress."""
    work.trace.unlink(missing_ok=True)
    work.run(harness.NVTX / "annotate", "noise", names, **INJECTED)
    info = work.info()
    text = f"a capture of {info['bytes'] / MIB:,.0f} MiB, past 4 GiB, is complete"
    return [target(text, info["bytes"] > 1 << 32 and info["kinds"] == {"mark": names})]


def load(work):
    loop = work.script(workloads.training(steps=20)).rename(work.folder / "loop.txt")
    return [
        *long_run(work, loop),
        *many_threads(work),
        *stalled_disk(work, loop),
        *exit_time(work, loop),
        *new_strings(work),
        *large_file(work),
    ]


if __name__ == "__main__":
    measure.main({"load": load})
