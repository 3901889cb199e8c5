"""Writes traces with stacks as docs/format.md has them, and reads what gtrace makes of them."""

import re
import subprocess
from pathlib import Path

from support import forge, reports
from support.harness import GTRACE
from support.workloads import EPOCH

MILLISECOND = 1_000_000


def tool(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def stack(*frames, cut=False):
    """Leaf first. A frame is (module id, address) or (function, file, line)."""
    blob = bytes([cut])
    for *place, number in frames:
        if len(place) == 1:
            blob += forge.varints(place[0] << 1, number)
            continue
        blob += forge.varints(number << 1 | 1)
        for text in place:
            data = text.encode("utf-8", "surrogateescape")
            blob += forge.varints(len(data) << 1) + data
    return blob


def module(number, path):
    """As capture would describe the file, if there is one."""
    record = {"kind": "host_module", "module_id": number, "path": str(path)}
    record |= {"build_id": b"\1\2", "file_size": 0, "file_time": 0}
    if not Path(path).is_file():
        return record
    if found := re.search(r"Build ID: (\w+)", tool("readelf", "--notes", path)):
        return record | {"build_id": bytes.fromhex(found[1])}
    status = Path(path).stat()
    return record | {"build_id": b"", "file_size": status.st_size, "file_time": status.st_mtime_ns}


def launch_stack(launch, blob):
    return {"kind": "launch_stack", "correlation_id": launch, "thread_id": 1, "stack": blob}


def sample(microseconds, blob, thread=1, period=MILLISECOND):
    fields = {"thread_id": thread, "period": period, "stack": blob}
    return {"kind": "cpu_sample", "start": EPOCH + 1000 * microseconds} | fields


def launches(*items):
    """Each is a kernel's name, its microseconds and its stack or None. They run back to back."""
    records, time = [], 10
    for launch, (name, length, blob) in enumerate(items, 1):
        records += reports.launched(name, launch, time - 5, time, time + length)
        records += [launch_stack(launch, blob)] if blob else []
        time += length
    return records


def folded(work, *options, trace=None, **run):
    command = [GTRACE, "export", "-f", "folded", "-o", "-", *options, trace or work.trace]
    lines = [line.rsplit(" ", 1) for line in work.run(*command, **run).stdout.splitlines()]
    assert len(dict(lines)) == len(lines), "a stack came twice"
    return {path: int(weight) for path, weight in lines}
