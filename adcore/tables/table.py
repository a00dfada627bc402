"""A lazy table, the rules for which of its rows count."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from adcore.errors import InputError
from adcore.tables import engine
from adcore.tables.clock import Clock
from adcore.tables.columns import Source, field_names
from adcore.tables.intake import MALFORMED, Intake, refuse_unsound
from adcore.tables.roles import Role

MOST_GROUPS = 5_000_000
MOST_LISTED = 100_000


@dataclass(frozen=True, eq=False)
class Rule:
    reason: str
    condition: nw.Expr
    impossible: bool
    fix: str = ""
    limited: bool = True


def collect(frame: nw.LazyFrame[Any], source: str) -> pd.DataFrame:
    """Run a query whose result is small."""
    with engine.reading(source):
        table = frame.collect("pyarrow").to_native()
    return pd.DataFrame(
        dict(zip(table.column_names, map(_series, table.columns), strict=True)), copy=False
    )


def distinct(rows: nw.LazyFrame[Any], column: str) -> nw.LazyFrame[Any]:
    """Narwhals writes `unique` as a window, which takes several times as long as grouping."""
    return rows.group_by(column).agg(nw.len()).select(column)


def _series(column: pa.ChunkedArray) -> pd.Series:
    """A sum of integers arrives as a decimal. An integer with gaps must not become a float."""
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes(
            dtype_backend="numpy_nullable"
        )
    series = column.to_pandas()
    # Arrow's own memory is read-only. Joining several chunks has already copied it.
    return series if column.num_chunks > 1 else series.copy()


@dataclass(frozen=True, eq=False)
class Table:
    """Rows whose columns are named after their roles. Nothing is scanned until `tally`."""

    source: Source
    rows: nw.LazyFrame[Any]
    rules: tuple[Rule, ...] = ()
    steps: tuple[dict[str, nw.Expr], ...] = ()

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def clock(self) -> Clock:
        return self.source.clock

    @property
    def schema(self) -> nw.Schema:
        return self.rows.collect_schema()

    @property
    def roles(self) -> dict[str, str | list[str]]:
        """The user's column for each role that has one."""
        return {
            role.name: names if role.is_list or len(names) > 1 else names[0]
            for role, names in self.source.columns.items()
        }

    def fields(self, role: Role) -> dict[str, str]:
        """A role's columns in this table, with the user's name for each."""
        names = self.source.columns[role]
        labels = names if role.is_list else [" / ".join(names)]
        return dict(zip(field_names(role, len(names)), labels, strict=True))

    def with_columns(self, **columns: nw.Expr) -> "Table":
        """Add or replace columns, which rules may then use."""
        return replace(self, rows=self.rows.with_columns(**columns), steps=(*self.steps, columns))

    def set_aside(
        self, reason: str, condition: nw.Expr, fix: str = "", limited: bool = True
    ) -> "Table":
        """Exclude rows that cannot be true. If `limited`, too many refuse the run, with the fix."""
        return replace(self, rules=(*self.rules, Rule(reason, condition, True, fix, limited)))

    def leave_out(self, reason: str, condition: nw.Expr) -> "Table":
        """Exclude rows that the question does not concern, whatever else is wrong with them."""
        return replace(self, rules=(Rule(reason, condition, False), *self.rules))

    @functools.cached_property
    def _fate(self) -> nw.Expr:
        """The position, from 1, of the first rule that a row meets, or 0 if the row is used."""
        fate = nw.lit(0)
        for code, rule in reversed(list(enumerate(self.rules, start=1))):
            fate = nw.when(rule.condition).then(nw.lit(code)).otherwise(fate)
        return fate

    @property
    def used(self) -> nw.LazyFrame[Any]:
        """The rows that count, for passes before or after the one that does the accounting."""
        return self.rows.filter(self._fate == 0)

    def tally(self, keys: Mapping[str, nw.Expr], **aggregates: nw.Expr) -> "Tally":
        """Group the used rows, and count all the others in the same scan.

        Keys are computed for excluded rows too, so they must bear missing and infinite values.
        """
        query = self.rows.with_columns(_fate=self._fate, **keys).group_by("_fate", *keys)
        groups = collect(query.agg(rows=nw.len(), **aggregates).head(MOST_GROUPS + 1), self.name)
        if len(groups) > MOST_GROUPS:
            labels = [
                role.name
                for role in self.source.columns
                if role.kind in ("label", "features", "categories")
            ]
            raise InputError(
                f"{self.name} falls into over {MOST_GROUPS:,} groups. Check that no identifier of "
                f"single rows was given as {' or '.join(labels)}."
            )
        fates = groups.pop("_fate").to_numpy()
        counts = np.bincount(fates, groups["rows"], len(self.rules) + 1).astype(int)
        faulty = np.array([False, *(rule.impossible for rule in self.rules)])[fates]
        used = groups[fates == 0] if fates.any() else groups
        return Tally(self, used, groups[faulty], counts.tolist())

    def listing(self) -> pd.DataFrame:
        """The rows that are set aside, with their place, reason and values."""
        reasons = {i: rule.reason for i, rule in enumerate(self.rules, start=1) if rule.impossible}
        rows = self.source.numbered()
        for step in self.steps:
            rows = rows.with_columns(**step)
        rows = rows.with_columns(_fate=self._fate)
        rows = rows.filter(nw.col("_fate").is_in(list(reasons))).sort("_file", "_row")
        found = collect(rows.head(MOST_LISTED), self.name)
        listing = pd.DataFrame(
            {"file": found["_file"], "row": found["_row"], "reason": found["_fate"].map(reasons)}
        )
        for role in self.source.columns:
            for field, column in self.fields(role).items():
                values = self.clock.restore(found[field]) if role.kind == "time" else found[field]
                listing[f"{column} (input)" if column in listing else column] = values
        if self.source.rejected is not None:
            lines = self.source.rejected.order("_file, _line").limit(MOST_LISTED).fetchall()
            malformed = [
                {"file": file, "reason": f"{MALFORMED} on line {line}"} for file, line in lines
            ]
            listing = pd.concat([listing, pd.DataFrame(malformed)], ignore_index=True)
        return listing.astype({"row": "Int64"})


@dataclass(frozen=True, eq=False)
class Tally:
    """Groups in no order, with their keys, aggregates and `rows`: of used and of set-aside rows."""

    table: Table
    groups: pd.DataFrame
    faulty: pd.DataFrame
    rows_by_fate: list[int]

    def account(self) -> Intake:
        """What became of every row. Too many that cannot be true refuse the run."""
        table, (used, *counts) = self.table, self.rows_by_fate
        met = [(rule, rows) for rule, rows in zip(table.rules, counts, strict=True) if rows]
        set_aside = {rule.reason: rows for rule, rows in met if rule.impossible}
        left_out = {rule.reason: rows for rule, rows in met if not rule.impossible}
        if table.source.rejected is not None and (malformed := len(table.source.rejected)):
            set_aside[MALFORMED] = malformed
        listing = table.listing() if set_aside else pd.DataFrame(columns=["file", "row", "reason"])
        intake = Intake(
            table.name, table.roles, used, set_aside, left_out, listing, table.source.notes
        )
        excused = [rule.reason for rule, _ in met if not rule.limited]
        refuse_unsound(intake, excused, [rule.fix for rule, _ in met if rule.fix])
        return intake
