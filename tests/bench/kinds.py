"""The CPU time of capture with `all` kinds against the default ones, per byte, on the simulator."""

import random
import statistics

from sim.headers import Headers
from support import harness, script, sources, workloads

from bench import measure
from bench.measure import capture, row, table, target

RECORDS = 10_000_000
LAUNCHES_PER_RARE_RECORD = 10


def follow_ups(call, number, rng):
    """What a framework that labels every call, and allocates and waits often, adds to one call."""
    at = {"correlationId": call["correlationId"]}
    span = {"start": call["start"] + 300, "end": call["end"] - rng.randrange(100, 300)}
    yield {"kind": "external_correlation", "externalKind": 3, "externalId": number // 2} | at
    if number % 4 == 0:
        block = rng.randrange(200)
        yield (
            {"kind": "memory2", "memoryOperationType": 1 + number // 4 % 2, "memoryKind": 3}
            | {"address": 0x7F00_0000_0000 + (block << 21), "bytes": 512 << block % 12}
            | {"timestamp": call["end"], "source": "libtorch_cuda.so", "isAsync": 1, **at}
        )
    if number % 8 == 0:
        event = {"contextId": 1, "streamId": 7, "cudaEventSyncId": number // 8} | at
        yield {"kind": "cuda_event", "eventId": number // 8 % 64} | event
        yield {"kind": "synchronization", "type": 2, "cudaEventId": number // 8 % 64} | event | span
    if number % 16 == 0:
        page = 0x7E00_0000_0000 + (rng.randrange(1 << 18) << 12)
        counter = {"kind": "unified_memory_counter", "address": page} | span
        yield counter | {"counterKind": 4, "value": rng.randint(1, 20), "flags": 1}
        yield counter | {"counterKind": 1, "value": 4096 << rng.randrange(9), "flags": 2}
    if number % 64 == 0:
        yield {"kind": "overhead", "overheadKind": 6 << 16, "overheadData": bytes(12)} | at | span


def rare_record(name, kind, call):
    members = {"start": call["start"], "end": call["end"], "timestamp": call["end"]}
    members["correlationId"] = call["correlationId"]
    members |= {path: f"{name} {path}" for path, type in kind.members.items() if "char" in type}
    return {"kind": name} | {m: value for m, value in members.items() if m in kind.members}


def with_every_kind(records, kinds):
    """The usual records stay as they are, so both runs see the same ones."""
    rng, names = random.Random(1), sorted(kinds)
    for number, record in enumerate(records):
        yield record
        if "threadId" in record:
            yield from follow_ups(record, number // 2, rng)
            if number // 2 % LAUNCHES_PER_RARE_RECORD == 0:
                name = rng.choice(names)
                yield rare_record(name, kinds[name], record)


def further_kinds(work):
    """Those that `all` adds to the default, as the product itself chooses them."""
    kinds = Headers(harness.DEPS / "cupti" / harness.MAIN_RELEASE / "include").kinds()
    path = work.script([{"kind": name} for name in kinds])
    every, usual = (capture(work, path, GTRACE_KINDS=k).ledger for k in ("all", "default"))
    return {name: kinds[name] for name in every["delivered"].keys() - usual["delivered"].keys()}


def kinds(work):
    further = further_kinds(work)
    programs = {"generated": workloads.training(steps=40)}
    if sources.data_folder():
        programs |= {name: sources.read(name) for name in ("gpt_forward", "v100_training")}
    ratios = []
    table("Workload", "Records from further kinds", "default, ns/KB", "all, ns/KB", "Ratio")
    for name, records in programs.items():
        mix = list(with_every_kind(records, further))
        path = script.write(work.folder / name, mix)
        costs = {"default": [], "all": []}
        for preset in ("default", "all") * 3:
            run = capture(work, path, "--records", RECORDS, GTRACE_KINDS=preset)
            costs[preset].append(1000 * run.client_cpu_ns / run.ledger["raw_bytes"])
        usual, every = map(statistics.median, costs.values())
        ratios.append(every / usual)
        row(name, f"{1 - len(records) / len(mix):.0%}", round(usual), round(every), ratios[-1])
    worst = max(ratios)
    return [
        target(f"`all` costs at most 1.5x as much per byte: {worst:.2f}x at worst", worst <= 1.5)
    ]


if __name__ == "__main__":
    measure.main({"kinds": kinds})
