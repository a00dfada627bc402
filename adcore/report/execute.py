"""Run a notebook with parameters."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from adcore.errors import InputError
from adcore.report.catalog import Notebook
from adcore.report.kernel import Kernel

# Called before each cell with its number, the number of cells, and its section's heading.
Progress = Callable[[int, int, str], None]
# Neither a variable nor a half-drawn figure of one client's run may reach the next client's.
_RESET = "import matplotlib.pyplot as plt; plt.close('all'); get_ipython().reset()"
_KEEP = "from adcore.tables.reuse import keep_parsed; keep_parsed()"
FIRST_SECTION = "Working out the answer"  # the cells above the first heading


class NotebookError(RuntimeError):
    """A cell failed for a reason other than bad input."""


class Runner:
    """Starts the kernel if need be, and clears its variables before each further run.

    With `keeping`, it parses each file once for all of its runs.
    """

    def __init__(self, notebook: Notebook, kernel: Kernel, keeping: bool = False) -> None:
        self._notebook, self._kernel, self._keeping = notebook, kernel, keeping
        self._section = FIRST_SECTION
        self._running = ExitStack()
        self._client: NotebookClient | None = None

    def close(self) -> None:
        self._client = None
        self._running.close()

    def execute(
        self, overrides: Mapping[str, Any], lesson: bool, folder: Path, progress: Progress
    ) -> NotebookNode:
        """Return the executed notebook. Its result is exported into the folder."""
        node, self._section = _prepare(self._notebook, overrides, lesson, folder), FIRST_SECTION
        with self._connected() as client:
            if client.code_cells_executed:
                _run(client, _RESET)
            client.nb = node
            client.reset_execution_trackers()
            for index, cell in enumerate(node.cells):
                headings = re.findall(r"(?m)^## (.+)", cell.source)
                if headings and cell.cell_type == "markdown":
                    self._section = headings[0]
                progress(index, len(node.cells), self._section)
                client.execute_cell(cell, index, client.code_cells_executed + 1)

        node.cells.pop()
        node.metadata.pop("papermill", None)
        for cell in node.cells:
            cell.metadata.pop("papermill", None)
        return node

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function in the kernel. Its arguments and its result are plain JSON values."""
        name = f"{function.__module__}:{function.__name__}"
        value = f"pkgutil.resolve_name({name!r})(*{arguments!r})"
        with self._connected() as client:
            outputs = _run(client, f"import json, pkgutil; print(json.dumps({value}))")
        printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
        return json.loads(printed.splitlines()[-1])

    @contextmanager
    def _connected(self) -> Iterator[NotebookClient]:
        """The running kernel, whose errors become adcore's own."""
        try:
            if self._client is None:
                self._client = self._start()
                if self._keeping:
                    _run(self._client, _KEEP)
            yield self._client
        except CellExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            if error.ename in ("OSError", "PermissionError"):  # such as a full disk
                raise OSError(error.evalue) from None
            raise NotebookError(re.sub(r"\x1b\[[0-9;]*m", "", str(error))) from None
        except DeadKernelError:
            self.close()
            raise NotebookError(f"The kernel stopped during {self._section!r}.") from None

    def _start(self) -> NotebookClient:
        self._running.callback(self._kernel.close)
        client = NotebookClient(
            nbformat.v4.new_notebook(),
            self._kernel.start(),
            record_timing=False,
            shutdown_kernel="immediate",
        )
        # Unlike `client.execute`, this leaves Ctrl-C to stop the run in the usual way.
        self._running.enter_context(client.setup_kernel(cleanup_kc=True))
        return client


def _run(client: NotebookClient, code: str) -> list[NotebookNode]:
    """Run code that is no part of a notebook, and return its outputs."""
    cell = nbformat.v4.new_code_cell(code)
    client.nb = nbformat.v4.new_notebook(cells=[cell])
    return client.execute_cell(cell, 0, store_history=False).outputs


def _prepare(
    notebook: Notebook, overrides: Mapping[str, Any], lesson: bool, folder: Path
) -> NotebookNode:
    node = load_notebook_node(str(notebook.path))
    node.cells = [cell for cell in node.cells if lesson or "lesson" not in cell.metadata.tags]
    if overrides:
        node = parameterize_notebook(
            node, dict(overrides), kernel_name="python3", language="python"
        )
    arguments = notebook.name, notebook.parameter_names, str(folder)
    export = f"from adcore.report.export import export\nexport(globals(), *{arguments!r})"
    node.cells.append(nbformat.v4.new_code_cell(export))
    return node
