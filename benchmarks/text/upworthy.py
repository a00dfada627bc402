"""Teachers, students and peers on later Upworthy tests that share no headline with training.

Every model is tuned on the same validation tests, and then learns from all the earlier weeks. The
targets are for the student of the last teacher named. Without a GPU, on which the larger teachers
take minutes and not hours, only the default teacher runs unless --teachers names others.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adcore import neural
from adcore.studies import text
from adcore.studies.text import course
from adcore.studies.text.headlines.evaluation import Judge
from adcore.studies.text.headlines.result import AB_TEST
from adcore.studies.text.scope import Scope
from adcore.studies.text.tasks import Contests
from adcore.studies.text.teaching import DISTILLED, PLAIN, Parts, Recipe
from benchmarks import harness
from benchmarks.text import protocol
from benchmarks.text.cache import CACHE, CachedTeacher
from benchmarks.text.peers import PEERS

SHIPPED = "shipped student"


def taught(
    source: str, parts: Parts[Contests], later: Contests, seed: int
) -> tuple[dict[str, np.ndarray], text.Scorer]:
    """The later scores of a teacher and of its two students, and the scorer that would ship."""
    defaults = text.HEADLINES.settings({}).values
    recipe = Recipe(defaults["alpha"], 1, defaults["augment"], seed)
    teacher = CachedTeacher(source, parts.training, parts.validation, seed)
    students = course.teach([teacher], parts, recipe)
    last = {
        kind: course.graduate([teacher], parts, recipe, replace(students, chosen=kind))
        for kind in (PLAIN, DISTILLED)
    }
    scores = {
        f"{teacher.name}: {role}": model.outputs(later.texts)[:, 0]
        for role, model in ({"teacher": teacher} | last).items()
    }
    print(f"Seed {seed}, {teacher.name}: ships the {students.chosen}; {students.penalties}")
    student = last[students.chosen]
    return scores, text.Scorer(student, Scope.of(student.tokenizer, parts.everything.texts), [])


def trial(sources: list[str], seed: int) -> list[dict]:
    (parts, later), scores = protocol.upworthy(seed), {}
    for source in sources:
        own, scorer = taught(source, parts, later, seed)
        scores |= own
    with tempfile.TemporaryDirectory() as folder:
        scorer.save(folder)
        megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
        saved = text.load(folder)
    saved.save(CACHE / "scorer")
    scores[SHIPPED] = saved.scores(later.texts)["score"].fillna(0).to_numpy()
    scores |= {name: fit(parts, seed)(later.texts) for name, fit in PEERS.items()}

    judge = Judge(later)
    rows = [{"model": name} | judge.figures(own) for name, own in scores.items()]
    for row in rows:
        lead = judge.difference(scores[SHIPPED], scores[row["model"]])
        row |= dict(zip(("lead", "lead_lower", "lead_upper"), lead, strict=True))
    rows.append({"model": AB_TEST} | judge.ab_test(seed))
    print(
        f"Seed {seed}: {len(parts.everything.texts)} headlines to learn from, {len(later.members)} "
        f"later tests, {judge.clear.sum()} clear pairs of {(judge.z != 0).sum()}."
    )
    print(pd.DataFrame(rows).set_index("model")[["pair_accuracy", "ctr_gain"]].round(3), flush=True)
    return [row | {"megabytes": megabytes} for row in rows]


def main() -> bool:
    larger = ["distilbert", "mpnet"] if neural.device().type == "cuda" else []
    chosen = protocol.options(__doc__, ["minilm", *larger])
    runs = pd.DataFrame([row for seed in chosen.seeds for row in trial(chosen.teachers, seed)])
    means = runs.groupby("model", sort=False).mean()
    harness.publish("text_upworthy", means.drop(columns="megabytes"))
    accuracy, lead = 100 * means["pair_accuracy"], 100 * means["lead"]
    plain = lead.filter(like=PLAIN).index[-1]
    met = [
        harness.target("best teacher, % of clear pairs", accuracy.filter(like="teacher").max(), 82),
        harness.target("student, % of clear pairs", accuracy[SHIPPED], 77),
        harness.target("student's CTR gain, %", 100 * means["ctr_gain"][SHIPPED], 13),
        *(
            harness.target(f"points over {rival}", lead[rival], least)
            for rival, least in {plain: 2, "TF-IDF": 5, "model2vec": 5, "fastText": 8}.items()
        ),
        harness.target("saved, MB", runs["megabytes"].max(), most=3),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
