"""A job: the traces of one run, read as one set of tables."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from gtdecode._library import Handle, Trace, TraceError, list_traces

PathName = str | os.PathLike[str]
Source = PathName | Iterable[PathName]
Columns = str | Sequence[str] | None

_PROBLEMS_SHOWN = 5


class IncompleteTraceWarning(UserWarning):
    """A trace is unfinished, damaged or lossy, so records are missing from its tables."""


def find_traces(source: Source) -> list[Path]:
    """The traces meant by a path or several, each once."""
    found: list[Path] = []
    for name in [source] if isinstance(source, str | os.PathLike) else source:
        found += list_traces(Path(name).expanduser())
    if not found:
        raise TraceError("no trace given")
    return list({os.path.realpath(path): path for path in found}.values())


def column_list(columns: Columns) -> list[str] | None:
    if columns is None:
        return None
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))


def warn_if_incomplete(traces: Sequence[Trace]) -> None:
    """Warns the caller of the function that calls this."""
    lines = [f"{str(t.path)!r} is not complete: {t.problem}" for t in traces if t.problem]
    if len(lines) > _PROBLEMS_SHOWN:
        lines[_PROBLEMS_SHOWN:] = [f"and {len(lines) - _PROBLEMS_SHOWN} more"]
    if lines:
        warnings.warn("\n".join(lines), IncompleteTraceWarning, stacklevel=3)


class Job:
    """One or more traces, as they were when `gtdecode.open` was called. It holds no file open."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @property
    def traces(self) -> tuple[Trace, ...]:
        """The files, in order of rank."""
        return self._handle.traces

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the tables."""
        return self._handle.kinds

    @property
    def complete(self) -> bool:
        """Whether every trace is finished, undamaged and without losses."""
        return not any(trace.problem for trace in self.traces)

    def stream(self, kind: str, columns: Columns = None, threads: int = 0) -> pa.RecordBatchReader:
        """One kind's records, batch by batch in flat memory. It can be read once.

        `threads` 0 means one per processor, up to 16.
        """
        if threads < 0:
            raise ValueError(f"threads is {threads} but must be 0 or more")
        return self._handle.stream(kind, column_list(columns), threads)

    def table(self, kind: str, columns: Columns = None, threads: int = 0) -> pa.Table:
        """One kind's records, in memory. Columns that are not asked for are not decoded."""
        # pyarrow cannot group by a column whose batches have different dictionaries.
        return self.stream(kind, columns, threads).read_all().unify_dictionaries()

    def to_parquet(self, folder: PathName, kinds: Columns = None) -> None:
        """Writes FOLDER/kind=KIND/rank=RANK/part-0.parquet, all of it or nothing.

        `folder` must be new or empty.
        """
        from gtdecode._parquet import write_set  # pyarrow.parquet is slow to import

        chosen = column_list(kinds)
        write_set(self._handle, Path(folder).expanduser(), self.kinds if chosen is None else chosen)

    def __reduce__(self) -> tuple[Any, ...]:
        return open, ([trace.path for trace in self.traces],)

    def __repr__(self) -> str:
        records = sum(trace.records for trace in self.traces)
        state = "" if self.complete else ", not complete"
        return f"<gtdecode.Job: {records:,} records in {len(self.traces)} trace(s){state}>"


def open(source: Source) -> Job:
    """Opens a trace file, a rotated set, a folder of a job's traces, or a list of those.

    Raises TraceError for what is no trace, and gives an IncompleteTraceWarning if records are
    missing from one.
    """
    job = Job(Handle(find_traces(source)))
    warn_if_incomplete(job.traces)
    return job
