"""A log of clicks and their conversions, as it stood at `as_of`. All times are in seconds."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import narwhals as nw
import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from adcore.durations import DAY
from adcore.errors import InputError, suggest
from adcore.parameters import Duration, seconds, spelt_mapping
from adcore.studies.conversions.strays import Span, find_span
from adcore.tables import Role, Table, collect, distinct

CLICKED_AT = Role(
    "clicked_at",
    "time",
    "when the click happened",
    aliases=(
        *("click_time", "click_timestamp", "click_date", "click_ts", "click_day"),
        *("timestamp", "time", "date", "day", "segments.date"),
    ),
)
CONVERTED_AT = Role(
    "converted_at",
    "time",
    "when it converted; empty or -1 if it has not",
    aliases=("conversion_time", "conversion_timestamp", "conversion_date", "conversion_ts"),
    gaps=True,
)
TYPE = Role(
    "type",
    "label",
    "the kind of conversion, such as cart or purchase",
    required=False,
    aliases=("conversion_type", "conversion_action", "segments.conversion_action_name"),
    gaps=True,
)

DEFAULT_WINDOW = "30d"
LONGEST_WINDOW = 1100 * DAY
OTHER_TYPES = "default"


Window = Annotated[
    Duration | dict[str, Duration],
    BeforeValidator(lambda value: spelt_mapping(value, "{cart: 1d, default: 30d}")),
]


@dataclass(frozen=True)
class Windows:
    """How long after its click a conversion still counts."""

    default: float
    by_type: dict[str, float]

    @classmethod
    def given(cls, window: str | dict[str, str], padding: float = 0.0) -> "Windows":
        given = {OTHER_TYPES: DEFAULT_WINDOW} | (
            window if isinstance(window, dict) else {OTHER_TYPES: window}
        )
        if max(map(seconds, given.values())) > LONGEST_WINDOW:
            raise InputError(f"window can be at most {LONGEST_WINDOW / DAY:,.0f} days.")
        lengths = {name: seconds(length) + padding for name, length in given.items()}
        return cls(lengths.pop(OTHER_TYPES), lengths)

    @property
    def lengths(self) -> list[float]:
        return sorted({self.default, *self.by_type.values()})

    def of(self, types: pd.Index) -> np.ndarray:
        return np.array([self.by_type.get(str(name), self.default) for name in types])

    @property
    def expr(self) -> nw.Expr:
        """Each row's window."""
        window = nw.lit(self.default, nw.Float64)
        for name, length in self.by_type.items():
            is_type = nw.col("type").cast(nw.String) == name
            window = nw.when(is_type).then(nw.lit(length, nw.Float64)).otherwise(window)
        return window


def resolve_windows(table: Table, window: str | dict[str, str], padding: float = 0.0) -> Windows:
    windows = Windows.given(window, padding)
    if not windows.by_type:
        return windows
    if "type" not in table.roles:
        raise InputError(
            f"window is given by type, but {table.name} has no column for type. Name it with "
            "type=COLUMN, or give one window such as 30d."
        )
    types = distinct(table.rows.select(nw.col("type").cast(nw.String)), "type").drop_nulls()
    known = sorted(collect(types, table.name)["type"])
    for name in windows.by_type:
        if name not in known:
            raise InputError(
                f"window names the type {name!r}, which {table.name} does not have. "
                + suggest(name, known, "types")
            )
    return windows


def start_of_day(time: nw.Expr) -> nw.Expr:
    return (time / DAY).floor() * DAY


@dataclass(frozen=True, eq=False)
class Clicks:
    """The rows of `whole` that can be true, and expressions for what is known of them at `as_of`.

    When conversions have dates and no times, a click counts from its midnight, a conversion falls
    at noon, and the windows are a day longer, so that 30d admits a difference of 30 dates.
    """

    whole: Table
    as_of: float
    first_click: float
    last_click: float
    windows: Windows
    click_dates: bool
    conversion_dates: bool
    span: Span = field(default_factory=Span)

    @property
    def table(self) -> Table:
        """The clicks before `as_of`. Learn from these alone, and only through `seen`."""
        later = self.age <= 0
        if np.isfinite(self.span.end):
            later = later & (nw.col("clicked_at") < self.span.end)  # Strays keep their own reason.
        return self.whole.leave_out("a click at or after as_of", later)

    @property
    def clicked(self) -> nw.Expr:
        return start_of_day(nw.col("clicked_at")) if self.conversion_dates else nw.col("clicked_at")

    @property
    def converted(self) -> nw.Expr:
        """Null for a click that never converts in the file. It may lie after `as_of`."""
        time = nw.col("converted_at")
        return start_of_day(time) + DAY / 2 if self.conversion_dates else time

    @property
    def age(self) -> nw.Expr:
        return self.as_of - self.clicked

    @property
    def delay(self) -> nw.Expr:
        return self.converted - self.clicked

    @property
    def counts(self) -> nw.Expr:
        """Whether the click converts within its window, before `as_of` or after."""
        return (self.delay <= self.windows.expr).fill_null(False)

    @property
    def seen(self) -> nw.Expr:
        """Whether it has converted within its window by `as_of`."""
        return self.counts & (self.converted <= self.as_of).fill_null(False)


def read(table: Table, as_of: Any, window: str | dict[str, str]) -> Clicks:
    """Resolve `as_of` and `window` in one scan. Unset, `as_of` is just after the last time.

    Stray dates, far from all the others, are set aside first.
    """
    clicked, converted = nw.col("clicked_at"), nw.col("converted_at")
    given = np.inf if as_of is None else table.clock.parse(as_of, "as_of")
    known = (converted >= start_of_day(clicked)).fill_null(True)
    known = known if as_of is None else known & (clicked < given)
    rows = table.used.with_columns(
        _click=nw.when(known).then(clicked),
        _won=nw.when(known if as_of is None else known & (converted <= given)).then(converted),
    )
    click, won = nw.col("_click"), nw.col("_won")
    rows = rows.with_columns(
        _click_day=(click / DAY).floor(),
        _won_day=(won / DAY).floor(),
        _click_time=click - start_of_day(click),
        _won_time=won - start_of_day(won),
    )
    query = rows.group_by("_click_day", "_won_day").agg(
        rows=nw.len(),
        earliest=clicked.min(),
        first=click.min(),
        last=click.max(),
        last_conversion=won.max(),
        click_time=nw.col("_click_time").max(),
        conversion_time=nw.col("_won_time").max(),
    )
    days = collect(query, table.name).astype(float)
    days = days.rename(columns={"_click_day": "click", "_won_day": "won"})
    span = find_span(days, Windows.given(window).lengths[-1], find_end=as_of is None)
    days = days[span.holds(days)]
    found = dict(days.max()) | dict(days[["earliest", "first"]].min())
    click_dates, conversion_dates = (bool(found[f"{x}_time"] == 0) for x in ("click", "conversion"))

    whole = span.set_aside(table).set_aside(
        "a conversion before its click",
        converted < (start_of_day(clicked) if conversion_dates else clicked),
        "Check that both times are in the same time zone, and that a click with no conversion has "
        "an empty converted_at or -1.",
    )
    if given <= found["earliest"]:
        raise before_first_click(table, given, found["earliest"])
    if pd.isna(found["first"]) or pd.isna(found["last_conversion"]):
        whole.tally({}).account()  # Unusable rows are the likelier cause, and it names them.
        raise no_conversions(table, None if as_of is None else given)

    if as_of is not None:
        moment = np.floor(given / DAY) * DAY if conversion_dates else given
    elif conversion_dates or (click_dates and found["last"] >= found["last_conversion"]):
        moment = (max(found["last"], found["last_conversion"]) // DAY + 1) * DAY
    else:
        moment = max(found["last"] + 1e-3, found["last_conversion"])
    if moment <= found["first"]:
        raise before_first_click(table, moment, found["first"])
    windows = resolve_windows(table, window, DAY * conversion_dates)
    first, last = float(found["first"]), float(found["last"])
    return Clicks(whole, float(moment), first, last, windows, click_dates, conversion_dates, span)


def before_first_click(table: Table, as_of: float, first_click: float) -> InputError:
    return InputError(
        f"as_of is {table.clock.label(as_of)}, before the first click of {table.name}, which is "
        f"at {table.clock.label(first_click)}. Give a later as_of, or leave it unset."
    )


def no_conversions(table: Table, as_of: float | None = None) -> InputError:
    """For callers to raise too, when every conversion turns out to lie outside its window."""
    column = table.roles.get("converted_at") or table.roles.get("conversions")
    by = "" if as_of is None else f" by {table.clock.label(as_of)}"
    return InputError(
        f"{table.name} has no conversions within the window{by}, so there is no delay to learn. "
        f"Check that the column {column!r} holds them, or give a longer window or a later as_of."
    )
