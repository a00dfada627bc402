"""Ads' days on a common scale, and what the changes between them show."""

import functools

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtri, gammaln

from adcore.studies.alerts.looks import Looks

EDGES = 3  # so many of an ad's largest changes may be the edges of a real dip


@functools.cache
def _root_moments() -> tuple[np.ndarray, ...]:
    """The mean, slope and variance of sqrt(k + 3/8) for small Poisson means."""
    means, k = np.geomspace(0.2, 50, 200)[:, None], np.arange(150)
    mass, root = np.exp(k * np.log(means) - means - gammaln(k + 1)), np.sqrt(k + 0.375)
    return (
        means[:, 0],
        mass @ root,
        (mass * (k - means)) @ root,
        mass @ root**2 - (mass @ root) ** 2,
    )


def standardised(daily: Looks, ads: int) -> pd.DataFrame:
    """Each day's relative gap from its ad's mean, on a scale where chance has a known variance."""
    clicks, expected = daily.total(daily.clicks, ads), daily.total(daily.expected, ads)
    mean = daily.expected * clicks[daily.ad] / expected[daily.ad]
    grid, *moments = _root_moments()
    daily, mean = daily.take(mean >= grid[0]), mean[mean >= grid[0]]
    large = np.sqrt(mean + 0.125), np.sqrt(mean) / 2, 0.25
    centre, slope, variance = (
        np.where(mean < grid[-1], np.interp(mean, grid, small), limit)
        for small, limit in zip(moments, large, strict=True)
    )
    value, error = (np.sqrt(daily.clicks + 0.375) - centre) / slope, variance / slope**2
    return pd.DataFrame({"ad": daily.ad, "day": daily.hour // 24, "value": value, "error": error})


def _changes(days: pd.DataFrame, variance: float = 0, persistence: float = 0) -> pd.DataFrame:
    """Each change from one of an ad's days to its next, with its variance by chance and noise."""
    follows = np.flatnonzero(np.diff(days["ad"]) == 0)
    value, error, day = (days[column].to_numpy() for column in ("value", "error", "day"))
    before, after = follows, follows + 1
    return pd.DataFrame(
        {
            "ad": days["ad"].to_numpy()[after],
            "day": day[after],
            "change": value[after] - value[before],
            "chance": error[after] + error[before],
            "noise": 2 * variance * (1 - persistence ** (day[after] - day[before])),
        }
    )


def repetition(days: pd.DataFrame, spans: np.ndarray) -> float:
    """How many series count as one, when ads share their good and bad days."""
    changes = _changes(days.iloc[np.concatenate([np.arange(*span) for span in np.sort(spans, 0)])])
    z = changes["change"] / np.sqrt(changes["chance"] + 0.01)
    by_day = pd.DataFrame({"z": z, "square": z**2, "ads": 1}).groupby(changes["day"]).sum()
    others = by_day["ads"].median() - 1
    if not others > 0:
        return 1.0
    # A median, so that one drop common to all ads is not mistaken for shared noise.
    inflation = (by_day["z"] ** 2 / (by_day["square"] + 1e-12)).median() / 0.455
    return float(1 + others * np.clip((inflation - 1) / others, 0, 1) ** 2)


def excess(days: pd.DataFrame, ads: int, variance: float, persistence: float) -> np.ndarray:
    """The factor by which each ad is noisier than is typical, and never under 1."""
    variance = max(variance, 1e-12)
    changes = _changes(days, variance, persistence)
    total = changes["chance"] + changes["noise"]
    square, share = changes["change"] ** 2 / total, changes["noise"] / total
    changes = pd.DataFrame({"ad": changes["ad"], "square": square, "share": share})
    changes = changes.iloc[np.argsort(changes["ad"] + 1 / (2 + changes["square"]))]
    by_ad = changes[changes["ad"] == changes["ad"].shift(EDGES)].groupby("ad")
    own = by_ad.agg(square=("square", "mean"), share=("share", "mean"), n=("square", "size"))
    own, factor = own[own["n"] >= 5], np.ones(ads)
    if len(own) < 2:
        return factor
    ratio = own["square"] / _trimmed_mean_square(own["n"].to_numpy(), EDGES)
    gap, doubt = np.log(ratio.clip(lower=0.1)), 3.5 / own["n"]
    gap -= max(gap.median(), 0.0)  # what most ads show is in the typical noise already
    surplus = 2 * gap.clip(lower=0) ** 2 - doubt
    spread = max(0.0, surplus.mean() - surplus.sem())
    trust = np.maximum(spread / (spread + doubt), 1 - 6 * doubt / (gap**2 + 1e-12))
    factor[own.index] += np.expm1(trust * gap.clip(lower=0)) / own["share"]
    return factor


def _trimmed_mean_square(kept: np.ndarray, dropped: int) -> np.ndarray:
    """The mean of squared standard normals, once the largest few are dropped."""
    counts, which = np.unique(kept, return_inverse=True)
    share = counts / (counts + dropped)
    return (chdtr(3, chdtri(1, 1 - share)) / share)[which]
