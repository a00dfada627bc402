"""The two layouts that a nowcast reads: a row per click, or totals by click day and lag."""

from dataclasses import replace
from typing import Any, Unpack

from adcore import tables
from adcore.errors import InputError
from adcore.studies.conversions import clicks
from adcore.tables import Role, Table, ads

ROLES = (
    clicks.CLICKED_AT,
    replace(clicks.CONVERTED_AT, required=False),
    replace(ads.CAMPAIGN, required=False, gaps=True),
    clicks.TYPE,
    Role(
        "value",
        "number",
        "what the conversion is worth",
        required=False,
        aliases=("revenue", "conversion_value", "conv_value", "metrics.conversions_value"),
        gaps=True,
    ),
    replace(ads.COST, required=False, gaps=True),
    Role(
        "lag",
        "label",
        "for totals, in place of converted_at: days to conversion, as 3 or '1-2 days'",
        required=False,
        aliases=(
            *("lag_bucket", "lag_days", "days_to_conversion", "conversion_lag"),
            *("conversion_lag_bucket", "segments.conversion_lag_bucket"),
        ),
        gaps=True,
        unless="converted_at",
    ),
    Role(
        "conversions",
        "number",
        "for totals: the conversions with that lag",
        required=False,
        aliases=("metrics.conversions",),
        gaps=True,
        unless="converted_at",
    ),
    replace(
        ads.CLICKS,
        description="for totals: the day's clicks",
        required=False,
        gaps=True,
        unless="converted_at",
    ),
)


def load(data: Any, columns: dict[str, Any], **reading: Unpack[tables.Reading]) -> Table:
    """A log has converted_at. To name a lag is to say that the rows are totals."""
    given = columns | {"converted_at": ""} if columns["lag"] else columns
    table = tables.load(data, ROLES, given, **reading)
    if "converted_at" not in table.roles and not {"lag", "conversions"} <= table.roles.keys():
        raise InputError(
            f"{table.name} has no column for converted_at ({clicks.CONVERTED_AT.description}). "
            "Name it with converted_at=COLUMN. For totals by click day, name lag=COLUMN and "
            "conversions=COLUMN instead."
        )
    return table
