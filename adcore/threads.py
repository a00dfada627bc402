"""Threads: more for work that releases the GIL, and fewer for small matrices."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
ELEMENTS_PER_TASK = 16_000
_controller = functools.cache(ThreadpoolController)


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For work that is mostly compiled loops and large arrays."""
    items = list(items)
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(min(len(items), os.cpu_count() or 1)) as pool:
        return list(pool.map(function, items))


def elementwise(function: Callable[..., Any], *arguments: ArrayLike) -> Any:
    """A slow ufunc, such as one of SciPy's special functions, with long arrays shared out."""
    tasks = np.broadcast(*arguments).size // ELEMENTS_PER_TASK
    if tasks < 2:
        return function(*arguments)
    parts = (np.array_split(whole, tasks) for whole in np.broadcast_arrays(*arguments))
    return np.concatenate(in_threads(lambda part: function(*part), zip(*parts, strict=True)))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Idle BLAS threads also spin, and take cores from the next scan."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
