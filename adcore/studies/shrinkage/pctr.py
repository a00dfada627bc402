"""How a predicted CTR informs the prior mean, without counting an ad's own clicks twice."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from adcore.studies.shrinkage.counts import Counts
from adcore.studies.shrinkage.log import Log
from adcore.studies.shrinkage.model import Model, pooled

MOST_POWER = 2.0
FEWEST_ADS = 10
Use = Literal["absent", "whole", "untested", "opening", "dropped"]


@dataclass(frozen=True, eq=False)
class Hint:
    """The log of each cell's pCTR about the mean, which is 0 where there is none."""

    values: np.ndarray
    known: np.ndarray  # for each ad
    use: Use

    def fit(self, counts: Counts, build: Callable[[Model], Model]) -> tuple[Model, float]:
        """The best model with rates proportional to a power of the pCTR, and that power."""
        from scipy.optimize import minimize_scalar

        def model(power: float) -> Model:
            return build(pooled(counts, np.exp(power * self.values)))

        if not self.values.any():
            return model(0.0), np.nan
        found = minimize_scalar(
            # With few ads, the penalty keeps the power near 1, where the pCTR is taken at its word.
            lambda power: 0.5 * (power - 1) ** 2 - model(power).score,
            bounds=(0, MOST_POWER),
            options={"xatol": 0.05},
        )
        return model(found.x), float(found.x)


def read_hint(log: Log) -> Hint:
    counts = log.counts
    nothing = np.full(len(counts.ad), np.nan)
    if log.pctr is None or np.isnan(log.pctr).all():
        return _hint(counts, nothing, "absent")
    if log.opening_pctr is not None and log.timed.sum() >= FEWEST_ADS:
        if _follows_luck(log, log.pctr, log.opening_pctr):
            return _hint(counts, log.opening_pctr[counts.ad], "opening")
        if not _too_close(counts, log.pctr):
            return _hint(counts, log.pctr, "whole")
    if _too_close(counts, log.pctr):
        return _hint(counts, nothing, "dropped")
    return _hint(counts, log.pctr, "untested")


def _hint(counts: Counts, pctr: np.ndarray, use: Use) -> Hint:
    known = pctr > 0
    values = np.zeros(len(pctr))
    if known.any() and np.ptp(logs := np.log(pctr[known])) > 1e-9:
        values[known] = logs - logs.mean()
    return Hint(values, counts.per_ad(known) > 0, use)


def _follows_luck(log: Log, pctr: np.ndarray, opening: np.ndarray) -> bool:
    """Did the pCTR rise for ads whose clicks happened to come early?

    Given an ad's total, which half its clicks fell in is luck. Only a model that learns from those
    clicks can follow it.
    """
    counts, early = log.counts, log.training
    share = early.impressions / counts.impressions.clip(1e-9)
    luck = counts.per_ad(early.clicks - share * counts.clicks)
    variance = counts.per_ad(counts.clicks * share * (1 - share))
    later = counts.average(pctr)
    usable = log.timed & (variance > 0) & (later > 0) & (opening > 0)
    rise = np.log(later[usable] / opening[usable])
    if usable.sum() < FEWEST_ADS or np.ptp(rise) < 1e-9:
        return False
    # A rise is as noisy as its ad is young, so only its side of the median counts.
    products = np.sign(rise - np.median(rise)) * luck[usable] / np.sqrt(variance[usable])
    return bool(products.sum() > 2.3 * np.linalg.norm(products))


def _too_close(counts: Counts, pctr: np.ndarray) -> bool:
    """Does the pCTR match the clicks better than the true CTR would?"""
    rate = counts.average(pctr)
    variance = counts.ad_impressions * rate * (1 - rate)
    usable = variance >= 2
    errors = (counts.ad_clicks - counts.ad_impressions * rate)[usable] ** 2 / variance[usable]
    # A squared normal error, capped at 4, has mean 0.92 and standard deviation 1.11.
    return bool(np.sum(errors.clip(max=4) - 0.92) < -3 * 1.11 * np.sqrt(usable.sum()))
