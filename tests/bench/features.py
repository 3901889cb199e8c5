"""Everything that the product does with a job, each as a function from a job to its cost."""

import functools
import re
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass

import zstandard
from support import harness, package, rocm, samples
from support.harness import GTDECODE, GTRACE, LIBRARY

PLAYER = harness.BUILD / "tests" / "bench" / "awkward" / "awkward"
USE_LIBRARY = harness.BUILD / "tests" / "bench" / "use-library"
# The ordinary job, read from a trace that also has launch stacks and CPU samples.
WITH_STACKS = "stacks"
NEED_STACKS = {"callers", "cpu", "folded", "pprof", "symbolize"}
QUIET = {"SIM_CALM": 1, "GTRACE_LOG": "warning", "GTRACE_KINDS": "default,memory2"}
ONLY_CUDA = {"CUDA_INJECTION64_PATH": LIBRARY, "GTRACE_KINDS": "default,memory2,-nvtx"}
# What is killed here is reported as a failure, and does not hold up the rest.
MOST_CPU_NS_PER_RECORD = 30_000


@dataclass
class Cost:
    cpu_seconds: float
    records: int
    peak_mib: float = 0

    @property
    def ns(self):
        return self.cpu_seconds * 1e9 / self.records


@dataclass
class Ran:
    cpu_seconds: float
    peak_mib: float
    stdout: str
    stderr: str


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Job:
    """One shape at one size, in a folder of its own."""

    def __init__(self, folder, shape, records):
        self.work = harness.Workspace(folder / f"{shape}-{records}")
        self.work.folder.mkdir()
        self.shape, self.records, self.wrapper_seconds = shape, records, 0
        self.wrapper_seconds = min(self.run("true").cpu_seconds for _ in range(5))

    def run(self, *command, stdout=subprocess.DEVNULL, **variables):
        limit = f"--cpu={10 + self.records * MOST_CPU_NS_PER_RECORD // 10**9}"
        wrapper = ["time", "--format=%M", "--output=peak", "prlimit", limit]
        before = children_cpu_seconds()
        ran = self.work.run(*wrapper, *command, popen={"stdout": stdout}, **variables)
        cpu = children_cpu_seconds() - before - self.wrapper_seconds
        peak = int((self.work.folder / "peak").read_text()) / 1024
        return Ran(cpu, peak, ran.stdout, ran.stderr)

    def player(self, outlet):
        shape = "ordinary" if self.shape == WITH_STACKS else self.shape
        return [PLAYER, shape, self.records, outlet]

    def play(self, outlet, **variables):
        self.work.trace.unlink(missing_ok=True)
        return self.run(*self.player(outlet), **(QUIET | variables))

    def keep_trace(self, name):
        return self.work.trace.rename(self.work.folder / name), self.work.info(name)

    @functools.cached_property
    def plain(self):
        played = int(self.play("cuda", **harness.INJECTED).stderr)
        path, info = self.keep_trace("plain.gtrace")
        beside = sum(info["kinds"].get(kind, 0) for kind in ("device", "range_open"))
        assert info["records"] - beside == played, info
        return path, info

    @functools.cached_property
    def stacked(self):
        hertz = 4999 if samples.allowed() else 0
        self.play("stacks", **harness.INJECTED, GTRACE_STACKS=1, GTRACE_CPU_HZ=hertz)
        path, info = self.keep_trace("stacked.gtrace")
        assert not info["warnings"], info["warnings"]
        return path, info

    def trace(self, *words):
        """The path and record count of the trace that a command with these words reads."""
        needs_stacks = self.shape == WITH_STACKS or NEED_STACKS.intersection(words)
        path, info = self.stacked if needs_stacks else self.plain
        return path, info["records"]

    def zstd_bytes(self):
        """Of CUPTI's records as one stream, and each string once as another."""
        with self.work.start(*self.player("raw")) as player, open("/dev/null", "wb") as nowhere:
            size = zstandard.ZstdCompressor(1).copy_stream(player.stdout.buffer, nowhere)[1]
        assert player.returncode == 0
        return size + len(zstandard.compress((self.work.folder / "strings.bin").read_bytes(), 1))


def cupti(job):
    ran = job.play("cuda", **ONLY_CUDA)
    ledger = job.work.ledger()
    assert job.work.info()["records"] == ledger["emitted"]
    return Cost(ran.cpu_seconds - ledger["simulator_cpu_ns"] / 1e9, ledger["emitted"], ran.peak_mib)


def added_by(job, outlet, kinds, without, added):
    """What the whole process takes more with these variables, for each record of these kinds."""
    base, ran = job.play(outlet, **without), job.play(outlet, **(without | added))
    counts = job.work.info()["kinds"]
    return Cost(ran.cpu_seconds - base.cpu_seconds, sum(counts[k] for k in kinds), ran.peak_mib)


def nvtx(job):
    return added_by(job, "cuda", ["range"], {}, {"NVTX_INJECTION64_PATH": LIBRARY})


def launch_stacks(job):
    return added_by(job, "stacks", ["launch_stack"], ONLY_CUDA, {"GTRACE_STACKS": 1})


def rocprofiler(job):
    kinds = ["concurrent_kernel", "runtime"]
    return added_by(job, "hip", kinds, rocm.AS_TOOL | {"SIM_ROCM_MUTE": 1}, {"SIM_ROCM_MUTE": None})


def kfd_events(job):
    """Page faults, which are no part of the job."""
    job.work.trace.unlink(missing_ok=True)
    shutil.rmtree(job.work.folder / "kfd", ignore_errors=True)
    driver = rocm.Driver(job.work)
    fault = "7 {0}0 -42 @{0:x}(313d) W\n8 {0}5 -42 @{0:x}(313d) M\n"
    before = children_cpu_seconds()
    with rocm.running(job.work, **driver.variables) as program:
        program.do(*rocm.START)
        driver.send("".join(fault.format(n + 1) for n in range(job.records // 2)).encode())
    cpu = children_cpu_seconds() - before
    assert job.work.info()["kinds"]["kfd_fault_end"] == job.records // 2
    return Cost(cpu, job.records)


def cpu_samples(job):
    """Real perf events, so there is only one shape: a millisecond's work for 1,000 records."""
    job.work.trace.unlink(missing_ok=True)
    milliseconds = 100 + job.records // 1000  # a shorter program leaves no file
    command = [GTRACE, "record", "--cpu-hz", 9999, "--", samples.BUSY, f"spin={milliseconds}"]
    ran = job.run(*command, stdout=subprocess.PIPE)
    count = job.work.info()["kinds"]["cpu_sample"]
    return Cost(ran.cpu_seconds - int(ran.stdout.split()[-1]) / 1e9, count, ran.peak_mib)


def reading(*command):
    """`command`, with the trace in place of `...`, or else at the end."""

    def cost(job):
        path, records = job.trace(*command)
        words = [path if word is ... else word for word in command]
        ran = job.run(*words, *([] if ... in command else [path]))
        return Cost(ran.cpu_seconds, records, ran.peak_mib)

    return cost


def writing(*command):
    def cost(job):
        try:
            return reading(*command, "-o", "written")(job)
        finally:
            (job.work.folder / "written").unlink(missing_ok=True)

    return cost


def diffing(form):
    def cost(job):
        both = reading(GTRACE, "diff", "-f", form, ..., ...)(job)
        return Cost(both.cpu_seconds, 2 * both.records, both.peak_mib)

    return cost


def importing(form):
    def cost(job):
        events = int(job.play(form).stderr)
        ran = job.run(GTRACE, "import", "source", "-o", job.work.trace)
        (job.work.folder / "source").unlink()
        info = job.work.info()
        assert (info["metadata"]["imported_from"], info["records"]) == (form, events)
        return Cost(ran.cpu_seconds, events, ran.peak_mib)

    return cost


def from_c(use):
    def cost(job):
        path, records = job.trace()
        ran = job.run(USE_LIBRARY, use, path, stdout=subprocess.PIPE)
        assert int(ran.stdout) >= 0.98 * records  # tables have no range_open
        return Cost(ran.cpu_seconds, records, ran.peak_mib)

    return cost


def from_python(use):
    def cost(job):
        path, records = job.trace()
        opener = package.load().open
        package.load("gtdecode.dask")
        began = time.process_time()
        use(opener(path), path, job.work.folder / "parquet")
        cpu = time.process_time() - began
        shutil.rmtree(job.work.folder / "parquet", ignore_errors=True)
        return Cost(cpu, records)

    return cost


def sum_with_dask(opened, path, folder):
    kernels = package.load("gtdecode.dask").read(path, "concurrent_kernel")
    by_name = kernels.groupby("demangled", observed=True).duration
    assert by_name.sum(split_out=1).compute(scheduler="synchronous").sum() > 0


def choices(option, *command):
    """The words that the command lists when its option is given another."""
    refusal = subprocess.run([*command, f"{option}=?"], capture_output=True, text=True, check=False)
    return re.search(r"must be one of: (.*)", refusal.stderr)[1].split(", ")


def shapes():
    return [*subprocess.check_output([PLAYER], text=True).split(), WITH_STACKS]


def has_shape(feature, shape):
    if feature in (cpu_samples, kfd_events):
        return shape == "ordinary" and (feature is kfd_events or samples.allowed())
    if feature is nvtx:  # The other shapes have too few ranges to measure by a difference.
        return shape in ("ordinary", "ranges", "month")
    return shape != WITH_STACKS or feature not in SOURCES.values()


SOURCES = {
    feature.__name__: feature
    for feature in (cupti, rocprofiler, nvtx, launch_stacks, cpu_samples, kfd_events)
}


def groups():
    """Features by group. Those of a group are each other's neighbours."""
    report, window = [GTRACE, "report"], ["--from", "1ms", "--to", "2ms"]
    return {
        "source": SOURCES,
        "gtdecode": {f: reading(GTDECODE, "-f", f) for f in choices("--format", GTDECODE)}
        | {
            "--name": reading(GTDECODE, "--name", "gemm"),
            "--stream": reading(GTDECODE, "--stream", 7),
            "window": reading(GTDECODE, *window),
            "--follow": reading(GTDECODE, "--follow", "-f", "jsonl"),
        },
        "info": {f: reading(GTRACE, "info", "-f", f) for f in choices("--format", GTRACE, "info")},
        "report": {r: reading(*report, "-f", "csv", "-r", r) for r in choices("--report", *report)}
        | {f"summary as {f}": reading(*report, "-f", f) for f in choices("--format", *report)}
        | {
            "kernels as table": reading(*report, "-r", "kernels"),
            "--range": reading(*report, "-f", "csv", "-r", "kernels", "--range", "step"),
            "window": reading(*report, *window),
        },
        "export": {
            f: writing(GTRACE, "export", "-f", f) for f in choices("--format", GTRACE, "export")
        },
        "diff": {f: diffing(f) for f in choices("--format", GTRACE, "diff")},
        "baseline": {"json": reading(GTRACE, "baseline")},
        "symbolize": {"-o": writing(GTRACE, "symbolize")},
        "import": {form: importing(form) for form in ("kineto", "nsys", "rocprofv3")},
        "library": {f"C {use}": from_c(use) for use in ("open", "records", "tables")}
        | {
            "Python table": from_python(lambda job, *_: [job.table(kind) for kind in job.kinds]),
            "Python parquet": from_python(lambda job, _, folder: job.to_parquet(folder)),
            "Python dask": from_python(sum_with_dask),
        },
    }


def fixed_costs(work):
    """The CPU seconds of the commands that take no input."""
    job = Job(work.folder, "none", 0)
    costs = {"record": job.run(GTRACE, "record", "--", "true"), "doctor": job.run(GTRACE, "doctor")}
    steps = harness.NVTX / "steps"
    with harness.Program(job.work, steps, **harness.INJECTED, GTRACE_ARMED=1) as program:
        program.do("init")
        costs |= {verb: job.run(GTRACE, verb, program.process.pid) for verb in ("start", "stop")}
    return {name: ran.cpu_seconds for name, ran in costs.items()}


def commands():
    listed = subprocess.check_output([GTRACE, "--help"], text=True).split("Commands:\n")[1]
    return [line.split()[0] for line in listed.split("\n\n")[0].splitlines()]
