"""The tables of a result."""

from functools import reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import betainc

from adcore.beta_binomial import Prior
from adcore.studies.shrinkage.counts import cross, one_of_each
from adcore.studies.shrinkage.grouping import Names
from adcore.studies.shrinkage.log import Log
from adcore.studies.shrinkage.model import Model
from adcore.studies.shrinkage.posterior import Shrunk

LEADERS = 10
QUANTILES = (np.arange(250) + 0.5) / 250
AGES = [0, 100, 1000, 10_000, np.inf]
AGE_LABELS = ["Under 100", "100 to 999", "1,000 to 9,999", "10,000 or more"]


def _ratio(clicks: np.ndarray, impressions: np.ndarray) -> np.ndarray:
    return clicks / np.where(impressions > 0, impressions, np.nan)


def rates(log: Log, shrunk: Shrunk, level: float, precision: float) -> pd.DataFrame:
    clicks, impressions = log.counts.ad_clicks, log.counts.ad_impressions
    ctr, (lower, upper) = shrunk.posterior.mean, shrunk.posterior.interval(level)
    return pd.DataFrame(
        {
            "ad": log.ads,
            "impressions": impressions.astype(np.int64),
            "clicks": clicks.astype(np.int64),
            "raw_ctr": _ratio(clicks, impressions),
            "ctr": ctr,
            # The mean of a very skewed posterior can lie outside its central interval.
            "lower": np.minimum(lower, ctr),
            "upper": np.maximum(upper, ctr),
            "prior_ctr": shrunk.prior.mean,
            "weight": shrunk.weight,
            "strength": shrunk.posterior.strength,
            "settled": ((upper - lower) / 2 <= precision * ctr) & (clicks > 0),
        }
    )


def groups(log: Log, names: Names, starts: np.ndarray) -> pd.DataFrame:
    """Each group's totals, and the CTR at which a new ad starts there."""
    counts, group = log.counts, log.groups(names)
    features = [log.features[name] for name in names]
    labels = [feature.labels[one_of_each(group, feature.codes)] for feature in features]
    clicks, impressions = np.bincount(group, counts.clicks), np.bincount(group, counts.impressions)
    table = pd.DataFrame(
        {
            "group": reduce(lambda a, b: a + " + " + b, labels) if labels else ["All ads"],
            "ads": np.bincount(one_of_each(cross(counts.ad, group), group)),
            "impressions": impressions.astype(np.int64),
            "clicks": clicks.astype(np.int64),
            "raw_ctr": _ratio(clicks, impressions),
            "ctr": np.bincount(group, starts) / np.bincount(group),
        }
    )
    return table.sort_values(["impressions", "group"], ascending=[False, True], ignore_index=True)


def holdout(log: Log, model: Model) -> pd.DataFrame:
    """How far the training part's estimates are from the held-out CTR, by the ad's age then."""
    seen, held = log.training, log.held_out
    after = model.prior(seen).posterior(seen.ad_clicks, seen.ad_impressions)
    actual = _ratio(held.ad_clicks, held.ad_impressions)
    squares = pd.DataFrame(
        {
            "impressions": pd.cut(seen.ad_impressions, AGES, right=False, labels=AGE_LABELS),
            "raw_error": (_ratio(seen.ad_clicks, seen.ad_impressions) - actual) ** 2,
            "shrunk_error": (after.mean - actual) ** 2,
        }
    ).dropna()
    by_age = squares.groupby("impressions")
    table = pd.concat([by_age.size().rename("ads"), by_age.mean() ** 0.5], axis=1)
    return table.reset_index().astype({"impressions": str})


def chance_to_beat(first: Prior, second: Prior) -> float:
    """The chance that a draw from one beta distribution exceeds an independent one from another."""
    if first.variance > second.variance:  # the narrower one's quantiles make a smooth integrand
        return 1 - chance_to_beat(second, first)
    return float(betainc(second.alpha, second.beta, first.quantile(QUANTILES)).mean())


def leaders(rates: pd.DataFrame, most: int = LEADERS) -> pd.DataFrame:
    """Among the served ads: the estimate of any other is only that of its group."""
    return rates.loc[rates["ctr"][rates["impressions"] > 0].nlargest(most).index]


def contests(rates: pd.DataFrame) -> pd.DataFrame:
    """Each of the leading ads against each that ranks below it."""
    top = leaders(rates)
    ads = list(zip(top["ad"], map(Prior, top["ctr"], top["strength"]), strict=True))
    pairs = [
        (a, b, chance_to_beat(first, second)) for (a, first), (b, second) in combinations(ads, 2)
    ]
    return pd.DataFrame(pairs, columns=["ad", "rival", "chance"])
