"""Reads the published traces in GTRACE_TEST_DATA as the CUPTI records behind them."""

import gzip
import json
import lzma
import os
import re
import sqlite3
import tempfile
from decimal import Decimal
from pathlib import Path

from support import script

SIZE_WORKLOADS = ["gpt_forward", "gpt_run_a", "solver_run_a", "power_iteration"]
SIZE_WORKLOADS += ["two_gpu_before", "v100_training", "a100_nccl"]
OTHER_WORKLOADS = ["gpt_run_b", "gpt_graph", "solver_run_b", "two_gpu_after", "a100_graphs"]
OTHER_WORKLOADS += ["ranks_0", "ranks_1", "resnet_run_a", "resnet_run_b", "h100_qwen"]

# The export's columns that are CUPTI's members as they are, or under another name.
SAME = """deviceId contextId streamId correlationId graphNodeId graphId registersPerThread gridX
gridY gridZ blockX blockY blockZ staticSharedMemory dynamicSharedMemory localMemoryPerThread
localMemoryTotal gridId sharedMemoryExecuted clusterX clusterY clusterZ clusterSchedulingPolicy
maxPotentialClusterSize maxActiveClusters bytes copyKind copyCount value returnValue"""
MEMBERS = {name: name for name in SAME.split()} | {"sharedMemoryLimitConfig": "shmemLimitConfig"}
MEMBERS |= {"syncType": "type", "eventId": "cudaEventId", "eventSyncId": "cudaEventSyncId"}
# The export numbers these enums from another origin.
SHIFTED = {
    "srcKind": ("srcKind", 1),
    "dstKind": ("dstKind", 1),
    "memKind": ("memoryKind", 1),
    "launchType": ("launchType", -1),
    "cacheConfig": ("cacheConfig", -1),
}
RENAMED_IN_13 = {"cudaGetDeviceProperties_v2_v12000": "cudaGetDeviceProperties_v12000"}
UNKNOWN_TO_KINETO = {409: "cudaStreamGetCaptureInfo_v2"}  # it wrote "INVALID"
TABLES = {"KERNEL": "concurrent_kernel", "MEMCPY": "memcpy", "MEMSET": "memset", "RUNTIME": None}


def data_folder():
    folder = os.environ.get("GTRACE_TEST_DATA")
    return Path(folder).resolve() if folder and Path(folder).is_dir() else None


def export_record(kind, row, strings, epoch):
    record = {"kind": kind, "start": epoch + row["start"], "end": epoch + row["end"]}
    for column, value in row.items():
        if value is not None and column in MEMBERS:
            record[MEMBERS[column]] = value
        elif value is not None and column in SHIFTED:
            member, shift = SHIFTED[column]
            record[member] = max(value + shift, 0) % 8
    if kind == "concurrent_kernel":
        record["name"] = strings[row["mangledName"] or row["demangledName"]]
    elif kind == "synchronization":
        del record["deviceId"]  # the export adds it
    elif kind is None:
        record["kind"] = "driver" if row["eventClass"] == 1 else "runtime"
        record["api"] = RENAMED_IN_13.get(strings[row["nameId"]], strings[row["nameId"]])
        record["processId"] = row["globalTid"] >> 24 & 0xFFFFFF
        record["threadId"] = row["globalTid"] & 0xFFFFFF
    return record


def read_export(path, also=()):
    with tempfile.NamedTemporaryFile() as plain:
        plain.write(lzma.decompress(path.read_bytes()))
        plain.flush()
        database = sqlite3.connect(plain.name)
        database.row_factory = sqlite3.Row
        tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
        strings = dict(map(tuple, database.execute("SELECT id, value FROM StringIds")))
        epoch = database.execute("SELECT * FROM TARGET_INFO_SESSION_START_TIME").fetchone()[0]
        by_process = {}
        for table, kind in (TABLES | {kind.upper(): kind for kind in also}).items():
            if f"CUPTI_ACTIVITY_KIND_{table}" in tables:
                for row in map(
                    dict, database.execute(f"SELECT * FROM CUPTI_ACTIVITY_KIND_{table}")
                ):
                    process = (row.get("globalPid") or row["globalTid"]) >> 24
                    record = export_record(kind, row, strings, epoch)
                    by_process.setdefault(process, []).append(record)
        database.close()
    return by_process[min(by_process)]


def kineto_record(event, category, base):
    arguments = event["args"]
    start = base + int(event["ts"] * 1000)
    record = {"start": start, "end": start + int(event["dur"] * 1000)}
    record["correlationId"] = arguments["correlation"]
    if category in ("runtime", "driver"):
        record |= {"kind": category, "cbid": arguments["cbid"], "processId": event["pid"]}
        record["threadId"] = int(event["tid"]) % (1 << 32)
        return record | {"expect": {"name": UNKNOWN_TO_KINETO.get(record["cbid"], event["name"])}}
    for name in ("device", "context", "stream"):
        record[f"{name}Id"] = arguments[name]
    if category == "kernel":
        record |= {"kind": "concurrent_kernel", "name": event["name"]}
        record["registersPerThread"] = arguments["registers per thread"]
        record["staticSharedMemory"] = arguments["shared memory"]
        for shape in ("grid", "block"):
            record |= dict(zip((shape + axis for axis in "XYZ"), arguments[shape], strict=True))
        return record
    words = re.findall(r"\w+", event["name"].lower().replace(" static", "_static"))
    record |= {"kind": category, "bytes": arguments["bytes"]}
    if category == "memset":
        return record | {"memoryKind": script.MEMORY.index(words[1])}
    record["copyKind"] = script.COPY.index(words[1])
    record["srcKind"], record["dstKind"] = map(script.MEMORY.index, words[2:4])
    return record


def read_kineto(path):
    trace = json.loads(gzip.decompress(path.read_bytes()), parse_float=Decimal)
    records = []
    for event in trace["traceEvents"]:
        category = re.sub("^(gpu|cuda)_", "", event.get("cat", "").lower())
        if category in ("kernel", "memcpy", "memset", "runtime", "driver"):
            records.append(kineto_record(event, category, trace.get("baseTimeNanoseconds", 0)))
    return records


def read(name, also=()):
    """The first process's kernels, copies, memsets and calls, each call before its work.

    `also` may ask an export for "graph_trace" and "synchronization" records too.
    """
    export = data_folder() / "nsys" / f"{name}.sqlite.xz"
    kineto = data_folder() / "kineto" / f"{name}.json.gz"
    records = read_export(export, also) if export.exists() else read_kineto(kineto)
    records.sort(key=lambda r: (r["correlationId"], "threadId" not in r, r["start"]))
    return records
