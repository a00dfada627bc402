"""One report: execute the notebook, render it, and publish the files."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import nbformat

import adcore
from adcore.publish import publish, refuse_unwritable
from adcore.report.catalog import Notebook
from adcore.report.execute import Runner
from adcore.report.kernel import Kernel
from adcore.report.progress import progress_bar
from adcore.tables.locate import local_files


@dataclass(frozen=True)
class Builder:
    """Writes any number of reports of one notebook, in one kernel."""

    notebook: Notebook
    lesson: bool
    inputs: list[Path]
    runner: Runner
    renderer: Future[ModuleType]

    def page(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "title": params.get("title") or self.notebook.title,
            "client": params.get("client"),
            "question": self.notebook.question,
            "date": f"{date.today().day} {date.today():%B %Y}",
            "version": adcore.__version__,
            "lesson": self.lesson,
        }

    def build(self, overrides: Mapping[str, Any], out: Path, part: str = "") -> dict[str, Any]:
        """Write the report into `out`, and return what its `results.json` holds."""
        with tempfile.TemporaryDirectory(prefix="adcore-") as built:
            with progress_bar() as progress:
                node = self.runner.execute(overrides, self.lesson, Path(built), progress)
            record = json.loads(Path(built, "results.json").read_bytes())
            html = self.renderer.result().render(node, self.page(record["params"]) | {"part": part})
            Path(built, "report.html").write_text(html, "utf-8")
            nbformat.write(node, Path(built, "notebook.ipynb"))
            publish(Path(built), out, self.inputs)
        return record


@contextmanager
def building(
    notebook: Notebook,
    kernel: Kernel,
    overrides: Mapping[str, Any],
    out: Path,
    lesson: bool,
    batch: bool = False,
) -> Iterator[Builder]:
    refuse_unwritable(out)
    inputs = [notebook.path, *local_files(overrides.get("data"))]  # a download shows its bar here
    with ThreadPoolExecutor() as pool, closing(Runner(notebook, kernel, batch)) as runner:
        # The renderer takes a second to import, which can pass while the kernel works.
        yield Builder(
            notebook, lesson, inputs, runner, pool.submit(import_module, "adcore.report.html")
        )


def build(
    notebook: Notebook, kernel: Kernel, overrides: Mapping[str, Any], out: Path, lesson: bool
) -> dict[str, Any]:
    with building(notebook, kernel, overrides, out, lesson) as builder:
        return builder.build(overrides, out)
