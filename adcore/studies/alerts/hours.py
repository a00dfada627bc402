"""What happens within a day: the rhythm of its hours, and their noise beyond chance."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtr

from adcore.studies.alerts.looks import Looks

MOST_ADS = 300
BLOCK_HOURS = 6  # long enough to hold noise that lasts a few hours
LEAST_CLICKS = 16  # in a day whose blocks are compared
LARGEST_VARIANCE = 10.0


@dataclass(frozen=True, eq=False)
class Hours:
    """A factor for each hour of the day, if there is a rhythm, and an hour's relative variance.

    `turn` is the hour at which one day's noise gives way to the next's: not midnight, if the log
    keeps another zone's time.
    """

    rhythm: np.ndarray | None
    variance: float
    turn: int

    def steady(self, looks: Looks, ads: int) -> Looks:
        """Counts that vary within a day as Poisson counts do. Each ad keeps its mean floor."""
        if self.rhythm is not None:
            shaped = looks.expected * self.rhythm[looks.hour % 24]
            plain, total = looks.total(looks.expected, ads), looks.total(shaped, ads)
            looks = replace(looks, expected=shaped * (plain / total.clip(1e-300))[looks.ad])
        if not self.variance:
            return looks
        level = looks.total(looks.clicks, ads) / looks.total(looks.expected, ads).clip(1e-300)
        weight = 1 / (1 + (self.variance * level)[looks.ad] * looks.expected)
        return replace(looks, clicks=weight * looks.clicks, expected=weight * looks.expected)


def fit_hours(looks: Looks, ads: int) -> Hours:
    chosen = np.argsort(-looks.total(looks.expected, ads), kind="stable")[:MOST_ADS]
    looks = looks.take(looks.of_ads(chosen))
    rhythm = _rhythm(_against_own_day(looks))
    looks = Hours(rhythm, 0.0, 0).steady(looks, ads)
    turn = _turn(looks)
    looks = replace(looks, hour=looks.hour - turn)
    return Hours(rhythm, _variance(_against_own_day(looks)), turn)


def _against_own_day(looks: Looks) -> pd.DataFrame:
    """Each hour beside its share of the clicks of its ad's day, where that day has other hours."""
    ad_day = np.cumsum(looks.starts(looks.hour // 24)) - 1
    clicks, expected = np.bincount(ad_day, looks.clicks), np.bincount(ad_day, looks.expected)
    mean = looks.expected * (clicks / expected)[ad_day]
    hours = pd.DataFrame({"ad_day": ad_day, "hour": looks.hour, "seen": looks.clicks, "mean": mean})
    return hours[(np.bincount(ad_day)[ad_day] > 1) & (mean > 0)]


def _rhythm(hours: pd.DataFrame) -> np.ndarray | None:
    """Only a pattern that repeats from day to day counts, shrunk by how well it does."""
    pooled = hours.groupby("hour")[["seen", "mean"]].sum()
    gap = pooled["seen"] - pooled["mean"]
    pooled = pooled.assign(gap=gap, square=gap**2)
    by_hour = pooled.groupby(pooled.index % 24).sum()
    if len(pooled) < 4 * max(len(by_hour), 1):
        return None
    repeats = (by_hour["gap"] ** 2 / by_hour["square"].clip(lower=1e-12)).mean()
    if repeats < 2:
        return None
    factor = 1 + (1 - 1 / repeats) * by_hour["gap"] / (by_hour["mean"] + 10)
    return factor.reindex(range(24), fill_value=1.0).to_numpy()


def _turn(looks: Looks) -> int:
    """The hour across which CTR changes most, if that is clearly not midnight."""
    seen, due = np.r_[0, np.cumsum(looks.clicks)], np.r_[0, np.cumsum(looks.expected)]
    middle = np.arange(BLOCK_HOURS, len(looks) - BLOCK_HOURS + 1)
    start, stop = middle - BLOCK_HOURS, middle + BLOCK_HOURS
    total, share = (
        seen[stop] - seen[start],
        (due[middle] - due[start]) / (due[stop] - due[start]).clip(1e-300),
    )
    spread = total * share * (1 - share)
    usable = (looks.ad[start] == looks.ad[stop - 1]) & (spread > 0)
    usable &= looks.hour[stop - 1] - looks.hour[start] < 24
    change = np.abs(seen[middle] - seen[start] - total * share)[usable] / np.sqrt(spread[usable])
    by_hour = pd.Series(np.log1p(change)).groupby(looks.hour[middle][usable] % 24)
    means, errors = by_hour.mean(), by_hour.sem()
    if 0 not in means.index:
        return 0
    best = int(means.idxmax())
    return best if means[best] - means[0] > 3 * np.hypot(errors[best], errors[0]) else 0


def _variance(hours: pd.DataFrame) -> float:
    """The variance under which the parts of a day disagree no more than chance allows."""
    from scipy.optimize import brentq

    hours = hours.assign(square=hours["mean"] ** 2, block=hours["hour"] // BLOCK_HOURS)
    blocks = hours.groupby(["ad_day", "block"])[["seen", "mean", "square"]].sum()
    day = blocks.index.codes[0].astype(int)
    seen, mean, square = blocks.to_numpy().T
    freedom = np.bincount(day) - 1
    informative = (freedom > 0) & (np.bincount(day, seen) >= LEAST_CLICKS)
    if not informative.any():
        return 0.0
    # Probabilities average a half, and a little more for the odd day on which an ad really drops.
    # With few days the aim is set lower, which errs towards more noise.
    aim = 0.508 - 0.2 / np.sqrt(informative.sum())

    def surplus(variance: float) -> float:
        statistic = np.bincount(day, (seen - mean) ** 2 / (mean + variance * square))
        return float(chdtr(freedom[informative], statistic[informative]).mean() - aim)

    if surplus(0.0) <= 0:
        return 0.0
    if surplus(LARGEST_VARIANCE) >= 0:
        return LARGEST_VARIANCE
    return float(brentq(surplus, 0, LARGEST_VARIANCE, rtol=1e-6))
