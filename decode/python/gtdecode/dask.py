"""A job as a Dask DataFrame, with a partition for each segment of each trace.

Every worker must have this package, and see the files under the same paths.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.base import compute
from dask.dataframe.utils import clear_known_categories
from dask.delayed import delayed

from gtdecode._job import Columns, Source, column_list, find_traces, warn_if_incomplete
from gtdecode._library import Handle, Trace, TraceError

__all__ = ["read"]

# pandas would turn integers with nulls into floats, which cannot hold a timestamp.
_INTEGERS = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


@dataclass
class _Survey:
    trace: Trace
    kinds: tuple[str, ...]
    schema: pa.Schema | None


def _survey(path: Path, kind: str) -> _Survey:
    handle = Handle([path])
    schema = handle.stream(kind).schema if kind in handle.kinds else None
    return _Survey(handle.traces[0], handle.kinds, schema)


def _common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Types that differ between files are chosen as `Job.table` would choose them."""
    types: dict[str, set[pa.DataType]] = {}
    for schema in dict.fromkeys(schemas):
        for field in schema:
            types.setdefault(field.name, set()).add(field.type)

    def widest(name: str) -> pa.Field:
        chosen = [t for t in types[name] if pa.types.is_dictionary(t)] or types[name]
        singles = [pa.schema({name: each}) for each in chosen]
        return pa.unify_schemas(singles, promote_options="permissive").field(0)

    return pa.schema(map(widest, types))


def _conform(table: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    if field.name not in table.column_names:
        return pa.nulls(table.num_rows, field.type)
    column = table[field.name]
    if pa.types.is_dictionary(field.type) and column.type != field.type:
        return column.cast(pa.string()).dictionary_encode()
    return column.cast(field.type, safe=False)


def _frame(table: pa.Table, schema: pa.Schema) -> pd.DataFrame:
    whole = table.select([])
    for field in schema:
        whole = whole.append_column(field, _conform(table, field))
    frame: pd.DataFrame = whole.to_pandas(types_mapper=_INTEGERS.get)
    # pandas joins categories only of one type, and pyarrow gives an empty set another.
    for name, column in frame.select_dtypes("category").items():
        frame[name] = column.cat.rename_categories(column.cat.categories.astype("string"))
    return frame


def _read_segment(
    part: tuple[Path, int], kind: str, schema: pa.Schema, columns: Columns = None
) -> pd.DataFrame:
    """Dask passes `columns`, the ones that a computation needs."""
    path, segment = part
    names = column_list(columns)
    wanted = schema if names is None else pa.schema(map(schema.field, names))
    handle = Handle([path], segment)
    if kind not in handle.kinds:
        return _frame(wanted.empty_table(), wanted)
    present = set(handle.stream(kind).schema.names)
    table = handle.stream(kind, [name for name in wanted.names if name in present]).read_all()
    return _frame(table, wanted)


def read(source: Source, kind: str, columns: Columns = None) -> Any:
    """One kind's records as a `dask.dataframe.DataFrame`. The arguments are as for `Job.table`.

    The workers first look the files over, to find the columns and any damage. After that, only
    the columns that a computation uses are decoded.
    """
    tasks = [delayed(_survey)(path.absolute(), kind) for path in find_traces(source)]
    surveys: list[_Survey] = sorted(compute(*tasks), key=lambda survey: survey.trace.rank)
    warn_if_incomplete([survey.trace for survey in surveys])
    holders = [survey for survey in surveys if survey.schema is not None]
    if not holders:
        kinds = ", ".join(sorted({each for survey in surveys for each in survey.kinds}))
        raise TraceError(f"no records of kind {kind!r}; there are: {kinds}")
    schema = _common_schema([survey.schema for survey in holders])
    names = column_list(columns)
    if names is not None:
        if unknown := [name for name in names if name not in schema.names]:
            raise TraceError(f"no column {unknown[0]!r}; there are: {', '.join(schema.names)}")
        schema = pa.schema(map(schema.field, names))
    return dd.from_map(
        _read_segment,
        [(each.trace.path, i) for each in holders for i in range(each.trace.segments)],
        kind=kind,
        schema=schema,
        meta=clear_known_categories(_frame(schema.empty_table(), schema)),
        label="gtdecode",
        enforce_metadata=False,
    )
