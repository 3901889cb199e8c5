"""A second reader of .gtrace files. It follows docs/format.md and shares nothing with the C one."""

import struct
from collections import defaultdict, namedtuple
from dataclasses import dataclass, field

import xxhash
import zstandard

MAGIC = b"\x89GTRACE\n"
SYNC = b"\xf7gtc"
HEADER = struct.Struct("<4sHHIIIIQQQII")
METADATA, DEFINITIONS, RECORDS, CLOSING = 1, 2, 3, 4
WORK, CALL, NOTE = 1, 2, 4
START, END, DELTA, FROM_START = range(4)
UNSIGNED, SIGNED, FLOAT, ENUM, FLAGS, ADDRESS, TEXT, BYTES, INLINE_BYTES, INLINE_TEXT = range(10)
RESERVED = 7
MASK = (1 << 64) - 1
K = 0x9E3779B97F4A7C15

Chunk = namedtuple("Chunk", "offset type definitions sequence segment records lost time payload")
Field = namedtuple(
    "Field", "name offset size type role shift bits count selector selected_by words"
)
Layout = namedtuple("Layout", "kind size category fields")
Template = namedtuple("Template", "layout lane data")


class Refused(Exception):
    pass


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, count):
        self.at += count
        if self.at > len(self.data):
            raise ValueError("past the end")
        return self.data[self.at - count : self.at]

    def varint(self):
        value = 0
        for shift in range(0, 70, 7):
            (byte,) = self.take(1)
            value |= (byte & 127) << shift
            if byte < 128:
                return value & MASK
        raise ValueError("varint too long")

    def varints(self, count):
        return [self.varint() for _ in range(count)]

    def zigzag(self):
        value = self.varint()
        return (value >> 1) ^ -(value & 1)

    def sized(self):
        return self.take(self.varint())

    def name(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode("ascii")

    def stream(self):
        size, stored = self.varint(), self.sized()
        if size > 32 << 20:
            raise ValueError("stream too large")
        return stored if size == len(stored) else zstandard.decompress(stored, size)


def checksum(data, seed=0):
    return xxhash.xxh3_64_intdigest(data, seed) & 0xFFFFFFFF


def chunks(data):
    """Yields the good chunks, and None for each stretch that is none."""
    at = 12
    while at + HEADER.size <= len(data):
        sync, *numbers, size, records, lost, first, last, of_payload, own = HEADER.unpack_from(
            data, at
        )
        if sync != SYNC or own != checksum(data[at : at + 52], at) or size > 32 << 20:
            yield None
            at = data.find(SYNC, at + 1)
            if at < 0:
                return
            continue
        payload = data[at + HEADER.size : at + HEADER.size + size]
        if len(payload) < size:
            return
        good = checksum(payload) == of_payload
        yield Chunk(at, *numbers, records, lost, (first, last), payload) if good else None
        at += HEADER.size + size


class Segment:
    def __init__(self, number):
        self.number, self.definitions = number, 0
        self.layouts, self.strings, self.templates = [], [], []
        self.previous = {}

    def define(self, payload):
        layouts, words, strings, templates = [Cursor(payload.stream()) for _ in range(4)]
        while layouts:
            kind, (size, category, count) = layouts.name(), layouts.varints(3)
            fields, end = [], 0
            for _ in range(count):
                fields.append(
                    Field(layouts.name(), end + layouts.zigzag(), *layouts.varints(8), {})
                )
                end = fields[-1].offset + fields[-1].size * max(fields[-1].count, 1)
            self.layouts.append(Layout(kind, size, category, fields))
        while words:
            layout, number, value = words.varints(3)
            self.layouts[layout].fields[number].words[value] = words.name()
        while strings:
            self.strings.append(strings.sized())
        while templates:
            layout, lane = templates.varints(2)
            size = self.layouts[layout].size
            bits = int.from_bytes(templates.take(size), "little") ^ self.previous.get(layout, 0)
            self.previous[layout] = bits
            self.templates.append(Template(layout, lane, bits.to_bytes(size, "little")))
        self.definitions += 1

    def category(self, template):
        return self.layouts[self.templates[template].layout].category

    def rebuild(self, payload):
        """The layout and bytes of each record of a chunk."""
        low, high, _ = payload.stream(), payload.stream(), payload.stream()
        order = [a | b << 8 for a, b in zip(low, high or bytes(len(low)), strict=True)]
        records = [bytearray(self.templates[number].data) for number in order]
        while payload:
            layout, _, columns = payload.varints(3)
            rows = [at for at, n in enumerate(order) if self.templates[n].layout == layout]
            lanes = [self.templates[order[at]].lane for at in rows]
            for _ in range(columns):
                (offset, size, coding), data = payload.varints(3), Cursor(payload.sized())
                if coding == START:
                    starts, ends = decode_times(data, [self.row(order, at) for at in rows])
                values = starts if coding == START else ends if coding == END else []
                if coding in (DELTA, FROM_START):
                    differences, previous = Cursor(data.stream()), defaultdict(int)
                    for row, lane in enumerate(lanes):
                        base = previous[lane] if coding == DELTA else starts[row]
                        previous[lane] = base + differences.zigzag()
                        values.append(previous[lane])
                for at, value in zip(rows, values, strict=True):
                    records[at][offset : offset + size] = (value & MASK).to_bytes(8, "little")[
                        :size
                    ]
        layouts = [self.layouts[self.templates[number].layout] for number in order]
        return zip(layouts, records, strict=True)

    def row(self, order, at):
        follows = at and (self.category(order[at - 1]), self.category(order[at])) == (WORK, CALL)
        return order[at], self.templates[order[at]].lane, order[at - 1] + 1 if follows else 0

    def members(self, layout, record):
        def number(f, index=0):
            at = f.offset + index * f.size
            value = int.from_bytes(record[at : at + f.size], "little")
            return value >> f.shift & ((1 << f.bits) - 1) if f.bits else value

        def element(f, index):
            value, width = number(f, index), f.bits or f.size * 8
            if f.type == SIGNED:
                return value - (value >> (width - 1) << width)
            if f.type == FLOAT:
                return struct.unpack(
                    "<f" if f.size == 4 else "<d", value.to_bytes(f.size, "little")
                )[0]
            if f.type == ENUM:
                return f.words.get(value, str(value))
            if f.type == FLAGS:
                return [f.words.get(1 << b, str(1 << b)) for b in range(64) if value >> b & 1]
            if f.type in (TEXT, BYTES):
                show = text if f.type == TEXT else bytes.hex
                return show(self.strings[value - 1]) if value else None
            return value

        members = {"kind": layout.kind}
        for f in layout.fields:
            selector = number(layout.fields[f.selector - 1]) if f.selector else 0
            if (
                f.role == RESERVED
                or f.selector
                and not (selector < 64 and f.selected_by >> selector & 1)
            ):
                continue
            inline = bytes(record[f.offset : f.offset + f.count])
            if f.type == INLINE_BYTES:
                members[f.name] = inline.hex()
            elif f.type == INLINE_TEXT:
                members[f.name] = text(inline.split(b"\0")[0])
            else:
                members[f.name] = (
                    [element(f, i) for i in range(f.count)] if f.count else element(f, 0)
                )
        return members


def text(data):
    return data.decode("utf-8", "surrogateescape")


def decode_times(data, rows):
    tick = data.varint()
    gaps, durations, remainders = (Cursor(data.stream()) for _ in range(3))
    bits, has_end = int.from_bytes(data.stream(), "little"), bool(durations)

    def value(state, symbol, fresh):
        nonlocal bits
        expected, scale = state
        extra = max(symbol >> 2, 1) - 1
        raw = ((max(scale, 2) - 2) >> 2) + extra
        magnitude = ((symbol >> 1) - 2 * extra) << raw | bits & ((1 << raw) - 1)
        bits >>= raw
        error = -1 - magnitude if symbol & 1 else magnitude
        step = error if fresh else min(error, 2 << (scale >> 2)) // 2
        scale += min(magnitude.bit_length(), 60) - ((scale + 2) >> 2)
        return expected + error, (expected + step, scale)

    def remainder(nibble):
        return remainders.zigzag() if nibble == 15 else nibble - 7

    histories, lane_ends, latest = defaultdict(int), defaultdict(int), defaultdict(int)
    contexts = [(0, (0, 0), (0, 0))] * 4096
    starts, ends = [], []
    for template, lane, launched in rows:
        history = ((histories[lane] << 8) + ((launched << 16 | template) + 1) * K) & MASK
        histories[lane], slot = history, (history * K & MASK) >> 52
        fresh = contexts[slot][0] != history
        _, of_gap, of_duration = contexts[latest[template] if fresh else slot]
        latest[template] = slot
        (gap, of_gap), duration = value(of_gap, gaps.take(1)[0], fresh), 0
        if has_end:
            duration, of_duration = value(of_duration, durations.take(1)[0], fresh)
        contexts[slot] = (history, of_gap, of_duration)
        if tick > 1:
            (byte,) = remainders.take(1)
            gap = gap * tick + remainder(byte & 15)
            duration = duration * tick + remainder(byte >> 4)
        starts.append((lane_ends[lane] + gap) & MASK)
        lane_ends[lane] = (starts[-1] + duration) & MASK
        ends.append(lane_ends[lane])
    return starts, ends


@dataclass
class Trace:
    records: list = field(default_factory=list)  # with notes, in the order captured
    metadata: dict = field(default_factory=dict)
    lost: int = 0
    finished: bool = False
    damaged: bool = False
    flagged: bool = False

    @property
    def complete(self):
        return self.finished and not (self.damaged or self.flagged or self.lost)


def read(data):
    trace, segment, sequence = Trace(), Segment(None), 0
    if data[:10] != (MAGIC + b"\1\0")[: len(data) or 1]:
        if not any(chunks(data[: 1 << 20])):
            raise Refused("format version" if data[:8] == MAGIC else "not a gtrace file")
        trace.damaged = True
    for chunk in chunks(data):
        trace.damaged |= not chunk or chunk.sequence != sequence
        if not chunk or chunk.sequence < sequence:
            continue
        sequence = chunk.sequence + 1
        payload = Cursor(chunk.payload)
        is_last = chunk.offset + HEADER.size + len(chunk.payload) == len(data)
        trace.finished = chunk.type == CLOSING and is_last
        if chunk.type == METADATA:
            while payload:
                key = text(payload.sized())
                trace.metadata[key] = text(payload.sized())
        elif chunk.type == CLOSING:
            trace.flagged = bool(payload.varint() & 1)
        elif chunk.type in (DEFINITIONS, RECORDS):
            segment = segment if segment.number == chunk.segment else Segment(chunk.segment)
            if chunk.definitions != segment.definitions:
                trace.damaged = True
            elif chunk.type == DEFINITIONS:
                segment.define(payload)
            else:
                trace.lost += chunk.lost
                trace.records += [segment.members(*record) for record in segment.rebuild(payload)]
    return trace
