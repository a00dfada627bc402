import json
import re
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adcore.report import catalog
from adcore.report.batch import build_batch, folder_names
from adcore.report.kernel import Kernel
from adcore.studies import lift

CLIENTS = ["Acme", "../up", "=<script>alert(1)</script>", "Broken", "Unwanted"]


@pytest.fixture(scope="module")
def batch(adcore, tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    frames = [
        lift.simulate(
            n_users=2000 + 111 * i, shape="proportional", distribution="uniform", seed=i
        ).rows.assign(Client=client)
        for i, client in enumerate(CLIENTS)
    ]
    frames[3]["score"] = ["high", *frames[3]["score"][1:]]
    pd.concat(frames).to_csv(folder / "all.csv", index=False)
    flags = "--by", "client", "-p", "where=client != Unwanted"
    ran = adcore("run", "lift", "--data", folder / "all.csv", *flags, "--out", folder / "out")
    summary = pd.read_csv(folder / "out" / "summary.csv").set_index("client")
    return (
        ran,
        folder / "out",
        summary.rename(lambda name: name.lstrip("'")),
        dict(zip(CLIENTS, frames, strict=True)),
    )


def test_each_group_gets_the_result_of_its_own_rows(batch):
    *_, summary, frames = batch
    for client in CLIENTS[:3]:
        alone = lift.estimate(frames[client]).metrics["average_lift"]
        assert summary.loc[client, "average_lift"] == pytest.approx(alone)


def test_a_failure_shows_everywhere_and_stops_no_other(batch):
    ran, out, summary, _ = batch
    assert ran.returncode == 2
    assert "Error in 'Broken'" in ran.stderr
    assert (summary["status"] == "error").to_dict() == {c: c == "Broken" for c in CLIENTS[:4]}
    index = (out / "index.html").read_text("utf-8")
    assert "holds &#39;high&#39;" in index
    links = {unquote(link) for link in re.findall(r'<a href="([^"]+)"', index)}
    assert [(out / link).is_file() for link in links] == [True] * 3


def test_values_stay_text_and_inside_the_folder(batch):
    _, out, *_ = batch
    assert sorted(path.name for path in out.parent.iterdir()) == ["all.csv", "out"]
    assert not any("<script>" in page.read_text("utf-8") for page in out.rglob("*.html"))
    assert "'=<script>" in (out / "summary.csv").read_text("utf-8")


def test_a_folder_holds_nothing_of_the_other_groups(batch):
    _, out, *_ = batch
    files = [path for path in (out / "Acme").rglob("*") if path.is_file()]
    text = "".join(path.read_text("utf-8") for path in files)
    assert [client for client in CLIENTS if client in text] == ["Acme"]
    assert json.loads((out / "Acme" / "results.json").read_bytes())["input"]["rows_read"] == 2000


def test_a_report_does_not_name_another_clients_file(adcore, rows, tmp_path):
    for client in ("Acme", "Rival"):
        rows.assign(client=client).to_csv(tmp_path / f"{client}.csv", index=False)
    files = "--data", "Rival.csv", "--data", "Acme.csv"
    ran = adcore("run", "lift", *files, "--by", "client", "--out", "out", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    own = [path.read_text("utf-8") for path in (tmp_path / "out" / "Acme").glob("*.*")]
    assert [("Acme.csv" in text, "Rival" in text) for text in own] == [(True, False)] * 3


def test_a_batch_parses_its_file_once(rows, tmp_path):
    """The file is spoilt unnoticed after the first report, and the second does not mind."""
    path = tmp_path / "all.csv"
    rows.assign(client=rows.index % 2).to_csv(path, index=False)
    notebook = nbformat.read(catalog.find("lift").path, as_version=4)
    spoil = (
        "import os, pathlib; was = os.stat(data)\n"
        "pathlib.Path(data).write_text('x' * was.st_size)\n"
        "os.utime(data, ns=(was.st_atime_ns, was.st_mtime_ns))"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(spoil))
    nbformat.write(notebook, tmp_path / "edited.ipynb")
    edited = catalog.find(str(tmp_path / "edited.ipynb"))
    parts = build_batch(edited, Kernel(tmp_path), {"data": str(path)}, "client", tmp_path / "out")
    assert path.read_text().startswith("xxx")
    assert [part.record["input"]["rows_used"] for part in parts] == [2000, 2000]


def test_a_misspelt_column_is_an_error_before_any_report(adcore, rows, tmp_path):
    rows.assign(client="a").to_csv(tmp_path / "a.csv", index=False)
    ran = adcore("run", "lift", "--data", "a.csv", "--by", "clint", cwd=tmp_path)
    assert (ran.returncode, "Did you mean 'client'" in ran.stderr) == (2, True)
    assert not (tmp_path / "reports").exists()


@given(
    st.sets(st.text("aA./\\ :é\0", max_size=4) | st.sampled_from(["CON", "index.html", "x" * 300]))
)
def test_folder_names_are_distinct_and_safe_on_any_system(values):
    names = folder_names(list(values))
    assert len({name.casefold() for name in names}) == len(values)
    assert all(re.fullmatch(r"\w[\w\- ~]{0,60}", name) and name != "CON" for name in names)
