"""The values of a column, by which a batch splits a table into a report each."""

import pkgutil
from typing import Any

import narwhals as nw

from adcore.errors import InputError
from adcore.tables.load import open_source
from adcore.tables.options import Reading
from adcore.tables.roles import Given, Request, Role
from adcore.tables.table import collect, distinct

MOST_PARTS = 1000
_PART = Role("--by", "part", "the column that splits the data")


def values_of(study: str, data: Any, column: str, given: Given, reading: Reading) -> list[str]:
    """As text, under the roles of the study named. Totals and rows outside `where` make no part."""
    roles = (*pkgutil.resolve_name(study).roles, _PART)
    given = {**given, _PART.name: column}
    try:
        return _values(data, column, Request(roles, given, reading))
    except InputError:
        # A cell that cannot be read should fail its own part, and no other.
        return _values(data, column, Request(roles, given, reading, only=_PART))


def _values(data: Any, column: str, request: Request) -> list[str]:
    source = open_source(data, request)
    rows = source.rows
    if "_filler" in rows.collect_schema():
        rows = rows.filter(nw.col("_filler") == 0)
    values = collect(distinct(rows, _PART.name).head(MOST_PARTS + 1), source.name)[_PART.name]
    return list(values)
