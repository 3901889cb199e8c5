"""Small sources of each format, written for the tests and as seeds for the fuzzer."""

import json
import sqlite3

BASE = 1_700_000_000_000_000_000


def event(category, name, ts, dur, pid=40, tid=41, **arguments):
    members = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
    return members | {"ts": ts, "dur": dur, "args": arguments}


def kernel(name, ts, dur, correlation=1, device=0, **arguments):
    arguments |= {"device": device, "stream": 7, "correlation": correlation}
    return event("kernel", name, ts, dur, pid=device, tid=7, **arguments)


def call(name, ts, dur, correlation=1, **arguments):
    return event("cuda_runtime", name, ts, dur, correlation=correlation, **arguments)


def kineto():
    peers = {"fromDevice": 1, "inDevice": 1, "toDevice": 2, "bytes": 64, "correlation": 4}
    return {
        "deviceProperties": [{"id": 0, "name": "A GPU", "numSms": 108}],
        "distributedInfo": {"backend": "nccl", "rank": 3, "world_size": 8},
        "traceEvents": [
            kernel("gemm<é😀>", 20.001, 5.5, grid=[4, 2, 1], block=[128, 1, 1], **{"graph id": 9}),
            call("cudaLaunchKernel_v7000", 11, 2),
            event("cpu_op", "aten::mm", 10, 4, dims=[[1, 2], [], None, True]),
            event("user_annotation", 'step "1"', 10, 30),
            event("gpu_memcpy", "Memcpy DtoH (Device Static -> Pinned)", 26, 1, 0, 7, bytes=8),
            event("gpu_memcpy", "Memcpy PtoP (Device -> Device)", 27, 1, 1, "stream 9", **peers),
            event("cuda_sync", "Stream Sync", 28, 3, 0, 7, stream=7, context=1, correlation=5),
            event("user_annotation", "here", 29, 0) | {"ph": "i"},
            event("python_function", "train.py(3): main", 9, 40),
            {"ph": "f", "cat": "ac2g", "id": 1, "pid": 0, "tid": 7, "ts": 20.001},
            {"ph": "M", "name": "process_name", "pid": 40, "args": {"name": "python"}},
        ],
        "baseTimeNanoseconds": BASE,
    }


def rocprof_process(pid):
    def record(kind, operation, start, correlation, **members):
        times = {"start_timestamp": start, "end_timestamp": start + 5, "thread_id": pid + 1}
        ids = {"kind": kind, "operation": operation, "correlation_id": {"internal": correlation}}
        return times | ids | members

    def agents(source, destination):
        return {"src_agent_id": {"handle": source}, "dst_agent_id": {"handle": destination}}

    dispatch = {"agent_id": {"handle": 72}, "queue_id": {"handle": 3}, "kernel_id": 6}
    dispatch |= {"grid_size": {"x": 1000, "y": 2, "z": 1}}
    dispatch |= {"workgroup_size": {"x": 256, "y": 1, "z": 1}}
    block = {"address": {"handle": 4096}, "agent_id": {"handle": 71}, "allocation_size": 512}
    operations = [
        ["hipMalloc", "hipLaunchKernel"],
        ["roctxMarkA", "roctxRangePushA", "roctxRangeStartA", "roctxGetThreadId"],
        ["MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE"],
        ["hsa_init"],
        ["ncclAllReduce"],
    ]
    return {
        "metadata": {"pid": pid, "node": {"hostname": "node1"}, "command": ["/bin/app", "secret"]},
        "agents": [
            {"id": {"handle": 70}, "type": 1, "product_name": "A CPU"},
            {"id": {"handle": 71}, "type": 2, "product_name": "First", "cu_count": 304},
            {"id": {"handle": 72}, "type": 2, "product_name": "Second", "cu_count": 304},
        ],
        "strings": {
            "buffer_records": [{"operations": names} for names in operations],
            "marker_api": [{"key": 10 + i, "value": f"note {i}"} for i in range(3)],
        },
        "kernel_symbols": [{"kernel_id": 6, "kernel_name": "_Z4gemmv.kd"}],
        "callback_records": {"counter_collection": [{}, {}]},
        "buffer_records": {
            "kernel_dispatch": [record(9, 0, 110, 1, dispatch_info=dispatch)],
            "hip_api": [record(0, 1, 100, 1)],
            "memory_copy": [
                record(9, 0, 120, 2, bytes=32, **agents(70, 72)),
                record(9, 0, 130, 3, bytes=64, **agents(71, 72)),
            ],
            "marker_api": [record(1, i, 140 + i, 10 + i) for i in range(4)],
            "memory_allocation": [record(2, i, 150 + i, 4, **block) for i in range(2)],
            "hsa_api": [record(3, 0, 160, 5)],
            "rccl_api": [record(4, 0, 170, 6)],
        },
    }


def rocprof(*pids):
    return {"rocprofiler-sdk-tool": [rocprof_process(pid) for pid in pids]}


def write_json(path, document, **options):
    path.write_text(json.dumps(document, **options), encoding="utf-8")
    return path


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


def write_export(path, **tables):
    """Each table is a list of rows, as dictionaries."""
    database = sqlite3.connect(path)
    for name, rows in tables.items():
        columns = list(dict.fromkeys(column for row in rows for column in row))
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        database.executemany(
            f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})",
            [[row.get(column) for column in columns] for row in rows],
        )
    database.commit()
    database.close()
    return path
