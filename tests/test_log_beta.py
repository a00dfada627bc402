import math

import numpy as np
import pytest
from scipy.special import betaln

from adcore.log_beta import BLOCK, SHORTEST, log_beta


@pytest.mark.parametrize("powers", [(-30, 2), (-2, 3), (0.91, 3), (2, 3)])
def test_long_arrays_agree_with_scipy(powers):
    p, q = 10 ** np.random.default_rng(0).uniform(*powers, (2, 2 * BLOCK + 1))
    np.testing.assert_allclose(log_beta(p, q), betaln(p, q), rtol=1e-11, atol=1e-12)
    np.testing.assert_allclose(log_beta(3, q), betaln(3, q), rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("p", [1, 7, 8, 100])
def test_no_digits_are_lost_beside_a_large_argument(p):
    q = np.geomspace(1e-3, 1e30, SHORTEST)
    exact = math.log(math.factorial(p - 1)) - np.log(q + np.arange(p)[:, None]).sum(axis=0)
    np.testing.assert_allclose(log_beta(p, q), exact, rtol=1e-13, atol=1e-12)
