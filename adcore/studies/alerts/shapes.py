"""How likely an ad's days are under a given noise, if its level held, fell or dipped."""

import numpy as np

from adcore.threads import in_threads

# The mean and variance of a small, a middling and a large fall.
FALLS = np.array([[-0.17, 0.06**2], [-0.38, 0.12**2], [-0.7, 0.4**2]])
# Days over which a fall is spread. The first two are sudden: a fall at noon takes two days.
LENGTHS = np.array([1, 2, 4, 7, 10, 14, 20, 35])
SHAPES = 2 + 2 * len(FALLS)  # steady, dipping, then each size of sudden and of gradual fall
BATCH = 600  # pairs of a noise and a series: enough to repay NumPy's calls, and to stay in cache


def log_likelihoods(
    spans: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    days: np.ndarray,
    noises: np.ndarray,
) -> np.ndarray:
    """By noise (variance, persistence), series and shape. `errors` are sampling variances.

    A series is its own unknown level, plus the shape, plus first-order autoregressive noise. Every
    shape is a sum of steps, so a Kalman filter need only whiten the series and each step.
    """
    lengths, batches = spans[:, 1] - spans[:, 0], []
    for n in np.unique(lengths):
        alike = np.flatnonzero(lengths == n)
        batches += np.array_split(alike, min(len(alike), -(-len(alike) * len(noises) // BATCH)))
    found = np.empty((len(noises), len(spans), SHAPES))

    def fill(series: np.ndarray) -> None:
        entries = np.tile(spans[series, 0], len(noises)) + np.arange(lengths[series[0]])[:, None]
        variance, persistence = noises.repeat(len(series), axis=0).T
        kept = persistence ** np.diff(days[entries], axis=0)
        steady, scores, gram = _whitened(values[entries], errors[entries], kept, variance)
        gains = [np.zeros_like(steady), _dip(scores, gram), *_falls(scores, gram)]
        found[:, series] = (steady + gains).T.reshape(len(noises), len(series), SHAPES)

    in_threads(fill, batches)
    return found


def _whitened(
    values: np.ndarray, errors: np.ndarray, kept: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likelihood of no change, and each whitened step's products with the series and the steps.

    Here and below, the last axis runs over the batch. The steps are those after the first day.
    """
    n, batch = values.shape
    doubt, totals = variance, np.empty((n, batch))
    white, state = np.zeros((n, n + 1, batch)), np.zeros((n + 1, batch))
    for t in range(n):  # row 0 of the state is the series itself, and row 1 its level
        begun = state[: t + 2]
        if t:
            doubt = variance + kept[t - 1] ** 2 * (doubt - variance)
            begun *= kept[t - 1]
        totals[t] = doubt + errors[t]
        weight, surprise = doubt / totals[t], 1 - begun
        surprise[0] = values[t] - begun[0]
        np.multiply(surprise, 1 / np.sqrt(totals[t]), out=white[t, : t + 2])
        begun += weight * surprise
        doubt = doubt * (1 - weight)

    gram = np.empty((n + 1, n + 1, batch))
    level = np.einsum("tb,tb->b", white[:, 1], white[:, 1])
    with_level = np.einsum("tib,tb->ib", white, white[:, 1]) / np.sqrt(level)
    for i in range(n + 1):
        since = max(i - 1, 0)  # a step is zero before its day
        row = np.einsum(
            "tjb,tb->jb", white[since:, : i + 1], white[since:, i], out=gram[i, : i + 1]
        )
        row -= with_level[i] * with_level[: i + 1]  # the level is unknown
        gram[:i, i] = row[:i]
    steady = -(np.log(totals).sum(axis=0) + np.log(level) + gram[0, 0]) / 2
    return steady, gram[2:, 0], gram[2:, 2:]


def _dip(scores: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """The best dip stands for all of them, which can only overstate the noise."""
    steps, batch = scores.shape
    down, up = np.triu_indices(steps, 1)
    own = np.einsum("iib->ib", gram)
    score = np.minimum(scores[down] - scores[up], 0)
    information = own[down] + own[up] - 2 * gram[down, up]
    best = np.argmax(score**2 / information, axis=0), np.arange(batch)
    score, information = score[best], np.where(score[best] < 0, information[best], 0)
    return _log_bayes_factor(score[None], information[None], *FALLS[-1]) - np.log(
        (steps + 1) ** 2 / 2
    )


def _falls(scores: np.ndarray, gram: np.ndarray) -> list[np.ndarray]:
    """Each size of sudden and then of gradual fall, averaged over when it may have been."""
    steps, batch = scores.shape
    summed, squares = np.zeros((steps + 1, batch)), np.zeros((steps + 1, steps + 1, batch))
    for i in range(steps):  # np.cumsum is several times slower along any axis but the last
        np.add(summed[i], scores[i], out=summed[i + 1])
        np.add(squares[i, 1:], gram[i], out=squares[i + 1, 1:])
    for i in range(steps):
        squares[:, i + 1] += squares[:, i]
    found = []
    for lengths in (LENGTHS[:2], LENGTHS[2:]):
        firsts = [np.arange(0, steps, max(1, length // 4)) for length in lengths]
        start = np.concatenate(firsts)
        stop = np.minimum(start + lengths.repeat(list(map(len, firsts))), steps)
        width = (stop - start)[:, None]
        score = (summed[stop] - summed[start]) / width
        information = squares[stop, stop] + squares[start, start] - 2 * squares[start, stop]
        information /= width**2
        found += [_log_bayes_factor(score, information, *fall) for fall in FALLS]
    return found


def _log_bayes_factor(
    score: np.ndarray, information: np.ndarray, mean: float, variance: float
) -> np.ndarray:
    """Averaged over the shapes along the first axis, with their size integrated out."""
    narrowing = 1 / (1 + information * variance)
    fit = ((score * variance + mean) ** 2 * narrowing - mean**2) / (2 * variance)
    # No shape counts as more than 1e300 times less likely than the best fit of any size.
    offset = np.divide(score**2, 2 * information, np.zeros_like(fit), where=information > 0)
    offset = offset.max(axis=0)
    return offset + np.log((np.exp(fit - offset) * np.sqrt(narrowing)).mean(axis=0) + 1e-300)
