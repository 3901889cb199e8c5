"""Scripts for the HIP program on the stand-in rocprofiler-sdk (tests/sim/rocm_player.c)."""

import gzip
import json
import os

from support import harness, sources

PLAYER = harness.SIM / "rocm-player"
HIP_PROGRAM = harness.BUILD / "tests" / "rocm" / "hip-program"
KFD = harness.BUILD / "tests" / "rocm" / "libkfd.so"
OTHER_TOOL = harness.BUILD / "tests" / "rocm" / "libother-tool.so"
# The SDK's version in each release of ROCm.
VERSIONS = {"6.2": 400, "6.3": 500, "6.4": 600, "7.0": 10000, "7.2": 10100}
CPU, GPU_0, GPU_1 = 7000, 7001, 7002
GPU_IDS = [0x313D, 0xD518]
AGENTS = [f"agent {CPU} 0 0 0 EPYC", f"agent {GPU_0} 1 0 {GPU_IDS[0]} AMD Instinct MI350X"]
AGENTS += [f"agent {GPU_1} 1 1 {GPU_IDS[1]} AMD Instinct MI350X"]
START = [*AGENTS, "init", "load 1 24 _Z4gemmPf.kd"]
MAY_PRELOAD = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
# A child has threads of its own, and none of those that held its parent's memory.
MAY_FORK = {"LSAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "die_after_fork=0"}
AS_TOOL = {"ROCP_TOOL_LIBRARIES": harness.LIBRARY} | MAY_PRELOAD
BOOT = 5 * 10**9


def line(word, number, *rest, stream=0, start=None, lasts=500, thread=0):
    """`number` is the correlation id, and sets the time unless `start` does."""
    start = BOOT + 1000 * number if start is None else start
    return " ".join(map(str, [word, thread, number, stream, start, start + lasts, *rest]))


def dispatch(number, kernel=1, agent=GPU_0, queue=3, block=(64, 1, 1), items=(128, 1, 1), **when):
    return line("dispatch", number, queue, agent, kernel, number, 16, 2048, *block, *items, **when)


def write(work, lines, name="script.txt"):
    (work.folder / name).write_text("".join(f"{text}\n" for text in lines))
    return work.folder / name


def play(work, lines, rocm="7.0", **variables):
    return work.run(PLAYER, write(work, lines), SIM_ROCM=VERSIONS[rocm], **(AS_TOOL | variables))


def running(work, **variables):
    """The program, taking lines from `do`."""
    return harness.Program(work, PLAYER, **(AS_TOOL | variables))


class Driver:
    """The named pipes that tests/rocm/kfd.c gives out as the GPUs' event streams."""

    def __init__(self, work, gpu_ids=GPU_IDS):
        self.folder = work.folder / "kfd"
        self.folder.mkdir()
        self.pipes = []
        for gpu_id in gpu_ids:
            os.mkfifo(self.folder / str(gpu_id))
            self.pipes.append(os.open(self.folder / str(gpu_id), os.O_RDWR))
        kinds = "default,unified_memory_counter"
        self.variables = {"LD_PRELOAD": KFD, "SIM_KFD": self.folder, "GTRACE_KINDS": kinds}

    def send(self, data, gpu=0):
        os.write(self.pipes[gpu], data)


def published_path():
    return sources.data_folder() / "rocprofv3" / "mi350x_training.json.gz"


def published():
    """The process that rocprofv3 recorded on an MI350X, as its JSON has it."""
    with gzip.open(published_path()) as file:
        return json.load(file)["rocprofiler-sdk-tool"][0]


def script_of(process):
    for agent in process["agents"]:
        numbers = f"{int(agent['type'] == 2)} {agent['logical_node_type_id']} {agent['gpu_id']}"
        yield f"agent {agent['id']['handle']} {numbers} {agent['product_name']}"
    yield "init"
    for symbol in process["kernel_symbols"]:
        yield f"load {symbol['kernel_id']} {symbol['arch_vgpr_count']} {symbol['kernel_name']}"
    for record in process["buffer_records"]["kernel_dispatch"]:
        info = record["dispatch_info"]
        yield line(
            "dispatch",
            record["correlation_id"]["internal"],
            *(info[key]["handle"] for key in ("queue_id", "agent_id")),
            *(info[key] for key in ("kernel_id", "dispatch_id")),
            *(info[key] for key in ("private_segment_size", "group_segment_size")),
            *(info[key][axis] for key in ("workgroup_size", "grid_size") for axis in "xyz"),
            stream=record["stream_id"]["handle"],
            start=record["start_timestamp"],
            lasts=record["end_timestamp"] - record["start_timestamp"],
            thread=record["thread_id"],
        )
