"""Writes the reader's seeds into a folder: the golden traces, and the start of each with its
streams unpacked, as a mutation inside a zstd frame only breaks the frame."""

import sys
from dataclasses import replace
from pathlib import Path

from support import forge, harness
from support import second_reader as spec


def streams(cursor, count):
    return b"".join(forge.stream(cursor.stream()) for _ in range(count))


def unpacked(chunk):
    payload = spec.Cursor(chunk.payload)
    out = streams(payload, 4 if chunk.type == spec.DEFINITIONS else 3)
    while payload:
        group = payload.varints(3)
        out += forge.varints(*group)
        for _ in range(group[2]):
            column, data = payload.varints(3), spec.Cursor(payload.sized())
            tick = forge.varints(data.varint()) if column[2] == spec.START else b""
            count = {spec.START: 4, spec.END: 0}.get(column[2], 1)
            out += forge.varints(*column) + forge.sized(tick + streams(data, count))
    return replace(chunk, payload=out)


def main(folder):
    for path in (harness.ROOT / "tests" / "golden").glob("*.gtrace"):
        whole = path.read_bytes()
        start = forge.trace(*map(unpacked, forge.segments_of(whole)[:4]))
        (folder / path.name).write_bytes(whole)
        for options in (0, 1, 2, 4, 9, 18, 33, 64):
            seed = start[:10] + bytes([options]) + start[11:]
            (folder / f"{options}-{path.name}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
