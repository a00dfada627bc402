"""A notebook's kernel: a process of this same Python, which can start ahead of its first cell."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jupyter_client.manager import AsyncKernelManager

LONGEST_SOCKET_FOLDER = 80
# Every notebook imports these. Imports make many objects and no garbage.
_HEAD_START = (
    "__import__('gc').set_threshold(100_000)",
    "__import__('adcore.notebook')",
    "__import__('matplotlib.pyplot')",
)


class Kernel:
    """Runs in a notebook's folder. After `close`, it can be started afresh."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running = ExitStack()
        self._manager: AsyncKernelManager | None = None

    def start(self) -> "AsyncKernelManager":
        """Launch the process unless it has been launched, and do not wait for it."""
        if self._manager is not None:
            return self._manager
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from jupyter_core.utils import run_sync

        scratch = self._running.enter_context(tempfile.TemporaryDirectory(prefix="adcore-"))
        # With no folders to search, "python3" can only be the interpreter that runs this.
        specs = KernelSpecManager(kernel_dirs=[])
        manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)
        if os.name == "posix" and len(os.fsencode(scratch)) < LONGEST_SOCKET_FOLDER:
            manager.transport, manager.ip = "ipc", str(Path(scratch, "k"))
        # The kernel is killed at the end, so its temporary files go where they will be cleared.
        environment = os.environ | dict.fromkeys(["TMPDIR", "TEMP", "TMP"], scratch)
        environment.pop("MPLBACKEND", None)
        flags = [f"--IPKernelApp.exec_lines={line}" for line in _HEAD_START]
        stop = run_sync(manager.shutdown_kernel)
        self._running.callback(lambda: manager.has_kernel and stop(now=True))
        run_sync(manager.start_kernel)(
            extra_arguments=["--HistoryManager.hist_file=:memory:", *flags],
            cwd=str(self._folder),
            env=environment,
        )
        self._manager = manager
        return manager

    def close(self) -> None:
        self._manager = None
        self._running.close()
