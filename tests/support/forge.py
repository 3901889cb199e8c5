"""Writes traces piece by piece, as docs/format.md has them, for what capture would not write."""

import functools
import struct
from dataclasses import dataclass, field

import zstandard

from support import second_reader as spec
from support.second_reader import CLOSING, DEFINITIONS, MASK, METADATA, RECORDS

FILE_HEADER = spec.MAGIC + b"\1\0\0\0"
ROLES = {"start": 1, "end": 2}


def varints(*values):
    out = bytearray()
    for value in values:
        while value > 127:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return bytes(out)


def zigzag(value):
    return (value << 1 ^ -(value >> 63 & 1)) & MASK


def sized(data):
    return varints(len(data)) + data


def stream(data):
    packed = zstandard.compress(data) if len(data) > 4096 else data
    return varints(len(data)) + sized(min(data, packed, key=len))


def name(text):
    return text.encode() + b"\0"


def layout(kind, size, category, fields):
    """Each field is a dict with a name, an offset, and whichever else is not 0 or a size of 8."""
    out, end = name(kind) + varints(size, category, len(fields)), 0
    for given in fields:
        f = spec.Field(**dict.fromkeys(spec.Field._fields, 0) | {"size": 8} | given)
        out += name(f.name) + varints(zigzag(f.offset - end), *f[2:-1])
        end = f.offset + f.size * max(f.count, 1)
    return out


@dataclass
class Chunk:
    type: int
    payload: bytes
    definitions: int = 0
    records: int = 0
    lost: int = 0
    time: tuple = (0, 0)
    sequence: int | None = None


def definitions(layouts=b"", words=b"", strings=b"", templates=b"", **header):
    return Chunk(DEFINITIONS, b"".join(map(stream, (layouts, words, strings, templates))), **header)


def records(order, groups, **header):
    """`groups` maps layout numbers to their rows and {offset: values} of 8-byte delta columns."""
    payload = stream(bytes(order)) + stream(b"") * 2
    for number, (rows, columns) in groups.items():
        payload += varints(number, rows, len(columns))
        for offset, values in columns.items():
            steps = (zigzag(b - a) for a, b in zip([0, *values], values, strict=False))
            payload += varints(offset, 8, spec.DELTA) + sized(stream(varints(*steps)))
    return Chunk(RECORDS, payload, **{"definitions": 1, "records": len(order)} | header)


def metadata(**pairs):
    return Chunk(METADATA, b"".join(sized(t.encode()) for pair in pairs.items() for t in pair))


def widest(spans):
    spans = [(start, end) for start, end in spans if start and end >= start]
    return (min(s for s, _ in spans), max(e for _, e in spans)) if spans else (0, 0)


def segment(items):
    """The two chunks for records given as gtdecode prints them, of numbers, text and bytes."""
    categories = {"concurrent_kernel": spec.WORK, "runtime": spec.CALL}
    categories |= dict.fromkeys(["clock", "loss", "warning"], spec.NOTE)
    kinds = list(dict.fromkeys(item["kind"] for item in items))
    strings, layouts, templates, groups = {}, b"", b"", {}

    @functools.cache
    def encoded(text):
        return text.encode("utf-8", "surrogateescape")

    def number(value):
        if isinstance(value, str):
            value = encoded(value)
        return (
            strings.setdefault(value, len(strings) + 1) if isinstance(value, bytes) else value or 0
        )

    for index, kind in enumerate(kinds):
        rows = [item for item in items if item["kind"] == kind]
        offsets = {key: 8 * at for at, key in enumerate(rows[0]) if key != "kind"}
        fields = [
            {"name": key, "offset": offset, "role": ROLES.get(key, 0)}
            | {"type": {int: 0, bytes: spec.BYTES}.get(type(rows[0][key]), spec.TEXT)}
            for key, offset in offsets.items()
        ]
        layouts += layout(kind, 8 * len(rows[0]), categories.get(kind, 0), fields)
        templates += varints(index, 0) + bytes(8 * len(rows[0]))
        groups[index] = len(rows), {o: [number(r[key]) for r in rows] for key, o in offsets.items()}
    texts = b"".join(map(sized, strings))
    return [
        definitions(layouts, b"", texts, templates),
        records(
            [kinds.index(item["kind"]) for item in items],
            groups,
            records=sum(categories.get(item["kind"]) != spec.NOTE for item in items),
            lost=sum(item["count"] for item in items if item["kind"] == "loss"),
            time=widest((i["start"], i.get("end", i["start"])) for i in items if "start" in i),
        ),
    ]


def segments_of(data):
    """The definitions and records chunks of a trace."""
    return [
        Chunk(c.type, c.payload, c.definitions, c.records, c.lost, c.time)
        for c in spec.chunks(data)
        if c.type in (DEFINITIONS, RECORDS)
    ]


@dataclass
class Sealer:
    """Turns chunks into the bytes that follow the file header. It numbers them and the segments."""

    offset: int = len(FILE_HEADER)
    sequence: int = 0
    segments: list = field(default_factory=list)

    def header(self, chunk):
        if chunk.type == DEFINITIONS and not chunk.definitions:
            self.segments.append((self.offset, []))
        in_segment = chunk.type in (DEFINITIONS, RECORDS)
        if in_segment:
            self.segments[-1][1].append(chunk)
        self.sequence = self.sequence if chunk.sequence is None else chunk.sequence
        numbers = (chunk.type, chunk.definitions, self.sequence, in_segment * len(self.segments))
        totals = (len(chunk.payload), chunk.records, chunk.lost, *chunk.time)
        head = spec.HEADER.pack(spec.SYNC, *numbers, *totals, spec.checksum(chunk.payload), 0)[:52]
        head += struct.pack("<I", spec.checksum(head, self.offset))
        self.offset += len(head) + len(chunk.payload)
        self.sequence += 1
        return head

    def seal(self, *chunks):
        return b"".join(self.header(chunk) + chunk.payload for chunk in chunks)

    def closing(self):
        def totals(chunks):
            first, last = widest(chunk.time for chunk in chunks)
            return sum(chunk.records for chunk in chunks), first, last - first

        everything = [chunk for _, chunks in self.segments for chunk in chunks]
        count, *time = totals(everything)
        payload = varints(0, count, sum(c.lost for c in everything), *time, len(self.segments))
        payload += b"".join(varints(offset, *totals(chunks)) for offset, chunks in self.segments)
        return self.seal(Chunk(CLOSING, payload + struct.pack("<I", 56 + len(payload) + 4)))


def trace(*chunks, finished=True):
    sealer = Sealer()
    return FILE_HEADER + sealer.seal(*chunks) + (sealer.closing() if finished else b"")


def trace_of(*segments, finished=True):
    return trace(*(chunk for items in segments for chunk in segment(items)), finished=finished)
