"""Tables as CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adcore.tables import engine

_FORMULA = r"^([\s\v\x1c-\x1f\x85\p{Zs}]*[=+\-@]|[\t\r])"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cells = pa.table({f"c{i}": _cells(column) for i, (_, column) in enumerate(table.items())})
    # The header goes in as a row, since DuckDB would rename columns that differ only in case.
    names = _cells(pd.Series(table.columns, dtype=object)).to_pylist()
    header = ", ".join("null" if name is None else engine.literal(name) for name in names)
    with engine.connect() as connection:
        connection.register("cells", cells)
        try:
            connection.execute(
                f"copy (select {header} union all select columns(*)::varchar from cells) "
                f"to {engine.literal(str(path))} (format csv, header false, new_line '\r\n')"
            )
        except duckdb.IOException as error:
            raise OSError(str(error)) from None


def _cells(column: pd.Series) -> pa.Array:
    """Numbers stay numbers, which DuckDB spells many times as fast as pandas."""
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True)
    text = pa.array(column.astype("string"), pa.large_string())
    text = pc.if_else(pc.equal(text, ""), None, text)
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return text
    is_text = [isinstance(value, str) for value in column]  # a negative number is no formula
    return pc.if_else(
        pc.and_(risky, is_text),
        pc.replace_substring_regex(text, "^", "'", max_replacements=1),
        text,
    )
