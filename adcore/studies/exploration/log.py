"""The user's rows, reduced to counts per ad and period."""

from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import pandas as pd

from adcore.durations import DAY, HOUR
from adcore.tables import Intake, Role, Table, Tally, ads

MOST_NUMBERED_PERIODS = 5000

EXPLORED = Role(
    "explored",
    "number",
    "1 for a row served to explore, or how many of its impressions were",
    required=False,
    gaps=True,
    aliases=("explore", "exploration", "is_explored", "is_explore", "is_exploration"),
)
BID = Role(
    "bid",
    "number",
    "what a click on the ad is worth",
    required=False,
    aliases=("cpc bid", "max cpc", "bid price", "bid amount", "入札単価", "입찰가"),
)
ROLES = (
    ads.AD,
    ads.CLICKS,
    replace(ads.IMPRESSIONS, required=False),
    replace(ads.TIME, required=False, gaps=True),
    EXPLORED,
    BID,
)


@dataclass(frozen=True, eq=False)
class Log:
    """`cells` are in order of period and ad, with their `ad` a position in `names`.

    `age` counts periods back from the last. `explored` is the impressions that are audited.
    """

    names: pd.Series
    cells: pd.DataFrame
    times: pd.Series
    """The start of each period, in the form that the user gave."""
    period_seconds: float | None
    """None if the log has no times, or only numbers them."""
    intake: Intake
    dated_totals: bool
    """Whether the times were ignored, because they only date each ad's totals."""

    @property
    def has_history(self) -> bool:
        return len(self.times) > 1

    @property
    def period_name(self) -> str:
        known = {HOUR: "hour", DAY: "day", 7 * DAY: "week"}
        return known.get(round(self.period_seconds or 0), "period")

    def periods(self, seconds: float) -> float:
        """A duration in periods. A period with no stated length is taken for a day."""
        return seconds / (self.period_seconds or DAY)

    def total(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """Add up a value of the cells for each ad."""
        return np.bincount(self.cells["ad"], values, len(self.names))


def read(table: Table) -> Log:
    table, roles = _sound(ads.counted(table)), table.roles
    impressions = nw.col("impressions")
    sums = {"shown": impressions.sum(), "clicked": nw.col("clicks").sum()}
    if "explored" in roles:
        explored = nw.col("explored").fill_null(0)
        sums |= {"flagged": (explored * impressions).sum(), "counted": explored.sum()}
        sums["largest"] = explored.max()
    if "bid" in roles:
        sums |= {"offered": (nw.col("bid") * impressions).sum(), "listed": nw.col("bid").mean()}
    tally, width = _by_period(table, sums)
    intake, groups = tally.account(), tally.groups

    codes, names = pd.factorize(groups["name"], sort=True)
    period = groups["period"] if width else pd.Series(0.0, groups.index)
    groups = groups.assign(ad=codes, period=period.fillna(period.max()).fillna(0))
    # An undated listing may repeat a cell of the last period.
    groups = groups.sort_values(["period", "ad", "shown"]).drop_duplicates(
        ["period", "ad"], keep="last", ignore_index=True
    )
    # One period for each ad is no history: it is the day of its launch, or of its last edit.
    dated_totals = "impressions" in roles and len(groups) == len(names)
    if dated_totals := dated_totals and groups["period"].nunique() > 1:
        groups, width = groups.assign(period=0.0).sort_values("ad", ignore_index=True), None
    starts, step = np.unique(groups["period"], return_inverse=True)
    spacing = float(np.median(np.diff(starts))) if len(starts) > 1 else 1.0
    cells = pd.DataFrame(
        {
            "ad": groups["ad"],
            "step": step,
            "age": (starts[-1] - groups["period"]) / spacing,
            "impressions": groups["shown"].astype(float),
            "clicks": groups["clicked"].astype(float),
            "explored": _explored(groups).astype(float),
            "bid": _bids(groups),
        }
    )
    times = pd.Series(table.clock.restore(starts * width) if width else [0])
    seconds = spacing * width if width and width >= HOUR else None
    return Log(pd.Series(names), cells, times, seconds, intake, dated_totals)


def _sound(table: Table) -> Table:
    impressions = nw.col("impressions")
    if "time" in table.roles:
        # An ad that has not run yet has no date to give.
        table = table.set_aside("missing time", nw.col("time").is_null() & (impressions > 0))
    if "explored" in table.roles:
        explored = nw.col("explored")
        table = table.set_aside("missing explored", explored.is_null() & (impressions > 0))
        explored = explored.fill_null(0)
        impossible = (explored < 0) | ((explored > 1) & (explored > impressions))
        fix = "Give explored as 0 or 1, or as a count of the row's impressions."
        table = table.set_aside("explored is negative or above impressions", impossible, fix)
    if "bid" in table.roles:
        table = table.set_aside("negative bid", nw.col("bid") < 0)
    return table


def _by_period(table: Table, sums: dict[str, nw.Expr]) -> tuple[Tally, float | None]:
    """The sums by ad and period, and the period's width. Only a finer one than days scans twice."""
    ad, time = nw.col("ad"), nw.col("time")
    if "time" not in table.roles:
        return table.tally({"name": ad}, **sums), None
    ends = {"start": time.min(), "end": time.max()}
    daily = table.tally({"name": ad, "period": time // DAY}, **sums, **ends)
    width = _period_width(table, daily.groups["end"].max() - daily.groups["start"].min())
    if width in (DAY, None):
        return daily, width
    return table.tally({"name": ad, "period": time // width}, **sums), width


def _period_width(table: Table, span: float) -> float | None:
    """Days, or hours in a short log. Plain numbers are periods, or seconds if they run far."""
    if pd.isna(span):
        return None
    if not table.clock.is_calendar and span <= MOST_NUMBERED_PERIODS:
        return 1.0
    return HOUR if 0 < span < 2 * DAY else DAY


def _explored(groups: pd.DataFrame) -> pd.Series:
    if "largest" not in groups:
        return groups["shown"]
    counts = groups["counted" if groups["largest"].max() > 1 else "flagged"]
    return counts.clip(upper=groups["shown"])


def _bids(groups: pd.DataFrame) -> np.ndarray:
    if "offered" not in groups:
        return np.ones(len(groups))
    bids = (groups["offered"] / groups["shown"]).where(groups["shown"] > 0, groups["listed"])
    # The last digits of a sum depend on row order, and would break ties between equal bids.
    fraction, exponent = np.frexp(bids.to_numpy(float))
    return np.ldexp(fraction.round(10), exponent)
