"""The columns that describe a click, and how they are read for training and for scoring."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from adcore import tables
from adcore.errors import InputError
from adcore.studies.conversions.clicks import CLICKED_AT, CONVERTED_AT, TYPE
from adcore.tables import Role, Table, ads
from adcore.tables.columns import field_names

AD = replace(ads.AD, description="the ad or campaign clicked", required=False, gaps=True)
NUMERIC = Role("numeric", "numbers", "numbers known at the click", required=False)
CATEGORICAL = Role("categorical", "categories", "labels known at the click", required=False)
SEQUENCES = Role("sequences", "categories", "lists known at the click, best first", required=False)
FEATURES = (AD, NUMERIC, CATEGORICAL, SEQUENCES)
# What is known only of clicks that converted can never be a feature as well.
OUTCOME = (replace(CONVERTED_AT, exclusive=True), replace(TYPE, exclusive=True))
ROLES = (CLICKED_AT, *OUTCOME, *FEATURES)
MOST_FEATURES = 100

Columns = Mapping[str, str | list[str] | None]


def open_log(data: Any, columns: Columns, **reading: Unpack[tables.Reading]) -> Table:
    named = sum(len(columns[role.name] or ()) for role in FEATURES if role.is_list)
    if named > MOST_FEATURES:
        raise InputError(f"{named:,} features were named. The limit is {MOST_FEATURES}.")
    # With nothing else to learn from, a campaign stands in for the ad.
    ad = AD if named else replace(AD, stand_in="campaign")
    return tables.load(data, [ad if role is AD else role for role in ROLES], columns, **reading)


def fields(columns: Columns, *roles: Role) -> dict[str, str]:
    """The table's name for each column of these roles, with the user's name for it."""
    found: dict[str, str] = {}
    for role in roles:
        if names := columns.get(role.name):
            names = [names] if isinstance(names, str) else names
            labels = names if role.is_list else [" / ".join(names)]
            found.update(zip(field_names(role, len(names)), labels, strict=True))
    return found
