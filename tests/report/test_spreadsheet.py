import csv

import numpy as np
import pandas as pd
import pytest

from adcore.report.spreadsheet import write_csv


def written(table, folder):
    write_csv(table, folder / "it's [a].csv")
    with (folder / "it's [a].csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_every_kind_of_column_is_spelt_as_pandas_spells_it(tmp_path):
    days = pd.Series(pd.to_datetime(["2026-03-01", None, "2026-03-03"]))
    table = pd.DataFrame(
        {
            "float": [0.1 + 0.2, np.nan, -1e-7],
            "large": [1e22, np.inf, 28.0],
            "single": np.array([0.1, 2, np.nan], np.float32),
            "whole": pd.array([2**62, None, -3], "Int64"),
            "flag": [True, False, True],
            "day": days,
            "time": days + pd.Timedelta("90min"),
            "zoned": days.dt.tz_localize("Asia/Tokyo"),
            "ad": ['a "b", c', "", "二\n行"],
            "Ad": pd.Categorical(["x", None, "x"]),
            "it's": [-1, "one", None],
            "": [None] * 3,
        }
    )
    write_csv(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes().decode() == table.to_csv(
        index=False, lineterminator="\r\n"
    )


def test_a_long_table_keeps_its_order_and_every_digit(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=300_000) * 10.0 ** rng.integers(-20, 20, 300_000)
    header, *rows = written(pd.DataFrame({"x": numbers}), tmp_path)
    assert header == ["x"]
    assert [float(x) for (x,) in rows] == numbers.tolist()


def test_an_empty_table_keeps_its_header(tmp_path):
    assert written(pd.DataFrame(columns=["ad", "ctr"]), tmp_path) == [["ad", "ctr"]]


@pytest.mark.parametrize("kind", [object, "string", "category"])
@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\ta", "\ra", " \u3000\n=a\nb"])
def test_a_formula_stays_text(text, kind, tmp_path):
    table = pd.DataFrame({text: pd.Series([text, "a=b"], dtype=kind), "x": -1})
    assert written(table, tmp_path) == [[f"'{text}", "x"], [f"'{text}", "-1"], ["a=b", "-1"]]
