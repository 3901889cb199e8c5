"""libgtdecode's table calls, as gtdecode.h declares them."""

import ctypes
import itertools
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

_ERROR_BYTES = 16384


class TraceError(Exception):
    """A file is no readable trace, or lacks the kind or column asked for."""


@dataclass(frozen=True)
class Trace:
    """One file or rotated set of a job. `problem` says why it is not complete, or is None."""

    path: Path
    rank: int
    records: int
    lost: int
    segments: int
    problem: str | None
    metadata: dict[str, str]


class _File(ctypes.Structure):
    _fields_ = [
        ("path", c_char_p),
        ("problem", c_char_p),
        ("metadata", POINTER(c_char_p)),
        ("records", c_uint64),
        ("lost", c_uint64),
        ("segments", c_size_t),
        ("rank", c_int32),
    ]


class _Query(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("kind", c_char_p),
        ("columns", POINTER(c_char_p)),
        ("threads", c_uint),
    ]


_library = ctypes.CDLL(str(Path(__file__).with_name("libgtdecode.so.0")))


def _declare(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(result, *arguments)((f"gtdecode_job_{name}", _library))


_Found = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_list = _declare("list", c_bool, c_char_p, _Found, c_void_p, c_char_p, c_size_t)
_open = _declare("open", c_void_p, POINTER(c_char_p), c_size_t, c_char_p, c_size_t)
_open_segment = _declare("open_segment", c_void_p, c_char_p, c_size_t, c_char_p, c_size_t)
_close = _declare("close", None, c_void_p)
_file = _declare("file", POINTER(_File), c_void_p, c_size_t)
_kind = _declare("kind", c_char_p, c_void_p, c_size_t)
_stream = _declare("stream", c_bool, c_void_p, POINTER(_Query), c_void_p, c_char_p, c_size_t)
_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def _checked(function: Callable[..., Any], *arguments: Any) -> Any:
    error = ctypes.create_string_buffer(_ERROR_BYTES)
    result = function(*arguments, error, len(error))
    if not result:
        raise TraceError(os.fsdecode(error.value))
    return result


def list_traces(path: Path) -> list[Path]:
    """The traces in a folder, or else the path itself."""
    found: list[bytes] = []
    _checked(_list, os.fsencode(path), _Found(lambda _, trace: found.append(trace)), None)
    return [Path(os.fsdecode(trace)) for trace in found]


def _strings(items: Sequence[str | Path]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * (len(items) + 1))(*map(os.fsencode, items))


def _until_null(get: Callable[[int], Any]) -> Iterator[Any]:
    return itertools.takewhile(bool, map(get, itertools.count()))


def _trace_of(file: _File) -> Trace:
    words = map(os.fsdecode, iter(iter(file.metadata).__next__, None))
    return Trace(
        path=Path(os.fsdecode(file.path)),
        rank=file.rank,
        records=file.records,
        lost=file.lost,
        segments=file.segments,
        problem=file.problem and file.problem.decode(),
        metadata=dict(zip(words, words, strict=True)),
    )


class _Stream:
    """An ArrowArrayStream, for pyarrow to take over at once."""

    def __init__(self) -> None:
        self.memory = (c_void_p * 5)()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _capsule(self.memory, b"arrow_array_stream", None)


class Handle:
    """A `struct gtdecode_job`: all of `paths`, or one segment of the only one."""

    def __init__(self, paths: Sequence[Path], segment: int | None = None) -> None:
        if segment is None:
            job = _checked(_open, _strings(paths), len(paths))
        else:
            job = _checked(_open_segment, os.fsencode(paths[0]), segment)
        # Not at exit, when another thread may still be using it.
        weakref.finalize(self, _close, job).atexit = False
        self._job = job
        self.traces = tuple(_trace_of(f.contents) for f in _until_null(lambda i: _file(job, i)))
        self.kinds = tuple(sorted(kind.decode() for kind in _until_null(lambda i: _kind(job, i))))

    def stream(
        self, kind: str, columns: Sequence[str] | None = None, threads: int = 0
    ) -> pa.RecordBatchReader:
        names = None if columns is None else _strings(columns)
        query = _Query(ctypes.sizeof(_Query), os.fsencode(kind), names, threads)
        stream = _Stream()
        _checked(_stream, self._job, query, stream.memory)
        return pa.RecordBatchReader.from_stream(stream)
