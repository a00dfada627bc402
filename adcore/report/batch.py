"""`--by`: a report for each value of a column, an index page, and a summary table."""

import hashlib
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from adcore.errors import InputError
from adcore.publish import publish
from adcore.report.build import Builder, building
from adcore.report.catalog import Notebook
from adcore.report.execute import NotebookError
from adcore.report.kernel import Kernel
from adcore.report.spreadsheet import write_csv
from adcore.tables import Reading, filters
from adcore.tables.parts import MOST_PARTS, values_of

LONGEST_NAME = 40
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # not file names on Windows


@dataclass(frozen=True)
class Part:
    """One value's report: what its `results.json` holds, or the error that stopped it."""

    value: str
    folder: str
    record: dict[str, Any] = field(default_factory=dict)
    error: Exception | None = None

    @property
    def label(self) -> str:
        return self.value or "(empty)"

    @property
    def status(self) -> str:
        """The worst of its checks."""
        found = {check["status"] for check in self.record.get("checks", [])}
        return (
            "error" if self.error else next((s for s in ("fail", "review") if s in found), "pass")
        )


def folder_names(values: list[str]) -> list[str]:
    """A value names its folder if that is safe on every system. Otherwise it gets a digest."""

    def key(value: str) -> str:
        return unicodedata.normalize("NFKC", value).casefold()

    alike = Counter(map(key, values))

    def name(value: str) -> str:
        safe = re.sub(r"[^\w\- ]+", "_", value)[:LONGEST_NAME].strip("_- ")
        if value and safe == value and alike[key(value)] == 1 and not _DEVICES.fullmatch(value):
            return value
        return f"{safe or 'value'}~{hashlib.sha256(value.encode()).hexdigest()[:10]}"

    return list(map(name, values))


def build_batch(
    notebook: Notebook,
    kernel: Kernel,
    overrides: Mapping[str, Any],
    column: str,
    out: Path,
    lesson: bool = False,
) -> list[Part]:
    """Write every report that can be written. One that fails does not stop the others."""
    if overrides.get("data") is None:
        raise InputError("--by splits a file into groups. Give one with --data.")
    with building(notebook, kernel, overrides, out, lesson, batch=True) as builder:
        values = _values(builder, overrides, column)
        pairs = tqdm(
            list(zip(values, folder_names(list(values)), strict=True)),
            "Reports",
            disable=None,
            leave=False,
        )
        parts = [
            _build_part(builder, {**overrides, "data": values[value]}, column, value, folder, out)
            for value, folder in pairs
        ]

    from adcore.report.html import render_index

    with tempfile.TemporaryDirectory(prefix="adcore-") as built:
        page = builder.page(overrides) | {"column": column}
        Path(built, "index.html").write_text(render_index(parts, page), "utf-8")
        write_csv(_summary(parts, column), Path(built, "summary.csv"))
        publish(Path(built), out, builder.inputs)
    return parts


def _values(builder: Builder, overrides: Mapping[str, Any], column: str) -> dict[str, Any]:
    """Each value, in order, with the data that hold it: another client's file is not named."""
    study, data = builder.notebook.study_name, overrides["data"]
    given = {role.name: overrides.get(role.name) for role in builder.notebook.study.roles}
    reading = {name: overrides.get(name) for name in Reading.__annotations__}
    values: dict[str, list[str]] = {}
    for location in data if isinstance(data, list) else [data]:
        # The kernel reads them, so that its reports can use what it has parsed.
        for value in builder.runner.call(values_of, study, location, column, given, reading):
            values.setdefault(value, []).append(location)
    if not 0 < len(values) <= MOST_PARTS:
        raise InputError(
            f"Column {column!r} has {'too many' if values else 'no'} values for --by, which writes "
            f"1 to {MOST_PARTS:,} reports. Check the column, and any filter in where."
        )
    return {value: held if len(held) > 1 else held[0] for value, held in sorted(values.items())}


def _build_part(
    builder: Builder, overrides: Mapping[str, Any], column: str, value: str, folder: str, out: Path
) -> Part:
    where = [*filters.without(overrides.get("where"), column), filters.only(column, value)]
    heading = f"{column}: {Part(value, folder).label}"
    try:
        return Part(
            value, folder, builder.build({**overrides, "where": where}, out / folder, heading)
        )
    except (InputError, NotebookError) as error:
        return Part(value, folder, error=error)


def _summary(parts: list[Part], column: str) -> pd.DataFrame:
    table = pd.DataFrame(
        part.record.get("metrics", {})
        | {"status": part.status, "folder": part.folder, "error": str(part.error or "")}
        for part in parts
    )
    last = ["status", "folder", "error"]
    table = table[[*table.columns.difference(last, sort=False), *last]]
    table.insert(0, f"{column} (by)" if column in table else column, [part.value for part in parts])
    return table
