"""The even grid of periods that times are grouped into."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import narwhals as nw
import numpy as np
import pandas as pd
from pydantic import Field

from adcore.durations import DAY, HOUR
from adcore.errors import InputError
from adcore.parameters import Duration, seconds
from adcore.tables import Table, collect, distinct
from adcore.tables.clock import Clock

Period = Annotated[
    Annotated[int | float, Field(gt=0)] | Literal["hour", "day", "week", "month"] | Duration | None,
    Field(union_mode="left_to_right"),
]
NAMES = {"hour": HOUR, "day": DAY, "week": 7 * DAY}
MOST_PERIODS = 200_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Period i starts at `origin + i * step`. If `monthly`, it starts i months after `origin`.

    `stamps` are the times of daily or coarser rows, which a change of the clocks moves by an hour.
    """

    clock: Clock
    origin: float
    step: float
    monthly: bool = False
    stamps: np.ndarray | None = None

    @property
    def key(self) -> nw.Expr:
        """Whole steps from the origin. The margin keeps 0.3 / 0.1 from falling short of 3."""
        return ((nw.col("time") - self.origin) / self.step + 1e-9).floor()

    def index(self, keys: np.ndarray) -> np.ndarray:
        if not self.monthly:
            return keys
        moments = self.clock.moments(np.append(self.origin + keys * self.step, self.origin))
        months = np.asarray(12 * moments.year + moments.month)
        return months[:-1] - months[-1]

    def starts(self, count: int) -> np.ndarray:
        even = self._even_starts(count)
        if self.stamps is None:
            return even
        places = self.index((self.stamps - self.origin) // self.step).astype(int)
        latest = np.searchsorted(places, np.arange(count), "right") - 1
        return even + self.stamps[latest] - even[places[latest]]

    def _even_starts(self, count: int) -> np.ndarray:
        if not self.monthly:
            return np.round(self.origin + self.step * np.arange(count), 9)
        first = self.clock.moments(self.origin)[0]
        if first.is_month_end and first.day > 1:
            days = pd.date_range(first, periods=count, freq="ME")
        else:
            days = pd.DatetimeIndex([first + pd.DateOffset(months=i) for i in range(count)])
        return days.as_unit("s").asi8.astype(float)

    @property
    def noun(self) -> str:
        named = {length: name for name, length in NAMES.items() if self.clock.is_calendar}
        return "month" if self.monthly else named.get(self.step, "period")

    def cycle(self, periods: int) -> int:
        """The periods in a week of days, or in a day of hours, once two have been seen."""
        length = 7 if self.step == DAY else DAY / self.step
        regular = self.clock.is_calendar and not self.monthly and length % 1 == 0
        return int(length) if regular and 3 <= length <= periods / 2 else 0


def choose_grid(table: Table, period: float | str | None) -> Grid:
    """Unless a period is given, rows that are evenly spaced keep their spacing."""
    time, clock = nw.col("time"), table.clock
    earliest = distinct(table.used, "time").sort("time").head(MOST_PERIODS + 1)
    times = collect(earliest, table.name)["time"].to_numpy()
    if not len(times):
        return Grid(clock, 0.0, 1.0)
    first, last = float(times[0]), float(times[-1])
    if len(times) > MOST_PERIODS:
        last = collect(table.used.select(time.max()), table.name)["time"].item()
    if period is not None:
        grid = _given(clock, first, period)
    else:
        grid = _of_dates(clock, times, last) if clock.is_calendar else _of_numbers(clock, times)
    if (last - grid.origin) / grid.step >= MOST_PERIODS:
        raise InputError(
            f"The times run from {clock.label(first)} to {clock.label(last)}, which is over "
            f"{MOST_PERIODS:,} periods. Correct any stray time, or set a longer period."
        )
    return grid


def _given(clock: Clock, first: float, period: float | str) -> Grid:
    if clock.is_calendar and not isinstance(period, str):
        raise InputError(f"The times are dates, so period needs a unit, such as {period:g}d.")
    if not clock.is_calendar and isinstance(period, str):
        raise InputError(
            f"The times are plain numbers, so period must be one too, not {period!r}. For a day "
            "of times in seconds, give 86400."
        )
    if not isinstance(period, str):
        return Grid(clock, first, float(period))
    if period == "month":
        return Grid(
            clock, clock.moments(first)[0].normalize().replace(day=1).timestamp(), DAY, True
        )
    step = NAMES.get(period) or seconds(period)
    if clock.form == "digits" and step % DAY:
        raise InputError(f"The times are whole days, so period cannot be {period!r}. Give 1d.")
    return Grid(clock, first - first % DAY % step, step)


def _of_dates(clock: Clock, times: np.ndarray, last: float) -> Grid:
    first, gaps = float(times[0]), np.diff(times)
    days = np.rint(gaps / DAY)
    slips = times - first - DAY * np.append(0, days.cumsum())
    if len(gaps) and days.min() >= 1 and np.ptp(slips) <= HOUR and not (slips % HOUR).any():
        step = DAY * float(np.gcd.reduce(days.astype(int)))
        grid = Grid(clock, first + slips.min(), step, stamps=times)
        moments = clock.moments(times)
        if days.min() >= 28 and (moments.day.nunique() == 1 or moments.is_month_end.all()):
            return replace(grid, step=DAY, monthly=True)
        return grid
    if len(gaps) and (gaps % HOUR == 0).all():
        return Grid(clock, first, float(np.gcd.reduce(gaps.astype(int))))
    return _given(clock, first, "hour" if 0 < last - first < 3 * DAY else "day")


def _of_numbers(clock: Clock, times: np.ndarray) -> Grid:
    first, gaps = float(times[0]), np.diff(times)
    if not len(gaps):
        return Grid(clock, first, 1.0)
    years, parts = np.divmod(times, 100)
    if 1990 <= years[0] < years[-1] < 2100 and np.isin(parts, range(54)).all():
        turn = np.flatnonzero(np.diff(years))[0]
        raise InputError(
            f"The times look like a year with its week or month, so {times[turn]:.0f} to "
            f"{times[turn + 1]:.0f} would count as {gaps[turn]:,.0f} periods. Give dates, or "
            "number the periods 1, 2, 3. If they are plain numbers, set period."
        )
    if (gaps % 1 == 0).all() and gaps.max() < 2**53:
        return Grid(clock, first, float(np.gcd.reduce(gaps.astype(int))))
    step = float(f"{gaps.min():.9g}")
    if not np.allclose(gaps / step, np.rint(gaps / step), rtol=0, atol=1e-9):
        raise InputError("The times are not evenly spaced. Set period to the length of one.")
    return Grid(clock, first, step)
