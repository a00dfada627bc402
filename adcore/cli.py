"""The `adcore` command. Heavy imports wait inside the commands, so that help comes at once."""

import atexit
import gc
import io
import itertools
import signal
import sys
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import adcore
from adcore.errors import InputError
from adcore.report import catalog

if TYPE_CHECKING:
    from adcore.report.batch import Part

app = typer.Typer(
    help="Ad-science notebooks that double as client reports and lessons.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
NotebookName = Annotated[
    str, typer.Argument(metavar="NOTEBOOK", help="A name from `adcore list`, or an edited copy.")
]
Flags = Annotated[
    list[str] | None,
    typer.Option("-p", "--param", metavar="NAME=VALUE", help="Set a parameter. Repeatable."),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"adcore {adcore.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that lacks a character of a column's name must not fail a finished run.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    _start_quickly()


def _start_quickly() -> None:
    # Imports make many objects and no garbage, and the end of the process frees everything.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Where JupyterLab has installed it, jsonschema spends over a second building this parser of
    # addresses, which no notebook's schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None


@app.command("list")
def list_notebooks() -> None:
    """List the notebooks, their questions and their scenarios."""
    for notebook in catalog.notebooks().values():
        print(f"{notebook.name}: {notebook.question}")
        _print_scenarios(notebook)


def _print_scenarios(notebook: catalog.Notebook) -> None:
    for name, path in notebook.scenarios.items():
        first = path.read_text(encoding="utf-8", errors="replace").partition("\n")[0]
        print(f"  {name:<13} {first.lstrip('# ') if first.startswith('#') else ''}")


@app.command()
def describe(name: NotebookName) -> None:
    """Show a notebook's roles and parameters, and a few sample rows."""
    with _plain_errors():
        notebook = catalog.find(name)
    print(f"{notebook.name}: {notebook.question}\n\nRoles (name a column with -p ROLE=COLUMN)")
    for role in notebook.study.roles:
        print(
            f"  {role.name:<12} {'required' if role.required else 'optional'}  {role.description}"
        )
        if others := [name for rank in role.ranks for name in rank if name != role.name]:
            found = textwrap.shorten(f"also found as {', '.join(others)}", 74, placeholder=" ...")
            print(f"{'':<25}{found}")
    print("\nParameters (set one with -p NAME=VALUE)")
    print(textwrap.indent(notebook.parameters_cell, "  "))
    print("\nScenarios (choose one with --params)")
    _print_scenarios(notebook)
    with notebook.sample.open(encoding="utf-8") as sample:
        print(f"\nSample rows (simulated)\n  {'  '.join(itertools.islice(sample, 6))}", end="")


@app.command()
def run(
    name: NotebookName,
    params: Annotated[
        str | None,
        typer.Option(metavar="FILE|SCENARIO", help="A YAML file, a results.json, or a scenario."),
    ] = None,
    data: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH|URL",
            help="CSV, Excel, JSON or Parquet. Repeat it, or use a pattern, for many.",
        ),
    ] = None,
    flags: Flags = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Write a report for each value of a column."),
    ] = None,
    lesson: Annotated[
        bool, typer.Option("--lesson", help="Include the lessons and show the code.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. Default: reports/NOTEBOOK.")
    ] = None,
) -> None:
    """Run a notebook and write its report."""
    # Stop as on Ctrl-C, so that the kernel and the temporary files go too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _plain_errors(), ExitStack() as running:
        notebook = catalog.find(name)
        from adcore.report.kernel import Kernel
        from adcore.report.overrides import gather, will_simulate

        # The kernel does its imports while this process does its own. It waits for parameters to
        # be checked, since it would slow the answer to a mistake.
        kernel = running.enter_context(closing(Kernel(notebook.path.parent)))
        if params is None and not flags:
            kernel.start()
        overrides = gather(notebook, params, data, flags or [])
        kernel.start()
        out = out or Path("reports", notebook.name)
        if by is None and will_simulate(notebook, overrides):
            print("Simulated data: no file was given, so this report describes no real campaign.")
        from adcore.report.batch import build_batch
        from adcore.report.build import build
        from adcore.report.execute import NotebookError

        try:
            if by is not None:
                parts = build_batch(notebook, kernel, overrides, by, out, lesson)
                raise typer.Exit(_print_batch(parts, out))
            record = build(notebook, kernel, overrides, out, lesson)
        except NotebookError as error:
            print(f"The notebook failed, and no report was written.\n{error}", file=sys.stderr)
            raise typer.Exit(1) from None

    _print_record(record, out)


def _print_batch(parts: list["Part"], out: Path) -> int:
    """Return the exit code: 2 if some group's input was wrong, and 1 if the notebook failed."""
    failed = [part for part in parts if part.error]
    for part in failed:
        print(f"Error in {part.label!r}: {part.error}", file=sys.stderr)
    print(f"Wrote {len(parts) - len(failed):,} of {len(parts):,} reports: {out / 'index.html'}")
    return min((2 if isinstance(part.error, InputError) else 1 for part in failed), default=0)


def _print_record(record: dict[str, Any], out: Path) -> None:
    read = record["input"]
    if read["rows_set_aside"]:
        print(
            f"Set aside {read['rows_set_aside']:,} of {read['rows_read']:,} rows, listed in "
            f"{out / 'tables' / 'set_aside.csv'}."
        )
    for note in read["notes"]:
        print(textwrap.fill(note, 100))
    print(textwrap.fill(record["summary"], 100))
    for check in record["checks"]:
        if check["status"] != "pass" and check["message"] not in record["summary"]:
            found = f"{check['status'].capitalize()} ({check['name']}): {check['message']}"
            print(textwrap.fill(found, 100))
    print(f"Report: {out / 'report.html'}")


@app.command()
def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The folder of a saved model.")],
    data: Annotated[str, typer.Option(metavar="PATH|URL", help="The rows to score.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The CSV file to write. Default: print.")
    ] = None,
    flags: Flags = None,
) -> None:
    """Score new rows with a model that pcvr, distillation or headlines saved."""
    with _plain_errors():
        from adcore.report.scoring import write_scores

        write_scores(model, data, out, flags or [])


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    student: Annotated[bool, typer.Option("--student", help="Leave the solutions out.")] = False,
) -> None:
    """Make an editable copy of the notebooks, scenarios, samples and manual."""
    with _plain_errors():
        copied, kept = catalog.copy_collection(folder, student)
    print(f"Copied {len(copied)} files into {folder}.")
    for path in kept:
        print(f"Kept the existing {path}.")
    print(f"Open {folder / 'notebooks'} in JupyterLab, or give a notebook's path to `adcore run`.")
