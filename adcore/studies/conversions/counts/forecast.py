"""From the chance of converting in each bin to the conversions still to come, and their spread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from adcore.studies.conversions.counts.ledger import Ledger
from adcore.studies.conversions.counts.triangle import Triangle, passed


class Doubt(NamedTuple):
    """By campaign, how a sum of hazards loads on independent standard normal errors.

    `daily` is on one error for each campaign and period, `own` on a campaign's errors, and
    `shared` on errors common to all.
    """

    daily: np.ndarray
    own: np.ndarray
    shared: np.ndarray


class Model(Protocol):
    @property
    def hazard(self) -> np.ndarray:
        """By period, campaign and bin: conversions per click that waits through the bin."""

    @property
    def decay(self) -> np.ndarray:
        """As `Triangle.decay`."""

    @property
    def scatter(self) -> np.ndarray:
        """By period, the variance of a single day's log rate about that of the period."""

    @property
    def dispersion(self) -> float: ...

    @property
    def reach(self) -> int:
        """How many bins the history has seen."""

    def doubt(self, period: int, weights: np.ndarray) -> Doubt:
        """The error in the sum over bins of `weights` times the log hazard."""


Fitter = Callable[[Triangle], Model]


@dataclass(frozen=True, eq=False)
class Pending:
    """The mean and variance of conversions to come. Columns are campaigns, and then all of them.

    The rows of `days` count back from today, and a backtest leaves them 0. `by_bin` has a row for
    each bin.
    """

    days: np.ndarray
    recent: np.ndarray
    whole: np.ndarray
    recent_by_bin: np.ndarray
    by_bin: np.ndarray


class _Sum:
    """Adds up days, whose errors are correlated through the model."""

    def __init__(self, triangle: Triangle, dispersion: float) -> None:
        periods, campaigns, bins = triangle.shape
        self.dispersion = dispersion
        self.by_bin, self.noise = np.zeros((campaigns, bins)), np.zeros(campaigns)
        self.daily = np.zeros((periods, campaigns))
        self.own = self.shared = np.zeros((campaigns, 1))

    def add(self, period: int, by_bin: np.ndarray, noise: np.ndarray, doubt: Doubt) -> None:
        self.by_bin += by_bin
        self.noise += noise
        self.daily[period] += doubt.daily
        self.own, self.shared = self.own + doubt.own, self.shared + doubt.shared

    def moments(self) -> np.ndarray:
        mean = self.by_bin.sum(axis=1)
        apart = self.noise + (self.daily**2).sum(axis=0) + (self.own**2).sum(axis=1)
        variance = np.append(
            apart + (self.shared**2).sum(axis=1), apart.sum() + np.sum(self.shared.sum(axis=0) ** 2)
        )
        return np.array([np.append(mean, mean.sum()), self.dispersion * variance])


def days_open(ledger: Ledger) -> int:
    """How many days, counting back from today, can still gain conversions."""
    day, age = (ledger.clicks[name].to_numpy() for name in ("day", "age"))
    young = day[ledger.known_age(age) < ledger.edges[-1]]
    return ledger.today - int(young.min()) + 1 if len(young) else 0


def forecast(
    triangle: Triangle, model: Model, recent_days: int, until: Ledger | None = None
) -> Pending:
    """The conversions to come from the clicks so far: all, or those that a later ledger shows."""
    ledger, edges, campaigns = triangle.ledger, triangle.edges, triangle.shape[1]
    n_days = days_open(ledger)
    waiting, ago = triangle.waiting, ledger.today - triangle.waiting["day"]
    order = np.flatnonzero(ago < n_days)
    order = order[np.argsort(ago[order], kind="stable")]
    campaign, age, clicks = (waiting[x][order] for x in ("campaign", "watched", "clicks"))
    end = np.full(len(age), edges[-1])
    if until is not None:
        end = until.known_age(waiting["age"][order] + until.as_of - ledger.as_of)
    bounds = np.searchsorted(ago[order], np.arange(n_days + 1))

    days = np.zeros((2, n_days, campaigns + 1))
    recent, whole = (_Sum(triangle, model.dispersion) for _ in range(2))
    for back, period in enumerate(triangle.period_of(ledger.today - np.arange(n_days))):
        rows = slice(bounds[back], bounds[back + 1])
        after, before = (
            passed(campaign[rows], campaigns, stop[rows], clicks[rows], edges, model.decay)
            for stop in (end, age)
        )
        ahead = np.where(after - before > 1e-9, after - before, 0) * model.hazard[period]
        by_bin, slope = ahead, np.ones((campaigns, 1))
        if ledger.once:
            # A click that converts in one bin is no longer there for the next.
            still = np.maximum(np.bincount(campaign[rows], clicks[rows], campaigns), 1)[:, None]
            staying = np.exp(-np.cumsum(ahead, axis=1) / still)
            by_bin, slope = -np.diff(staying, axis=1, prepend=1.0) * still, staying[:, -1:]
        mean = by_bin.sum(axis=1)
        noise = mean * slope[:, 0] + model.scatter[period] * (mean * slope[:, 0]) ** 2
        added = period, by_bin, noise, model.doubt(period, ahead * slope)
        whole.add(*added)
        if back < recent_days:
            recent.add(*added)
        if until is None:  # a backtest needs only the whole
            day = _Sum(triangle, model.dispersion)
            day.add(*added)
            days[:, back] = day.moments()
    return Pending(days, recent.moments(), whole.moments(), recent.by_bin, whole.by_bin)


def interval(moments: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Whole counts, from the negative binomial or binomial with this mean and variance."""
    from scipy import stats

    mean, variance = np.atleast_1d(*moments)
    tails, bounds = np.array([[1 - level], [1 + level]]) / 2, np.zeros((2, *mean.shape))
    some = mean > tails[0, 0]  # below this, no conversion is likelier than the upper tail
    wide = some & (variance > 0.9 * mean)
    chance = np.minimum(mean[wide] / variance[wide], 1 - 1e-6)
    bounds[:, wide] = stats.nbinom.ppf(tails, mean[wide] * chance / (1 - chance), chance)
    tight = some & ~wide
    trials = np.ceil(mean[tight] / (1 - variance[tight] / mean[tight]))
    bounds[:, tight] = stats.binom.ppf(tails, trials, mean[tight] / trials)
    return np.minimum(bounds[0], mean), np.maximum(bounds[1], mean)
