"""Whole commands, beside what papermill, nbconvert and pandas themselves take."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from adcore.report import catalog
from adcore.studies import lift
from benchmarks.harness import publish, seconds, target, without_lessons
from benchmarks.reports import commands
from benchmarks.reports.inputs import TRAIN_NETWORKS

GROUPS = 20


def timed(folder: Path, arguments: list[str], repeats: int = 1, code: int = 0) -> float:
    return seconds(lambda: commands.run(*arguments, code=code, cwd=folder), repeats)


def batch_ratio(folder: Path) -> float:
    frames = [lift.simulate(n_users=10_000, seed=i).rows.assign(client=i) for i in range(GROUPS)]
    pd.concat(frames).to_csv(folder / "all.csv", index=False)
    frames[0].to_csv(folder / "one.csv", index=False)
    one = commands.by_hand(folder, without_lessons("lift"), "-p", "data", "one.csv")
    batch = timed(folder, ["-m", "adcore", "run", "lift", "--data", "all.csv", "--by", "client"])
    print(f"{GROUPS} lift reports: {batch:.1f} s with --by, and {one:.1f} s each by hand")
    return batch / (GROUPS * one)


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pandas = timed(folder, ["-c", "import pandas"], repeats=5)
        answers = {
            "--help": timed(folder, ["-m", "adcore", "--help"], repeats=5),
            "list": timed(folder, ["-m", "adcore", "list"], repeats=5),
            "an unknown flag": timed(
                folder, ["-m", "adcore", "run", "lift", "--dta"], repeats=5, code=2
            ),
            "an unknown parameter": timed(
                folder, ["-m", "adcore", "run", "lift", "-p", "sed=1"], repeats=5, code=2
            ),
            "a value out of range": timed(
                folder, ["-m", "adcore", "run", "lift", "-p", "level=95"], repeats=5, code=2
            ),
        }
        plain = commands.plain_notebook(folder)
        reports = {
            name: timed(
                folder, ["-m", "adcore", "run", name, "--data", str(catalog.find(name).sample)]
            )
            for name in catalog.notebooks()
            if name not in TRAIN_NETWORKS
        }
        times = {"import pandas": pandas, **answers, "papermill and nbconvert": plain, **reports}
        publish("report_seconds", pd.Series(times).to_frame("seconds"))
        met = [target("a batch over runs by hand", batch_ratio(folder), most=1 / 3)]
    met += [target(f"{name} over import pandas", x / pandas, most=2) for name, x in answers.items()]
    met += [
        target(f"{name} over a plain notebook", x / plain, most=1.5) for name, x in reports.items()
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
