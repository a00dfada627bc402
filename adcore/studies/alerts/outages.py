"""Placements that fall for every ad, while the same ads hold up elsewhere."""

import numpy as np
import pandas as pd

from adcore.studies.alerts.detector import find_episodes
from adcore.studies.alerts.looks import Looks

COUNTS = ["clicks", "expected"]
COLUMNS = {"placement": int, "first_day": int, "last_day": int, "over": bool, "drop": float}
RATE = 0.01
LEAST_DROP = 0.2
LEAST_AGREEING = 2 / 3
EARLY_DAYS = 7


def find_outages(day_cells: Looks, placements: int) -> pd.DataFrame:
    """A row per outage, with the COLUMNS. `drop` is against the same ads' other placements."""
    outages = []
    if placements > 1:
        days = _contrasts(day_cells)
        for spell in _spells(days, placements).itertuples():
            first, last = spell.first_hour // 24, spell.last_hour // 24
            here = days[days["placement"] == spell.ad]
            before, during = here[here["day"] < first], here[here["day"].between(first, last)]
            if (drop := _shared_drop(before, during)) >= LEAST_DROP:
                outages.append((spell.ad, first, last, not np.isnan(spell.recovered), drop))
    return pd.DataFrame(outages, columns=list(COLUMNS)).astype(COLUMNS)


def covered(cells: Looks, outages: pd.DataFrame) -> np.ndarray:
    """Marks the cells of each outage, and of the day either side, which may hold its edge."""
    marked = np.zeros(len(cells), bool)
    for outage in outages.itertuples():
        during = (cells.hour >= 24 * (outage.first_day - 1)) & (
            cells.hour < 24 * (outage.last_day + 2) if outage.over else True
        )
        marked |= during & (cells.placement == outage.placement)
    return marked


def _contrasts(day_cells: Looks) -> pd.DataFrame:
    """Each ad's day on a placement, and the same day elsewhere, weighted as Mantel and Haenszel do.

    An ad's wear and its good and bad days cancel from `here / elsewhere`, and the gap between the
    two varies as a Poisson count of that size would.
    """
    cells = day_cells.take(day_cells.expected > 0)
    columns = {name: getattr(cells, name) for name in ("ad", "placement", *COUNTS)}
    days = pd.DataFrame({"day": cells.hour // 24, **columns}, copy=False)
    ad_day = np.cumsum(cells.starts(cells.hour // 24)) - 1
    whole = {name: np.bincount(ad_day, columns[name])[ad_day] for name in COUNTS}
    share = days["expected"] / whole["expected"]
    here, elsewhere = days["clicks"] * (1 - share), (whole["clicks"] - days["clicks"]) * share
    return days.assign(here=here, elsewhere=elsewhere)[share < 1]


def _spells(days: pd.DataFrame, placements: int) -> pd.DataFrame:
    """Run the detector with each placement in an ad's place, against its own early contrast."""
    pooled = days.groupby(["placement", "day"]).agg(
        here=("here", "sum"), elsewhere=("elsewhere", "sum"), ads=("ad", "size")
    )
    pooled = pooled[(pooled["elsewhere"] > 0) & (pooled["ads"] > 1)].reset_index()
    groups = pooled.groupby("placement")
    early = groups.cumcount() < np.clip(groups["day"].transform("size") // 4, 1, EARLY_DAYS)
    start = pooled[early].groupby("placement").mean().reindex(range(placements))
    scale = (start["here"] / start["elsewhere"]).fillna(1).clip(lower=1e-6) * (1 - LEAST_DROP / 2)
    # No ad is expected to move in step on all placements, and few ads average out little of that.
    variance = 0.05**2 + 2 * 0.25**2 / start["ads"].fillna(1)
    place, hour = pooled["placement"].to_numpy(np.int32), 24 * pooled["day"].to_numpy(np.int32)
    here, elsewhere = pooled["here"].to_numpy(float), pooled["elsewhere"].to_numpy(float)
    series = Looks(place, hour, place, hour.astype(float), elsewhere, here, elsewhere)
    return find_episodes(series, scale.to_numpy(), variance.to_numpy(), 0.3, RATE)


def _shared_drop(before: pd.DataFrame, during: pd.DataFrame) -> float:
    """The drop, or 0 if only a few ads had it or it is just that another placement rose."""
    then, now = before.sum(), during.sum()
    if min(then["here"], then["elsewhere"], now["elsewhere"]) <= 0:
        return 0.0
    usual = then["here"] / then["elsewhere"]
    drop = 1 - now["here"] / now["elsewhere"] / usual
    own_drop = 1 - (now["clicks"] / now["expected"]) / (then["clicks"] / then["expected"])
    by_ad = during.groupby("ad")[["here", "elsewhere"]].sum()
    by_ad = by_ad[by_ad["elsewhere"] > 0]
    agreeing = (by_ad["here"] < usual * (1 - drop / 3) * by_ad["elsewhere"]).mean()
    return float(drop) if own_drop > drop / 2 and agreeing >= LEAST_AGREEING else 0.0
