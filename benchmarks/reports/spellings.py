"""Reading a million clicks from CSV files, as different tools and countries write them."""

import tempfile
from pathlib import Path

import duckdb
import pandas as pd

from adcore import tables
from adcore.studies.conversions import NOWCAST
from benchmarks.harness import publish, seconds
from benchmarks.reports.inputs import SEED


def times(shape: str) -> str:
    return ", ".join(f"strftime({x}, '{shape}') as {x}" for x in ("clicked_at", "converted_at"))


ISO = times("%Y-%m-%d %H:%M:%S")
COMMAS = ", ".join(f"replace({x}::varchar, '.', ',') as {x}" for x in ("cost", "value"))
# The columns that are spelt anew, and the options of the file.
SPELLINGS = {
    "plain": (ISO, {}),
    "NA for gaps": (ISO, {"na_rep": "NA"}),
    "gzip": (ISO, {"compression": "gzip"}),
    "2026-03-21T18:30:00Z": (times("%Y-%m-%dT%H:%M:%SZ"), {}),
    "3/21/26 6:30 PM": (times("%-m/%-d/%y %-I:%M %p"), {}),
    "21.03.2026 and 0,64": (f"{times('%d.%m.%Y %H:%M')}, {COMMAS}", {"sep": ";"}),
    "2026年03月21日": (times("%Y年%m月%d日 %H:%M"), {}),
    "$0.64": (f"{ISO}, '$' || cost as cost, '$' || value as value", {}),
    "Sat, March 21, 2026": (times("%a, %B %d, %Y %H:%M"), {}),
}


def reading(file: Path) -> dict[str, float]:
    scan = f"select count(columns(*)) from '{file}'"
    return {
        "adcore": seconds(lambda: tables.load(file, NOWCAST.roles, {}), 3),
        "DuckDB's scan": seconds(lambda: duckdb.sql(scan).fetchall(), 3),
    }


def main() -> None:
    rows = duckdb.from_df(NOWCAST.simulate(n_clicks=1_000_000, seed=SEED).rows)
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, (columns, options) in SPELLINGS.items():
            file = Path(scratch, "rows.csv" + ".gz" * ("compression" in options))
            rows.select(f"* replace ({columns})").write_csv(str(file), **options)
            found[name] = reading(file)
    publish("spelling_seconds", pd.DataFrame(found).T)


if __name__ == "__main__":
    main()
