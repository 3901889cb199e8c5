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
        if isinstance(got, dict):
            keys = [key for key in got | wanted if got.get(key) != wanted.get(key)][:5]
            got, wanted = ({key: side.get(key) for key in keys} for side in (got, wanted))
        raise AssertionError(f"{what}: got {got}, expected {wanted}")


def fetched_libcupti():
    return sorted(HERE.parents[1].glob(".deps/cupti/*/lib/libcupti.so.1?"))


class Host:
    def __init__(self, build, keep):
        self.build, self.keep = build.resolve(), keep.resolve()
        self.library = self.build / "inject" / "libgtinject.so"
        self.null_client = self.build / "tests" / "gpu" / "libnullclient.so"
        self.gtrace = self.build / "tools" / "gtrace"
        self.remarks = []
        self.keep.mkdir(parents=True, exist_ok=True)

    def preflight(self):
        """Stops at once if nothing can be traced here, and otherwise says what will be used."""
        sample = self.build / "tests" / "sample"
        probe = subprocess.run([sample], capture_output=True, text=True)
        if probe.returncode:
            sys.exit(f"there is no usable GPU here: {probe.stderr.strip()}")
        # If the host has no libcupti, try those that tools/setup fetched.
        for library in [None, *reversed(fetched_libcupti())]:
            os.environ |= {"GTRACE_LIBCUPTI": str(library)} if library else {}
            variables = self.traced("preflight")
            said = self.run([sample], **variables, GTRACE_LOG="debug").stderr
            trace = Path(variables["GTRACE_OUTPUT"])
            if trace.exists():
                trace.unlink()
                print(
                    probe.stdout, *(line for line in said.splitlines() if "using " in line), sep=""
                )
                return
            print(said, end="")
        sys.exit("gtrace can capture nothing here")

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
        """The trace's records by kind. Warnings and gaps are noted, so that the check goes on."""
        command = [self.build / "tools" / "gtdecode", "-f", "jsonl", self.keep / f"{name}.gtrace"]
        decoded = subprocess.run(command, capture_output=True, text=True)
        kinds = {}
        for record in map(json.loads, decoded.stdout.splitlines()):
            kinds.setdefault(record["kind"], []).append(record)
        self.remarks += [f"{name}: {warning['message']}" for warning in kinds.get("warning", [])]
        if decoded.returncode != status:
            self.remarks.append(f"{name}: status {decoded.returncode}, {decoded.stderr.strip()}")
        return kinds

    def report(self, name, report):
        command = [self.gtrace, "report", "-r", report, "-f", "json", self.keep / f"{name}.gtrace"]
        return json.loads(self.run(command).stdout)["rows"]

    def trace(self, name, command=None, **variables):
        """What the program printed, and its records by kind."""
        ran = self.run(command or self.cuda_program(name), **self.traced(name), **variables)
        print(ran.stderr, end="")
        return ran.stdout, self.decode(name)
