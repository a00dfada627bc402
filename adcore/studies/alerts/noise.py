"""How far CTR moves from day to day beyond chance, and for how long.

A real drop looks like noise that lasts. So each ad may have fallen or dipped once, and the noise
is what such shapes cannot explain.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from adcore.studies.alerts import swings
from adcore.studies.alerts.looks import Looks
from adcore.studies.alerts.shapes import SHAPES, log_likelihoods

MOST_PERSISTENCE = 0.85
PRIOR_MEAN_NOISE = 0.2
CAUTION = 6.0  # the log odds against a false alert on any one day
LEAST_DAYS = 3  # a shorter series says nothing about noise
LONGEST_SERIES = 35
# A rough grid on a few series finds where a finer one, on more of them, must lie.
STAGES = ((50, (11, 6)), (500, (6, 5)))
ERRATIC = np.array([[0.5**2, 0.5]])
ERRATIC_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Noise:
    """`variance` is each ad's; `typical` is the standard deviation that ads have in common."""

    typical: float
    persistence: float
    variance: np.ndarray
    days_used: int

    def of_mean(self, days: np.ndarray, ad: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The variance that noise leaves in an ad's mean over so many days."""
        return self.variance[ad] * damping(np.maximum(days, 1), self.persistence)


def damping(days: np.ndarray | int, persistence: np.ndarray | float) -> np.ndarray:
    """The variance of a mean of autoregressive days, over that of one day."""
    ends = 2 * persistence * (1 - persistence**days) / (days * (1 - persistence) ** 2)
    return np.asarray(((1 + persistence) / (1 - persistence) - ends) / days)


def fit_noise(daily: Looks, ads: int, given: float | None, persistence: float | None) -> Noise:
    """Estimate whichever of the standard deviation and the persistence is not given."""
    if given is not None:
        return Noise(given, persistence or 0.0, np.full(ads, given**2), 0)
    days = swings.standardised(daily, ads)
    chance = float(days["error"].quantile(0.25)) if len(days) else 0.07
    variance, persistence = _cautious(*_posterior(days, persistence, chance), chance)
    own = variance * swings.excess(days, ads, variance, persistence)
    return Noise(float(np.sqrt(variance)), persistence, own, len(days))


def _series(days: pd.DataFrame) -> np.ndarray:
    """Start and stop of stretches of one ad's days, the most informative first."""
    lengths = np.bincount(days["ad"])
    pieces = np.repeat(np.arange(len(lengths)), -(-lengths // LONGEST_SERIES))
    piece = np.arange(len(pieces)) - np.searchsorted(pieces, pieces)
    edges = (piece[:, None] + [0, 1]) * lengths[pieces, None] // np.bincount(pieces)[pieces, None]
    spans = edges + (np.cumsum(lengths) - lengths)[pieces, None]
    spans = spans[spans[:, 1] - spans[:, 0] >= LEAST_DAYS]
    information = np.r_[0, np.cumsum(1 / (days["error"].to_numpy() + 0.01))][spans]
    return spans[np.argsort(information[:, 0] - information[:, 1], kind="stable")]


def _posterior(
    days: pd.DataFrame, persistence: float | None, chance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Variances, persistences and their weights, on a fine grid."""
    from scipy.interpolate import RectBivariateSpline

    spans = _series(days)
    unit = np.sqrt(chance / 7)

    def noise(size: np.ndarray, lasting: np.ndarray) -> tuple[np.ndarray, ...]:
        # The likelihood is smooth in the noise of a week's mean: linear, then logarithmic.
        lasting = lasting if persistence is None else np.full_like(lasting, persistence)
        return np.broadcast_arrays(
            (unit * np.sinh(size[:, None])) ** 2 / damping(7, lasting), lasting
        )

    box = np.array([[0, np.arcsinh(0.8 / unit)], [0, MOST_PERSISTENCE]])
    for most, points in STAGES:
        coarse = [np.linspace(low, high, n) for (low, high), n in zip(box, points, strict=True)]
        fine = [np.linspace(low, high, 120) for low, high in box]
        pool = spans[: max(most, len(spans) // 2)]
        chosen = pool[np.unique(np.linspace(0, len(pool) - 1, min(most, len(pool))).astype(int))]
        grid = np.stack(noise(*coarse), axis=-1).reshape(-1, 2)
        likelihood = _log_likelihood(days, chosen, grid).reshape(points)
        variance, lasting = noise(*fine)
        prior = np.log(np.cosh(fine[0])[:, None] * (1 - lasting) / np.sqrt(damping(7, lasting)))
        density = RectBivariateSpline(*coarse, likelihood)(*fine) + prior
        density -= np.sqrt(variance) / PRIOR_MEAN_NOISE
        likely = np.nonzero(density > density.max() - 12)
        box = np.array(
            [
                axis[[max(found.min() - 3, 0), min(found.max() + 3, len(axis) - 1)]]
                for axis, found in zip(fine, likely, strict=True)
            ]
        )
    return variance[likely], lasting[likely], np.exp(density[likely] - density.max())


def _log_likelihood(days: pd.DataFrame, spans: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Of all the series, averaged over how common each shape may be."""
    if not len(spans):
        return np.zeros(len(grid))
    value, error, day = (days[column].to_numpy() for column in ("value", "error", "day"))
    found = log_likelihoods(spans, value, error, day, np.vstack([grid, ERRATIC]))
    # One wild ad must not set the noise of all.
    erratic = logsumexp(found[-1], axis=1) + np.log(ERRATIC_SHARE / SHAPES)
    top = np.maximum(found[:-1].max(axis=2), erratic)
    # Against one steady series: one shape may be common, or every shape.
    common = np.vstack([np.eye(SHAPES)[1:], np.r_[0, np.ones(SHAPES - 1) / 4]])
    mixes = np.eye(SHAPES)[0] + 0.005 + np.vstack([common * odds for odds in (0.03, 0.3, 2, 20)])
    mixes /= mixes.sum(axis=1, keepdims=True)
    each = np.exp(found[:-1] - top[..., None]) @ mixes.T + np.exp(erratic - top)[..., None]
    total = np.log(each).sum(axis=1) + top.sum(axis=1, keepdims=True)
    return logsumexp(total / swings.repetition(days, spans), axis=1, b=mixes[:, 0] + 0.05)


def _cautious(
    variance: np.ndarray, lasting: np.ndarray, weight: np.ndarray, chance: float
) -> tuple[float, float]:
    """One noise that stands for the posterior, both for a day and for a week's mean.

    Too little noise costs more than too much: the odds of a false alert fall exponentially with
    the variance allowed over the true one. So take the variance that keeps their average.
    """
    from scipy.optimize import brentq

    def allowed(total: np.ndarray) -> float:
        def surplus(choice: float) -> float:
            return float(logsumexp(CAUTION * (1 - choice / total), b=weight / weight.sum()))

        return float(brentq(surplus, 0.99 * total.min(), 1.01 * total.max(), xtol=1e-15))

    day = max(0.0, allowed(chance + variance) - chance)
    week = allowed(chance / 7 + variance * damping(7, lasting)) - chance / 7
    options = np.linspace(lasting.min(), lasting.max(), 50)
    return day, float(np.interp(week / day, damping(7, options), options) if day else options[0])
