"""SQL for the seconds of the commonest spellings of a time, and null for any other.

The patterns in `dates` read every spelling, but take twenty times as long.
"""

import re
from datetime import datetime

from adcore.tables.engine import literal

_ISO_DAY, _ISO_TIME = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y.%m.%d.", "%Y. %m. %d."),
    *("%Y年%m月%d日", "%Y년 %m월 %d일"),
    *("%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"),
)
_DAYS_BY_ORDER = {
    None: ("%d.%m.%Y",),
    True: ("%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%y", "%d/%m/%y"),
    False: ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"),
}
_TIMES = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def zoned(raw: str) -> str:
    shape = literal(rf"{_ISO_DAY}{_ISO_TIME}(Z| UTC|[-+]\d\d(:\d\d)?)")
    instant = f"epoch_us(try_cast({raw} as timestamptz)) / 1e6"
    return f"if(regexp_full_match({raw}, {shape}), {instant}, null)"


def like(raw: str, example: str, day_first: bool | None) -> str:
    """Times with no zone that are spelt as the example is."""
    shapes = (day + time for day in (*_DAYS, *_DAYS_BY_ORDER[day_first]) for time in _TIMES)
    if shape := next((shape for shape in shapes if _is_spelt(example, shape)), None):
        # %Y would take 26 for the year 26, which nanoseconds cannot reach.
        moment = f"try(try_strptime({raw}, '{shape}')::timestamp_ns)"
    else:
        iso = literal(f"{_ISO_DAY}({_ISO_TIME})?")
        moment = f"if(regexp_full_match({raw}, {iso}), try_cast({raw} as timestamp), null)"
    return f"epoch_us({moment}) / 1e6"


def _is_spelt(text: str, shape: str) -> bool:
    if not set(re.sub("%.", "", shape)) <= set(text):  # compiling a shape takes a millisecond
        return False
    try:
        return bool(datetime.strptime(text, shape))
    except ValueError:
        return False
