"""Reads launch stacks by docs/format.md alone, with none of the product's code."""

from dataclasses import dataclass
from pathlib import Path

from support import harness, second_reader

PROGRAMS = harness.BUILD / "tests" / "stacks"
CAPTURING = {"CUDA_INJECTION64_PATH": harness.LIBRARY, "GTRACE_STACKS": 1, "GTRACE_LOG": "warning"}
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]


def interpreter(version):
    return harness.DEPS / "python" / version / "bin" / f"python{version}"


@dataclass(frozen=True)
class Native:
    module: str | None  # the file's name, without its folder
    address: int


@dataclass(frozen=True)
class Python:
    function: str
    file: str
    line: int


@dataclass
class Stack:
    frames: list
    cut: bool

    @property
    def python(self):
        return [frame for frame in self.frames if isinstance(frame, Python)]


def parse(blob, modules):
    cursor, frames = second_reader.Cursor(blob), []

    def text():
        size, is_repeat = divmod(cursor.varint(), 2)
        return second_reader.text(
            blob[cursor.varint() :][:size] if is_repeat else cursor.take(size)
        )

    (flags,) = cursor.take(1)
    while cursor:
        number, is_python = divmod(cursor.varint(), 2)
        if is_python:
            frames.append(Python(text(), text(), number))
        else:
            frames.append(Native(modules[number] if number else None, cursor.varint()))
    return Stack(frames, bool(flags & 1))


class Trace:
    """One file. It fails to load if a stack names a module that no earlier record describes."""

    def __init__(self, path):
        self.file = second_reader.read(Path(path).read_bytes())
        self.stacks, modules, parsed = [], {}, {}
        for record in self.file.records:
            if record["kind"] == "host_module":
                modules[record["module_id"]] = Path(record["path"]).name
            elif record["kind"] == "launch_stack":
                if record["stack"] not in parsed:
                    parsed[record["stack"]] = parse(bytes.fromhex(record["stack"]), modules)
                self.stacks.append(parsed[record["stack"]])

    def of(self, *kinds):
        return [record for record in self.file.records if record["kind"] in kinds]

    def ids(self, *kinds):
        return sorted(record["correlation_id"] for record in self.of(*kinds))
