"""Whole commands, timed from start to exit. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from adcore.report import catalog
from benchmarks import harness

PLAIN = "import pandas as pd\npd.Series([1, 2, 3]).plot();"


class Cost(NamedTuple):
    """The peak is that of the largest process, which for a report is the notebook's kernel."""

    seconds: float
    megabytes: float
    printed: str


def run(*arguments: object, code: int = 0, **options: Any) -> Cost:
    """Run this Python with the arguments. Any other exit code than `code` is an error."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if process.returncode != code:
            print(errors.read()[-2000:], file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, command)
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def report(name: str, out: Path, *flags: object, **options: Any) -> Cost:
    return run("-m", "adcore", "run", name, "--out", out, *flags, **options)


def papermill(notebook: Path, folder: Path, *flags: object) -> Cost:
    kernel = "-k", "python3", "-l", "python"
    return run("-m", "papermill", *kernel, notebook, folder / "out.ipynb", *flags, cwd=folder)


def by_hand(folder: Path, node: nbformat.NotebookNode, *flags: str) -> float:
    """One run of papermill and then of nbconvert: the median of three."""
    nbformat.write(node, folder / "in.ipynb")

    def both() -> None:
        papermill(folder / "in.ipynb", folder, *flags)
        run("-m", "nbconvert", "--to", "html", folder / "out.ipynb")

    return harness.seconds(both, 3)


def plain_notebook(folder: Path) -> float:
    """The overhead that any report has: a notebook that imports pandas and draws one plot."""
    return by_hand(folder, nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(PLAIN)]))


def named_notebooks() -> list[str]:
    """Those on the command line, or all ten."""
    return [catalog.find(name).name for name in sys.argv[1:]] or list(catalog.notebooks())


def show(row: dict[str, Any]) -> dict[str, Any]:
    """Print a row as soon as it is known."""
    cells = (
        f"{x:,.2f} {name}" if isinstance(x, float) else f"{x!s:<12}" for name, x in row.items()
    )
    print(*cells, sep="  ", flush=True)
    return row
