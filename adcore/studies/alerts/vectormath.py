"""`log` and `exp` for compiled loops.

numba calls the C library for one number at a time, which keeps a loop from using vector
instructions. These compile to plain arithmetic instead, and agree with `math` to rounding.
"""

import functools
import math
from typing import Any

import numpy as np

TINY, MOST_EXPONENT = 1e-300, 500.0
_FRACTION_BITS = 52
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG_2 = math.log(2)
_LOG_2_HEAD, _LOG_2_TAIL = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds a number to a whole one, and leaves that in the sum's lowest bits.
_ROUNDER = 1.5 * 2**_FRACTION_BITS
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ATANH_SERIES = np.array([2 / n for n in range(19, 0, -2)])
_EXP_SERIES = np.array([1 / math.factorial(n) for n in range(12, -1, -1)])


def log(x: float) -> float:
    """Of a finite number, taken to be at least `TINY`."""
    return math.log(max(x, TINY))


def exp(x: float) -> float:
    """Of a number taken to be within `MOST_EXPONENT` of zero."""
    return math.exp(min(max(x, -MOST_EXPONENT), MOST_EXPONENT))


def _log_by_series(x: float) -> float:
    bits = np.float64(max(x, TINY)).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    near_one = np.int64(bits - (twos << _FRACTION_BITS)).view(np.float64)
    z, total = (near_one - 1) / (near_one + 1), 0.0
    for n in range(len(_ATANH_SERIES)):
        total = total * (z * z) + _ATANH_SERIES[n]
    return twos * _LOG_2 + z * total


def _exp_by_series(x: float) -> float:
    x = min(max(x, -MOST_EXPONENT), MOST_EXPONENT)
    twos = np.float64(x * (1 / _LOG_2) + _ROUNDER).view(np.int64) - _ROUNDER_BITS
    rest, total = x - twos * _LOG_2_HEAD - twos * _LOG_2_TAIL, 0.0
    for n in range(len(_EXP_SERIES)):
        total = total * rest + _EXP_SERIES[n]
    return np.int64(np.float64(total).view(np.int64) + (twos << _FRACTION_BITS)).view(np.float64)


@functools.cache
def register() -> None:
    """Have numba compile the series wherever it meets `log` or `exp`."""
    from numba.extending import overload

    options: Any = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": True}
    overload(log, jit_options=options, strict=False)(lambda x: _log_by_series)
    overload(exp, jit_options=options, strict=False)(lambda x: _exp_by_series)
