"""Runs the built programs as a user would, in a folder of their own."""

import json
import os
import subprocess
import time
from pathlib import Path

from support import script

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GTRACE_BUILD", ROOT / "build")).resolve()
DEPS = ROOT / ".deps"
LIBRARY = BUILD / "inject" / "libgtinject.so"
GTDECODE = BUILD / "tools" / "gtdecode"
GTRACE = BUILD / "tools" / "gtrace"
SAMPLE = BUILD / "tests" / "sample"
SIM = BUILD / "tests" / "sim"
NVTX = BUILD / "tests" / "nvtx"
HOST = NVTX / "host"
HOST_STATUS = 7
INJECTED = {"CUDA_INJECTION64_PATH": LIBRARY, "NVTX_INJECTION64_PATH": LIBRARY}
MAIN_RELEASE = "13.0.85"
RELEASES = (ROOT / "tests" / "sim" / "releases").read_text().split()
# "none", "address,undefined" or "thread"
SANITIZER = os.environ.get("GTRACE_SANITIZER", "none")
KEPT_VARIABLES = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")


def player(release=MAIN_RELEASE):
    return SIM / ("player" if release == MAIN_RELEASE else f"player-{release}")


def stand_in_cupti(release=MAIN_RELEASE):
    return SIM / ("libcupti.so" if release == MAIN_RELEASE else f"libcupti-{release}.so")


def real_cupti(release=MAIN_RELEASE):
    return next((DEPS / "cupti" / release / "lib").glob("libcupti.so.*"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Program:
    """A running `steps` program (tests/nvtx/steps.c), which exits when the block is left."""

    def __init__(self, work, *command, **variables):
        self.process = work.start(*command, popen={"stdin": subprocess.PIPE}, **variables)
        self.stderr = None

    def do(self, *lines):
        for line in lines:
            print(line, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "ok\n", line

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            self.stderr = self.process.communicate(timeout=60)[1]
        finally:
            self.process.kill()
        assert self.process.returncode == 0 and "Sanitizer" not in self.stderr, self.stderr


class Workspace:
    """Keyword arguments in capitals are environment variables; None removes one."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.trace = self.folder / "trace.gtrace"

    def environment(self, **variables):
        merged = {name: os.environ.get(name) for name in KEPT_VARIABLES}
        merged |= {"LD_LIBRARY_PATH": SIM, "SIM_LEDGER": self.folder / "ledger.json"} | variables
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *command, popen=None, **variables):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | (popen or {})
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.environment(**variables),
            encoding="utf-8",
            **options,
        )

    def run(self, *command, status=0, timeout=300, popen=None, **variables):
        with self.start(*command, popen=popen, **variables) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode == status, f"{command}: status {process.returncode}\n{stderr}"
        assert "Sanitizer" not in (stderr or ""), stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def script(self, records):
        return script.write(self.folder / "workload.txt", records)

    def capture(self, records, *options, release=MAIN_RELEASE, **variables):
        """Plays records, or a script file, on the simulator with the library injected."""
        path = records if isinstance(records, Path) else self.script(records)
        defaults = {"CUDA_INJECTION64_PATH": LIBRARY, "SIM_NO_DEVICE": 1}
        if release != MAIN_RELEASE:
            defaults["GTRACE_LIBCUPTI"] = stand_in_cupti(release)
        return self.run(player(release), path, *options, **(defaults | variables))

    def steps(self, lines, **variables):
        """Has the `steps` program do these things, and returns its stderr."""
        with Program(self, NVTX / "steps", **variables) as program:
            program.do(*lines)
        return program.stderr

    def host(self, steps, status=HOST_STATUS, **variables):
        """Has the `host` program (tests/nvtx/host.c) take these steps, with the library loaded."""
        return self.run(HOST, *steps.split(), status=status, **(INJECTED | variables))

    def peek(self):
        """The records so far of a trace that is being written."""
        with self.start(GTDECODE, "-f", "jsonl", self.trace) as process:
            return [json.loads(line) for line in process.communicate()[0].split("\n")[:-1]]

    def decode(self, *options, trace=None, status=0):
        output = self.run(GTDECODE, "-f", "jsonl", *options, trace or self.trace, status=status)
        return [json.loads(line) for line in output.stdout.split("\n")[:-1]]

    def annotations(self, kinds, *options, trace=None):
        """Leaves out range_open, of which a slow run has more."""
        records = self.decode("--kind", kinds, *options, trace=trace)
        return [record for record in records if record["kind"] != "range_open"]

    def info(self, trace=None, status=0):
        output = self.run(GTRACE, "info", "--format", "json", trace or self.trace, status=status)
        return json.loads(output.stdout)

    def ledger(self):
        return json.loads((self.folder / "ledger.json").read_text())

    def traces(self):
        return sorted(str(p.relative_to(self.folder)) for p in self.folder.rglob("*.gtrace"))
