"""Jobs of many ranks whose true clocks and stragglers are known."""

import random
from dataclasses import dataclass

from support import forge
from support.workloads import EPOCH

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
SEND_RECV = "ncclDevKernel_SendRecv"
COMPUTE = {"gemm": 6e6, "softmax": 1e6, "gelu": 2e6}


@dataclass
class Rank:
    host: str | None = None
    offset: int = 0  # how far its clock is ahead at EPOCH
    drift: float = 0
    gemm: float = 1  # how many times longer that kernel takes
    skip: int = 0  # steps before its capture began
    boot: int | None = None  # for clock pairs: when its host started, on its own clock

    def clock(self, true_time):
        """`true_time` counts from EPOCH."""
        return EPOCH + self.offset + round(true_time * (1 + self.drift))


def kernel(name, start, end):
    return {"kind": "concurrent_kernel", "start": start, "end": end, "name": name, "stream_id": 7}


def run(ranks, steps=120, noise=0.02, loose=0.0, collective=ALL_REDUCE, seed=1):
    """Each rank's kernels, step by step, in true time. A collective ends within 3 us on all ranks,
    except for a share `loose` of them, which end up to 5 ms apart."""
    rng = random.Random(seed)
    now, played = [1e6] * len(ranks), [[] for _ in ranks]
    for _ in range(steps):
        for i, rank in enumerate(ranks):
            played[i].append([])
            for name, time in COMPUTE.items():
                end = now[i] + time * rng.gauss(1, noise) * (rank.gemm if name == "gemm" else 1)
                played[i][-1].append((name, now[i], end))
                now[i] = end + 2000
        done, spread = max(now) + 5e5, 5e6 if rng.random() < loose else 3000
        for i in range(len(ranks)):
            end = done + rng.uniform(0, spread)
            played[i][-1].append((collective, now[i], end))
            now[i] = end + 2000
    return played


def clock_pair(time, boot):
    return {"kind": "clock", "realtime": time, "monotonic": time - boot, "boottime": time - boot}


def write_rank(folder, number, rank, steps, extra=(), **metadata):
    items = [
        kernel(name, rank.clock(start), rank.clock(end))
        for step in steps[rank.skip :]
        for name, start, end in step
    ]
    items += [clock_pair(items[0]["start"], rank.boot)] if rank.boot else []
    metadata |= {"rank": str(number)} | ({"host": rank.host} if rank.host else {})
    folder.mkdir(exist_ok=True)
    chunks = [forge.metadata(**metadata), *forge.segment([*items, *extra])]
    (folder / f"{number}.gtrace").write_bytes(forge.trace(*chunks))


def write(folder, ranks, **options):
    played = run(ranks, **options)
    for number, rank in enumerate(ranks):
        write_rank(folder, number, rank, played[number])
    return played


def worst_error(row, rank, steps):
    """How far the report's row leaves the rank's first and last times from a reference that keeps
    true time."""
    first, last = steps[rank.skip][0][1], steps[-1][-1][2]
    errors = []
    for time in (first, last):
        drifted = (rank.clock(time) - rank.clock(first)) * row["drift_ppb"] / 1e9
        errors.append(abs(rank.clock(time) - EPOCH + row["offset_ns"] + drifted - time))
    return max(errors)
