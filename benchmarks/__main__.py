"""Run the benchmarks, and end with one table of their targets.

With no names, every script runs. A name is a study (lift), a script of every study (accuracy) or
one script (lift.accuracy).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import harness

# The scripts with a target on time, which need an idle machine.
SPEED = {"speed", "interest.users", "reports.overhead", "reports.interfaces", "reports.spellings"}


def scripts(folder: Path = Path(__file__).parent) -> list[str]:
    files = (file for file in folder.glob("*/*.py") if '"__main__"' in file.read_text("utf-8"))
    # A study's speed comes last: text's times the model that its accuracy run saved.
    ordered = sorted(files, key=lambda file: (file.parent, file.stem == "speed", file.stem))
    return [f"{file.parent.name}.{file.stem}" for file in ordered]


def chosen(names: list[str], speed: bool) -> list[str]:
    answers_to = {script: {script, *script.split(".")} for script in scripts()}
    if unknown := set(names).difference(*answers_to.values()):
        sys.exit(f"No benchmark is called {min(unknown)}. They are {', '.join(answers_to)}.")
    return [
        script
        for script, own in answers_to.items()
        if (not names or own & set(names)) and (not speed or own & SPEED)
    ]


def run(module: str) -> list[dict]:
    """The targets of one script, and a row that says so if it did not reach its end."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "targets.jsonl")
        log.touch()
        environment = os.environ | {harness.TARGET_LOG: str(log)}
        code = subprocess.run([sys.executable, "-m", module], env=environment).returncode
        rows = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    if code not in (0, 1) or (code and all(row["status"] == "met" for row in rows)):
        rows.append({"status": "FAILED", "target": f"exit code {code}"})
    return rows or [{"status": "", "target": "reported no target"}]


def main() -> bool:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--speed", action="store_true", help="only the scripts that time things")
    parser.add_argument("--list", action="store_true", help="name the scripts, and run none")
    given = parser.parse_args()
    selected = chosen(given.names, given.speed) or sys.exit("None of those is a speed script.")
    if given.list:
        print(*selected, sep="\n")
        return True

    rows = []
    for script in selected:
        print(f"\n=== {script}", flush=True)
        start = time.perf_counter()
        rows += [row | {"script": script} for row in run(f"benchmarks.{script}")]
        print(f"=== {script} took {time.perf_counter() - start:.0f} s", flush=True)
    table = pd.DataFrame(rows, columns=["status", "script", "target", "value", "wanted"]).fillna("")
    harness.RESULTS.mkdir(exist_ok=True)
    table.to_csv(harness.RESULTS / "targets.csv", index=False)
    met, missed, failed = (sum(table["status"] == word) for word in ("met", "MISSED", "FAILED"))
    print(f"\n{table.to_string(index=False)}\n\n{met} met, {missed} missed, {failed} failed to run")
    return not missed + failed


if __name__ == "__main__":
    sys.exit(not main())
