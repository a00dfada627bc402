"""Each notebook through Python, `adcore run` and bare papermill, with its model and a cold start.

Name notebooks to run only those. Each figure is of a whole process, imports included: the median of
three runs where a target rests on it, and otherwise one run.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from benchmarks.harness import publish, target, without_lessons
from benchmarks.reports import commands
from benchmarks.reports.commands import Cost, show
from benchmarks.reports.inputs import CASES, TRAIN_NETWORKS, prepared

# An interface costs the same whatever the format, so only Python meets them all.
RUNS = [
    ("small", "Python", "CSV"),
    ("small", "Python", "Parquet"),
    ("small", "Python", "frame"),
    ("small", "adcore run", "CSV"),
    ("small", "papermill", "CSV"),
    ("large", "Python", "CSV"),
    ("large", "Python", "Parquet"),
    ("large", "Python", "frame"),
    ("large", "adcore run", "CSV"),
    ("large", "adcore run", "Parquet"),
    ("large", "papermill", "Parquet"),
]
# Training outweighs the rest, so these meet each interface and each format once or twice.
RUNS_WITH_NETWORKS = [
    ("small", "Python", "frame"),
    ("small", "adcore run", "CSV"),
    ("small", "papermill", "Parquet"),
    ("large", "Python", "Parquet"),
    ("large", "adcore run", "CSV"),
]
JUDGED_RUNS = 3
COLD = ("lift", "alerts", "interest")
CACHES = ("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "PYTHONPYCACHEPREFIX")
Row = dict[str, Any]


def call(function: str, *arguments: object) -> tuple[Cost, Any]:
    code = f"import sys, benchmarks.reports.calls as calls; calls.{function}(*sys.argv[1:])"
    cost = commands.run("-c", code, *arguments)
    return cost, json.loads(cost.printed.splitlines()[-1])


def through(name: str, size: str, interface: str, kind: str, folder: Path, **options: Any) -> Cost:
    given = prepared(name, size)
    file, keywords = given.file(kind), given.keywords
    if interface == "Python":
        cost, reading = call("estimate", name, file, keywords, kind)
        return cost._replace(seconds=cost.seconds - reading)
    if interface == "adcore run":
        return commands.report(name, folder / size, "--data", file, "--params", keywords, **options)
    nbformat.write(without_lessons(name), folder / "in.ipynb")
    return commands.papermill(folder / "in.ipynb", folder, "-r", "data", file, "-f", keywords)


def median(cost: Callable[[], Cost], runs: int) -> Cost:
    return sorted(cost() for _ in range(runs))[runs // 2]


def scan(name: str, kind: str) -> Cost:
    cost, seconds = call("scan", prepared(name, "large").file(kind), CASES[name].query)
    return cost._replace(seconds=seconds)


def measure(name: str, folder: Path) -> Iterator[Row]:
    rows = {size: prepared(name, size).rows for size in ("small", "large")}

    def row(size: str, what: str, kind: str, seconds: float, peak: float | None = None) -> Row:
        place = {"notebook": name, "size": size, "rows": rows[size], "what": what, "format": kind}
        return show(place | {"seconds": seconds} | ({"peak MB": peak} if peak else {}))

    if name not in TRAIN_NETWORKS:
        through(name, "small", "Python", "CSV", folder)  # this fills the caches
    for run in RUNS_WITH_NETWORKS if name in TRAIN_NETWORKS else RUNS:
        runs = JUDGED_RUNS if "adcore run" in run and name not in TRAIN_NETWORKS else 1
        yield row(*run, *median(partial(through, name, *run, folder), runs)[:2])
    large = prepared(name, "large")
    if name in TRAIN_NETWORKS:
        model = folder / "small" / "model"
        for what, seconds in call("use_model", model, large.file("Parquet"))[1].items():
            yield row("large" if what == "predict" else "small", f"model.{what}", "frame", seconds)
        flags = "--data", large.file("CSV"), "--out", folder / "scores.csv"
        cost = commands.run("-m", "adcore", "score", model, *flags)
        yield row("large", "adcore score", "CSV", *cost[:2])
    else:
        for kind in ("CSV", "Parquet"):
            yield row("large", "DuckDB", kind, *median(partial(scan, name, kind), JUDGED_RUNS)[:2])
    if name in COLD:
        empty = os.environ | {cache: str(folder / cache) for cache in CACHES}
        cost = through(name, "small", "adcore run", "CSV", folder, env=empty)
        yield row("small", "cold caches", "CSV", *cost[:2])


def judge(name: str, seconds: pd.Series, plain: float) -> list[bool]:
    """A large report may take twice DuckDB's time, and an overhead that is counted in two ways."""
    overheads = {
        "a plain notebook": plain,
        "its small report": seconds["small", "adcore run", "CSV"],
    }
    return [
        target(
            f"{name} on large {kind}, over twice DuckDB and {what}",
            seconds["large", "adcore run", kind]
            / (2 * seconds["large", "DuckDB", kind] + overhead),
            most=1,
        )
        for what, overhead in overheads.items()
        for kind in ("CSV", "Parquet")
    ]


def main(names: list[str]) -> bool:
    rows, met = [], []
    with tempfile.TemporaryDirectory() as scratch:
        plain = commands.plain_notebook(Path(scratch))
    print(f"papermill and nbconvert on a plain notebook: {plain:.2f} s")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            found = pd.DataFrame(measure(name, Path(scratch)))
        rows.append(found)
        if name not in TRAIN_NETWORKS:
            met += judge(name, found.set_index(["size", "what", "format"])["seconds"], plain)
    table = pd.concat(rows)
    for value, title in {"seconds": "interface_seconds", "peak MB": "interface_memory"}.items():
        wide = table.pivot_table(value, ["size", "what", "format"], "notebook", sort=False)
        publish(title, wide.round(2 if value == "seconds" else 0))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(commands.named_notebooks()))
