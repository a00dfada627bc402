"""Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `3%`, `yes`, `N/A`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

from adcore.errors import InputError
from adcore.tables.engine import literal, refuse
from adcore.tables.origin import Column

MISSING = (
    *("", "-", "--", "\u2013", "\u2014", "na", "n/a", "nan", "null", "none", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
)
FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_SYMBOL = "[$€£¥￥₩₹円원% \u00a0\u202f]"
ORNAMENTS = f"[A-Z]{{1,2}}[$]|USD|EUR|GBP|CHF|JPY|KRW|CAD|AUD|{_SYMBOL}"
# As a Japanese or Korean keyboard types them, and the true minus sign.
_WIDE, _NARROW = "０１２３４５６７８９，．％－−", "0123456789,.%--"  # noqa: RUF001
_NARROWED = str.maketrans(_WIDE, _NARROW)


def _pattern(decimal: str) -> str:
    point, group = re.escape(decimal), "[,']" if decimal == "." else "[.']"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"


def _reads_as(text: str, decimal: str) -> bool:
    return bool(re.fullmatch(_pattern(decimal), re.sub(ORNAMENTS, "", text.translate(_NARROWED))))


def mostly_numbers(texts: Iterable[str], decimal: str) -> bool:
    """Whether a column is one of numbers, so that a stray word in it is a fault and not a label."""
    present = {text: n for text, n in Counter(texts).items() if text.strip().lower() not in MISSING}
    numbers = sum(n for text, n in present.items() if _reads_as(text, decimal))
    return numbers > 0.9 * sum(present.values())


def _votes(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts are numbers under one decimal mark only."""
    readings = ([mark for mark in ".," if _reads_as(text, mark)] for text in set(texts))
    return Counter(marks[0] for marks in readings if len(marks) == 1)


def decimal_mark(
    columns: dict[str, list[str]],
    counts: set[str],
    others: Iterable[list[str]],
    separator: str | None,
    source: str,
) -> str:
    """Work out the decimal mark from samples of columns. `1,234` alone could mean two things.

    Then the columns of `counts`, which are whole, settle it, or failing that the `others`.
    """
    marked = {name: {t for t in texts if "." in t or "," in t} for name, texts in columns.items()}
    votes = _votes(chain(*marked.values()))
    doubtful = [
        (name, text)
        for name, texts in marked.items()
        for text in sorted(texts)
        if "," in text or separator == ";" or name in counts
        if not votes and separator != "," and _reads_as(text, ".")
    ]
    if doubtful:
        grouped = (t for name, t in doubtful if name in counts and not t.endswith("000"))
        votes = Counter("." if "," in text else "," for text in grouped)
        votes = votes or _votes(chain.from_iterable(others))
        if len(votes) != 1:
            raise InputError(
                f"In {source}, column {doubtful[0][0]!r} holds {doubtful[0][1]!r}, whose mark "
                "could separate thousands or decimals. Set decimal to '.' or ',', whichever marks "
                "the decimals."
            )
    return "," if votes[","] > votes["."] else "."


def read(column: Column, decimal: str, source: str) -> str:
    """SQL for the number in a column of any type."""
    if column.is_text:
        return _parse(column.text, decimal, column.name, source)
    if not column.is_number:
        raise InputError(
            f"In {source}, column {column.name!r} should hold numbers, but is of "
            f"type {column.type}. Convert it, or name another column."
        )
    return f"{column.sql}::double"


def _parse(text: str, decimal: str, column: str, source: str) -> str:
    """SQL for the number in a text expression. Text that is no number stops the query."""
    narrow = f"translate({text}, '{_WIDE}', '{_NARROW}')"
    bare = f"regexp_replace({narrow}, {literal(ORNAMENTS)}, '', 'g')"

    def value(digits: str, written: str) -> str:
        ungrouped = f"regexp_replace({digits}, {literal(f'[^-+0-9eE{decimal}]+')}, '', 'g')"
        return f"replace({ungrouped}, ',', '.')::double / if(contains({written}, '%'), 100, 1)"

    usual = literal(f"{_SYMBOL}*{_pattern(decimal)}{_SYMBOL}*")
    word = f"lower(trim({text}))"
    flags = " ".join(f"when {word} = {literal(flag)} then {x}" for flag, x in FLAGS.items())
    fault = refuse(
        f"In {source}, column {column!r} should hold numbers with {decimal!r} as the decimal mark, "
        "but holds '",
        text,
        "'. Correct or empty that cell, name another column, or set decimal to the file's mark.",
    )
    # The plain cast settles nearly every value; the patterns run only on the rest, cheapest first.
    plain = text if decimal == "." else f"replace(replace({text}, '.', 'x'), ',', '.')"
    # Outside a case, DuckDB would compute their shared parts for every row.
    return f"""coalesce(
        try_cast({plain} as double),
        case
            when {text} is null then null
            when regexp_full_match({text}, {usual}) then {value(text, text)}
            when {word} in ({", ".join(map(literal, MISSING))}) then null
            {flags}
            when regexp_full_match({bare}, {literal(_pattern(decimal))})
                then {value(bare, narrow)}
            else {fault}
        end)"""
