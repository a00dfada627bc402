import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import nbformat
import pandas as pd
import psutil
import pytest

from adcore.report import catalog


def results(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((folder / "results.json").read_bytes(), parse_constant=refuse)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def copy_with_cell(folder, source):
    node = nbformat.read(catalog.find("lift").path, 4)
    node.cells.insert(3, nbformat.v4.new_code_cell(source))
    nbformat.write(node, folder / "edited.ipynb")
    return folder / "edited.ipynb"


@pytest.fixture(scope="module")
def first_run(adcore, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "{braces} and spaces"
    return out, adcore("run", "lift", "--params", "sign_change", "-p", "seed=3", "--out", out)


@pytest.fixture
def earlier(first_run, tmp_path):
    out = shutil.copytree(first_run[0], tmp_path / "out")
    (out / "tables" / "mine.txt").write_text("mine")
    return out


def test_list_and_describe(adcore):
    listed = adcore("list").stdout
    assert all(
        name in listed for name in ("lift", "article", "hillstrom", "no_lift", "sign_change")
    )
    described = adcore("describe", "lift").stdout
    assert all(text in described for text in ("propensity", "level = 0.95", "score,group,outcome"))


def test_a_simulated_run_says_so_first(first_run):
    out, ran = first_run
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith("Simulated data")
    html = (out / "report.html").read_text(encoding="utf-8")
    assert html.index("Simulated data") < html.index("The answer")


def test_what_a_run_writes(first_run):
    out, _ = first_run
    record = results(out)
    assert {path.name for path in out.iterdir()} == {
        *("report.html", "notebook.ipynb", "results.json", "tables")
    }
    assert (record["format"], record["notebook"], record["params"]["seed"]) == (1, "lift", 3)
    assert record["input"]["rows_used"] == 100_000
    assert record["metrics"]["range_from"] is None
    assert len(pd.read_csv(out / "tables" / "curve.csv")) == 100
    nbformat.validate(nbformat.read(out / "notebook.ipynb", 4))


def test_results_repeat_the_run_and_other_files_stay(adcore, earlier):
    before = results(earlier)
    assert (
        adcore("run", "lift", "--params", earlier / "results.json", "--out", earlier).returncode
        == 0
    )
    assert results(earlier) == before
    assert (earlier / "tables" / "mine.txt").read_text() == "mine"


def test_hillstrom(adcore, hillstrom, tmp_path):
    ran = adcore("run", "lift", "--params", "hillstrom", "--data", hillstrom, "--out", tmp_path)
    assert "Simulated" not in ran.stdout
    metrics = results(tmp_path)["metrics"]
    assert f"{metrics['average_lift']:.6f} {metrics['average_lift_se']:.6f}" == "0.076590 0.003386"


def test_a_lesson_shows_code_and_folds_solutions(adcore, tmp_path):
    node = nbformat.read(catalog.find("lift").path, 4)
    node.cells = [*node.cells[:3], nbformat.v4.new_code_cell("print(6 * 7)")]
    node.cells[-1].metadata.tags = ["lesson", "solution"]
    nbformat.write(node, tmp_path / "short.ipynb")
    adcore("run", "short.ipynb", "--lesson", cwd=tmp_path)
    html = (tmp_path / "reports" / "lift" / "report.html").read_text(encoding="utf-8")
    assert ">print<" in html[html.index("<details>") : html.index("<pre>42")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lfit"], "Did you mean 'lift'"),
        (["lift", "--params", "hilstrom"], "Did you mean 'hillstrom'"),
        (["lift", "-p", "margn=3"], "Did you mean 'margin'"),
        (["lift", "-p", "margin"], "NAME=VALUE"),
        (["lift", "--data", "absent.csv"], "There is no file"),
        (["lift", "--data", catalog.find("lift").sample, "-p", "score=scor"], "mean 'score'"),
    ],
)
def test_bad_input_exits_2_and_leaves_the_earlier_report(adcore, earlier, arguments, message):
    before = snapshot(earlier)
    ran = adcore("run", *arguments, "--out", earlier)
    assert ran.returncode == 2
    assert message in ran.stderr
    assert "Traceback" not in ran.stderr
    assert snapshot(earlier) == before


@pytest.mark.parametrize("source", ["1 / 0", "raise SystemExit(0)", "import os; os._exit(0)"])
def test_a_failed_notebook_leaves_the_earlier_report(adcore, earlier, tmp_path, source):
    before = snapshot(earlier)
    assert adcore("run", copy_with_cell(tmp_path, source), "--out", earlier).returncode == 1
    assert snapshot(earlier) == before


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_killed_run_leaves_the_earlier_report_and_no_kernel(earlier, tmp_path, name):
    before, marker = snapshot(earlier), tmp_path / "pid"
    wait = f"import os, time\nprint(os.getpid(), file=open({str(marker)!r}, 'w'), flush=True)\n"
    notebook = copy_with_cell(tmp_path, wait + "time.sleep(120)")
    command = [sys.executable, "-m", "adcore", "run", notebook, "--out", earlier]
    # A job in the background inherits an ignored Ctrl-C, unlike one at a terminal.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, encoding="utf-8", preexec_fn=heed
    ) as run:
        while run.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.05)
        kernel = psutil.Process(int(marker.read_text()))
        run.send_signal(getattr(signal, name))
        # The kernel shares this pipe, so it closes only when both processes have gone.
        _, errors = run.communicate(timeout=60)
    assert run.returncode != 0
    assert "Traceback" not in errors
    assert snapshot(earlier) == before
    time.sleep(0.2)
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE


def test_an_init_copy_runs_with_its_own_edits(adcore, tmp_path):
    assert adcore("init", tmp_path).returncode == 0
    assert (tmp_path / "docs" / "course.md").is_file()
    path = tmp_path / "notebooks" / "01_lift.ipynb"
    edited = path.read_text("utf-8").replace(
        "data = None ", "mine = 1\\ndata = '../data/lift.csv' "
    )
    path.write_text(edited, "utf-8")
    (tmp_path / "params" / "lift" / "weekly.yaml").write_text("mine: 2")
    assert "Kept the existing" in adcore("init", tmp_path).stdout
    ran = adcore("run", path, "--params", "weekly", "--out", tmp_path / "out")
    assert "Simulated" not in ran.stdout
    record = results(tmp_path / "out")
    assert (record["input"]["rows_read"], record["params"]["mine"]) == (10_000, 2)


def test_a_strangers_kernel_is_not_used(adcore, tmp_path):
    spec = tmp_path / "kernels" / "python3"
    spec.mkdir(parents=True)
    (spec / "kernel.json").write_text('{"argv": ["absent"], "display_name": "", "language": ""}')
    ran = adcore("run", "lift", cwd=tmp_path, env=os.environ | {"JUPYTER_PATH": str(tmp_path)})
    assert ran.returncode == 0, ran.stderr


def test_a_students_copy_has_no_solutions(adcore, tmp_path):
    assert adcore("init", tmp_path, "--student").returncode == 0
    for path in (tmp_path / "notebooks").iterdir():
        cells = json.loads(path.read_bytes())["cells"]
        assert [cell["outputs"] for cell in cells if cell["source"] == "# Your answer"] == [[]] * 3
        assert not any("solution" in cell["metadata"].get("tags", []) for cell in cells)


def test_a_plain_plot_shows_after_one_of_adcores(adcore, tmp_path):
    node = nbformat.read(catalog.find("lift").path, 4)
    node.cells.append(nbformat.v4.new_code_cell("result.curve.plot(x='score', y='lift');"))
    nbformat.write(node, tmp_path / "edited.ipynb")
    ran = adcore("run", "edited.ipynb", "-p", "n_users=3000", "--out", "out", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    (output,) = nbformat.read(tmp_path / "out" / "notebook.ipynb", 4).cells[-1].outputs
    assert "image/png" in output.data
