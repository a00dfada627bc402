"""Which rows belong to a value, for `where` and `--by`, and that a file is parsed once for them."""

import narwhals as nw
import pandas as pd
import pytest

from adcore import tables
from adcore.studies import conversions
from adcore.studies.conversions.network.features import open_log
from adcore.tables import ads, filters, lines
from adcore.tables.parts import values_of

ALIKE = ["Café Ko", "Cafe\u0301 Ko", "Café\u00a0Ko", " Café Ko\t", "\ufeffCafé Ko\u200b\n"]
DIFFERENT = ["Cafe Ko", "café ko", "CaféKo", "\uff23afé Ko", "\u0421afé Ko", "Total", "1.1", "1.10"]


def clicks(data, where=None, **given):
    table = tables.load(data, [ads.AD, ads.CLICKS], given, where=where)
    tally = table.tally({"ad": nw.col("ad")}, clicks=nw.col("clicks").sum())
    return dict(zip(tally.groups["ad"], tally.groups["clicks"], strict=True))


def parts(data):
    return sorted(values_of("adcore.studies.shrinkage:STUDY", data, "client", {}, {}))


@pytest.fixture(params=["csv", "parquet", "json"])
def clients(request, tmp_path):
    rows = pd.DataFrame({"client": ALIKE + DIFFERENT, "ad": "a", "clicks": 1})
    path = tmp_path / "rows"
    options = {"orient": "records"} if request.param == "json" else {"index": False}
    getattr(rows, f"to_{request.param}")(path, **options)
    return path


def test_spellings_that_look_alike_are_one_client_and_no_others_are(clients):
    found = {value: clicks(clients, [filters.only("client", value)]) for value in parts(clients)}
    assert found == {"Café Ko": {"a": len(ALIKE)}} | {name: {"a": 1} for name in DIFFERENT}


def test_a_filter_may_be_typed_in_any_of_the_spellings(clients):
    for typed in ALIKE:
        assert clicks(clients, {"client": typed}) == {"a": len(ALIKE)}
    assert clicks(clients, f'client != "{ALIKE[1]}"') == {"a": len(DIFFERENT)}


def test_labels_follow_the_same_rule(tmp_path):
    pd.DataFrame({"x": 0, "ad": ALIKE + DIFFERENT[:5], "clicks": 1}).to_csv(tmp_path / "a.csv")
    assert clicks(tmp_path / "a.csv") == {"Café Ko": 5} | dict.fromkeys(DIFFERENT[:5], 1)


def test_numbers_in_a_filter_never_reach_a_neighbouring_identifier(save):
    long = 120_210_000_000_000_001
    assert clicks(pd.DataFrame({"ad": [long, long + 1], "clicks": 1}), f"ad = {long}") == {long: 1}
    assert clicks(save("ad,clicks\n1.1,1\n1.10,1\n"), "ad = 1.1") == {"1.1": 1}


def test_amounts_and_flags_match_however_they_are_written(save):
    path = save("ad;clicks;bid;live\na;1,0;0,50;TRUE\nb;2,0;0,75;FALSE\n")
    assert clicks(path, "bid = 0.5") == clicks(path, {"live": True}) == {"a": 1}


def test_total_rows_make_no_part(save):
    assert parts(save("ad,client,clicks\na,Total,1\nb,Acme,2\n,Total,3\n")) == ["Acme", "Total"]
    assert parts(save("ad,client,clicks\na,Beta,1\nb,Acme,2\n,Total,3\n")) == ["Acme", "Beta"]


@pytest.fixture
def scans(monkeypatch):
    """The parses of whole files."""
    made, scan = [], lines.Lines._scan

    def counted(self, on_error):
        made.extend([self.name] * (on_error == "store_rejects"))
        return scan(self, on_error)

    monkeypatch.setattr(lines.Lines, "_scan", counted)
    return made


def test_a_kept_file_is_parsed_once_until_it_changes(save, scans):
    path = save("client,ad,clicks\nx,a,1\ny,a,2\n")
    with tables.parsed_once():
        found = [clicks(path, [filters.only("client", value)]) for value in parts(path)]
        assert (found, scans) == ([{"a": 1}, {"a": 2}], ["ads.csv"])
        assert clicks(save("client,ad,clicks\nx,a,300\n")) == {"a": 300}
    left = tables.engine.connect().sql("from duckdb_tables() where table_name like 'lines%'")
    assert not len(left)


def test_a_file_that_must_be_searched_is_still_parsed_once(save, scans):
    table = tables.load(save("time,x\n2026-03-01T10:00:00Z,1\nodd\n"), [ads.TIME], {})
    assert (scans, table.source.rejected.fetchall()) == (["ads.csv"], [("ads.csv", 3)])


def test_a_layout_that_the_header_reveals_is_parsed_once(save, scans):
    days = pd.date_range("2026-03-01", periods=20)
    totals = "".join(
        f"{day:%F},{lag},{9 - lag}\n"
        for day in days
        for lag in range(3)
        if day + pd.Timedelta(days=lag) <= days[-1]
    )
    result = conversions.nowcast(save(f"date,lag,conversions\n{totals}"), window="3d", backtests=0)
    assert "lag" in result.input.roles
    log = save("clicked_at,converted_at,Campaign name\n2026-03-01,2026-03-02,a\n", "log.csv")
    unset = dict.fromkeys(["ad", "numeric", "categorical", "sequences"])
    assert open_log(log, unset).roles["ad"] == "Campaign name"
    assert scans == ["ads.csv", "log.csv"]
