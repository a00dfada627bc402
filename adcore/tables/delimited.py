"""CSV, TSV and workbooks, parsed once into a temporary table."""

from operator import itemgetter
from pathlib import Path

import duckdb
import pyarrow as pa

from adcore.errors import InputError, quoted
from adcore.tables import engine, times, totals
from adcore.tables.clock import Clock
from adcore.tables.columns import FILTERED, TOTAL, Source, Typing, select_list, shifted
from adcore.tables.fillers import filler_code
from adcore.tables.lines import Lines, open_lines
from adcore.tables.origin import Column, Origin
from adcore.tables.overlap import refuse_overlap
from adcore.tables.roles import Request, Role


def read_delimited(files: dict[Path, str], name: str, request: Request) -> Source:
    """Read files, given with their names, as one table. Each may have a layout of its own."""
    connection = engine.connect()
    columns: dict[Role, list[str]] = {}
    clocks: dict[str, Clock | None] = {}
    malformed = []
    for index, (file, file_name) in enumerate(files.items()):
        with engine.reading(file_name), open_lines(file, file_name, request) as lines:
            typing, rows = _parse(connection, index, lines, request, columns)
            numbers = lines.malformed(connection)
        columns = columns or typing.names
        if typing.exists and not rows:  # the file is another client's
            numbers = numbers[:0]
        elif typing.has_times:
            clocks[file_name] = typing.clock
        malformed.append(pa.table({"_file": pa.repeat(file_name, len(numbers)), "_line": numbers}))
        totals.mark_unnamed(connection, list(columns), index)
    notes = totals.fill_blank_counts(connection, columns)
    if not request.reading.get("where"):
        notes += totals.compare(connection, columns)
    clock = times.shared_clock(clocks, name)
    refuse_overlap(connection, columns, list(files.values()), clock)
    return Source(
        name,
        shifted(connection.sql("select * exclude (_file) from parsed"), columns, clock),
        lambda: shifted(connection.sql(_numbered(list(files.values()))), columns, clock),
        columns,
        clock,
        connection.from_arrow(pa.concat_tables(malformed)),
        tuple(notes),
    )


def _parse(
    connection: duckdb.DuckDBPyConnection,
    index: int,
    lines: Lines,
    request: Request,
    earlier: dict[Role, list[str]],
) -> tuple[Typing, int]:
    """Add the rows of one file to the table `parsed`, and count them."""
    layout, name = lines.layout, lines.name
    places = request.match(layout.header, name)
    if earlier and not request.only and places.keys() != earlier.keys():
        raise InputError(
            f"{name} and the files before it differ in having a column for "
            f"{quoted(role.name for role in places.keys() ^ earlier.keys())}. "
            "Give every file the same columns."
        )
    filler = filler_code(layout.header, places)
    typing = Typing(_origin(connection, lines, f"{filler} = 0"), request, places)
    fields = {field: f"if(_filler = 0, {sql}, null)" for field, sql in typing.fields.items()}
    for role in (role for role in typing.names if role.kind == "count"):
        fields[role.name] = f"if(_filler in (0, {TOTAL}), {typing.fields[role.name]}, null)"
    if typing.kept:
        filler = f"coalesce(nullif({filler}, 0), if({typing.kept}, 0, {FILTERED}))"
    rows = f"select *, ({filler})::tinyint as _filler from {lines.once()}"
    (added,) = connection.execute(
        f"{'insert into parsed' if index else 'create temp table parsed as'} "
        f"select {select_list(fields)}, _filler, {index}::smallint as _file "
        f"from ({rows} where {typing.exists or 'true'})"
    ).fetchall()[0]
    return typing, added


def _origin(connection: duckdb.DuckDBPyConnection, lines: Lines, is_data: str) -> Origin:
    layout = lines.layout
    whole = [row for row in layout.sample if len(row) >= len(layout.header)]

    def sample(column: Column) -> list[str]:
        return list(map(itemgetter(int(column.sql[1:])), whole))

    return Origin(
        lines.name,
        [Column(label, f"c{i}", "varchar") for i, label in enumerate(layout.header)],
        lambda: connection.sql(f"from {lines.stored()} where {is_data}"),
        sample,
        layout.separator,
        lambda: connection.sql(f"from {lines.early()} where {is_data}"),
    )


def _numbered(file_names: list[str]) -> str:
    names = f"[{', '.join(map(engine.literal, file_names))}]"
    return f"""
        select * replace ({names}[_file + 1] as _file), rowid - first_row + 1 as _row
        from parsed join (select _file, min(rowid) as first_row from parsed group by _file)
        using (_file)"""
