"""A result as `results.json` and CSV files. This runs in the notebook's kernel."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import adcore
from adcore.errors import InputError
from adcore.report import FORMAT
from adcore.report.spreadsheet import write_csv
from adcore.results import Result
from adcore.tables.locate import anchor


def export(namespace: Mapping[str, Any], notebook: str, own: list[str], folder: str) -> None:
    """Write the notebook's `result`. `own` names the variables of its parameters cell."""
    result = namespace.get("result")
    if not isinstance(result, Result) or "settings" not in namespace:
        raise InputError("The notebook must leave its `settings` and `result` in those variables.")
    params = {name: namespace.get(name) for name in own} | namespace["settings"].values
    if isinstance(params["data"], str | os.PathLike | list | tuple):
        params["data"] = anchor(params["data"], Path.cwd())
    elif params["data"] is not None:
        params["data"] = result.input.source
    counts = ("rows_read", "rows_used", "rows_set_aside", "rows_left_out")
    read = ("roles", "source", "set_aside", "left_out", "notes")
    record = {
        "format": FORMAT,
        "notebook": notebook,
        "version": adcore.__version__,
        "params": params,
        "input": {name: getattr(result.input, name) for name in counts + read},
        "summary": result.summary(),
        "metrics": {name: x if math.isfinite(x) else None for name, x in result.metrics.items()},
        "checks": [asdict(check) for check in result.checks],
    }
    text = json.dumps(record, indent=2, allow_nan=False, default=str)
    Path(folder, "results.json").write_text(text + "\n", encoding="utf-8")
    if (model := getattr(result, "model", None)) is not None:
        model.save(Path(folder, "model"))
    Path(folder, "tables").mkdir()
    for name, table in result.tables.items():
        write_csv(table, Path(folder, "tables", f"{name}.csv"))
