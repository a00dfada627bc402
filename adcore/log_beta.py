"""The log of the beta function for long arrays, by Stirling's series.

SciPy's `betaln` takes one element at a time. NumPy's vector logarithms are several times quicker,
and this form loses no digits to the difference of two large log gammas.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

SHORTEST = 4000  # below this, NumPy's cost per call outweighs the gain
BLOCK = 16_000  # elements whose intermediate results stay in the cache


def log_beta(first: ArrayLike, second: ArrayLike) -> Any:
    """As `betaln`, for arguments between 1e-30 and 1e30."""
    both = np.broadcast(first, second)
    if both.ndim != 1 or both.size < SHORTEST:
        return betaln(first, second)
    p, q = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
    blocks = [slice(start, start + BLOCK) for start in range(0, len(p), BLOCK)]
    return np.concatenate([_stirling(p[block], q[block]) for block in blocks])


def _stirling(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    total = p + q
    leading = (0.5 - p) * np.log1p(q / p) + (0.5 - q) * np.log1p(p / q)
    leading -= 0.5 * np.log(total / (2 * np.pi))
    return leading + _remainder(p) + _remainder(q) - _remainder(total)


def _remainder(x: np.ndarray) -> np.ndarray:
    """What Stirling's formula lacks of log gamma, to within 1e-13."""
    least = x.min()
    if least >= 8:
        return _series(x, least)
    # Eight steps of the gamma function's recurrence, whose factors pair up around x (x + 7).
    raised, pair = x + 8, x * (x + 7)
    steps = pair * (pair + 6) * (pair + 10) * (pair + 12)
    power = np.square(np.square(np.square(raised)))
    return _series(raised, 8) + (x - 0.5) * np.log1p(8 / x) + np.log(power / steps) - 8


def _series(x: np.ndarray, least: float) -> np.ndarray:
    terms = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360_360)
    *rest, last = terms[:2] if least >= 100 else terms
    inverse = 1 / x
    square, total = inverse * inverse, np.full_like(inverse, last)
    for term in reversed(rest):
        total *= square
        total += term
    return total * inverse
