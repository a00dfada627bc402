"""Dates and times as people write them: `2026/3/1`, `1 Mar 2026 6:30 PM`, `2026年3月1日`."""

import re
from collections.abc import Sequence
from datetime import date, timedelta, timezone

import numpy as np

from adcore.errors import InputError
from adcore.tables import shortcuts
from adcore.tables.clock import Clock
from adcore.tables.engine import let, literal, refuse
from adcore.tables.numbers import MISSING
from adcore.tables.options import Reading
from adcore.tables.origin import Origin

NO_TIME = (*MISSING, "nat", "0000-00-00", "0000-00-00 00:00:00")
_ZONE = r"(z|(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?|[-+]\d\d(?::?\d\d)?)"
_TIME = rf"(午前|午後|오전|오후)?\s*(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*(am|pm)?\s*{_ZONE}?$"
_PARTS = "['half', 'hour', 'minute', 'second', 'meridiem', 'zone']"
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\(.+\)"
_GAPS = r"[-/.,\s年月日년월일]+|t$"
_BY_NAME = [f"{a} {b}" for m in ("%b", "%B") for a, b in ((m, "%d"), ("%d", m))]
_OPEN = r"^\d\d?[-/ ]\d\d?([-/ ]|$)"
_SHORT = r"^\s*(\d\d[-/.]\d\d[-/.]\d\d(\D|$))"
_PAST_TWELVE = r"^\D*(\d\d?\D+)?(1[3-9]|[23]\d)(\D|$)"
_YEARLESS = r"^(\d\d?[-/. 月]+\d\d?|[a-z]+[-. ]+\d\d?|\d\d?[-. ]+[a-z]+)[.日]?(\s+\d\d?:.*)?$"


def present(text: str, absent: Sequence[str] = NO_TIME) -> str:
    return f"lower(trim({text})) not in ({', '.join(map(literal, absent))})"


def _day(text: str, day_first: bool, year: int | None) -> str:
    """SQL for the seconds at which the date in a lower-case text begins."""
    date = f"regexp_replace({text}, {literal(f'{_TIME}|{_WEEKDAY}')}, '', 'g')"
    date = f"trim(regexp_replace(trim({date}), {literal(_GAPS)}, ' ', 'g'))"
    orders = ["%d %m" if day_first else "%m %d", *_BY_NAME]
    formats = [f"{order} {digits}" for order in orders for digits in ("%y", "%Y")]
    formats += ["%Y %m %d", "%Y %b %d", "%Y %B %d", "%Y %m", "%b %Y", "%B %Y"]
    if year:
        date, formats = f"{date} || ' {year}'", [f"{order} %Y" for order in orders]
    seconds = f"epoch(try_strptime({date}, {formats}))"
    return let("s", seconds, "if(s > -2.3e9, s, null)")  # the year 26 is a misreading


def _offset(zone: str) -> str:
    digits = f"regexp_extract({zone}, '([-+])(\\d\\d?):?(\\d\\d)?$', ['sign', 'h', 'm'])"
    hours, minutes = (f"coalesce(try_cast({digits}.{part} as int), 0)" for part in "hm")
    return f"if({digits}.sign = '-', -1, 1) * ({hours} * 3600 + {minutes} * 60)"


def looks_like_date(text: str) -> bool:
    return bool(re.search(r"\d{4}[-/.年년]|\d[-/.]\d\d?[-/.]\d|[A-Za-z].+\d{4}|^\d{8,}$", text))


def parse(
    raw: str, sample: list[str], name: str, origin: Origin, reading: Reading
) -> tuple[str, Clock]:
    """SQL for the instant in a text expression, and its clock. Other text stops the query."""
    if reading.get("day_first") is None and _is_year_first(raw, sample, origin):
        raw = f"regexp_replace({raw}, '{_SHORT}', '20\\1')"
        sample = [re.sub(_SHORT, r"20\1", value) for value in sample]
    text, where = f"lower(trim({raw}))", f"In {origin.name}, column {name!r}"
    texts = [value.strip().lower() for value in sample]
    year = _year(texts, text, where, origin, reading)
    day_first = _is_day_first(texts, text, year, where, origin, reading)
    day = _day("v", day_first is not False, year)
    if day_first is None:  # 03/04/2026 among other spellings could still mean either
        doubtful = f"regexp_matches(v, {literal(_OPEN)}) and {day} != {_day('v', False, year)}"
        day = f"if({doubtful}, null, {day})"
    hour, minute, second = (
        f"coalesce(try_cast(t.{part} as double), 0)" for part in ("hour", "minute", "second")
    )
    half = "(t.half || t.meridiem)"
    hours = f"if({half} = '', {hour}, {hour} % 12 + if({half} in ('pm', '午後', '오후'), 12, 0))"
    valid = f"{hour} <= 24 and {minute} < 60 and {second} < 61"
    offset = f"if(t.zone in ('', 'z', '+00:00'), 0, {_offset('t.zone')})"
    instant = f"if({valid}, {day} + {hours} * 3600 + {minute} * 60 + {second} - {offset}, null)"

    zoned = any((found := re.search(_TIME, value)) and found[6] for value in texts)
    unread = refuse(
        f"{where} should hold dates or times, but holds '",
        raw,
        "'. Correct or empty that cell, or name another column. A date and a time of day in two "
        "columns are given as a list, such as [date, time].",
    )
    mixed = refuse(
        f"{where} mixes times with and without a zone, such as '",
        raw,
        "'. Give every time a zone, or none.",
    )
    read = f"""if((t.zone != '') = {zoned}, coalesce({instant}, {unread}),
        if({_day("v", True, year)} is null, {unread}, {mixed}))"""
    general = let("v", text, let("t", f"regexp_extract(v, {literal(_TIME)}, {_PARTS})", read))
    quick = shortcuts.zoned(raw) if zoned else shortcuts.like(raw, sample[0], day_first)
    # Outside a case, DuckDB would compute the patterns' shared parts for every row.
    sql = f"if({raw} is null, null, coalesce({quick}, if({present(raw)}, {general}, null)))"
    if not zoned:
        return sql, Clock("calendar")
    shift = _shift(raw, sample[0], origin)
    return sql, Clock("calendar", zone=timezone(timedelta(seconds=shift)), shift=shift)


def _shift(raw: str, example: str, origin: Origin) -> int:
    """With summer time's offset, no local midnight falls on the day before.

    Rows outside the scope may be another client's, in another country.
    """
    ending = f"lower(right(trim({raw}), 6))"
    if usual := re.search(r"(Z| UTC|[-+]\d\d:\d\d)$", example):
        ending = f"if(suffix({raw}, '{usual[0]}'), '{usual[0].lower()}', {ending})"
    ends = f"{ending} as ending, {origin.scope} as own"
    found = origin.rows().filter(f"contains({raw}, ':')").select(ends).distinct()
    most = f"max({_offset('ending')})"
    return found.aggregate(f"coalesce({most} filter (own), {most}, 0)").fetchall()[0][0]


def _is_year_first(raw: str, sample: list[str], origin: Origin) -> bool:
    """26/03/01 to 26/03/21 are three weeks, as Japan and Korea write them, not twenty years."""
    if not all(re.match(_SHORT, value) for value in sample):
        return False
    short = origin.rows().filter(f"regexp_matches({raw}, '{_SHORT}')")
    found = short.select(f"left(trim({raw}), 8)").distinct().fetchall()
    parts = np.array([re.split(r"\D", day) for (day,) in found], int)
    latest = date.today().year % 100 + 1
    is_valid = ((parts >= [13, 1, 1]) & (parts <= [latest, 12, 31])).all()
    year_first, year_last = (np.ptp(parts @ days) for days in ([365, 30, 1], [1, 30, 365]))
    return bool(is_valid and year_last > 8 * year_first)


def _year(texts: list[str], text: str, where: str, origin: Origin, reading: Reading) -> int | None:
    if sum(bool(re.match(_YEARLESS, value)) for value in texts) <= len(texts) / 2:
        return None
    year = reading.get("year")
    if year is None:
        raise InputError(
            f"{where} holds {texts[0]!r}, which has no year. Set one, as in year=2026."
        )
    day = _day(text, bool(reading.get("day_first")), year)
    month = f"month(make_timestamp(({day} * 1e6)::long))"
    if all(origin.first(text, f"{month} = {number}", 1) for number in (1, 12)):
        raise InputError(f"{where} holds January and December, and no years. Add the years.")
    return year


def _is_day_first(
    texts: list[str], text: str, year: int | None, where: str, origin: Origin, reading: Reading
) -> bool | None:
    """One day past the twelfth, anywhere in the column, settles it. Dots follow the day."""
    if (given := reading.get("day_first")) is not None:
        return given
    if not any(re.match(_OPEN, value) for value in texts):
        return False if any("月" in value for value in texts) else None
    first, last = (_day(text, order, year) for order in (True, False))
    one_way = f"({first} is null) != ({last} is null)"
    settles = f"if(regexp_matches({text}, '{_PAST_TWELVE}'), {one_way}, false)"
    if settled := origin.first(f"{first} is not null", settles, 1):
        return bool(settled[0])
    if doubtful := origin.first(text, f"{first} != {last}", 1):
        raise InputError(
            f"{where} holds dates such as {doubtful[0]!r}, and none shows whether the day or the "
            "month comes first. Set day_first to true or false."
        )
    return True
