"""The embedded DuckDB database."""

import atexit
import functools
import os
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from adcore.errors import InputError

_REFUSAL = "adcore refuses: "
_SPARE_THREAD_MEGABYTES = 256


@functools.cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    """One database per process: opening it costs as much as reducing a million rows."""
    spill = Path(tempfile.gettempdir(), f"adcore-{process}-{uuid.uuid4().hex}")
    atexit.register(shutil.rmtree, spill, ignore_errors=True)
    megabytes = max(1024, _SPARE_THREAD_MEGABYTES * (os.cpu_count() or 1))
    return duckdb.connect(
        config={
            "memory_limit": f"{megabytes}MB",
            "temp_directory": str(spill),
            "autoinstall_known_extensions": False,
            "allocator_background_threads": True,  # they hand freed memory back to the system
        }
    )


def connect() -> duckdb.DuckDBPyConnection:
    """A private connection, whose temporary tables go when it does."""
    connection = _database(os.getpid()).cursor()
    connection.execute("set enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def let(name: str, value: str, body: str) -> str:
    """SQL that computes a value once, however often the body names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def refuse(before: str, value: str, after: str) -> str:
    """SQL that stops the query with a message around the value of an SQL expression."""
    return f"error({literal(_REFUSAL + before)} || left({value}, 80) || {literal(after)})"


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Turn a failure to read the data into a message for the user."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
        if _REFUSAL in str(error):
            raise InputError(str(error).partition(_REFUSAL)[2]) from None
        cause = re.sub(r"^[\w ]+ Error: ", "", str(error)).splitlines()[0].rstrip(".")
        raise InputError(f"Could not read {source}: {cause}. Export it again.") from None
    except duckdb.OutOfMemoryException:
        raise InputError(
            f"{source} is too large for the memory and temporary space here. Free some disk, "
            "narrow it with where, or set engine=spark."
        ) from None
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(f"Could not read {source}: {error}.") from None
    except Exception as error:  # Spark's own classes cannot be named without importing it
        if refusal := re.search(f"Error: {_REFUSAL}(.*)", str(error)):
            raise InputError(refusal[1]) from None
        if "[PATH_NOT_FOUND]" in str(error):
            raise InputError(f"Spark cannot find {source}. Check the path.") from None
        raise
