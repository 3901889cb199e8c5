"""A job as a set of Parquet files, partitioned by kind and rank."""

import dataclasses
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gtdecode._library import Handle

_GROUP_ROWS = 1 << 20
# These rise from row to row, so differences store them best.
_RISING = ("start", "end", "correlation_id", "grid_id")


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        group.append(batch)
        rows += batch.num_rows
        if rows >= _GROUP_ROWS:
            yield group
            group, rows = [], 0
    if group:
        yield group


def _write_kind(stream: pa.RecordBatchReader, folder: Path) -> None:
    # The folder's name holds the rank.
    schema = stream.schema.remove(stream.schema.get_field_index("rank"))
    rising = [f.name for f in schema if f.name in _RISING and pa.types.is_integer(f.type)]
    options = {
        "compression": "zstd",
        "use_dictionary": [name for name in schema.names if name not in rising],
        "column_encoding": dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
    }
    for rank, batches in itertools.groupby(stream, lambda batch: batch["rank"][0].as_py()):
        path = folder / f"rank={rank}" / "part-0.parquet"
        path.parent.mkdir(parents=True)
        with pq.ParquetWriter(path, schema, **options) as writer:
            for group in _row_groups(batches):
                table = pa.Table.from_batches(group).drop_columns("rank").unify_dictionaries()
                writer.write_table(table, row_group_size=table.num_rows)


def write_set(handle: Handle, folder: Path, kinds: Sequence[str]) -> None:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is not an empty folder")
    streams = {kind: handle.stream(kind) for kind in kinds}
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A folder that exists stays the same one: it may be a mount point, or the current folder.
    home = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(prefix=".gtdecode-", dir=home) as scratch:
        draft = Path(scratch, "set")
        draft.mkdir()
        for kind in kinds:
            _write_kind(streams.pop(kind), draft / f"kind={kind}")
        facts = [dataclasses.asdict(trace) for trace in handle.traces]
        (draft / "_traces.json").write_text(json.dumps(facts, default=str, indent=1) + "\n")
        if home == folder:
            for entry in list(draft.iterdir()):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)
