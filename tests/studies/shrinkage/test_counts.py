"""The quick routes through codes, against plain ones."""

import numpy as np
import pandas as pd
import pytest

from adcore.studies.shrinkage.counts import Counts, sorting


@pytest.mark.parametrize(("columns", "values"), [(1, 50), (4, 5), (31, 3), (6, 10**6)])
def test_rows_sort_as_by_each_column_in_turn_even_past_64_bits(columns, values):
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.unique(rng.integers(-1, values, (2000, columns)), axis=0))
    codes = rows.T.astype(np.int32)
    np.testing.assert_array_equal(sorting(*codes), np.lexsort(codes[::-1]))


def test_an_ads_largest_cell_is_the_first_of_any_that_tie():
    rng = np.random.default_rng(0)
    ad = np.repeat(np.arange(200), rng.integers(1, 6, 200))
    impressions = rng.integers(0, 3, len(ad)).astype(float)
    found = Counts(ad, 0 * impressions, impressions).largest_cells()
    np.testing.assert_array_equal(found, pd.Series(impressions).groupby(ad).idxmax())
