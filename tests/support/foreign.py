"""What an import should hold, read from the source with Python's own sqlite3 and json.

Each reader gives {pid: [record]}, with records as `gtdecode -f jsonl` prints them. Enum words come
from the source's own tables where it has them.
"""

import ctypes
import gzip
import json
import lzma
import re
import sqlite3
from collections import defaultdict
from decimal import Decimal

EXPORT_KINDS = {
    "KERNEL": "concurrent_kernel",
    "MEMCPY": "memcpy",
    "MEMSET": "memset",
    "GRAPH_TRACE": "graph_trace",
    "SYNCHRONIZATION": "synchronization",
    "RUNTIME": "runtime",
}
EXPORT_NUMBERS = """deviceId contextId streamId correlationId graphId graphNodeId gridX gridY gridZ
blockX blockY blockZ registersPerThread staticSharedMemory dynamicSharedMemory localMemoryPerThread
localMemoryTotal gridId sharedMemoryExecuted clusterX clusterY clusterZ bytes value returnValue"""
# Column: field, table of words, and what comes before the word there.
EXPORT_ENUMS = {
    "copyKind": ("copy_kind", "ENUM_CUDA_MEMCPY_OPER", "KIND_"),
    "srcKind": ("src_kind", "ENUM_CUDA_MEM_KIND", "KIND_"),
    "dstKind": ("dst_kind", "ENUM_CUDA_MEM_KIND", "KIND_"),
    "memKind": ("memory_kind", "ENUM_CUDA_MEM_KIND", "KIND_"),
    "launchType": ("launch_type", "ENUM_CUDA_KERNEL_LAUNCH_TYPE", "TYPE_"),
    "syncType": ("type", "ENUM_CUPTI_SYNC_TYPE", "TYPE_"),
}


def snake(name):
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def load_json(path):
    return json.loads(gzip.decompress(path.read_bytes()), parse_float=Decimal)


def export_record(kind, row, strings, words):
    record = {snake(c): row[c] for c in EXPORT_NUMBERS.split() if row.get(c) is not None}
    for column, (field, _, _) in EXPORT_ENUMS.items():
        if row.get(column) is not None:
            record[field] = words[column][row[column]]
    if kind == "concurrent_kernel":
        record["name"] = strings[row["mangledName"] or row["demangledName"]]
    elif kind == "runtime":
        kind = ["runtime", "driver"][row["eventClass"]]
        record["name"] = re.sub(r"_v\d{4,5}$", "", strings[row["nameId"]])
        record["process_id"], record["thread_id"] = divmod(row["globalTid"] % 2**48, 2**24)
    elif kind == "synchronization":
        del record["device_id"]
        record["cuda_event_id"] = row["eventId"]
    return record | {"kind": kind}


def read_nsys(path):
    database = sqlite3.connect(":memory:")
    database.deserialize(lzma.decompress(path.read_bytes()))
    database.row_factory = sqlite3.Row
    tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}

    def rows(table):
        found = database.execute(f"SELECT * FROM {table}") if table in tables else []
        return [dict(row) for row in found]

    strings = {row["id"]: row["value"] for row in rows("StringIds")}
    words = {
        column: {row["id"]: row["name"].split(prefix)[-1].lower() for row in rows(table)}
        for column, (_, table, prefix) in EXPORT_ENUMS.items()
    }
    epoch = rows("TARGET_INFO_SESSION_START_TIME")[0]["utcEpochNs"]
    processes = defaultdict(list)

    def add(row, record):
        pid = (row.get("globalPid") or row["globalTid"]) // 2**24 % 2**24
        processes[pid].append(record | {"start": epoch + row["start"], "end": epoch + row["end"]})

    for table, kind in EXPORT_KINDS.items():
        for row in rows("CUPTI_ACTIVITY_KIND_" + table):
            add(row, export_record(kind, row, strings, words))
    nvtx = rows("NVTX_EVENTS")
    domains = {row["domainId"]: row["text"] for row in nvtx if row["eventType"] == 75}
    for row in nvtx:
        if row["eventType"] == 59:
            record = {"kind": "range", "style": "push_pop", "thread_id": row["globalTid"] % 2**24}
            name = strings[row["textId"]] if row["text"] is None else row["text"]
            add(row, record | {"name": name, "domain": domains.get(row["domainId"])})
    for pid, records in processes.items():
        for gpu in rows("TARGET_INFO_GPU"):
            device = {"kind": "device", "id": gpu["cuDevice"], "name": gpu["name"]}
            device |= {"num_multiprocessors": gpu["smCount"]}
            records.append(device | {"global_memory_size": gpu["totalMemory"]})
        for table, kind, columns in [
            ("TARGET_INFO_CUDA_STREAM", "stream", ["contextId", "streamId", "priority"]),
            ("TARGET_INFO_CUDA_CONTEXT_INFO", "context", ["contextId", "deviceId", "nullStreamId"]),
        ]:
            ours = [row for row in rows(table) if row["processId"] == pid]
            for row in ours:  # The export keeps a negative priority as unsigned.
                row["priority"] = ctypes.c_int32(row.get("priority", 0)).value
            records += [{"kind": kind} | {snake(c): row[c] for c in columns} for row in ours]
    database.close()
    return processes


def shape(grid, block, in_threads):
    if in_threads:
        grid = [-(-threads // size) for threads, size in zip(grid, block, strict=True)]
    names = [f"{part}_{axis}" for part in ("grid", "block") for axis in "xyz"]
    return dict(zip(names, [*grid, *block], strict=True))


def kineto_work(category, event, calls):
    arguments = event["args"]
    record = {
        f"{c}_id": arguments.get(c, 0) for c in ("device", "context", "stream", "correlation")
    }
    words = re.findall(r"\w+", event["name"].lower())
    if category == "memset":
        return record | {"kind": "memset", "bytes": arguments["bytes"], "memory_kind": words[1]}
    if category == "memcpy":
        record |= dict(zip(["copy_kind", "src_kind", "dst_kind"], words[1:], strict=True))
        return record | {"kind": "memcpy", "bytes": arguments["bytes"]}
    call = calls.get(arguments["correlation"], {"name": "", "args": {}})
    launch = call["args"] | arguments
    if "grid" in launch:
        record |= shape(launch["grid"], launch["block"], call["name"] == "hipExtModuleLaunchKernel")
    if "registers per thread" in arguments:
        record["registers_per_thread"] = arguments["registers per thread"]
        record["static_shared_memory"] = arguments["shared memory"]
    return record | {"kind": "concurrent_kernel", "name": event["name"]}


def read_kineto(path):
    trace = load_json(path)
    spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    calls = {e["args"]["correlation"]: e for e in spans if e["cat"] == "cuda_runtime"}
    records, pid = [], None
    for event in spans:
        category = re.sub("^(gpu_(?=mem)|cuda_)", "", event["cat"].lower())
        if category in ("kernel", "memcpy", "memset"):
            record = kineto_work(category, event, calls)
        elif category in ("runtime", "driver"):
            pid = event["pid"]
            record = {"kind": category, "correlation_id": event["args"]["correlation"]}
            record["process_id"] = pid
        elif category in ("user_annotation", "cpu_op", "operator"):
            domain = None if category == "user_annotation" else "operator"
            record = {"kind": "range", "domain": domain, "style": "push_pop"}
        else:
            continue
        if "device_id" not in record:
            record |= {"name": event["name"], "thread_id": int(event["tid"]) % 2**32}
        start = trace.get("baseTimeNanoseconds", 0) + int(event["ts"] * 1000)
        records.append(record | {"start": start, "end": start + int(event["dur"] * 1000)})
    for event in trace["traceEvents"]:
        if event["name"] == "thread_name" and event["pid"] == pid:
            record = {"kind": "thread_name", "thread_id": int(event["tid"]) % 2**32}
            records.append(record | {"name": event["args"]["name"]})
    for gpu in trace.get("deviceProperties", []):
        device = {"kind": "device", "id": gpu["id"], "name": gpu["name"]}
        device |= {"num_multiprocessors": gpu["numSms"]}
        records.append(device | {"global_memory_size": gpu["totalGlobalMem"]})
    return {pid: records}


def read_rocprofv3(path):
    [process] = load_json(path)["rocprofiler-sdk-tool"]
    gpus = {a["id"]["handle"]: a for a in process["agents"] if a["gpu_index"] >= 0}
    symbols = {symbol["kernel_id"]: symbol for symbol in process["kernel_symbols"]}
    records = []
    for gpu in gpus.values():
        device = {"kind": "device", "id": gpu["gpu_index"], "name": gpu["product_name"]}
        device |= {"num_multiprocessors": gpu["cu_count"]}
        records.append(device | {"global_memory_size": gpu["mem_banks"][0]["size_in_bytes"]})
    for dispatch in process["buffer_records"]["kernel_dispatch"]:
        info = dispatch["dispatch_info"]
        symbol = symbols[info["kernel_id"]]
        record = {
            "kind": "concurrent_kernel",
            "name": symbol["kernel_name"].removesuffix(".kd"),
            "start": dispatch["start_timestamp"],
            "end": dispatch["end_timestamp"],
            "device_id": gpus[info["agent_id"]["handle"]]["gpu_index"],
            "stream_id": dispatch["stream_id"]["handle"],
            "correlation_id": dispatch["correlation_id"]["internal"],
            "static_shared_memory": info["group_segment_size"],
            "registers_per_thread": symbol["arch_vgpr_count"],
        }
        sizes = [[info[part][axis] for axis in "xyz"] for part in ("grid_size", "workgroup_size")]
        records.append(record | shape(*sizes, in_threads=True))
    return {process["metadata"]["pid"]: records}


READERS = {"nsys": read_nsys, "kineto": read_kineto, "rocprofv3": read_rocprofv3}
