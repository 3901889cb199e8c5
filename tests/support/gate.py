"""Runs of a made-up program for gtrace diff, written as Kineto's JSON and imported."""

import json
import random
from dataclasses import dataclass, field, replace

from support.harness import GTRACE


@dataclass
class Kernel:
    name: str
    us: float
    calls: int = 1
    grid: int = 64
    registers: int = 32
    range: str = "forward"


KERNELS = [
    Kernel("gemm", 500, calls=2),
    Kernel("attention", 400),
    Kernel("softmax", 200),
    Kernel("layer_norm", 50, calls=4),
    Kernel("gelu", 100),
    Kernel("adam", 100, range="optimizer"),
]  # 2 ms a step


@dataclass
class Program:
    kernels: list = field(default_factory=lambda: KERNELS)
    steps: int = 6
    marker: str | None = "step"
    syncs: int = 1
    copies: int = 1
    copy_bytes: int = 4096
    pause_us: float = 10  # of the host, in the range "load" of each step
    first_step: float = 1  # how much slower its kernels are
    first_allocations: int = 3
    between: tuple = ()  # kernels after each step's range
    gpu: str = "NVIDIA A100"

    def where(self, name, **changes):
        kernels = [replace(k, **changes) if k.name == name else k for k in self.kernels]
        return replace(self, kernels=kernels)

    def scaled(self, factor):
        return replace(self, kernels=[replace(k, us=k.us * factor) for k in self.kernels])

    def plus(self, *kernels, without=()):
        return replace(
            self, kernels=[k for k in self.kernels if k.name not in without] + [*kernels]
        )


class Timeline:
    def __init__(self):
        self.events, self.host, self.gpu, self.correlation = [], 1e6, 0, 0

    def add(self, category, name, start, duration, **args):
        event = {"ph": "X", "cat": category, "name": name, "pid": 77, "tid": 77, "args": args}
        self.events.append(event | {"ts": round(start, 3), "dur": round(duration, 3)})

    def call(self, name, until=0):
        self.correlation += 1
        end = max(self.host + 3, until)
        self.add(
            "cuda_runtime", name, self.host + 1, end - self.host - 1, correlation=self.correlation
        )
        self.host = end + 1

    def launch(self, call, category, name, duration, **args):
        self.call(call)
        start = max(self.gpu, self.host) + 1
        self.add(
            category,
            name,
            start,
            duration,
            device=0,
            stream=7,
            correlation=self.correlation,
            **args,
        )
        self.gpu = start + duration

    def close(self, name, start):
        self.add("user_annotation", name, start, self.host - start)
        self.host += 1


def play_step(timeline, program, step, factors):
    began = timeline.host
    timeline.host += 1 + program.pause_us
    timeline.close("load", began + 1)
    for _ in range(0 if step else program.first_allocations):
        timeline.call("cudaMalloc")
    for _ in range(program.copies):
        name = "Memcpy HtoD (Pinned -> Device)"
        timeline.launch("cudaMemcpyAsync", "gpu_memcpy", name, 2, bytes=program.copy_bytes)
    for kernel, factor in zip(program.kernels, factors, strict=True):
        start = timeline.host
        shape = {
            "grid": [kernel.grid, 1, 1],
            "block": [128, 1, 1],
            "registers per thread": kernel.registers,
        }
        for _ in range(kernel.calls):
            duration = kernel.us * factor * (1 if step else program.first_step)
            timeline.launch("cudaLaunchKernel", "kernel", kernel.name, duration, **shape)
        timeline.close(kernel.range, start)
    start = timeline.host
    for sync in range(program.syncs):
        timeline.call("cudaDeviceSynchronize" if sync else "cudaStreamSynchronize", timeline.gpu)
    timeline.close("log", start)
    if program.marker:
        timeline.close(program.marker, began)
    for kernel in program.between:
        timeline.launch("cudaLaunchKernel", "kernel", kernel.name, kernel.us)
    if not step:
        timeline.close("first pass", began - 0.5)


def write_run(work, path, program, noise=0.002):
    rng, timeline = random.Random(str(path)), Timeline()
    factors = [rng.gauss(1, noise) for _ in program.kernels]
    for step in range(program.steps):
        play_step(timeline, program, step, factors)
    source = {"deviceProperties": [{"id": 0, "name": program.gpu}], "traceEvents": timeline.events}
    (work.folder / "kineto.json").write_text(json.dumps(source))
    work.run(GTRACE, "import", "kineto.json", "-o", path)
    return path


def write_side(work, name, programs, noise=0.002):
    for number, program in enumerate(programs, 1):
        write_run(work, f"{name}/run-{number}/", program, noise)
    return name


def diff(work, *arguments, status):
    return json.loads(work.run(GTRACE, "diff", "-f", "json", *arguments, status=status).stdout)


def compare(work, base, head, *options, runs=1, status, noise=0.002):
    write_side(work, "base", [base] * runs, noise)
    write_side(work, "head", [head] * runs, noise)
    return diff(work, "base", "head", *options, status=status)


def findings(result):
    return [(finding["name"], finding["cause"]) for finding in result["findings"]]


def item(result, name):
    [found] = [row for row in result["metrics"] + result["kernels"] if row["name"] == name]
    return found


def import_published(work, data_folder, name):
    [source] = data_folder.glob(f"*/{name}.*z")
    work.run(GTRACE, "import", source, "-o", f"{name}/")
    return name
