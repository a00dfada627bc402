"""`adcore score`: a saved model and new rows become a CSV file."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from adcore import models
from adcore.errors import InputError
from adcore.parameters import model_of, validate
from adcore.publish import publish
from adcore.report.overrides import from_flags
from adcore.report.spreadsheet import write_csv
from adcore.tables.locate import local_files

STUDIES_WITH_MODELS = ("conversions", "text")


def write_scores(folder: Path, data: str, out: Path | None, flags: Sequence[str]) -> None:
    """`folder` holds a model, or a report with one. The flags are keywords of its `scores`."""
    folder = folder / "model" if (folder / "model").is_dir() else folder
    kind = models.read(folder).kind
    if kind not in STUDIES_WITH_MODELS:
        raise InputError(f"{folder} holds a model of an unknown kind, {kind!r}. Upgrade adcore.")
    model = import_module(f"adcore.studies.{kind}").load(folder)
    scores = model.scores(data, **validate(model_of(model.scores), from_flags(flags)))
    with tempfile.TemporaryDirectory(prefix="adcore-") as built:
        file = Path(built, out.name if out else "scores.csv")
        write_csv(scores, file)
        if out is None:
            with file.open(encoding="utf-8", newline="") as rows:
                shutil.copyfileobj(rows, sys.stdout)
            return
        publish(Path(built), out.parent, local_files(data))
    print(f"Scored {len(scores):,} rows: {out}")
