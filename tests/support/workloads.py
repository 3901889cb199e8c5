"""Generated workloads."""

import random

from support import script

EPOCH = 1_790_000_000_000_000_000
OPERATORS = ["gemm", "softmax", "layer_norm", "gelu", "add", "copy", "reduce", "dropout", "adam"]


def kernel_name(operator, variant):
    """Mangled as g++ would `void net::OPERATOR<VARIANT, float>(float*, float const*, int)`."""
    return f"_ZN3net{len(operator)}{operator}ILi{variant}EfEEvPT0_PKS1_i"


def training(steps=3, launches=400, threads=1, seed=1):
    """A loop of launches and copies on one stream per thread, with a real program's noise."""
    rng = random.Random(seed)
    shapes = [
        {
            "name": kernel_name(rng.choice(OPERATORS), rng.choice([1, 2, 4, 8])),
            "gridX": rng.choice([64, 432, 2048, 10240]),
            "blockX": rng.choice([128, 256]),
            "registersPerThread": rng.choice([16, 32, 168]),
        }
        for _ in range(120)
    ]
    program = [
        (rng.choice(shapes), int(rng.lognormvariate(10, 1.2)), int(rng.lognormvariate(9.3, 0.8)))
        for _ in range(launches)
    ]
    records = []
    host, gpu = [EPOCH] * threads, [EPOCH] * threads
    correlation = grid = 0
    for position in range(steps * launches * threads):
        thread, index = position % threads, position // threads % launches
        shape, gpu_time, host_gap = program[index]
        is_copy = index % 50 == 0
        correlation += 1 + index % 5
        start = host[thread] + int(host_gap * rng.lognormvariate(0, 0.1))
        host[thread] = start + int(4500 * rng.lognormvariate(0, 0.15))
        common = {"thread": thread, "correlationId": correlation}
        api = "cudaMemcpyAsync_v3020" if is_copy else "cudaLaunchKernel_v7000"
        records.append(
            {"kind": "runtime", "api": api, "start": start, "end": host[thread], **common}
            | {"processId": 4000, "threadId": 4000 + thread}
        )
        start = (max(gpu[thread], host[thread]) // 32 + rng.randint(30, 36)) * 32
        gpu[thread] = start + (int(gpu_time * rng.gauss(1, 0.01)) // 32 + rng.randint(30, 34)) * 32
        work = {"start": start, "end": gpu[thread], "contextId": 1, "streamId": 7 + thread} | common
        if is_copy:
            work |= {"kind": "memcpy", "bytes": 4096 * (index + 1), "flags": 1}
            work |= {"copyKind": 1, "srcKind": 2, "dstKind": 3}
        else:
            grid += 1
            work |= {"kind": "concurrent_kernel", "gridId": grid, **shape}
            work |= {"gridY": 1, "gridZ": 1, "blockY": 1, "blockZ": 1}
        records.append(work)
    return records


def arbitrary(members, count, seed):
    """Records with every member set at random. `members` maps kinds to members and sizes."""
    rng = random.Random(seed)

    def value(kind, member, size):
        if member == "name":
            return rng.choice([None, "", kernel_name("gemm", rng.randrange(50)), "plain"])
        if member == "pAccessPolicyWindow":
            return rng.choice([None, None, rng.randbytes(32)])
        if member in script.WORDS:
            return rng.randrange(len(script.WORDS[member]))
        special = {"flags": 2, "cacheConfig": 4}
        if member in special:
            return rng.randrange(special[member]) * (17 if member == "cacheConfig" else 1)
        if member == "cbid":
            return rng.randrange(5000, 1 << 32)
        if member == "priority":
            return rng.randrange(-5, 5)
        # Below the sign bit, so that the type's signedness does not matter; 0 asks for a real id.
        return rng.getrandbits(rng.randint(1, min(size, 8) * 8 - 1)) or int(member == "threadId")

    records = []
    for _ in range(count):
        kind = rng.choice(sorted(members))
        record = {"kind": kind} | {m: value(kind, m, size) for m, size in members[kind].items()}
        if "cbid" in record:
            record["expect"] = {"name": str(record["cbid"])}
        records.append(record)
    return records
