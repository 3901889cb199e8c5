"""What the tests of CPU samples share. Stacks are read by the second reader, and named by nm."""

import bisect
import ctypes
import functools
import os
import platform
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import harness, second_reader, stacks

PROGRAMS = harness.BUILD / "tests" / "perf"
BUSY = PROGRAMS / "busy"
LINKED = PROGRAMS / "busy-linked"


@functools.cache
def allowed():
    """Whether this process may open a software perf event, asked of the kernel directly."""
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, size, exclude_kernel_and_hypervisor = 1, 64, 3 << 5
    attributes = struct.pack("<II32xQ16x", software, size, exclude_kernel_and_hypervisor)
    descriptor = ctypes.CDLL(None).syscall(number, attributes, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


@functools.cache
def functions_in(path):
    listed = subprocess.run(["nm", "-nS", path], capture_output=True, text=True, check=False).stdout
    rows = [line.split() for line in listed.splitlines()]
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4]


def function_at(path, address):
    functions = functions_in(path)
    index = bisect.bisect(functions, address, key=lambda function: function[0]) - 1
    start, size, name = functions[index] if index >= 0 else (0, 0, None)
    return name if address < start + size else None


@dataclass
class Work:
    """A line that `busy` prints."""

    label: str
    pid: int
    thread_id: int
    start: int
    end: int
    cpu_ns: int


def work_in(stdout):
    rows = [line.split() for line in stdout.splitlines() if not line.startswith("files")]
    return [Work(row[0], *map(int, row[1:])) for row in rows if len(row) == 6]


class Trace:
    """One file. It fails to load if a stack names a module that no earlier record describes.
    A sample's `calls` names those of its frames that are in `busy`, leaf first."""

    def __init__(self, path):
        self.records = second_reader.read(Path(path).read_bytes()).records
        modules, program = {}, None
        for record in self.records:
            if record["kind"] == "host_module":
                name = modules[record["module_id"]] = Path(record["path"]).name
                program = PROGRAMS / name if name.startswith("busy") else program
            elif record["kind"] == "cpu_sample" and "stack" in record:
                record["stack"] = stacks.parse(bytes.fromhex(record["stack"]), modules)
                record["calls"] = [
                    function_at(program, frame.address)
                    for frame in record["stack"].frames
                    if program and getattr(frame, "module", None) == program.name
                ]
        self.samples = self.of("cpu_sample")

    def of(self, kind):
        return [record for record in self.records if record["kind"] == kind]

    def during(self, work):
        return [
            sample
            for sample in self.samples
            if sample["thread_id"] == work.thread_id and work.start <= sample["time"] <= work.end
        ]
