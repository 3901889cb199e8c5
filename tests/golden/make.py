"""Makes the golden files that are missing. Those that exist stand for traces in users' hands, so
they are never made again. Run: PYTHONPATH=tests .deps/venv/bin/python tests/golden/make.py"""

import gzip
import json
import random
import struct
import tempfile
from pathlib import Path

import zstandard
from support import forge, harness, script, workloads
from support import second_reader as spec

FOLDER = Path(__file__).parent
METADATA = forge.metadata(program="golden", host="example", pid="4000")


def captured(records, *options, **variables):
    """The real encoder's chunks, without the metadata, which names this machine."""
    with tempfile.TemporaryDirectory() as folder:
        work = harness.Workspace(folder)
        work.capture(records, *options, **variables)
        data = work.trace.read_bytes()
    script.assert_same([r for r in spec.read(data).records if r["kind"] != "clock"], records)
    return forge.segments_of(data)


def training():
    """Three segments of several chunks each, on two lanes, with a GPU's tick."""
    records = workloads.training(steps=9, launches=12, threads=2)
    parts = [records[at : at + 144] for at in range(0, len(records), 144)]
    runs = [captured(part, "--rate", 2000, GTRACE_FLUSH_PERIOD="30ms") for part in parts]
    return forge.trace(METADATA, *(chunk for run in runs for chunk in run))


def varied():
    """Over 256 templates, fields that become columns, and times of every size."""
    rng = random.Random(1)
    kernels = [r for r in workloads.training(steps=14, launches=100) if "gridId" in r]
    for kernel in kernels:
        kernel |= {"queued": kernel["start"] - rng.randrange(9999), "gridX": rng.randrange(1, 999)}
    for kernel in kernels[::40]:
        kernel["end"] += rng.choice([1, 13, 1 << 30, 1 << 50, -kernel["end"]])
    return forge.trace(METADATA, *captured(kernels))


def types():
    """Every type of field, a loss, and what a later minor version may add."""
    small = {"size": 1}
    fields = [
        {"name": "choice", "offset": 0, "type": spec.ENUM} | small,
        {"name": "low", "offset": 1, "bits": 3} | small,
        {"name": "high", "offset": 1, "type": spec.SIGNED, "shift": 3, "bits": 5} | small,
        {"name": "flags", "offset": 2, "size": 2, "type": spec.FLAGS},
        {"name": "single", "offset": 4, "size": 4, "type": spec.FLOAT},
        {"name": "double", "offset": 8, "type": spec.FLOAT, "selector": 1, "selected_by": 2},
        {"name": "address", "offset": 8, "type": spec.ADDRESS, "selector": 1, "selected_by": 4},
        {"name": "name", "offset": 16, "type": spec.TEXT},
        {"name": "blob", "offset": 24, "type": spec.BYTES},
        {"name": "array", "offset": 32, "size": 2, "type": spec.SIGNED, "count": 2},
        {"name": "uuid", "offset": 36, "type": spec.INLINE_BYTES, "count": 4} | small,
        {"name": "label", "offset": 40, "type": spec.INLINE_TEXT, "count": 8} | small,
        {"name": "private", "offset": 48, "role": spec.RESERVED},
    ]
    shape = struct.Struct("<BBHf8sQQhh4s8s8x")
    rows = [
        shape.pack(1, 0xFD, 5, 1.5, struct.pack("<d", -0.1), 1, 2, -1, 2, b"\0\1\2\xff", b"short"),
        shape.pack(2, 0x0A, 0, -2.0, b"\xff" * 8, 0, 0, 0, 0, b"", b"eight ch"),
        shape.pack(99, 0, 2, 0.0, b"", 2, 1, 7, -7, b"", b""),
    ]
    previous = [bytes(shape.size), *rows]
    changes = [
        bytes(a ^ b for a, b in zip(row, previous[i], strict=True)) for i, row in enumerate(rows)
    ]
    words = {(0, 1): "real", (0, 2): "pointer", (3, 1): "first", (3, 4): "third"}
    data = forge.trace(
        METADATA,
        forge.definitions(
            forge.layout("specimen", shape.size, 0, fields),
            b"".join(forge.varints(0, *key) + forge.name(word) for key, word in words.items()),
            forge.sized("größe".encode()) + forge.sized(b'\xff"\n'),
            b"".join(forge.varints(0, 0) + change for change in changes),
        ),
        forge.Chunk(77, b"from a later version"),
        forge.records([0, 1, 2, 0], {0: (4, {})}),
        *forge.segment([{"kind": "loss", "cause": "overflow", "count": 12}]),
    )
    return data[:10] + b"\x09\0" + data[12:]


def ranges():
    """A killed program's ranges."""
    start = workloads.EPOCH
    outer = {"kind": "range_open", "start": start, "thread_id": 1, "name": "epoch"}
    inner = outer | {"start": start + 5, "name": "step"}
    ended = inner | {"kind": "range", "end": start + 900}
    return forge.trace_of([outer, inner], [ended], finished=False)


def refused(whole):
    return {
        "empty": b"",
        "json": b'{"traceEvents": []}\n',
        "gzipped": gzip.compress(whole, mtime=0),
        "line_ends_changed": whole.replace(b"\n", b"\r\n"),
        "start_missing": whole[7:],
        "version_2": spec.MAGIC + b"\2\0\0\0" + bytes(range(200)),
    }


def main():
    for make in (training, varied, types, ranges):
        path = FOLDER / f"{make.__name__}.gtrace"
        if not path.exists():
            path.write_bytes(make())
            lines = "".join(json.dumps(r) + "\n" for r in spec.read(path.read_bytes()).records)
            path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(lines.encode(), 19))
    for name, content in refused(types()).items():
        path = FOLDER / "refused" / f"{name}.gtrace"
        if not path.exists():
            path.write_bytes(content)


if __name__ == "__main__":
    main()
