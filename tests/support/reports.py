"""Runs gtrace report, and writes small traces for it with no use of the product's encoder."""

import json

from support import forge
from support.harness import GTRACE
from support.workloads import EPOCH

NAMES = [
    "summary",
    "kernels",
    "shapes",
    "api",
    "copies",
    "ranges",
    "gpu_ranges",
    "range_kernels",
    "launches",
    "callers",
    "cpu",
    "timeline",
    "idle",
    "steps",
    "graphs",
    "memory",
    "leaks",
    "unified",
    "hang",
    "advice",
    "gpu_trace",
    "api_trace",
    "gaps",
    "cuda_gpu_kern_sum",
    "cuda_api_sum",
    "cuda_gpu_mem_time_sum",
    "nvtx_sum",
    "nvtx_gpu_proj_sum",
]


def text(work, name, *options, trace=None, **run):
    return work.run(GTRACE, "report", "-r", name, *options, trace or work.trace, **run).stdout


def data(work, name, *options, **run):
    return json.loads(text(work, name, "-f", "json", *options, **run))


def rows(work, name, keys, *options, **run):
    return [tuple(r[k] for k in keys.split()) for r in data(work, name, *options, **run)["rows"]]


def write(path, *segments, finished=True):
    chunks = [chunk for items in segments for chunk in forge.segment(items)]
    path.write_bytes(forge.trace(*chunks, finished=finished))


def timed(kind, start, end, **fields):
    """Times are microseconds from EPOCH; None is a missing one."""
    start, end = (0 if t is None else EPOCH + round(t * 1000) for t in (start, end))
    return {"kind": kind, "start": start, "end": end} | fields


def kernel(name, start, end, launch=0, **fields):
    usual = {
        "device_id": 0,
        "stream_id": 7,
        "graph_id": 0,
        "grid_x": 1000,
        "grid_y": 1,
        "grid_z": 1,
    }
    return timed("concurrent_kernel", start, end, name=name, correlation_id=launch) | usual | fields


def call(name, start, end, launch=0, thread=1):
    return timed("runtime", start, end, name=name, correlation_id=launch, thread_id=thread)


def copy(start, end, launch=0, source="pinned"):
    kinds = {"copy_kind": "htod", "src_kind": source, "dst_kind": "device"}
    return timed("memcpy", start, end, correlation_id=launch, bytes=5 << 30, **kinds)


def span(name, start, end, kind="range", thread=1):
    return timed(kind, start, end, name=name, thread_id=thread)


def launched(name, launch, at, start, end, thread=1, **fields):
    return [
        call("cudaLaunchKernel", at, at + 2, launch, thread),
        kernel(name, start, end, launch, **fields),
    ]
