"""The runner of the benchmarks. The benchmarks themselves are `make bench`."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import __main__

    return __main__


def test_scripts_are_chosen_by_study_kind_or_full_name(runner):
    assert runner.chosen(["lift.accuracy"], speed=False) == ["lift.accuracy"]
    assert runner.chosen(["lift"], speed=True) == ["lift.speed"]
    assert {"lift.accuracy", "pcvr.accuracy"} <= set(runner.chosen(["accuracy"], speed=False))
    assert runner.chosen(["text"], speed=False)[-2:] == ["text.upworthy", "text.speed"]
    with pytest.raises(SystemExit, match="No benchmark is called lfit"):
        runner.chosen(["lfit"], speed=False)


@pytest.mark.parametrize(
    ("ending", "statuses"),
    [("raise SystemExit(1)", ["met", "MISSED"]), ("1 / 0", ["met", "MISSED", "FAILED"])],
)
def test_a_miss_is_told_from_a_crash(runner, tmp_path, monkeypatch, ending, statuses):
    lines = ["from benchmarks.harness import target", "target('a', 1, most=2)"]
    (tmp_path / "script.py").write_text("\n".join([*lines, "target('b', 1, least=2)", ending]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert [row["status"] for row in runner.run("script")] == statuses
