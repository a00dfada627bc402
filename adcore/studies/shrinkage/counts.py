"""Clicks and impressions by cell: one ad under one combination of the features' values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

MOST_NUMBERS = 30
BANDS = 10
MISSING = "(missing)"
# The spreads are a few numbers, which this many ads pin down well enough.
MOST_ADS_FOR_SPREADS = 25_000


@dataclass(frozen=True, eq=False)
class Counts:
    """Arrays with an entry per cell. Cells are sorted by `ad`, which counts from 0 with no gaps."""

    ad: np.ndarray
    clicks: np.ndarray
    impressions: np.ndarray

    @property
    def ads(self) -> int:
        return int(self.ad[-1]) + 1

    def per_ad(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.ad, values, self.ads)

    @cached_property
    def ad_clicks(self) -> np.ndarray:
        return self.per_ad(self.clicks)

    @cached_property
    def ad_impressions(self) -> np.ndarray:
        return self.per_ad(self.impressions)

    @cached_property
    def mix(self) -> np.ndarray:
        """Each cell's share of its ad. An ad with no impressions is split evenly."""
        weights = np.where(self.ad_impressions[self.ad] > 0, self.impressions, 1.0)
        return weights / self.per_ad(weights)[self.ad]

    def average(self, values: np.ndarray) -> np.ndarray:
        """Each ad's mean of a value, over its impressions."""
        return self.per_ad(self.mix * values)

    @cached_property
    def panel(self) -> np.ndarray:
        """The ads on which spreads are fitted: those served, or a fixed sample of them."""
        served = np.flatnonzero(self.ad_impressions)
        if len(served) <= MOST_ADS_FOR_SPREADS:
            return served
        return np.sort(np.random.default_rng(0).choice(served, MOST_ADS_FOR_SPREADS, replace=False))

    def largest_cells(self) -> np.ndarray:
        """For each ad, the first of its cells with the most impressions."""
        most = np.maximum.reduceat(self.impressions, _starts(self.ad))
        tied = np.flatnonzero(self.impressions == most[self.ad])
        return tied[_starts(self.ad[tied])]

    def minus(self, part: "Counts") -> "Counts":
        return Counts(self.ad, self.clicks - part.clicks, self.impressions - part.impressions)


def _starts(codes: np.ndarray) -> np.ndarray:
    """Where each run of equal codes begins."""
    return np.flatnonzero(np.diff(codes, prepend=-1))


def thin(
    clicks: np.ndarray, impressions: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The clicks and impressions left when each impression is kept with the given chance."""
    hits, misses = (
        rng.binomial(count.astype(np.int64), share).astype(float)
        for count in (clicks, impressions - clicks)
    )
    return hits, hits + misses


@dataclass(frozen=True, eq=False)
class Feature:
    """A code for each cell, and the name of each code."""

    codes: np.ndarray
    labels: pd.Index

    @classmethod
    def of(cls, codes: np.ndarray, labels: pd.Index) -> "Feature":
        """From factorised values. Gaps are a value of their own, and a measurement is banded."""
        if labels.dtype.kind == "f":
            numbers = labels.to_numpy()
            finite = np.isfinite(numbers)
            if finite.sum() > MOST_NUMBERS and (numbers[finite] % 1).any():
                values = np.append(np.where(finite, numbers, np.nan), np.nan)[codes]
                bands = pd.qcut(pd.Series(values), BANDS, duplicates="drop")
                codes, labels = pd.factorize(bands, sort=True)
            else:
                labels = labels.astype(str).str.removesuffix(".0")
        labels = labels.astype(str)
        if (codes < 0).any():
            codes, labels = (
                np.where(codes < 0, len(labels), codes),
                labels.append(pd.Index([MISSING])),
            )
        return cls(codes.astype(np.int32), labels)


def cross(*codes: np.ndarray) -> np.ndarray:
    """One code, from 0, for each combination that occurs."""
    joined = codes[0].astype(np.int64)
    for other in codes[1:]:
        joined = _ranks(joined * (int(other.max()) + 1) + other)
    return joined


def sorting(*codes: np.ndarray) -> np.ndarray:
    """The order of distinct rows of codes, by the first and then the next. A code may be -1."""
    key = codes[0].astype(np.int64)
    for other in codes[1:]:
        size = int(other.max()) + 2
        if (int(key.max()) + 1) * size >= 2**62:
            key = np.unique(key, return_inverse=True)[1]
        key = key * size + other
    return np.argsort(key)


def one_of_each(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each code, the value that its entries share."""
    found = np.empty(codes.max() + 1, values.dtype)
    found[codes] = values
    return found


def _ranks(keys: np.ndarray) -> np.ndarray:
    if keys.max() < 4 * len(keys):
        return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    # Keys that begin with the ad are nearly in order, which a stable sort finishes quickly.
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(keys)
    ranks[order] = np.cumsum(np.diff(keys[order], prepend=keys[order[0]]) > 0)
    return ranks
