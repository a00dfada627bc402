import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adcore import InputError, tables
from adcore.tables import Role, ads

LATER = Role("later", "time", "", required=False, gaps=True)
EVENING = pd.Timestamp("2026-03-21 18:30")


def times(data, given=None, field="time", **reading):
    data = pd.DataFrame({"time": data}) if isinstance(data, list | pd.Index) else data
    table = tables.load(data, [ads.TIME, LATER], given or {}, **reading)
    return list(table.clock.restore(tables.collect(table.used, table.name)[field]))


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-21 18:30:00", "2026-03-21T18:30", "2026/3/21 18:30", "2026.03.21. 18:30"),
        *("21.03.2026 18:30", "21/03/2026 18:30:00.000", "3/21/2026 6:30:00 PM", "3/21/26 18:30"),
        *("21 Mar 2026 18:30", "Sat, March 21, 2026 6:30 pm", "21-Mar-26 18:30"),
        *("2026年3月21日(土) 18:30", "2026. 3. 21. 오후 6:30", " 2026-03-21 18:30 "),
    ],
)
def test_spellings(save, text):
    assert times([text]) == times(save(f'time,x\n"{text}",1\n')) == [EVENING]


@pytest.mark.parametrize(
    "day",
    [
        "%Y年%m月%d日",
        "%Y년 %m월 %d일",
        "%Y. %m. %d.",
        "%B %d, %Y",
        "%d-%b-%y",
        "%m/%d/%y",
        "%d.%m.%y",
    ],
)
def test_a_quickly_read_spelling_may_be_followed_by_others(save, day):
    moments = list(pd.date_range("2025-12-13", periods=60, freq="611min"))
    texts = [moment.strftime(f"{day} %H:%M") for moment in moments]
    texts += [EVENING.strftime(day.replace("%y", "%Y") + " %H:%M"), EVENING.isoformat()]
    path = save("time,later\n" + "".join(f'"{text}",NA\n' for text in texts))
    assert times(path) == [*moments, EVENING, EVENING]


def test_a_placeholder_hides_no_time_and_no_other_placeholder(save):
    path = save("time,later\n2026-03-01,NA\n2026-03-01,2026-03-21 18:30\n2026-03-01,\\N\n")
    assert times(path, field="later") == [pd.NaT, EVENING, pd.NaT]


@given(st.datetimes(pd.Timestamp("1971-01-01"), pd.Timestamp("2099-01-01")))
def test_times_come_back_to_the_microsecond(moment):
    assert times([moment]) == times([moment.isoformat()]) == [moment]


@pytest.mark.parametrize(
    "values",
    [
        [1, 2],
        [0.5, 7.0],
        [20260301, 20260302],
        [1774117800, 1774117801],
        [1774117800123, 1774117800124],
    ],
)
def test_numbers_come_back_as_given(values):
    assert times(values) == times(list(map(str, values))) == values


def test_epoch_numbers_are_dates():
    table = tables.load(pd.DataFrame({"time": [1774117800000]}), [ads.TIME], {})
    assert table.clock.label(tables.collect(table.used, "")["time"][0]) == "2026-03-21 18:30"
    assert table.clock.parse("2026-03-21 18:30", "as_of") == 1774117800


def test_day_and_month_are_settled_by_any_row_or_asked_for(save):
    early = ["03/04/2026"] * 3000
    assert times(save("\n".join(["time", *early, "13/04/2026"])))[0] == pd.Timestamp("2026-04-03")
    assert times([*early, "04/13/2026"])[0] == pd.Timestamp("2026-03-04")
    with pytest.raises(InputError, match=r"'03/04/2026'.*Set day_first"):
        times(early)
    assert times(early, day_first=False)[0] == pd.Timestamp("2026-03-04")
    with pytest.raises(InputError, match="holds '03/04/2026'"):
        times(["2026-03-01"] * 3000 + ["03/04/2026"])


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/New_York"])
@pytest.mark.parametrize("form", ["typed", "text", "parquet"])
def test_zones_keep_the_instant_and_the_local_day(zone, form, tmp_path):
    days = pd.date_range("2026-03-01", periods=21, tz=zone)
    data = pd.DataFrame({"time": days.astype(str) if form == "text" else days})
    if form == "parquet":
        data.to_parquet(data := tmp_path / "a.parquet")
    assert times(data) == list(days)
    table = tables.load(data, [ads.TIME], {})
    local = table.clock.moments(tables.collect(table.used, "")["time"]).normalize()
    assert list(local) == list(days.tz_localize(None))


@pytest.mark.parametrize(
    "columns",
    [
        {"time": ["2026-03-01 10:00+09:00", "2026-03-01 11:00"]},
        {"time": ["2026-03-01 10:00:00"] * 2000 + ["2026-03-01T11:00:00Z"]},
        {"time": [EVENING], "later": [EVENING.tz_localize("UTC")]},
        {"time": [EVENING, EVENING.tz_localize("UTC")]},
    ],
)
def test_times_with_and_without_a_zone_do_not_mix(columns):
    with pytest.raises(InputError, match="with and without a zone"):
        times(pd.DataFrame(columns))


def test_a_time_in_several_columns():
    day = EVENING.normalize()
    assert times(pd.DataFrame({"date": ["2026-03-21"], "time": ["18:30"]})) == [EVENING]
    assert times(pd.DataFrame({"date": [day], "hour": [18]})) == [EVENING.floor("h")]
    assert times(pd.DataFrame({"Month": ["March 2026"], "Day": ["2026-03-21"]})) == [day]
    assert times(pd.DataFrame({"year": [2026], "month": [3], "day": [21]})) == [day]
    for month in ("March", 3):
        parts = pd.DataFrame({"month": [month], "day": [21]})
        assert times(parts, year=2026) == [day]
        with pytest.raises(InputError, match="no year"):
            times(parts)


def test_dates_without_years_cannot_cross_new_year():
    with pytest.raises(InputError, match="January and December"):
        times(["Dec 31", "Jan 1"], year=2026)


def test_gaps_and_values_that_come_late(save):
    rows = "time,later\n" + "2026-03-01,\n" * 2000 + "2026-03-01,21.03.2026 18:30\n"
    assert times(save(rows), field="later")[-2:] == [pd.NaT, EVENING]
    assert pd.isna(
        times(pd.DataFrame({"time": [5, 6], "later": [-1, 9]}), field="later")
    ).tolist() == [True, False]


@pytest.mark.parametrize("text", ["soon", "2026-02-30", "18:30", "2026-03-21 18:75"])
def test_what_is_no_time_is_named(text):
    with pytest.raises(InputError, match=f"should hold dates or times, but holds '{text}'"):
        times(["2026-03-01", text])


def test_serial_days_are_dates_but_seconds_from_the_start_are_not():
    def clock(values):
        return tables.load(pd.DataFrame({"time": values}), [ads.TIME], {}).clock

    assert clock([46102, 46103]).parse("46102", "as_of") == EVENING.normalize().timestamp()
    assert times([46102, 46103]) == [46102, 46103]
    assert not clock([46102] * 2000 + [90_000]).is_calendar


def test_a_column_with_no_times_has_no_zone_to_differ_in():
    columns = pd.DataFrame({"time": [EVENING.tz_localize("UTC")], "later": [pd.NaT]})
    assert times(columns, field="later") == [pd.NaT]


@pytest.mark.parametrize("number", [26032118, 2026032118, 202603211800, 20260321180000])
def test_digits_down_to_the_hour_are_times(save, number):
    table = tables.load(save(f"hour\n{number}\n"), [ads.TIME], {})
    (seconds,) = tables.collect(table.used, "")["time"]
    assert table.clock.label(seconds) == "2026-03-21 18:00"
    assert (
        table.clock.parse(number, "as_of") == table.clock.parse("2026-03-21 18:00", "") == seconds
    )
    assert times([number]) == [number]


def test_hours_run_on_over_midnight_and_a_later_row_tells_them_from_days():
    def span(values):
        table = tables.load(pd.DataFrame({"time": values}), [ads.TIME], {})
        seconds = tables.collect(table.used, "")["time"]
        return seconds.max() - seconds.min()

    assert span([14102123, 14102200]) == 3600
    assert span([20100123] * 2000 + [20100200]) == 3600
    assert span([20100123] * 2000 + [20100124]) == 86_400
    assert span([14102100, 14102199, 14150000]) == 47_900
    with pytest.raises(InputError, match="but also '14102199', which is no date"):
        span([14102100] * 2000 + [14102199])


def test_a_short_year_among_long_ones_is_not_the_first_century():
    assert times(["21.03.2026 18:30", "21.03.26 18:30"]) == [EVENING] * 2


@pytest.mark.parametrize("shape", ["%y/%m/%d", "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"])
@pytest.mark.parametrize("start", ["2024-03-13", "2024-12-20"])
def test_a_year_of_two_digits_may_come_first(shape, start):
    days = pd.date_range(start, periods=14)
    assert times(days.strftime(shape)) == list(days)


def test_the_fifteenth_of_each_month_is_not_the_year_2015():
    days = pd.date_range("2022-01-15", periods=36, freq=pd.DateOffset(months=1))
    assert times(days.strftime("%d/%m/%y")) == list(days)


def test_a_date_far_down_a_file_settles_the_order(save):
    path = save("time\n" + "03/04/2026\n" * 60_000 + "13/04/2026\n")
    assert times(path)[0] == pd.Timestamp("2026-04-03")


def test_a_client_keeps_the_local_days_of_its_own_zone(save):
    path = save("time,client\n2026-03-21T18:30:00-05:00,a\n2026-03-21T18:30:00+09:00,b\n")
    for client in "ab":
        table = tables.load(path, [ads.TIME], {}, where=f'client is "{client}"')
        assert table.clock.label(tables.collect(table.used, "")["time"][0]) == "2026-03-21 18:30"
