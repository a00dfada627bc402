"""The beta-binomial prior: what a set of ads says about the CTR of one more."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, betaln, digamma, expit, logit, xlogy

from adcore.errors import InputError
from adcore.threads import elementwise

# Likeness is one over the variance of the ads' log odds. Before any data, CTRs are taken to
# differ by about half their mean, give or take a factor of four.
USUAL_LOG_LIKENESS = float(np.log(4))
LOG_LIKENESS_SD = 1.5
LOG_LIKENESS_BOUNDS = (-6.0, 14.0)


class ConvergenceError(InputError):
    """No optimiser could fit the prior to these counts."""


@dataclass(frozen=True, eq=False)
class Prior:
    """A beta distribution of CTRs, worth `strength` impressions at a CTR of `mean`.

    Both are floats, or arrays with an entry per ad. A posterior is a `Prior` for what comes next.
    """

    mean: Any
    strength: Any

    @classmethod
    def from_likeness(cls, mean: Any, likeness: Any, doubt: Any = 0.0) -> "Prior":
        """Ads scattered about a mean that is itself uncertain, with relative variance `doubt`."""
        variance = (1 + doubt) / likeness + doubt
        return cls(mean, 1 / (variance * mean * (1 - mean)))

    @property
    def alpha(self) -> Any:
        return self.mean * self.strength

    @property
    def beta(self) -> Any:
        return (1 - self.mean) * self.strength

    @property
    def variance(self) -> Any:
        return self.mean * (1 - self.mean) / (self.strength + 1)

    def weight(self, impressions: ArrayLike) -> Any:
        """The share of the posterior mean that the prior still holds."""
        return self.strength / (self.strength + np.asarray(impressions))

    def posterior(self, clicks: ArrayLike, impressions: ArrayLike) -> "Prior":
        strength = self.strength + np.asarray(impressions)
        return Prior((self.alpha + np.asarray(clicks)) / strength, strength)

    def quantile(self, share: ArrayLike) -> Any:
        return elementwise(betaincinv, self.alpha, self.beta, share)

    def interval(self, level: float) -> tuple[Any, Any]:
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def log_evidence(self, clicks: ArrayLike, impressions: ArrayLike) -> Any:
        """Each ad's log chance of its clicks in the order seen, so with no binomial coefficient."""
        alpha, beta, misses = self.alpha, self.beta, np.subtract(impressions, clicks)
        after = elementwise(betaln, alpha + np.asarray(clicks), beta + misses)
        return after - elementwise(betaln, alpha, beta)


def log_hyperprior(log_likeness: Any) -> Any:
    """Keeps the likeness finite when the ads are few, or look identical."""
    return -0.5 * ((log_likeness - USUAL_LOG_LIKENESS) / LOG_LIKENESS_SD) ** 2


def fit(clicks: ArrayLike, impressions: ArrayLike) -> Prior:
    """Learn the prior from a count per ad. Counts may be fractions, as discounted ones are.

    This maximises the marginal likelihood under weak hyperpriors, then widens the prior by the
    doubt in its own mean. So it exists, and is suitably vague, with no clicks, one ad or no data.

    Raises:
        InputError: The counts are impossible.
        ConvergenceError: The maximum was not found.
    """
    clicks, impressions = np.asarray(clicks, float), np.asarray(impressions, float)
    if clicks.shape != impressions.shape:
        raise InputError("Give one count of clicks and one of impressions for each ad.")
    if not np.all((clicks >= 0) & (clicks <= impressions) & np.isfinite(impressions)):
        raise InputError("Clicks must lie between 0 and a finite number of impressions.")
    served = impressions > 0
    clicks, impressions = clicks[served], impressions[served]

    log_odds, log_likeness = _maximise(clicks, impressions)
    mean, likeness = float(expit(log_odds)), float(np.exp(log_likeness))
    worth = Prior.from_likeness(mean, likeness).weight(impressions) @ impressions
    return Prior.from_likeness(mean, likeness, 1 / (0.5 + float(worth) * mean * (1 - mean)))


def _maximise(clicks: np.ndarray, impressions: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    misses, ads = impressions - clicks, len(clicks)
    # Measured from a perfect fit and per ad, the loss is near 1 for data of any size.
    perfect = np.sum(xlogy(clicks, clicks / impressions) + xlogy(misses, misses / impressions))
    scale = 1 / (ads + 1)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        mean = expit(point[0])
        prior = Prior.from_likeness(mean, np.exp(point[1]))
        alpha, beta, strength = prior.alpha, prior.beta, prior.strength
        value = prior.log_evidence(clicks, impressions).sum() - perfect
        value += 0.5 * np.log(mean * (1 - mean)) + log_hyperprior(point[1])
        shared = ads * digamma(strength) - digamma(strength + impressions).sum()
        by_alpha = alpha * (digamma(alpha + clicks).sum() - ads * digamma(alpha) + shared)
        by_beta = beta * (digamma(beta + misses).sum() - ads * digamma(beta) + shared)
        slope = (
            by_alpha * mean - by_beta * (1 - mean) + 0.5 - mean,
            by_alpha + by_beta - (point[1] - USUAL_LOG_LIKENESS) / LOG_LIKENESS_SD**2,
        )
        return -scale * value, -scale * np.array(slope)

    start = logit((clicks.sum() + 0.5) / (impressions.sum() + 1)), USUAL_LOG_LIKENESS
    bounds = (-30.0, 30.0), LOG_LIKENESS_BOUNDS
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    if not found.success or np.abs(found.jac).max() > 1e-2:
        # Rounding in very large counts can stall a line search, but not a simplex.
        simplex = found.x + np.array([[0, 0], [0.1, 0], [0, -0.5]])
        options = {"initial_simplex": simplex, "xatol": 1e-4, "fatol": np.inf}
        found = minimize(
            lambda x: loss(x)[0], found.x, method="Nelder-Mead", bounds=bounds, options=options
        )
    if not (found.success and np.isfinite(found.fun)):
        raise ConvergenceError(
            f"The prior did not converge on these {ads:,} ads. Check that clicks and impressions "
            "are plain counts."
        )
    return found.x
