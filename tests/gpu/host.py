"""Runs programs under a build of gtrace, with nothing but Python's standard library."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Skipped(Exception):
    pass


def expect(what, got, wanted):
    if got != wanted:
        raise AssertionError(f"{what}: got {got}, expected {wanted}")


class Host:
    def __init__(self, build, keep):
        self.build, self.keep = build.resolve(), keep.resolve()
        self.library = self.build / "inject" / "libgtinject.so"
        self.null_client = self.build / "tests" / "gpu" / "libnullclient.so"
        self.keep.mkdir(parents=True, exist_ok=True)

    def cuda_program(self, name):
        binary = self.build / "tests" / "gpu" / "programs"
        if not binary.exists():
            if not shutil.which("nvcc"):
                raise AssertionError("the build has no CUDA programs, and there is no nvcc here")
            self.run(["nvcc", "-O2", "-arch=native", HERE / "programs.cu", "-o", binary])
        return [binary, name]

    def torch_program(self, *arguments):
        if not importlib.util.find_spec("torch"):
            raise Skipped("PyTorch is not installed")
        return [sys.executable, HERE / "model.py", *arguments]

    def run(self, command, status=0, **variables):
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
        expect(f"status of {command}, which said {ran.stderr[-2000:]!r}", ran.returncode, status)
        return ran

    def traced(self, name):
        """The variables that record into a fresh trace of that name."""
        trace = self.keep / f"{name}.gtrace"
        trace.unlink(missing_ok=True)
        return {"CUDA_INJECTION64_PATH": str(self.library), "GTRACE_OUTPUT": str(trace)}

    def decode(self, name, status=0):
        """The trace's records by kind. It must have no warning, and be whole unless told."""
        command = [self.build / "tools" / "gtdecode", "-f", "jsonl", self.keep / f"{name}.gtrace"]
        kinds = {}
        for record in map(json.loads, self.run(command, status).stdout.splitlines()):
            kinds.setdefault(record["kind"], []).append(record)
        expect("warnings", kinds.get("warning"), None)
        return kinds

    def trace(self, name, command=None):
        """What the program printed, and its records by kind."""
        ran = self.run(command or self.cuda_program(name), **self.traced(name))
        print(ran.stderr, end="")
        return ran.stdout, self.decode(name)
