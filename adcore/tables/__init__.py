"""A file, URL or data frame becomes a checked table whose columns are known by their roles."""

from adcore.durations import DAY
from adcore.tables.clock import Clock
from adcore.tables.intake import Intake
from adcore.tables.load import load
from adcore.tables.options import Reading
from adcore.tables.reuse import parsed_once
from adcore.tables.roles import Role
from adcore.tables.table import Table, Tally, collect, distinct

__all__ = [
    "DAY",
    "Clock",
    "Intake",
    "Reading",
    "Role",
    "Table",
    "Tally",
    "collect",
    "distinct",
    "load",
    "parsed_once",
]
