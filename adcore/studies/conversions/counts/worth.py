"""What the conversions to come will be worth, and of which types they will be."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from adcore.studies.conversions.counts.outlook import Outlook, Part

# In conversions: how much a bin borrows from the bins beside it, and a campaign from the others.
BIN_WEIGHT, CAMPAIGN_WEIGHT = 20.0, 3.0


def _means(part: Part, amounts: np.ndarray) -> np.ndarray:
    """A conversion's mean amount by campaign and bin: late conversions differ from early ones."""
    won, (_, campaigns, bins) = part.triangle.conversions, part.triangle.shape
    counts = part.triangle.counts.sum(axis=0)
    overall = amounts.sum() / counts.sum()
    if overall <= 0:
        return np.zeros(counts.shape)
    by_bin, sums = np.zeros(bins), np.bincount(won["bin"], amounts, bins)
    own = np.bincount(won["campaign"], amounts, campaigns)
    factor = np.ones(campaigns)
    for _ in range(3):
        before = overall
        for index, weight in enumerate(factor @ counts):
            before = by_bin[index] = max(
                (sums[index] + BIN_WEIGHT * before) / (weight + BIN_WEIGHT), 0
            )
        guess = CAMPAIGN_WEIGHT * overall
        factor = np.maximum(own + guess, 0) / (counts @ by_bin + guess)
    return factor[:, None] * by_bin


def pending_value(outlook: Outlook, span: str, level: float) -> np.ndarray:
    """The mean and interval of the value to come: by campaign, and then in all."""
    moments = np.zeros((2, len(outlook.ledger.names) + 1))
    for part in outlook.parts:
        won = part.triangle.conversions
        by_bin = part.pending.by_bin if span == "whole" else part.pending.recent_by_bin
        value = (by_bin * _means(part, won["value"].fillna(0).to_numpy(float))).sum(axis=1)
        number, variance = outlook.widened(getattr(part.pending, span))
        number = np.maximum(number, 1e-12)
        seen = part.triangle.counts.sum(axis=(0, 2))
        apart = _spread(won, outlook.ledger.once) * value**2
        apart *= 1 / number[:-1] + 1 / (seen / 2 + CAMPAIGN_WEIGHT)
        value, apart = np.append(value, value.sum()), np.append(apart, apart.sum())
        moments += [value, apart + variance * (value / number) ** 2]
    mean, variance = np.maximum(moments, 1e-100)
    shape = np.clip(mean**2 / variance, 1e-3, 1e12)
    lower, upper = mean / shape * gammaincinv(shape, np.array([[1 - level], [1 + level]]) / 2)
    return np.array([mean, np.minimum(lower, mean), np.maximum(upper, mean)]).round(9)


def _spread(won: pd.DataFrame, each_known: bool) -> float:
    """The squared coefficient of variation of a conversion's value, within campaigns."""
    count, value, squares = (
        np.bincount(won["campaign"], won[x].fillna(0)) for x in ("count", "value", "squares")
    )
    worth = value > 0
    relative = squares[worth] / (value[worth] / count[worth]) ** 2 - count[worth]
    free = ((count if each_known else np.bincount(won["campaign"]))[worth] - 1).sum()
    return float((relative.sum() + 2 * 0.5) / (free + 2))


def by_type(outlook: Outlook) -> pd.DataFrame:
    """Each type's window, conversions so far, and share of those to come."""
    rows = []
    for part in outlook.parts:
        won = part.triangle.conversions
        amounts = {
            t: (won["count"] * (won["type"] == t)).to_numpy() for t in np.unique(won["type"])
        }
        total = np.maximum(sum(_means(part, own) for own in amounts.values()), 1e-300)
        for kind, own in amounts.items():
            pending = np.sum(part.pending.by_bin * _means(part, own) / total)
            rows.append((kind, part.triangle.window, own.sum(), own.sum() + pending))
    return pd.DataFrame(sorted(rows), columns=["type", "window", "observed", "expected"])
