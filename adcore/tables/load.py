"""The one way in for every study's data."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import narwhals as nw

from adcore.errors import InputError
from adcore.tables import engine, spark
from adcore.tables.columns import FILLERS, Source
from adcore.tables.delimited import read_delimited
from adcore.tables.layout import marked_encoding, open_bytes
from adcore.tables.locate import display_name, is_remote, locate
from adcore.tables.options import Reading
from adcore.tables.records import read_json
from adcore.tables.roles import Given, Request, Role
from adcore.tables.table import Table
from adcore.tables.typed import parquet_zones, read_frame, read_parquet

MOST_FILES = 10_000


def load(data: Any, roles: Sequence[Role], given: Given, **reading: Unpack[Reading]) -> Table:
    """Open a path, pattern or URL, a list of those, or a frame, as a table with a column per role.

    `given` maps roles to the columns that the user named. Other roles are found by their name or
    an alias, and an optional role given as "" is not looked for.
    """
    source = open_source(data, Request(tuple(roles), given, reading))
    schema = source.rows.collect_schema()
    table = Table(source, source.rows)
    for code, filler in enumerate(FILLERS if "_filler" in schema else (), start=1):
        table = table.leave_out(filler, nw.col("_filler") == code)
    with_gaps = {}
    for role in (role for role in source.columns if not role.is_list):
        column = nw.col(role.name)
        if role.kind in ("label", "text"):
            absent = column.is_null() | (column == "" if schema[role.name] == nw.String else False)
        else:
            absent = column.is_null() | ~column.is_finite()
        if role.gaps:
            with_gaps[role.name] = nw.when(~absent).then(column)
        else:
            infinite = " or infinite" * (role.kind in ("number", "count"))
            table = table.set_aside(f"missing{infinite} {role.name}", absent)
    return table.with_columns(**with_gaps) if with_gaps else table


def open_source(data: Any, request: Request) -> Source:
    on_spark = request.reading.get("engine") == "spark"
    items = data if isinstance(data, list | tuple) and data else [data]
    if type(data).__module__.startswith("pyspark."):
        return spark.read_frame(data, request)
    if all(isinstance(item, str | os.PathLike) for item in items):
        source = _read_files([os.fspath(item) for item in items], request, on_spark)
    else:
        source = read_frame(data, request)
    return (
        spark.from_driver(source) if on_spark and source.rows.implementation.is_duckdb() else source
    )


def _read_files(locations: list[str], request: Request, on_spark: bool) -> Source:
    name = display_name(locations[0]) + f" and {len(locations) - 1:,} more" * (len(locations) > 1)
    if on_spark and all(map(is_remote, locations)):
        return spark.read_parquet(locations, name, request, {})
    with engine.reading(name):
        files = list(dict.fromkeys(file.resolve() for one in locations for file in locate(one)))
        if len(files) > MOST_FILES:
            raise InputError(f"{name} is {len(files):,} files. The limit is {MOST_FILES:,}.")
        kind, *others = sorted(set(map(_format, files)))
        if others:
            raise InputError(f"{name} matches both {kind} and {others[0]} files. Narrow it.")
        if kind == "Parquet" and on_spark:
            paths = [re.sub(r"([*?\[\]{}])", r"\\\1", file.as_posix()) for file in files]
            return spark.read_parquet(paths, name, request, parquet_zones(files[0]))
        if reader := {"Parquet": read_parquet, "JSON": read_json}.get(kind):
            return reader(files, name, request)
        names = {file: file.name if len(files) > 1 else name for file in files}
        return read_delimited(names, name, request)


def _format(file: Path) -> str:
    with open_bytes(file) as stream:
        start = stream.read(64)
    if start.startswith(b"PAR1"):
        return "Parquet"
    text = start.decode(marked_encoding(start) or "utf-8", "ignore")
    return "JSON" if "".join(text.split()).startswith(('{"', '[{"')) else "other"
