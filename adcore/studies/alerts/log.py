"""From a table of impressions or totals to counts by ad, hour and placement."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import narwhals as nw
import numpy as np
import pandas as pd

from adcore import tables
from adcore.durations import DAY, HOUR, MINUTE
from adcore.errors import InputError
from adcore.studies.alerts.looks import Looks
from adcore.tables import ads
from adcore.threads import in_threads

ROLES = (ads.TIME, ads.AD, ads.CLICKS, ads.IMPRESSIONS, ads.PLACEMENT)
TimeUnit = Literal["second", "minute", "hour", "day", "week"]
SECONDS: dict[TimeUnit, float] = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": 1,
}
UNKNOWN, EVERYWHERE = "(unknown)", "all"
MOST_CELLS = 30_000_000
MOST_YEARS = 200


@dataclass(frozen=True, eq=False)
class Log:
    """`cells` has an entry per ad, hour and placement with impressions, and no expected clicks yet.

    Hour 0 begins at `origin` on the table's clock, and lasts `hour_length` there. `time_unit` is
    None for dates and times.
    """

    cells: Looks
    ads: pd.Index
    placements: pd.Index
    clock: tables.Clock
    origin: float
    hour_length: float
    time_unit: TimeUnit | None
    intake: tables.Intake

    @property
    def has_placements(self) -> bool:
        return "placement" in self.intake.roles

    @cached_property
    def day_cells(self) -> Looks:
        """An entry per ad, day and placement: all that most questions need."""
        return self.cells.merged(24, apart=True)

    @property
    def days(self) -> int:
        return int(self.day_cells.hour.max()) // 24 + 1

    def start_of(self, day: np.ndarray) -> np.ndarray:
        return self.origin + 24 * self.hour_length * day


def read(table: tables.Table, time_unit: TimeUnit | None) -> Log:
    time, impressions = nw.col("time"), nw.col("impressions")
    has_totals, table = "impressions" in table.roles, ads.counted(table)
    tally = table.tally({}, first=time.min(), last=time.max(), most=impressions.max())
    intake = tally.account()
    first, last = float(tally.groups["first"].min()), float(tally.groups["last"].max())
    if not tally.groups["most"].max() > 0:
        raise InputError(f"{table.name} has no impressions. Check which column holds them.")

    unit = None if table.clock.is_calendar else time_unit or _guess_unit(table, last - first)
    hour_length = HOUR / SECONDS[unit or "second"]
    # Numbered hours that start at 1 have their first midnight after 24, not before it.
    origin = 1.0 if unit and first == 1 else first - first % (24 * hour_length)
    if (last - origin) / hour_length > MOST_YEARS * 8766:
        raise InputError(
            f"The times in {table.name} span over {MOST_YEARS} years, from "
            f"{table.clock.label(first)} to {table.clock.label(last)}. Correct the stray ones"
            + (", or set time_unit." if unit else ".")
        )

    keys = [role for role in ("ad", "placement") if role in table.roles]
    rows = table.rows if intake.rows_used == intake.rows_read else table.used
    rows = rows.select(*keys, "time", "impressions", "clicks")
    rows = rows.with_columns(hour=((time - origin) / hour_length + 1e-9).floor().cast(nw.Int32))
    # Totals hardly shrink, and are merged sooner below than by the engine.
    if not has_totals or intake.rows_used > MOST_CELLS / 3:
        sums = nw.col("impressions", "clicks").sum()
        rows = rows.group_by(*keys, "hour").agg(time.max(), sums).head(MOST_CELLS + 1)
    found = tables.collect(rows, table.name)
    if len(found) > MOST_CELLS:
        raise InputError(
            f"{table.name} has over {MOST_CELLS:,} combinations of ad, hour and placement. Give "
            "daily totals, or fewer ads or days at a time."
        )
    return Log(*_cells(found), table.clock, origin, hour_length, unit, intake)


def _guess_unit(table: tables.Table, span: float) -> TimeUnit:
    name = str(table.roles["time"]).casefold()
    named = [unit for unit in SECONDS if unit in name]
    return named[0] if named else "day" if span <= 120 else "hour" if span <= 20_000 else "second"


def _cells(rows: pd.DataFrame) -> tuple[Looks, pd.Index, pd.Index]:
    served = rows["impressions"].to_numpy() > 0
    used = rows if served.all() else rows[served]
    if "placement" in rows:
        (ad, names), placed = in_threads(_coded, (rows["ad"], used["placement"]))
        placement, places = _with_unknown(*placed)
    else:
        ad, names = _coded(rows["ad"])
        placement, places = np.zeros(len(used), np.int32), pd.Index([EVERYWHERE])
    ad, hour = ad if used is rows else ad[served], used["hour"].to_numpy(np.int32)
    columns = [ad, hour, placement]
    columns += [used[name].to_numpy(float) for name in ("time", "impressions", "clicks")]
    if not (distinct := _ascending(ad, hour, placement)):
        key = (ad.astype(np.int64) * (int(hour.max()) + 1) + hour) * len(places) + placement
        order = np.argsort(key)
        columns = in_threads(lambda column: column[order], columns)
        distinct = _ascending(*columns[:3])
    ad, hour, placement, time, impressions, clicks = columns
    cells = Looks(ad, hour, placement, time, impressions, clicks, np.zeros(len(used)))
    return cells if distinct else cells.merged(1, apart=True), names, places


def _coded(labels: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the sorted names, or -1 where it has none."""
    codes, found = pd.factorize(labels)
    ranks, names = pd.factorize(found, sort=True)
    return np.append(ranks, -1).astype(np.int32)[codes], names


def _ascending(*keys: np.ndarray) -> bool:
    """Whether the rows are sorted by the keys, with no two alike."""
    rises = np.zeros(len(keys[0]) - 1, bool)
    for key in reversed(keys):
        rises &= key[1:] == key[:-1]
        rises |= key[1:] > key[:-1]
    return bool(rises.all())


def _with_unknown(codes: np.ndarray, names: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Impressions with no placement still count, as a placement of their own."""
    if (codes < 0).any():
        if pd.api.types.is_float_dtype(names) and (names % 1 == 0).all():
            names = names.astype(int)  # the gaps had turned whole numbers into floats
        names = names if UNKNOWN in names else names.astype(object).insert(len(names), UNKNOWN)
        codes[codes < 0] = names.get_loc(UNKNOWN)
    return codes, names
