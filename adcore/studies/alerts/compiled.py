"""Loops that run as plain Python while that is quicker than loading numba, and compiled after."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from adcore.jit import njit

R = TypeVar("R")

# Plain Python takes about a microsecond a step, and numba half a second to load machine code.
MOST_PLAIN_STEPS = 500_000
_steps_taken = 0
_lock = threading.Lock()


def loop(function: Callable[..., R], steps: int) -> Callable[..., R]:
    """The function, ready for about so many steps. It must not write to its arguments."""
    global _steps_taken
    with _lock:
        _steps_taken += steps
        if _steps_taken > MOST_PLAIN_STEPS:
            return _compiled(function)
    return np.errstate(all="ignore")(function)


@functools.cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    fast = njit(function, nogil=True)
    return lambda *arguments: fast(*map(_read_only, arguments))


def _read_only(value: Any) -> Any:
    """pandas lends arrays that cannot be written, for which numba would compile a second time."""
    if isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value).view()
        value.flags.writeable = False
    return value
