"""From a source's columns to typed columns named after their roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import duckdb
import narwhals as nw

from adcore.tables import numbers, times
from adcore.tables.clock import Clock
from adcore.tables.engine import literal
from adcore.tables.filters import Condition, conditions
from adcore.tables.origin import Column, Origin
from adcore.tables.roles import Request, Role
from adcore.tables.sieve import Sieve
from adcore.tables.spelling import name_of, spelling

# Rows that are no data for any question are numbered in `_filler`: a position here, from 1.
FILLERS = ("empty row", "total row", "repeated header", "footnote", "outside the filter")
TOTAL, FILTERED = FILLERS.index("total row") + 1, len(FILLERS)
_NUMERIC = ("number", "count", "numbers", "features")


@dataclass(frozen=True)
class Source:
    """Typed rows, and what is needed to account for every row of the original."""

    name: str
    rows: nw.LazyFrame[Any]
    # The same rows with `_file` and `_row`. Numbering is slow, so only the listing uses it.
    numbered: Callable[[], nw.LazyFrame[Any]]
    columns: dict[Role, list[str]]
    clock: Clock = field(default_factory=Clock)
    # Lines that could not be split into the header's fields: `_file` and `_line`.
    rejected: duckdb.DuckDBPyRelation | None = None
    notes: tuple[str, ...] = ()


def field_names(role: Role, columns: int) -> list[str]:
    """What a role's columns are called in the table."""
    return [f"{role.name}_{i}" for i in range(columns)] if role.is_list else [role.name]


class Typing:
    """The SQL that reads each role of an origin, and that applies `where` to it."""

    def __init__(self, origin: Origin, request: Request, places: dict[Role, list[int]]) -> None:
        self.origin, self.reading = origin, request.reading
        self.matched = {
            role: [origin.columns[i] for i in at]
            for role, at in places.items()
            if request.only in (None, role)
        }
        self.names = {role: [c.name for c in columns] for role, columns in self.matched.items()}
        self._samples = {
            column: origin.sample(column)
            for role, columns in self.matched.items()
            for column in columns
            if column.is_text and role.kind in _NUMERIC
        }
        self.decimal = self.reading.get("decimal") or self._decimal_mark()

        where = conditions(self.reading.get("where"))
        self.exists = self._narrow([one for one in where if one.operator == "is"])
        self.kept = self._narrow([one for one in where if one.operator != "is"])

        self.fields: dict[str, str] = {}
        clocks = {}
        for role, columns in self.matched.items():
            if role.kind == "time":
                columns = columns if columns[1:] else [self._without_placeholder(columns[0])]
                parsed = times.parse(columns, role.gaps, self.origin, self.reading, self.decimal)
                self.fields[role.name], clocks[columns[0].name] = parsed
            else:
                names = field_names(role, len(columns))
                self.fields.update(zip(names, self._read(role, columns), strict=True))
        self.clock = times.shared_clock(clocks, origin.name)
        self.has_times = any(clocks.values())

    def selection(self, total_row: str = "") -> str:
        """The fields of a source with types, and the mark of its total rows and filtered rows."""
        tests = {TOTAL: total_row, FILTERED: self.kept and f"({self.kept}) is not true"}
        cases = " ".join(f"when {test} then {code}" for code, test in tests.items() if test)
        if not cases:
            return select_list(self.fields)
        filler = f"case {cases} else 0 end"
        fields = {name: f"if({filler} = 0, {sql}, null)" for name, sql in self.fields.items()}
        return select_list(fields | {"_filler": filler})

    def _narrow(self, where: list[Condition]) -> str:
        """SQL for the conditions, which from now on also bound the origin's scope."""
        kinds: dict[Column, str] = {c: r.kind for r, found in self.matched.items() for c in found}
        tests = list(map(Sieve(self.origin, self.reading, self.decimal, kinds).test, where))
        self.origin = replace(self.origin, scope=" and ".join([self.origin.scope, *tests]))
        return " and ".join(tests)

    def _decimal_mark(self) -> str:
        origin = self.origin
        counts = {
            c.name for r, columns in self.matched.items() if r.kind == "count" for c in columns
        }
        samples = {column.name: sample for column, sample in self._samples.items()}
        if not any("." in text or "," in text for texts in samples.values() for text in texts):
            samples |= self._marked_further_down()
        others = (origin.sample(c) for c in origin.columns if origin.separator)
        return numbers.decimal_mark(samples, counts, others, origin.separator, origin.name)

    def _marked_further_down(self) -> dict[str, list[str]]:
        """Semicolons suggest decimal commas, so such a file is searched to its end. Tabs may."""
        origin = self.origin
        if origin.separator == "\t" and origin.early:
            origin = replace(origin, rows=origin.early, early=None)
        elif origin.separator != ";":
            return {}
        return {
            column.name: origin.first(column.sql, f"regexp_matches({column.sql}, '[.,]')")
            for column in self._samples
        }

    def _read(self, role: Role, columns: list[Column]) -> list[str]:
        if role.kind == "part":
            return [name_of(columns[0].text)]
        if role.kind == "text":
            return [f"nullif({columns[0].text}, '')"]
        if role.kind == "label":
            return [self._label(columns[0]) if len(columns) == 1 else self._joined(columns)]
        if role.kind == "categories":
            return list(map(self._category, columns))
        return list(map(self._feature if role.kind == "features" else self._number, columns))

    def _number(self, column: Column) -> str:
        return numbers.read(self._without_placeholder(column), self.decimal, self.origin.name)

    def _without_placeholder(self, column: Column) -> Column:
        """Where most rows say NA, or the like, this spares them every attempt to read it."""
        sample = self.origin.sample(column) if self.origin.separator else []
        words = set(numbers.MISSING) - {"", "nan"}  # these two are read at no cost
        word = next((text for text in dict.fromkeys(sample) if text.lower() in words), None)
        return replace(column, sql=f"nullif({column.sql}, {literal(word)})") if word else column

    def _feature(self, column: Column) -> str:
        if column.is_number or numbers.mostly_numbers(self._samples.get(column, []), self.decimal):
            return self._number(column)
        return self._category(column)

    def _category(self, column: Column) -> str:
        return f"nullif({self._label(column)}::varchar, '')"

    def _label(self, column: Column) -> str:
        if self.origin.separator:
            return spelling(column.sql)
        if column.is_float:
            return f"nullif({column.sql}, 'nan')"
        return column.sql if column.is_number else column.text

    def _joined(self, columns: Sequence[Column]) -> str:
        """One text for several columns. Slashes are doubled, so no two combinations share one."""
        texts = map(self._category, columns)
        return " || ' / ' || ".join(f"replace({text}, '/', '//')" for text in texts)


def select_list(fields: dict[str, str]) -> str:
    return ", ".join(f'{sql} as "{name}"' for name, sql in fields.items())


def shifted(rows: Any, source: dict[Role, list[str]], clock: Clock) -> nw.LazyFrame[Any]:
    """The rows for Narwhals, with their times moved to local time."""
    frame = nw.from_native(rows)
    moved = [nw.col(role.name) + clock.shift for role in source if role.kind == "time"]
    return frame.with_columns(moved) if clock.shift and moved else frame
